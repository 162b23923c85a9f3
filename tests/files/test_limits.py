"""Each stated limit, through the command. A limit that is slow to reach is lowered."""

import gzip
import io
import json

import openpyxl
import pytest

from markscheme import limits

OBJECT = 'check "object" fatal require output.a == 1'
GOOD = {"id": "good", "output": '{"a": 1}'}


def checks_found(outcome):
    return [(finding["id"], finding["check"]) for finding in outcome.report["findings"]]


def test_a_line_past_the_limit_is_refused_and_the_next_is_graded(rescore_files, monkeypatch):
    monkeypatch.setattr("markscheme.files.jsonl.MAX_LINE_BYTES", 2**20)
    outcome = rescore_files(OBJECT, {"a.jsonl": [GOOD, {"output": "x" * 2**21}, GOOD]})
    assert (outcome.code, outcome.report["clean"]) == (2, 2)
    assert "a.jsonl:2:1: error: this line is past the limit of 1 MB" in outcome.err


def test_an_answer_past_the_size_limit_is_unreadable(rescore_files):
    huge = json.dumps({"a": 1, "b": "x" * limits.MAX_ANSWER_CHARS})
    outcome = rescore_files(OBJECT, {"a.jsonl": [{"id": "huge", "output": huge}, GOOD]})
    assert (outcome.code, outcome.report["clean"], checks_found(outcome)) == (1, 1, [("huge", "unreadable answer")])


def nested(depth):
    return '{"a": 1, "b": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def test_an_answer_past_the_nesting_limit_is_unreadable(rescore_files):
    rows = [{"id": str(depth), "output": nested(depth)} for depth in (200, 201, 100_000)]
    parsed = '{"id": "parsed", "output": ' + nested(201) + "}\n"
    outcome = rescore_files(OBJECT, {"a.jsonl": "".join(json.dumps(row) + "\n" for row in rows) + parsed})
    assert checks_found(outcome) == [(id, "unreadable answer") for id in ("201", "100000", "parsed")]


def test_a_row_nested_without_end_is_a_broken_line(rescore_files):
    outcome = rescore_files(OBJECT, {"a.jsonl": f'{json.dumps(GOOD)}\n{{"output": {nested(100_000)}}}\n'})
    assert (outcome.code, outcome.report["clean"]) == (2, 1) and "nested more than" in outcome.err


def test_a_check_file_past_the_limit(rescore_files):
    outcome = rescore_files(OBJECT + "\n#" + "x" * limits.MAX_CHECK_FILE_BYTES, {"a.jsonl": [GOOD]})
    assert outcome.code == 2 and "past the limit of 1 MB" in outcome.err


def test_a_slow_regex_is_a_suite_error_and_the_run_goes_on(rescore_files, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REGEX_SECONDS", 0.05)
    rows = [{"id": "slow", "output": "a" * 60 + "!"}, {"id": "quick", "output": "aa"}]
    outcome = rescore_files('check "c" fatal require text matches r"^(a|aa)+$"', {"a.jsonl": rows})
    assert (outcome.code, outcome.report["clean"], outcome.report["findings"]) == (2, 1, [])
    assert [error["id"] for error in outcome.report["errors"]] == ["slow"]


def test_too_much_work_is_a_suite_error_and_the_run_goes_on(rescore_files, monkeypatch):
    monkeypatch.setattr("markscheme.engine.runtime.context.MAX_CHECK_SECONDS", 0.05)
    checks = 'check "c" fatal require all(all(all(a + b + c >= 0 for c in output) for b in output) for a in output)'
    outcome = rescore_files(checks, {"a.jsonl": [{"id": "slow", "output": list(range(2000))}, {"output": [1]}]})
    assert (outcome.code, outcome.report["clean"], outcome.report["findings"]) == (2, 1, [])
    assert "work limit" in outcome.report["errors"][0]["message"]


ALIASES = "- a0: &a0 [x, x]\n" + "".join(f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
CHAIN = "- a0: &a0 [x]\n" + "".join(f"  a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 300))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIASES, "aliases expand past"),
        (CHAIN, "nested past"),
        ("- " + "[" * 900, "nested past"),
        ("- &a [*a]", "*a"),
    ],
    ids=["aliases", "chain", "brackets", "loop"],
)
def test_yaml_that_would_never_end(rescore_files, text, message):
    outcome = rescore_files(OBJECT, {"a.jsonl": [GOOD], "c.yaml": text}, "--cases", "c.yaml")
    assert outcome.code == 2 and message in outcome.err


def test_a_file_that_unpacks_past_the_limit(rescore_files, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 2**20)
    outcome = rescore_files(OBJECT, {"a.csv.gz": gzip.compress(b"output\n" + b"x\n" * 2**20)})
    assert outcome.code == 2 and "past the limit of 1 MB" in outcome.err


def test_a_sheet_with_a_cell_in_its_far_corner(rescore_files):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "output", "stray"
    book.save(data := io.BytesIO())
    outcome = rescore_files(OBJECT, {"a.xlsx": data.getvalue()})
    assert outcome.code == 2 and "stray cells" in outcome.err


@pytest.mark.parametrize(("address", "code"), [("AV1000000", 2), ("D20000", 0)])
def test_a_stray_space_is_ignored_unless_it_would_fill_the_memory(rescore_files, address, code):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active[address] = "output", GOOD["output"], " "
    book.save(data := io.BytesIO())
    outcome = rescore_files(OBJECT, {"a.xlsx": data.getvalue()})
    assert outcome.code == code and (f"reaches to {address}" in outcome.err) == bool(code)


@pytest.mark.parametrize("form", ["text", "dictionary", "nested", "nulls"])
def test_parquet_that_unpacks_past_the_limit(rescore_files, monkeypatch, form):
    import pyarrow as arrow
    from pyarrow import parquet

    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 2**20)
    texts = arrow.array(["x" * 10_000] * 200)
    in_objects = arrow.StructArray.from_arrays([texts.dictionary_encode()], ["text"])
    columns = {
        "text": texts,
        "dictionary": texts.dictionary_encode(),
        "nested": arrow.ListArray.from_arrays(list(range(201)), in_objects),
        "nulls": arrow.nulls(100_000),
    }
    parquet.write_table(arrow.table({"output": columns[form]}), data := io.BytesIO())
    outcome = rescore_files(OBJECT, {"a.parquet": data.getvalue()})
    assert outcome.code == 2 and "past the limit of 1 MB" in outcome.err
