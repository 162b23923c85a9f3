"""Grade shards in several processes of this machine."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.grading.executors.serial import SerialExecutor
from markscheme.grading.options import GradingOptions
from markscheme.grading.shards import Position, Shard, ShardResult, grade_shard, measure_shard
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_THREADS = "/proc/self/task"
_MAX_WINDOWS_WORKERS = 61  # the most processes that Python can wait for there


class _Job(NamedTuple):
    """What a worker needs for every shard."""

    suite: LoadedSuite | SuiteSpec
    grader: str
    options: GradingOptions


_job: _Job


class ProcessExecutor(SerialExecutor):
    """Grades shards in a pool of `count` worker processes."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, count: int) -> None:
        super().__init__(suite, options)
        # A fork inherits the loaded suite at no cost, but is safe only on Linux and with one thread.
        if os.path.isdir(_THREADS) and len(os.listdir(_THREADS)) == 1:
            method, job = "fork", _Job(suite, suite.grader, options)
        else:
            method, job = "spawn", _Job(suite.spec, suite.grader, options)
        if sys.platform == "win32":
            count = min(count, _MAX_WINDOWS_WORKERS)
        self._pool = ProcessPoolExecutor(count, multiprocessing.get_context(method), _start_worker, (job,))

    def submit_grading(self, shard: Shard) -> Callable[[], ShardResult]:
        return self._submit(_grade_in_worker, shard)

    def submit_measuring(self, shard: Shard) -> Callable[[], Position]:
        return self._submit(measure_shard, shard)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _submit(self, work: Callable[[Shard], Any], shard: Shard) -> Callable[[], Any]:
        try:
            future = self._pool.submit(work, shard)
        except BrokenExecutor:
            raise _dead_worker_error(shard) from None

        def result() -> Any:
            try:
                return future.result()
            except BrokenExecutor:
                raise _dead_worker_error(shard) from None

        return result


def _dead_worker_error(shard: Shard) -> MarkschemeError:
    hint = "it may have run out of memory; try again, or with --workers 1"
    return user_error("a worker died, so not every answer was graded", hint, shard.source.path)


def _start_worker(job: _Job) -> None:
    """Set up a worker process."""
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.freeze()  # or else each collection walks, and so copies, the inherited cases


def _grade_in_worker(shard: Shard) -> ShardResult:
    """Grade a shard in a worker. A spawned worker loads the suite on its first shard."""
    global _job
    suite = _job.suite
    if isinstance(suite, SuiteSpec):
        suite = LoadedSuite(suite, heed_lock=False)
        if suite.grader != _job.grader:
            raise user_error("the checks or cases changed while they were in use", "grade again", suite.label)
        _job = _job._replace(suite=suite)
    return grade_shard(suite, _job.options, shard)
