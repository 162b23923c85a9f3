"""`grade run --dry-run`: show what a run would call and cost, without calling anything."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import redirect_stdout
from statistics import fmean
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, escape_unprintable, plural
from markscheme.model.answer import Row, raw_of
from markscheme.report.terminal import table
from markscheme.runner.looping_arms import build_attempt_request, build_verifier, find_looping_arms
from markscheme.runner.plan import Job, Plan
from markscheme.runner.pricing import Tokens, get_cap, resolve_pricing
from markscheme.runner.providers.api_keys import read_api_key
from markscheme.runner.providers.base import BYTES_PER_TOKEN, request_bytes
from markscheme.runner.providers.registry import open_provider
from markscheme.runner.unrecorded_calls import cost_of_call, find_unrecorded_calls
from markscheme.store.ledger import dollars, read_ledger, total
from markscheme.suite.cases import has_flag
from markscheme.suite.config import HTTP_PROVIDERS
from markscheme.suite.escalation import attempt_arms, escalation_chain, with_escalation_targets
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.verifier import MAX_FEEDBACK_BYTES

_MAX_IDS = 12


class DryRun(NamedTuple):
    """What a dry run found."""

    lines: list[str]
    """The text to print."""
    errors: list[Diagnostic]
    """What would keep the run from starting."""


class _CostEstimate(NamedTuple):
    likely: float
    worst_case: float


def dry_run(suite: LoadedSuite, plan: Plan, jobs: Sequence[Job], reveal: bool) -> DryRun:
    """Describe the calls that `jobs` would make, with each arm's estimated and worst-case cost."""
    rows: list[list[object]] = [["arm", "model", "calls", "stale", "fresh", "estimate", "at most"]]
    errors = list(_check_local_arms(suite, jobs))
    likely_total = 0.0
    for name in plan.arms:
        arm = suite.arms[name]
        arm_jobs = [job for job in jobs if job.arm == name]
        try:
            estimate = _estimate_cost(suite, plan, name, arm_jobs)
        except MarkschemeError as error:
            errors += error.diagnostics
            costs = ["?", "?"]
        else:
            likely_total += estimate.likely
            costs = [dollars(estimate.likely), dollars(estimate.worst_case)]
        stale = sum(job.key in plan.stale for job in arm_jobs)
        model = arm.model or arm.function or arm.provider
        rows.append([name, model, len(arm_jobs), stale, len(plan.fresh_rows(name)), *costs])

    summary = f"A run would make {plural(len(jobs), 'call')}"
    if not errors:
        summary += f", for about {dollars(likely_total)}"
    lines = [*_format_case_ids(plan, jobs), *_format_first_prompt(jobs, reveal), *table(rows), ""]
    lines += _format_loops(suite, jobs)
    lines.append(f"{summary}. {format_spending(suite, likely_total)}")
    return DryRun(lines, list(dict.fromkeys(errors)))


def find_missing_keys(suite: LoadedSuite, jobs: Sequence[Job]) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each arm that would be called and has no usable API key."""
    for name in _called_arms(suite, jobs, HTTP_PROVIDERS):
        try:
            read_api_key(suite, name)
        except MarkschemeError as error:
            yield from error.diagnostics


def mean_cost(plan: Plan, arm: str) -> float | None:
    """Return the mean cost of an arm's fresh answers, or None if none has a cost."""
    costs = [row["cost"] for row in plan.fresh_rows(arm) if cost_of_call(row) is not None]
    return fmean(costs) if costs else None


def format_spending(suite: LoadedSuite, planned_cost: float) -> str:
    """Say how much of the cap is spent, and warn if `planned_cost` more would pass it."""
    entries = read_ledger(suite.ledger, [])
    spent = total([*entries.values(), *find_unrecorded_calls(suite, entries, [])])
    cap = get_cap(suite.config)
    if cap is None:
        return f"{dollars(spent)} is spent so far, and there is no cap."
    text = f"{dollars(spent)} of the {dollars(cap)} cap is spent."
    if planned_cost and spent + planned_cost > cap:
        text += " The rest may not fit."
    return text


def quote_lines(text: str, indent: str = "  ") -> list[str]:
    """Return the lines of `text`, safe to print and set off by a bar."""
    return [f"{indent}│ {escape_unprintable(line)}".rstrip() for line in text.removesuffix("\n").split("\n")]


