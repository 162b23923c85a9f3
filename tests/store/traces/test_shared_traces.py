"""A trace whose spans are in several files is one answer."""

import random

import pytest
from support import run_grade, write_files
from trace_exports import agent_steps, ask, braintrust, langfuse, langsmith, otlp, result, say

STORY = [say("user", "Refund 7."), ask(("a", "refund", {"order": 7})), result("a", "ok"), say("assistant", "Done.")]
WHOLE = 'check "whole" fatal require len(steps) == 4 and len(calls) == 1 and len(turns) == 4 and text == "Done."'


def assert_all_whole(outcome, count):
    assert (outcome.code, outcome.report["answers"]) == (0, count), outcome.out


@pytest.mark.parametrize("export", [otlp, langfuse, langsmith, braintrust])
def test_spans_may_be_in_any_of_the_files(tmp_path, export):
    rows = [row for trace in range(1, 6) for row in export(agent_steps(STORY), trace)]
    random.Random(1).shuffle(rows)
    files = {"in/log.jsonl": rows[0::3], "in/log.jsonl.1": rows[1::3], "in/log.jsonl.2": rows[2::3] + rows[:2]}
    write_files(tmp_path, {"a.checks": WHOLE, "grade.toml": "", **files})
    each = [word for name in files for word in ("--answers", name)]
    for named in (["--answers", "in"], each):
        assert_all_whole(run_grade("--rescore", *named, "--format", "json", cwd=tmp_path), 5)
    assert run_grade("import", "in", cwd=tmp_path).code == 0
    assert_all_whole(run_grade("--rescore", "--format", "json", cwd=tmp_path), 5)


def test_the_ends_of_runs_may_be_read_before_their_starts(tmp_path):
    halves = langsmith(agent_steps(STORY))
    posts = [{**run, "outputs": {}} for run in halves[0::2]]
    write_files(
        tmp_path, {"a.checks": WHOLE, "in/patch.json": {"patch": halves[1::2]}, "in/post.json": {"post": posts}}
    )
    assert_all_whole(
        run_grade("--rescore", "--checks", "a.checks", "--answers", "in", "--format", "json", cwd=tmp_path), 1
    )
