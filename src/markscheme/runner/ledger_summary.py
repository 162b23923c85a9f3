"""`grade ledger`: sum the ledger, and reconcile it with the stored answers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, did_you_mean, escape_unprintable, plural, user_error
from markscheme.model.answer import Row
from markscheme.report.terminal import table
from markscheme.runner.pricing import get_cap
from markscheme.runner.spending_cap import round_dollars
from markscheme.runner.unrecorded_calls import cost_of_call, find_unrecorded_calls, was_fetched
from markscheme.store.ledger import LEDGER_FORMAT, LedgerEntry, dollars, read_ledger, total
from markscheme.store.reader import stored_rows
from markscheme.store.responses import get_nested
from markscheme.suite.cases import has_flag
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

_MAX_LISTED = 20


class CallTotals(NamedTuple):
    """The calls, tokens and cost of one arm on one day."""

    arm: str
    day: str
    calls: int
    answered: int
    failed: int
    unsettled: int
    input_tokens: int
    output_tokens: int
    cost: float


class CallProblem(NamedTuple):
    """A call that failed, or on which the ledger and the store disagree."""

    id: str
    arm: str
    message: str


class LedgerSummary(NamedTuple):
    """Everything that `grade ledger` reports. The field names are the keys of its JSON."""

    sums: list[CallTotals]
    spent: float
    """The dollars spent by all arms, even when only some were selected."""
    cap: float | None
    at_worst_case: float
    """The dollars in `sums` that are a call's worst case, because its real cost is not known."""
    matched: int
    """The number of stored answers whose call is in the ledger."""
    from_elsewhere: int
    """The number of stored answers that `grade run` did not fetch."""
    failed: list[CallProblem]
    """Calls that failed, and have not succeeded since."""
    mismatches: list[CallProblem]
    warnings: list[Diagnostic]


def summarise_ledger(suite: LoadedSuite, arms: Collection[str] = (), reveal: bool = False) -> LedgerSummary:
    """Return the summary of the named arms, or of all. Raises MarkschemeError for an unknown arm."""
    warnings: list[Diagnostic] = []
    all_entries = read_ledger(suite.ledger, warnings)
    known = {*suite.arms, *(entry.text("arm") for entry in all_entries.values())}
    if unknown := [arm for arm in arms if arm not in known]:
        hint = did_you_mean(unknown[0], known, f"the arms are: {', '.join(sorted(known)) or 'none yet'}")
        raise user_error(f"there is no arm {unknown[0]!r}", hint, suite.label)
    entries = {call_id: entry for call_id, entry in all_entries.items() if not arms or entry.text("arm") in arms}
    rows = [row for row in stored_rows(suite) if not arms or str(row.get("arm")) in arms]
    fetched = {str(row["call"]): row for row in rows if was_fetched(row)}
    estimated = [entry for entry in entries.values() if not entry.settled or entry.fields.get("estimated")]
    unrecorded = find_unrecorded_calls(suite, all_entries, warnings)
    return LedgerSummary(
        sums=_sum_by_arm_and_day(entries.values()),
        spent=round_dollars(total([*all_entries.values(), *unrecorded])),
        cap=get_cap(suite.config),
        at_worst_case=round_dollars(total(estimated)),
        matched=len(fetched.keys() & entries.keys()),
        from_elsewhere=sum(not was_fetched(row) for row in rows),
        failed=list(_find_failed_calls(suite, entries.values(), reveal)),
        mismatches=list(_find_mismatches(entries, fetched)),
        warnings=warnings,
    )


def _sum_by_arm_and_day(entries: Collection[LedgerEntry]) -> list[CallTotals]:
    groups: dict[tuple[str, str], list[LedgerEntry]] = {}
    for entry in entries:
        day = entry.text("time")[: len("YYYY-MM-DD")]
        groups.setdefault((entry.text("arm"), day), []).append(entry)
    return [_sum_entries(arm, day, groups[arm, day]) for arm, day in sorted(groups)]


def _sum_entries(arm: str, day: str, entries: Sequence[LedgerEntry]) -> CallTotals:
    answered = sum(entry.answered for entry in entries)
    settled = sum(entry.settled for entry in entries)
    return CallTotals(
        arm=arm,
        day=day,
        calls=len(entries),
        answered=answered,
        failed=settled - answered,
        unsettled=len(entries) - settled,
        input_tokens=_sum_tokens(entries, "input_tokens"),
        output_tokens=_sum_tokens(entries, "output_tokens"),
        cost=round_dollars(total(entries)),
    )


def _sum_tokens(entries: Sequence[LedgerEntry], name: str) -> int:
    counts = (get_nested(entry.fields, "usage", name) for entry in entries)
    return sum(count for count in counts if type(count) is int)


