"""What to rescore, and how much of the outcome to keep."""

from collections.abc import Callable
from typing import NamedTuple

from markscheme.store.join import Selection

Progress = Callable[[int, int], None]
"""Given the bytes done and the bytes in all."""


class GradingOptions(NamedTuple):
    answers: tuple[str, ...] = ()
    """Files or folders. With none, the suite's store."""
    selection: Selection = Selection()
    keep: int | None = None
    """How many findings to explain for each grade, check and arm. All are counted."""
    keep_answers: bool = False
    """Keep every answer with its judgement, for the formats that show clean ones too."""
    reveal: bool = False
    workers: int | None = None
    cluster: str | None = None
