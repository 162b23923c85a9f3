"""The warnings that both `grade lint` and a rescore give, for mistakes that no verdict would show."""

import pytest

CHECK = 'check "a" missed require output.total > 0\n'
OTHER = 'check "b" missed require output.total > 99\n'
ROWS = [{"id": "x", "output": {"total": 12, "sku": "A"}, "expected": {"total": "12", "all": ["12"], "n": 12}}]
SUITE = {"s/2026-01-01-a.checks": CHECK, "s/answers/m.jsonl": ROWS}
NAMED = {"s/p.grade.toml": "", "s/p.2026-01-01-a.checks": CHECK, "s/p.answers/m.jsonl": ROWS}


@pytest.fixture
def warned(grade, write):
    """The warnings of lint, which must be those of a bare `--rescore` too unless `only_lint`."""

    def run(files, only_lint=False):
        folder = write(files)
        found = grade("lint", "--format", "json", cwd=folder).report
        assert not found["errors"]
        rescored = grade("--rescore", "--format", "json", cwd=folder).report["warnings"]
        assert only_lint or [w["message"] for w in rescored] == [w["message"] for w in found["warnings"]]
        return found["warnings"]

    return run


@pytest.mark.parametrize(
    ("base", "path", "advice"),
    [
        (SUITE, "s/2026-12-26-new.check", "rename it 2026-12-26-new.checks"),
        (SUITE, "s/2026-12-26-new.chekcs", "rename it 2026-12-26-new.checks"),
        (SUITE, "s/2026-12-26-new.checks.txt", "rename it 2026-12-26-new.checks"),
        (SUITE, "s/checks/2026-12-26-new.checks", "move it to s/2026-12-26-new.checks"),
        (NAMED, "s/2026-02-01-new.checks", "move it to s/p.2026-02-01-new.checks"),
        ({**SUITE, "s/grade.toml": 'checks = ["2026-01-01-a.checks"]'}, "s/2026-02-01-b.checks", "to `checks` in"),
    ],
)
def test_a_misplaced_check_file_is_reported(warned, base, path, advice):
    [warning] = warned({**base, path: OTHER})
    assert (warning["kind"], warning["file"]) == ("stray-file", path)
    assert advice in warning["hint"]


@pytest.mark.parametrize(
    "files",
    [
        {**SUITE, "s/2026-01-01-a.checks.bak": CHECK, "s/2026-01-01-a.checks.txt": CHECK, "s/notes.txt": ""},
        {**SUITE, "s/lib/b.checks": OTHER, "s/2026-01-02-b.checks": 'use "lib/b.checks"'},
        {**SUITE, "s/lib/b.checks": OTHER, "t/2026-01-02-b.checks": 'use "../s/lib/b.checks"'},
        {**SUITE, "s/inner/2026-01-02-b.checks": OTHER, "s/inner/answers/m.jsonl": ROWS},
        {**NAMED, "s/q.grade.toml": "", "s/q.2026-01-01-b.checks": 'use "lib.checks"', "s/lib.checks": OTHER},
    ],
)
def test_backups_libraries_and_other_suites_are_not_reported_as_unloaded(warned, files):
    assert warned(files) == []


def test_a_suite_whose_only_check_file_is_misnamed_says_so(grade, write):
    result = grade("--rescore", cwd=write({"grade.toml": "", "2026-01-01-a.check": CHECK}))
    assert result.code == 2
    assert "rename it 2026-01-01-a.checks" in result.err


def suite(condition, **more):
    check = f'let same(a, b) = a == b\ncheck "a" missed require same(1, 1) and ({condition})'
    return {**SUITE, "s/2026-01-01-a.checks": check, "s/t.csv": "sku,price\nA,12\nB,\n", **more}


@pytest.mark.parametrize(
    ("condition", "fix"),
    [
        ("output.total == expected.total", "number(expected.total)"),
        ("expected.total != output.total", "number(expected.total)"),
        ("len(output) == expected.total", "number(expected.total)"),
        ("same(output.total, expected.total)", "number(b)"),
        ("output.total in expected.all", "[number(x) for x in expected.all]"),
        ("expected.total not in [1, 2]", "number(expected.total)"),
        ('any(r.price == output.total for r in table("t.csv"))', "number(r.price)"),
        ('[r.price for r in table("t.csv")] contains output.total', "number(x)"),
    ],
)
def test_a_number_against_a_string_is_reported(warned, condition, fix):
    [warning] = warned(suite(condition))
    assert warning["kind"] == "number-and-string"
    assert fix in warning["hint"]


@pytest.mark.parametrize(
    "condition",
    [
        "output.total == number(expected.total)",
        "output.total == expected.n",
        'output.sku in [r.sku for r in table("t.csv")]',
        "output.sku in expected",
        'output.total in [12, "12"]',
        '"sku" in output',
    ],
)
def test_a_sound_comparison_is_not_reported(warned, condition):
    assert warned(suite(condition)) == []


def test_a_key_from_a_csv_is_text(warned):
    files = suite("output.total == expected.total", **{"s/cases.csv": "id,input,expected.total\nx,q,12\n"})
    assert [warning["kind"] for warning in warned(files)] == ["number-and-string"]


@pytest.mark.parametrize("condition", ['"sorry" not in output', 'output contains "sorry"'])
def test_a_word_sought_among_keys(warned, condition):
    [warning] = warned(suite(condition), only_lint=True)
    assert warning["kind"] == "keys-only"
    assert "in text`" in warning["hint"]


def test_a_misspelt_schema_keyword(warned):
    schema = {"requird": ["a"], "x-types": 1, "nullable": True, "properties": {"titel": {"minlength": 1}}}
    found = warned(suite('output conforms to "s.json"', **{"s/s.json": schema}), only_lint=True)
    assert [warning["hint"] for warning in found] == ["did you mean `minLength`?", "did you mean `required`?"]
