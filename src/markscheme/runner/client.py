"""One call, with its retries, under the ledger, and into the store. The pool only decides when."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from time import monotonic
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.model.answer import Row
from markscheme.model.finding import RANK
from markscheme.report.terminal import clip
from markscheme.runner.budget import Budget, CapReached, Reservation, rounded
from markscheme.runner.keys import Secrets
from markscheme.runner.plan import Job
from markscheme.runner.pricing import Pricing, cap_of, pricing_of
from markscheme.runner.providers import open_provider
from markscheme.runner.providers.base import CallFailed, Provider, ProviderRequest
from markscheme.runner.spool import rescue, restore_spooled
from markscheme.store.journal import Journal, WriteFailed, exclusive, now
from markscheme.store.ledger import LedgerEntry, dollars, is_amount, read_ledger
from markscheme.store.reader import stored_rows
from markscheme.store.writer import StoreWriter, as_stored
from markscheme.suite.config import MAX_JOBS
from markscheme.suite.loaded import LoadedSuite

FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0

_LONGEST_MESSAGE = 400
_STOPS = ("unstored", "disk", "refused", "interrupted", "unverified", "cap", "unreachable")  # the first wins
_MAX_MISSES = 3

Opener = Callable[[LoadedSuite, str], Provider]
Keep = Callable[[Row], object]


class ArmClient(NamedTuple):
    """An arm that is ready to be called."""

    provider: Provider
    pricing: Pricing


class Stop(NamedTuple):
    """Why a run ended early."""

    kind: str
    diagnostic: Diagnostic


class Stopped(Exception):
    """The run is ending, and this call was not made."""


class Caller:
    """Safe to share between threads."""

    def __init__(self, suite: LoadedSuite, lines: Mapping[str, ArmClient], store: StoreWriter, budget: Budget) -> None:
        self.suite = suite
        self.lines = lines
        self.store = store
        self.budget = budget
        self.stop: Stop | None = None
        self.halt = threading.Event()
        self._grader = suite.grader
        self._secrets = Secrets(suite)
        self._room = {name: threading.Semaphore(line.provider.arm.jobs or MAX_JOBS) for name, line in lines.items()}
        """The pool counts a job under its own arm, so `jobs` is held here for the calls that escalate."""
        self._dearest: dict[str, float] = {}
        """For each arm, the most that a call has cost beyond its bound."""
        self._misses = dict.fromkeys(lines, 0)
        """For each arm, the calls in a row that found nothing at its address."""
        self._code = {name: suite.requests.code(name) for name in lines}

    def answer(self, job: Job) -> Row:
        """Get a job's answer and store it. Raises CallFailed or Stopped."""
        return self.call(job, lambda row: self.keep(job, row))

    def call(self, job: Job, keep: Keep, using: str | None = None, question: ProviderRequest | None = None) -> Row:
        """One answer, booked under the job, from the arm `using` to `question` (by default, the job's own).

        `keep` gets the row before the call is settled, so the ledger never shows an answer that a crash has lost.
        """
        name, question = using or job.arm, question or job.question
        provider = self.lines[name].provider
        retries = provider.retries if provider.arm.retries is None else provider.arm.retries
        if self._misses[name] >= _MAX_MISSES:
            message = f"stopped asking the arm `{name}`, as {_MAX_MISSES} calls in a row did not reach a model"
            self.note_stop("unreachable", Diagnostic(message, "mend that, and run again for the rest"))
            raise Stopped
        tries = 0
        while True:
            try:
                with self._room[name]:
                    return self._attempt(job, name, question, keep)
            except CallFailed as failure:
                wait = failure.wait
                if wait is None:
                    wait = min(FIRST_WAIT * 2**tries, LONGEST_WAIT / 4) * random.uniform(0.75, 1)
                if not failure.retry or tries >= retries or wait > LONGEST_WAIT or self.halt.wait(wait):
                    self._misses[name] = self._misses[name] + 1 if failure.advice else 0
                    raise
                tries += 1

    def keep(self, job: Job, row: Row) -> None:
        """Add the derived fields to `row`, and store it."""
        row.update(worst=self._worst(row, job.case), grader=self._grader)
        try:
            self.store.append(row)
        except WriteFailed as error:
            problem = error.diagnostics[0]
            self.end("unstored", problem._replace(hint=f"{problem.hint}\n{rescue(self.suite, as_stored(row))}"))

    def end(self, kind: str, diagnostic: Diagnostic) -> None:
        """Send nothing more. Calls in flight still arrive and are kept."""
        self.note_stop(kind, diagnostic)
        self.halt.set()

    def note_stop(self, kind: str, diagnostic: Diagnostic) -> None:
        """Say why some of the work is left undone."""
        if self.stop is None or _STOPS.index(kind) < _STOPS.index(self.stop.kind):
            self.stop = Stop(kind, diagnostic)

    def _attempt(self, job: Job, name: str, question: ProviderRequest, keep: Keep) -> Row:
        provider, pricing = self.lines[name]
        reservation = self._reserve(job, name, question)
        started = monotonic()
        try:
            reply = self._secrets.out_of_answer(provider.ask(question))
        except Exception as error:
            failure = error if isinstance(error, CallFailed) else CallFailed(repr(error), billed=True)
            raise self._failed(name, reservation, failure, _since(started)) from None
        self._misses[name] = 0
        known = reply["cost"] if "cost" in reply else pricing.cost(reply.get("usage"))
        details = {"usage": reply.get("usage"), "seconds": _since(started), "estimated": known is None or None}
        cost = rounded(reservation.amount if known is None else known)
        row = {"id": job.question.id, "arm": job.arm, "repeat": job.question.repeat, **reply}
        row |= {"cost": cost, "seconds": details["seconds"], "time": now(), "call": reservation.call}
        row |= job.question.request.stamp() | ({"code": self._code[name]} if self._code[name] else {})
        try:
            keep(row)
        finally:
            self._settle(name, reservation, cost, details)
        return row

    def _reserve(self, job: Job, name: str, question: ProviderRequest) -> Reservation:
        provider, pricing = self.lines[name]
        label = {"arm": job.arm, "id": job.question.id, "repeat": job.question.repeat}
        label |= {"request": job.question.request.fingerprint, "target": provider.target}
        label |= {"via": name} if name != job.arm else {}
        label |= {"model": provider.arm.model} if provider.arm.model else {}
        reservation = None
        try:
            amount = max(pricing.worst_case(question), self._dearest.get(name, 0.0))
            reservation = self.budget.reserve(label, amount, self.halt)
        except CapReached as reached:
            self.end("cap", _at_the_cap(self.budget, reached.needed))
        except WriteFailed as error:
            self.end("disk", error.diagnostics[0])
        if reservation is None:
            raise Stopped
        return reservation

    def _failed(self, name: str, reservation: Reservation, failure: CallFailed, seconds: float) -> CallFailed:
        message = clip(" ".join(self._secrets.out_of_message(str(failure)).split()), _LONGEST_MESSAGE)
        if failure.stop:
            self.end("refused", Diagnostic(f"the arm `{name}` was refused: {message}", failure.stop))
        known = self.lines[name].pricing.cost(failure.kept.get("usage")) if failure.billed else 0.0
        response = self._secrets.out_of_message(failure.kept.get("response", "")) or None
        details = {**failure.kept, "response": response, "seconds": seconds, "estimated": known is None or None}
        self._settle(name, reservation, reservation.amount if known is None else known, {"error": message, **details})
        return CallFailed(message, retry=failure.retry, wait=failure.wait, advice=failure.advice)

    def _settle(self, name: str, reservation: Reservation, cost: float, details: Row) -> None:
        if cost > reservation.amount:
            self._dearest[name] = max(cost, self._dearest.get(name, 0.0))
        try:
            self.budget.settle(reservation, cost, {key: value for key, value in details.items() if value is not None})
        except WriteFailed as error:
            self.end("disk", error.diagnostics[0])

    def _worst(self, row: Row, case: Row) -> str | None:
        # No fault of the grader may stand between a paid answer and the disk. The report will show it.
        with suppress(Exception):
            grades = (mark.grade for mark in self.suite.program.marks(row, case))
            return min(grades, key=lambda grade: RANK.get(grade, -1), default=None)
        return "error"


