"""What an importer is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Row

_SPAN_KEYS = frozenset(("span_attributes", "root_span_id", "observations", "startTime", "start_time"))
"""Each of Braintrust's and Langfuse's rows has one of these."""


class Importer(ABC):
    """Turns rows of one of another tool's formats into answers. One is made for each file."""

    def __init__(self, path: str) -> None:
        self.path = path

    @staticmethod
    @abstractmethod
    def recognises(row: Row) -> bool:
        """Whether the row has this format's shape."""

    @abstractmethod
    def convert(self, row: Row) -> Sequence[Row | Diagnostic]:
        """The answers in a row that was recognised, with a diagnostic for each that cannot be read."""

    @staticmethod
    def unwrap(document: Row) -> list[Row]:
        """The rows inside a document that only holds rows of this format. It is empty for any other document."""
        return []

    def remaining(self) -> Iterable[Row | Diagnostic]:
        """The answers that could not be made before the file ended."""
        return ()

    def finish(self) -> None:  # noqa: B027
        """Fill in what depends on the whole file, by changing the rows that `convert` returned."""


def without_nulls(row: Row) -> Row:
    """The row's fields that have a value."""
    return {name: value for name, value in row.items() if value is not None}


def is_plain_answer(row: Row) -> bool:
    """Whether the row's `output` makes it one of ours, so that no importer need look at it.

    A list there may be a Responses API body, and a span has an output too.
    """
    return type(row.get("output", [])) is not list and _SPAN_KEYS.isdisjoint(row)
