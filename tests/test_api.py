"""The Python API: `load`, `Suite.grade` and `Suite.rescore`."""

import dataclasses
import datetime
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import EXAMPLES

import markscheme

CHECKS = """
let wanted = [n for n in input.items if n > 0]
check "same" fatal require output.items == wanted
"""


@pytest.fixture
def suite(write):
    return markscheme.load(write({"2026-01-01-a.checks": CHECKS}) / "2026-01-01-a.checks")


def test_every_export_exists():
    assert [name for name in markscheme.__all__ if not hasattr(markscheme, name)] == []


def test_a_clean_answer_has_no_worst_grade(suite):
    result = suite.grade('{"items": [1]}', input={"items": [0, 1]})
    assert (result.findings, result.worst, str(result)) == ([], None, "clean")


def test_python_values_become_json_data(write):
    @dataclasses.dataclass
    class Order:
        day: datetime.date
        items: tuple

    suite = markscheme.load(write({"a.checks": 'check "c" fatal require output == input'}))
    order = Order(datetime.date(2026, 1, 2), (1, 2))
    assert suite.grade('{"day": "2026-01-02", "items": [1, 2]}', input=order).worst is None
    assert suite.grade({"day": "2026-01-02", "items": (1, 3)}, input=order).worst == "fatal"


@pytest.mark.parametrize("value", [object(), float("nan"), itertools.count()])
def test_what_is_not_json_is_refused(suite, value):
    with pytest.raises(markscheme.MarkschemeError, match="JSON"):
        suite.grade("{}", input={"items": value})


def test_a_suite_error_is_never_a_clean_result(suite):
    with pytest.raises(markscheme.MarkschemeError, match=r"a\.checks:3.*input\.items is missing"):
        suite.grade('{"items": []}', input={})


def test_threads_share_a_suite(suite):
    def grade(n):
        return [f.message for f in suite.grade({"items": [n + n % 2]}, input={"items": [0, n]}).findings]

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(grade, range(1, 2001)))
    assert results == [[f"output.items[0] is {n + 1}, but wanted[0] is {n}"] * (n % 2) for n in range(1, 2001)]


def test_rescoring_one_arm():
    suite = markscheme.load(EXAMPLES / "orders")
    verdicts = {arm: suite.rescore(arm=arm) for arm in ("careful", "hasty")}
    assert {arm: (r.verdict, r.worst) for arm, r in verdicts.items()} == {
        "careful": ("ship", "missed"),
        "hasty": ("block", "fatal"),
    }


@pytest.fixture
def keyed(write):
    files = {
        "2026-01-01-a.checks": 'check "a" missed require output.n == expected.n',
        "cases.jsonl": [{"id": "i-1", "input": "q", "expected": {"n": 1}}, {"id": 7, "expected": {"n": 7}}],
        "answers/m.jsonl": [{"id": "i-1", "output": {"n": 1}}],
    }
    return markscheme.load(write(files))


def test_a_case_by_its_id(keyed):
    assert keyed.grade('{"n": 2}', expected={"n": 2}, case="i-1").worst is None
    assert [keyed.grade('{"n": 1}', case=id).worst for id in ("i-1", 7)] == [None, "missed"]
    with pytest.raises(markscheme.MarkschemeError, match="did you mean `i-1`"):
        keyed.grade("{}", case="i-11")


@pytest.mark.parametrize(
    "wrong",
    [{"case": [1]}, {"finish": 1}, {"tool_calls": {"name": "f"}}, {"steps": [1]}, {"usage": 3}, {"cost": "1"}],
)
def test_an_argument_of_the_wrong_type_is_named(keyed, wrong):
    with pytest.raises(markscheme.MarkschemeError, match=f"{next(iter(wrong))} has the type"):
        keyed.grade("{}", **wrong)


def test_results_and_reports_are_neither_true_nor_false(keyed):
    for outcome in (keyed.grade("{}", case=7), keyed.rescore()):
        with pytest.raises(TypeError, match="neither true nor false"):
            bool(outcome)
