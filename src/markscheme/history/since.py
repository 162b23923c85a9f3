"""`--since` and `--fail-on new`: add to a report what has changed, and the verdict that leaves out what is old."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.grading.batch import BatchGrader
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.rescore import tally_answers
from markscheme.grading.tally import Tally
from markscheme.grading.verdict import build_report, verdict_on_new
from markscheme.history.baseline import Baseline, find_baseline
from markscheme.history.flips import find_flips
from markscheme.history.new_findings import find_new_and_fixed
from markscheme.history.pairing import with_todays_arms, with_todays_keys
from markscheme.history.past import load_past
from markscheme.model.answer import Answer
from markscheme.model.finding import GRADES
from markscheme.model.report import Changes, FailedGate, FindingList, Report
from markscheme.store.join import Columns
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


def report_since(
    spec: SuiteSpec, options: GradingOptions, since: str, fail_on_new: bool, progress: Progress | None = None
) -> Report:
    """Load a suite, grade it and compare it with its past. If either cannot be graded, the report holds the errors."""
    try:
        refuse_pipes(spec, options)
        suite = LoadedSuite(spec)
        return rescore_since(suite, options, find_baseline(suite, since, fail_on_new), progress)
    except MarkschemeError as error:
        return Report(spec.label, "error", faults=error.diagnostics, changes=Changes(since))


def refuse_pipes(spec: SuiteSpec, options: GradingOptions) -> None:
    """Raise MarkschemeError if the answers or the cases come from a pipe, which has no past."""
    for path in filter(None, (*options.answers, spec.cases)):
        if path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))):
            raise user_error("--since reads its input more than once, so it cannot read a pipe", "save it to a file")


def rescore_since(
    suite: LoadedSuite, options: GradingOptions, baseline: Baseline, progress: Progress | None = None
) -> Report:
    """Grade a suite's answers, and return the report with what has changed since the baseline."""
    today = _tally_results(suite, options, progress)
    return _with_changes(build_report(suite, options, today), suite, options, baseline, today)


def add_changes(report: Report, suite: LoadedSuite, options: GradingOptions, baseline: Baseline) -> Report:
    """Return a finished report with what has changed since the baseline, or with the errors that prevent that."""
    try:
        today = _tally_results(suite, options._replace(keep=0, keep_answers=False))
        return _with_changes(report, suite, options, baseline, today)
    except MarkschemeError as error:
        faults = [*report.faults, *error.diagnostics]
        return report._replace(verdict="error", faults=faults, changes=Changes(baseline.since))


def past_answers(suite: LoadedSuite, options: GradingOptions, since: str, today: Sequence[Answer]) -> list[Answer]:
    """Return the answers at a revision or a date, with today's key and today's names for their arms."""
    past = load_past(suite, options, find_baseline(suite, since)._replace(with_flips=False))
    return with_todays_keys(with_todays_arms(past.answers, today, options.selection.arms), today)


def _tally_results(suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None) -> Tally:
    # The answers are paired in this process, so they are graded here too.
    return tally_answers(suite, options._replace(keep_results=True, cluster=None), progress)


def _with_changes(
    report: Report, suite: LoadedSuite, options: GradingOptions, baseline: Baseline, today: Tally
) -> Report:
    if report.faults:
        return report._replace(changes=Changes(baseline.since))
    past = load_past(suite, options, baseline)
    past = past._replace(answers=with_todays_arms(past.answers, today.answers, options.selection.arms))
    answers_then = past.answers
    if not baseline.repository:
        answers_then = today.answers  # outside git, only the rules have a history
    new, fixed = find_new_and_fixed(suite, options, report, today, answers_then)
    old = Counter({bucket: count for bucket, count in report.totals.items() if bucket.grade in GRADES})
    changes = Changes(
        baseline.since,
        past.description,
        new,
        fixed,
        old=FindingList(totals=old - Counter(new.totals)),
        new_gate_failures=_find_new_gate_failures(suite, report, today, answers_then),
        flips=find_flips(suite, today, past, options),
        new_set=frozenset(new.findings),
    )
    if baseline.fail_on_new:
        changes = changes._replace(exit_verdict=verdict_on_new(report, changes))
    return report._replace(changes=changes, warnings=[*report.warnings, *past.warnings])


def _find_new_gate_failures(
    suite: LoadedSuite, report: Report, today: Tally, answers_then: Sequence[Answer]
) -> Mapping[str, Sequence[FailedGate]]:
    """Return, by arm, each `ship when` that fails today and did not fail on the answers of then."""
    failing = {name: arm.gate_failures for name, arm in report.arms.items() if arm.gate_failures}
    if not failing:
        return {}
    options = GradingOptions(keep=0)
    grader = BatchGrader(suite, options, sampling=False)
    answers = [answer for answer in answers_then if answer.arm in failing]
    grader.grade(Columns.of(with_todays_keys(answers, today.answers)))
    arms_then = build_report(suite, options, grader.tally).arms
    failed_then = {(name, gate.file, gate.condition) for name, arm in arms_then.items() for gate in arm.gate_failures}
    new = {}
    for name, gates in failing.items():
        if newly_failed := [gate for gate in gates if (name, gate.file, gate.condition) not in failed_then]:
            new[name] = newly_failed
    return new
