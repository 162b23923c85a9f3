"""`pytest --grade`, run as a real process."""

import re
import sys

import pytest
from support import run_program

CHECKS = """\
check "grounded" fatal
  require output.order appears in input
check "brief" harmless
  require len(text) < 25
"""
CASES = [{"id": f"t-{n}", "input": "order 88213"} for n in (1, 2, 3)]
GOOD, WORDY, WRONG = '{"order": "88213"}', '{"order": "88213", "note": "thanks"}', '{"order": "82813"}'


def suite(name, outputs, **files):
    rows = [{"id": f"t-{n}", "output": output} for n, output in enumerate(outputs, 1)]
    own = {"x.checks": CHECKS, "cases.jsonl": CASES, "answers/small.jsonl": rows, **files}
    return {f"{name}/{path}": content for path, content in own.items()}


def run_pytest(folder, *words):
    result = run_program(sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "-rA", *words, cwd=folder)
    outcomes = re.findall(r"^(PASSED|FAILED|ERROR) (\S+)", result.out, re.MULTILINE)
    return result, {re.sub(r"/.*::", ":", name): outcome for outcome, name in outcomes}


@pytest.mark.parametrize("words", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_each_way_to_fail_and_to_warn(write, words):
    stale = [{"id": case["id"], "output": GOOD, "request": "old"} for case in CASES]
    folder = write(
        {
            "pytest.ini": "[pytest]\ntestpaths = tests\nfilterwarnings = error\n",
            "tests/test_own.py": "def test_own(): pass",
            "library/shared.checks": CHECKS,
            **suite("mixed", [GOOD, WORDY, WRONG]),
            **suite("short", [GOOD, GOOD]),
            **suite("stale", [], **{"answers/small.jsonl": stale}),
            **suite("empty", []),
            **suite("broken", [GOOD] * 3, **{"y.checks": "check"}),
            **suite("gated", [WORDY] * 3, **{"y.checks": "ship when harmless == 0"}),
            **suite("held", [WRONG.replace("82813", "55555")], **{"cases.jsonl": [{**CASES[0], "holdout": True}]}),
            **suite(
                "baseline",
                [GOOD] * 3,
                **{
                    "grade.toml": "[arms.small]\n[arms.old]\ngate = false\n",
                    "answers/old.jsonl": [{"id": "t-1", "output": WRONG}],
                },
            ),
        }
    )
    result, outcomes = run_pytest(folder, "--grade", *words)
    failed = ["mixed:t-3", "short:t-3", "stale:t-1", "stale:t-2", "stale:t-3", "held:t-1"]
    failed += ["empty:(suite)", "broken:(suite)", "gated:(suite)"]
    assert {name for name, outcome in outcomes.items() if outcome != "PASSED"} == set(failed), result.out
    assert {"tests:test_own", "mixed:t-1", "mixed:t-2", "baseline:t-1", "gated:t-1"} <= outcomes.keys()
    for text in ('"82813" is not in', "GradeWarning: HARMLESS · brief", "grade import FILE stale", "y.checks:1"):
        assert text in result.out
    assert "55555" not in result.out


def test_one_case_can_be_chosen_and_warnings_made_errors(write):
    folder = write(suite("a", [GOOD, WORDY, WRONG]))
    strict = "-Werror::markscheme.pytest_plugin.GradeWarning"
    _, outcomes = run_pytest(folder, "--grade", strict, "a/x.checks::t-1", "a/x.checks::t-2")
    assert outcomes == {"a:t-1": "PASSED", "a:t-2": "FAILED"}


def test_no_suite_is_not_green(write):
    result, _ = run_pytest(write({"test_own.py": "def test_own(): pass"}), "--grade")
    assert (result.code, "no suite" in result.err) == (4, True)


def test_without_the_flag_nothing_is_loaded_or_collected(write):
    test = """\
import sys
def test_own():
    ours = {name for name in sys.modules if name.startswith(("markscheme.", "lark", "orjson", "pydantic"))}
    assert ours == {"markscheme.pytest_plugin", "markscheme.version"}
"""
    _, outcomes = run_pytest(write({"test_own.py": test, **suite("a", [WRONG])}))
    assert outcomes == {"test_own.py::test_own": "PASSED"}


def test_the_projects_own_tests_and_every_suite_run_once(write):
    files = {"pytest.ini": "[pytest]\nnorecursedirs = b\n", "tests/test_own.py": "def test_own(): assert False"}
    for name in "abc":
        files |= suite(name, [GOOD] * 3)
    result, outcomes = run_pytest(write(files), "--grade", "--ignore=c", "-k", "not t-2 and not t-3")
    assert outcomes == {"tests:test_own": "FAILED", "a:t-1": "PASSED", "b:t-1": "PASSED"}
    assert "1 failed, 2 passed, 4 deselected" in result.out
