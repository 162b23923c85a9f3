"""Tell whether an imported answer was given to its case's input."""

from __future__ import annotations

from typing import Any

from markscheme.conversation.turns import messages_of
from markscheme.model.answer import Row, input_of, nest, raw_of
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.json_text import loads


def find_difference(row: Row, case: Row, prompt: str | None) -> str | None:
    """The name of the part of the row's input that differs from the case's, or None if none does.

    A row that carries no input differs in nothing. Nor does a dialogue, whose user words each run anew.
    """
    if _is_dialogue(row):
        return None
    theirs, ours = input_of(row, is_answer=True), input_of(case)
    if theirs in (None, "", {}) or is_same(theirs, ours) or is_same(theirs, prompt):
        return None
    if type(theirs) is dict and type(ours) is dict and (shared := [name for name in ours if name in theirs]):
        return next((f"input.{name}" for name in shared if not is_same(theirs[name], ours[name])), None)
    if "input" not in nest(row) or is_same(_sole_value(theirs), _sole_value(ours)):
        return None
    return "input"


def _is_dialogue(row: Row) -> bool:
    """Whether the row's input is only what its user said, over several turns."""
    try:
        said = [message["content"] for message in messages_of(row) or () if message["role"] == "user"]
    except UnreadableMessage:
        return False
    return len(said) > 1 and row.get("input") == "\n\n".join(said)


def _sole_value(given: Any) -> Any:
    if type(given) is dict and len(given) == 1:
        return next(iter(given.values()))
    return given


def is_same(one: Any, other: Any) -> bool:
    """Whether two inputs are equal, allowing that a table holds as text what JSON holds as a number or a list."""
    if type(one) is dict and type(other) is dict:
        return one.keys() == other.keys() and all(is_same(one[name], other[name]) for name in one)
    if (type(one) is str) != (type(other) is str):
        text, value = (one, other) if type(one) is str else (other, one)
        try:
            return bool(loads(text) == value)
        except ValueError:
            pass
    return raw_of(one).replace("\r\n", "\n").strip() == raw_of(other).replace("\r\n", "\n").strip()
