"""A real Dask scheduler and two worker processes, all on loopback."""

import gzip
import json
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client
from grading.shard_data import SUITE, answers
from support import write_files
from trace_exports import agent_steps, otlp, say

from markscheme.grading import shards
from markscheme.grading.executors import dask as cluster

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    contact = folder / "scheduler.json"
    processes = []

    def start(role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--scheduler-file", contact, *ON_LOOPBACK]
        processes.append(subprocess.Popen([*command, *flags], cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        wait_for(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder)
        address = json.loads(contact.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_report_equals_the_local_one_though_a_worker_is_killed(grade, write, monkeypatch, dask):
    address, client, workers = dask
    logs = {"logs/a.jsonl": answers(6000, damage=True), "logs/b.jsonl.gz": gzip.compress(answers(50).encode())}
    folder = write({**SUITE, **logs})
    monkeypatch.setattr(shards, "SHARD_BYTES", 20_000)
    command = "--rescore", "--checks", ".", "--format", "json", "--answers"
    local = grade(*command, "logs", "--workers", 1, cwd=folder)
    assert local.report["answers"] == 6050

    unfinished = []

    def kill_one_in_mid_run():
        wait_for(lambda: sum(map(len, client.has_what().values())) > 5)
        workers[0].kill()
        unfinished.append(sum(map(len, client.processing().values())))

    killer = threading.Thread(target=kill_one_in_mid_run)
    killer.start()
    remote = grade(*command, "logs", "--cluster", address, cwd=folder)
    killer.join()
    assert unfinished[0] > 0
    assert remote == local

    by_url = grade(*command, f"file://{folder}/logs/*.jsonl*", "--cluster", address, cwd=folder)
    assert by_url.report["findings"] == local.report["findings"]

    spans = otlp(agent_steps([say("user", "Hi"), say("assistant", "Hello")]))
    write_files(folder, {"traces/a.jsonl": spans[:1], "traces/b.jsonl": spans[1:]})
    traces = ("--rescore", "--checks", "traces.checks", "--cluster", address, "--answers")
    write_files(folder, {"traces.checks": 'check "whole" fatal require len(steps) == 2'})
    assert grade(*traces, "traces", cwd=folder).code == 0
    assert "has spans here and in" in grade(*traces, f"file://{folder}/traces", cwd=folder).err

    query = {"sql_database": "dbs/shop.sql", "expected": "select 7", "output": "select a from t"}
    queries = [{"id": "right", **query}, {"id": "wrong", **query, "expected": "select 8"}]
    dump = "create table t(a); insert into t values (7)"
    write_files(folder, {"sql/a.checks": 'use "std/sql"', "sql/dbs/shop.sql": dump, "sql/answers/a.jsonl": queries})
    by_rows = grade("--rescore", "sql", "--format", "json", "--cluster", address, cwd=folder).report
    assert (by_rows["clean"], [finding["id"] for finding in by_rows["findings"]]) == (1, ["wrong"])

    workers[1].kill()
    monkeypatch.setattr(cluster, "IDLE_SECONDS", 0)
    deserted = grade(*command, "logs", "--cluster", address, cwd=folder)
    assert (deserted.code, deserted.report["answers"]) == (2, 0)
    assert "no worker" in deserted.err


def test_a_url_needs_a_cluster(grade, write):
    folder = write(SUITE)
    done = grade("--rescore", "--checks", ".", "--answers", f"file://{folder}/a.jsonl", cwd=folder)
    assert done.code == 2 and "--cluster" in done.err
