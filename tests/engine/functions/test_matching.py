"""`pairs` and `fields`, against brute force."""

import itertools
import random
from collections import Counter

import pytest

import markscheme
from markscheme.engine.functions.assignment import best_pairing
from markscheme.engine.functions.matching import fields, pairs
from markscheme.engine.values import is_empty


def best_total(scores):
    if not scores or not scores[0]:
        return 0
    if len(scores) > len(scores[0]):
        scores = list(zip(*scores, strict=True))
    orders = itertools.permutations(range(len(scores[0])), len(scores))
    return max(sum(row[column] for row, column in zip(scores, order, strict=True)) for order in orders)


def most_right(got, want):
    if type(got) is type(want) is dict:
        return sum(most_right(got[key], want[key]) for key in got.keys() & want.keys())
    if type(got) is type(want) is list:
        return best_total([[most_right(left, right) for right in want] for left in got])
    return int(type(got) is type(want) and got == want and not is_empty(got))


def outcomes(got, want):
    return sorted(f"{item['path']} {item['outcome']}" for item in fields(got, want))


@pytest.mark.parametrize("choices", [[0, 1], [0, 0, 1, 2, 9], [n / 7 for n in range(50)]])
def test_no_pairing_has_a_greater_total(choices):
    rng = random.Random(1)
    for _ in range(300):
        rows, columns = rng.randrange(6), rng.randrange(6)
        scores = [rng.choices(choices, k=columns) for _ in range(rows)]
        partners = best_pairing(scores)
        chosen = [scores[row][column] for row, column in partners.items()]
        assert len(set(partners.values())) == len(partners)
        assert all(chosen)
        assert sum(chosen) == pytest.approx(best_total(scores))


def test_pairs_come_in_order_and_a_score_below_zero_never_pairs():
    assert pairs([5, 1, 40], [90, 2, 6], lambda a, b: 3 - abs(a - b)) == [
        {"left": 5, "right": 6},
        {"left": 1, "right": 2},
        {"left": 40},
        {"right": 90},
    ]


def test_no_pairing_of_nested_lists_makes_more_fields_right():
    rng = random.Random(2)

    def value(depth):
        kind = rng.randrange(3) if depth else 0
        if kind == 0:
            return rng.choice([1, 2, True, "a", "", None])
        if kind == 1:
            return [value(depth - 1) for _ in range(rng.randrange(4))]
        return {key: value(depth - 1) for key in rng.sample("abc", 2)}

    for _ in range(600):
        got, want = ([value(3) for _ in range(4)] for _ in range(2))
        assert sum(item["outcome"] == "right" for item in fields(got, want)) == most_right(got, want)


@pytest.mark.parametrize(
    ("got", "want", "expected"),
    [
        ({"a": 1.0, "b": True}, {"a": 1, "b": 1}, ["a right", "b wrong"]),
        ({"a": " ", "b": [], "c": 0}, {"a": None, "d": False}, ["c invented", "d dropped"]),
        ({"a": 1, "b": [1]}, {"a": {"x": 1, "y": 2}, "b": {"x": 1}}, ["a wrong", "b wrong"]),
        ({"a": None}, {"a": {"x": [1, 1]}}, ["a.x[*] dropped", "a.x[*] dropped"]),
        ([{"a": 1}], [{"a": 2}], ["[*].a dropped", "[*].a invented"]),
        (["x", "x", "y"], ["y", "x"], ["[*] invented", "[*] right", "[*] right"]),
        ({"a b": 1}, {"a b": 1}, ['["a b"] right']),
        ([{"k": 1, "a": 5}], [{"k": 1}, {"k": 1, "a": 6}], ["[*].a wrong", "[*].k dropped", "[*].k right"]),
    ],
)
def test_outcomes(got, want, expected):
    assert outcomes(got, want) == expected


def test_hundreds_of_shuffled_lines_that_all_differ():
    want = [{"sku": n, "name": f"item {n}", "qty": 1, "unit": "box"} for n in range(300)]
    got = random.Random(3).sample([{**line, "qty": 2} for line in want], 300)
    assert Counter(item["outcome"] for item in fields(got, want)) == {"right": 900, "wrong": 300}


@pytest.fixture
def suite(write):
    def load(body):
        text = f'let same(a, b) = a.sku == b.sku\nlet lines = pairs(output, expected, by=same)\ncheck "c" fatal {body}'
        return markscheme.load(write({"a.checks": text}) / "a.checks")

    return load


def test_a_finding_names_the_item_that_has_no_partner(suite):
    checks = suite("for line in lines require line.left is not missing require line.right.sku is string")
    result = checks.grade('[{"sku": "B"}]', expected=[{"sku": "C"}])
    assert [finding.message for finding in result.findings] == [
        'line.right.sku is missing ({"sku": "B"} in output has no partner in expected)',
        '{"sku": "C"} in expected has no partner in output',
    ]
    assert [(finding.paths, finding.details) for finding in result.findings] == [(("output[0]",), ()), ((), ())]


@pytest.mark.parametrize("condition", ["len(lines) > 0", "len(fields(output, expected)) > 0"])
def test_a_cut_list_is_never_paired_as_if_it_were_whole(suite, condition):
    result = suite(f"require {condition}").grade('[{"sku": "B"}, {"sk', expected=[{"sku": "B"}])
    assert [(finding.grade, finding.check) for finding in result.findings] == [("fatal", "cut-off answer")]
