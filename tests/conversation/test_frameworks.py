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
    "llamaindex": [
        {"role": "user", "blocks": [{"block_type": "text", "text": "Refund 7."}, {"block_type": "image", "url": "x"}]},
        {
            "role": "assistant",
            "additional_kwargs": {"tool_calls": CALL["tool_calls"]},
            "blocks": [{"block_type": "tool_call", "tool_call_id": "a", "tool_name": "refund", "tool_kwargs": ORDER}],
        },
        {"role": "tool", "additional_kwargs": {"tool_call_id": "a"}, "blocks": [{"block_type": "text", "text": "no"}]},
        {"role": "assistant", "blocks": [{"block_type": "thinking"}, {"block_type": "text", "text": "Done."}]},
    ],
    "cohere 1": [{"role": "USER", "message": "Refund 7."}, CALL, RESULT, {"role": "CHATBOT", "message": "Done."}],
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
        {"role": "assistant", "blocks": [{"block_type": "robot_move"}]},
        {"source": "agent", "type": "AssistantMessage", "content": [{"id": "a", "name": "refund", "arguments": "{}"}]},
        {"_role": "assistant", "_content": [{"tool_name": "refund", "arguments": ORDER}]},
        {"type": "function.call", "name": "refund", "arguments": ""},
        {"type": "hosted_tool_call", "name": "refund"},
        {"from": "gpt", "value": '<tool_call>{"name": "refund"}</tool_call>'},
        {**DONE, "items": [{"$type": "FunctionCallContent", "FunctionName": "refund"}]},
        {**DONE, "tool_call_chunks": [{"name": "refund", "args": '{"or'}]},
        {**DONE, "response_metadata": {"message": CALL}},
        {**DONE, "tools": [{"tool_name": "refund", "tool_args": ORDER}]},
        {**DONE, "content": [{"type": "data-tool-agent", "data": {"toolCalls": [INVOCATION]}}]},
        {**DONE, "recipient": "functions.refund"},
    ],
)
def test_a_call_in_an_unknown_form_is_an_error(message):
    with pytest.raises(UnreadableMessage):
        conversation_of({"messages": [message], "output": "Done."})


def test_records_of_the_users_own_are_not_taken_for_calls():
    assert not conversation_of({"messages": [{"from": "billing", "tool_calls": 0}], "output": "Done."}).calls
    assert read_messages([{**DONE, "items": [{"sku": 1}]}]) == [DONE]
    offered = [{"name": "refund", "description": "Pays back.", "args": {}}, {"name": "cancel", "parameters": {}}]
    assert read_messages([{**DONE, "tools": offered}]) == [DONE]


def test_a_column_of_calls_that_is_not_json_is_an_error():
    with pytest.raises(UnreadableMessage, match="not valid JSON"):
        conversation_of({"output": "Done.", "tool_call_names": "['refund']"})


def test_metadata_may_repeat_a_call_or_the_text():
    assert read_messages([{**DONE, "parsed": {"name": "refund", "arguments": ORDER}}]) == [DONE]
    assert read_messages([{**CALL, "response_metadata": {"message": CALL}}]) == read_messages([CALL])


def test_a_result_shows_that_its_tool_was_called():
    turns, (call,) = conversation_of({"messages": [ASK, {"role": "function", "name": "refund", "content": "ok"}, DONE]})
    assert (call.name, call.turn, call.result, turns[3].text) == ("refund", 1, "ok", "Done.")


@pytest.mark.parametrize(
    "columns",
    [{"toolCalls": [INVOCATION]}, {"toolCallNames": '["refund"]'}, {"toolCalls": ["refund"]}, {**CALL, "toolCalls": 1}],
)
def test_calls_may_be_in_a_column_of_another_tools_naming(columns):
    for row in ({"output": "Done."}, {"messages": [ASK, DONE]}):
        assert [call.name for call in conversation_of(row | columns).calls] == ["refund"]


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