def open_clients(suite: LoadedSuite, arms: Iterable[str], opener: Opener = open_provider) -> dict[str, ArmClient]:
    """Raises MarkschemeError with the fault of every arm that cannot start. Calls nothing."""
    lines = {}
    faults: list[Diagnostic] = []
    for name in arms:
        try:
            pricing = pricing_of(suite, name)
            lines[name] = ArmClient(opener(suite, name), pricing)
        except MarkschemeError as error:
            faults.extend(error.diagnostics)
    if faults:
        raise MarkschemeError(*faults)
    return lines


@contextmanager
def open_caller(suite: LoadedSuite, lines: Mapping[str, ArmClient], warnings: list[Diagnostic]) -> Iterator[Caller]:
    """Hold the suite's store and ledger, and tidy up after any run that died."""
    assert suite.ledger
    with ExitStack() as stack:
        store = stack.enter_context(StoreWriter(suite))
        stack.enter_context(exclusive(suite.ledger))
        journal = stack.enter_context(closing(Journal(suite.ledger)))
        for line in lines.values():
            stack.callback(line.provider.close)
        journal.open()
        restore_spooled(suite, store, warnings)
        entries = read_ledger(suite.ledger, warnings)
        budget = Budget(journal, cap_of(suite), entries.values())
        _settle_stored(suite, budget, entries)
        yield Caller(suite, lines, store, budget)


def cost_of_call(row: Row) -> float | None:
    """What a stored row's own call cost."""
    cost = row.get("attempt_cost", row.get("cost"))
    return cost if is_amount(cost) else None


def _settle_stored(suite: LoadedSuite, budget: Budget, entries: Mapping[str, LedgerEntry]) -> None:
    """A crash between storing an answer and settling its call leaves the cost in the answer."""
    open_calls = {call: entry for call, entry in entries.items() if not entry.settled}
    for row in stored_rows(suite) if open_calls else ():
        if (cost := cost_of_call(row)) is not None and (entry := open_calls.pop(str(row.get("call")), None)):
            budget.settle_old(entry, cost, {name: row[name] for name in ("usage", "seconds") if name in row})


def _at_the_cap(budget: Budget, needed: float) -> Diagnostic:
    state = f"{dollars(budget.spent)} is spent, and the next call could cost {dollars(needed)}"
    hint = "all that was paid for is stored; raise `cap` in grade.toml, and run again for the rest"
    return Diagnostic(f"stopped at the budget cap of {dollars(budget.cap or 0)}: {state}", hint)


def _since(started: float) -> float:
    return round(monotonic() - started, 3)
