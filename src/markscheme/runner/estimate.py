"""What a run would call and cost, without calling anything."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from statistics import fmean

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, printable
from markscheme.report.terminal import table
from markscheme.runner.attempts import looping, question_for, verifier_for
from markscheme.runner.client import cost_of_call
from markscheme.runner.keys import key_of
from markscheme.runner.plan import Job, Plan
from markscheme.runner.pricing import Pricing, Tokens, cap_of, pricing_of
from markscheme.runner.providers import open_provider
from markscheme.runner.providers.base import request_bytes
from markscheme.runner.providers.mock import BYTES_PER_TOKEN
from markscheme.store.ledger import dollars, read_ledger, total
from markscheme.suite.cases import is_marked
from markscheme.suite.config import HTTP_PROVIDERS
from markscheme.suite.escalation import attempt_arms, chain, with_targets
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.verifier import MAX_FEEDBACK_BYTES

_MAX_IDS = 12


def mean_cost(plan: Plan, arm: str) -> float | None:
    """Of the arm's fresh answers."""
    rows = (row for key, row in plan.fresh.items() if key[1] == arm)
    costs = [row["cost"] for row in rows if cost_of_call(row) is not None]
    return fmean(costs) if costs else None


def budget_line(suite: LoadedSuite, more: float) -> str:
    spent, cap = total(read_ledger(suite.ledger, []).values()), cap_of(suite)
    if cap is None:
        return f"{dollars(spent)} is spent so far, and there is no cap."
    doubt = " The rest may not fit." if more and spent + more > cap else ""
    return f"{dollars(spent)} of the {dollars(cap)} cap is spent.{doubt}"


def dry_run(suite: LoadedSuite, plan: Plan, work: Sequence[Job], reveal: bool) -> tuple[list[str], list[Diagnostic]]:
    """The lines to print, and the faults that would keep the run from starting."""
    rows: list[list[object]] = [["arm", "model", "calls", "stale", "fresh", "estimate", "at most"]]
    faults = list(_cannot_start(suite, work))
    estimate = 0.0
    for name in plan.arms:
        arm, jobs = suite.arms[name], [job for job in work if job.arm == name]
        costs = ["?", "?"]
        try:
            likely, worst = _costs(plan, name, jobs, pricing_of(suite, name)) if jobs else (0.0, 0.0)
            worst += _most_for_later_attempts(suite, name, jobs)
            costs, estimate = [dollars(likely), dollars(worst)], estimate + likely
        except MarkschemeError as error:
            faults += error.diagnostics
        counts = [len(jobs), sum(job.key in plan.stale for job in jobs), sum(key[1] == name for key in plan.fresh)]
        rows.append([name, arm.model or arm.function or arm.provider, *counts, *costs])
    lines = [*_calls(plan, work), *_first_prompt(work, reveal), *table(rows), "", *_loops(suite, work)]
    cost = "" if faults else f", for about {dollars(estimate)}"
    lines.append(f"A run would make {plural(len(work), 'call')}{cost}. {budget_line(suite, estimate)}")
    return lines, list(dict.fromkeys(faults))


def missing_keys(suite: LoadedSuite, work: Sequence[Job]) -> Iterator[Diagnostic]:
    called = with_targets(suite.arms, (job.arm for job in work))
    for name in (name for name in called if suite.arms[name].provider in HTTP_PROVIDERS):
        try:
            key_of(suite, name)
        except MarkschemeError as error:
            yield from error.diagnostics


def _cannot_start(suite: LoadedSuite, work: Sequence[Job]) -> Iterator[Diagnostic]:
    """A program is looked for and a function is imported, as a run would. Neither is called."""
    called = with_targets(suite.arms, (job.arm for job in work))
    for name in (name for name in called if suite.arms[name].provider in ("command", "python")):
        try:
            with redirect_stdout(sys.stderr):
                open_provider(suite, name).close()
        except MarkschemeError as error:
            yield from error.diagnostics


def _costs(plan: Plan, name: str, jobs: Sequence[Job], pricing: Pricing) -> tuple[float, float]:
    """The estimate is the mean of the fresh answers, or with none, supposes that answers take half their limit."""
    mean, output = mean_cost(plan, name), (pricing.arm.token_limit or 0) // 2
    sizes = (request_bytes(pricing.arm, job.question) // BYTES_PER_TOKEN for job in jobs)
    likely = math.fsum(pricing.charge(Tokens(size, output)) for size in sizes) if mean is None else mean * len(jobs)
    return likely, max(likely, math.fsum(pricing.worst_case(job.question) for job in jobs))


def _most_for_later_attempts(suite: LoadedSuite, name: str, jobs: Sequence[Job]) -> float:
    """If every attempt of a loop fails, with the longest feedback."""
    if not verifier_for(suite, jobs):
        return 0.0
    told, later = " " * MAX_FEEDBACK_BYTES, attempt_arms(suite.arms, name)[1:]
    pricings = {arm: pricing_of(suite, arm) for arm in later}
    return math.fsum(pricings[arm].worst_case(question_for(suite, job, arm, told)) for job in jobs for arm in later)


def _loops(suite: LoadedSuite, work: Sequence[Job]) -> Iterator[str]:
    for name in looping(suite, (job.arm for job in work)):
        steps = (f"{plural(suite.arms[arm].attempts, 'attempt')} by {arm}" for arm in chain(suite.arms, name))
        yield printable(f"{name} loops: up to {', then '.join(steps)}. Only the first is counted as a call here.")


def _calls(plan: Plan, work: Sequence[Job]) -> Iterator[str]:
    for name in plan.arms:
        if ids := list(dict.fromkeys(job.question.id for job in work if job.arm == name)):
            more = f" and {len(ids) - _MAX_IDS:,} more" if len(ids) > _MAX_IDS else ""
            yield printable(f"{name} would be asked: {', '.join(ids[:_MAX_IDS])}{more}")
    yield from [""] if work else ()


def _first_prompt(work: Sequence[Job], reveal: bool) -> Iterator[str]:
    if job := next((job for job in work if reveal or not is_marked(job.case, "holdout")), None):
        for label, text in (("system prompt", job.question.request.system), ("prompt", job.question.text)):
            if text:
                yield printable(f"The {label} for {job.question.id}, arm {job.arm}:")
                yield from (*quoted(text), "")


def quoted(text: str, margin: str = "  ") -> list[str]:
    return [f"{margin}│ {printable(line)}".rstrip() for line in text.removesuffix("\n").split("\n")]
