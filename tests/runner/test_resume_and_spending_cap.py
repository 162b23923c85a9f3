"""Nothing paid for is lost, nothing is paid for twice, and the cap holds."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
from loopback import answers, everything_in, ledger, lines_of, openai

from markscheme.store.journal import Journal
from markscheme.store.writer import file_name

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

# Each line of standard input starts one run in a fork, which spares fifty runs the start-up time.
FORKER = """
import os, sys, httpx2, markscheme.cli.run, markscheme.runner.providers.http
from markscheme.cli.main import main
main(["run", "--dry-run", *sys.argv[1:]])
for _ in sys.stdin:
    if (child := os.fork()) == 0:
        print("pid", os.getpid(), flush=True)
        os._exit(main(["run", *sys.argv[1:]]))
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    print("ended", flush=True)
"""


def start(folder, *arguments):
    command = [sys.executable, "-m", "markscheme", "run", folder, *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.0005)


@posix
def test_fifty_kills_lose_and_duplicate_nothing(grade, server, suite):
    cases, jobs, chance = 600, 4, random.Random(4)
    folder = suite(server.arm(), cases=cases, cap=1000)
    store, pipe = folder / "answers/a.jsonl", subprocess.PIPE
    command = [sys.executable, "-c", FORKER, folder, "--jobs", str(jobs)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as forker:
        kept, gate = b"", threading.Semaphore(0)
        server.respond = lambda seen: gate.acquire(timeout=60) and openai()
        for _ in range(50):
            seen_before, allowed = len(server.seen), chance.randint(0, 8)
            print(file=forker.stdin, flush=True)
            child = next(int(line[4:]) for line in forker.stdout if line.startswith("pid "))
            gate.release(allowed + 1)
            until(lambda goal=seen_before + allowed: len(server.seen) >= goal)
            time.sleep(chance.random() * (0.003 if allowed else 0.05))
            os.kill(child, signal.SIGKILL)
            assert "ended\n" in forker.stdout
            gate, old = threading.Semaphore(0), gate
            old.release(100)
            now = store.read_bytes() if store.exists() else b""
            assert now.startswith(kept)
            kept = now[: now.rfind(b"\n") + 1]
    gate.release(10 * cases)
    assert 0 < kept.count(b"\n") < cases
    assert grade("run", folder, "--jobs", 16).code == 0
    assert Counter(row["id"] for row in answers(folder)) == {f"c{n}": 1 for n in range(cases)}
    reserved = Counter(line["id"] for line in ledger(folder, "reserve"))
    assert Counter(seen.prompt.replace("q", "c") for seen in server.seen) <= reserved
    assert cases < reserved.total() <= cases + 50 * jobs
    assert grade("ledger", folder).code == 0


@posix
def test_ctrl_c_keeps_the_calls_in_flight_and_a_second_run_is_refused(grade, server, suite):
    release = threading.Event()
    server.respond = lambda seen: release.wait(60) and openai()
    folder = suite(server.arm(), cases=9)
    with start(folder, "--jobs", "3") as run:
        until(lambda: len(server.seen) == 3)
        second = grade("run", folder)
        run.send_signal(signal.SIGINT)
        assert any("waiting for 3 calls" in line for line in run.stderr)
        release.set()
        assert (run.wait(), "Traceback" in run.stderr.read()) == (130, False)
    assert second.code == 2 and "another run" in second.err
    assert len(answers(folder)) == len(server.seen) == 3


def test_the_cap_holds_with_32_calls_in_flight(grade, server, suite):
    together = threading.Barrier(32, timeout=60)

    def respond(seen):
        if server.seen.index(seen) < 32:
            together.wait()
        return openai(tokens=(60, 20))

    server.respond = respond
    folder = suite(server.arm(), cases=100, cap=3)
    result = grade("run", folder, "--jobs", 32)
    assert (result.code, len(server.seen), len(answers(folder))) == (3, 37, 37)
    assert "stopped at the budget cap of $3.00: $2.96 is spent" in result.err
    assert (grade("run", folder).code, len(server.seen)) == (3, 37)


def test_a_cap_of_zero_sends_nothing_and_is_incomplete(grade, server, suite):
    result = grade("run", suite(server.arm(), cap=0), "--format", "json")
    assert (result.code, result.report["verdict"], server.seen) == (3, "incomplete", [])


def test_a_reservation_that_was_never_settled_counts_in_full(grade, server, suite):
    lost = {"format": 1, "kind": "reserve", "time": "2026-01-01", "call": "x", "arm": "a", "id": "c0", "reserved": 0.95}
    folder = suite(server.arm(), {"ledger.jsonl": [lost]}, cap=1)
    assert (grade("run", folder).code, server.seen) == (3, [])
    assert "$0.95 of that is the worst case" in grade("ledger", folder).out


def test_an_answer_that_was_stored_but_not_settled_is_settled_later(grade, server, suite, write):
    grade("run", folder := suite(server.arm()))
    write({"ledger.jsonl": ledger(folder, "reserve")})
    assert (grade("run", folder).code, len(server.seen)) == (0, 1)
    assert [line["cost"] for line in ledger(folder, "settle")] == [0.015]


@pytest.mark.parametrize(("lost", "asked"), [(1, 2), (2, 3), (90, 3)])
def test_a_torn_last_line_is_repaired_and_its_bytes_are_kept(grade, server, suite, lost, asked):
    grade("run", folder := suite(server.arm(), cases=2))
    tails = []
    for path in (folder / "answers/a.jsonl", folder / "ledger.jsonl"):
        path.write_bytes(torn := path.read_bytes()[:-lost])
        tails.append(torn.rpartition(b"\n")[2])
    assert (grade("run", folder).code, len(server.seen)) == (0, asked)
    assert sorted(row["id"] for row in answers(folder)) == ["c0", "c1"] and lines_of(folder / "ledger.jsonl")
    assert all(any(tail in data for data in everything_in(folder).values()) for tail in tails)


def test_a_damaged_line_stops_the_run_before_it_pays_again(grade, server, suite):
    for name in ("answers/a.jsonl", "ledger.jsonl"):
        result = grade("run", folder := suite(server.arm(), {name: "<<<<<<< HEAD\n"}))
        assert (result.code, server.seen) == (2, []) and f"{name}:1" in result.err
        (folder / name).unlink()


@posix
def test_a_file_that_is_replaced_during_a_run_still_gets_its_lines(tmp_path):
    journal, path = Journal(str(tmp_path / "a.jsonl")), tmp_path / "a.jsonl"
    journal.append([{"n": 1}])
    (tmp_path / "copy").write_bytes(path.read_bytes())
    (tmp_path / "copy").replace(path)
    journal.append([{"n": 2}])
    journal.close()
    assert lines_of(path) == [{"n": 1}, {"n": 2}]


def test_undoing_an_edit_costs_nothing(grade, server, suite, write):
    grade("run", folder := suite(server.arm(), cases=2))
    write({"prompt.md": "{{ q }}!"})
    stale = grade("--rescore", folder)
    assert stale.code == 3 and "the prompt changed" in stale.out
    assert (grade("run", folder).code, len(server.seen)) == (0, 4)
    write({"prompt.md": "{{ q }}"})
    assert (grade("run", folder).code, len(server.seen), len(answers(folder))) == (0, 4, 4)


def test_identical_arms_and_repeats_are_separate_calls(grade, server, suite):
    result = grade("run", suite(server.arm() + server.arm(name="b")), "--repeats", 3, "--format", "json")
    assert len(server.seen) == result.report["answers"] == 6


def test_stale_repeats_that_no_run_would_renew_do_not_count(grade, server, suite, write):
    server.script(openai('{"ok": false}'))
    grade("run", folder := suite(server.arm()), "--repeats", 3)
    write({"prompt.md": "{{ q }}!"})
    assert len(grade("--rescore", folder, "--format", "json").report["stale"]) == 3
    server.script(openai())
    assert grade("run", folder).code == grade("--rescore", folder).code == 0


def test_a_missing_repeat_is_unanswered(grade, server, suite):
    server.script(openai(), b"not JSON")
    assert grade("run", folder := suite("repeats = 2\n" + server.arm())).code == grade("--rescore", folder).code == 3


def test_an_arm_keeps_to_its_own_jobs(grade, server, suite):
    busy, overlaps = threading.Lock(), []

    def respond(seen):
        overlaps.append(busy.locked())
        with busy:
            time.sleep(0.005)
        return openai()

    server.respond = respond
    grade("run", suite(server.arm(jobs=1), cases=8), "--jobs", 8)
    assert overlaps == [False] * 8


def test_ledgers_merge_as_a_union_in_any_order(grade, server, suite, write):
    grade("run", folder := suite(server.arm(), cases=4))
    lines = lines_of(folder / "ledger.jsonl") * 2
    random.Random(1).shuffle(lines)
    write({"ledger.jsonl": lines})
    result = grade("ledger", folder, "--format", "json")
    assert (result.code, result.report["spent"], result.report["sums"][0]["calls"]) == (0, 0.06, 4)


@pytest.mark.parametrize(
    ("lose", "message"), [("answers/a.jsonl", "not in the store"), ("ledger.jsonl", "not in the l")]
)
def test_the_ledger_notices_a_lost_line(grade, server, suite, lose, message):
    grade("run", folder := suite(server.arm()))
    (folder / lose).unlink()
    result = grade("ledger", folder)
    assert result.code == 1 and message in result.out


def test_any_arm_has_a_file_of_its_own_inside_the_store():
    arms = ["gpt-4.1", "a/b", "a_b", "a:b", "../up", "..\\up", ".hidden", "nul", "", "é", "x" * 300]
    names = [file_name(arm) for arm in arms]
    assert names[0] == "gpt-4.1.jsonl" and len(set(names)) == len(arms) and "nul.jsonl" not in names
    assert all(not set(name) & set("/\\:") and name[0] != "." and len(name) < 100 for name in names)


@pytest.mark.parametrize("name", ["ledger.jsonl", "answers/a.jsonl"])
@pytest.mark.parametrize(
    "resave", [lambda data: data.replace(b"\n", b"\r"), lambda data: data.decode().encode("utf-16")]
)
def test_a_file_saved_in_another_form_is_not_taken_for_a_torn_line(grade, server, suite, name, resave):
    grade("run", folder := suite(server.arm(), cases=2))
    (folder / name).write_bytes(resave((folder / name).read_bytes()))
    before = everything_in(folder)
    assert (grade("run", folder, "--repeats", 2).code, len(server.seen), everything_in(folder)) == (2, 2, before)
