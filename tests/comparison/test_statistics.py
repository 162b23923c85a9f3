import math

import pytest

from markscheme.comparison.statistics import bound_after_none, sign_test


@pytest.mark.parametrize(
    ("wins", "losses", "p"),
    [(0, 0, 1), (1, 0, 1), (3, 3, 1), (5, 0, 1 / 16), (6, 0, 1 / 32), (8, 2, 112 / 1024), (60, 40, 0.05688793)],
)
def test_the_sign_test_gives_known_values(wins, losses, p):
    assert sign_test(wins, losses) == sign_test(losses, wins) == pytest.approx(p)


def test_the_sign_test_nears_the_normal_curve_on_a_large_exam():
    assert sign_test(5100, 4900) == pytest.approx(math.erfc(99.5 / 50 / math.sqrt(2)), rel=1e-3)


@pytest.mark.parametrize(("cases", "bound"), [(1, 0.95), (10, 0.258866), (29, 0.098145), (300, 0.009936)])
def test_the_bound_gives_known_values(cases, bound):
    assert bound_after_none(cases) == pytest.approx(bound, abs=1e-6)
