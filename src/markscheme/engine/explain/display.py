"""Values and source text, shortened for a line of a report."""

from __future__ import annotations

from typing import Any

from markscheme.engine.runtime.undecided import OPEN_TYPES
from markscheme.engine.values import Missing
from markscheme.model.json_text import dumps
from markscheme.syntax.nodes import Node

MAX_SHOWN_CHARS = 100
_MARGIN_CHARS = 32


def source(node: Node) -> str:
    """Return a node's source text on one line, without its comment lines."""
    lines = node.span.text.split("\n")
    return " ".join(line.strip() for line in lines if not line.lstrip().startswith("#"))


def show(value: Any, width: int = MAX_SHOWN_CHARS) -> str:
    """Return a value as JSON text of about `width` characters at most. What is left out is marked."""
    cls = type(value)
    if cls is Missing:
        return "missing"
    if cls in OPEN_TYPES:
        return show(value.arrived, width)[:-1] + " (cut off)"
    if cls is str:
        width = max(width, 24)
        if len(value) > width:
            value = f"{value[: width * 2 // 3]}…{value[-width // 3 :]}"
        return dumps(value)
    if cls is list or cls is dict:
        return _show_container(value, width)
    text = dumps(value)
    if len(text) > MAX_SHOWN_CHARS:
        return f"{text[:MAX_SHOWN_CHARS]}… ({len(text):,} digits)"
    return text


def _show_container(value: Any, width: int) -> str:
    is_object = type(value) is dict
    parts: list[str] = []
    for item in value:
        if width <= 0:
            parts.append(f"… {len(value) - len(parts):,} more")
            break
        if is_object:
            key = f"{show(item, 40)}: "
            part = key + show(value[item], width - len(key) - 2)
        else:
            part = show(item, width - 2)
        parts.append(part)
        width -= len(part) + 2
    if is_object:
        return "{" + ", ".join(parts) + "}"
    return "[" + ", ".join(parts) + "]"


def show_around(text: str, start: int, end: int) -> str:
    """Return a string as JSON. A long one is reduced to the part around `start` to `end`."""
    if len(text) <= MAX_SHOWN_CHARS:
        return dumps(text)
    first = max(0, start - _MARGIN_CHARS)
    last = min(end, start + MAX_SHOWN_CHARS) + _MARGIN_CHARS
    excerpt = text[first:last]
    if first > 0:
        excerpt = "…" + excerpt
    if last < len(text):
        excerpt += "…"
    return dumps(excerpt)


def format_message(parts: list[Any]) -> str:
    """Return a check's message from the values of its parts. One that raised is shown as "(unknown)"."""
    message = ""
    for part in parts:
        if type(part) is str:
            message += part
        elif isinstance(part, Exception):
            message += "(unknown)"
        else:
            message += show(part, 4 * MAX_SHOWN_CHARS)
    return message
