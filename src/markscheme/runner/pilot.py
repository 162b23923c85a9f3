"""`grade run --pilot`: choose a small share of the work, and show what to read before paying for the rest."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, escape_unprintable, plural
from markscheme.model.answer import Row, raw_of, was_stopped_early
from markscheme.model.finding import RANK, Judgement
from markscheme.model.json_text import dumps
from markscheme.report.terminal import clip, table
from markscheme.runner.dry_run import format_spending, mean_cost, quote_lines
from markscheme.runner.plan import Job, Plan
from markscheme.runner.pricing import TYPICAL_CALL, resolve_pricing
from markscheme.store.ledger import dollars
from markscheme.suite.cases import has_flag
from markscheme.suite.digests import digest
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

_PILOT_SHARE = 0.05
_MIN_CASES = 3
_MAX_CASES_TO_COVER_GROUPS = 10
_MAX_SHOWN = 10
_MAX_ANSWER_LENGTH = 2000


class _Sample(NamedTuple):
    """One graded answer of the pilot."""

    job: Job
    row: Row
    judgement: Judgement

    @property
    def is_clean(self) -> bool:
        """Whether the answer has neither a finding nor an error."""
        return not (self.judgement.findings or self.judgement.errors)


def choose_pilot_jobs(plan: Plan) -> list[Job]:
    """Return the pilot's jobs: the same cases for every arm and on every run, taken from each group in turn.

    Held-out cases are used only when there are no others.
    """
    cases = {job.case_id: job.case for job in plan.jobs}
    eligible = [id for id, case in cases.items() if not has_flag(case, "holdout")] or list(cases)
    groups: dict[str, list[str]] = {}
    for id in sorted(eligible, key=digest):
        groups.setdefault(dumps(cases[id].get("group")), []).append(id)
    in_turn = [id for id in chain.from_iterable(zip_longest(*groups.values())) if id is not None]

    share = math.ceil(_PILOT_SHARE * len(plan.jobs) / len(plan.arms))
    one_for_each_group = min(len(groups), max(_MAX_CASES_TO_COVER_GROUPS, 2 * share))
    chosen = set(in_turn[: max(share, _MIN_CASES, one_for_each_group)])
    return [job for job in plan.jobs if job.case_id in chosen and job.repeat == 0]


def format_pilot_review(suite: LoadedSuite, plan: Plan, reveal: bool) -> list[str]:
    """Return the lines to print after a pilot. `plan` must be built after its calls."""
    samples: dict[str, list[_Sample]] = {arm: [] for arm in plan.arms}
    for job in choose_pilot_jobs(plan):
        if row := plan.fresh.get(job.key):
            samples[job.arm].append(_Sample(job, row, suite.program.judge(row, job.case)))
    lines: list[str] = []
    for arm, arm_samples in samples.items():
        if arm_samples:
            lines += _format_uniform_results(arm, arm_samples, reveal)
    lines += _format_projection(suite, plan, samples)
    lines += _warn_if_best_arm_loses(suite, plan, samples)
    return [*lines, ""]


def _format_uniform_results(arm: str, samples: Sequence[_Sample], reveal: bool) -> Iterator[str]:
    """Show the raw answers if a check passes all or fails all, which more often means a wrong harness than model."""
    all_pass, all_fail = [], []
    for check in samples[0].judgement.outcomes:
        outcomes = {sample.judgement.outcomes[check] for sample in samples} - {"skipped"}
        if outcomes == {"pass"}:
            all_pass.append(check)
        elif outcomes and "pass" not in outcomes:
            all_fail.append(check)
    if not all_fail and not any(sample.is_clean for sample in samples):
        all_fail.append("no answer is clean")
    if not (all_pass or all_fail):
        return
    yield escape_unprintable(
        f"Pilot · {arm} · read these {plural(len(samples), 'raw answer')} before trusting the numbers"
    )
    yield from (escape_unprintable(f"  all fail: {check}") for check in all_fail)
    yield from (escape_unprintable(f"  all pass: {check}") for check in all_pass)
    for sample in samples[:_MAX_SHOWN]:
        yield from _format_raw_answer(sample, reveal)
    if len(samples) > _MAX_SHOWN:
        rest = ", ".join(sample.job.case_id for sample in samples[_MAX_SHOWN:])
        yield escape_unprintable(f"  `grade show ID` prints the others: {rest}")
    yield ""


def _format_raw_answer(sample: _Sample, reveal: bool) -> Iterator[str]:
    job, row, judgement = sample
    result = judgement.worst or "clean"
    if judgement.errors:
        result = "error"
    heading = f"  {job.case_id} · {result}"
    if row.get("finish"):
        heading += f" · finish {row['finish']}"
    yield escape_unprintable(heading)
    if has_flag(job.case, "holdout") and not reveal:
        yield f"    {HIDDEN}"
        return
    text = raw_of(row.get("output"))
    if row.get("tool_calls"):
        text += f"\n{dumps(row['tool_calls'])}"
    yield from quote_lines(clip(text, _MAX_ANSWER_LENGTH), "    ")


def _format_projection(suite: LoadedSuite, plan: Plan, samples: dict[str, list[_Sample]]) -> Iterator[str]:
    rows: list[list[object]] = [["arm", "answers", "clean", "cut", "per answer", "to go", "the rest"]]
    remaining_cost = full_cost = 0.0
    missing = plan.missing()
    for arm, arm_samples in samples.items():
        to_go = sum(job.arm == arm for job in missing)
        clean = sum(sample.is_clean for sample in arm_samples)
        cut = sum(was_stopped_early(sample.row) for sample in arm_samples)
        per_answer = projected = "?"
        if (mean := mean_cost(plan, arm)) is not None:
            per_answer, projected = dollars(mean), dollars(mean * to_go)
            remaining_cost += mean * to_go
            full_cost += mean * sum(job.arm == arm for job in plan.jobs)
        rows.append([arm, len(arm_samples), clean, cut, per_answer, to_go, projected])
    yield from table(rows)
    yield ""
    if all(samples.values()):
        spending = format_spending(suite, remaining_cost)
        yield f"Projected cost in full: {dollars(full_cost)}, with {dollars(remaining_cost)} to go. {spending}"
    else:
        yield "The full cost cannot be projected until every arm has an answer."


def _warn_if_best_arm_loses(suite: LoadedSuite, plan: Plan, samples: dict[str, list[_Sample]]) -> Iterator[str]:
    """Warn when an arm beats the one expected to win: that marked `strongest`, or else the most expensive."""
    expected_best = [arm for arm in samples if suite.arms[arm].strongest]
    why_expected = "strongest"
    if not expected_best:
        expected_best = _find_most_expensive_arms(suite, plan)
        why_expected = "dearest"
    others = [arm for arm in samples if arm not in expected_best]
    for arm in expected_best:
        if winners := [other for other in others if _beats(samples[other], samples[arm])]:
            yield escape_unprintable(
                f"warning: the {why_expected} arm, {arm}, loses to {', '.join(winners)}. "
                "Harness bugs hit that arm first: look for a token limit, a format or a right answer marked wrong."
            )


def _find_most_expensive_arms(suite: LoadedSuite, plan: Plan) -> list[str]:
    """Return the arms with the highest price and then mean cost, or none if all arms cost the same."""
    prices = {arm: (_price_of_typical_call(suite, arm), mean_cost(plan, arm) or 0.0) for arm in plan.arms}
    highest = max(prices.values())
    if highest == min(prices.values()):
        return []
    return [arm for arm, price in prices.items() if price == highest]


def _price_of_typical_call(suite: LoadedSuite, arm: str) -> float:
    try:
        return resolve_pricing(suite, arm).charge(TYPICAL_CALL)
    except MarkschemeError:
        return 0.0


def _beats(first: Sequence[_Sample], second: Sequence[_Sample]) -> bool:
    """Whether `first` does better on the cases that both answered.

    It does if it has fewer answers of the worst grade in which the two differ, or more clean ones.
    """
    shared = {sample.job.case_id for sample in first} & {sample.job.case_id for sample in second}

    def count_by_grade(samples: Sequence[_Sample]) -> list[int]:
        grades = [sample.judgement.worst for sample in samples if sample.job.case_id in shared]
        return [grades.count(grade) for grade in RANK]

    first_counts, second_counts = count_by_grade(first), count_by_grade(second)
    return first_counts < second_counts or sum(first_counts) < sum(second_counts)
