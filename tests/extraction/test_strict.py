import json
import random

import pytest

from markscheme.limits import MAX_INTEGER_DIGITS
from markscheme.model.json_text import TooDeep, dumps, has_long_digits, loads

EDGES = [2**63, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1, 10**30 + 1]


@pytest.mark.parametrize("number", EDGES)
@pytest.mark.parametrize("indent", range(8))
def test_integers_are_exact(number, indent):
    for text, want in ((f"{number}", number), (f'{{"n":{number}}}', {"n": number}), (f"[{number}]", [number])):
        text = " " * indent + text
        assert repr(loads(text)) == repr(loads(text.encode())) == repr(want)


@pytest.mark.parametrize("digits", [700, 4301, MAX_INTEGER_DIGITS])
def test_long_integers_round_trip(digits):
    text = "[-1" + "0" * (digits - 2) + "7]"
    assert loads(text) == [-(10 ** (digits - 1) + 7)]
    assert dumps(loads(text)) == text


def test_numbers_too_large_for_a_float():
    assert loads("[1e400, -1.5E+400, 0.5]") == [10**400, -15 * 10**399, 0.5]


@pytest.mark.parametrize(
    "text", ["1" * 100_001, "1e100000", "1e" + "9" * 30, "[" + "1e99999," * 20 + "1]"], ids=range(4)
)
def test_numbers_past_the_limit(text):
    with pytest.raises(json.JSONDecodeError, match="digits"):
        loads(text)


@pytest.mark.parametrize(
    "text", [r'"\ud800"', r'"\udc00"', r'"\ud800x"', r'"\ud800\u0041"', '"\ud800"', r'{"\ud800": 1}'], ids=range(6)
)
def test_lone_surrogates(text):
    value = loads(text)
    assert value == json.loads(text)
    assert loads(dumps(value).encode()) == value


@pytest.mark.parametrize(
    ("data", "position"),
    [("[1, x]", 4), ("NaN", 0), (r'["\ud800", NaN]', 11), ("[1e400,]", None), (b'"a\xff"', 2), ("", 0)],
)
def test_invalid_json_has_a_position(data, position):
    with pytest.raises(json.JSONDecodeError) as caught:
        loads(data)
    assert position in (None, caught.value.pos)


@pytest.mark.parametrize("core", ["", "1e400"])
def test_nesting(core):
    assert loads("[" * 3 + core + "]" * 3, max_nesting=3)
    assert loads("[" + '"[[[",[],' * 300 + "1]")
    for depth in (4, 5000):
        with pytest.raises(TooDeep, match="more than 3 deep"):
            loads("[" * depth + core + "]" * depth, max_nesting=3)


def test_long_digits_in_strings_and_fractions_are_no_alarm():
    assert not has_long_digits(
        b'{"id": "123456789012345678901234", "x": 0.000123456789012345678901, "t": 1700000000000000000}'
    )


@pytest.mark.parametrize("indent", [False, True])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_big_integers_do_not_change_the_layout(indent, sort_keys):
    def spell(number):
        value = {"z": [number, {}, [], {"é\n": None}], "a": (1.5, True, random.Random(1).random())}
        return dumps(value, indent=indent, sort_keys=sort_keys)

    assert spell(10**30) == spell(77777).replace("77777", str(10**30))
