"""Refusals that several families share."""

from __future__ import annotations

from typing import Any

from markscheme import limits
from markscheme.engine.functions.registry import BadArgument, GraderFault
from markscheme.engine.runtime.values import NUMBER, STRING, comparable, kind_of, name_kinds

_SHOWN_CHARS = 40


def shown(value: Any) -> str:
    """A value as JSON, short enough for one clause of a message."""
    from markscheme.extraction import strict

    text = strict.dumps(value)
    return text if len(text) <= _SHOWN_CHARS else text[: _SHOWN_CHARS - 1] + "…"


def require_items(items: list[Any], kind: int, position: int = 0) -> None:
    for item in items:
        if kind_of(item) != kind:
            raise BadArgument(position, f"holds {shown(item)}, which is not {name_kinds(kind)}")


def ordered_kind(items: list[Any] | tuple[Any, ...]) -> int:
    """The kind that items need in order to be ranked. Where a number meets another kind, the number is right."""
    kinds = set(map(kind_of, items))
    return STRING if STRING in kinds and NUMBER not in kinds else NUMBER


def require_text(text: str, position: int) -> None:
    if not text:
        raise BadArgument(position, "is an empty string, which is found everywhere")


def whole(number: int | float, position: int) -> int:
    if number != int(number):
        raise BadArgument(position, f"is {shown(number)}, which is not a whole number")
    return int(comparable(number))


def require_room(size: int, function: str) -> None:
    if size > limits.MAX_VALUE_SIZE:
        raise GraderFault(f"{function} would build a value past the size limit of {limits.MAX_VALUE_SIZE:,}")
