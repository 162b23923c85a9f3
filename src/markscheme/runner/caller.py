"""Make one call: reserve its cost, send it, store the answer, and settle the cost.

A call that fails is retried here. An answer that fails its checks is retried in `looping_arms.py`.
"""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from time import monotonic
from typing import Literal, NamedTuple, get_args

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.model.answer import Row
from markscheme.report.terminal import clip
from markscheme.runner.plan import Job
from markscheme.runner.pricing import Pricing, get_cap, resolve_pricing
from markscheme.runner.providers.api_keys import KeyRedactor
from markscheme.runner.providers.base import CallFailed, Provider, ProviderRequest
from markscheme.runner.providers.registry import open_provider
from markscheme.runner.spending_cap import CapReached, Reservation, SpendingCap, round_dollars
from markscheme.runner.spool import restore_spooled, spool_answer
from markscheme.runner.unrecorded_calls import cost_of_call, find_unrecorded_calls
from markscheme.store.journal import Journal, WriteFailed, exclusive, now
from markscheme.store.ledger import LedgerEntry, dollars, read_spending
from markscheme.store.reader import stored_rows
from markscheme.store.writer import StoreWriter, as_stored
from markscheme.suite.config import MAX_JOBS
from markscheme.suite.loaded import LoadedSuite

FIRST_BACKOFF_SECONDS = 0.5

_MAX_BACKOFF_SECONDS = 30.0
_MAX_RETRY_AFTER_SECONDS = 120.0
_MAX_MESSAGE_LENGTH = 400
_MAX_UNREACHED_CALLS = 3

StopKind = Literal["unstored", "disk", "refused", "interrupted", "unverified", "cap", "unreachable"]
"""The reasons for which a run leaves work undone. When several hold, the one listed first is reported."""

ProviderFactory = Callable[[LoadedSuite, str], Provider]
SaveAnswer = Callable[[Row], object]


class ArmClient(NamedTuple):
    """An arm that is ready to be called."""

    provider: Provider
    pricing: Pricing


class StopReason(NamedTuple):
    """Why a run ended early."""

    kind: StopKind
    diagnostic: Diagnostic


class CallSkipped(Exception):
    """A call was not made, because the run or its arm has stopped."""


