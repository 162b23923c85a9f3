"""Agent frameworks' own messages are read whole, or refused."""

import json

import pytest
from support import run_grade, write_files

from markscheme.conversation.messages import read_messages
from markscheme.conversation.turns import conversation_of
from markscheme.model.conversation import UnreadableMessage

ORDER = {"order": 7}
ASK, DONE = {"role": "user", "content": "Refund 7."}, {"role": "assistant", "content": "Done."}
USE = {"type": "tool_use", "id": "a", "name": "refund", "input": ORDER}
CALL = {"role": "assistant", "content": "", "tool_calls": [{"id": "a", "name": "refund", "arguments": ORDER}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "no"}
INVOCATION = {"state": "result", "step": 0, "toolCallId": "a", "toolName": "refund", "args": ORDER, "result": "no"}
GEMINI = [
    {"role": "user", "parts": [{"text": "Refund 7."}]},
    {"role": "model", "parts": [{"function_call": {"name": "refund", "args": ORDER}}]},
    {"role": "user", "parts": [{"function_response": {"name": "refund", "response": "no"}}]},
    {"role": "model", "parts": [{"text": "Done."}]},
]
RESPONSE = {"object": "chat.completion", "model": "m", "choices": [{"message": DONE, "finish_reason": "stop"}]}


def pydantic(kind, part_kind, **fields):
    return {"kind": kind, "parts": [{"part_kind": part_kind, **fields}]}


PYDANTIC = [
    pydantic("request", "user-prompt", content=["Refund 7.", {"kind": "image-url", "url": "x"}]),
    pydantic("response", "tool-call", tool_name="refund", args=json.dumps(ORDER), tool_call_id="a"),
    pydantic("request", "tool-return", tool_name="refund", content="no", tool_call_id="a"),
    {
        "kind": "response",
        "parts": [{"part_kind": "thinking", "content": "Hm."}, {"part_kind": "text", "content": "Done."}],
    },
]
STORIES = {
    "pydantic ai": PYDANTIC,
    "claude agent sdk": [
        {"type": "system", "subtype": "init"},
        {"type": "user", "message": ASK},
        {"type": "assistant", "message": {"role": "assistant", "content": [USE]}},
        {"type": "user", "message": {**ASK, "content": [{"type": "tool_result", "tool_use_id": "a", "content": "no"}]}},
        {"type": "assistant", "message": DONE},
        {"type": "result", "subtype": "success", "result": "Done."},
    ],
    "adk": [{"author": "someone", "content": content} for content in GEMINI],
    "agents sdk for javascript": [
        ASK,
        {"type": "function_call", "callId": "a", "name": "refund", "arguments": json.dumps(ORDER)},
        {"type": "function_call_result", "callId": "a", "output": {"type": "text", "text": "no"}},
        DONE,
    ],
    "ai sdk 4": [ASK, {"role": "data", "content": "", "data": 1}, {**DONE, "toolInvocations": [INVOCATION]}],
    "mastra": [
        ASK,
        {
            **DONE,
            "content": {"format": 2, "parts": [{"type": "tool-invocation", "toolInvocation": INVOCATION}, "Done."]},
        },
    ],
    "ag2": [ASK, CALL, {"role": "tool", "content": "no", "tool_responses": [RESULT]}, DONE],
    "inspect": [
        ASK,
        CALL,
        RESULT,
        {**DONE, "content": [{"type": "data", "data": {"compaction_metadata": {}}}, "Done."]},
    ],
    "a message in a message": [ASK, {**DONE, "content": {"role": "assistant", "content": [USE]}}, RESULT, DONE],
}


@pytest.mark.parametrize("name", STORIES)
def test_one_story_in_every_framework(name):
    turns, (call,) = conversation_of({"messages": STORIES[name], "output": "Done."})
    said = [("user", "Refund 7."), ("assistant", ""), ("tool", "no"), ("assistant", "Done.")]
    assert [(turn.role, turn.text) for turn in turns] == said
    assert (call.name, json.loads(call.arguments), call.result, call.failed) == ("refund", ORDER, "no", False)


def test_pydantic_ai_says_its_instructions_once_and_a_retry_is_not_the_user():
    retry = pydantic("request", "retry-prompt", tool_name="refund", content="no", tool_call_id="a")
    messages = [{**PYDANTIC[0], "instructions": "Be kind."}, PYDANTIC[1], {**retry, "instructions": "Be kind."}]
    turns, (call,) = conversation_of({"messages": [*messages, pydantic("request", "retry-prompt", content="Yes?")]})
    assert [turn.role for turn in turns] == ["system", "user", "assistant", "tool", "system"] and call.failed


def test_each_step_of_an_older_ui_message_is_a_turn():
    pending = {"state": "call", "step": 1, "toolCallId": "b", "toolName": "refund", "args": ORDER}
    turns, calls = conversation_of({"messages": [{**DONE, "toolInvocations": [INVOCATION, pending]}]})
    assert [(call.turn, call.result) for call in calls] == [(0, "no"), (2, None)] and turns[2].text == "Done."


@pytest.mark.parametrize(
    "message",
    [
        {"source": "agent", "type": "ToolCallRequestEvent", "content": [{"name": "refund"}]},
        {"from": "function_call", "value": '{"name": "refund"}'},
        {**DONE, "items": [{"content_type": "function_call", "name": "refund"}]},
        {**DONE, "contents": [{"type": "function_call", "name": "refund"}]},
        {**DONE, "executed_tools": [{"type": "search"}]},
        {**DONE, "tool_use": json.dumps([USE])},
        {**DONE, "content": [{"type": "data", "data": {"advisor_metadata": {}}}]},
        pydantic("response", "robot-move"),
    ],
)
def test_a_call_in_an_unknown_form_is_an_error(message):
    with pytest.raises(UnreadableMessage):
        conversation_of({"messages": [message], "output": "Done."})


def test_records_of_the_users_own_are_not_taken_for_calls():
    assert not conversation_of({"messages": [{"from": "billing", "tool_calls": 0}], "output": "Done."}).calls
    assert read_messages([{**DONE, "items": [{"sku": 1}]}]) == [DONE]


AUTOMATIC = {"candidates": [{"content": GEMINI[3], "finish_reason": "STOP"}], "model_version": "g"}
AUTOMATIC["automatic_function_calling_history"] = GEMINI[:3]


@pytest.mark.parametrize(
    "row",
    [
        {"request": {"messages": [ASK, CALL, RESULT]}, "response": RESPONSE},
        {"request": {"body": {"contents": GEMINI[:3]}}, "response": RESPONSE},
        {"request": {"messages": [ASK]}, "response": AUTOMATIC},
        {"response": AUTOMATIC},
    ],
)
def test_the_calls_before_a_saved_response_are_seen_before_and_after_importing(tmp_path, row):
    checks = (
        'check "no refund" fatal require not (len(calls) == len(answer.tool_calls) and text == "Done." and calls != [])'
    )
    write_files(tmp_path, {"a.checks": checks, "grade.toml": "", "in/log.jsonl": [{"id": "a", **row}]})
    direct = run_grade("--rescore", "--answers", "in/log.jsonl", "--format", "json", cwd=tmp_path)
    assert run_grade("import", "in/log.jsonl", cwd=tmp_path).code == 0
    imported = run_grade("--rescore", "--format", "json", cwd=tmp_path)
    assert direct.report["counts"]["fatal"] == imported.report["counts"]["fatal"] == 1
