import random
from decimal import ROUND_HALF_UP, Decimal

import pytest

from markscheme.engine.functions.arithmetic import (
    add,
    divide,
    max_,
    min_,
    modulo,
    multiply,
    near,
    round_,
    subtract,
    sum_,
)
from markscheme.engine.functions.registry import BadArgument, GraderError
from markscheme.engine.values import MISSING


def test_results_are_those_on_paper():
    rng = random.Random(2)
    for _ in range(2000):
        a, b = (Decimal(rng.randrange(-(10**6), 10**6)).scaleb(-rng.randrange(5)) for _ in range(2))
        x, y = float(a), float(b)
        assert add(x, y) == sum_([x, y]) == float(a + b)
        assert subtract(x, y) == float(a - b)
        assert multiply(x, y) == float(a * b)
        assert divide(float(a * b), y) == x
        assert round_(x, 2) == float(a.quantize(Decimal("0.01"), ROUND_HALF_UP))
        assert near(x, y, float(abs(a - b)))
        assert not near(x, y, float(abs(a - b) - Decimal("0.0001")))


def test_rounding():
    assert [round_(x) for x in (0.5, 2.5, -2.5, 2.4)] == [1, 3, -3, 2]
    assert [round_(1250, -2), round_(1.005, 2.0), round_(5, -(10**9)), round_(0.1, 10**9)] == [1300, 1.01, 0, 0.1]


def test_the_remainder_has_the_divisors_sign():
    assert [modulo(-7, 3), modulo(0.3, 0.1), modulo(-0.5, 2), modulo(5.5, -2)] == [2, 0, 1.5, -0.5]


def test_nothing_overflows():
    assert multiply(1e308, 100) == 10**310
    assert sum_([1e308, 1e308, 1]) == 2 * 10**308 + 1
    assert divide(10**5000, 10**4999) == 10
    assert add(10**400, 0.25) == 10**400
    assert near(10**400 + 1, 10**400, 0, 1e-300)
    with pytest.raises(GraderError):
        multiply(10**60_000, 10**60_000)


def test_near_is_relative_to_its_second_argument():
    assert near(-90, -100, 0, 0.1)
    assert not near(-100, -90, 0, 0.1)


def test_min_and_max():
    assert [min_([3, 1.5]), max_(1, 7, 2), max_(["a", "b"]), min_([]), max_([])] == [1.5, 7, "b", MISSING, MISSING]


@pytest.mark.parametrize(
    ("function", "arguments", "position"),
    [
        (divide, (1, 0.0), 1),
        (modulo, (1, 0), 1),
        (multiply, (2e-200, 1e-250), 1),
        (sum_, ([1, "2"],), 0),
        (sum_, ([1, True],), 0),
        (round_, (1, 0.5), 1),
        (near, (1, 1, 0, -1), 3),
        (min_, (5,), 0),
        (min_, ("5", 3), 0),
        (max_, (3, [5]), 1),
        (max_, ([None],), 0),
    ],
)
def test_the_unusable_argument_is_blamed(function, arguments, position):
    with pytest.raises(BadArgument) as refusal:
        function(*arguments)
    assert refusal.value.position == position
