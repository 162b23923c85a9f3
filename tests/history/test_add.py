import json
from datetime import date

import pytest
from support import write_files

FAILURE = {"input": "claim c", "expected": {"pay": 3}, "output": '{"pay": 30}', "finish": "stop"}


@pytest.fixture
def add(suite, grade):
    def run(failure, *flags, name="ten-times"):
        text = failure if isinstance(failure, str) else json.dumps(failure)
        return grade("add", "-", f"--name={name}", *flags, cwd=suite, stdin=text)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cases(suite):
    return [json.loads(line) for line in (suite / "cases.jsonl").read_text().splitlines()]


def trace(suite):
    return json.loads((suite / "traces/ten-times.json").read_text())


def test_prove_fails_until_the_new_check_catches_the_trace(suite, add, edit, grade):
    (suite / "cases.jsonl").write_text((suite / "cases.jsonl").read_text().rstrip())
    assert grade("lock", suite).code == add(FAILURE, "--because", 'paid "30" {twice}\\').code == 0
    assert cases(suite)[2] == {"id": "ten-times", "input": "claim c", "expected": {"pay": 3}}
    assert trace(suite) == {"id": "ten-times", **FAILURE}
    assert (grade("prove", suite).code, grade("lint", suite, "--strict").code, grade("lock", suite).code) == (1, 1, 2)
    rescored = grade("--rescore", suite)
    assert rescored.code == 3 and "unfinished" in rescored.out
    edit(f"{date.today()}-ten-times.checks", "require true", "require output.pay < 10")
    assert grade("prove", suite).code == grade("lock", suite).code == 0


def test_from_a_stored_answer(suite, grade):
    write_files(suite, {"answers/n.jsonl": [{"id": "a", "output": "wrong"}]})
    assert "--arm m, --arm n" in grade("add", "a", suite, "--name", "ten-times").err
    assert grade("add", "a", suite, "--name", "ten-times", "--arm", "n").code == 0
    assert trace(suite) == {"id": "a", "input": "claim a", "expected": {"pay": 1}, "output": "wrong"}
    assert len(cases(suite)) == 2


def test_a_flat_case_keeps_fields_that_are_named_like_an_answers(suite, grade):
    write_files(suite, {"cases.jsonl": [{"id": id, "time": id, "cost": 5} for id in "ab"]})
    assert "already" in grade("add", "a", suite, "--name", "ten-times").out
    assert trace(suite)["input"] == {"time": "a", "cost": 5}


def test_from_a_loops_trace_in_a_file(suite, grade):
    steps = [{"name": "work", "input": "x", "output": "y"}]
    write_files(suite, {"t.json": {"format": 1, "input": "c", "output": "y", "steps": steps, "loop": {"outcome": "x"}}})
    done = grade("add", "t.json", "--name", "ten-times", cwd=suite)
    assert trace(suite) == {"id": "ten-times", "input": "c", "output": "y", "steps": steps}
    assert "`expected`" in done.out


@pytest.mark.parametrize("raw", ["Pay 30.\n", '{"pay": 30}', '{"steps": ["one"]}', "[1]", '{"pay": 3'])
def test_from_raw_text(suite, add, raw):
    assert add(raw, "--input", "claim c", "--expected", '{"pay": 3}').code == 0
    assert trace(suite) == {"id": "ten-times", "input": "claim c", "expected": {"pay": 3}, "output": raw}
    assert len(cases(suite)) == 3


@pytest.mark.parametrize(("failure", "said"), [("Pay 30.", "--input"), ({**FAILURE, "input": "claim a"}, "already")])
def test_no_empty_or_double_case_is_added(suite, add, failure, said):
    assert said in add(failure).out and len(cases(suite)) == 2


@pytest.mark.parametrize(
    ("name", "text"), [("cases.csv", "id,input\na,x\nb,y\n"), ("cases.jsonl", '[{"id": "a"}, {"id": "b"}]')]
)
def test_a_cases_file_that_is_not_jsonl_is_left_alone(suite, add, name, text):
    (suite / "cases.jsonl").unlink()
    (suite / name).write_text(text)
    done = add(FAILURE)
    assert done.code == 0 and f"add the case to {name} yourself" in done.out
    assert (suite / name).read_text() == text


def test_answers_that_are_their_own_cases_are_not_orphaned(suite, add):
    (suite / "cases.jsonl").unlink()
    assert add(FAILURE).code == 0 and not (suite / "cases.jsonl").exists()


@pytest.mark.parametrize("name", ["../up", "a/b", "a\\b", ".", "", "-x", "x" * 200, "x\n", "amount", "a", "ten-times"])
def test_a_bad_or_taken_name_changes_nothing(suite, add, name):
    add(FAILURE)
    before = contents(suite.parent)
    done = add({**FAILURE, "input": "claim d"}, name=name)
    assert done.code == 2 and "hint:" in done.err and contents(suite.parent) == before


@pytest.mark.parametrize("text", ["", '{"output": 1}\n{"output": 2}\n', '{"input": 1, "output": 2,}'])
def test_none_many_or_damaged_failures_are_refused(add, text):
    assert add(text).code == 2


def test_a_named_suite_gets_its_own_files(write, grade):
    folder = write({"x.grade.toml": "", "x.2026-01-01-a.checks": 'check "c" missed require text != ""'})
    assert grade("add", "-", "x", "--name", "n", cwd=folder, stdin=json.dumps(FAILURE)).code == 0
    assert (folder / "x.cases.jsonl").exists() and grade("prove", "x", cwd=folder).code == 1