def _find_failed_calls(suite: LoadedSuite, entries: Collection[LedgerEntry], reveal: bool) -> Iterator[CallProblem]:
    settled = sorted((entry for entry in entries if entry.settled), key=lambda entry: entry.text("time"))
    latest = {(entry.text("arm"), entry.text("id"), entry.text("repeat")): entry for entry in settled}
    for (arm, id, _), entry in sorted(latest.items()):
        case = (suite.cases or {}).get(id)
        if not case or entry.answered:
            continue
        if has_flag(case, "holdout") and not reveal:
            yield CallProblem(id, arm, HIDDEN)
        else:
            yield CallProblem(id, arm, entry.text("error"))


def _find_mismatches(entries: dict[str, LedgerEntry], fetched: dict[str, Row]) -> Iterator[CallProblem]:
    for call_id, entry in entries.items():
        if message := _describe_mismatch(entry, fetched.get(call_id)):
            yield CallProblem(entry.text("id"), entry.text("arm"), message)
    for call_id, row in fetched.items():
        if call_id not in entries:
            yield CallProblem(str(row.get("id")), str(row.get("arm")), "this answer's call is not in the ledger")


def _describe_mismatch(entry: LedgerEntry, row: Row | None) -> str | None:
    if row is None:
        if entry.answered and "call" in entry.fields:
            return f"the ledger shows an answer for {dollars(entry.amount)}, which is not in the store"
        return None
    cost = cost_of_call(row) or 0
    if entry.settled and not math.isclose(cost, entry.amount, abs_tol=1e-9):
        return f"the answer says {dollars(cost)}, and the ledger {dollars(entry.amount)}"
    return None


def ledger_to_json(suite_label: str, summary: LedgerSummary) -> dict[str, Any]:
    """Return the summary as the data of `grade ledger --format json`."""
    data = {"format": LEDGER_FORMAT, "suite": suite_label, **summary._asdict()}
    del data["warnings"]
    for name in ("sums", "failed", "mismatches"):
        data[name] = [record._asdict() for record in data[name]]
    return data


def format_ledger(summary: LedgerSummary) -> Iterator[str]:
    """Yield the summary as lines of text."""
    if summary.sums:
        yield from _format_totals(summary.sums)
        yield ""
    else:
        yield "The ledger holds no calls."
    yield from _format_problems("failed, and the next run asks again", summary.failed)
    yield from _format_problems("did not reconcile; restore the lost lines from version control", summary.mismatches)
    if summary.cap is None:
        yield f"{dollars(summary.spent)} spent"
    else:
        left = max(0.0, summary.cap - summary.spent)
        yield f"{dollars(summary.spent)} spent of the {dollars(summary.cap)} cap; {dollars(left)} left"
    if summary.at_worst_case:
        yield f"{dollars(summary.at_worst_case)} of that is the worst case of calls whose cost is not known"
    if summary.from_elsewhere:
        yield f"{plural(summary.from_elsewhere, 'stored answer')} came from elsewhere, at no cost here"
    if summary.sums and not summary.mismatches:
        yield f"The ledger reconciles with the store: {plural(summary.matched, 'answer')}, each with its call"


def _format_totals(sums: Sequence[CallTotals]) -> Iterator[str]:
    rows: list[list[object]] = [
        ["arm", "day", "calls", "answered", "failed", "unsettled", "tokens in", "tokens out", "cost"]
    ]
    for *cells, cost in _with_subtotals(sums):
        rows.append([*cells, dollars(cost)])
    yield from table(rows)


def _with_subtotals(sums: Sequence[CallTotals]) -> Iterator[CallTotals]:
    arms = dict.fromkeys(totals.arm for totals in sums)
    for arm in arms:
        days = [totals for totals in sums if totals.arm == arm]
        yield from days
        if len(days) > 1:
            yield _add_totals(arm, "all", days)
    if len(arms) > 1:
        yield _add_totals("total", "", sums)


def _add_totals(arm: str, day: str, parts: Sequence[CallTotals]) -> CallTotals:
    numeric_fields = [name for name in CallTotals._fields if name not in ("arm", "day")]
    return CallTotals(arm, day, **{name: sum(getattr(part, name) for part in parts) for name in numeric_fields})


def _format_problems(heading: str, problems: Sequence[CallProblem]) -> Iterator[str]:
    if not problems:
        return
    yield f"{plural(len(problems), 'call')} {heading}:"
    for problem in problems[:_MAX_LISTED]:
        yield escape_unprintable(f"  {problem.id} · {problem.arm} · {problem.message}")
    if len(problems) > _MAX_LISTED:
        yield f"  … and {len(problems) - _MAX_LISTED:,} more; --format json lists all"
    yield ""
