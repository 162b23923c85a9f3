"""Read the ledger: a reservation before each call, and a settlement after it.

The two lines share a `call` id, and nothing rests on their order, so the ledgers of two branches merge as a union.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.documents import Row
from markscheme.files.jsonl import jsonl_batches
from markscheme.files.text import unreadable

LEDGER_FORMAT = 1

_LINE_START = b'{"format":'


class Entry(NamedTuple):
    """One attempt at a call: its reservation, overlaid with its settlement if there is one."""

    fields: Row

    @property
    def settled(self) -> bool:
        return "cost" in self.fields

    @property
    def amount(self) -> float:
        """What counts against the cap. A call that was never settled counts at its worst case."""
        return float(self.fields["cost" if self.settled else "reserved"])

    @property
    def answered(self) -> bool:
        return self.settled and not self.fields.get("error")

    def text(self, name: str) -> str:
        return str(self.fields.get(name, ""))


def total(entries: Iterable[Entry]) -> float:
    return math.fsum(entry.amount for entry in entries)


def dollars(amount: float) -> str:
    if 0 < amount < 0.000001:
        return "under $0.000001"
    whole, _, part = f"{amount:,.{2 if amount >= 100 else 4 if amount >= 0.01 else 6}f}".partition(".")
    return f"${whole}.{part.rstrip('0'):0<2}"


def is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e15


def read_ledger(path: str | None, warnings: list[Diagnostic], *, tolerant: bool = False) -> dict[str, Entry]:
    """By call id. Unless `tolerant`, raises MarkschemeError if a line leaves the sum in doubt."""
    entries: dict[str, Entry] = {}
    faults = []
    for line, row in _lines(path) if path and os.path.isfile(path) else ():
        assert path
        if row is None:
            hint = "a run was stopped while it wrote; the cap still holds"
            warnings.append(Diagnostic("this line is torn, and was left out", hint, path, line))
        elif problem := row if isinstance(row, Diagnostic) else _problem(row, path, line):
            faults.append(problem)
        elif isinstance(row, dict):
            call = str(row.get("call") or f"line {line}")
            known = entries[call].fields if call in entries else {}
            entries[call] = Entry({**known, **row} if "cost" in row else {**row, **known})
    if faults and not tolerant:
        raise MarkschemeError(*faults[:20])
    return entries


def _lines(path: str) -> list[tuple[int, Row | Diagnostic | None]]:
    """Each line's number and row, which is None for a torn one."""
    try:
        with open(path, "rb") as file:
            rows = [pair for batch in jsonl_batches(file, path) for pair in zip(batch.lines, batch.rows, strict=True)]
            file.seek(0)
            texts = file.readlines() if any(isinstance(row, Diagnostic) for _, row in rows) else []
    except OSError as error:
        raise unreadable(path, error) from None
    return [(line, None if isinstance(row, Diagnostic) and _is_torn(texts[line - 1]) else row) for line, row in rows]


def _is_torn(text: bytes) -> bool:
    # A torn reservation was never sent, and a torn settlement leaves its reservation standing.
    # A merge can move either away from the end of the file.
    is_start_of_one = text.startswith(_LINE_START) and text.count(_LINE_START) == 1 and text.rstrip()[-1:] != b"}"
    return is_start_of_one or not (text.endswith(b"\n") or text.startswith(b">>>>>>>") or b"\r{" in text)


def _problem(row: Row, path: str, line: int) -> Diagnostic | None:
    if type(version := row.get("format")) is int and version > LEDGER_FORMAT:
        return Diagnostic(f"this ledger line has format {version}", "upgrade markscheme", path, line)
    if not is_amount(row.get("cost", row.get("reserved"))):
        hint = "give it `cost` or `reserved`, in dollars from 0 up, or restore the line from version control"
        return Diagnostic("this ledger line has no amount, so the spend is unknown", hint, path, line)
    return None
