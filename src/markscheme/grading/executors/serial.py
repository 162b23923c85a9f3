"""The base executor, and the gathering of any executor's tallies in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.shards import NeedsPosition, Position, Shard, ShardResult, grade_shard, measure_shard
from markscheme.grading.tally import Tally
from markscheme.suite.loaded import LoadedSuite


class SerialExecutor:
    """Grades shards one by one in this process. Other executors override its methods.

    Each `submit` method starts some work, and returns a function that waits for the result.
    """

    def __init__(self, suite: LoadedSuite, options: GradingOptions) -> None:
        self.suite = suite
        self.options = options
        self.advance: Callable[[int], None] | None = None

    def submit_grading(self, shard: Shard) -> Callable[[], ShardResult]:
        """Start grading a shard."""
        return partial(grade_shard, self.suite, self.options, shard, advance=self.advance)

    def submit_measuring(self, shard: Shard) -> Callable[[], Position]:
        """Start counting a shard's lines and rows."""
        return partial(measure_shard, shard)

    def close(self) -> None:
        """Release the workers, if there are any."""


def gather_tallies(executor: SerialExecutor, shards: Sequence[Shard], progress: Progress | None) -> Iterator[Tally]:
    """Grade the shards, and yield their tallies in order."""
    total_bytes = sum(shard.size for shard in shards)
    finished_bytes = current_bytes = 0

    def advance(size: int) -> None:
        nonlocal current_bytes
        current_bytes += size
        if progress:
            progress(finished_bytes + current_bytes, total_bytes)

    executor.advance = advance
    pending = {index: executor.submit_grading(shard) for index, shard in enumerate(shards)}
    for index, shard in enumerate(shards):
        result = pending.pop(index)()
        if isinstance(result, NeedsPosition):
            for later, positioned in _with_positions(executor, shards, index):
                pending[later] = executor.submit_grading(positioned)
            result = pending.pop(index)()
        assert isinstance(result, Tally)
        yield result
        finished_bytes += shard.size
        current_bytes = 0
        advance(0)


def _with_positions(executor: SerialExecutor, shards: Sequence[Shard], first: int) -> Iterator[tuple[int, Shard]]:
    """The shards of one file from index `first` on, each with its index and with its `before` filled in."""
    source = shards[first].source
    pending = {index: executor.submit_measuring(shard) for index, shard in enumerate(shards) if shard.source == source}
    before = Position()
    for index, wait in pending.items():
        if index >= first:
            yield index, shards[index]._replace(before=before)
        measured = wait()
        before = Position(before.lines + measured.lines, before.rows + measured.rows)
