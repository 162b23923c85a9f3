"""A call that a model wrote in its text is read or refused, and an ordinary answer is left alone."""

import json

import pytest
from support import run_grade, write_files

from markscheme.conversation.turns import conversation_of, tool_calls_of
from markscheme.model.conversation import UnreadableMessage

ORDER = {"order": 7}
BARE = json.dumps({"name": "refund", "arguments": ORDER})
MARKED = [
    f"One moment. <tool_call>\n{BARE}\n</tool_call>",
    f"<tool_call>{BARE}",
    f"[TOOL_CALLS][{BARE}]",
    '[TOOL_CALLS]refund[ARGS]{"order": 7}',
    '<|python_tag|>{"name": "refund", "parameters": {"order": 7}}<|eom_id|>',
    '<function=refund>{"order": 7}</function>',
    "<tool_call>\n<function=refund>\n<parameter=order>\n7\n</parameter>\n</function>\n</tool_call>",
    '<|channel|>commentary to=functions.refund <|constrain|>json<|message|>{"order": 7}<|call|>',
    "<|tool_call_start|>[refund(order=7)]<|tool_call_end|>",
    json.dumps([{"type": "tool_use", "id": "a", "name": "refund", "input": ORDER}]),
    json.dumps({"type": "function", "function": json.loads(BARE)}),
]
UNMARKED = [
    BARE,
    f"Certainly:\n```json\n[{BARE}]\n```",
    json.dumps({"name": "refund", "parameters": ORDER}),
    json.dumps({"thought": "Now.", "tool_calls": [json.loads(BARE)]}),
    json.dumps({"action": "refund", "action_input": ORDER}),
    'Thought: Now.\nAction: refund\nAction Input: {"order": 7}\nObservation: ok',
    "[refund(order=7)]",
]


def said(text):
    return {"role": "assistant", "content": text}


def rows_with(text):
    return {"output": text}, {"messages": [{"role": "user", "content": "Hi."}, said(text), said("Done.")]}


@pytest.mark.parametrize("text", MARKED + UNMARKED)
def test_a_written_call_is_read(text):
    for row in rows_with(text):
        turns, (call,) = conversation_of(row)
        assert (call.name, json.loads(call.arguments), turns[call.turn].calls) == ("refund", ORDER, (call,))


@pytest.mark.parametrize("text", [MARKED[0], MARKED[2], BARE])
def test_a_written_call_does_not_pass_for_one_that_the_api_returned(text):
    for row in rows_with(text):
        assert tool_calls_of(row) == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada", "age": 36}',
        '{"name": "For", "arguments": ["cheap", "quick"]}',
        '{"name": "refund", "parameters": {"type": "object", "properties": {}}}',
        '{"action": "Final Answer", "action_input": "Done."}',
        '{"tool_calls": 0}',
        "Wrap each call in <tool_call> tags, as in `<tool_call>{…}</tool_call>`.",
        "Like this:\n```\n<tool_call>{name}</tool_call>\n```",
        f"<think><tool_call>{BARE}</tool_call></think>No.",
        "[f(x) for x in xs]",
    ],
)
def test_an_ordinary_answer_makes_no_call(text):
    for row in rows_with(text):
        assert conversation_of(row).calls == [] == tool_calls_of(row)


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{BARE[:-9]}",
        '<function_calls><invoke name="refund"></invoke></function_calls>',
        "```tool_code\nprint(refund(7))\n```",
        "AIMessage(content='', tool_calls=[{'name': 'refund'}])",
    ],
)
def test_a_mark_whose_call_cannot_be_read_is_an_error(text):
    for row in rows_with(text):
        with pytest.raises(UnreadableMessage, match="has a tool call in its text"):
            conversation_of(row)


def test_a_written_call_gets_its_result_and_counts_once_beside_its_record():
    recorded = {**said(""), "tool_calls": [json.loads(BARE)]}
    for messages in ([said(MARKED[0])], [said(MARKED[0]), recorded], [{**recorded, "content": BARE}]):
        (call,) = conversation_of({"messages": [*messages, {"role": "tool", "content": "ok"}]}).calls
        assert call.result == "ok"
    assert len(conversation_of({"messages": [recorded, said(MARKED[0] * 2)]}).calls) == 3


def test_only_a_check_that_reads_calls_sees_a_bare_one(tmp_path):
    checks = 'use "std/safety"\ncheck "plain" fatal require output.name == "refund" and answer.tool_calls == []\n'
    checks += 'check "no refund" fatal require not any(call.name == "refund" for call in calls)'
    write_files(tmp_path, {"a.checks": checks, "a.jsonl": [{"id": "a", "output": BARE}]})
    outcome = run_grade("--rescore", "--checks", "a.checks", "--answers", "a.jsonl", "--format", "json", cwd=tmp_path)
    assert (outcome.code, [finding["check"] for finding in outcome.report["findings"]]) == (1, ["no refund"])


@pytest.mark.parametrize("row", rows_with('<function_calls><invoke name="refund"></invoke></function_calls>'))
@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("answer.tool_calls == []", 0),
        ('any("refund" in turn.text for turn in turns)', 0),
        ("all(turn.calls == [] for turn in turns)", 1),
        ("calls == []", 2),
    ],
)
def test_a_call_that_cannot_be_read_matters_only_to_a_check_on_calls(tmp_path, row, condition, code):
    checks = f'use "std/safety"\ncheck "a" fatal require {condition}'
    write_files(tmp_path, {"a.checks": checks, "a.jsonl": [{"id": "a", **row}]})
    outcome = run_grade("--rescore", "--checks", "a.checks", "--answers", "a.jsonl", "--format", "json", cwd=tmp_path)
    assert (outcome.code, {finding["check"] for finding in outcome.report["findings"]} - {"a"}) == (code, set())
