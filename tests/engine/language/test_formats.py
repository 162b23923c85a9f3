"""`sub`, `yaml`, `code` and `sql` inside checks: who is blamed, and what a cut does."""

import pytest

import markscheme

CUT = "cut-off answer"


@pytest.mark.parametrize(
    ("condition", "row", "wanted"),
    [
        ('code(text) == "a"', {"output": "```\na", "finish": "stop"}, []),
        ('code(text) == "a"', {"output": "```\na"}, ["c"]),
        ('code(text) == "a"', {"output": "```\na", "finish": "length"}, ["c", CUT]),
        ("yaml(text).n > 50", {"output": "n: 25", "finish": "length"}, [CUT]),
        ("yaml(code(text)).n > 50", {"output": "```\nn: 25\n```\nSo", "finish": "length"}, ["c", CUT]),
        ("yaml(text) == {a: 'no', b: '007', c: [1.5, null]}", {"output": "a: no\r\nb: 007\r\nc: [1.5, ~]"}, []),
        *(
            ("yaml(text) != 1", {"output": bad}, ["c"])
            for bad in ("", "a: 1\na: 2", "a\n---\nb", "!!set {a}", "[" * 999)
        ),
        ("yaml(expected) != 1", {"output": "", "expected": "a: ["}, "error"),
        ('sql(":memory:", text) == [[250]]', {"output": "select 25", "finish": "length"}, [CUT]),
        ('sql(":memory:", text) != []', {"output": "select x"}, ["c"]),
        ('sql(":memory:", text) == sql(":memory:", expected)', {"output": "select x", "expected": "x"}, "error"),
        ("sql(case.db, text) != []", {"output": "select x", "db": "gone.db"}, "error"),
        ("sql(case.db, text) != []", {"output": "select 1", "db": "all.checks"}, "error"),
        (r'sub(text, r"(?P<w>a+)+(b)?$", r"[\g<w>\2\n\g<0>]") == "x[a\na]"', {"output": "xa"}, []),
        (r'endswith(sub(text, r"(?P<w>a+)+(b)?$", r"[\g<w>\2\n]"), "x[a\n]")', {"output": "x" * 9999 + "a"}, []),
        (r'sub(text, "a", r"\1") != ""', {"output": "b"}, "error"),
        ('sub(text, "", text) != ""', {"output": "b" * 9999}, "error"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_outcome(write, condition, row, wanted):
    folder = write({"all.checks": f'check "c" fatal require {condition}'})
    judgement = markscheme.load(folder / "all.checks")._loaded.program.judge(row, row)
    assert ("error" if judgement.errors else [finding.check for finding in judgement.findings]) == wanted


@pytest.mark.parametrize(
    ("database", "message"),
    [("output.db", "the answer cannot choose"), ('"gone.db"', "there is no file"), ('"../x.db"', "leads outside")],
)
def test_a_bad_database_is_found_on_loading(rescore_files, database, message):
    done = rescore_files(f'check "c" fatal require sql({database}, text) != []', {"a.jsonl": [{"output": "select 1"}]})
    assert done.code == 2 and message in done.out + done.err
