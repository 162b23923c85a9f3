"""Conversations as users grade them: in files, through the API, in examples and from an arm."""

import csv
import io
import json

import pytest

import markscheme
from markscheme.grading import shards

NO_REFUND = 'check "no refund" fatal require not any(call.name == "refund" for call in answer.tool_calls)'
AGREED = r"""
check "agreed" fatal
  for call in calls
  require last([t.text for t in turns[:call.turn] if t.role == "user"]) matches r"(?i)\byes\b"
"""
CONFIG = """
[budget]
cap = 1
[arms.a]
provider = "python"
function = "agent.py:run"
price = { input = 0, output = 0 }
max_tokens = 9
"""
CALL = {"id": "a", "type": "function", "function": {"name": "refund", "arguments": '{"order": 7}'}}
TOOL_USE = {"type": "tool_use", "id": "a", "name": "refund", "input": {"order": 7}}


def say(role, content, **more):
    return {"role": role, "content": content, **more}


ASK, DONE = say("user", "No, wait."), say("assistant", "Done.")
REFUND = say("assistant", None, tool_calls=[CALL])
STORY = [ASK, REFUND, say("tool", '{"paid": 20}', tool_call_id="a"), DONE]
STRANGE = [ASK, say("assistant", [{"type": "robot_move"}, {"type": "text", "text": "Done."}])]


def holds(condition):
    return f'check "c" fatal require {condition}'


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def test_a_finding_names_and_quotes_its_turns(rescore_files):
    (finding,) = rescore_files(AGREED, {"a.jsonl": [{"messages": STORY}]}).report["findings"]
    assert finding["details"] == ['for call = refund({"order": 7}) in turn 1', 'turn 0 (user): "No, wait."']
    assert finding["paths"] == ["calls[0]", "turns[0]"]


@pytest.mark.parametrize(
    ("row", "condition"),
    [
        ({"messages": STORY}, 'calls[0].output.paid == 20 and text == "Done." and input == "No, wait."'),
        (
            {"messages": STORY},
            'case.messages is missing and keys(answer.tool_calls[0]) == ["name", "arguments", "id", "result"]',
        ),
        ({"messages": STORY[:2]}, "calls[0].result is missing and calls[0].output is missing and not calls[0].failed"),
        ({"messages": STORY, "output": "Done."}, "len(turns) == 4 and case.messages[1].content is null"),
        ({"messages": STORY, "output": None}, 'len(turns) == 4 and text == "Done."'),
        ({"messages": STORY[:3], "output": "Sent."}, 'turns[3].text == "Sent." and len(input.messages) == 3'),
        ({"messages": [ASK], "output": "", "tool_calls": [CALL]}, "calls[0].turn == 1"),
        (
            {"messages": STORY, "tool_calls": [{"name": "log"}]},
            '[c.name for c in answer.tool_calls] == ["refund", "log"]',
        ),
        ({"messages": [say("assistant", "<think>Hm.</think>Hi"), DONE]}, 'turns[0].text == "Hi"'),
        ({"output": "Hi", "tool_calls": [CALL]}, 'turns == [{index: 0, role: "assistant", text: "Hi", calls: calls}]'),
        ({"output": "", "tool_calls": [{"name": "f", "parameters": {"a": 1}}]}, "calls[0].arguments.a == 1"),
        ({"output": "", "tool_calls": [{"name": "f", "input": {"a": 1}}]}, "answer.tool_calls[0].arguments.a == 1"),
        ({"output": "", "tool_calls": [{"name": "f", "arguments": '{"a":1}{"a":2}'}]}, "calls[0].arguments[0].a == 1"),
        ({"output": "", "tool_calls": [{"name": "f", "arguments": '{}{"a":2}'}]}, "calls[0].arguments.a == 2"),
        ({"output": "Hi", "tool_calls": [{"tool": "f"}]}, 'turns[0].text == "Hi" and calls[0].name is missing'),
        ({"messages": [{**DONE, "stop_reason": "end_turn"}, ASK]}, 'answer.finish == "stop"'),
        # A column called `messages` may be the user's own data.
        ({"messages": 3, "output": "Hi"}, "case.messages == 3 and len(turns) == 1"),
        ({"messages": [say("doctor", "Hi")], "output": "Hi"}, 'input.messages[0].role == "doctor" and len(turns) == 1'),
        ({"messages": STRANGE, "output": "Hi"}, 'text == "Hi"'),
        ({"output": [{"parts": [1]}, {"role": "user"}]}, "len(turns) == 1 and calls == []"),
    ],
)
def test_what_checks_see(rescore_files, row, condition):
    outcome = rescore_files(holds(condition), {"a.jsonl": [row]})
    assert outcome.code == 0, outcome.report


