"""Sum the ledger, and reconcile it with the stored answers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, did_you_mean, fault, plural, printable
from markscheme.model.answer import Row
from markscheme.report.terminal import table
from markscheme.runner.budget import rounded
from markscheme.runner.client import cost_of_call
from markscheme.runner.pricing import cap_of
from markscheme.store.ledger import LEDGER_FORMAT, LedgerEntry, dollars, read_ledger, total
from markscheme.store.reader import stored_rows
from markscheme.store.responses import get_nested
from markscheme.suite.cases import is_marked
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

_MAX_LISTED = 20


class Sum(NamedTuple):
    arm: str
    day: str
    calls: int
    answered: int
    failed: int
    unsettled: int
    input_tokens: int
    output_tokens: int
    cost: float


class Remark(NamedTuple):
    id: str
    arm: str
    message: str


class LedgerSummary(NamedTuple):
    sums: list[Sum]
    spent: float
    """By every arm, whichever were chosen."""
    cap: float | None
    at_worst_case: float
    """The part of the sums that is no known cost, but the most that a call could have cost."""
    matched: int
    from_elsewhere: int
    """Stored answers that `grade run` did not fetch."""
    failed: list[Remark]
    """Calls that failed, and have not succeeded since."""
    mismatches: list[Remark]
    warnings: list[Diagnostic]


def summarise_ledger(suite: LoadedSuite, arms: Collection[str] = (), reveal: bool = False) -> LedgerSummary:
    warnings: list[Diagnostic] = []
    everything = read_ledger(suite.ledger, warnings)
    known = {*suite.arms, *(entry.text("arm") for entry in everything.values())}
    if unknown := [arm for arm in arms if arm not in known]:
        hint = did_you_mean(unknown[0], known, f"the arms are: {', '.join(sorted(known)) or 'none yet'}")
        raise fault(f"there is no arm {unknown[0]!r}", hint, suite.label)
    entries = {call: entry for call, entry in everything.items() if not arms or entry.text("arm") in arms}
    rows = [row for row in stored_rows(suite) if not arms or str(row.get("arm")) in arms]
    fetched = {str(row["call"]): row for row in rows if _was_fetched(row)}
    return LedgerSummary(
        _sums(entries.values()),
        rounded(total(everything.values())),
        cap_of(suite),
        rounded(total(entry for entry in entries.values() if not entry.settled or entry.fields.get("estimated"))),
        len(fetched.keys() & entries.keys()),
        sum(not _was_fetched(row) for row in rows),
        list(_still_failed(suite, entries.values(), reveal)),
        list(_mismatches(entries, fetched)),
        warnings,
    )


def _was_fetched(row: Row) -> bool:
    return "call" in row and "imported" not in row


def _sums(entries: Collection[LedgerEntry]) -> list[Sum]:
    groups: dict[tuple[str, str], list[LedgerEntry]] = {}
    for entry in entries:
        groups.setdefault((entry.text("arm"), entry.text("time")[:10]), []).append(entry)
    return [_sum(arm, day, groups[arm, day]) for arm, day in sorted(groups)]


def _sum(arm: str, day: str, entries: Sequence[LedgerEntry]) -> Sum:
    answered, settled = sum(entry.answered for entry in entries), sum(entry.settled for entry in entries)
    input, output = (
        sum(count for entry in entries if type(count := get_nested(entry.fields, "usage", name)) is int)
        for name in ("input_tokens", "output_tokens")
    )
    calls = len(entries)
    return Sum(arm, day, calls, answered, settled - answered, calls - settled, input, output, rounded(total(entries)))


def _still_failed(suite: LoadedSuite, entries: Collection[LedgerEntry], reveal: bool) -> Iterator[Remark]:
    settled = sorted((entry for entry in entries if entry.settled), key=lambda entry: entry.text("time"))
    latest = {(entry.text("arm"), entry.text("id"), entry.text("repeat")): entry for entry in settled}
    for (arm, id, _), entry in sorted(latest.items()):
        case = (suite.cases or {}).get(id)
        if case and not entry.answered:
            yield Remark(id, arm, HIDDEN if is_marked(case, "holdout") and not reveal else entry.text("error"))


def _mismatches(entries: dict[str, LedgerEntry], fetched: dict[str, Row]) -> Iterator[Remark]:
    for call, entry in entries.items():
        row, where = fetched.get(call), (entry.text("id"), entry.text("arm"))
        if row is None and entry.answered and "call" in entry.fields:
            yield Remark(*where, f"the ledger shows an answer for {dollars(entry.amount)}, which is not in the store")
        elif row and entry.settled and not math.isclose(cost := cost_of_call(row) or 0, entry.amount, abs_tol=1e-9):
            yield Remark(*where, f"the answer says {dollars(cost)}, and the ledger {dollars(entry.amount)}")
    for call, row in fetched.items():
        if call not in entries:
            yield Remark(str(row.get("id")), str(row.get("arm")), "this answer's call is not in the ledger")


def as_json(suite: str, accounts: LedgerSummary) -> dict[str, Any]:
    fields = {name: value for name, value in accounts._asdict().items() if name != "warnings"}
    lists = {name: [item._asdict() for item in value] for name, value in fields.items() if type(value) is list}
    return {"format": LEDGER_FORMAT, "suite": suite, **fields, **lists}


def as_lines(accounts: LedgerSummary) -> Iterator[str]:
    if accounts.sums:
        heading = ["arm", "day", "calls", "answered", "failed", "unsettled", "tokens in", "tokens out", "cost"]
        yield from (*table([heading, *([*one[:-1], dollars(one.cost)] for one in _with_totals(accounts.sums))]), "")
    else:
        yield "The ledger holds no calls."
    yield from _listed("failed, and the next run asks again", accounts.failed)
    yield from _listed("did not reconcile; restore the lost lines from version control", accounts.mismatches)
    left = "" if accounts.cap is None else dollars(max(0.0, accounts.cap - accounts.spent))
    yield f"{dollars(accounts.spent)} spent" + (
        f" of the {dollars(accounts.cap or 0)} cap; {left} left" if left else ""
    )
    if accounts.at_worst_case:
        yield f"{dollars(accounts.at_worst_case)} of that is the worst case of calls whose cost is not known"
    if accounts.from_elsewhere:
        yield f"{plural(accounts.from_elsewhere, 'stored answer')} came from elsewhere, at no cost here"
    if accounts.sums and not accounts.mismatches:
        yield f"The ledger reconciles with the store: {plural(accounts.matched, 'answer')}, each with its call"


def _with_totals(sums: Sequence[Sum]) -> Iterator[Sum]:
    def added(arm: str, day: str, parts: Sequence[Sum]) -> Sum:
        return Sum._make([arm, day, *map(sum, list(zip(*parts, strict=True))[2:])])

    arms = dict.fromkeys(one.arm for one in sums)
    for arm in arms:
        own = [one for one in sums if one.arm == arm]
        yield from (*own, added(arm, "all", own)) if own[1:] else own
    if len(arms) > 1:
        yield added("total", "", sums)


def _listed(what: str, read_diagnostics: Sequence[Remark]) -> Iterator[str]:
    if read_diagnostics:
        yield f"{plural(len(read_diagnostics), 'call')} {what}:"
        yield from (printable(f"  {' · '.join(remark)}") for remark in read_diagnostics[:_MAX_LISTED])
        yield from [f"  … and {len(read_diagnostics) - _MAX_LISTED:,} more; --format json lists all"] * (
            len(read_diagnostics) > _MAX_LISTED
        )
        yield ""
