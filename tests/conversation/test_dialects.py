"""Every vendor's messages give the same turns and calls, and what is not known is an error."""

import copy
import json

import pytest

from markscheme.conversation import messages as normaliser
from markscheme.conversation.messages import read_messages
from markscheme.conversation.plain import read_plain
from markscheme.conversation.transcripts import plain_transcript_row, transcript_row
from markscheme.conversation.turns import pair_calls, tool_calls_in
from markscheme.model.conversation import UnreadableMessage

ORDER = {"order": 7}
TEXT = json.dumps(ORDER)


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def parts(role, *items):
    return {"role": role, "parts": list(items)}


def serialised(name, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", name], "kwargs": fields}


def openai_call(id, name="refund", arguments=TEXT):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def tool_use(kind="tool_use"):
    return {"type": kind, "id": "a", "name": "refund", "input": ORDER}


def ai_sdk(kind, **more):
    return {"type": kind, "toolCallId": "a", "toolName": "refund", **more}


ASK, DONE = say("user", "Refund 7."), say("assistant", "Done.")
SAID = {"type": "text", "text": "Done."}
LANGCHAIN_CALL = {"name": "refund", "args": ORDER, "id": "a", "type": "tool_call"}
INVOCATION = {"state": "result", "toolCallId": "a", "toolName": "refund", "args": ORDER, "result": "no"}
ITEM = {"id": "a", "name": "refund", "arguments": TEXT}

# Each follows ASK, and tells of one refund whose result is "no", and then of "Done."
UNMARKED = {
    "openai": [say("assistant", None, tool_calls=[openai_call("a")]), say("tool", "no", tool_call_id="a"), DONE],
    "openai dump": [
        say("assistant", None, tool_calls=[openai_call("a")], function_call=None, refusal=None, annotations=[]),
        say("tool", [{"type": "text", "text": "no"}], tool_call_id="a"),
        say("assistant", "Done.", tool_calls=None, reasoning_content="Hm."),
    ],
    "openai legacy": [
        say("assistant", None, function_call={"name": "refund", "arguments": TEXT}),
        say("function", "no", name="refund"),
        DONE,
    ],
    "responses": [
        {"type": "reasoning", "id": "r", "summary": []},
        {**ITEM, "type": "function_call", "id": "fc", "call_id": "a"},
        {"type": "function_call_output", "call_id": "a", "output": "no"},
        {"type": "message", **say("assistant", [{"type": "output_text", "text": "Done."}])},
    ],
    "responses approval": [
        {**ITEM, "type": "mcp_approval_request"},
        {"type": "mcp_approval_response", "approval_request_id": "a", "approve": True},
        {**ITEM, "type": "mcp_call", "id": "m", "approval_request_id": "a", "output": "no"},
        DONE,
    ],
    "ai sdk 4 ui": [
        {**parts("assistant", {"type": "tool-invocation", "toolInvocation": INVOCATION}, SAID), "content": "Done."},
    ],
    "ai sdk 4 ui without parts": [say("assistant", "", toolInvocations=[INVOCATION]), DONE],
    "langchain dict": [
        {"type": "ai", "data": {"content": [tool_use()], "tool_calls": [LANGCHAIN_CALL]}},
        {"type": "tool", "content": "no", "tool_call_id": "a", "status": "success"},
        ["ai", "Done."],
    ],
    "opentelemetry": [
        parts("assistant", {"type": "tool_call", "id": "a", "name": "refund", "arguments": ORDER}),
        parts("tool", {"type": "tool_call_response", "id": "a", "response": "no"}),
        parts("assistant", {"type": "reasoning", "content": "Hm."}, {"type": "text", "content": "Done."}),
    ],
}
MARKED_FAILED = {
    "responses mcp": [{**ITEM, "type": "mcp_call", "error": "no"}, DONE],
    "anthropic": [
        say("assistant", [{"type": "thinking", "thinking": "Hm."}, tool_use()]),
        say("user", [{"type": "tool_result", "tool_use_id": "a", "content": "no", "is_error": True}]),
        DONE,
    ],
    "langchain mcp": [
        serialised(
            "AIMessage", content="", additional_kwargs={"tool_outputs": [{**ITEM, "type": "mcp_call", "error": "no"}]}
        ),
        DONE,
    ],
    "anthropic mcp": [
        say(
            "assistant",
            [
                tool_use("mcp_tool_use"),
                {"type": "mcp_tool_result", "tool_use_id": "a", "content": "no", "is_error": True},
                SAID,
            ],
        )
    ],
    "bedrock": [
        say("assistant", [{"toolUse": {"toolUseId": "a", "name": "refund", "input": ORDER}}]),
        say("user", [{"toolResult": {"toolUseId": "a", "content": [{"text": "no"}], "status": "error"}}]),
        say("assistant", [{"reasoningContent": {}}, {"text": "Done."}, {"cachePoint": {"type": "default"}}]),
    ],
    "ai sdk 4": [
        say("assistant", [ai_sdk("tool-call", args=ORDER)]),
        say("tool", [ai_sdk("tool-result", result="no", isError=True)]),
        DONE,
    ],
    "ai sdk 5": [
        say("assistant", [ai_sdk("tool-call", input=ORDER)]),
        say("tool", [ai_sdk("tool-result", output={"type": "error-text", "value": "no"})]),
        DONE,
    ],
    "ai sdk 5 ui": [
        parts(
            "assistant",
            {"type": "step-start"},
            {"type": "tool-refund", "toolCallId": "a", "state": "output-error", "input": ORDER, "errorText": "no"},
            {"type": "step-start"},
            SAID,
        )
    ],
    "langchain serialised": [
        serialised(
            "AIMessage", content="", tool_calls=[LANGCHAIN_CALL], additional_kwargs={"tool_calls": [openai_call("a")]}
        ),
        serialised("ToolMessage", content="no", tool_call_id="a", status="error"),
        serialised("AIMessageChunk", content="Done."),
    ],
    "inspect": [
        say("assistant", "", tool_calls=[{"id": "a", "function": "refund", "arguments": ORDER, "type": "function"}]),
        say("tool", "", tool_call_id="a", function="refund", error={"type": "unknown", "message": "no"}),
        DONE,
    ],
}
DIALECTS = UNMARKED | MARKED_FAILED


def read(messages):
    return pair_calls(read_messages(messages))


@pytest.mark.parametrize("name", DIALECTS)
def test_one_story_in_every_dialect(name, monkeypatch):
    given = [ASK, *DIALECTS[name]]
    before = copy.deepcopy(given)
    turns, (call,) = read(given)
    said = [("user", "Refund 7."), ("assistant", ""), ("tool", "no"), ("assistant", "Done.")]
    assert [(turn.role, turn.text) for turn in turns] == said
    assert (call.name, json.loads(call.arguments), call.turn, call.result) == ("refund", ORDER, 1, "no")
    assert call.failed == (name in MARKED_FAILED) and turns[2].name == "refund" and turns[1].calls == (call,)
    stored = read_messages(given)
    assert given == before and read_messages(json.dumps(stored)) == stored
    monkeypatch.setattr(normaliser, "read_plain", lambda message: None)
    assert read_messages(given) == stored


@pytest.mark.parametrize(
    ("call", "result"), [("functionCall", "functionResponse"), ("function_call", "function_response")]
)
def test_gemini_pairs_by_name(call, result):
    turns, calls = read(
        [
            {"parts": [{"text": "Go."}, {"inline_data": {}, "text": None}]},
            parts(
                "model", {"text": "Hm.", "thought": True}, {call: {"name": "a", "args": ORDER}}, {call: {"name": "b"}}
            ),
            parts(
                "user", {result: {"name": "b", "response": {"error": "no"}}}, {result: {"name": "a", "response": {}}}
            ),
        ]
    )
    assert [turn.role for turn in turns] == ["user", "assistant", "tool", "tool"] and not turns[1].text
    assert [(call.result, call.failed) for call in calls] == [("{}", False), ('{"error":"no"}', True)]


@pytest.mark.parametrize("id", ["", None, "same"])
def test_results_pair_by_order_where_ids_do_not_tell(id):
    unanswered = say("assistant", None, tool_calls=[openai_call(id)])
    both = say("assistant", None, tool_calls=[openai_call(id), openai_call(id)])
    _, calls = read([unanswered, ASK, both, say("tool", "1", tool_call_id=id), say("tool", "2", tool_call_id=id)])
    assert [call.result for call in calls] == [None, "1", "2"]


def test_results_pair_by_id_and_a_stranger_answers_no_call():
    both = say("assistant", None, tool_calls=[openai_call("a"), openai_call("b")])
    turns, calls = read([both, say("tool", "x", tool_call_id="x"), say("tool", "b", tool_call_id="b")])
    assert [call.result for call in calls] == [None, "b"] and turns[1].text == "x"


def test_parallel_items_are_one_turn():
    items = [{**ITEM, "type": "function_call", "call_id": id} for id in "ab"]
    _, calls = read(
        [ASK, say("assistant", "Wait."), *items, {"type": "web_search_call", "id": "w", "action": {"query": "q"}}]
    )
    assert [(call.name, call.turn) for call in calls] == [("refund", 1), ("refund", 1), ("web_search", 1)]


def test_a_result_that_is_data_is_kept_whole():
    rows = [{"type": "text", "text": "a", "price": 3}, {"type": "file", "name": "b"}]
    turns, _ = read([say("tool", rows)])
    assert json.loads(turns[0].text) == rows


@pytest.mark.parametrize(
    ("message", "named"),
    [
        (say("assistant", [{"type": "robot_move", "to": "secret"}]), "robot_move"),
        (say("assistant", {"type": "robot_move", "to": "secret"}), None),
        (parts("model", {"robotMove": {"to": "secret"}}), "robotMove"),
        ({"type": "item_reference", "id": "secret"}, "item_reference"),
        (say("critic", "secret"), "critic"),
        (say("assistant", "secret", tool_uses=[{"name": "f"}]), "tool_uses"),
        (say("assistant", "secret", tool_calls=[{"arguments": "secret"}]), "no name"),
        ({"role": "assistant", "body": "secret"}, "no `content`"),
        ("secret", "not an object"),
    ],
)
def test_nothing_is_dropped_unseen(message, named):
    if named is None:
        assert "secret" in read_messages([message])[0]["content"]
        return
    with pytest.raises(UnreadableMessage, match=rf"messages\[1\].*{named}") as raised:
        read_messages([ASK, message])
    assert "secret" not in str(raised.value)


def damaged(value):
    """Each copy of a value that has one of its parts replaced by something of another type."""
    yield from (None, 1, "", [], {}, [[]], {"type": []}, [{"type": {}}])
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for other in damaged(value[key]):
                changed = copy.copy(value)
                changed[key] = other
                yield changed


def test_the_short_path_agrees_with_the_normaliser(monkeypatch):
    monkeypatch.setattr(normaliser, "read_plain", lambda messages: None)
    both = say("assistant", "Wait.", tool_calls=[openai_call("a"), openai_call("b")])
    story = [ASK, both, say("tool", "2", tool_call_id="b", name="refund"), *UNMARKED["openai"][1:]]
    assert read_plain(story)
    for messages in [story, story * 2, [both, *story], *damaged(story), *DIALECTS.values()]:
        if plain := read_plain(messages):
            stored = read_messages(messages)
            assert plain == (stored, tool_calls_in(stored))
        for row in ({"id": 1, "messages": messages}, {"messages": messages, "input": "own", "finish": "length"}):
            if answer := plain_transcript_row(row):
                assert answer == transcript_row(row, read_messages(messages))
    assert plain_transcript_row({"messages": story})


def test_damaged_messages_are_read_or_refused():
    for messages in DIALECTS.values():
        for broken in damaged(messages):
            try:
                stored = read_messages(broken)
            except UnreadableMessage:
                continue
            assert all(type(turn.text) is str for turn in pair_calls(stored).turns)
            assert read_messages(stored) == stored
