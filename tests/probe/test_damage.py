"""Which damage is done, and which of it counts as a blind spot."""

import json

import pytest

ANYTHING = 'check "is JSON" missed require answer.readable'
SAYS_SOMETHING = 'check "is short" missed require len(text) < 500'
GROUNDED = 'check "grounded" fatal require output.id is string and output.id appears in input.text'
SHAPE = {"blanked", "set to null", "retyped", "field dropped"}


def outputs(*values):
    return [{"output": value} for value in values]


def tickets(*ids):
    return [{"input": {"text": f"Order {id} is late"}, "output": {"id": id}} for id in ids]


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        (["48213", "90771"], {"digits swapped", "digit dropped", "from another answer", *SHAPE}),
        ([12, 35], {"digits swapped", "digit dropped", "times ten", "from another answer", *SHAPE - {"blanked"}}),
        ([True, True], {"flipped", *SHAPE - {"blanked"}}),
        (["low", "high"], {"from another answer", "made up", *SHAPE}),
        ([["a", "b"], ["c"]], {"item dropped", "item repeated", "item invented", *SHAPE}),
        ([{"a": 1}], SHAPE),
    ],
)
def test_each_kind_of_value_gets_its_own_damage(probe, values, kinds):
    result = probe(ANYTHING, outputs(*({"x": value} for value in values)))
    assert (result.code, set(result.missed("output.x"))) == (1, kinds)


@pytest.mark.parametrize(("value", "tenfold"), [(3, 30), (-2.5, -25), (0.04, 0.4), ("$1,200.50", "$12,005.00")])
def test_a_quantity_is_multiplied_by_ten(probe, value, tenfold):
    damage = probe(ANYTHING, outputs({"total": value})).missed("output.total")["times ten"]
    assert (damage["path"], damage["before"], damage["after"]) == ("output.total", value, tenfold)


def test_checks_that_notice_everything_pass(probe):
    result = probe(GROUNDED, tickets("48213", "90771"))
    assert (result.code, result.report["verdict"], result.spots) == (0, "pass", {})
    assert result.report["noticed"] == result.report["damaged"] == 14


def test_ids_amounts_and_labels_rank_before_prose(probe):
    answer = {"about": "a long note on what the customer said", "colour": "red", "qty": 3, "ref": "AB-1042"}
    assert list(probe(ANYTHING, outputs(answer)).spots) == ["output.ref", "output.qty", "output.colour", "output.about"]


def test_another_id_from_the_input_is_not_damage_unless_the_key_decides(probe):
    rows = [
        {"input": {"text": f"Orders 48213 and 90771, says {id[0]}"}, "output": {"id": id}} for id in ("48213", "90771")
    ]
    assert probe(GROUNDED, rows).code == 0
    keyed = probe(GROUNDED, [{**row, "expected": row["output"]} for row in rows])
    assert list(keyed.missed("output.id")) == ["from another answer"]
    assert "output.id == expected.id" in keyed.suggested("output.id")


def test_another_answer_that_the_key_accepts_is_not_damage(probe):
    rows = [{"expected": ["low", "normal"], "output": {"urgency": urgency}} for urgency in ("low", "normal")]
    assert probe('check "fair" risky require output.urgency in expected', rows).code == 0


def test_a_fair_tolerance_is_no_blind_spot(probe):
    rows = [{"expected": value, "output": {"x": value}} for value in (3.14159, 3.1416, 1000.25, -0.00123, -0.001231)]
    assert probe('check "near" fatal require near(output.x, expected, rel=0.001)', rows).code == 0


def test_a_suite_error_is_never_a_catch(probe):
    check = 'check "odd" fatal when not (output.ok == true) require expected.absent == 1'
    result = probe(check, [{"expected": {}, "output": {"ok": True}}])
    assert result.missed("output.ok")["flipped"]["erred"] == ["odd"]
    assert "an error is no catch" in result.run("probe").out


def test_a_changed_layout_is_never_a_catch(probe):
    check = """check "laid out" harmless require startswith(text, '{ "qty" :')"""
    assert "times ten" in probe(check, outputs('{ "qty" : 3 }')).missed("output.qty")


def test_the_text_around_the_json_stays(probe):
    check = 'check "fenced" missed require startswith(text, "```") require output.qty == 3'
    assert probe(check, outputs('```json\n{"qty": 3, "n": 4}\n```')).spots.keys() == {"output.n"}


def test_the_step_that_wrote_the_answer_is_damaged_with_it(probe):
    row = {"output": '{"qty": 3}', "steps": [{"name": "read", "output": '{"qty": 3}'}]}
    assert probe('check "qty" fatal require step("read").output.qty == 3', [row]).code == 0


