"""Values and source text, shortened for a line of a report."""

from __future__ import annotations

from typing import Any

from markscheme.engine.runtime.truncated import OPEN_TYPES
from markscheme.engine.runtime.values import Missing
from markscheme.extraction.strict import dumps
from markscheme.syntax.nodes import Node

ROOM = 100
_CONTEXT = 32


def source(node: Node) -> str:
    lines = node.span.text.split("\n")
    return " ".join(line.strip() for line in lines if not line.lstrip().startswith("#"))


def show(value: Any, room: int = ROOM) -> str:
    """JSON text of about `room` characters at most. What is left out is marked."""
    kind = type(value)
    if kind is Missing:
        return "missing"
    if kind in OPEN_TYPES:
        return show(value.arrived, room)[:-1] + " (cut off)"
    if kind is str:
        room = max(room, 24)
        return dumps(value if len(value) <= room else f"{value[: room * 2 // 3]}…{value[-room // 3 :]}")
    if kind is list or kind is dict:
        return _show_container(value, room)
    text = dumps(value)
    return text if len(text) <= ROOM else f"{text[:ROOM]}… ({len(text):,} digits)"


def _show_container(value: Any, room: int) -> str:
    keyed = type(value) is dict
    parts: list[str] = []
    for item in value:
        if room <= 0:
            parts.append(f"… {len(value) - len(parts):,} more")
            break
        key = f"{show(item, 40)}: " if keyed else ""
        parts.append(key + show(value[item] if keyed else item, room - len(key) - 2))
        room -= len(parts[-1]) + 2
    return ("{%s}" if keyed else "[%s]") % ", ".join(parts)


def show_around(text: str, start: int, end: int) -> str:
    """A long string, reduced to the stretch around `start` to `end`."""
    if len(text) <= ROOM:
        return dumps(text)
    begin, finish = max(0, start - _CONTEXT), min(end, start + ROOM) + _CONTEXT
    return dumps(("…" if begin else "") + text[begin:finish] + ("…" if finish < len(text) else ""))


def fill_in(parts: list[Any]) -> str:
    """A message from its parts. One that could not be worked out is shown as such."""
    return "".join(
        part if type(part) is str else "(unknown)" if isinstance(part, Exception) else show(part, 4 * ROOM)
        for part in parts
    )
