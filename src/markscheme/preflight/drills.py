"""The drills of `grade preflight`.

Each puts the suite's own cases, prompts and checks through a real run with mock arms, in the folder `scratch`.
"""

from __future__ import annotations

import subprocess
import sys
from itertools import islice
from typing import Any, Literal, NamedTuple

from markscheme.diagnostics import plural
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.model.answer import AnswerKey, Row
from markscheme.preflight.crash_test_child import IN_FLIGHT_MESSAGE
from markscheme.runner.ledger_summary import summarise_ledger
from markscheme.runner.plan import build_plan
from markscheme.runner.pricing import resolve_pricing
from markscheme.runner.providers.base import ProviderRequest
from markscheme.runner.providers.mock import MockProvider
from markscheme.runner.run import grade_after_run, run_suite
from markscheme.runner.suite_overrides import with_mock_arms
from markscheme.store.join import Selection
from markscheme.store.ledger import dollars, read_ledger, total
from markscheme.store.reader import stored_rows
from markscheme.store.writer import StoreWriter
from markscheme.suite.config import Price
from markscheme.suite.loaded import LoadedSuite

ItemState = Literal["ok", "FAILED", "to do", "open"]
"""`open` is for what only a person can confirm."""


class ChecklistItem(NamedTuple):
    """One line of the preflight checklist, with what was seen."""

    state: ItemState
    title: str
    evidence: str


def ok_or_failed(title: str, passed: object, evidence: str) -> ChecklistItem:
    """Return the item for something that was tested."""
    return ChecklistItem("ok" if passed else "FAILED", title, evidence)


_MAX_CASES = 12
_GARBAGE = '\x00\x1b[2J\ud800 {"a": [1, "' + "[" * 5000


def _first_cases(suite: LoadedSuite) -> Selection:
    return Selection(ids=tuple(islice(suite.cases or (), _MAX_CASES)))


def _answer_key(row: Row) -> AnswerKey:
    return row["id"], row["arm"], row["repeat"]


def _count_stored_rows(suite: LoadedSuite) -> int:
    return sum(1 for _ in stored_rows(suite))


def _stored_answers(suite: LoadedSuite) -> list[Row]:
    """Return the stored answers, without a loop's interim attempts."""
    return [row for row in stored_rows(suite) if not row.get("interim")]


def run_with_mocks(real_suite: LoadedSuite, scratch: str) -> ChecklistItem:
    """Check that every request is rendered, answered, graded and entered in the ledger."""
    suite = with_mock_arms(real_suite, scratch)
    run = run_suite(suite)
    report = grade_after_run(suite, run, GradingOptions(keep=1))
    wanted, ledger = len(run.plan.jobs), summarise_ledger(suite)
    evidence = f"{plural(wanted, 'request')} rendered; {report.answers:,} graded; {ledger.matched:,} in the ledger"
    problems = [fault.message for fault in report.faults] + [f"{e.check}: {e.message}" for e in report.errors]
    passed = wanted == report.answers and ledger.matched == _count_stored_rows(suite) and not problems
    return ok_or_failed("the mock chain", passed, "; ".join([evidence, *problems[:2]]))


