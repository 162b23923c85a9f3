"""Text for a terminal or a log: colour, alignment and escaping."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from markscheme.diagnostics import display_width, escape_unprintable
from markscheme.model.finding import GRADES

_ANSI_CODES = {
    "fatal": "1;31",
    "risky": "1;33",
    "missed": "1;36",
    "harmless": "1;34",
    "error": "1;35",
    "block": "1;31",
    "incomplete": "1;33",
    "ship": "1;32",
    "pass": "32",
    "bold": "1",
    "dim": "2",
}


class Style(NamedTuple):
    """How a report is presented: whether it is coloured, and whether its lists and tables are shown whole."""

    colour: bool = False
    show_all: bool = False

    @classmethod
    def of(cls, stream: TextIO) -> Style:
        """The style for a stream: coloured on a terminal, unless the environment asks for no colour."""
        return cls(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")

    def paint(self, text: str, look: str) -> str:
        """`text`, made safe for a terminal and coloured. `look` is a grade, a verdict, `pass`, `bold` or `dim`."""
        text = escape_unprintable(text)
        if self.colour and text:
            return f"\x1b[{_ANSI_CODES[look]}m{text}\x1b[0m"
        return text

    def limit(self, usual: int) -> int:
        """How many rows to show of a list that is usually cut to `usual`."""
        return sys.maxsize if self.show_all else usual


class Figure(str):
    """A table's cell that is text, such as `87.5%`, and is aligned as a number."""

    __slots__ = ()


def printable_lines(text: str) -> str:
    """`text` with its control characters escaped, except for line breaks and tabs."""
    if text.isprintable():
        return text
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(escape_unprintable, line.split("\t"))) for line in lines)


def clip(text: str, max_length: int) -> str:
    """`text`, shortened with an ellipsis if it is longer than `max_length`."""
    if len(text) <= max_length:
        return text
    return text[: max_length - 1] + "…"


def escape_ci_commands(text: str) -> str:
    """`text` with each `##[` escaped, which a CI runner takes for a command anywhere in a line."""
    return text.replace("##[", "##\\x5b")


def log_text(lines: Iterable[str]) -> str:
    """The lines as text that a CI runner cannot take for its own commands, such as `::error` or `##[error]`."""
    safe_lines = []
    for line in lines:
        if line.lstrip().startswith("::"):
            line = line.replace(":", "\\x3a", 1)
        safe_lines.append(escape_ci_commands(line) + "\n")
    return "".join(safe_lines)


def pad(text: str, cells: int) -> str:
    """`text` with spaces after it, so that it takes `cells` terminal cells."""
    return text + " " * (cells - display_width(text))


def numeric_columns(rows: Sequence[Sequence[object]]) -> list[bool]:
    """For each column of a table, whether it holds a number."""
    return [any(type(cell) in (int, Figure) for cell in column) for column in zip(*rows, strict=True)]


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    """The rows as aligned lines. A column that holds numbers is aligned to the right."""
    texts = [[_cell_text(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*texts, strict=True)]
    numeric = numeric_columns(rows)
    return ["  ".join(map(_align, row, widths, numeric)).rstrip() for row in texts]


def score_table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Like `table`, under a line that marks the columns of the grades as counts of findings, not of answers."""
    lines = table(rows)
    last = rows[0].index(GRADES[-1])
    start, end = (display_width(table([row[:stop] for row in rows])[0]) for stop in (last + 1 - len(GRADES), last + 1))
    return [" " * (start + 2) + " findings ".center(end - start - 2, "─"), *lines]


def _cell_text(cell: object) -> str:
    if type(cell) is int:
        return f"{cell:,}"
    return escape_unprintable(str(cell))


def _align(text: str, cells: int, to_the_right: bool) -> str:
    if to_the_right:
        return " " * (cells - display_width(text)) + text
    return pad(text, cells)
