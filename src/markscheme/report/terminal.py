"""Colour and alignment for a terminal."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from markscheme.diagnostics import printable, width

_CODES = {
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
    colour: bool = False

    @classmethod
    def of(cls, stream: TextIO) -> Style:
        return cls(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")

    def paint(self, text: str, look: str) -> str:
        """`text`, made safe for a terminal, in the colour of a grade or a verdict, or `bold` or `dim`."""
        text = printable(text)
        return f"\x1b[{_CODES[look]}m{text}\x1b[0m" if self.colour and text else text


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks and tabs stay."""
    if text.isprintable():
        return text
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.replace("\r\n", "\n").split("\n"))


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def log_text(lines: Iterable[str]) -> str:
    """The lines as text that a CI runner cannot take for its own commands, such as `::error` or `##[error]`."""
    return "".join(
        (line.replace(":", "\\x3a", 1) if line.lstrip().startswith("::") else line).replace("##[", "##\\x5b") + "\n"
        for line in lines
    )


def pad(text: str, cells: int) -> str:
    return text + " " * (cells - width(text))


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Aligned lines. A column that holds numbers is set to the right."""
    texts = [[f"{cell:,}" if type(cell) is int else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*texts, strict=True)]
    numeric = [any(type(cell) is int for cell in column) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            " " * (cells - width(text)) + text if right else pad(text, cells)
            for text, cells, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in texts
    ]
