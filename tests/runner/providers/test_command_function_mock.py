"""The command, python and mock providers."""

import json
import sys

import pytest
from loopback import OK, answers, everything_in, ledger

from markscheme.suite.user_code import command_words

PYTHON = '[arms.a]\nprovider = "python"\nfunction = "app:answer"\n'


def command(code, *arguments, more=""):
    return f'[arms.a]\nprovider = "command"\ncommand = {json.dumps([sys.executable, "-c", code, *arguments])}\n{more}'


def test_a_command_gets_the_prompt_and_no_shell(grade, suite):
    code = (
        "import os, sys; print(sys.stdin.read(), sys.argv[1], os.environ['GRADE_SYSTEM'], os.path.exists('prompt.md'))"
    )
    grade("run", folder := suite(command(code, "$HOME; *", more='system = "be brief"'), cap=None))
    assert answers(folder)[0]["output"].strip() == "q0 $HOME; * be brief True"


@pytest.mark.parametrize(
    ("code", "more", "message"),
    [("print('half'); exit('it broke')", "", "exited with 1: it broke"), ("while 1: 0", "timeout = 0.2", "timed out")],
)
def test_a_command_that_fails_is_unanswered(grade, suite, code, more, message):
    result = grade("run", folder := suite(command(code, more=more)), "--format", "json")
    assert (answers(folder), result.report["findings"]) == ([], [])
    assert message in result.err and message in ledger(folder, "settle")[0]["error"]


def test_a_missing_program_is_an_error_before_any_call(grade, suite):
    result = grade("run", folder := suite('[arms.a]\nprovider = "command"\ncommand = "./absent --flag"'))
    assert result.code == 2 and "grade.toml:3:1" in result.err and not (folder / "ledger.jsonl").exists()


@pytest.mark.parametrize(
    ("source", "stored"),
    [
        ("def answer(text): print('noise'); return text", {"output": "q0"}),
        (
            "async def answer(prompt, input, repeat): return f'{prompt} {input} {repeat}'",
            {"output": "q0 {'q': 'q0'} 0"},
        ),
        ("def answer(input): return {'ok': input.pop('q')}", {"output": {"ok": "q0"}}),
        (
            "def answer(p): return {'output': 'x', 'steps': [{'name': 's', 'output': p}], 'cost': 0.5}",
            {"output": "x", "steps": [{"name": "s", "output": "q0"}], "cost": 0.5},
        ),
    ],
)
def test_a_function_returns_text_data_or_steps(grade, suite, source, stored):
    result = grade("run", folder := suite(PYTHON, {"app.py": source}), "--format", "json")
    assert {name: answers(folder)[0][name] for name in stored} == stored
    assert (result.report["answers"], result.report["stale"]) == (1, [])


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (app.py:3)"),
        ("sys.exit(4)", "SystemExit"),
        ("None", "returned None"),
        ("object()", "cannot be stored"),
        ("{'output': 'x', 'cost': -1}", "`cost`"),
        ("time.sleep(5)", "timed out"),
    ],
)
def test_a_failing_case_does_not_stop_the_others(grade, suite, failure, message):
    source = f"import sys, time\ndef answer(p):\n    return {failure} if p == 'q1' else {OK!r}"
    folder = suite(PYTHON + "timeout = 1", {"app.py": source}, cases=3)
    result = grade("run", cwd=folder)
    assert (result.code, len(answers(folder))) == (3, 2) and message in result.err


def test_a_function_is_never_offered_the_key(grade, suite):
    result = grade("run", suite(PYTHON, {"app.py": "def answer(prompt, expected): return expected"}))
    assert result.code == 2 and "`expected`, which nothing fills" in result.err


def test_a_function_that_reports_its_cost_stops_at_the_cap(grade, suite):
    folder = suite(PYTHON, {"app.py": f"def answer(p): return dict(output={OK!r}, cost=0.4)"}, cases=9, cap=1)
    assert (grade("run", folder, "--jobs", 1).code, len(answers(folder))) == (3, 2)


def test_the_mock_is_seeded_and_follows_the_schema(grade, suite):
    schema = "response_schema.properties = { ok = { const = true }, n = { type = 'integer' } }"
    folder, outputs = suite(f'[arms.a]\nprovider = "mock"\n{schema}', cases=6), []
    for jobs in (1, 6):
        assert grade("run", folder, "--jobs", jobs).code == 0
        outputs.append({row["id"]: row["output"] for row in answers(folder)})
        (folder / "answers/a.jsonl").unlink()
    assert outputs[0] == outputs[1] and len(set(outputs[0].values())) > 1


def test_a_mock_run_needs_no_config_and_leaves_nothing(grade, suite):
    (folder := suite("", cases=2)).joinpath("grade.toml").unlink()
    before, result = everything_in(folder), grade("run", folder, "--mock")
    assert "2 answers" in result.out and "mock answers were in a scratch store" in result.out
    assert everything_in(folder) == before
    assert "no arm has a provider" in grade("run", folder).err


def test_a_mock_run_works_straight_after_init(grade, write):
    folder = write({"prompt.md": "Sum up: {{ ticket }}"})
    assert grade("init", cwd=folder).code == 0
    result = grade("run", "--mock", "--format", "json", cwd=folder)
    assert result.code in (0, 1) and result.report["answers"] and not result.report["unanswered"]


def test_a_mock_run_can_name_an_arm_with_no_provider(grade, suite):
    folder = suite('[arms.a]\nprovider = "mock"\n[arms.old]')
    assert list(grade("run", folder, "--mock", "--arm", "old", "--format", "json").report["arms"]) == ["old"]


@pytest.mark.parametrize(("code", "outputs"), [("print(input(), end='')", ["café €5"]), ("os.write(1, b'\\x805')", [])])
def test_a_command_speaks_utf8(grade, suite, monkeypatch, code, outputs):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    config = f"[arms.a]\nprovider = 'command'\ncommand = ['{sys.executable}', 'a.py']\n"
    grade("run", folder := suite(config, {"a.py": f"import os\n{code}", "prompt.md": "café €5"}))
    assert [row["output"] for row in answers(folder)] == outputs


def test_a_command_on_windows_keeps_backslashes_and_loses_quotes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = command_words(r"""python "my files\a.py" C:\O'Hara\#1 --name="a b" """)
    assert words == ["python", r"my files\a.py", r"C:\O'Hara\#1", "--name=a b"]
