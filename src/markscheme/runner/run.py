"""`grade run`: plan the calls, make them, and grade the store as `--rescore` would."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.grading.verdict import RunSummary
from markscheme.model.report import Report
from markscheme.runner.caller import ProviderFactory, StopReason, open_caller, open_clients
from markscheme.runner.looping_arms import LoopingCaller, build_verifier, find_looping_arms, format_loop_notes
from markscheme.runner.plan import Job, Plan, build_plan
from markscheme.runner.pool import FailedJob, JobPool, ProgressCallback, RunProgress
from markscheme.runner.providers.registry import open_provider
from markscheme.runner.spool import find_spool_files
from markscheme.store.join import Selection
from markscheme.store.ledger import may_have_unsettled_calls
from markscheme.suite.cases import has_flag
from markscheme.suite.escalation import with_escalation_targets
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

DEFAULT_JOBS = 4
INCOMPLETE_STOPS = ("cap", "interrupted", "unreachable")
"""The kinds of stop that leave a run incomplete. Any other kind is an error."""


class RunResult(NamedTuple):
    """What a run set out to do, and how far it got."""

    plan: Plan
    """The plan as it stood before the calls."""
    progress: RunProgress
    stop: StopReason | None = None
    warnings: Sequence[Diagnostic] = ()
    may_have_stored: bool = True
    """Whether the store may have grown since the plan."""


def run_suite(
    suite: LoadedSuite,
    selection: Selection = Selection(),  # noqa: B008
    jobs: int | None = None,
    on_progress: ProgressCallback | None = None,
    choose: Callable[[Plan], Sequence[Job]] = lambda plan: plan.jobs,
    provider_factory: ProviderFactory = open_provider,
    warn: Callable[[Sequence[Diagnostic]], object] = lambda _: None,
) -> RunResult:
    """Get and store an answer for each chosen job that has no fresh one, with up to `jobs` calls at once.

    Every error that can be foreseen is raised before the first call.
    """
    plan = build_plan(suite, selection)
    pending = plan.missing(choose(plan))
    if pending:
        warn(plan.warnings)
    verifier = build_verifier(suite, pending)
    # An arm with nothing to do is not opened, so it needs no key.
    arms = list(dict.fromkeys(job.arm for job in pending))
    warnings: list[Diagnostic] = []
    # What the user's code prints must not get into a report.
    with redirect_stdout(sys.stderr):
        clients = open_clients(suite, with_escalation_targets(suite.arms, arms), provider_factory)
        may_store = bool(pending or find_spool_files(suite))
        if not (may_store or may_have_unsettled_calls(suite.ledger)):
            return RunResult(plan, RunProgress(0), may_have_stored=False)
        with open_caller(suite, clients, warnings) as caller:
            for arm in arms:
                caller.store.journal(arm).open()
            if pending:
                # The store may have grown since the plan: by spooled answers, or by a run that held the lock.
                plan = build_plan(suite, selection)
                pending = plan.missing(pending)
            answer = caller.answer
            if verifier:
                answer = LoopingCaller(caller, verifier).answer
            progress = JobPool(caller, pending, jobs or _default_jobs(suite, plan), answer, on_progress).run()
            return RunResult(plan, progress, caller.stop, warnings, may_store)


def _default_jobs(suite: LoadedSuite, plan: Plan) -> int:
    if suite.config and suite.config.jobs:
        return suite.config.jobs
    return max(suite.arms[arm].jobs or DEFAULT_JOBS for arm in plan.arms)


def failure_message(failure: FailedJob, reveal: bool) -> str:
    """Return why a job failed. That is hidden for a held-out case, since an error may quote the prompt."""
    if has_flag(failure.job.case, "holdout") and not reveal:
        return HIDDEN
    return failure.message


def grade_after_run(suite: LoadedSuite, run: RunResult, options: GradingOptions) -> Report:
    """Grade the store after a run, taking account of its failed calls and of why it stopped."""
    failures = {failure.job.key: failure_message(failure, options.reveal) for failure in run.progress.failures}
    summary = RunSummary(failures, run.warnings)
    candidates = None
    if not (run.may_have_stored or options.answers) and run.plan.candidates.selection == options.selection:
        candidates = run.plan.candidates
    if find_looping_arms(suite.arms, run.plan.arms):
        summary = summary._replace(notes=list(format_loop_notes(suite, build_plan(suite, options.selection))))
    if run.stop:
        # An unreachable arm stops only itself, and it may be one that does not count towards the verdict.
        summary = summary._replace(stopped=True, cut_short=run.stop.kind != "unreachable")
        if run.stop.kind not in INCOMPLETE_STOPS:
            summary = summary._replace(error=run.stop.diagnostic)
    return rescore(suite, options, run=summary, candidates=candidates)