def test_tool_arguments_are_changed(probe):
    def row(id):
        call = {"id": "call_1", "function": {"name": "refund", "arguments": json.dumps({"order": id})}}
        return {"input": f"Refund {id}", "output": "", "tool_calls": [call]}

    check = 'check "one refund" fatal require [call.name for call in answer.tool_calls] == ["refund"]'
    result = probe(check, [row("48213"), row("90771")])
    assert list(result.spots) == ["answer.tool_calls[*].arguments.order"]
    assert "call.arguments.order appears in input" in result.suggested("answer.tool_calls[*].arguments.order")
    assert result.pasted().code == 0


def test_in_plain_text_the_result_is_damaged_and_not_the_working(probe):
    rows = [{"expected": str(n * 6), "output": f"{n} boxes of 6 are {n * 6}.\nA: {n * 6}"} for n in (4, 12, 20)]
    assert probe('check "right" missed require trim(after(text, "A:")) == expected', rows).code == 0
    loose = probe(SAYS_SOMETHING, rows)
    assert loose.missed("text")["times ten"]["after"] == "4 boxes of 6 are 240.\nA: 240"
    assert loose.pasted().code == 0


def test_in_plain_text_a_label_is_taken_from_another_case(probe):
    rows = [{"expected": label, "output": f"The tone is {label}."} for label in ("warm", "cold")]
    result = probe(SAYS_SOMETHING, rows)
    assert result.missed("text")["from another answer"]["after"] == "The tone is cold."
    assert "expected appears in text" in result.suggested("text")


def test_an_example_is_damaged_when_there_are_no_answers(probe):
    result = probe(r'check "id" fatal require output.id matches r"^\d{5}$" allows {output: {id: "48213"}}', [])
    assert result.missed("output.id")["digits swapped"]["id"] == "2026-01-01-first.checks:1"


def test_an_example_that_lacks_what_another_check_needs_proves_nothing_there(probe):
    checks = GROUNDED + ' check "flag" missed require output.ok is boolean allows {output: {id: "48213", ok: true}}'
    result = probe(checks, [])
    assert (list(result.spots), result.report["undecided"]) == (["output.ok"], 3)
    assert "some damage to output.id could not be judged" in result.report["warnings"][0]["message"]


def test_an_example_with_no_key_does_not_blame_a_check_that_needs_one(probe):
    checks = """check "keyed" fatal when expected is not missing require output.ok == expected
                check "flag" missed require output.ok is boolean allows {output: {ok: true}}"""
    assert probe(checks, [{"expected": True, "output": {"ok": True}}]).code == 0


def test_a_packs_examples_are_left_out(probe):
    result = probe('use "std/json"', [])
    assert (result.code, "nothing to damage" in result.err) == (2, True)


def test_an_exemption_covers_what_lies_below_it_and_no_more(probe):
    checks = ANYTHING + ' exempt output.lines[*].note because "free text"'
    result = probe(checks, outputs({"lines": [{"note": {"body": "hi"}, "notes": 2}]}))
    assert set(result.spots) == {"output.lines", "output.lines[*]", "output.lines[*].notes"}
    assert result.report["exempt"] == [{"path": "output.lines[*].note", "because": "free text"}]


def test_an_exemption_that_matches_nothing_is_reported(probe):
    result = probe(GROUNDED + ' exempt output.idd because "typo"', tickets("48213"))
    (warning,) = result.report["warnings"]
    assert ("matches nothing" in warning["message"], warning["hint"]) == (True, "did you mean `output.id`?")


def test_exempting_everything_gives_a_warning(probe):
    result = probe(SAYS_SOMETHING + ' exempt text because "a poem"', outputs("Roses are red"))
    assert (result.code, result.report["warnings"][0]["message"]) == (0, "nothing was damaged, as all of it is exempt")


def test_the_work_is_bounded_and_still_reaches_a_rare_field(probe):
    rows = tickets(*map(str, range(48213, 50213)))
    rows[1234]["output"]["rare"] = True
    result = probe(GROUNDED, rows)
    assert (result.report["clean"], result.report["probed"], list(result.spots)) == (2000, 300, ["output.rare"])
    assert result.report["damaged"] < 1500


def test_a_key_of_symbols_is_what_matters_in_plain_text(probe):
    rows = [{"expected": key, "output": f"Step 19 leaves one open. So: {key}"} for key in ("] )", "}")]
    assert probe('check "closed" missed require trim(after(text, "So:")) == expected', rows).code == 0


def test_another_tool_of_the_key_is_still_damage(probe):
    calls = [{"name": "lookup", "arguments": "{}"}, {"name": "refund", "arguments": "{}"}]
    rows = [{"expected": ["lookup", "refund"], "output": "", "tool_calls": calls}] * 2
    result = probe('check "known" fatal for call in answer.tool_calls require call.name in expected', rows)
    assert list(result.missed("answer.tool_calls[*].name")) == ["from another answer"]


def test_a_change_to_what_the_key_wants_is_not_damage(probe):
    rows = [{"expected": "high", "output": {"urgency": urgency}} for urgency in ("low", "high")]
    borrowed = probe(ANYTHING, rows).missed("output.urgency")["from another answer"]
    assert (borrowed["tried"], borrowed["before"], borrowed["after"]) == (1, "high", "low")
