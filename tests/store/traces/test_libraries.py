"""Synthetic traces in the shapes that particular frameworks and tracing libraries write."""

import json

import pytest
from trace_exports import Step, ask, console, langfuse, openinference, result, say, story

from markscheme.conversation.turns import conversation_of

ROOT, ORDER = Step("chain", "agent"), {"order": 7}
ASKED, DONE, CALLED = say("user", "Refund order 7."), say("assistant", "Done."), ask(("a", "refund", ORDER))
STORY = [ASKED, CALLED, result("a", "ok"), DONE]
CHAT = {"gen_ai.operation.name": "chat"}
ASKS = openinference(Step("llm", "chat", [ASKED], [CALLED]))
GEMINI = [
    {"role": "user", "parts": [{"text": ASKED["content"]}]},
    {"role": "model", "parts": [{"function_call": {"name": "refund", "args": ORDER}}]},
    {"role": "user", "parts": [{"function_response": {"name": "refund", "response": "ok"}}]},
    {"role": "model", "parts": [{"text": "Done."}]},
]


def spans(*attributes):
    """Spans side by side, in this order."""
    rows = console([ROOT, *(Step("chain", "step") for _ in attributes)])
    return [rows[0], *({**row, "attributes": each} for row, each in zip(rows[1:], attributes, strict=True))]


def logs(span, *events):
    """An OTLP document with a log record for each (name, body)."""
    ids = {"traceId": span["context"]["trace_id"][2:], "spanId": span["context"]["span_id"][2:]}
    records = [
        {**ids, "eventName": f"gen_ai.{name}", "body": {"stringValue": json.dumps(body)}} for name, body in events
    ]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [*records, {**ids, "body": {"stringValue": "GET /"}}]}]}]}


FIRST = [("user.message", {"content": ASKED["content"]}), ("choice", {"index": 0, "message": CALLED})]
SECOND = [FIRST[0], ("assistant.message", CALLED), ("tool.message", {"id": "a", "content": "ok"})]
SECOND += [("choice", {"index": 0, "message": {"content": "Done."}}), ("choice", {"index": 1, "message": CALLED})]


def test_log_records_give_their_spans_content(read):
    root, first, second = spans(CHAT, CHAT)
    [row] = read([logs(second, *SECOND), root, first, second, logs(first, *FIRST)])
    assert story(row) == story({"messages": STORY}) and len(row["steps"]) == 3


def test_log_records_of_several_calls_may_name_one_outer_span(read):
    [root] = spans()
    assert story(read([root, logs(root, *FIRST, *SECOND)])[0]) == story({"messages": STORY})


def test_googles_log_records_name_every_message_as_the_users(read):
    _, span = spans(CHAT)
    events = [*(("user.message", {"content": content}) for content in GEMINI[:3]), ("choice", {"content": GEMINI[3]})]
    assert story(read([span, logs(span, *events)])[0]) == story({"messages": STORY})


def test_log_records_without_content_are_unanswered(read):
    _, span = spans(CHAT)
    assert "not recorded" in read([span, logs(span, ("user.message", {}), FIRST[1])])[0]["error"]


def test_the_console_prints_log_records_too(read):
    _, span = spans(CHAT)
    records = [{**span["context"], "severity_number": 9, "event_name": f"gen_ai.{n}", "body": b} for n, b in FIRST]
    assert story(read([span, *records])[0]) == story({"messages": STORY[:2]})


@pytest.mark.parametrize(
    ("given", "made"),
    [
        ({"messages": [ASKED]}, "None"),
        ({"messages": ["ChatMessage(role='user', additional_kwargs={})"]}, "assistant: "),
    ],
)
def test_langfuse_may_hold_the_messages_only_in_the_attributes(read, given, made):
    [span] = langfuse([Step("llm", "chat", given, made)])
    assert story(read([{**span, "metadata": {"attributes": ASKS}}])[0]) == story({"messages": STORY[:2]})


def test_calls_that_only_the_sdks_own_value_shows_count(read):
    value = {"candidates": [{"content": GEMINI[3]}], "automatic_function_calling_history": GEMINI[:3]}
    attributes = {**openinference(Step("llm", "chat", [ASKED], [DONE])), "output.value": json.dumps(value)}
    assert story(read(spans(attributes))[0]) == story({"messages": STORY})