class Caller:
    """Calls a suite's arms under the spending cap, and stores their answers. Safe to share between threads."""

    def __init__(
        self, suite: LoadedSuite, clients: Mapping[str, ArmClient], store: StoreWriter, cap: SpendingCap
    ) -> None:
        self.suite = suite
        self.store = store
        self.cap = cap
        self.stop: StopReason | None = None
        self.halt = threading.Event()
        self._clients = clients
        self._grader = suite.grader
        self._redactor = KeyRedactor(suite.arms)
        self._code_digests = {arm: suite.requests.code(arm) for arm in clients}
        # The pool counts a job under its own arm, so calls that escalate to another arm are limited here.
        self._slots = {arm: threading.Semaphore(clients[arm].provider.arm.jobs or MAX_JOBS) for arm in clients}
        # Once a call has cost more than it reserved, the arm's later calls reserve at least that much.
        self._min_reservation = dict.fromkeys(clients, 0.0)
        # The calls in a row that found no model at the arm's address.
        self._unreached_calls = dict.fromkeys(clients, 0)

    def answer(self, job: Job) -> Row:
        """Get a job's answer, store it and return it. Raises CallFailed or CallSkipped."""
        return self.call(job, job.arm, job.request, self.store_answer)

    def call(self, job: Job, arm: str, request: ProviderRequest, save: SaveAnswer) -> Row:
        """Send `request` to `arm`, with retries, and return the answer. The ledger records the call under `job`.

        `save` gets the answer before the call is settled, so the ledger never shows an answer that a crash has lost.
        """
        if self._unreached_calls[arm] >= _MAX_UNREACHED_CALLS:
            message = f"stopped asking the arm `{arm}`, as {_MAX_UNREACHED_CALLS} calls in a row did not reach a model"
            self.record_stop("unreachable", Diagnostic(message, "fix that, and run again for the rest"))
            raise CallSkipped
        retries = 0
        while True:
            try:
                with self._slots[arm]:
                    return self._call_once(job, arm, request, save)
            except CallFailed as failure:
                if self._wait_to_retry(arm, failure, retries):
                    retries += 1
                    continue
                if failure.address_hint:
                    self._unreached_calls[arm] += 1
                else:
                    self._unreached_calls[arm] = 0
                raise

    def store_answer(self, row: Row) -> None:
        """Store an answer. If the store fails, spool it and stop the run."""
        row["grader"] = self._grader
        try:
            self.store.append(row)
        except WriteFailed as error:
            diagnostic = error.diagnostics[0]
            where_kept = spool_answer(self.suite, as_stored(row))
            self.stop_run("unstored", diagnostic._replace(hint=f"{diagnostic.hint}\n{where_kept}"))

    def stop_run(self, kind: StopKind, diagnostic: Diagnostic) -> None:
        """Send no more calls. Those in flight still arrive and are stored."""
        self.record_stop(kind, diagnostic)
        self.halt.set()

    def record_stop(self, kind: StopKind, diagnostic: Diagnostic) -> None:
        """Record why some of the work is left undone, without stopping the rest."""
        priority = get_args(StopKind)
        if self.stop is None or priority.index(kind) < priority.index(self.stop.kind):
            self.stop = StopReason(kind, diagnostic)

    def _wait_to_retry(self, arm: str, failure: CallFailed, retries: int) -> bool:
        """Wait until a failed call may be sent again. Return False if it should not be."""
        if not failure.retryable or retries >= self._clients[arm].provider.max_retries:
            return False
        seconds = failure.retry_after
        if seconds is None:
            seconds = min(FIRST_BACKOFF_SECONDS * 2**retries, _MAX_BACKOFF_SECONDS) * random.uniform(0.75, 1)
        if seconds > _MAX_RETRY_AFTER_SECONDS:
            return False
        was_halted = self.halt.wait(seconds)
        return not was_halted

    def _call_once(self, job: Job, arm: str, request: ProviderRequest, save: SaveAnswer) -> Row:
        provider, pricing = self._clients[arm]
        reservation = self._reserve(job, arm, request)
        started = monotonic()
        try:
            reply = self._redactor.redact_answer(provider.send(request))
        except CallFailed as failure:
            raise self._settle_failure(arm, reservation, failure, _seconds_since(started)) from None
        except Exception as error:
            unexpected = CallFailed(repr(error), billed=True)
            raise self._settle_failure(arm, reservation, unexpected, _seconds_since(started)) from None
        seconds = _seconds_since(started)
        self._unreached_calls[arm] = 0

        details = {"usage": reply.get("usage"), "seconds": seconds}
        cost = reply.get("cost")
        if cost is None:
            cost = pricing.cost_of_usage(reply.get("usage"))
        if cost is None:
            cost = reservation.amount
            details["estimated"] = True
        cost = round_dollars(cost)

        row = {"id": job.case_id, "arm": job.arm, "repeat": job.repeat, **reply}
        row |= {"cost": cost, "seconds": seconds, "time": now(), "call": reservation.call_id}
        row |= job.request.rendered.stamp()
        if self._code_digests[arm]:
            row["code"] = self._code_digests[arm]
        try:
            save(row)
        finally:
            self._settle(arm, reservation, cost, details)
        return row

    def _reserve(self, job: Job, arm: str, request: ProviderRequest) -> Reservation:
        """Reserve the call's worst-case cost. If that cannot be done, stop the run and raise CallSkipped."""
        provider, pricing = self._clients[arm]
        label = {"arm": job.arm, "id": job.case_id, "repeat": job.repeat}
        label |= {"request": job.fingerprint, "target": provider.target}
        if arm != job.arm:
            label["via"] = arm
        if provider.arm.model:
            label["model"] = provider.arm.model
        amount = max(pricing.worst_case(request), self._min_reservation[arm])
        reservation = None
        try:
            reservation = self.cap.reserve(label, amount, self.halt)
        except CapReached as reached:
            self.stop_run("cap", _cap_diagnostic(self.cap, reached.needed))
        except WriteFailed as error:
            self.stop_run("disk", error.diagnostics[0])
        if reservation is None:
            raise CallSkipped
        return reservation

    def _settle_failure(self, arm: str, reservation: Reservation, failure: CallFailed, seconds: float) -> CallFailed:
        """Settle a call that failed, and return the failure with a message that is safe to show."""
        one_line = " ".join(self._redactor.redact_message(str(failure)).split())
        message = clip(one_line, _MAX_MESSAGE_LENGTH)
        if failure.stop_hint:
            self.stop_run("refused", Diagnostic(f"the arm `{arm}` was refused: {message}", failure.stop_hint))

        response = self._redactor.redact_message(failure.received.get("response", "")) or None
        details = {"error": message, **failure.received, "response": response, "seconds": seconds}
        cost: float | None = 0.0
        if failure.billed:
            cost = self._clients[arm].pricing.cost_of_usage(failure.received.get("usage"))
        if cost is None:
            cost = reservation.amount
            details["estimated"] = True
        self._settle(arm, reservation, cost, details)
        return CallFailed(
            message, retryable=failure.retryable, retry_after=failure.retry_after, address_hint=failure.address_hint
        )

    def _settle(self, arm: str, reservation: Reservation, cost: float, details: Row) -> None:
        if cost > reservation.amount:
            self._min_reservation[arm] = max(cost, self._min_reservation[arm])
        try:
            self.cap.settle(reservation, cost, {name: value for name, value in details.items() if value is not None})
        except WriteFailed as error:
            self.stop_run("disk", error.diagnostics[0])


