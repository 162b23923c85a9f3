"""How to read a file, and the warnings that come up while reading it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, user_error


class ReadOptions(NamedTuple):
    """What a suite and its flags say about how to read files."""

    encoding: str | None = None
    """The encoding of text that is not Unicode, from `--encoding`."""
    columns: Mapping[str, str] = {}
    """The column that holds each field, from `--map`."""
    sheets: tuple[str, ...] = ()
    """The sheets of a workbook to choose from, from `--sheet`."""
    names_in_use: Callable[[], Sequence[str]] = tuple
    """Returns the field names that the prompts and checks use. Called only when a table's header is read."""


class ReadContext:
    """The options for some reads, and a collector of the warnings from those reads."""

    def __init__(self, options: ReadOptions | None = None) -> None:
        self.options = options or ReadOptions()
        self.warnings: list[Diagnostic] = []

    def warn(self, warning: Diagnostic) -> None:
        """Collect a warning, unless the same one is already there."""
        if warning not in self.warnings:
            self.warnings.append(warning)


def verify_encoding(encoding: str | None) -> None:
    """Raise unless `encoding` is None or the name of a text encoding."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        hint = "name one such as cp1252, cp1251, shift_jis, gbk or cp949"
        raise user_error(f"--encoding {encoding} is not a text encoding", hint) from None
