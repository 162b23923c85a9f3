"""Run jobs on a pool of threads, and stop cleanly on Ctrl-C, SIGTERM or SIGHUP."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, plural
from markscheme.model.answer import AnswerKey, Row
from markscheme.model.finding import RANK
from markscheme.runner.caller import Caller, CallSkipped
from markscheme.runner.plan import Job
from markscheme.runner.providers.base import CallFailed
from markscheme.suite.loaded import LoadedSuite

_POLL_SECONDS = 0.1
# With no terminal, nobody is there to press Ctrl-C again.
_UNATTENDED_GRACE_SECONDS = 10.0
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class FailedJob(NamedTuple):
    """A job that got no answer, even after its retries."""

    job: Job
    message: str
    hint: str = ""


class RunProgress:
    """The running totals of a run."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.answered = 0
        self.failures: list[FailedJob] = []
        self.worst: Counter[str] = Counter()
        """The number of new answers with each worst grade."""
        self.grades: dict[AnswerKey, str] = {}
        """The worst grade of each new answer, or `clean`, or `error`."""
        self.spent = 0.0


ProgressCallback = Callable[[RunProgress], None]


class _WaitingJob(NamedTuple):
    position: int
    """The job's place in the plan."""
    job: Job


class JobPool:
    """Calls `answer` for each job, with at most `threads` in flight, and within each arm's own `jobs` setting."""

    def __init__(
        self,
        caller: Caller,
        jobs: Sequence[Job],
        threads: int,
        answer: Callable[[Job], Row],
        on_progress: ProgressCallback | None = None,
    ) -> None:
        self._progress = RunProgress(len(jobs))
        self._caller = caller
        self._answer = answer
        self._threads = min(threads, len(jobs))
        self._on_progress = on_progress
        self._waiting: dict[str, deque[_WaitingJob]] = {}
        for position, job in enumerate(jobs):
            self._waiting.setdefault(job.arm, deque()).append(_WaitingJob(position, job))
        self._in_flight: Counter[str] = Counter()
        self._started: SimpleQueue[Job | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[Job, str | BaseException]] = SimpleQueue()
        self._interrupts = 0
        self._shutdown_deadline: float | None = None
        self._unexpected_error: BaseException | None = None

    def run(self) -> RunProgress:
        """Work until the jobs are done or the run is stopped, and return the totals."""
        # Daemons, so that a call that never returns cannot hold the process after a second Ctrl-C.
        for _ in range(self._threads):
            threading.Thread(target=self._work, daemon=True).start()
        try:
            with _handle_interrupts(self._count_interrupt):
                while True:
                    self._start_jobs()
                    if self._interrupts and self._shutdown_deadline is None:
                        self._begin_shutdown()
                    if not self._in_flight.total() or self._should_abandon_calls():
                        break
                    self._collect_result()
        finally:
            self._caller.halt.set()
            for _ in range(self._threads):
                self._started.put(None)
        if self._unexpected_error:
            raise self._unexpected_error
        return self._progress

    def _work(self) -> None:
        while job := self._started.get():
            try:
                stored = self._answer(job)
                self._finished.put((job, _worst_grade(self._caller.suite, stored, job.case)))
            except BaseException as error:
                self._finished.put((job, error))

    def _start_jobs(self) -> None:
        """Give each idle thread the earliest waiting job whose arm has room."""
        while self._in_flight.total() < self._threads and not (self._caller.halt.is_set() or self._interrupts):
            candidates = [queue[0] for arm, queue in self._waiting.items() if queue and self._has_room(arm)]
            if not candidates:
                break
            job = min(candidates, key=lambda waiting: waiting.position).job
            self._waiting[job.arm].popleft()
            self._in_flight[job.arm] += 1
            self._started.put(job)

    def _has_room(self, arm: str) -> bool:
        return self._in_flight[arm] < (self._caller.suite.arms[arm].jobs or self._threads)

    def _collect_result(self) -> None:
        try:
            job, result = self._finished.get(timeout=_POLL_SECONDS)
        except Empty:
            pass
        else:
            self._in_flight[job.arm] -= 1
            self._record_result(job, result)
        self._progress.spent = self._caller.cap.spent_this_run
        if self._on_progress:
            with suppress(OSError):  # whatever reads our output may have ended
                self._on_progress(self._progress)

    def _record_result(self, job: Job, result: str | BaseException) -> None:
        if isinstance(result, str):
            self._progress.answered += 1
            self._progress.worst[result] += 1
            self._progress.grades[job.key] = result
        elif isinstance(result, CallFailed):
            self._progress.failures.append(FailedJob(job, str(result), result.address_hint))
        elif not isinstance(result, CallSkipped):
            self._unexpected_error = result
            self._caller.halt.set()

    def _count_interrupt(self, number: int, _frame: object) -> None:
        if signal.Signals(number).name != "SIGHUP":
            self._interrupts += 1
            return
        # A closing terminal and its shell each send one, so a second does not end the wait.
        self._interrupts = max(self._interrupts, 1)
        _discard_output_if_closed()

    def _begin_shutdown(self) -> None:
        diagnostic = Diagnostic("interrupted", "what arrived is stored; run again for the rest")
        self._caller.stop_run("interrupted", diagnostic)
        if sys.stderr.isatty():
            self._shutdown_deadline = math.inf
        else:
            self._shutdown_deadline = monotonic() + _UNATTENDED_GRACE_SECONDS
        if calls := self._in_flight.total():
            with suppress(OSError):
                print(f"\nwaiting for {plural(calls, 'call')} in flight; Ctrl-C again leaves them", file=sys.stderr)

    def _should_abandon_calls(self) -> bool:
        if self._shutdown_deadline is None:
            return False
        return self._interrupts > 1 or monotonic() > self._shutdown_deadline


def _worst_grade(suite: LoadedSuite, row: Row, case: Row) -> str:
    """Grade a stored answer for the running totals. An error of the grader is left for the report to explain."""
    try:
        grades = [finding.grade for finding in suite.program.raw_findings(row, case)]
    except Exception:
        return "error"
    return min(grades, key=lambda grade: RANK.get(grade, -1), default="clean")


def _discard_output_if_closed() -> None:
    """Send output nowhere once its terminal has closed, or else a `print` in the user's arm would fail its call."""
    for descriptor in (1, 2):
        try:
            os.write(descriptor, b"")
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), descriptor)


@contextmanager
def _handle_interrupts(handler: Callable[..., None]) -> Iterator[None]:
    """Send the signals that stop a run to `handler` for a while. Python allows that only in the main thread."""
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in signal.Signals:
            is_under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if number.name in _STOP_SIGNALS and not is_under_nohup:
                previous[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, previous_handler in previous.items():
            signal.signal(number, previous_handler)
