"""A row with no id takes the case with its number, unless its own input shows that to be wrong."""

import pytest

CHECK = 'check "c" fatal require text == "ok"'
TEXTS = ["Keep order 1", "Keep order 12"]
FIELDS = [{"ticket": "Keep the red one", "language": "en"}, {"ticket": "Drop the blue one", "language": "en"}]


@pytest.fixture
def rescore(rescore_files):
    def run(inputs, rows):
        cases = [{"id": number, "input": given} for number, given in enumerate(inputs, 1)]
        files = {"a.jsonl": [{**row, "output": "ok"} for row in rows], "cases.jsonl": cases}
        return rescore_files(CHECK, files, "--cases", "cases.jsonl")

    return run


@pytest.mark.parametrize(
    ("inputs", "rows"),
    [
        (TEXTS, [{"input": text} for text in TEXTS]),
        (TEXTS, [{"prompt": text} for text in TEXTS]),
        (FIELDS, FIELDS),
        (FIELDS, [{"input": f"Reply in en.\n\n{fields['ticket'].upper()}"} for fields in FIELDS]),
        (FIELDS, [{"prompt": f"Reply to: {fields['ticket']}"} for fields in FIELDS]),
    ],
)
def test_rows_in_another_order_are_errors(rescore, inputs, rows):
    assert rescore(inputs, rows).code == 0
    shuffled = rescore(inputs, rows[::-1])
    assert (shuffled.code, shuffled.report["answers"]) == (2, 0)
    assert "a.jsonl:1:1: error: row 1 has no id, and its input is not that of case '1'" in shuffled.err


def test_an_input_that_no_case_has_is_an_error(rescore):
    outcome = rescore(TEXTS, [{"input": TEXTS[0]}, {"input": "Something else"}])
    assert (outcome.code, outcome.report["answers"]) == (2, 1)


@pytest.mark.parametrize("row", [{}, {"prompt": "v2", "tries": 1}, {"input": ""}])
def test_a_row_that_shows_no_input_is_joined(rescore, row):
    assert rescore(TEXTS, [row, row]).code == 0


def test_a_row_with_an_id_is_joined_whatever_its_input(rescore):
    assert rescore(TEXTS, [{"id": 1, "input": TEXTS[1]}, {"id": 2}]).code == 0


def test_the_suites_own_prompt_agrees(write, grade):
    cases = [{"id": 1, "input": {"name": "Alexandra"}}]
    files = {"a.checks": CHECK, "prompt.md": "Greet {{ name[:4] }}.", "cases.jsonl": cases}
    folder = write({**files, "saved.jsonl": [{"input": "Greet Alex.", "output": "ok"}]})
    assert grade("--rescore", "--answers", "saved.jsonl", cwd=folder).code == 0
