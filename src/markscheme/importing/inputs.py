"""Whether an answer from elsewhere was given to its case's input, as far as its file shows."""

from __future__ import annotations

from typing import Any

from markscheme.engine.subject import input_of, raw_of
from markscheme.files.documents import Row, nest
from markscheme.reading.strict import loads


def difference(row: Row, case: Row, prompt: str | None) -> str | None:
    """The name of what differs. A file that does not carry the input differs in nothing."""
    theirs, ours = input_of(row, is_answer=True), input_of(case)
    if theirs in (None, "", {}) or _same(theirs, ours) or _same(theirs, prompt):
        return None
    if type(theirs) is dict and type(ours) is dict and (shared := [name for name in ours if name in theirs]):
        return next((f"input.{name}" for name in shared if not _same(theirs[name], ours[name])), None)
    if "input" not in nest(row):
        return None
    return None if _same(_sole_value(theirs), _sole_value(ours)) else "input"


def _sole_value(given: Any) -> Any:
    return next(iter(given.values())) if type(given) is dict and len(given) == 1 else given


def _same(one: Any, other: Any) -> bool:
    """A table holds as text what JSON holds as a number or a list."""
    if type(one) is dict and type(other) is dict:
        return one.keys() == other.keys() and all(_same(one[name], other[name]) for name in one)
    if (type(one) is str) != (type(other) is str):
        text, value = (one, other) if type(one) is str else (other, one)
        try:
            return bool(loads(text) == value)
        except ValueError:
            pass
    return raw_of(one).replace("\r\n", "\n").strip() == raw_of(other).replace("\r\n", "\n").strip()
