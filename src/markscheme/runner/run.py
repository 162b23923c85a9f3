"""A whole run: plan, call, and report as a rescore would."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.grading.verdict import RunSummary
from markscheme.model.report import Report
from markscheme.runner.attempts import Loops, loop_notes, looping, verifier_for
from markscheme.runner.client import Opener, Stop, open_caller, open_clients
from markscheme.runner.plan import Job, Plan, plan_for
from markscheme.runner.pool import Failure, Pool, RunProgress, Watch
from markscheme.runner.providers import open_provider
from markscheme.runner.spool import rescue_file
from markscheme.store.join import Selection
from markscheme.suite.cases import is_marked
from markscheme.suite.escalation import with_targets
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

DEFAULT_JOBS = 4
PAUSES = ("cap", "interrupted", "unreachable")
"""The stops that leave a run incomplete. Any other is an error."""


class RunResult(NamedTuple):
    plan: Plan
    """As it stood before the calls."""
    standing: RunProgress
    stop: Stop | None = None
    warnings: Sequence[Diagnostic] = ()


def run_suite(
    suite: LoadedSuite,
    selection: Selection = Selection(),  # noqa: B008
    jobs: int | None = None,
    watch: Watch | None = None,
    choose: Callable[[Plan], Sequence[Job]] = lambda plan: plan.jobs,
    opener: Opener = open_provider,
    warn: Callable[[Sequence[Diagnostic]], object] = lambda _: None,
) -> RunResult:
    """Answer those of the chosen jobs that have no fresh answer. Every fault that can be foreseen comes first."""
    plan = plan_for(suite, selection)
    work = plan.missing(choose(plan))
    warn(plan.warnings if work else ())
    verifier = verifier_for(suite, work)
    warnings: list[Diagnostic] = []
    # What the user's code prints must not get into a report.
    with redirect_stdout(sys.stderr):
        # An arm with nothing to do needs no key.
        lines = open_clients(suite, with_targets(suite.arms, (job.arm for job in work)), opener)
        if not (work or os.path.isfile(suite.ledger or "") or os.path.isfile(rescue_file(suite))):
            return RunResult(plan, RunProgress(0))
        with open_caller(suite, lines, warnings) as caller:
            for arm in dict.fromkeys(job.arm for job in work):
                caller.store.journal(arm).open()
            # Another run may have ended between the plan and the lock.
            plan = plan_for(suite, selection) if work else plan
            work = plan.missing(work)
            answer = Loops(caller, verifier).answer if verifier else caller.answer
            standing = Pool(caller, work, jobs or _default_jobs(suite, plan), watch, answer).run()
            return RunResult(plan, standing, caller.stop, warnings)


def _default_jobs(suite: LoadedSuite, plan: Plan) -> int:
    given = suite.config.jobs if suite.config else None
    return given or max(suite.arms[arm].jobs or DEFAULT_JOBS for arm in plan.arms)


def reason_of(failure: Failure, reveal: bool) -> str:
    """An error may quote the prompt."""
    return HIDDEN if is_marked(failure.job.case, "holdout") and not reveal else failure.message


def report_after(suite: LoadedSuite, run: RunResult, options: GradingOptions) -> Report:
    """Grade the store after a run, taking account of its failed calls and of why it stopped."""
    failures = {failure.job.key: reason_of(failure, options.reveal) for failure in run.standing.failures}
    summary = RunSummary(failures, run.warnings)
    if looping(suite, run.plan.arms):
        summary = summary._replace(notes=list(loop_notes(suite, plan_for(suite, options.selection))))
    if run.stop:
        # An arm that does not count may be out of reach, and change nothing.
        summary = summary._replace(stopped=True, cut_short=run.stop.kind != "unreachable")
        if run.stop.kind not in PAUSES:
            summary = summary._replace(error=run.stop.diagnostic)
    return rescore(suite, options, run=summary)
