"""The verdict, and the failed gates that a report carries."""

import pytest

from markscheme.diagnostics import Diagnostic
from markscheme.grading.rescore import rescore
from markscheme.grading.verdict import RunSummary
from markscheme.suite.loaded import LoadedSuite, specs_for

CHECKS = 'check "one" missed require output == 1\nship when missed == 0\n'
NO_KEY = Diagnostic("there is no key")


def load(folder):
    return LoadedSuite(specs_for([str(folder)])[0])


def test_a_failed_gate_keeps_its_parts_whatever_its_files_name(write, monkeypatch):
    folder = write({"a (b).checks": CHECKS, "answers/main.jsonl": [{"id": "a", "output": "2"}]})
    monkeypatch.chdir(folder)
    arm = rescore(load(folder)).arms["main"]
    (failure,) = arm.gate_failures
    assert (failure.condition, failure.line) == ("missed == 0", 2)
    assert failure.file.endswith("a (b).checks")
    assert arm.failed_gates == ["ship when missed == 0 (a (b).checks:2)"]


@pytest.mark.parametrize(
    ("outputs", "run", "verdict", "errors"),
    [
        (["1"], RunSummary(), "ship", 0),
        (["1"], RunSummary(stopped=True), "ship", 0),
        (["1"], RunSummary(stopped=True, cut_short=True), "incomplete", 0),
        (["2"], RunSummary(stopped=True, cut_short=True), "block", 0),
        (["1"], RunSummary(stopped=True, error=NO_KEY), "error", 1),
        ([], RunSummary(), "error", 1),
        ([], RunSummary(stopped=True), "incomplete", 0),
    ],
)
def test_how_a_run_ended_bears_on_the_verdict(write, outputs, run, verdict, errors):
    answers = [{"id": "a", "output": output} for output in outputs]
    report = rescore(load(write({"a.checks": CHECKS, "answers/main.jsonl": answers})), run=run)
    assert (report.verdict, len(report.faults)) == (verdict, errors)
