import json
import shutil
from pathlib import Path
from unittest import mock

import pytest
from support import run_program, write_files

import markscheme

FIRST = "2026-01-10-a.checks"
MORE = 'check "more" missed require output.pay > 0\n'


@pytest.fixture
def run(suite, grade):
    return lambda *words: grade(*words, cwd=suite)


@pytest.fixture
def locked(suite, run):
    assert run("lock").code == 0
    return suite


def notes(run, *flags):
    return run("--rescore", "--format", "json", *flags).report["notes"]


@pytest.mark.parametrize("command", [["--rescore"], ["prove"], ["lint"], ["lock"], ["lock", "--amend", "why"]])
def test_a_changed_file_is_an_error_everywhere(locked, edit, run, command):
    edit(FIRST, "fatal", "missed")
    done = run(*command)
    assert done.code == 2 and FIRST in done.err and "`replace`" in done.err and "new dated file" in done.err
    with pytest.raises(markscheme.MarkschemeError):
        markscheme.load(locked)


@pytest.mark.parametrize("flags", [[], ["--as-of", "2026-02-01"]])
def test_a_locked_file_cannot_be_renamed(locked, run, flags):
    (locked / FIRST).rename(locked / "2026-01-11-a.checks")
    done = run("--rescore", *flags)
    assert done.code == 2 and "is gone" in done.err


def test_layout_does_not_break_a_lock(locked, edit, run):
    edit(FIRST, " require", " # a comment\n\n require")
    assert run("fmt").code == 0
    for name in (FIRST, "cases.jsonl", "grade.lock"):
        edit(name, "\n", "\r\n")
    edit("cases.jsonl", '{"pay": 1}', '{ "pay":1 }')
    assert run("--rescore").code == 0


def test_new_files_and_cases_are_appended(locked, run):
    before = (locked / "grade.lock").read_text()
    assert "up to date" in run("lock").out
    write_files(locked, {"2026-02-01-b.checks": MORE})
    with (locked / "cases.jsonl").open("a") as cases:
        cases.write('{"id": "c", "input": "claim c"}\n')
    assert run("--rescore").code == 3
    assert "not in the lock: 1 check file and 1 case" in notes(run)
    assert "locked 1 check file · 1 case" in run("lock").out
    assert (locked / "grade.lock").read_text().startswith(before)
    assert run("--rescore", "--as-of", "2026-01-15").code == 3


@pytest.mark.parametrize("name", ["2026-01-09-b.checks", "b.checks"])
def test_a_back_dated_file_needs_an_amendment(locked, run, name):
    write_files(locked, {name: MORE})
    assert run("--rescore").code == run("lock").code == 2
    assert run("lock", "--amend", "merged late").code == run("--rescore").code == 0
    assert f"let in {name}" in run("log").out


@pytest.mark.parametrize(
    ("old", "new", "logged"),
    [('"pay": 1', '"pay": 5', "changed the key of a"), ('"id": "a"', '"id": "z"', "removed from the key a")],
)
def test_the_key_changes_only_by_an_amendment(locked, edit, run, old, new, logged):
    edit("cases.jsonl", old, new)
    for command in (["--rescore"], ["--rescore", "--cases", "cases.jsonl"], ["prove"], ["lock"]):
        done = run(*command)
        assert done.code == 2 and "--amend" in done.err
    assert "--amend" in run("log").err
    assert run("lock", "--amend", " ").code == 2
    assert run("lock", "--amend", "it was keyed wrong").code == 0
    assert run("--rescore").code in (1, 3)
    assert logged in run("log").out and "because it was keyed wrong" in run("log").out
    assert "the lock has 1 amendment, 1 since the first answer; `grade log` says why" in notes(run)


def test_a_deleted_key_is_noticed(locked, run):
    (locked / "cases.jsonl").unlink()
    assert "2 removed cases" in run("--rescore").err


def test_other_cases_are_graded_and_noted(locked, run):
    write_files(locked, {"other.jsonl": [{"id": id, "expected": {"pay": 1}} for id in "ab"]})
    assert run("--rescore", "--cases", "other.jsonl").code == 1
    assert "these cases are not the locked answer key" in notes(run, "--cases", "other.jsonl")


