"""`grade schema` against real reports, stored rows and configs."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator
from support import EXAMPLES, run_grade


def closed(schema):
    """The same schema, refusing fields that it does not name, so that a new field has to be described."""
    for model in (schema, *schema["$defs"].values()):
        model["additionalProperties"] = False
    return schema


@pytest.fixture(scope="module")
def schemas():
    return json.loads(run_grade("schema").out)


def test_each_schema_is_printed_alone_and_with_the_others(grade, schemas):
    assert list(schemas) == ["report", "answer", "config"]
    for name, schema in schemas.items():
        Draft202012Validator.check_schema(schema)
        assert json.loads(grade("schema", name).out) == schema


def test_an_unknown_name_is_refused(grade):
    outcome = grade("schema", "ledgers")
    assert outcome.code == 2 and "report" in outcome.err


def test_reports_conform(grade, any_suite):
    schema = closed(json.loads(grade("schema", "report").out))
    Draft202012Validator(schema).validate(grade("--rescore", "--format", "json", cwd=any_suite).report)


def test_the_examples_conform(grade, schemas):
    reports = grade("--rescore", EXAMPLES, "--format", "json").reports
    rows = [json.loads(line) for path in EXAMPLES.glob("*/answers/*.jsonl") for line in path.read_bytes().splitlines()]
    configs = [tomllib.loads(path.read_text()) for path in EXAMPLES.glob("*/grade.toml")]
    configs.append({"budget": {"cap": 5}, "arms": {"a": {"provider": "mock", "price": {"input": 1, "output": 2}}}})
    for name, values in {"report": reports, "answer": rows, "config": configs}.items():
        assert values
        for value in values:
            Draft202012Validator(schemas[name]).validate(value)


def test_every_field_that_a_run_stores_is_described(grade, suite):
    root = suite("clean") / "clean"
    (root / "prompt.md").write_text("{{ ticket }}")
    (root / "grade.toml").write_text('[arms.fresh]\nprovider = "mock"\n')
    grade("run", cwd=root)
    validator = Draft202012Validator(closed(json.loads(grade("schema", "answer").out)))
    rows = [json.loads(line) for line in (root / "answers/fresh.jsonl").read_bytes().splitlines()]
    assert len(rows) == 2
    for row in rows:
        validator.validate(row)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("report", {"format": 1, "verdict": "ship"}),
        ("answer", {"id": "a"}),
        ("answer", {"output": "x", "repeat": -1}),
        ("config", {"arms": {"a": {"modle": "x"}}}),
    ],
)
def test_wrong_values_do_not_conform(schemas, name, value):
    assert not Draft202012Validator(schemas[name]).is_valid(value)
