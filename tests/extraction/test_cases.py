import json
import tomllib
from pathlib import Path

import pytest

from markscheme import limits
from markscheme.extraction import repairs
from markscheme.extraction.read import read, visible_text

HERE = Path(__file__).parent
GROUPS = tomllib.loads((HERE / "cases.toml").read_text(encoding="utf-8"))
CASES = [pytest.param(case, id=f"{name}-{n}") for name, cases in GROUPS.items() for n, case in enumerate(cases)]
REPAIRS = {name for constant, name in vars(repairs).items() if constant.isupper()}


@pytest.mark.parametrize("case", CASES)
def test_an_answer_is_read_as_its_case_says(case):
    got = read(case["raw"], case.get("finish"))
    assert got.readable == ("value" in case), case["raw"]
    assert repr(got.value) == repr(json.loads(case.get("value", "null")))
    assert got.cut == ([case["cut"]] if "cut" in case else [])
    assert got.open_path == (tuple(case["open"]) if "open" in case else None)
    assert sorted(got.repairs) == sorted(case.get("repairs", got.repairs))
    assert case.get("problem", "") in got.problem
    assert visible_text(case["raw"]) == case.get("text", case["raw"])


def test_every_repair_has_a_case_and_is_in_the_manual():
    assert {name for cases in GROUPS.values() for case in cases for name in case.get("repairs", [])} == REPAIRS
    manual = (HERE.parents[1] / "docs" / "reading.md").read_text(encoding="utf-8")
    assert [name for name in REPAIRS if f"`{name}`" not in manual] == []


def test_values_and_span():
    raw = 'First [1, 2], then {"n": 1} and {"n": 2}.'
    got = read(raw)
    assert got.values == [[1, 2], {"n": 1}, {"n": 2}]
    assert raw[slice(*got.span)] == '{"n": 2}'


@pytest.mark.parametrize("wrap", ["{}", "So: {}", "<think></think>{}"])
@pytest.mark.parametrize("core", ["1", "1,"])
def test_nesting_limit(wrap, core):
    def nested(depth):
        return read(wrap.format("[" * depth + core + "]" * depth))

    assert nested(limits.MAX_NESTING).readable
    for depth in (limits.MAX_NESTING + 1, 100_000):
        assert not nested(depth).readable
        assert "nested more than" in nested(depth).problem


def test_size_limit():
    got = read('"' + "a" * limits.MAX_ANSWER_CHARS + '"')
    assert not got.readable
    assert "past the limit" in got.problem


@pytest.mark.parametrize("raw", ["[1e999999]", "So: [1e999999]", "[1, " + "9" * 100_001 + ",]"], ids=range(3))
def test_digit_limit(raw):
    assert "digits" in read(raw).problem


def test_exact_numbers_and_lone_surrogates_in_a_repaired_answer():
    got = read('So: {"a": [1e400, ' + "9" * 5000 + '], "s": "\\ud800 \udc00",}')
    assert got.value == {"a": [10**400, 10**5000 - 1], "s": "\ud800 \udc00"}