def kill_and_resume(real_suite: LoadedSuite, scratch: str) -> ChecklistItem:
    """Check that a run which is killed in the middle of a call resumes, losing and repeating nothing."""
    title = "a kill and resume"
    suite = with_mock_arms(real_suite, scratch, repeats=2)
    selection = _first_cases(real_suite)
    wanted = len(build_plan(suite, selection).jobs)
    last_line = _run_and_kill_child(real_suite.label, scratch, wanted // 2, selection)
    if IN_FLIGHT_MESSAGE not in last_line:
        return ok_or_failed(title, False, f"the run ended before it could be killed: {last_line.strip()}")

    calls_before, answers_before = _count_stored_rows(suite), len(_stored_answers(suite))
    asked = run_suite(suite, selection).progress.answered
    lost = wanted - len({_answer_key(row) for row in _stored_answers(suite)})
    attempts = [(_answer_key(row), row.get("attempt")) for row in stored_rows(suite)]
    duplicated = len(attempts) - len(set(attempts))
    unsettled = sum(totals.unsettled for totals in summarise_ledger(suite).sums)
    evidence = (
        f"killed mid-call with {answers_before} of {wanted} stored; the rerun asked for {asked}; "
        f"{lost} lost, {duplicated} twice; {plural(unsettled, 'open reservation')} still counted"
    )
    resumed = calls_before == wanted // 2 and asked == wanted - answers_before
    return ok_or_failed(title, resumed and lost == 0 and duplicated == 0 and unsettled == 1, evidence)


def _run_and_kill_child(suite_label: str, scratch: str, answers: int, selection: Selection) -> str:
    """Start a run in a child process, kill it in the call after `answers`, and return the last line it printed."""
    command = [sys.executable, "-P", "-m", "markscheme.preflight.crash_test_child"]
    command += [suite_label, scratch, str(answers), *selection.ids]
    last_line = ""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        for line in child.stdout or ():
            last_line = line.decode(errors="replace")
            if IN_FLIGHT_MESSAGE in last_line:
                break
        child.kill()
    return last_line


def survive_bad_case(real_suite: LoadedSuite, scratch: str) -> ChecklistItem:
    """Check that a case whose call fails, or returns garbage, harms no other case and is asked again."""
    suite = with_mock_arms(real_suite, scratch, repeats=2, retries=0)
    selection = _first_cases(real_suite)
    bad_id = next(iter(selection.ids))

    class FailingProvider(MockProvider):
        """A mock with one bad case."""

        def send(self, request: ProviderRequest) -> Row:
            """Fail on the bad case's first repeat, and return garbage for its second."""
            if request.id != bad_id:
                return super().send(request)
            if request.repeat == 0:
                raise RuntimeError("poisoned")
            return {**super().send(request), "output": _GARBAGE}

    run = run_suite(suite, selection, provider_factory=FailingProvider)
    report = grade_after_run(suite, run, GradingOptions(selection=selection))
    progress = run.progress
    false_findings = [finding for finding in report.findings if finding.id == bad_id and finding.repeat == 0]
    broken_checks = [error.check for error in report.errors if error.id == bad_id]
    retried = run_suite(suite, selection).progress.answered
    evidence = (
        f"{bad_id} was made to fail, and to return garbage; {progress.answered} of {progress.total} were "
        f"stored; {len(report.unanswered)} unanswered, with {plural(len(false_findings), 'finding')}; "
        f"the next run asked for {retried}"
    )
    if broken_checks:
        evidence += f"; garbage breaks {broken_checks[0]!r}"
    failure_counts = (len(progress.failures), len(report.unanswered), retried, progress.total - progress.answered)
    one_for_each_arm = all(count == len(run.plan.arms) for count in failure_counts)
    return ok_or_failed("a poisoned case", one_for_each_arm and not (false_findings or broken_checks), evidence)


def stop_at_cap(real_suite: LoadedSuite, scratch: str) -> ChecklistItem:
    """Check that a run with many calls in flight stops under a tiny cap, and keeps what it paid for."""
    selection = _first_cases(real_suite)
    priced: dict[str, Any] = {
        "price": Price(input=1, output=1),
        "max_tokens": 16,
        "max_completion_tokens": None,
        "repeats": 1,
    }
    draft = with_mock_arms(real_suite, scratch, None, **priced)
    # The cap has room for two of the most expensive call, while the run asks for about a thousand.
    jobs = build_plan(draft, selection).jobs
    cap = round(2 * max(resolve_pricing(draft, job.arm).worst_case(job.request) for job in jobs), 12)
    suite = with_mock_arms(real_suite, scratch, cap, **{**priced, "repeats": 1000 // len(selection.ids)})
    run = run_suite(suite, selection, jobs=32)
    entries, kept = read_ledger(suite.ledger, []).values(), _count_stored_rows(suite)
    spent, paid = total(entries), sum(entry.answered for entry in entries)
    stopped = run.stop is not None and run.stop.kind == "cap"
    evidence = (
        f"with 32 jobs and a cap of {dollars(cap)}, it {'stopped' if stopped else 'did not stop'} after "
        f"{plural(paid, 'call')}, spent {dollars(spent)} and kept {kept}"
    )
    return ok_or_failed("a cap near zero", stopped and spent <= cap + 1e-12 and 0 < kept == paid, evidence)


def regrade_raw_answers(real_suite: LoadedSuite, scratch: str) -> ChecklistItem:
    """Check that answers get the same grades again from their raw text alone."""
    original = with_mock_arms(real_suite, f"{scratch}/live")
    stripped = with_mock_arms(real_suite, f"{scratch}/copy")
    selection = _first_cases(real_suite)
    live_grades = run_suite(original, selection).progress.grades
    with StoreWriter(stripped) as store:
        store.extend(stored_rows(original))
    new_grades = {}
    for answer in rescore(stripped, GradingOptions(selection=selection, keep_answers=True)).graded:
        new_grades[answer.key] = "error" if answer.judgement.errors else answer.judgement.worst or "clean"
    same = len(live_grades.items() & new_grades.items())
    evidence = f"read back from the store, {same} of {len(live_grades)} answers got the same grade again"
    return ok_or_failed("a replay from raw text", 0 < same == len(live_grades), evidence)
