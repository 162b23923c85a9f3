"""Work through jobs, several at once, and end cleanly on Ctrl-C."""

from __future__ import annotations

import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from time import monotonic
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, plural
from markscheme.model.answer import Row
from markscheme.runner.client import Caller, Stopped
from markscheme.runner.plan import Job
from markscheme.runner.providers.base import CallFailed

_TICK_SECONDS = 0.1
# With no terminal, nobody is there to press Ctrl-C again.
_UNATTENDED_GRACE_SECONDS = 10.0


class Failure(NamedTuple):
    job: Job
    message: str
    advice: str = ""


class RunProgress:
    """How a run is going."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.answered = 0
        self.failures: list[Failure] = []
        self.worst: Counter[str] = Counter()
        """The new answers by their worst grade."""
        self.spent = 0.0


Watch = Callable[[RunProgress], None]
Outcome = Row | BaseException


class Pool:
    def __init__(
        self,
        caller: Caller,
        jobs: Sequence[Job],
        width: int,
        watch: Watch | None = None,
        answer: Callable[[Job], Row] | None = None,
    ) -> None:
        self.standing = RunProgress(len(jobs))
        self._caller = caller
        self._answer = answer or caller.answer
        self._width = min(width, len(jobs))
        self._watch = watch
        self._waiting: dict[str, deque[tuple[int, Job]]] = {}
        for place, job in enumerate(jobs):
            self._waiting.setdefault(job.arm, deque()).append((place, job))
        self._in_flight: Counter[str] = Counter()
        self._handed_out: SimpleQueue[Job | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[Job, Outcome]] = SimpleQueue()
        self._signals = 0
        self._deadline: float | None = None
        self._crash: BaseException | None = None

    def run(self) -> RunProgress:
        # Daemons, so that a call that never returns cannot hold the process after a second Ctrl-C.
        for _ in range(self._width):
            threading.Thread(target=self._work, daemon=True).start()
        try:
            with _on_signals(self._count_signal):
                while self._hand_out() and not self._gives_up():
                    self._collect()
        finally:
            self._caller.halt.set()
            for _ in range(self._width):
                self._handed_out.put(None)
        if self._crash:
            raise self._crash
        return self.standing

    def _work(self) -> None:
        while job := self._handed_out.get():
            try:
                self._outcomes.put((job, self._answer(job)))
            except BaseException as error:
                self._outcomes.put((job, error))

    def _hand_out(self) -> bool:
        """Start what may start, and say whether anything is in flight."""
        arms = self._caller.suite.arms
        while self._in_flight.total() < self._width and not (self._caller.halt.is_set() or self._signals):
            has_room = (arm for arm in self._waiting if self._in_flight[arm] < (arms[arm].jobs or self._width))
            if not (queues := [self._waiting[arm] for arm in has_room if self._waiting[arm]]):
                break
            _, job = min(queues, key=lambda queue: queue[0][0]).popleft()
            self._in_flight[job.arm] += 1
            self._handed_out.put(job)
        if self._signals and self._deadline is None:
            self._wind_down()
        return self._in_flight.total() > 0

    def _collect(self) -> None:
        try:
            job, outcome = self._outcomes.get(timeout=_TICK_SECONDS)
        except Empty:
            pass
        else:
            self._in_flight[job.arm] -= 1
            self._note(job, outcome)
        self.standing.spent = self._caller.budget.spent_now
        if self._watch:
            self._watch(self.standing)

    def _note(self, job: Job, outcome: Outcome) -> None:
        if isinstance(outcome, dict):
            self.standing.answered += 1
            self.standing.worst[outcome.get("worst") or "clean"] += 1
        elif isinstance(outcome, CallFailed):
            self.standing.failures.append(Failure(job, str(outcome), outcome.advice))
        elif not isinstance(outcome, Stopped):
            self._crash = outcome
            self._caller.halt.set()

    def _count_signal(self, *_: object) -> None:
        self._signals += 1

    def _wind_down(self) -> None:
        self._caller.end("interrupted", Diagnostic("interrupted", "what arrived is stored; run again for the rest"))
        self._deadline = float("inf") if sys.stderr.isatty() else monotonic() + _UNATTENDED_GRACE_SECONDS
        if calls := self._in_flight.total():
            print(f"\nwaiting for {plural(calls, 'call')} in flight; Ctrl-C again leaves them", file=sys.stderr)

    def _gives_up(self) -> bool:
        return self._deadline is not None and (self._signals > 1 or monotonic() > self._deadline)


@contextmanager
def _on_signals(handler: Callable[..., None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
