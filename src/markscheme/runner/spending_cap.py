"""Enforce the spending cap, and write the ledger that records it.

No call is sent until its worst-case cost fits under the cap and is reserved on disk.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from typing import NamedTuple

from markscheme.model.answer import Row
from markscheme.store.journal import Journal, now
from markscheme.store.ledger import LEDGER_FORMAT, LedgerEntry

_DECIMAL_PLACES = 12
_UNITS_IN_A_DOLLAR: int = 10**_DECIMAL_PLACES
_LABEL_FIELDS = ("call", "arm", "id", "repeat", "request", "target", "model", "via")


class Reservation(NamedTuple):
    """Dollars set aside for one call until its real cost is known."""

    label: Row
    """The fields that identify the call in both of its ledger lines."""
    amount: float

    @classmethod
    def from_ledger(cls, entry: LedgerEntry) -> Reservation:
        """Rebuild the reservation that a ledger entry records."""
        return cls({name: entry.fields[name] for name in _LABEL_FIELDS if name in entry.fields}, entry.amount)

    @property
    def call_id(self) -> str:
        """The id that links the reservation, its settlement and the stored answer."""
        return str(self.label["call"])


class CapReached(Exception):
    """The next call could cost `needed` dollars, which is more than the cap has left."""

    def __init__(self, needed: float) -> None:
        self.needed = needed


def round_dollars(amount: float) -> float:
    """Round an amount to the ledger's precision."""
    return round(amount, _DECIMAL_PLACES)


def _exact(amount: float) -> int:
    """Return an amount as a whole number of the ledger's last decimal place, so that sums are exact."""
    return int(f"{amount:.{_DECIMAL_PLACES}f}".replace(".", ""))


class SpendingCap:
    """Keeps the money spent and reserved at or under `limit` dollars. Safe to share between threads."""

    def __init__(self, ledger: Journal, limit: float | None, spent: Iterable[float]) -> None:
        self.limit = limit
        self._ledger = ledger
        self._spent = sum(map(_exact, spent))
        self._spent_before_run = self._spent
        self._reserved: dict[str, int] = {}
        self._changed = threading.Condition()

    @property
    def spent(self) -> float:
        """The dollars spent over the ledger's whole life, without the calls in flight."""
        return self._spent / _UNITS_IN_A_DOLLAR

    @property
    def spent_this_run(self) -> float:
        """The dollars that this run has spent, without the calls in flight."""
        return (self._spent - self._spent_before_run) / _UNITS_IN_A_DOLLAR

    def reserve(self, label: Row, amount: float, halt: threading.Event) -> Reservation | None:
        """Set `amount` aside for one call and write that to the ledger. Return None if `halt` is set first.

        If the amount does not fit, this waits for the calls in flight, which may cost less than they reserved.
        It raises CapReached once none is left.
        """
        reservation = Reservation({"call": os.urandom(8).hex(), **label}, round_dollars(amount))
        with self._changed:
            while not halt.is_set() and not self._fits(_exact(amount)):
                if not self._reserved:
                    raise CapReached(amount)
                self._changed.wait()
            if halt.is_set():
                return None
            self._reserved[reservation.call_id] = _exact(amount)
        try:
            self._write("reserve", reservation, {"reserved": reservation.amount})
        except BaseException:
            self._release(reservation, 0.0)
            raise
        return reservation

    def settle(self, reservation: Reservation, cost: float, details: Row) -> None:
        """Write a call's real cost to the ledger, and free its reservation."""
        try:
            self._write("settle", reservation, {"cost": round_dollars(cost), **details})
        finally:
            self._release(reservation, cost)

    def settle_earlier_call(self, entry: LedgerEntry, cost: float, details: Row) -> None:
        """Settle a reservation that an earlier run left open. Call this before any new call is made."""
        self._write("settle", Reservation.from_ledger(entry), {"cost": cost, **details})
        self._spent += _exact(cost) - _exact(entry.amount)
        self._spent_before_run = self._spent

    def _fits(self, amount: int) -> bool:
        if not amount or self.limit is None:
            return True
        return self._spent + sum(self._reserved.values()) + amount <= _exact(self.limit)

    def _release(self, reservation: Reservation, cost: float) -> None:
        with self._changed:
            del self._reserved[reservation.call_id]
            self._spent += _exact(cost)
            self._changed.notify_all()

    def _write(self, kind: str, reservation: Reservation, fields: Row) -> None:
        self._ledger.append([{"format": LEDGER_FORMAT, "kind": kind, "time": now(), **reservation.label, **fields}])
