"""A small, evenly spread share of the work, and what to look at before paying for the rest."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, plural, printable
from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row, raw_of
from markscheme.model.finding import RANK, Judgement
from markscheme.report.terminal import clip, table
from markscheme.runner.estimate import budget_line, mean_cost, quoted
from markscheme.runner.plan import Job, Plan
from markscheme.runner.pricing import Tokens, pricing_of
from markscheme.store.ledger import dollars
from markscheme.suite.cases import is_marked
from markscheme.suite.digests import digest
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

SHARE = 0.05

_FEWEST_CASES = 3
_MAX_FOR_GROUPS = 10
_MAX_SHOWN = 10
_LONGEST_ANSWER = 2000


class Sample(NamedTuple):
    job: Job
    row: Row
    judgement: Judgement


def pilot_jobs(plan: Plan) -> list[Job]:
    """The same cases for every arm and on every run, taken from each group in turn. Held-out ones are spared."""
    cases = {job.question.id: job.case for job in plan.jobs}
    open_ids = [id for id, case in cases.items() if not is_marked(case, "holdout")] or list(cases)
    groups: dict[str, list[str]] = {}
    for id in sorted(open_ids, key=digest):
        groups.setdefault(dumps(cases[id].get("group")), []).append(id)
    share = math.ceil(SHARE * len(plan.jobs) / len(plan.arms))
    count = max(share, _FEWEST_CASES, min(len(groups), max(_MAX_FOR_GROUPS, 2 * share)))
    chosen = set([id for id in chain.from_iterable(zip_longest(*groups.values())) if id is not None][:count])
    return [job for job in plan.jobs if job.question.id in chosen and job.question.repeat == 0]


def review(suite: LoadedSuite, plan: Plan, reveal: bool) -> list[str]:
    """`plan` is as it stands after the pilot's calls."""
    samples: dict[str, list[Sample]] = {arm: [] for arm in plan.arms}
    for job in pilot_jobs(plan):
        if row := plan.fresh.get(job.key):
            samples[job.arm].append(Sample(job, row, suite.program.judge(row, job.case)))
    extremes = [line for arm, own in samples.items() if own for line in _extremes(arm, own, reveal)]
    return [*extremes, *_projection(suite, plan, samples), *_upsets(suite, plan, samples), ""]


def _extremes(arm: str, samples: Sequence[Sample], reveal: bool) -> Iterator[str]:
    """A result of all or none says more often that the harness is wrong than that the model is."""
    passed, failed = [], []
    for check in samples[0].judgement.outcomes:
        outcomes = {sample.judgement.outcomes[check] for sample in samples} - {"skipped"}
        if outcomes == {"pass"}:
            passed.append(check)
        elif outcomes and "pass" not in outcomes:
            failed.append(check)
    none_clean = all(sample.judgement.findings or sample.judgement.errors for sample in samples)
    if not (passed or failed or none_clean):
        return
    yield printable(f"Pilot · {arm} · read these {plural(len(samples), 'raw answer')} before trusting the numbers")
    yield from (printable(f"  all fail: {check}") for check in failed)
    yield from ["  all fail: no answer is clean"] if none_clean and not failed else ()
    yield from (printable(f"  all pass: {check}") for check in passed)
    for sample in samples[:_MAX_SHOWN]:
        yield from _raw_answer(sample, reveal)
    if len(samples) > _MAX_SHOWN:
        rest = ", ".join(sample.job.question.id for sample in samples[_MAX_SHOWN:])
        yield printable(f"  `grade show ID` prints the others: {rest}")
    yield ""


def _raw_answer(sample: Sample, reveal: bool) -> Iterator[str]:
    job, row, judgement = sample
    facts = [job.question.id, "error" if judgement.errors else judgement.worst or "clean"]
    yield printable("  " + " · ".join(facts + ([f"finish {row['finish']}"] if row.get("finish") else [])))
    if is_marked(job.case, "holdout") and not reveal:
        yield f"    {HIDDEN}"
        return
    text = raw_of(row.get("output")) + (f"\n{dumps(row['tool_calls'])}" if row.get("tool_calls") else "")
    yield from quoted(clip(text, _LONGEST_ANSWER), "    ")


def _projection(suite: LoadedSuite, plan: Plan, samples: dict[str, list[Sample]]) -> Iterator[str]:
    rows: list[list[object]] = [["arm", "answers", "clean", "cut", "per answer", "to go", "the rest"]]
    rest = whole = 0.0
    missing = plan.missing()
    for arm, own in samples.items():
        mean, to_go = mean_cost(plan, arm), sum(job.arm == arm for job in missing)
        clean = sum(not (sample.judgement.findings or sample.judgement.errors) for sample in own)
        cut = sum(sample.row.get("finish") == "length" for sample in own)
        each, projected = ("?", "?") if mean is None else (dollars(mean), dollars(mean * to_go))
        rows.append([arm, len(own), clean, cut, each, to_go, projected])
        rest += (mean or 0) * to_go
        whole += (mean or 0) * sum(job.arm == arm for job in plan.jobs)
    yield from (*table(rows), "")
    if all(samples.values()):
        yield f"Projected cost in full: {dollars(whole)}, with {dollars(rest)} to go. {budget_line(suite, rest)}"
    else:
        yield "The full cost cannot be projected until every arm has an answer."


def _upsets(suite: LoadedSuite, plan: Plan, samples: dict[str, list[Sample]]) -> Iterator[str]:
    marked = [arm for arm in samples if suite.arms[arm].strongest]
    prices = {arm: (_list_price(suite, arm), mean_cost(plan, arm) or 0.0) for arm in samples}
    dearest = [arm for arm in samples if prices[arm] == max(prices.values()) != min(prices.values())]
    favourites = marked or dearest
    for arm in favourites:
        if winners := [other for other in samples if other not in favourites and _beats(samples[other], samples[arm])]:
            yield printable(
                f"warning: the {'strongest' if marked else 'dearest'} arm, {arm}, loses to {', '.join(winners)}. "
                "Harness bugs hit that arm first: look for a token limit, a format or a right answer marked wrong."
            )


def _list_price(suite: LoadedSuite, arm: str) -> float:
    try:
        return pricing_of(suite, arm).charge(Tokens(1000, 1000))
    except MarkschemeError:
        return 0.0


def _beats(one: Sequence[Sample], other: Sequence[Sample]) -> bool:
    """On the cases that both answered: fewer answers of the worst grade in which they differ, or more clean ones."""
    shared = {sample.job.question.id for sample in one} & {sample.job.question.id for sample in other}
    mine, theirs = (
        [sum(s.judgement.worst == grade for s in samples if s.job.question.id in shared) for grade in RANK]
        for samples in (one, other)
    )
    return mine < theirs or sum(mine) < sum(theirs)
