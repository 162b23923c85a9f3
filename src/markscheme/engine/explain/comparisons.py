"""Puts the outcome of one comparison in words, with what helps most: the closest match, or the path that differs."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from markscheme.engine.explain.display import MAX_SHOWN_CHARS, show, show_around
from markscheme.engine.functions.appears import find_closest
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import GraderError
from markscheme.engine.values import MISSING, NUMBER, equal, type_of
from markscheme.model.json_text import dumps
from markscheme.model.paths import JsonPath, spell_path

_MAX_CANDIDATES = 10_000
_MIN_SIMILARITY = 55  # out of 100


def describe_unequal(a: Any, b: Any, a_name: str, b_name: str) -> tuple[str, JsonPath]:
    """Return a line on how two values differ, and the path inside them at which they do.

    The names are the source texts of the two sides. A literal's name is empty.
    """
    path, a, b = _find_first_difference(a, b)
    if type(a) is str and type(b) is str and max(len(a), len(b)) > MAX_SHOWN_CHARS:
        index = next(index for index, (x, y) in enumerate(zip_longest(a, b)) if x != y)
        left, right = show_around(a, index, index), show_around(b, index, index)
    else:
        left, right = show(a), show(b)
    if not a_name:  # a literal reads better second
        a_name, b_name = b_name, a_name
        left, right = right, left
    if a_name:
        left = f"{spell_path(path, a_name)} is {left}"
    hint = _near_miss_hint(a, b)
    if b_name:
        return f"{left}, but {spell_path(path, b_name)} is {right}{hint}", path
    return f"{left}, not {right}{hint}", path


def path_to_blame(own: Any, other: Any, path: JsonPath) -> JsonPath:
    """Return the part of `own` that is at fault, when it first differs from `other` at `path`.

    If a list has dropped an item, the one that moved up in its place is right, so the list is at fault.
    """
    for depth, step in enumerate(path):
        if type(own) is list and type(other) is list and type(step) is int:
            if len(own) < len(other) and (step == len(own) or any(equal(own[step], item) for item in other)):
                return path[:depth]
            if step == len(other):
                break
            own, other = own[step], other[step]
        elif type(own) is dict and type(other) is dict:
            own, other = own.get(step), other.get(step)
        else:
            break
    return path


def describe_absent(item: Any, container: Any) -> str:
    """Return a line that says an item is not in a string, list or object, and what comes closest."""
    if type(container) is str:
        if span := find_closest(_as_text(item), container):
            start, end = span
            nearest = show(container[start:end])
            return f"{show(item)} is not in {show_around(container, start, end)} (closest: {nearest})"
        return f"{show(item)} is not in {show(container)}"
    members = list(container)
    where = "among the keys" if type(container) is dict else "in"
    return f"{show(item)} is not {where} {show(members)}{_closest_member_hint(item, members)}"


def describe_present(item: Any, container: Any) -> str:
    """Return a line that says an item is in a container. Of a long string, it shows the part that holds the item."""
    shown = show(container)
    if type(container) is str:
        text = _as_text(item)
        if (start := container.find(text)) >= 0:
            shown = show_around(container, start, start + len(text))
        elif span := find_closest(text, container):
            shown = show_around(container, *span)
    return f"{show(item)} is in {shown}"


def describe_match(name: str, text: str, pattern: str) -> str:
    """Return a line that shows where a regex matches a text."""
    try:
        found = BUILTINS["find"].run(text, pattern)
    except GraderError:
        found = None
    if type(found) is str and found and (start := text.find(found)) >= 0:
        return f"{name} has a match in {show_around(text, start, start + len(found))}"
    return f"{name} has a match in {show(text)}"


def _as_text(value: Any) -> str:
    return value if type(value) is str else dumps(value)


def _find_first_difference(a: Any, b: Any) -> tuple[JsonPath, Any, Any]:
    """Return the path at which two unequal values first differ, and what each holds there."""
    if type(a) is dict and type(b) is dict:
        members = ((key, (a.get(key, MISSING), b.get(key, MISSING))) for key in {**a, **b})
        key, left, right = next((key, left, right) for key, (left, right) in members if not equal(left, right))
    elif type(a) is list and type(b) is list:
        items = enumerate(zip_longest(a, b, fillvalue=MISSING))
        key, left, right = next((index, left, right) for index, (left, right) in items if not equal(left, right))
    else:
        return (), a, b
    path, left, right = _find_first_difference(left, right)
    return (key, *path), left, right


def _near_miss_hint(a: Any, b: Any) -> str:
    """Return a hint if two unequal values would look the same to a reader, or else an empty string."""
    if type(a) is str and type(b) is str:
        if a.casefold().split() == b.casefold().split():
            return " (only letter case or white space differs; compare with fold(…) to allow that)"
        return ""
    for text, other in ((a, b), (b, a)):
        if type(text) is str and other is not MISSING and len(text) < MAX_SHOWN_CHARS and _is_spelling_of(text, other):
            convert = "number(…)" if type_of(other) == NUMBER else "json(…)"
            return f" ({show(text)} is a string and {show(other)} is not; convert it with {convert})"
    return ""


def _is_spelling_of(text: str, value: Any) -> bool:
    if type_of(value) != NUMBER:
        return type(value) in (bool, type(None)) and text.strip().lower() == dumps(value)
    try:
        return bool(float(text) == value)
    except ValueError:
        return False


def _closest_member_hint(item: Any, members: list[Any]) -> str:
    from rapidfuzz import fuzz, process

    members = members[:_MAX_CANDIDATES]
    for member in members:
        if hint := _near_miss_hint(item, member):
            return hint
    wanted, *choices = (value if type(value) is str else show(value) for value in (item, *members))
    best = process.extractOne(wanted[: 10 * MAX_SHOWN_CHARS], choices, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY)
    if best is None:
        return ""
    _, _, index = best
    return f" (closest: {show(members[index])})"
