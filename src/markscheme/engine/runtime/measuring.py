"""What compiled measures record as they run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from markscheme.engine.criteria import Measure
from markscheme.engine.values import from_identity
from markscheme.model.measures import Measured

Samples = list[defaultdict[Hashable, list[Any]]]
"""For each measure, by its number, the values that it took for each split. Both are held as their `identity`."""


class MeasureError(NamedTuple):
    """A suite error that stopped a measure."""

    measure: Measure
    message: str
    """Only the traced build words it."""


def new_samples(measures: Sequence[Measure]) -> Samples:
    """Return samples that hold no value yet."""
    return [defaultdict(list) for _ in measures]


def measured_values(measures: Sequence[Measure], samples: Samples) -> dict[str, list[Measured]]:
    """Return the samples as JSON values, by the name of their measure."""
    return {
        measure.name: [
            Measured(from_identity(by), from_identity(value)) for by, values in splits.items() for value in values
        ]
        for measure, splits in zip(measures, samples, strict=True)
    }
