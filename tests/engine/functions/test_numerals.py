import random

import pytest

from markscheme.engine.functions.numerals import number, number_spans, numbers
from markscheme.engine.functions.registry import BadArgument
from markscheme.engine.values import MISSING

READINGS = {
    "$9,876.50": [9876.5],
    "9.876,5": [9876.5],
    "1.234.567 or 1,234,567": [1234567, 1234567],
    "2,5 and 2,50 and 2,500 and 2,5001": [2.5, 2.5, 2500, 2.5001],
    "0,375": [0.375],
    "1.250": [1.25],
    ".5 and -.5 and $.50": [0.5, -0.5, 0.5],
    "see p.5, wait...6": [5, 6],
    "It is 7. Then 8, then 9.": [7, 8, 9],
    "−4, -4, –4 and (-4)": [-4] * 4,
    "-$4 and $-4 and x=-4": [-4] * 3,
    "气温是-5度": [-5],
    "- 4": [4],
    "CUP-12": [12],
    "wait--4": [4],
    "2-6, 2–6, 2 - 6, 2%-6%, $2-$6, 2€-6€": [2, 6] * 6,
    "-6--2": [-6, 2],
    "1/4 and -1/2": [0.25, -0.5],
    "1/0": [1, 0],
    "½ and 2¼": [0.5, 2.25],
    "2e3, 2.5E-2, 1e+2": [2000, 0.025, 100],
    "1e400": [10**400],
    "a2e3 and 2e3f": [2, 3, 2, 3],
    "1e-999": [1, 999],
    "**64** is 12% of 3 boxes": [64, 12, 3],
    "2031-04-09": [2031, 4, 9],
    "9/4/2031": [9, 4, 2031],
    "09.04.2031": [9, 4, 2031],
    "04/2031": [4, 2031],
    "at 10:45": [10, 45],
    "v3.11.7": [3, 11, 7],
    "/orders/40517/2": [40517, 2],
    "[4,5]": [4, 5],
    "[100,200,300]": [100, 200, 300],
    "[[1,2],[3,-4.5]]": [1, 2, 3, -4.5],
    '[1,2,"a"]': [1, 2],
    "(3,4) and {3,4}": [3, 4, 3, 4],
    "(1,250) and \\boxed{1,250} and [1,000]": [1250, 1250, 1000],
    "[1,250, 2,500]": [1250, 2500],
    "4,5,6": [4, 5, 6],
    "1.5,2.5": [1.5, 2.5],
    "40517,40518": [40517, 40518],
    "1'250 and 1\u202f250,5 and 1{,}250": [1250, 1250.5, 1250],
    "1 250": [1, 250],
    "１，２５０ and ٤٢": [1250, 42],
    "1，2": [1, 2],
    "40\u200b517": [40517],
    "12 m²": [12],
    "007": [7],
    "987654321098765432109.0": [987654321098765432109],
    "-\\$5, -R$45, -US$ 6, -EUR 7, -Rs. 8, \u20119 and \u20101": [-5, -45, -6, -7, -8, -9, -1],
    "3\u20115, CUP\u20118, A-R$4, -SKU 6": [3, 5, 8, 4, 6],
    "45.00-\n1.234,50- EUR\n$7-": [-45, -1234.5, -7],
    "1.50- and 2.00-inch, 3.00-4.00, 5- or 6-day, ₹1,500/-": [1.5, 2, 3, 4, 5, 6, 1500],
    "(1,234.50)": [-1234.5],
    "Net: ($1,830). | (45.00) | a loss of (€9) and $(7)": [-1830, -45, -9, -7],
    "Net income (1,234.50)\nThe Pro plan ($20)\n(2019)\nIt is (3)": [-1234.5, 20, 2019, 3],
    "₹2,35,000 and 1,23,45,678.50 (2,35,000 in all)": [235000, 12345678.5, 235000],
    "[1,22,333]": [1, 22, 333],
    "#DIV/0! #¡DIV/0! Err:502 7": [7],
    "9,\\!500 and 9\\,500": [9500, 9500],
    "no digits": [],
}


@pytest.mark.parametrize(("text", "wanted"), READINGS.items())
def test_numbers(text, wanted):
    assert numbers(text) == wanted


def test_number_needs_exactly_one():
    assert [number(x) for x in ("about 4 kg", 2.5, "4 or 4", "")] == [4, 2.5, MISSING, MISSING]


def test_a_decimal_comma():
    assert numbers("60.000, 1,250, 1.234,5, 0.250, 2.5 and 09.04.2031", ",") == [
        60000,
        1.25,
        1234.5,
        0.25,
        2.5,
        9,
        4,
        2031,
    ]
    assert number("-1.250,00 €", ",") == -1250
    with pytest.raises(BadArgument):
        number("1", "comma")


def test_integers_are_exact_past_pythons_digit_limit():
    assert number("1" + "0" * 9000 + "7") == 10**9001 + 7
    with pytest.raises(BadArgument):
        number("1" * 100_001)


def test_any_text_gives_spans_in_order_that_cover_every_digit():
    rng = random.Random(1)
    for _ in range(5000):
        text = "".join(rng.choices("0011559.,,/-e[]( )'$½٠\xa0", k=rng.randrange(14)))
        spans = list(number_spans(text))
        covered = [at for start, end, _ in spans for at in range(start, end)]
        assert covered == sorted(set(covered)), text
        assert all(at in covered for at, char in enumerate(text) if char.isdecimal()), text
