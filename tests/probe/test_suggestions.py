"""A suggestion is a real check: pasted, it loads, leaves the clean answers clean, and closes the blind spot."""

import pytest

ANYTHING = 'check "is JSON" missed require answer.readable catches {output: "no"}'
IDS = ("48213", "90771", "15604", "27148", "63350", "51902")


def keyed(*values):
    return [{"expected": {"x": value}, "output": {"x": value}} for value in values]


def order(*lines):
    items = [{"sku": sku, "qty": qty} for sku, qty in lines]
    return {"expected": {"items": items}, "output": {"lines": [{"code": i["sku"], "n": i["qty"]} for i in items]}}


SUITES = {
    "output.id appears in input.text": [{"input": {"text": f"Order {id}."}, "output": {"id": id}} for id in IDS],
    "output.ok == true": [{"output": {"ok": True}}] * 3,
    "output.x == expected.x": keyed(3, 12, 40),
    "number(output.x) == number(expected)": [{"expected": f"# {n}", "output": {"x": n}} for n in (3, 12)],
    "fold(output.x) == fold(expected)": [{"expected": w.upper(), "output": {"x": w}} for w in ("red", "blue")],
    "(output.x ?? null) == (expected.x ?? null)": [*keyed("A-17"), {"expected": {}, "output": {"x": None}}],
    "without(output.x, expected.x) + without(expected.x, output.x) == []": keyed(["a", "b"], ["c"], []),
    "any(want.sku == line.code and want.qty == line.n for want in expected.items)": [
        order(("A-1", 2), ("B-2", 20)),
        order(("A-1", 5)),
        order(("C-3", 1), ("B-2", 2)),
    ],
    'output["unit price"] == case.truth.단가': [
        {"input": "x", "truth": {"단가": n}, "output": {"unit price": n}} for n in (3, 12)
    ],
}


@pytest.mark.parametrize("condition", SUITES)
def test_pasting_the_suggestions_closes_every_blind_spot(probe, condition):
    result = probe(ANYTHING, SUITES[condition])
    assert condition in "".join(map(result.suggested, result.spots))
    after = result.pasted()
    assert (after.code, after.report["clean"]) == (0, len(SUITES[condition]))
    assert after.run("prove", "--strict").code == 0


def test_a_table_of_the_suite_is_offered(probe):
    checks = ANYTHING + ' let products = table("data/items.csv")'
    files = {"data/items.csv": "name,sku\ncup,CUP-12\nlid,LID-08\n"}
    result = probe(checks, [{"output": {"sku": sku}} for sku in ("CUP-12", "LID-08")], files=files)
    assert 'output.sku in [row.sku for row in table("data/items.csv")]' in result.suggested("output.sku")
    assert result.spots["output.sku"]["uncaught"] == ["from another answer"]


def test_a_closed_set_is_offered_for_labels_that_recur_and_never_for_ids(probe):
    result = probe(ANYTHING, [{"output": {"id": id, "tone": ("warm", "cold")[at % 2]}} for at, id in enumerate(IDS)])
    assert 'output.tone in ["cold", "warm"]' in result.suggested("output.tone")
    assert IDS[0] not in result.suggested("output.id").partition("catches")[0]


def test_a_field_that_only_some_items_have_is_checked_on_those(probe):
    rows = [
        {"input": f"{n} cups", "output": {"lines": [{"status": "ok", "qty": n}, {"status": "ask"}]}} for n in (3, 14)
    ]
    assert 'when line.status == "ok"' in probe(ANYTHING, rows).suggested("output.lines[*].qty")


def test_when_nothing_holds_the_exemption_is_offered(probe):
    rows = [{"output": {"note": note}} for note in ("the box arrived wet and torn", "nobody was home to sign for it")]
    result = probe('check "noted" missed require output.note is string and output.note is not empty', rows)
    spot = result.spots["output.note"]
    assert (spot["suggestion"], spot["exempt"]) == (None, 'exempt output.note because "…"')
    assert "No check was found" in result.run("probe").out


@pytest.mark.parametrize("count", [6, 900])
def test_a_check_that_fails_one_clean_answer_is_not_offered_and_the_answer_is_named(probe, count):
    rows = [{"input": f"Order {n}.", "output": {"id": str(n)}} for n in range(48213, 48213 + count)]
    rows[4]["output"]["id"] = "84217"
    spot = probe(ANYTHING, rows).spots["output.id"]
    assert "appears in" not in spot["suggestion"]["text"]
    assert spot["suspicion"] == {"condition": "output.id appears in input", "passes": count - 1, "ids": ["a4"]}


def test_a_suggestion_avoids_the_suites_names(probe):
    checks = 'let fold = 1 let number = 2 check "x agrees with the key" missed require answer.readable'
    result = probe(checks, keyed(3, 12))
    assert result.suggested("output.x").startswith('check "output.x agrees with the key"')
    assert result.pasted().code == 0


def test_a_suggestion_leaves_clean_prose_alone(probe):
    checks = 'check "has x" missed when answer.readable require output.x is not missing'
    result = probe(checks + ' exempt text because "free"', [*keyed(3, 12), {"output": "I cannot say."}])
    assert (result.pasted().code, result.pasted().report["clean"]) == (0, 3)
