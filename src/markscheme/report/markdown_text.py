"""Markdown in which any text stays text, and which fits a pull-request comment."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from markscheme.diagnostics import printable
from markscheme.report.terminal import clip

MAX_BYTES = 60_000  # GitHub refuses a comment above 65,536 characters
_LONGEST_TEXT = 300


def code(text: str) -> str:
    """A code span, in which nothing is markup, a link or a mention. For all that comes from answers and cases."""
    text = clip(printable(text), _LONGEST_TEXT).replace("##[", "##\\x5b")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    margin = " " if "`" in text or text.strip() != text else ""
    return f"{fence}{margin}{text}{margin}{fence}" if text else ""


def prose(text: str) -> str:
    """For the suite's own words. A zero-width space keeps `@name` and `#12` from notifying anyone."""
    escaped = re.sub(r"[\\`*_\[\]<>&~$!]", r"\\\g<0>", clip(printable(text), _LONGEST_TEXT).strip())
    return re.sub(r"[@#]", r"\g<0>&#8203;", escaped)


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """The first row is the heading. Text is Markdown already, and a column that holds numbers is set to the right."""
    rule = ["--:" if any(type(cell) is int for cell in column) else "---" for column in zip(*rows, strict=True)]
    for row in (rows[0], rule, *rows[1:]):
        cells = (f"{cell:,}" if type(cell) is int else str(cell).replace("|", "\\|") for cell in row)
        yield f"| {' | '.join(cells)} |"
    yield ""


def fitted(lines: Iterable[str], most_bytes: int, rest: str) -> str:
    """As many lines as fit. `rest` is added if some do not."""
    kept, room = [], most_bytes - len(rest.encode()) - 2
    for line in lines:
        room -= len(line.encode()) + 1
        if room < 0:
            kept += ["", rest]
            break
        kept.append(line)
    return "\n".join(kept).rstrip("\n") + "\n"
