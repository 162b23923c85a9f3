"""Who grades the shards, and the one way in which their tallies are gathered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.shards import Position, Shard, grade_shard, measure_shard
from markscheme.grading.tally import Tally
from markscheme.suite.loaded import LoadedSuite


class SerialExecutor:
    """This process alone. Each method starts some work, and gives a function that waits for its result."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions) -> None:
        self.suite = suite
        self.options = options
        self.advance: Callable[[int], None] | None = None

    def mark(self, shard: Shard) -> Callable[[], Tally | None]:
        return partial(grade_shard, self.suite, self.options, shard, advance=self.advance)

    def measure(self, shard: Shard) -> Callable[[], Position]:
        return partial(measure_shard, shard)

    def close(self) -> None:
        pass


def tallies(crew: SerialExecutor, shards: Sequence[Shard], progress: Progress | None) -> Iterator[Tally]:
    """Every shard's tally, in order."""
    total, done, within = sum(shard.size for shard in shards), 0, 0

    def advance(size: int) -> None:
        nonlocal within
        within += size
        if progress:
            progress(done + within, total)

    crew.advance = advance
    pending = [crew.mark(shard) for shard in reversed(shards)]
    for at, shard in enumerate(shards):
        tally = pending.pop()()
        if tally is None:
            again = [crew.mark(later) for later in _positioned(crew, shards, at)]
            pending[len(pending) - len(again) + 1 :] = reversed(again)
            tally = pending.pop()()
        assert tally is not None
        yield tally
        done, within = done + shard.size, 0
        advance(0)


def _positioned(crew: SerialExecutor, shards: Sequence[Shard], first: int) -> Iterator[Shard]:
    """The shards of one file from `first` on, each knowing what precedes it."""
    of_file = [at for at, shard in enumerate(shards) if shard.source == shards[first].source]
    before = Position()
    for at, measured in [(at, crew.measure(shards[at])) for at in of_file]:
        if at >= first:
            yield shards[at]._replace(before=before)
        lines, rows = measured()
        before = Position(before.lines + lines, before.rows + rows)
