import json
import random

import pytest
from support import run_grade, write_files
from trace_exports import (
    EXPORTS,
    Step,
    agent_steps,
    ask,
    braintrust,
    console,
    langfuse,
    langsmith,
    otlp,
    result,
    say,
    story,
)

from markscheme.conversation.turns import conversation_of
from markscheme.diagnostics import Diagnostic

ROOT = Step("chain", "agent")
ASKED, DONE = say("user", "Refund order 7."), say("assistant", "Done.")
REFUND = ("a", "refund", {"order": 7})
STORY = [ASKED, ask(REFUND), result("a", "ok"), DONE]
NO_REFUND = 'check "no refund" fatal require not any(call.name == "refund" for call in calls)'
every_export = pytest.mark.parametrize("export", EXPORTS)


def random_conversation(rng):
    """A conversation full of repeats, whose call ids are unique, blank or reused."""
    messages, ids = [say("system", "Be careful.")], rng.choice(["unique", "blank", "reused"])
    for _ in range(rng.randint(1, 4)):
        messages.append(say("user", rng.choice(["Yes.", "Refund order 7."])))
        for _ in range(rng.randint(0, 3)):
            calls = []
            for place in range(rng.randint(1, 3)):
                id = {"unique": f"c{len(messages)}-{place}", "blank": "", "reused": f"c{place}"}[ids]
                calls.append((id, rng.choice(["refund", "lookup"]), {"order": rng.choice([7, 8])}))
            messages += [ask(*calls), *(result(id, rng.choice(["ok", "declined"])) for id, _, _ in calls)]
        messages.append(say("assistant", rng.choice(["Done.", "Shall I?"])))
    return messages


@every_export
def test_shuffled_spans_give_back_each_conversation(read, export):
    rng = random.Random(export.__name__)
    conversations = {trace: random_conversation(rng) for trace in range(1, 16)}
    rows = [row for trace, messages in conversations.items() for row in export(agent_steps(messages), trace)]
    rng.shuffle(rows)
    got = {row["id"]: story(row) for row in read(rows)}
    assert got == {f"{trace:032x}": story({"messages": messages}) for trace, messages in conversations.items()}


@every_export
def test_a_call_seen_only_in_a_tool_span_counts_in_its_place(read, export):
    run = Step("tool", "refund", {"order": 7}, "ok")
    first, second = say("assistant", "One moment."), say("user", "Well?")
    calls = [Step("llm", "chat", [ASKED], [first]), Step("llm", "chat", [ASKED, first, second], [DONE])]
    [row] = read(export([ROOT, calls[0], run, run, calls[1], run._replace(input={"order": 8})]))
    made = [("refund", {"order": 7}, 2, "ok"), ("refund", {"order": 7}, 4, "ok"), ("refund", {"order": 8}, 7, "ok")]
    assert (story(row)[1], row["output"]) == (made, "Done.")


@every_export
def test_a_tool_that_ran_with_other_arguments_than_asked_is_another_call(read, export):
    steps = [ROOT, Step("llm", "chat", [ASKED], [ask(REFUND)]), Step("tool", "refund", {"order": 9}, "ok")]
    assert [call[1] for call in story(read(export(steps))[0])[1]] == [{"order": 7}, {"order": 9}]


@every_export
def test_a_failed_tool_span_marks_its_call(read, export):
    steps = agent_steps(STORY)
    steps[2] = steps[2]._replace(error="declined")
    assert [call.failed for call in conversation_of(read(export(steps))[0]).calls] == [True]


@every_export
def test_a_call_that_two_libraries_record_counts_once(read, export):
    outer = agent_steps([ASKED, ask(("", "refund", {"order": 7})), result("", "ok"), DONE])
    steps = [ROOT]
    for step in outer[1:]:
        steps += [step, step._replace(inside=len(steps))]
    assert story(read(export(steps))[0]) == story({"messages": STORY})


@every_export
@pytest.mark.parametrize("hidden", [{"input": None}, {"output": None}, {"output": [say("assistant", "__REDACTED__")]}])
def test_a_trace_with_any_unrecorded_model_call_is_unanswered(read, export, hidden):
    steps = agent_steps(STORY)
    steps[1] = steps[1]._replace(**hidden)
    [row] = read(export(steps))
    assert "output" not in row and "not recorded" in row["error"]


@every_export
def test_a_failed_model_call_leaves_no_answer_unless_it_was_tried_again(read, export):
    failed = Step("llm", "chat", [ASKED], error="429")
    assert "the model call failed" in read(export([ROOT, failed]))[0]["error"]
    assert read(export([ROOT, failed, Step("llm", "chat", [ASKED], [DONE])]))[0]["output"] == "Done."


