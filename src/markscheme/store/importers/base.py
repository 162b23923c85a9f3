"""What an importer is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Row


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

    def finish(self) -> None:  # noqa: B027
        """Fill in what depends on the whole file, by changing the rows that `convert` returned."""


def without_nulls(row: Row) -> Row:
    """The row's fields that have a value."""
    return {name: value for name, value in row.items() if value is not None}
