import pytest
from support import run_program, write_files

STRICTER = {"2026-02-10-b.checks": 'check "small" missed require output.pay < 2'}


@pytest.fixture
def since(suite, grade):
    return lambda when, *flags: grade("--rescore", "--since", when, "--format", "json", *flags, cwd=suite)


def flips(done):
    assert done.code != 2, done.err
    return [(flip["id"], flip["then"], flip["now"], *flip["causes"]) for flip in done.report["flips"]]


def test_a_date_compares_the_rules_without_git(suite, since, grade):
    write_files(suite, STRICTER)
    assert flips(since("2026-02-01")) == [("b", "clean", "missed", "rules")]
    assert flips(since("2026-02-10")) == []
    text = grade("--rescore", suite, "--since", "2026-02-01").out
    assert text.startswith("b · clean → MISSED · the rules changed\n  small: ") and text.endswith("→ ship\n")


@pytest.mark.parametrize("when", ["HEAD", "2026-02-01"])
def test_flips_name_their_cause_and_come_worst_first(suite, since, edit, commit, when):
    with (suite / "cases.jsonl").open("a") as cases, (suite / "answers/m.jsonl").open("a") as answers:
        cases.write('{"id": "c", "expected": {"pay": 0}}\n')
        answers.write('{"id": "c", "output": {"pay": -3}}\n')
    commit("2026-01-20")
    write_files(suite, STRICTER)
    edit("cases.jsonl", '"pay": 1', '"pay": 7')
    edit("answers/m.jsonl", "-3", "0")
    status = run_program("git", "status", "--porcelain", "--ignored", cwd=suite).out
    done = since(when)
    assert flips(done) == [
        ("a", "clean", "fatal", "key"),
        ("b", "clean", "missed", "rules"),
        ("c", "fatal", "clean", "answer"),
    ]
    assert (done.code, done.report["verdict"], done.report["answers"]) == (1, "block", 3)
    assert run_program("git", "status", "--porcelain", "--ignored", cwd=suite).out == status


def test_two_changes_that_are_both_needed(suite, since, edit, commit):
    commit("2026-01-20")
    write_files(suite, {"2026-02-10-b.checks": 'check "quiet" missed require output.note is missing'})
    edit("answers/m.jsonl", '"pay": 1', '"pay": 1, "note": 1')
    assert flips(since("HEAD")) == [("a", "clean", "missed", "rules", "answer")]


def test_a_revision_brings_the_files_that_it_referred_to(suite, since, commit):
    write_files(suite.parent, {"lib/x.checks": 'check "x" risky require table("t.csv") == []', "lib/t.csv": "a\n1\n"})
    write_files(suite, {"2026-01-11-use.checks": "use '../lib/x.checks'"})
    commit("2026-01-20")
    for name in ("s/2026-01-11-use.checks", "lib/x.checks", "lib/t.csv"):
        (suite.parent / name).unlink()
    assert flips(since("HEAD")) == [(id, "risky", "clean", "rules") for id in "ab"]


def test_old_code_is_never_run(suite, since, commit):
    marker = suite.parent / "ran"
    files = {"grade.toml": 'functions = {f = "code:f"}', "2026-01-11-f.checks": 'check "f" missed require f()'}
    write_files(suite, {**files, "code.py": f"open({str(marker)!r}, 'w')\nf = lambda: False"})
    commit("2026-01-20")
    write_files(suite, {"code.py": "f = lambda: True"})
    done = since("HEAD")
    assert flips(done) == [] and not marker.exists()
    assert "today's Python functions" in done.report["since"]["then"]


def test_answers_that_were_never_committed_are_todays(suite, since, edit, commit):
    write_files(suite, {".gitignore": "answers/"})
    commit("2026-01-20")
    edit("cases.jsonl", '"pay": 1', '"pay": 7')
    done = since("HEAD")
    assert flips(done) == [("a", "clean", "fatal", "key")] and "today's answers" in done.report["since"]["then"]


def test_loose_files_whose_rows_are_their_own_cases(suite, since, edit, commit):
    write_files(suite, {"rows.jsonl": [{"id": 1, "expected": {"pay": 1}, "output": '{"pay": 1}'}]})
    commit("2026-01-20")
    edit("rows.jsonl", '{"pay": 1}', '{"pay": 2}')
    done = since("HEAD", "--checks", "2026-01-10-a.checks", "--answers", "rows.jsonl")
    assert flips(done) == [("1", "clean", "fatal", "key")]


@pytest.mark.parametrize("when", ["no-such-branch", "2026-13-01", "2026-1-5", "2025-01-01", "", "HEAD:s"])
def test_a_bad_date_or_revision_is_an_error(since, commit, when):
    commit("2026-01-20")
    done = since(when)
    assert done.code == 2 and "hint:" in done.err and "itself failed" not in done.err


def test_an_error_in_the_past_names_the_revision(since, edit, commit):
    edit("2026-01-10-a.checks", "require", "requires")
    commit("2026-01-20")
    edit("2026-01-10-a.checks", "requires", "require")
    done = since("HEAD")
    assert done.code == 2 and done.err[8:].startswith(":s/2026-01-10-a.checks:1")


def test_a_flip_that_the_answer_caused_is_listed_only_with_all(suite, edit, commit, grade):
    commit("2026-01-20")
    edit("answers/m.jsonl", '"pay": 1', '"pay": 9000')
    assert "1 flipped because the answer changed" in (out := grade("--rescore", suite, "--since", "HEAD").out)
    assert "clean → " not in out
    assert "clean → FATAL · the answer changed" in grade("--rescore", suite, "--since", "HEAD", "--all").out