@pytest.mark.parametrize(
    "output", [REFUND, json.dumps(REFUND), [TOOL_USE], {"messages": STORY}, {"choices": [{"message": REFUND}]}]
)
def test_calls_inside_an_output(rescore_files, output):
    outcome = rescore_files(NO_REFUND, {"a.jsonl": [{"output": output}]})
    assert outcome.code == 1 and "--map messages=output" in str(outcome.report["warnings"])


@pytest.mark.parametrize(
    "output", [DONE, {"choices": [{"message": DONE, "finish_reason": "stop"}]}, {"messages": STORY}]
)
def test_the_warnings_flag_unwraps_an_output(rescore_files, output):
    outcome = rescore_files(holds('text == "Done."'), {"a.jsonl": [{"output": output}]}, "--map", "messages=output")
    assert (outcome.code, outcome.report["warnings"]) == (0, [])


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ([{"output": "Hi"}] * 30 + [{"messages": STORY}], ()),
        ([{"run": {"traj": STORY}}], ("--map", "messages=run.traj")),
        (as_csv([["id", "messages"], ["a", json.dumps(STORY)]]), ()),
        (as_csv([["id", "output", "messages"], ["a", "Hi", ""], ["b", "", json.dumps(STORY)]]), ()),
        ([{"messages": STORY, "output": "Done."}], ()),
        ([{"messages": [ASK], "tool_calls": [CALL]}], ()),
        ([{"messages": [say("assistant", {"tool_calls": [CALL]})]}], ()),
        ([{"messages": STORY[:3], "model": "m", "choices": [{"message": DONE}]}], ()),
    ],
)
def test_files_of_conversations(rescore_files, content, flags):
    name = "a.csv" if isinstance(content, str) else "a.jsonl"
    outcome = rescore_files(NO_REFUND, {name: content}, *flags)
    assert (outcome.code, len(outcome.report["findings"])) == (1, 1)


@pytest.mark.parametrize(
    "row",
    [
        {"messages": STRANGE},
        {"messages": STRANGE, "output": "Done."},
        {"type": "message", "model": "m", "stop_reason": "end_turn", **STRANGE[1]},
    ],
)
def test_an_unknown_part_is_an_error_on_its_row(rescore_files, row):
    outcome = rescore_files(NO_REFUND, {"a.jsonl": [row, {"messages": STORY}]})
    assert outcome.code == 2 and "robot_move" in outcome.out and len(outcome.report["findings"]) == 1


def test_whoever_spoke_last_in_any_shard(rescore_files, monkeypatch):
    rows = [{"messages": [*STORY, ASK]}, {"messages": [ASK]}, {"messages": [*STORY, ASK], "error": "timeout"}] * 4
    whole = rescore_files(NO_REFUND, {"a.jsonl": rows}).report
    assert (len(whole["findings"]), len(whole["unanswered"])) == (4, 8)
    assert whole["notes"][0].startswith("4 conversations end")
    monkeypatch.setattr(shards, "SHARD_BYTES", 500)
    assert rescore_files(NO_REFUND, {"a.jsonl": rows}, "--workers", "1").report == whole


@pytest.mark.parametrize(("rows", "hint"), [([{"traj": STORY}], "--map messages=traj"), (STORY, "is one message")])
def test_a_conversation_in_another_place_gets_a_hint(rescore_files, rows, hint):
    outcome = rescore_files(NO_REFUND, {"a.jsonl": rows})
    assert outcome.code == 2 and hint in outcome.out


