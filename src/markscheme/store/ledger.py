"""Read the ledger: a reservation before each call, and a settlement after it.

The two lines share a `call` id, and nothing rests on their order, so the ledgers of two branches merge as a union.
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.jsonl import jsonl_batches
from markscheme.files.text import read_error
from markscheme.model.answer import Gap, Row, input_of
from markscheme.suite.loaded import LoadedSuite

LEDGER_FORMAT = 1

_BLOCK_BYTES = 2**17
_LINE_START = b'{"format":'


class LedgerEntry(NamedTuple):
    """One attempt at a call: its reservation, overlaid with its settlement if there is one."""

    fields: Row

    @property
    def settled(self) -> bool:
        """Whether the call's cost has been recorded."""
        return "cost" in self.fields

    @property
    def amount(self) -> float:
        """What counts against the cap. A call that was never settled counts at its worst case."""
        if self.settled:
            return float(self.fields["cost"])
        return float(self.fields["reserved"])

    @property
    def answered(self) -> bool:
        """Whether the call ended without an error."""
        return self.settled and not self.fields.get("error")

    def text(self, name: str) -> str:
        """A field as text, which is empty if the field is missing."""
        return str(self.fields.get(name, ""))


def total(entries: Iterable[LedgerEntry]) -> float:
    """The dollars that these calls count against the cap."""
    return math.fsum(entry.amount for entry in entries)


def dollars(amount: float) -> str:
    """An amount of dollars as text, with more decimals the smaller it is."""
    if 0 < amount < 0.000001:
        return "under $0.000001"
    if amount >= 100:
        decimals = 2
    elif amount >= 0.01:
        decimals = 4
    else:
        decimals = 6
    whole, _, part = f"{amount:,.{decimals}f}".partition(".")
    return f"${whole}.{part.rstrip('0'):0<2}"


def is_amount(value: Any) -> bool:
    """Whether the value is a number that can be a cost or a duration."""
    return type(value) in (int, float) and 0 <= value < 1e15


def read_ledger(path: str | None, warnings: list[Diagnostic]) -> dict[str, LedgerEntry]:
    """The ledger's entries by call id. Raises MarkschemeError if a line makes the total unknown."""
    entries: dict[str, LedgerEntry] = {}
    for call, row in _read_rows(path, warnings):
        entries[call] = _with_row(entries.get(call), row)
    return entries


class Spending(NamedTuple):
    """What a run needs of the ledger, which takes far less memory than its entries. Both are by call id."""

    amounts: dict[str, float]
    """What each call counts against the cap."""
    unsettled: dict[str, LedgerEntry]


def read_spending(path: str | None, warnings: list[Diagnostic]) -> Spending:
    """What the ledger's calls cost. Raises as `read_ledger` does."""
    costs: dict[str, float] = {}
    reservations: dict[str, Row] = {}
    for call, row in _read_rows(path, warnings):
        if "cost" in row:
            costs[call] = row["cost"]
            reservations.pop(call, None)
        elif call in reservations:
            reservations[call] = row | reservations[call]
        elif call not in costs:
            reservations[call] = row
    unsettled = {call: LedgerEntry(row) for call, row in reservations.items()}
    costs.update((call, entry.amount) for call, entry in unsettled.items())
    return Spending(costs, unsettled)


def _with_row(entry: LedgerEntry | None, row: Row) -> LedgerEntry:
    """The entry with another of its lines. A settlement's fields win, whichever line comes first."""
    if entry is None:
        return LedgerEntry(row)
    if "cost" in row:
        return LedgerEntry(entry.fields | row)
    return LedgerEntry(row | entry.fields)


def _read_rows(path: str | None, warnings: list[Diagnostic], *, tolerant: bool = False) -> Iterator[tuple[str, Row]]:
    """The call id and row of each sound line. Unless `tolerant`, raises at the end if any other is not merely torn."""
    if not (path and os.path.isfile(path)):
        return
    errors = []
    try:
        with open(path, "rb") as file, open(path, "rb") as texts:
            numbered_texts = enumerate(texts, 1)  # read only as far as the last line that does not parse
            for batch in jsonl_batches(file, path):
                for line, row in zip(batch.lines, batch.rows, strict=True):
                    if isinstance(row, dict):
                        if problem := _find_error(row, path, line):
                            errors.append(problem)
                        else:
                            yield str(row.get("call") or f"line {line}"), row
                    elif _is_torn(next(text for number, text in numbered_texts if number == line)):
                        hint = "a run was stopped while it wrote; the cap still holds"
                        warnings.append(Diagnostic("this line is torn, and was left out", hint, path, line))
                    else:
                        errors.append(row)
    except OSError as error:
        raise read_error(path, error) from None
    if errors and not tolerant:
        raise MarkschemeError(*errors[:20])


