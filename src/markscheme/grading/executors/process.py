"""Shards on several processes of this machine."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.grading.executors.serial import SerialExecutor
from markscheme.grading.options import GradingOptions
from markscheme.grading.shards import Position, Shard, grade_shard, measure_shard
from markscheme.grading.tally import Tally
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_THREADS = "/proc/self/task"

_job: tuple[LoadedSuite | SuiteSpec, str, GradingOptions]


class ProcessExecutor(SerialExecutor):
    def __init__(self, suite: LoadedSuite, options: GradingOptions, count: int) -> None:
        super().__init__(suite, options)
        # A fork inherits the loaded suite for nothing, but is safe only on Linux and with one thread.
        forks = os.path.isdir(_THREADS) and len(os.listdir(_THREADS)) == 1
        context = multiprocessing.get_context("fork" if forks else "spawn")
        self._pool = ProcessPoolExecutor(
            count, context, _start, (suite if forks else suite.spec, suite.grader, options)
        )

    def mark(self, shard: Shard) -> Callable[[], Tally | None]:
        return self._submit(_mark, shard)

    def measure(self, shard: Shard) -> Callable[[], Position]:
        return self._submit(measure_shard, shard)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _submit(self, work: Callable[[Shard], Any], shard: Shard) -> Callable[[], Any]:
        try:
            future = self._pool.submit(work, shard)
        except BrokenExecutor:
            raise _died(shard) from None

        def result() -> Any:
            try:
                return future.result()
            except BrokenExecutor:
                raise _died(shard) from None

        return result


def _died(shard: Shard) -> MarkschemeError:
    hint = "it may have run out of memory; try again, or with --workers 1"
    return fault("a worker died, so not every answer was graded", hint, shard.source.path)


def _start(suite: LoadedSuite | SuiteSpec, grader: str, options: GradingOptions) -> None:
    global _job
    _job = suite, grader, options
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.freeze()  # or else each collection walks, and so copies, the inherited cases


def _mark(shard: Shard) -> Tally | None:
    global _job
    suite, grader, options = _job
    if isinstance(suite, SuiteSpec):
        suite = LoadedSuite(suite, heed_lock=False)
        if suite.grader != grader:
            raise fault("the checks or cases changed while they were in use", "grade again", suite.label)
        _job = suite, grader, options
    return grade_shard(suite, options, shard)
