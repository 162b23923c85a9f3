"""A finding shows the values that made its condition false."""

import json

import pytest

import markscheme

TICKET = "Hello there. " * 12 + "I was charged twice for order 88213. Please refund it."
OUTPUT = {
    "order_id": "82813",
    "qty": "5",
    "kind": "Refnd",
    "lines": [{"sku": "A", "qty": 1}, {"sku": "B", "qty": 0}],
    "address": {"city": "Oslo", "zip": 150},
}
EXPECTED = {"qty": 5, "address": {"city": "Oslo", "zip": 151}}


@pytest.mark.parametrize(
    ("condition", "says", "paths"),
    [
        ("output.order_id appears in input.ticket", ['"82813" is not in "…', 'closest: "88213"'], ["output.order_id"]),
        ("output.order_id in input.ticket", ['closest: "88213"'], ["output.order_id"]),
        ('output.kind in ["refund", "cancel"]', ['closest: "refund"'], ["output.kind"]),
        ("output.qty == expected.qty", ['"5" is a string and 5 is not'], ["output.qty"]),
        ("output.qty in [4, 5]", ['"5" is a string and 5 is not'], ["output.qty"]),
        ("output.qty > 3", ['output.qty is "5", which is not a number'], ["output.qty"]),
        (
            "output.address == expected.address",
            ["output.address.zip is 150, but expected.address.zip is 151"],
            ["output.address.zip"],
        ),
        ("all(l.qty > 0 for l in output.lines)", ['l = {"sku": "B", "qty": 0}'], ["output.lines[1].qty"]),
        (
            "output conforms to {properties: {lines: {items: {properties: {qty: {minimum: 1}}}}}}",
            ["output.lines[1].qty: 0 is less than"],
            ["output.lines[1].qty"],
        ),
        ("output.orderid == 1", ["output.orderid is missing", 'closest key: "order_id"'], ["output.orderid"]),
        ("positive(output.lines[0]) and positive(output.lines[1])", ["line.qty is 0"], ["output.lines[1].qty"]),
        ("len(output.lines) == 3", ["len(output.lines) is 2, not 3"], ["output.lines"]),
        ('step("extract").output is object', ["the steps are []"], []),
        ('not (text matches r"Osl.")', ["has a match in", "Oslo"], []),
    ],
)
def test_a_finding_shows_what_made_it_false(write, condition, says, paths):
    source = f'let positive(line) = line.qty > 0\ncheck "c" fatal because "it hurt"\n require {condition}'
    suite = markscheme.load(write({"a.checks": source}))
    (finding,) = suite.grade(json.dumps(OUTPUT), input={"ticket": TICKET}, expected=EXPECTED).findings
    assert [text for text in says if text not in finding.message] == [], finding.message
    assert set(paths) <= set(finding.paths)
    assert (finding.check, finding.line, finding.because, finding.condition) == ("c", 2, "it hurt", condition)


def test_a_message_does_not_change_the_verdict(write):
    source = 'let sku = output.sku\ncheck "c" harmless require "sorry" in text say "no apology for {sku}"'
    suite = markscheme.load(write({"a.checks": source}))
    findings = suite.grade('{"note": "x", "sku": "A-').findings
    assert [(finding.grade, finding.message) for finding in findings] == [("harmless", "no apology for (unknown)")]


def test_the_answer_cannot_hide_a_missing_expected_field(write):
    suite = markscheme.load(write({"a.checks": 'check "c" fatal require lower(output.sku) == lower(expected.sku)'}))
    for raw in ("{}", "no JSON at all", '{"sku": "A'):
        with pytest.raises(markscheme.MarkschemeError, match=r"expected\.sku is missing"):
            suite.grade(raw, expected={})