def open_clients(
    suite: LoadedSuite, arms: Iterable[str], provider_factory: ProviderFactory = open_provider
) -> dict[str, ArmClient]:
    """Return a client for each arm, without calling any. Raises MarkschemeError for all that cannot start."""
    clients = {}
    errors: list[Diagnostic] = []
    for arm in arms:
        try:
            pricing = resolve_pricing(suite, arm)
            clients[arm] = ArmClient(provider_factory(suite, arm), pricing)
        except MarkschemeError as error:
            errors.extend(error.diagnostics)
    if errors:
        raise MarkschemeError(*errors)
    return clients


@contextmanager
def open_caller(suite: LoadedSuite, clients: Mapping[str, ArmClient], warnings: list[Diagnostic]) -> Iterator[Caller]:
    """Lock the suite's store and ledger, finish what a crashed run left undone, and yield a Caller."""
    assert suite.ledger
    with ExitStack() as stack:
        store = stack.enter_context(StoreWriter(suite))
        stack.enter_context(exclusive(suite.ledger))
        ledger = stack.enter_context(closing(Journal(suite.ledger)))
        for client in clients.values():
            stack.callback(client.provider.close)
        ledger.open()
        restore_spooled(suite, store, warnings)
        cap = _open_cap(suite, ledger, warnings)
        caller = Caller(suite, clients, store, cap)
        yield caller
        if not (caller.stop and caller.stop.kind == "unstored"):
            # A loop's attempt is spooled while its checks run, and an interrupted run does not wait for those.
            with suppress(WriteFailed):
                restore_spooled(suite, store, [])


def _open_cap(suite: LoadedSuite, ledger: Journal, warnings: list[Diagnostic]) -> SpendingCap:
    """Return the suite's cap, with all that earlier runs spent."""
    amounts, unsettled = read_spending(suite.ledger, warnings)
    unrecorded = [entry.amount for entry in find_unrecorded_calls(suite, amounts, warnings)]
    cap = SpendingCap(ledger, get_cap(suite.config), [*amounts.values(), *unrecorded])
    _settle_stored_answers(suite, cap, unsettled)
    return cap


def _settle_stored_answers(suite: LoadedSuite, cap: SpendingCap, unsettled: dict[str, LedgerEntry]) -> None:
    """Settle the calls whose answers were stored just before a crash, at the cost that each answer records."""
    if not unsettled:
        return
    for row in stored_rows(suite):
        cost, call_id = cost_of_call(row), str(row.get("call"))
        if cost is not None and call_id in unsettled:
            details: Row = {name: row[name] for name in ("usage", "seconds") if name in row}
            cap.settle_earlier_call(unsettled.pop(call_id), cost, details)


def _cap_diagnostic(cap: SpendingCap, needed: float) -> Diagnostic:
    state = f"{dollars(cap.spent)} is spent, and the next call could cost {dollars(needed)}"
    hint = "all that was paid for is stored; raise `cap` in grade.toml, and run again for the rest"
    return Diagnostic(f"stopped at the budget cap of {dollars(cap.limit or 0)}: {state}", hint)


def _seconds_since(started: float) -> float:
    return round(monotonic() - started, 3)
