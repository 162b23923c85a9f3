"""Write the ledger, and hold the cap: no call is sent before its worst case is on disk."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from markscheme.model.answer import Row
from markscheme.store.journal import Journal, now
from markscheme.store.ledger import LEDGER_FORMAT, LedgerEntry

_PLACES = 12
_NAMES_A_CALL = ("call", "arm", "id", "repeat", "request", "target", "model", "via")


class Reservation(NamedTuple):
    label: Row
    amount: float

    @classmethod
    def of(cls, entry: LedgerEntry) -> Reservation:
        return cls({name: entry.fields[name] for name in _NAMES_A_CALL if name in entry.fields}, entry.amount)

    @property
    def call(self) -> str:
        return str(self.label["call"])


class CapReached(Exception):
    def __init__(self, needed: float) -> None:
        self.needed = needed


def rounded(amount: float) -> float:
    return round(amount, _PLACES)


def _exact(amount: float) -> Fraction:
    return Fraction(f"{amount:.{_PLACES}f}")


class Budget:
    """Safe to share between threads."""

    def __init__(self, journal: Journal, cap: float | None, entries: Iterable[LedgerEntry]) -> None:
        self.cap = cap
        self._journal = journal
        self._spent = self._spent_before = sum((_exact(entry.amount) for entry in entries), Fraction())
        self._held: dict[str, Fraction] = {}
        self._changed = threading.Condition()

    @property
    def spent(self) -> float:
        """Over the ledger's whole life, without the calls in flight."""
        return float(self._spent)

    @property
    def spent_now(self) -> float:
        return float(self._spent - self._spent_before)

    def reserve(self, label: Row, amount: float, halt: threading.Event) -> Reservation | None:
        """Waits while calls in flight may yet free enough. None if `halt` is set first. Raises CapReached."""
        reservation = Reservation({"call": os.urandom(8).hex(), **label}, rounded(amount))
        with self._changed:
            while not halt.is_set() and not self._fits(_exact(amount)):
                if not self._held:
                    raise CapReached(amount)
                self._changed.wait()
            if halt.is_set():
                return None
            self._held[reservation.call] = _exact(amount)
        try:
            self._write("reserve", reservation, {"reserved": reservation.amount})
        except BaseException:
            self._release(reservation, 0.0)
            raise
        return reservation

    def settle(self, reservation: Reservation, cost: float, details: Row) -> None:
        try:
            self._write("settle", reservation, {"cost": rounded(cost), **details})
        finally:
            self._release(reservation, cost)

    def settle_old(self, entry: LedgerEntry, cost: float, details: Row) -> None:
        """For a reservation that an earlier run left open."""
        self._write("settle", Reservation.of(entry), {"cost": cost, **details})
        self._spent = self._spent_before = self._spent + _exact(cost) - _exact(entry.amount)

    def _fits(self, amount: Fraction) -> bool:
        return not amount or self.cap is None or self._spent + sum(self._held.values()) + amount <= _exact(self.cap)

    def _release(self, reservation: Reservation, cost: float) -> None:
        with self._changed:
            del self._held[reservation.call]
            self._spent += _exact(cost)
            self._changed.notify_all()

    def _write(self, kind: str, reservation: Reservation, fields: Row) -> None:
        self._journal.append([{"format": LEDGER_FORMAT, "kind": kind, "time": now(), **reservation.label, **fields}])