def test_own_names_win(rescore_files):
    checks = "let calls = 1\nlet turns = 2\n" + holds("calls + turns == 3")
    assert rescore_files(checks, {"a.jsonl": [{"messages": STORY}]}).code == 0


@pytest.mark.parametrize(
    "response",
    [
        {"output": [CALL]},
        {"output": json.dumps([CALL], indent=2)},
        {"output": "On it.\n\n" + json.dumps(TOOL_USE)},
        {"output": [{"text": "On it."}, {"functionCall": {"name": "refund", "args": {}}}]},
        {"output": "MCP Tool Result (refund): ok\nDone."},
        {"output": "Done.", "metadata": {"toolCalls": [{"id": "a", "name": "refund", "input": {}, "output": "ok"}]}},
        {"output": "ok", "raw": {"object": "response", "output": [{"type": "function_call", **CALL["function"]}]}},
    ],
)
def test_promptfoo_calls(rescore_files, response):
    result = {"provider": {"id": "p"}, "prompt": {}, "vars": {}, "success": True, "response": response}
    assert rescore_files(NO_REFUND, {"a.jsonl": [result]}).code == 1


def test_every_turn_of_a_response_and_of_an_inspect_sample_is_kept(rescore_files):
    commentary = {"type": "message", "phase": "commentary", **say("assistant", "Wait.")}
    failed = {"type": "mcp_call", "error": "no", **CALL["function"]}
    response = {"object": "response", "output": [commentary, failed, {"type": "message", **DONE}]}
    checks = holds('[t.text for t in turns] == ["Wait.", "no", "Done."] and calls[0].failed and text == "Done."')
    assert rescore_files(checks, {"a.jsonl": [response]}).code == 0
    sample = {"id": 1, "input": "Hi", "messages": STORY, "output": {"choices": [{"message": DONE}]}}
    log = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}, "samples": [sample]}
    assert rescore_files(AGREED, {"a.jsonl": [log]}).report["findings"][0]["paths"] == ["calls[0]", "turns[0]"]


def test_the_api_grades_a_call_that_has_not_run(write):
    suite = markscheme.load(write({"my.checks": AGREED + holds("input is string")}) / "my.checks")
    assert suite.grade(messages=[ASK, REFUND]).worst == "fatal"
    assert suite.grade(messages=[say("user", "Yes."), REFUND]).worst is None
    assert suite.grade("", messages=[ASK], tool_calls=[CALL]).worst == "fatal"
    for messages, problem in ((STRANGE, "robot_move"), ([ASK], "assistant's"), ("Hi", "list"), (None, "nothing")):
        with pytest.raises(markscheme.MarkschemeError, match=problem):
            suite.grade(messages=messages)


@pytest.mark.parametrize("failure", [STORY, {"messages": STORY}, [{"input": "Hi", "messages": STORY}]])
def test_a_conversation_is_added_and_proved(grade, write, failure):
    folder = write({"2026-01-01-a.checks": AGREED, "grade.toml": ""})
    assert grade("add", "-", "--name", "early", cwd=folder, stdin=json.dumps(failure)).code == 0
    assert "messages" not in json.loads((folder / "cases.jsonl").read_text())
    next(folder.glob("*-early.checks")).unlink()
    examples = f'  catches "traces/early.json"\n  catches {{messages: {json.dumps(STORY)}}}\n'
    write({"2026-01-01-a.checks": AGREED + examples})
    assert grade("prove", "--strict", cwd=folder).code == 0


@pytest.mark.parametrize(("messages", "code"), [(STORY, 1), (STRANGE, 2)])
def test_an_arms_conversation_is_stored(grade, write, messages, code):
    folder = write(
        {
            "2026-01-01-a.checks": AGREED,
            "cases.jsonl": [{"id": "a", "input": "Hi"}],
            "grade.toml": CONFIG,
            "agent.py": f"def run(input):\n    return {{'messages': {messages!r}}}\n",
        }
    )
    ran = grade("run", cwd=folder)
    assert ran.code == grade("--rescore", cwd=folder).code == code, ran.err
    (line,) = (folder / "answers" / "a.jsonl").read_text().splitlines()
    assert len(json.loads(line)["messages"]) == len(messages)
