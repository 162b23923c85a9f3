"""Findings about the items of `fields`."""

import pytest

KEY = {"tip": 1, "lines": [{"item": "tea", "qty": 1}, {"item": "jam", "qty": 2}]}
TEA, JAM = KEY["lines"]
SWAPPED = {"lines": [JAM | {"qty": 3}, TEA]}
WRONG = "output.lines[0].qty is 3, but expected.lines[1].qty is 2"
EACH = 'check "c" missed for f in fields(output, expected) require f.outcome == "right"'


@pytest.mark.parametrize(
    ("text", "change", "lines"),
    [
        (EACH, SWAPPED, [WRONG]),
        (EACH, {"tip": None}, ["dropped expected.tip, which is 1"]),
        (EACH, {"lines": [TEA, JAM, {"qty": 9}]}, ["invented output.lines[2].qty, which is 9"]),
        (EACH + ' say "no"', SWAPPED, ["no", WRONG]),
        ('check "c" missed require all(f.outcome == "right" for f in fields(output, expected))', SWAPPED, [WRONG]),
        (
            'let fs = fields(output.lines, expected.lines) check "c" missed for f in fs require "wrong" != f.outcome',
            SWAPPED,
            [WRONG],
        ),
    ],
)
def test_a_field_is_described_by_its_place_and_values(rescore_files, text, change, lines):
    result = rescore_files(text, {"a.jsonl": [{"id": "1", "output": KEY | change, "expected": KEY}]})
    (finding,) = result.report["findings"]
    assert [finding["message"], *finding["details"]] == lines