def _is_torn(text: bytes) -> bool:
    """Whether an unreadable line was half written when a run stopped, and so can safely be left out."""
    # A torn reservation was never sent, and a torn settlement leaves its reservation standing.
    # A merge can move either away from the end of the file.
    is_start_of_one = text.startswith(_LINE_START) and text.count(_LINE_START) == 1 and text.rstrip()[-1:] != b"}"
    return is_start_of_one or not (text.endswith(b"\n") or text.startswith(b">>>>>>>") or b"\r{" in text)


def _find_error(row: Row, path: str, line: int) -> Diagnostic | None:
    """The error in a line whose amount cannot be trusted, if there is one."""
    if type(version := row.get("format")) is int and version > LEDGER_FORMAT:
        return Diagnostic(f"this ledger line has format {version}", "upgrade markscheme", path, line)
    if not is_amount(row.get("cost", row.get("reserved"))):
        hint = "give it `cost` or `reserved`, in dollars from 0 up, or restore the line from version control"
        return Diagnostic("this ledger line has no amount, so the spend is unknown", hint, path, line)
    return None


_LATER_REPEAT = re.compile(rb'"repeat": ?[1-9]')


def owed_repeats(suite: LoadedSuite, arms: Collection[str], ids: Collection[str]) -> Iterator[Gap]:
    """The repeats after the first, of today's requests, whose call failed or never ended.

    A retry may have answered them since.
    """
    live = {name for name in arms if name in suite.arms and suite.arms[name].provider}
    if not (live and suite.cases and suite.ledger and os.path.isfile(suite.ledger)):
        return
    if not _has_later_repeats(suite.ledger):
        return

    for entry in _unfinished_calls(suite):
        id, arm, repeat = entry.text("id"), entry.text("arm"), entry.fields.get("repeat")
        if not (type(repeat) is int and repeat > 0 and arm in live and id in suite.cases and (not ids or id in ids)):
            continue
        if entry.text("request") == suite.requests.request(arm, input_of(suite.cases[id])).fingerprint:
            yield Gap(id, arm, repeat, "the call failed" if entry.fields.get("error") else "the run was cut short")


def _has_later_repeats(path: str) -> bool:
    """Whether the ledger may have a repeat after the first. Searching its bytes is far quicker than parsing them."""
    return any(map(_LATER_REPEAT.search, _blocks(path)))


def may_have_unsettled_calls(path: str | None) -> bool:
    """Whether a reservation may lack its settlement. The lines of each kind are counted, and none is parsed."""
    if not (path and os.path.isfile(path)):
        return False
    lines = reservations = settlements = 0
    for block in _blocks(path):
        lines += block.count(b"\n") + (not block.endswith(b"\n"))
        reservations += block.count(b'"kind":"reserve"')
        settlements += block.count(b'"kind":"settle"')
    return not reservations == settlements == lines / 2


def _blocks(path: str) -> Iterator[bytes]:
    """The ledger's bytes, some whole lines at a time."""
    try:
        with open(path, "rb") as file:
            while lines := file.read(_BLOCK_BYTES) + file.readline():
                yield lines
    except OSError as error:
        raise read_error(path, error) from None


def _unfinished_calls(suite: LoadedSuite) -> Iterable[LedgerEntry]:
    """The calls of later repeats that may have left no answer."""
    # A loop can be cut short between two calls that both went well.
    looping = {name for name, arm in suite.arms.items() if arm.loops}
    entries: dict[str, LedgerEntry] = {}
    finished = set()
    for call, row in _read_rows(suite.ledger, [], tolerant=True):
        if row.get("repeat") == 0 or (call in finished and "cost" not in row):
            continue
        entry = entries[call] = _with_row(entries.get(call), row)
        if entry.answered and "arm" in entry.fields and entry.text("arm") not in looping:
            del entries[call]
            finished.add(call)
    return entries.values()