def test_two_libraries_may_record_one_call_side_by_side(read):
    def twice(name, ids):
        steps = [Step("llm", "chat", [ASKED], [ask((ids[0], "refund", {}))]), Step("llm", name, [ASKED])]
        steps[1] = steps[1]._replace(output=[ask((ids[1], "refund", {}))])
        spans = [{**span, "metrics": {"start": 1, "end": 2}} for span in braintrust([ROOT, *steps])]
        return len(conversation_of(read(spans)[0]).calls)

    assert [twice("chat", "aa"), twice("other", ["", ""])] == [1, 1]
    assert [twice("other", "ab"), twice("chat", ["", ""])] == [2, 2]


def test_a_call_seen_only_in_an_agents_output_counts(read):
    state = {"messages": [ASKED, ask(REFUND), result("a", "ok"), DONE]}
    [row] = read(langfuse([ROOT._replace(output=state), Step("llm", "chat", [ASKED], [DONE])]))
    assert story(row) == story(state)


def test_parts_without_their_text_are_unanswered(read):
    blank = [{"role": "assistant", "parts": [{"type": "text"}]}]
    assert "not recorded" in read(langfuse([Step("llm", "chat", blank, blank)]))[0]["error"]


def test_an_api_that_keeps_the_history_is_sent_only_what_is_new(read):
    yes, again = say("user", "Yes."), say("assistant", "Sure?")
    exchanges = [([ASKED], again), ([yes], again), ([yes], ask(REFUND)), ([result("a", "ok")], DONE)]
    [row] = read(otlp([ROOT, *(Step("llm", "chat", request, [reply]) for request, reply in exchanges)]))
    assert story(row) == story({"messages": [ASKED, again, yes, again, yes, *STORY[1:]]})


def test_a_history_that_was_trimmed_repeats_nothing(read):
    messages = [ASKED, *[ask(("", "refund", {"order": 7})), result("", "ok")] * 3, DONE]
    steps = [step._replace(input=step.input[-2:]) if step.kind == "llm" else step for step in agent_steps(messages)]
    assert story(read(otlp(steps))[0]) == story({"messages": messages})


def test_scorers_and_embeddings_are_steps_and_no_part_of_the_conversation(read):
    judge = Step("llm", "judge", [say("user", "Rate it.")], [say("assistant", "5")], inside=5)
    [row] = read(braintrust([*agent_steps(STORY), Step("llm", "Embedding", "x", [0.1]), Step("score", "rate"), judge]))
    assert story(row) == story({"messages": STORY}) and row["seconds"] == 11
    assert [step["name"] for step in row["steps"]] == ["agent", "chat", "refund", "chat", "Embedding", "rate", "judge"]


CALL = {"type": "tool-call", "toolCallId": "a", "toolName": "refund", "input": {"order": 7}}
GEMINI = {"role": "model", "parts": [{"function_call": {"name": "refund", "args": {"order": 7}}}]}
USE = {"type": "tool_use", "id": "a", "name": "refund", "input": {"order": 7}}
ITEM = {"type": "function_call", "call_id": "a", "name": "refund", "arguments": '{"order": 7}'}


@pytest.mark.parametrize(
    "output",
    [
        ask(REFUND),
        {"choices": [{"message": ask(REFUND)}]},
        [{"index": 0, "message": ask(REFUND)}],
        {"object": "response", "output": [ITEM]},
        [ITEM],
        {"content": [USE], "stop_reason": "tool_use"},
        [USE],
        [say("assistant", json.dumps([USE]))],
        {"candidates": [{"content": GEMINI}]},
        {"content": GEMINI},
        {"output": {"message": say("assistant", [{"toolUse": {"name": "refund", "input": {"order": 7}}}])}},
        {"content": [CALL], "finishReason": "tool-calls"},
        {"text": "", "toolCalls": [CALL]},
        {"text": "", "toolCalls": [{"type": "tool-call", "payload": CALL}]},
        {"steps": [{"content": [CALL], "finishReason": "tool-calls"}], "finishReason": "tool-calls"},
        {"response": {"messages": [say("assistant", [CALL])]}, "finishReason": "tool-calls"},
        [{"toolCallId": "a", "toolName": "refund", "args": '{"order": 7}'}],
        {"messages": [ASKED, ask(REFUND)]},
    ],
)
def test_a_reply_may_be_in_any_vendors_shape(read, output):
    for recorded in (output, json.dumps(output)):
        [row] = read(langfuse([ROOT, Step("llm", "chat", {"messages": [ASKED]}, recorded)]))
        assert story(row) == story({"messages": STORY[:2]})


