import json
import sys

import pytest
from support import EXAMPLES, run_program

from markscheme import MarkschemeError
from markscheme.loop import Answer, Loop

CHECKS = """
check "id" fatal require output.id appears in input.ticket
check "draft" missed require step("draft").text == "notes"
"""


@pytest.fixture
def folder(write):
    return write({"desk/a.checks": CHECKS})


def work(task):
    steps = [{"name": "draft", "output": "notes"}]
    return Answer(json.dumps({"id": "88213" if task.feedback else "82813"}), steps=steps, cost=0.25, finish="stop")


@pytest.fixture
def trace(folder):
    return Loop(work, folder / "desk").run({"ticket": "Order 88213"}).trace


def test_a_stored_trace_replays_to_the_findings_that_it_had_live(grade, folder, trace):
    trace.save(folder / "log/live.jsonl", id="first", attempt=1)
    trace.save(folder / "log/live.jsonl", id="last")
    Loop(work, folder / "desk", guardrails=[lambda task: False]).run({}).trace.save(folder / "log/live.jsonl", id="no")
    report = grade("--rescore", "desk", "--answers", "log/live.jsonl", "--format", "json", cwd=folder).report
    assert [(finding["id"], finding["check"]) for finding in report["findings"]] == [("first", "id")]
    assert (report["clean"], [gap["id"] for gap in report["unanswered"]]) == (1, ["no"])


def test_the_stored_form_is_frozen(trace, golden):
    row = trace.row(id="t-1")
    for part in (row, *row["steps"][1:]):
        assert part.pop("seconds") >= 0
    golden("trace-format-1.json", json.dumps(row, indent=2) + "\n")


def test_saving_loses_nothing(folder, trace):
    (folder / "torn.jsonl").write_text('{"output": "a"}')
    trace.save(folder / "torn.jsonl")
    assert [json.loads(line)["output"] for line in (folder / "torn.jsonl").read_text().splitlines()] == [
        "a",
        '{"id": "88213"}',
    ]
    trace.save(folder / "one.json", attempt=1)
    with pytest.raises(MarkschemeError, match="cannot save the trace"):
        trace.save(folder / "one.json")
    assert json.loads((folder / "one.json").read_text())["output"] == '{"id": "82813"}'


@pytest.mark.parametrize("attempt", [0, 3, -1, "1"])
def test_an_attempt_that_never_was_is_an_error(trace, attempt):
    with pytest.raises(MarkschemeError, match="gave no answer"):
        trace.row(attempt=attempt)


def test_the_example_prints_the_three_traces_that_its_readme_shows(tmp_path):
    done = run_program(sys.executable, EXAMPLES / "loop/desk.py", cwd=tmp_path, env={"PYTHONUTF8": "1"})
    assert done.code == 0, done.err
    assert f"```text\n{done.out}```" in (EXAMPLES / "loop/README.md").read_text("utf-8")
    endings = [trace.splitlines()[-1].split(" · ")[0] for trace in done.out.split("\n\n")]
    assert endings == ["accepted on attempt 2", "gave up after 3 attempts", "refund_limit blocked refund"]


@pytest.mark.parametrize("name", ["live.json", "live.jsonl"])
def test_grade_add_turns_a_live_failure_into_a_check(grade, folder, trace, name):
    trace.save(folder / name, attempt=1)
    added = grade("add", name, "desk", "--name", "swapped", "--date", "2026-07-01", cwd=folder)
    assert added.code == 0, added.err
    [kept] = (folder / "desk/traces").iterdir()
    assert json.loads(kept.read_text())["steps"] == trace.row(attempt=1)["steps"]
    assert json.loads((folder / "desk/cases.jsonl").read_text()) == {
        "id": "swapped",
        "input": {"ticket": "Order 88213"},
    }
    check = f'check "swapped" fatal require output.id in input.ticket catches "traces/{kept.name}"'
    (folder / "desk/2026-07-01-swapped.checks").write_text(check)
    assert grade("prove", "desk", cwd=folder).code == 0
