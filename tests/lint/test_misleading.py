import pytest

CHECK = 'check "c" missed require text != ""'


@pytest.fixture
def run(write, grade):
    def command(name, source):
        answers = [{"input": {"id": "7"}, "output": '{"a": "x"}'}]
        folder = write({"2026-01-01-a.checks": source, "answers/m.jsonl": answers})
        return grade(name, "--format", "json", cwd=folder).report["warnings"]

    return command


@pytest.mark.parametrize(
    ("clauses", "warns"),
    [
        ('for n in [2] require "[{n}]" not in text', True),
        ('require all("#{n}" in text for n in [2])', True),
        ('let id = input.id require "order {id}" in text and id != ""', True),
        ('require text matches "^{input.id}"', True),
        ('require "{name}" not in text and "{input}" not in text', False),
        ('for n in [2] require "{{n}}" not in text say "[{n}]"', False),
        ('for L in [2] require text matches r"\\p{L}{2}"', False),
        ('for n in [2] require n == 2 allows {output: "{n}"}', False),
    ],
)
def test_literal_braces(run, clauses, warns):
    kinds = [warning["kind"] for warning in run("lint", f'check "c" missed {clauses}')]
    assert ("literal-braces" in kinds) == warns


@pytest.mark.parametrize(
    ("condition", "warns"),
    [
        ("fatal <= 20", True),
        ("risky == 0 and 2 > fatal", True),
        ("fatal / answers < 0.05", True),
        ("fatal <= 0.05 * answers", True),
        ("fatal <= allowed", True),
        ("fatal == 0", False),
        ("fatal < 1", False),
        ("fatal + risky <= 3", False),
    ],
)
def test_fatal_allowance(run, condition, warns):
    kinds = [warning["kind"] for warning in run("lint", f"let allowed = 2 ship when {condition} {CHECK}")]
    assert ("fatal-allowance" in kinds) == warns


def test_only_a_packs_configured_checks_warn_that_they_are_idle(run):
    assert run("--rescore", 'use "std/tools"') == []
    [warning] = run("--rescore", 'use "std/tools" replace let tools_allowed = ["lookup"]')
    assert warning["message"] == "'only allowed tools are called' applied to no answer"