def test_a_span_that_lost_attributes_is_unanswered(read):
    root, span = spans(ASKS)
    assert "not recorded" in read([root, {**span, "droppedAttributesCount": 9}])[0]["error"]


@pytest.mark.parametrize("mark", [{"error.type": "Declined"}, {"gen_ai.tool.status": "error"}])
def test_a_tools_span_may_hold_its_run_as_events_and_its_failure_as_an_attribute(read, mark):
    root, chat, run = spans(openinference(Step("llm", "chat", [ASKED], [DONE])), {"gen_ai.tool.name": "refund", **mark})
    run["events"] = [
        {"name": "gen_ai.tool.message", "attributes": {"content": json.dumps(ORDER)}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps([{"text": "no"}])}},
    ]
    [call] = conversation_of(read([root, chat, run])[0]).calls
    assert (json.loads(call.arguments), call.result, call.failed) == (ORDER, "no", True)


def test_an_mcp_call_is_a_run_of_a_tool(read):
    root, chat, run = spans(openinference(Step("llm", "chat", [ASKED], [DONE])), {"mcp.method.name": "tools/call"})
    [row] = read([root, chat, {**run, "name": "tools/call refund"}])
    assert [call.name for call in conversation_of(row).calls] == ["refund"]


def test_the_claude_agent_sdks_runs_pair_with_their_calls(read):
    lost, other = {"content": "role"}, ask(("b", "refund", {"order": 8}))
    steps = [ROOT, Step("llm", "turn", ASKED, CALLED), Step("llm", "turn", lost, other)]
    for order in (7, 8):
        steps.append(Step("tool", "refund", {"input": {"order": order}}, {"content": [{"text": f"ok {order}"}]}))
    [row] = read(langfuse([*steps, Step("llm", "turn", lost, DONE)]))
    assert story(row) == story({"messages": [ASKED, CALLED, result("a", "ok 7"), other, result("b", "ok 8"), DONE]})


def test_calls_in_one_reply_are_one_turn(read):
    [row] = read(langfuse([Step("llm", "chat", [ASKED], [CALLED, ask(("b", "refund", ORDER))])]))
    assert [call.turn for call in conversation_of(row).calls] == [1, 1]


def test_a_prompt_recorded_as_lines_keeps_its_roles(read):
    [row] = read(langfuse([Step("llm", "chat", "system: Say yes.\nuser: Hi\nthere", "Done.")]))
    assert story(row)[0] == [("system", "Say yes."), ("user", "Hi\nthere"), ("assistant", "Done.")]
    [error] = read(langfuse([Step("llm", "chat", "user: Hi\nassistant: None\ntool: ok", "Done.")]))
    assert "no known shape" in error.message


SAID_AGAIN = [ASKED, say("tool-call", f"Calling tools:\n{CALLED['tool_calls']!r}"), say("tool-response", "ok")]
AI_SDK_STEPS = [{"finishReason": "stop", "response": {"messages": STORY[1:end]}} for end in (3, 4)]


@pytest.mark.parametrize(
    "steps",
    [
        [Step("llm", "chat", [ASKED], [CALLED]), Step("llm", "chat", SAID_AGAIN, [DONE])],
        [Step("llm", "chat", [ASKED], {"steps": AI_SDK_STEPS, "finishReason": "stop"})],
        [Step("llm", "chat", {"Contents": GEMINI[:3]}, {"Content": GEMINI[3]})],
        [Step("llm", "chat", {"input": STORY[2:3], "chat_history": STORY[:2]}, [DONE])],
        [Step("llm", "OpenAI._prepare_chat_with_tools", "tools", "kwargs"), Step("llm", "chat", STORY[:3], [DONE])],
        [
            Step("llm", "chat", [ASKED], [CALLED]),
            Step("tool", "refund.tool", ORDER),
            Step("llm", "chat", STORY[:3], DONE),
        ],
    ],
)
def test_no_turn_is_lost_or_doubled(read, steps):
    assert story(read(langfuse([ROOT, *steps]))[0]) == story({"messages": STORY})


def test_an_agents_output_is_read_past_its_own_records_and_not_past_an_unknown_reply(read):
    def trace(*messages):
        return read(langfuse([ROOT._replace(output=list(messages)), Step("llm", "chat", [ASKED], [DONE])]))[0]

    assert story(trace({"type": "remove", "id": "x"}, *STORY)) == story({"messages": STORY})
    assert "robot_move" in trace(say("assistant", [{"type": "robot_move"}]), DONE).message
