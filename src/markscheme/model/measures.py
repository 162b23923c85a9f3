"""What a `measure` found, and the two tables that a count can be drawn as."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markscheme.model.json_text import dumps, loads

UNDECIDED = "(undecided)"
"""Stands for a value or a split that the answer left undecided."""
HELD_OUT = "(held out)"
"""Stands for a value or a split that only held-out cases have."""
OTHER = "(other)"
"""Stands for the values and splits past a measure's limit of rows."""
PLACEHOLDERS = (UNDECIDED, HELD_OUT, OTHER)

RIGHT, WRONG, DROPPED, INVENTED = FIELD_OUTCOMES = ("right", "wrong", "dropped", "invented")
"""The outcomes that the function `fields` gives."""


class Measured(NamedTuple):
    """One value that a measure took from an answer. A measure with a `for` takes one for each item."""

    by: Any
    """None when the measure has no `by`."""
    value: Any
    """UNDECIDED, or else a number for a mean, and any JSON value for a count."""


class Mean(NamedTuple):
    """The mean of one split. An undecided value is among the `n`, and adds 0."""

    by: Any
    mean: float
    n: int
    undecided: int


class Count(NamedTuple):
    """How often one value came in one split."""

    by: Any
    value: Any
    times: int


class Accuracy(NamedTuple):
    """How well one label or field was given. A share of nothing is None."""

    precision: float | None
    recall: float | None


class ConfusionTable(NamedTuple):
    """A count whose splits are the true labels, and whose values are the labels given. All are `label` texts."""

    rows: Sequence[str]
    """The true labels."""
    columns: Sequence[str]
    """The true labels in the same order, and then any others that were given."""
    cells: Mapping[tuple[str, str], int]
    """The counts by row and column. A cell that is 0 is left out."""
    accuracy: Mapping[str, Accuracy]
    """By row."""


class FieldRow(NamedTuple):
    """The outcomes of `fields` at one path."""

    path: str
    right: int
    wrong: int
    dropped: int
    invented: int
    undecided: int

    @property
    def accuracy(self) -> Accuracy:
        """The share of given values that are right, and the share of wanted values that are."""
        given = self.right + self.wrong + self.invented
        wanted = self.right + self.wrong + self.dropped + self.undecided
        return Accuracy(_share(self.right, given), _share(self.right, wanted))

    @property
    def mistakes(self) -> int:
        """How many outcomes are not `right`."""
        return self.wrong + self.dropped + self.invented + self.undecided

    @property
    def is_lost_answers(self) -> bool:
        """Whether the row is no field, and counts the answers that were cut off or unreadable."""
        return self.path == UNDECIDED and not self.right and self.mistakes == self.undecided


class MeasureResult(NamedTuple):
    """What one measure found in one arm's answers."""

    kind: str
    """`mean` or `count`. Only the rows of that kind are filled in."""
    is_split: bool
    """Whether the measure has a `by`."""
    means: Sequence[Mean] = ()
    counts: Sequence[Count] = ()
    because: str = ""
    is_split_by_answer: bool = False
    """Whether the `by` reads the answer and the value does not, so that its splits are not the true labels."""

    def field_table(self) -> list[FieldRow] | None:
        """The rows of a count of `fields` outcomes, most mistakes first, or None for any other measure."""
        values = {label(count.value) for count in self.counts}.difference(PLACEHOLDERS)
        if not self.is_split or not values or not values.issubset(FIELD_OUTCOMES):
            return None
        by_path: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for count in self.counts:
            if count.value != OTHER:
                by_path[label(count.by)][count.value] += count.times
        rows = [
            FieldRow(path, seen[RIGHT], seen[WRONG], seen[DROPPED], seen[INVENTED], seen[UNDECIDED])
            for path, seen in by_path.items()
        ]
        return sorted(rows, key=lambda row: (-row.mistakes, row.path))

    def confusion_table(self) -> ConfusionTable | None:
        """The table of a count whose values and splits are the same labels, or None for any other measure.

        A model may make up labels, so it is enough that one true label was ever given.
        """
        if not self.is_split or self.is_split_by_answer:
            return None
        cells = {(label(count.by), label(count.value)): count.times for count in self.counts}
        wanted: Counter[str] = Counter()
        given: Counter[str] = Counter()
        for (row, column), times in cells.items():
            wanted[row] += times
            given[column] += times
        if not (wanted.keys() & given.keys()).difference(PLACEHOLDERS):
            return None
        accuracy = dict.fromkeys(wanted, Accuracy(None, None))
        for name in wanted.keys() - PLACEHOLDERS:
            right = cells.get((name, name), 0)
            accuracy[name] = Accuracy(_share(right, given[name]), _share(right, wanted[name]))
        others = sorted(given.keys() - wanted.keys(), key=lambda name: (name in PLACEHOLDERS, name))
        return ConfusionTable(list(wanted), [*wanted, *others], cells, accuracy)


def label(value: Any) -> str:
    """A value or a split as text. Different values have different labels: the string `"1"` keeps its quotes."""
    if type(value) is str and value and value == value.strip() and value_of(value) is value:
        return value
    return dumps(value, sort_keys=True)


def value_of(text: str) -> Any:
    """The value that has this label."""
    try:
        return loads(text)
    except ValueError:
        return text


def _share(part: int, whole: int) -> float | None:
    if not whole:
        return None
    return part / whole
