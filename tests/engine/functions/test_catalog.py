import itertools
import math
import random
import subprocess
import sys

import pytest

from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import BadArgument, GraderError
from markscheme.engine.values import MISSING, type_of

SAMPLES = [
    *(None, True, 0, -1, 2.5, 1e308, 5e-324, 10**5000),
    *("", " ", "a,b 1.5", "(", ",", "\ud800", "1e999", "NaN"),
    *([], [1, 2.5], ["b", "a"], [None, True, {}], {}, {"a": [1], "b c": None}),
]


def call(name, *arguments):
    return BUILTINS[name].run(*arguments)


def is_json_data(value):
    if type(value) in (list, dict):
        return all(map(is_json_data, value.values() if type(value) is dict else value))
    return math.isfinite(value) if type(value) is float else type(value) in (type(None), bool, int, str)


@pytest.mark.parametrize("name", BUILTINS)
def test_any_arguments_give_the_declared_type_or_a_refusal(name):
    function = BUILTINS[name]
    kinds = function.kinds[:2] if name in ("without", "pairs") else function.kinds
    by = [lambda a, b: a == b] * (name == "pairs")
    answered = 0
    for arguments in itertools.product(*([x for x in SAMPLES if type_of(x) & kind] for kind in kinds)):
        try:
            result = function.run(*arguments, *by)
        except BadArgument as refusal:
            assert refusal.position < len(arguments)
        except GraderError:
            assert name in ("range", "agrees", "claims_success")
        else:
            assert type_of(result) & function.returns
            assert result is MISSING or is_json_data(result)
            answered += 1
    assert answered or name == "date"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("range", lambda: [10**9]),
        ("replace", lambda: ["a" * 10**4, "a", "b" * 10**4]),
        ("join", lambda: [["a"] * 10**4, "b" * 10**4]),
        ("leaves", lambda: [{"k" * 10**5: [0] * 1000}]),
        ("without", lambda: [[0] * 3000, [0] * 3000, lambda a, b: True]),
        ("distance", lambda: ["a" * 10**6, "b" * 10**5]),
    ],
)
def test_a_result_past_the_size_limit_is_an_error(name, arguments):
    with pytest.raises(GraderError):
        call(name, *arguments())


def test_long_texts_that_are_alike_have_a_distance():
    assert call("distance", "x" + "ab" * 10**5 + "x", "y" + "ab" * 10**5) == 2


def test_lists_use_json_equality():
    items = [1, True, 1.0, [0], [False], {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    assert repr(call("unique", items)) == "[1, True, [0], [False], {'a': 1, 'b': 2}]"
    assert repr(call("without", items[:5], [1, [0]])) == "[True, 1.0, [False]]"
    assert call("count", items, 1) == 2


def test_without_pairs_as_many_as_can_be_and_the_earliest():
    rng = random.Random(4)
    for _ in range(300):
        a, b = list(range(rng.randrange(6))), list(range(rng.randrange(5)))
        fits = {pair for pair in itertools.product(a, b) if rng.random() < 0.4}
        paired = next(
            chosen
            for size in range(len(a), -1, -1)
            for chosen in itertools.combinations(a, size)
            if any(fits.issuperset(zip(chosen, order, strict=True)) for order in itertools.permutations(b, size))
        )
        assert call("without", a, b, lambda *pair, fits=fits: pair in fits) == [x for x in a if x not in paired]


def test_without_lets_its_comparison_fail():
    with pytest.raises(KeyError):
        call("without", [1], [{"n": 1}, {}], lambda a, b: a == b["n"])


def test_diff_tells_null_from_absent():
    assert call("diff", {"a": [1, None], "b c": 1}, {"a": [1.0], "b c": True, "d": {}}) == [
        {"path": "a[1]", "left": None},
        {"path": '["b c"]', "left": 1, "right": True},
        {"path": "d", "right": {}},
    ]


def test_token_f1():
    pairs = [
        ("The cat's hat.", "the CATS hat"),
        ("a a b", "a"),
        ("1.5", "1 5"),
        ("東京都", "東京"),
        ("", ""),
        ("?", ""),
    ]
    assert [call("token_f1", *pair) for pair in pairs] == [1, 0.5, 0, 0.8, 1, 0]


def test_importing_loads_nothing_slow():
    families = ", ".join(f"markscheme.engine.functions.{name}" for name in ("catalog", "appears", "schemas"))
    code = f"import sys, {families}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"decimal", "regex", "rapidfuzz", "jsonschema_rs"} & set(loaded)