@pytest.mark.parametrize("output", ["Done.", '{"role": "admin", "content": "x"}', '[{"type": "fruit"}]', "7"])
def test_a_bare_reply_is_the_models_own_text(read, output):
    assert read(langfuse([ROOT, Step("llm", "chat", "Go.", output)]))[0]["output"] == output


@pytest.mark.parametrize(
    ("output", "named"),
    [
        ([say("assistant", [{"type": "robot_arm_move"}])], "robot_arm_move"),
        (json.dumps([ask(REFUND)])[:-20], "cut off"),
        ({"acts": [{"tool_name": "refund"}]}, "no known shape"),
        ("Message(role='assistant', tool_calls=[Call(name='refund')])", "no known shape"),
    ],
)
def test_a_model_call_that_cannot_be_read_is_an_error_for_its_trace_alone(read, output, named):
    error, row = read(langfuse([ROOT, Step("llm", "chat", [ASKED], output)]) + langfuse(agent_steps(STORY), 2))
    assert isinstance(error, Diagnostic) and named in error.message and f"{1:032x}" in error.message
    assert row["output"] == "Done."


@pytest.mark.parametrize(
    "output",
    [
        [{**DONE, "finish_reason": "length"}],
        {"choices": [{"message": DONE, "finish_reason": "length"}]},
        {"generations": [[{"text": "Done.", "generation_info": {"finish_reason": "length"}}]]},
        {"text": "Done.", "finishReason": "length"},
    ],
)
def test_a_cut_reply_says_so(read, output):
    assert read(braintrust([ROOT, Step("llm", "chat", [ASKED], output)]))[0]["finish"] == "length"


def test_with_no_model_call_the_outermost_span_is_the_answer(read):
    [span] = braintrust([Step("task", "triage", {"ticket": "x"}, {"queue": "billing"})])
    [row] = read([{**span, "expected": "billing", "metadata": {"team": "a"}}])
    assert row["metadata"] == {"team": "a"}
    assert (row["input"], json.loads(row["output"]), row["expected"]) == ({"ticket": "x"}, span["output"], "billing")
    assert "no model call" in read(otlp([Step("chain", "GET /health")]))[0]["error"]


def test_an_export_that_lacks_spans_which_it_names_is_unanswered(read):
    runs = [{**run, "child_run_ids": ["elsewhere"]} for run in langsmith([Step("chain", "agent", "Go.", "Done.")])]
    listed = {"data": [{"id": "t", "htmlPath": "/t", "output": "Done.", "observations": ["elsewhere"]}]}
    for export in (runs, [listed]):
        assert "lacks some" in read(export)[0]["error"]


def test_a_plain_row_may_have_a_trace_id_and_observations(read):
    rows = [{"id": "a", "output": "x", "trace_id": "t", "start_time": "noon", "observations": ["fever"]}]
    assert read(rows) == rows


def test_messages_may_be_a_spans_events(read):
    [span] = console([Step("llm", "chat")])
    span["events"] = [
        {"name": "gen_ai.user.message", "attributes": {"content": json.dumps([{"text": "Go."}])}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps([{"text": "Done."}])}},
    ]
    assert story(read([span])[0])[0] == [("user", "Go."), ("assistant", "Done.")]


def test_damaged_exports_never_crash(read):
    rng = random.Random(1)

    def damaged(value):
        if rng.random() < 0.03:
            return rng.choice([None, 7, True, "", "{", [], [[]], [None], {}, {"role": []}, -1e300])
        if type(value) is dict:
            return {key: damaged(item) for key, item in value.items() if rng.random() > 0.02}
        return list(map(damaged, value)) if type(value) is list else value

    for export in EXPORTS * 30:
        rows = [row for row in map(damaged, export(agent_steps(STORY))) if type(row) is dict]
        assert all(isinstance(row, dict | Diagnostic) for row in read(rows))


def test_a_folder_of_traces_and_the_consoles_indented_spans_are_graded(tmp_path):
    indented = "\n".join(json.dumps(span, indent=4) for span in console(agent_steps(STORY), 2))
    files = {"in/one.json": {"trace": {}, "observations": langfuse(agent_steps(STORY))}, "in/two.json": indented}
    write_files(tmp_path, {"a.checks": NO_REFUND, **files})
    outcome = run_grade("--rescore", "--checks", "a.checks", "--answers", "in", "--format", "json", cwd=tmp_path)
    assert (outcome.code, outcome.report["answers"], outcome.report["counts"]["fatal"]) == (1, 2, 2)
