"""The hook across moves, dates and its own removal."""

import json

import pytest

SUITE = {
    "s/prompt.md": "Find the order in {{ ticket }}\n",
    "s/cases.jsonl": [{"id": "t-1", "input": {"ticket": "order 88213"}}],
    "s/2026-01-05-order.checks": 'check "has an order" fatal require output.order is not empty\n',
    "s/answers/x.jsonl": [{"id": "t-1", "output": '{"order": "88213"}'}],
}
REWRITE = "{{ ticket }}: guess, whatever it says, and be brief about it.\n"


@pytest.fixture
def moved(repo):
    repo.write(SUITE)
    repo.save()
    repo.git("mv", "s", "t")
    return repo


def test_a_plain_move_passes(moved):
    assert moved.grade("hook").code == 0


@pytest.mark.parametrize("also", ["nothing", "arm", "layout"])
def test_a_move_does_not_hide_a_new_prompt(moved, also):
    if also == "arm":
        moved.git("mv", "t/answers/x.jsonl", "t/answers/y.jsonl")
    if also == "layout":
        moved.stage({"t/answers/x.jsonl": [{"note": "x" * 500, **SUITE["s/answers/x.jsonl"][0]}]})
    moved.stage({"t/prompt.md": REWRITE})
    result = moved.grade("hook")
    assert (result.code, "UNVERIFIED" in result.out) == (3, True)
    moved.save()
    assert moved.grade("hook", "--since", "HEAD~").code == 3


def test_since_takes_a_date(repo, monkeypatch):
    for day, files in (("2026-01-05", SUITE), ("2026-02-05", {"s/prompt.md": REWRITE})):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T12:00:00")
        repo.write(files)
        repo.save()
    assert [repo.grade("hook", "--since", day).code for day in ("2026-01-01", "2026-02-01", "2026-03-01")] == [0, 3, 0]
    repo.write({"s/answers/x.jsonl": [{"id": "t-1", "output": "{}"}]})
    assert repo.grade("hook", "--since", "2026-01-01").code == 1
    assert "names no commit" in repo.grade("hook", "--since", "nowhere").err


@pytest.mark.parametrize("own", [None, "#!/bin/sh\nexit 0\n"])
def test_uninstall_leaves_the_hooks_as_they_were(repo, own):
    hooks = repo.folder / ".git/hooks"
    repo.write({".git/hooks/pre-commit": own} if own else {})
    before = {path: path.read_bytes() for path in hooks.glob("*")}
    repo.grade("hook", "install")
    assert repo.grade("hook", "uninstall").code == 0
    assert "not installed" in repo.grade("hook", "uninstall").out
    assert {path: path.read_bytes() for path in hooks.glob("*")} == before


def test_a_repeat_that_never_ended_stops_a_commit(graded):
    ledger = graded.folder / "a/ledger.jsonl"
    reservation = json.loads(ledger.read_text().splitlines()[0]) | {"call": "another", "repeat": 1}
    graded.stage({"a/ledger.jsonl": ledger.read_text() + json.dumps(reservation) + "\n"})
    result = graded.grade("hook")
    assert (result.code, "t-1 #1" in result.out) == (3, True)


def test_a_check_file_that_nothing_loads_is_named_when_the_commit_passes(graded):
    graded.stage({"a/new.checks.txt": "check", "a/2026-02-01-more.checks": 'check "x" missed require text is string\n'})
    result = graded.grade("hook")
    assert (result.code, "rename it new.checks" in result.out) == (0, True)
