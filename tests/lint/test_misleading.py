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
    assert run("--rescore", f'use "std/tools" {CHECK}') == []
    [warning] = run("--rescore", 'use "std/tools" replace let tools_allowed = ["lookup"]')
    assert warning["message"] == "'only allowed tools are called' applied to no answer"


def test_a_suite_in_which_no_check_applied_is_told_once(run):
    [warning] = run("--rescore", 'use "std/tools"')
    assert warning["message"] == "no check applied to any answer, so nothing was tested"


@pytest.mark.parametrize(
    "condition",
    [
        '"<reasoning>" in text',
        'text matches r"<thought>.*</thought>"',
        'text matches r"<think(ing)?>"',
        '"<think" not in lower(text)',
        '"<|channel|>" not in text',
        'all(mark not in text for mark in ["<b>", "</think>"])',
    ],
)
def test_a_rescore_warns_of_a_reasoning_tag_sought_in_text(run, condition):
    [warning] = run("--rescore", f'check "c" missed require {condition}')
    assert "answer.raw" in warning["hint"]
    assert run("--rescore", f'check "c" missed require {condition.replace("text", "answer.raw")}') == []


@pytest.mark.parametrize(
    ("output", "warns"),
    [
        ("Thinking: one\n\ntwo\n\nHello.", True),
        ("Thinking: one\n\n\n\nHello.\n\n", False),
        ("Thinking: one\n\ntwo\nSignature: Eq1=\n\nHello.\n\nBye.", False),
        ('Thinking: one\n\ntwo\n\n{"a": 1}', False),
        ("One\n\ntwo\n\nHello.", False),
    ],
)
def test_reasoning_with_no_marked_end_is_announced(write, grade, output, warns):
    folder = write({"2026-01-01-a.checks": CHECK, "answers/m.jsonl": [{"id": "a", "output": output}]})
    assert ("nothing marks where `Thinking:` ends in 1 answer" in grade("--rescore", cwd=folder).out) == warns
