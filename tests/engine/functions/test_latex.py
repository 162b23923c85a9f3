import pytest

from markscheme.engine.functions.latex import boxed, same_math
from markscheme.engine.values import MISSING


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (r"\boxed{1}, so \boxed { \frac{a^{2}}{3} }.", r"\frac{a^{2}}{3}"),
        (r"\boxed{\left\{ x \right.}", r"\left\{ x \right."),
        ("\\boxed{a \\\\\nb\\\\}", "a \\\\\nb\\\\"),
        (r"\boxed{1}, no: \boxed{\frac{1}{2}", MISSING),
        *((r"\boxed{1}, no: " + r"\boxed {2"[:end], MISSING) for end in range(1, 10)),
        (r"\boxed{1}, no: $\boxed 2$", MISSING),
        (r"\boxed{1} \\", "1"),
        ("no box", MISSING),
    ],
)
def test_boxed(text, wanted):
    assert boxed(text) == wanted


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (r"\dfrac{\sqrt{3}}{2}", r"\frac{\sqrt3}2"),
        (r"\frac{2\sqrt{3}}{3}", "2√3/3"),
        (r"\left( 3, \frac{\pi}{2} \right)", r"(3,\pi/2)"),
        ("x^{2} + 2x", "$x²+2x$"),
        (r"y = 2x + 1", "2x+1"),
        (r"x \in [0, 1)", "[0,1)"),
        (r"\text{4:30 p.m.}", r"4:30 \text{ p.m.}"),
        (r"30^{\circ}, 60^\circ", "30, 60"),
        (r"3 \cdot \sqrt{2}", "3*sqrt(2)"),
    ],
)
def test_notation_makes_no_difference(a, b):
    assert same_math(a, b) and same_math(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (r"\frac{1}{2x}", r"\frac{1}{2}x"),
        (r"\frac{x+1}{2}", "x+1/2"),
        (r"1\frac{1}{2}", "11/2"),
        (r"\sqrt{x+1}", r"\sqrt{x}+1"),
        (r"\sqrt[3]{2}", r"\sqrt{2}"),
        ("2^{3}4", "2^{34}"),
        ("(0,1)", "[0,1)"),
        ("x = 2", "y = 2"),
        ("a cat", "acat"),
        ("x =", ""),
    ],
)
def test_other_formulas_differ(a, b):
    assert not same_math(a, b)