@pytest.mark.parametrize(
    ("name", "old", "new", "amendable"),
    [
        ("lib/shared.checks", "0", "-1", False),
        ("t.csv", "A", "B", True),
        ("schema.json", "object", "array", True),
        ("code.py", "True", "1 == 1", True),
        ("grade.toml", "code:f", "code:g", True),
    ],
)
def test_what_the_checks_depend_on_is_locked_too(suite, edit, run, name, old, new, amendable):
    uses = 'use "lib/shared.checks" check "c" missed require table("t.csv") != [] and output conforms to "schema.json"'
    files = {"lib/shared.checks": MORE, "t.csv": "sku\nA\n", "schema.json": {"type": "object"}}
    code = {"code.py": "f = g = lambda: True", "grade.toml": 'functions = {f = "code:f"}'}
    write_files(suite, {"2026-02-01-b.checks": uses, **files, **code})
    assert run("lock").code == run("--rescore").code == 0
    edit(name, old, new)
    assert run("--rescore").code == 2
    assert run("lock", "--amend", "why").code == run("--rescore").code == (0 if amendable else 2)


@pytest.mark.parametrize("text", ["", "{", "[]", '{"format": 1}', '{"format": 2}', "<<<<<<< HEAD"])
def test_a_damaged_lock_is_an_error(suite, run, text):
    (suite / "grade.lock").write_text(text)
    for command in ("--rescore", "lock"):
        done = run(command)
        assert done.code == 2 and done.err.startswith("grade.lock")


def test_a_lock_of_format_1_still_holds(suite, edit, run):
    shutil.copy(Path(__file__).with_name("format-1.lock"), suite / "grade.lock")
    assert notes(run) == ["the criteria were locked before the first answer (2026-03-01)"]
    write_files(suite, {"2026-02-01-b.checks": MORE})
    assert notes(run)[0] == "only 1 of 2 check files was locked before the first answer (2026-03-01)"
    edit("cases.jsonl", '"pay": 1', '"pay": 5')
    assert run("--rescore").code == 2


def test_reports_say_whether_the_criteria_were_committed_first(suite, edit, run, commit, monkeypatch):
    assert notes(run) == []
    commit("2026-02-01")
    assert notes(run) == ["the criteria were committed before the first answer (2026-03-01)"]
    edit(FIRST, "fatal", "missed")
    assert notes(run) == []
    assert run("lock").code == 0
    late = ["the criteria were neither locked nor committed before the first answer (2026-03-01)"]
    assert notes(run) == late
    commit("2026-04-01")
    assert notes(run) == late
    monkeypatch.setenv("PATH", "")
    assert notes(run) == ["the criteria were not locked before the first answer (2026-03-01)"]


def test_the_log_lists_the_criteria_and_lock_entries_by_date(suite, run):
    later = 'use "std/json" replace check "amount" risky because "it can be undone" require output.pay > 0'
    write_files(suite, {"2026-02-01-b.checks": later, "2026-03-01-c.checks": 'retire "amount" because "moved"'})
    events = json.loads(run("log", "--format", "json").out)["events"]
    assert [(event["date"], event["action"], event["what"], event["why"]) for event in events] == [
        ("2026-01-10", "added", 'check "amount" fatal', "it is paid"),
        ("2026-02-01", "added", 'use "std/json"', ""),
        ("2026-02-01", "replaced", 'check "amount" risky', "it can be undone"),
        ("2026-03-01", "retired", '"amount"', "moved"),
    ]


@pytest.mark.parametrize("has_attribute", [True, False])
def test_two_branches_locks_merge(suite, run, commit, has_attribute):
    def git(*words):
        return run_program("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words, cwd=suite).code

    if has_attribute:
        assert run("init").code == 0
        (suite / "grade.toml").unlink()
    assert run("lock").code == 0
    commit("2026-01-10")
    for branch, start in (("2026-02-02", "HEAD"), ("2026-02-01", "HEAD~")):
        assert git("checkout", "-qb", branch, start) == 0
        write_files(suite, {f"{branch}.checks": MORE.replace("more", branch)})
        assert run("lock", "--amend", "dated before today").code == 0
        commit(branch)
    assert git("merge", "-m", "merge", "2026-02-02") == (0 if has_attribute else 1)
    done = run("lock")
    if has_attribute:
        assert done.code == 0 and "up to date" in done.out
    else:
        assert done.code == 2 and "merge-conflict marker" in done.err and "*grade.lock merge=union" in done.err


@pytest.mark.parametrize(
    ("command", "good_writes"),
    [(["lock"], 0), *((["add", "failure.json", "--name", "new"], count) for count in range(3))],
)
def test_a_failed_write_changes_nothing(suite, run, command, good_writes):
    def contents():
        return {path: path.read_bytes() for path in suite.rglob("*") if path.is_file()}

    write_files(suite, {"failure.json": {"input": "claim z", "output": "{}"}})
    before = contents()
    with mock.patch("os.fsync", side_effect=[None] * good_writes + [OSError(28, "No space left on device")]):
        done = run(*command)
    assert done.code == 2 and ": error: No space left" in done.err and contents() == before
    assert run(*command).code == 0
