"""Which of a row's fields are its input."""

import pytest

import markscheme
from markscheme.model.answer import case_of, input_of
from markscheme.model.fields import STORE_FIELDS

ADDED = {"refusal": "no", "worst": "fatal", "time": "2026-01-01T00:00:00Z", "feedback": "try again"}
CHECKS = 'check "shows the input" missed require input == "nothing"'


def shown_input(grade, write, row):
    folder = write({"a.checks": CHECKS, "a.jsonl": [{"id": "a", "q": "hi", "output": "x", **row}]})
    done = grade("--rescore", "--checks", ".", "--answers", "a.jsonl", "--format", "json", cwd=folder)
    return done.report["findings"][0]["message"]


@pytest.mark.parametrize("name", ADDED)
def test_a_field_that_the_store_adds_is_not_input(grade, write, name):
    assert 'input is {"q": "hi"}' in shown_input(grade, write, {"format": 1, name: ADDED[name]})


@pytest.mark.parametrize("name", ADDED)
def test_a_users_column_of_the_same_name_is_input(grade, write, name):
    assert f'"{name}": "{ADDED[name]}"' in shown_input(grade, write, {name: ADDED[name]})


@pytest.mark.parametrize("mark", [{"format": 1}, {"request": "f00", "request_parts": {}}])
def test_no_field_of_the_store_reaches_the_input_or_the_case(mark):
    row = {**dict.fromkeys(STORE_FIELDS, "x"), **mark, "id": "a", "q": "hi", "output": "x"}
    assert input_of(row, is_answer=True) == {"q": "hi"}
    assert case_of(row) == {"id": "a", "q": "hi"}


def test_an_imported_answer_keeps_the_users_columns_in_its_case():
    row = {"format": 1, "imported": {"file": "a.csv"}, "input": "hi", "feedback": "good", "output": "x"}
    assert case_of(row)["feedback"] == "good"


def test_a_flat_cases_fingerprint_covers_columns_named_like_stored_fields(write):
    given = {"q": "hi", "format": 1, **ADDED}
    folder = write({"a.checks": CHECKS, "cases.jsonl": [{"id": "a", **given}]})
    suite = markscheme.load(folder)._loaded
    assert input_of(suite.cases["a"]) == given
    released = "7fcfce233b85e911"  # what the first release computed
    assert suite.requests.request("main", input_of(suite.cases["a"])).fingerprint == released