def _called_arms(suite: LoadedSuite, jobs: Sequence[Job], providers: Collection[str]) -> list[str]:
    """Return the arms of these providers that the jobs would call, with those that they may escalate to."""
    names = with_escalation_targets(suite.arms, (job.arm for job in jobs))
    return [name for name in names if suite.arms[name].provider in providers]


def _check_local_arms(suite: LoadedSuite, jobs: Sequence[Job]) -> Iterator[Diagnostic]:
    """Look for each program and import each function, as a run would, and yield the errors. Neither is called."""
    for name in _called_arms(suite, jobs, ("command", "python")):
        try:
            with redirect_stdout(sys.stderr):
                open_provider(suite, name).close()
        except MarkschemeError as error:
            yield from error.diagnostics


def _estimate_cost(suite: LoadedSuite, plan: Plan, arm: str, jobs: Sequence[Job]) -> _CostEstimate:
    """Estimate from the mean of the arm's fresh answers. With none, suppose that answers take half their limit."""
    if not jobs:
        return _CostEstimate(0.0, 0.0)
    pricing = resolve_pricing(suite, arm)
    mean = mean_cost(plan, arm)
    if mean is None:
        output_tokens = (pricing.arm.token_limit or 0) // 2
        input_tokens = (request_bytes(pricing.arm, job.request) // BYTES_PER_TOKEN for job in jobs)
        likely = math.fsum(pricing.charge(Tokens(count, output_tokens)) for count in input_tokens)
    else:
        likely = mean * len(jobs)
    first_attempts = max(likely, math.fsum(pricing.worst_case(job.request) for job in jobs))
    return _CostEstimate(likely, first_attempts + _worst_case_of_later_attempts(suite, arm, jobs))


def _worst_case_of_later_attempts(suite: LoadedSuite, arm: str, jobs: Sequence[Job]) -> float:
    """Return the most that a loop adds, which is when every attempt fails with the longest feedback."""
    if build_verifier(suite, jobs) is None:
        return 0.0
    longest_feedback = " " * MAX_FEEDBACK_BYTES
    costs = []
    for later_arm in attempt_arms(suite.arms, arm)[1:]:
        pricing = resolve_pricing(suite, later_arm)
        for job in jobs:
            costs.append(pricing.worst_case(build_attempt_request(suite, job, later_arm, longest_feedback)))
    return math.fsum(costs)


def _format_loops(suite: LoadedSuite, jobs: Sequence[Job]) -> Iterator[str]:
    for name in find_looping_arms(suite.arms, (job.arm for job in jobs)):
        chain = escalation_chain(suite.arms, name)
        steps = (f"{plural(suite.arms[arm].attempts, 'attempt')} by {arm}" for arm in chain)
        yield escape_unprintable(
            f"{name} loops: up to {', then '.join(steps)}. Only the first is counted as a call here."
        )


def _format_case_ids(plan: Plan, jobs: Sequence[Job]) -> Iterator[str]:
    for arm in plan.arms:
        ids = list(dict.fromkeys(job.case_id for job in jobs if job.arm == arm))
        if not ids:
            continue
        line = f"{arm} would be asked: {', '.join(ids[:_MAX_IDS])}"
        if len(ids) > _MAX_IDS:
            line += f" and {len(ids) - _MAX_IDS:,} more"
        yield escape_unprintable(line)
    if jobs:
        yield ""


def _message_text(message: Row) -> str:
    if message.keys() == {"role", "content"}:
        return raw_of(message["content"])
    return raw_of(message)


def _format_first_prompt(jobs: Sequence[Job], reveal: bool) -> Iterator[str]:
    job = next((job for job in jobs if reveal or not has_flag(job.case, "holdout")), None)
    if job is None:
        return
    texts = [("system prompt", job.request.rendered.system), ("prompt", job.request.text)]
    if job.request.rendered.messages:
        texts = [(f"{message['role']} message", _message_text(message)) for message in job.request.messages]
    for label, text in texts:
        if text:
            yield escape_unprintable(f"The {label} for {job.case_id}, arm {job.arm}:")
            yield from quote_lines(text)
            yield ""
