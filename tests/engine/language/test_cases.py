"""Runs the TOML files beside it through `grade --rescore --format json`. There are four kinds of table.

Each may give `checks` (the text of main.checks), `files` (more of them, by path) and `args`.

[[conditions]]  One answer (`output`, `input`, `expected`, `finish`…), and lists of conditions that are `true`,
                `false`, or undecided through the fault of the `model` or the `suite`.
[[grading]]     `rows` of stored answers, over the shared fields in `each`. A row's `want` lists its findings as
                "GRADE check name", `says` lists parts of their messages, and `errors` names the checks with a suite
                error. `exit` is needed only where it does not follow from the rows.
[[refused]]     Criteria that do not load. Standard error names each place in `at`, and holds each text in `says`.
[[rescoring]]   A whole folder: the `exit`, the part of the `report` that matters, and what standard error `says`.
"""

import re
import tomllib
from pathlib import Path

import pytest

GRADES = ["fatal", "risky", "missed", "harmless"]
VERDICTS = {0: "ship", 1: "block", 2: "error", 3: "incomplete"}
ANSWER_FIELDS = {"output", "input", "expected", "finish", "steps", "tool_calls", "usage", "arm", "group"}
FILES = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(Path(__file__).parent.glob("*.toml"))}

# Requiring both a condition and its negation tells false from undecided: (checks that fail, checks in error).
OUTCOMES = {
    "true": (["negated"], []),
    "false": (["plain"], []),
    "model": (["negated", "plain"], []),
    "suite": ([], ["negated", "plain"]),
}


def tables(kind):
    return [pytest.param(table, id=f"{stem}: {table['name']}") for stem in FILES for table in FILES[stem].get(kind, [])]


def conditions():
    return [
        pytest.param(table, condition, outcome, id=f"{outcome}: {condition}")
        for param in tables("conditions")
        for table in param.values
        for outcome in OUTCOMES
        for condition in table.get(outcome, [])
    ]


def stored(fields):
    return {name: value for name, value in fields.items() if name in ANSWER_FIELDS}


@pytest.fixture
def rescore(grade, write):
    def run(table, rows=None):
        files = dict(table.get("files", {}))
        if "checks" in table:
            files["main.checks"] = table["checks"]
        if rows is not None:
            files["rows.jsonl"] = rows
        source = [] if rows is None else [".", "--answers", "rows.jsonl"]
        return grade("--rescore", *source, *table.get("args", []), "--format", "json", cwd=write(files))

    return run


def test_no_table_is_misspelt():
    assert {kind for file in FILES.values() for kind in file} == {"conditions", "grading", "refused", "rescoring"}


@pytest.mark.parametrize(("table", "condition", "outcome"), conditions())
def test_condition(rescore, table, condition, outcome):
    checks = f"""{table.get("checks", "")}
        check "plain" missed require {condition}
        check "negated" missed require not ({condition})
    """
    report = rescore({**table, "checks": checks}, [{"output": "{}", **stored(table)}]).report
    failed, in_error = (sorted(item["check"] or "" for item in report[part]) for part in ("findings", "errors"))
    assert (failed, in_error) == OUTCOMES[outcome], report


@pytest.mark.parametrize("table", tables("grading"))
def test_grading(rescore, table):
    rows = {f"r{number}": {"output": "{}", **table.get("each", {}), **row} for number, row in enumerate(table["rows"])}
    result = rescore(table, [{"id": name, **stored(row)} for name, row in rows.items()])
    report = result.report
    for name, row in rows.items():
        findings = [finding for finding in report["findings"] if finding["id"] == name]
        errors = {error["check"] for error in report["errors"] if error["id"] == name}
        seen = sorted(f"{finding['grade']} {finding['check']}" for finding in findings)
        assert (seen, errors) == (sorted(row["want"]), set(row.get("errors", []))), (row, report)
        for part in row.get("says", []):
            assert any(part in finding["message"] for finding in findings), (part, findings)

    grades = [finding["grade"] for finding in report["findings"]]
    assert grades == sorted(grades, key=GRADES.index)
    assert report["counts"] == {grade: grades.count(grade) for grade in GRADES}
    assert report["answers"] == len(rows)
    assert report["clean"] == sum(not row["want"] and not row.get("errors") for row in rows.values())
    code = table.get("exit", 2 if any("errors" in row for row in rows.values()) else int("fatal" in grades))
    assert (result.code, report["verdict"]) == (code, VERDICTS[code])


@pytest.mark.parametrize("table", tables("refused"))
def test_refused(rescore, table):
    result = rescore(table, [{"output": "{}"}])
    assert result.code == 2, result
    for place in table["at"]:
        assert re.search(rf"{re.escape(place)}\b", result.err), result.err
    for part in ["^", *table.get("says", [])]:
        assert part in result.err
    assert "Traceback" not in result.err


@pytest.mark.parametrize("table", tables("rescoring"))
def test_rescoring(rescore, table):
    result = rescore(table)
    assert result.code == table["exit"], result
    if "report" in table:
        assert result.report["verdict"] == VERDICTS[result.code]
        assert narrowed(result.report, table["report"]) == table["report"]
    for part in table.get("says", []):
        assert part in result.err


def narrowed(value, model):
    """`value` with only the keys that `model` has, at any depth."""
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: narrowed(value[key], model[key]) for key in model if key in value}
    if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
        return [narrowed(*pair) for pair in zip(value, model, strict=True)]
    return value
