import os
import sys
from types import SimpleNamespace

import pytest
from grading.shard_data import SUITE, answers
from support import run_program

import markscheme
from markscheme.grading import shards
from markscheme.grading.executors import process as workers
from markscheme.grading.options import GradingOptions
from markscheme.store.sources import Source

FILES = {"plain": answers(600), "no ids": answers(600, ids=False), "damaged": answers(600, damage=True)}


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("name", FILES)
def test_splitting_never_changes_a_report(grade, write, monkeypatch, name, form):
    folder = write({**SUITE, "a.jsonl": FILES[name], "b.jsonl": answers(40)})
    command = "--rescore", "--checks", ".", "--answers", "a.jsonl", "--answers", "b.jsonl", "--format", form
    whole = grade(*command, cwd=folder)
    assert "640" in whole.out
    monkeypatch.setattr(shards, "SHARD_BYTES", 7001)
    assert len(shards.split(Source(str(folder / "a.jsonl")), 70_000, markscheme.load(folder)._loaded)) == 10
    assert grade(*command, "--workers", 1, cwd=folder) == whole
    assert grade(*command, "--workers", 2, cwd=folder) == whole


def test_forked_workers_give_the_same_report(grade, write):
    # The test runner's own threads rule a fork out, so this takes a process of its own.
    folder = write({**SUITE, "a.jsonl": FILES["damaged"]})
    command = "--rescore", "--checks", ".", "--answers", "a.jsonl", "--format", "json"
    launcher = (
        "import runpy; from markscheme.grading import shards; shards.SHARD_BYTES = 7001;"
        "runpy.run_module('markscheme', run_name='__main__')"
    )
    assert run_program(sys.executable, "-c", launcher, *command, "--workers", 2, cwd=folder) == grade(
        *command, cwd=folder
    )


@pytest.mark.parametrize("size", [1, 2, 3, 16, 17, 18])
def test_every_boundary_keeps_each_row_once(grade, write, monkeypatch, size):
    rows = '\ufeff{"output": "1"}\r\n\n{"output": "22"}\n{"output": "3"}'
    folder = write({"a.checks": 'check "c" fatal require false', "a.jsonl": rows})
    monkeypatch.setattr(shards, "SHARD_BYTES", size)
    done = grade("--rescore", "--checks", ".", "--answers", "a.jsonl", "--format", "json", "--workers", 1, cwd=folder)
    assert [finding["id"] for finding in done.report["findings"]] == ["1", "2", "3"]


def test_answers_join_cases_across_workers(grade, write, monkeypatch):
    cases = [{"id": f"t{n}", "input": {"n": n}, "expected": {"qty": 1}} for n in range(1, 601)]
    folder = write({**SUITE, "a.jsonl": FILES["plain"], "cases.jsonl": cases})
    command = "--rescore", ".", "--answers", "a.jsonl", "--format", "json"
    whole = grade(*command, cwd=folder)
    monkeypatch.setattr(shards, "SHARD_BYTES", 7001)
    assert grade(*command, "--workers", 2, cwd=folder) == whole
    assert len(whole.report["unanswered"]) == 601


def test_a_dead_worker_is_an_error(grade, write, monkeypatch):
    folder = write({**SUITE, "a.jsonl": FILES["plain"]})
    monkeypatch.setattr(shards, "SHARD_BYTES", 7001)
    monkeypatch.setattr(
        workers.ProcessExecutor, "submit_grading", lambda self, shard: self._submit(os._exit, _Nine(shard))
    )
    done = grade("--rescore", "--checks", ".", "--answers", "a.jsonl", "--workers", 2, "--format", "json", cwd=folder)
    assert (done.code, done.report["verdict"], done.report["answers"]) == (2, "error", 0)
    assert "a worker died" in done.err


class _Nine:
    """Stands for a shard here, and arrives in the worker as the exit code 9."""

    def __init__(self, shard):
        self.source = shard.source

    def __reduce__(self):
        return int, (9,)


@pytest.mark.parametrize(("platform", "expected"), [("win32", 61), ("linux", 64)])
def test_windows_gets_no_more_workers_than_it_can_wait_for(write, monkeypatch, platform, expected):
    suite = markscheme.load(write(SUITE))._loaded
    counts = []
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", lambda count, *_: counts.append(count))
    workers.ProcessExecutor(suite, GradingOptions(), 64)
    assert counts == [expected]
