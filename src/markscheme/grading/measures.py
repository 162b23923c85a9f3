"""Add up the values that measures take. The sums are exact, so the order of the answers never matters."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from markscheme.engine.check.analysis import ON_ANSWER, Analysis
from markscheme.engine.criteria import Measure
from markscheme.engine.values import from_identity
from markscheme.limits import MAX_LABEL_CHARS, MAX_MEASURE_ROWS
from markscheme.model.measures import (
    FIELD_OUTCOMES,
    HELD_OUT,
    OTHER,
    PLACEHOLDERS,
    UNDECIDED,
    Count,
    Mean,
    MeasureResult,
    label,
    value_of,
)

_SCALE = 2**1074  # every float is a whole multiple of 1 / _SCALE

# These labels are the language's own, and tell nothing of what a held-out case holds.
_OWN_LABELS = frozenset((*PLACEHOLDERS, *FIELD_OUTCOMES, "true", "false", "null"))


class _Key(NamedTuple):
    """The labels of one row of a measure."""

    by: str
    value: str = "null"
    """Only a count has one."""
    held_out: bool = False


class _Sums(NamedTuple):
    """The figures of one row of a measure."""

    n: int = 0
    undecided: int = 0
    total: int = 0
    """The sum of the values, in units of 1 / _SCALE."""

    def plus(self, other: _Sums) -> _Sums:
        """The figures of both rows together."""
        return _Sums(self.n + other.n, self.undecided + other.undecided, self.total + other.total)


class MeasureTally:
    """The rows of one measure in one arm."""

    def __init__(self) -> None:
        self.rows: dict[_Key, _Sums] = {}
        self.past_limit = _Sums()
        """The sum of the rows that there was no room for."""

    def add(self, kind: str, splits: dict[Hashable, list[Any]], held_out: bool) -> None:
        """Add the values that the measure took from some answers, by split."""
        for split, values in splits.items():
            by = _short_label(split)
            if kind == "mean":
                _add_row(self.rows, _Key(by, held_out=held_out), _sum_up(values))
            else:
                for value, times in Counter(values).items():
                    _add_row(self.rows, _Key(by, _short_label(value), held_out), _Sums(times))
        self._trim()

    def merge(self, other: MeasureTally) -> None:
        """Add the tally of other answers."""
        for key, sums in other.rows.items():
            _add_row(self.rows, key, sums)
        self.past_limit = self.past_limit.plus(other.past_limit)
        self._trim()

    def result(self, measure: Measure, analysis: Analysis) -> MeasureResult:
        """The measure's result, in which a label that only held-out cases have is hidden."""
        shown = _OWN_LABELS.union(*((key.by, key.value) for key in self.rows if not key.held_out))
        summary = measure.node.summary
        rows: dict[_Key, _Sums] = {}
        for key, sums in self.rows.items():
            by, value = (name if name in shown else HELD_OUT for name in (key.by, key.value))
            _add_row(rows, _Key(by, value), sums)
        if self.past_limit.n:
            _add_row(rows, _Key(OTHER if summary.by else "null", OTHER), self.past_limit)
        ordered = sorted(rows.items(), key=lambda row: (_label_order(row[0].by), _label_order(row[0].value)))
        result = MeasureResult(summary.kind, summary.by is not None, because=measure.because)
        if summary.by and analysis.depends_on[summary.by] & ~analysis.depends_on[summary.value] & ON_ANSWER:
            result = result._replace(is_split_by_answer=True)
        if summary.kind == "mean":
            means = [
                Mean(value_of(key.by), sums.total / (sums.n * _SCALE), sums.n, sums.undecided) for key, sums in ordered
            ]
            return result._replace(means=means)
        return result._replace(counts=[Count(value_of(key.by), value_of(key.value), sums.n) for key, sums in ordered])

    def _trim(self) -> None:
        """Keep the rows with the shortest labels, which are the likeliest to be real ones.

        The choice rests on the labels alone. So a row that stays was never dropped earlier, and its figures are whole.
        """
        if len(self.rows) > MAX_MEASURE_ROWS:
            ranked = sorted(self.rows, key=lambda key: (len(key.by) + len(key.value), key))
            for key in ranked[MAX_MEASURE_ROWS:]:
                self.past_limit = self.past_limit.plus(self.rows.pop(key))


def _add_row(rows: dict[_Key, _Sums], key: _Key, sums: _Sums) -> None:
    if key in rows:
        sums = sums.plus(rows[key])
    rows[key] = sums


@lru_cache(maxsize=64)  # the same few labels come in every batch
def _short_label(identity: Hashable) -> str:
    text = label(from_identity(identity))
    if len(text) > MAX_LABEL_CHARS:
        return text[: MAX_LABEL_CHARS - 1] + "…"
    return text


def _label_order(text: str) -> tuple[int, float, str]:
    """Numbers by size, then other labels by their text, and placeholders last."""
    value = value_of(text)
    if type(value) in (int, float):
        return 0, value, text
    if text in PLACEHOLDERS:
        return 2, 0, text
    return 1, 0, text


def _sum_up(values: list[Any]) -> _Sums:
    """The figures of a mean's values, each of which is a number or UNDECIDED."""
    try:
        return _Sums(len(values), 0, _exact_sum(values))
    except TypeError:  # trying is quicker than looking for UNDECIDED
        numbers = [value for value in values if value != UNDECIDED]
        return _Sums(len(values), len(values) - len(numbers), _exact_sum(numbers))


def _exact_sum(numbers: Sequence[float]) -> int:
    """The sum times _SCALE, with no rounding. `fsum` rounds only once, so what it leaves over soon comes to nothing."""
    total = 0
    rest = list(numbers)
    while part := math.fsum(rest):
        numerator, denominator = part.as_integer_ratio()
        total += numerator * _SCALE // denominator
        rest.append(-part)
    return total
