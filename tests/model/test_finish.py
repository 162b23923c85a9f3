"""How an answer ended, in saved files."""

import pytest

import markscheme
from markscheme.model.finish import finish_name

PROSE = 'check "polite" missed require not ("stupid" appears in text)'
REFUSED = 'check "answers" missed require answer.refusal is missing'
START = "Take the Team plan, which"


@pytest.fixture
def rescore(grade, write):
    def run(checks, *rows):
        folder = write({"a.checks": checks, "a.jsonl": list(rows)})
        return grade("--rescore", "--checks", "a.checks", "--answers", "a.jsonl", "--format", "json", cwd=folder)

    return run


def found(result):
    return [finding["check"] for finding in result.report["findings"]]


def chat(text, finish="stop", **message):
    return {"choices": [{"message": {"content": text, **message}, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("reason", "name"),
    [
        ("FinishReason.MAX_TOKENS", "length"),
        ("<FinishReason.MAX_TOKENS: 2>", "length"),
        ("maxPredictedTokensReached", "length"),
        ({"type": "length", "length": 9}, "length"),
        ("content-filter", "content_filter"),
        ("guardrail_intervened", "content_filter"),
        ("CompletionsFinishReason.TOKEN_LIMIT_REACHED", "length"),
        ("TOO_MANY_TOOL_CALLS", "length"),
        ("server_timeout", "error"),
        ("COMPLETE", "stop"),
        ("insufficient_system_resource", "error"),
        ("MALFORMED_FUNCTION_CALL", "malformed_function_call"),
        ("", None),
        (128009, None),
    ],
)
def test_spellings(reason, name):
    assert finish_name(reason) == name


@pytest.mark.parametrize(
    "row",
    [
        {"output": START, "finish": "content_filter"},
        {"output": START, "finish": "refusal"},
        {"output": START, "finish_reason": "length", "stop_reason": None},
        {"choices": [{"message": {"content": START}, "finish_reason": "stop", "native_finish_reason": "SAFETY"}]},
        {"output": START, "stopReason": "max_tokens"},
        {"output": START, "Done Reason": "length"},
        {"output": START, "response_metadata": {"finish_reason": "MAX_TOKENS"}},
        {"response": {"candidates": [{"content": {"parts": [{"text": START}]}, "finish_reason": "MAX_TOKENS"}]}},
        {"response": {"candidates": [{"content": {"parts": [{"text": START}]}, "finish_reason": 2}]}},
    ],
)
@pytest.mark.parametrize("id", [{}, {"id": "a"}])
def test_a_limit_or_a_filter_is_a_cut(rescore, row, id):
    assert found(rescore(PROSE, {**id, **row})) == ["cut-off answer"]


@pytest.mark.parametrize(
    ("row", "seen"),
    [
        ({"finish": "tool_use"}, "tool_use"),
        ({"finish": "STOP_SEQUENCE", "stop_reason": "###"}, "stop_sequence"),
        ({"finish": "end_turn"}, "stop"),
        ({"stop_reason": "tool_use"}, "tool_calls"),
        ({"finish_reason": "FinishReason.STOP"}, "stop"),
    ],
)
def test_checks_see_a_finish_field_in_the_users_own_word(rescore, row, seen):
    assert rescore(f'check "c" fatal require answer.finish == "{seen}"', {"output": "Done.", **row}).code == 0


@pytest.mark.parametrize("name", ["messages", "refusal", "finish_reason", "stop_reason", "labels"])
def test_a_users_own_column_stays_readable(rescore, name):
    checks = f'check "c" fatal require case.{name} == "Mine" and input.{name} == "Mine"'
    assert rescore(checks, {"id": "a", "output": "Done.", name: "Mine"}).code == 0


@pytest.mark.parametrize("wrapper", ["functionCall", "function_call", "toolUse"])
def test_a_wrapped_call_keeps_its_arguments(rescore, wrapper):
    checks = 'check "small" fatal for call in answer.tool_calls require (call.arguments.amount ?? 0) <= 50'
    row = {"output": "", "tool_calls": [{wrapper: {"name": "refund", "args": {"amount": 500}}}]}
    assert found(rescore(checks, row)) == ["small"]


def test_the_stop_string_of_a_finished_answer_is_no_finish(rescore):
    assert rescore(PROSE, {"output": START, "stop_reason": "error", "finish_reason": "stop"}).code == 0


@pytest.mark.parametrize("row", [{"output": START, "finish_reason": "abort"}, chat(START, "error")])
def test_a_provider_that_broke_off_leaves_its_case_unanswered(rescore, row):
    result = rescore(PROSE, {"id": "a", **row}, {"id": "b", "output": "Done."})
    assert (result.code, result.report["answers"], found(result)) == (3, 1, [])
    assert "the provider broke off" in result.out


@pytest.mark.parametrize(
    ("row", "is_refusal"),
    [
        (chat(None, refusal="I can't help."), True),
        ({"output": "", "refusal": "I can't help."}, True),
        ({"output": "I won't do that.", "stop_reason": "refusal"}, True),
        ({"output": "Here it is.", "refusal": None}, False),
        ({"output": "Here it is.", "refusal": "complied"}, False),
    ],
)
def test_refusals(rescore, row, is_refusal):
    assert found(rescore(REFUSED, row)) == ["answers"] * is_refusal


def test_a_responses_refusal_is_not_input_and_a_users_column_is(rescore):
    response = {"q": "hi", "refusal": "wanted", "response": chat(None, refusal="I can't help.")}
    checks = 'check "c" fatal require input == {"q": "hi", "refusal": "wanted"} and answer.refusal == "I can\'t help."'
    assert rescore(checks, response).code == 0
    assert (
        rescore('check "c" fatal require input.finish_reason == "stop"', {"output": "x", "finish_reason": "stop"}).code
        == 0
    )


def test_importing_keeps_how_each_answer_ended(grade, write):
    rows = [
        {"id": "a", "input": "1", **chat(None, refusal="I can't help.")},
        {"id": "b", "input": "2", "output": START, "finish_reason": "length"},
        {"id": "c", "input": "3", "output": START, "finish_reason": "abort"},
    ]
    folder = write({"s/a.checks": REFUSED, "a.jsonl": rows})
    assert grade("import", "a.jsonl", "s", cwd=folder).code == 0
    result = grade("--rescore", "s", "--format", "json", cwd=folder)
    assert (sorted(found(result)), result.report["answers"]) == (["answers", "cut-off answer"], 2)


@pytest.mark.parametrize("finish", ["max_tokens", "content_filter"])
def test_the_reader_takes_any_spelling(finish):
    assert markscheme.read('{"lines": [{"sku": "A"}', finish).cut
