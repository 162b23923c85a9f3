"""Harmless rewrites must not change a verdict; respellings are advice."""

import pytest

ROWS = [{"output": {"a": 1, "b": 2}}]
EXACT = 'check "exact" fatal require output == {a: 1, b: 2}\n'


def test_a_check_that_depends_on_key_order_is_brittle(probe):
    result = probe(EXACT + 'check "a first" missed require keys(output)[0] == "a" say "{text}"', ROWS)
    (flip,) = result.report["brittle"]
    assert (result.code, result.spots) == (1, {})
    assert (flip["check"], flip["line"], flip["kind"]) == ("a first", 2, "key order")
    assert (flip["after"], flip["was"], flip["now"]) == ('{"b": 2, "a": 1}', "pass", "missed")
    assert "BRITTLE · a first" in result.run("probe").out


def test_a_failing_answer_that_a_rewrite_lets_pass_is_brittle_too(probe):
    rows = [{"output": {"a": 1}}, {"output": {"b": 2, "a": 1}}]
    (flip,) = probe('check "a first" missed require values(output)[0] == 1', rows).report["brittle"]
    assert (flip["id"], flip["was"], flip["now"]) == ("a1", "missed", "pass")


def test_the_key_order_of_tool_arguments_is_rewritten(probe):
    rows = [{"output": "", "tool_calls": [{"name": "f", "arguments": '{"a": 1, "b": 2}'}]}]
    result = probe('check "first" missed require values(answer.tool_calls[0].arguments)[0] == 1', rows)
    assert [flip["kind"] for flip in result.report["brittle"]] == ["key order"]


@pytest.mark.parametrize(
    "check",
    [
        'check "bare" harmless require startswith(text, "{")',
        'check "bare" harmless require not answer.repaired',
        'check "bare" harmless require answer["repairs"] is empty',
        'let raw = answer.raw let opens(c) = startswith(raw, c) check "bare" harmless require opens("{")',
        'check "bare" harmless let whole = answer require not whole.repaired',
    ],
)
def test_a_check_that_means_to_see_the_wording_is_exempt(probe, check):
    result = probe(EXACT + check, ROWS)
    assert (result.code, result.report["wording_checks"], result.report["rewrites"]) == (0, ["bare"], 5)


def test_the_last_brace_stays_where_it_would_lose_something(probe):
    assert probe(EXACT, [{**ROWS[0], "finish": "stop"}]).report["rewrites"] == 6
    assert probe(EXACT, ROWS).report["rewrites"] == 5  # `2` may have been `25`


@pytest.mark.parametrize(
    ("field", "value", "respelled"), [("total", 1200, "1,200"), ("rate", 12, "12%"), ("tone", "warm", "Warm")]
)
def test_a_respelling_is_advice_only(probe, field, value, respelled):
    rows = [{"expected": value, "output": {field: value}}]
    result = probe(f'check "exact" fatal require output.{field} == expected', rows)
    assert (result.code, [advice["after"] for advice in result.report["advice"]]) == (0, [respelled])
    assert "ADVICE" in result.run("probe").out


def test_a_check_that_takes_any_spelling_gets_no_advice(probe):
    rows = [{"expected": "warm", "output": {"tone": "warm"}}]
    assert probe('check "tone" fatal require fold(output.tone) == expected', rows).report["advice"] == []
