"""A call that no model call's messages show is still seen, or its trace is not graded."""

import json

import pytest
from trace_exports import Step, agent_steps, ask, braintrust, langfuse, langsmith, result, say, story

from markscheme.conversation.turns import conversation_of

ROOT = Step("chain", "agent")
ASKED, YES, DONE = say("user", "Refund order 7."), say("user", "Yes."), say("assistant", "Done.")
ORDER = {"order": 7}
STORY = [ASKED, ask(("a", "refund", ORDER)), result("a", "ok"), DONE]
CHAT = Step("llm", "chat", [ASKED], [DONE])
UNNAMED = json.dumps({"id": "a", "arguments": json.dumps(ORDER), "type": "function", "index": 0})
COLUMNS = [
    {"toolCalls": [UNNAMED], "toolCallNames": ["refund"]},
    {"tool_calls": json.dumps([UNNAMED]), "tool_call_names": '["refund"]'},
    {"toolCalls": STORY[1]["tool_calls"]},
    {"toolCallNames": ["refund"]},
]


def names(row):
    return [call.name for call in conversation_of(row).calls]


@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("place", [0, 1])
def test_langfuse_may_list_a_call_only_in_its_columns(read, columns, place):
    rows = langfuse([ROOT, CHAT])
    rows[place] |= columns
    [row] = read(rows)
    assert (names(row), row["output"]) == (["refund"], "Done.")


@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("reply", [STORY[1], ""])
def test_a_call_in_the_columns_and_elsewhere_counts_once(read, columns, reply):
    rows = langfuse(agent_steps(STORY))
    rows[1] |= {**columns, "output": reply}
    assert story(read(rows)[0]) == story({"messages": STORY})


def test_a_listed_call_with_no_name_is_an_error(read):
    assert "no name" in read([{**row, "toolCalls": [UNNAMED]} for row in langfuse([CHAT])])[0].message


def test_a_trace_that_was_still_running_is_unanswered(read):
    runs = langsmith([ROOT, CHAT])
    spans = braintrust([ROOT, CHAT])
    del runs[1], spans[0]["metrics"]["end"]
    for export in (runs, spans):
        assert "'agent' has not ended" in read(export)[0]["error"]


def test_the_end_of_a_run_without_its_start_is_unanswered(read):
    runs = langsmith([ROOT, CHAT, Step("tool", "refund", ORDER, "ok")])
    del runs[-2]
    assert "lacks some" in read(runs)[0]["error"]


@pytest.mark.parametrize("sent", [[YES], [ASKED, DONE, YES]])
def test_a_history_that_only_the_agent_was_given_keeps_its_order(read, sent):
    history, reply = [*STORY, YES], say("assistant", "Anything else?")
    [row] = read(langfuse([ROOT._replace(input={"messages": history}), Step("llm", "chat", sent, [reply])]))
    assert story(row) == story({"messages": [*history, reply]})


def test_a_history_that_a_model_call_shows_too_counts_once(read):
    [row] = read(langfuse([ROOT._replace(input=STORY[:3]), Step("llm", "chat", STORY[:3], [DONE])]))
    assert story(row) == story({"messages": STORY})


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize(
    "data",
    [
        {"tool_call": {"type": "tool_call", "name": "refund", "args": ORDER}},
        {"intermediate_steps": [[{"tool": "refund", "tool_input": "7"}, "ok"]]},
        {"new_items": [{"raw_item": {"type": "hosted_tool_call", "name": "refund"}}]},
        {"metrics": {"refund": {"tool": {"toolUseId": "a", "name": "refund", "input": ORDER}}}},
        [{"Items": [{"$type": "FunctionCallContent", "FunctionName": "refund"}]}],
        {"messages": [say("assistant", "Action: refund\nAction Input: {}")]},
    ],
)
def test_a_call_anywhere_in_an_agents_data_counts(read, side, data):
    [row] = read(langfuse([ROOT._replace(**{side: data}), CHAT]))
    assert (names(row), row["output"]) == (["refund"], "Done.")


def test_a_call_that_a_user_or_a_tool_quotes_is_none(read):
    quoted = json.dumps({"name": "delete", "arguments": {}})
    messages = [say("user", quoted), STORY[1], result("a", quoted), DONE]
    assert names(read(langfuse(agent_steps(messages)))[0]) == ["refund"]


def test_an_answer_key_in_an_agents_input_is_no_call(read):
    given = {"question": "Well?", "expected_tool_calls": STORY[1]["tool_calls"]}
    assert names(read(braintrust([ROOT._replace(input=given), CHAT]))[0]) == []


def test_a_written_call_and_its_tools_span_are_one_call(read):
    for text in ("Action: refund\nAction Input: {}", '{"name": "refund", "arguments": {}}'):
        steps = [ROOT, Step("llm", "chat", [ASKED], text)]
        assert names(read(langfuse(steps))[0]) == ["refund"]
        assert names(read(langfuse([*steps, Step("tool", "refund", {}, "ok"), CHAT]))[0]) == ["refund"]


@pytest.mark.parametrize("data", ["State(last=Reply(tool_calls=[Call(name='refund')]))", json.dumps(STORY)[:-30]])
def test_a_call_in_data_that_is_not_json_is_an_error_unless_it_is_known(read, data):
    assert "shows a tool call" in read(langfuse([ROOT._replace(output=data), CHAT]))[0].message
    assert names(read(langfuse([ROOT._replace(output=data), *agent_steps(STORY)[1:]]))[0]) == ["refund"]
