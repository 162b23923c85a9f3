"""The options of a grading."""

from collections.abc import Callable
from typing import NamedTuple

from markscheme.store.join import Selection

Progress = Callable[[int, int], None]
"""A progress callback, which is given the bytes graded so far and the total."""


class GradingOptions(NamedTuple):
    """Which answers to grade, where to grade them, and how much detail to keep."""

    answers: tuple[str, ...] = ()
    """Files or folders. With none, the suite's store."""
    selection: Selection = Selection()
    keep: int | None = None
    """How many findings to explain for each grade, check and arm. All are counted."""
    keep_answers: bool = False
    """Keep every answer with its judgement, for the formats that show clean ones too."""
    reveal: bool = False
    """Show the content of held-out cases."""
    workers: int | None = None
    cluster: str | None = None
    """The address of a Dask scheduler."""
    keep_results: bool = False
    """Keep every answer in the tally with its raw findings, which is much cheaper than explaining each."""
    log_cases: bool = False
    """Note the case of every answer, even when there are very many and no repeat has been seen yet."""
    check_labels: bool = False
    """Warn if an answer that a person labelled fatal is clean."""
