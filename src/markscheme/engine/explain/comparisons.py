"""One comparison's outcome in words, with what helps most: the closest match, the differing path."""

from __future__ import annotations

from typing import Any

from markscheme.engine.explain.display import ROOM, show, show_around
from markscheme.engine.functions.appears import closest
from markscheme.engine.runtime.truncated import OPEN_TYPES
from markscheme.engine.runtime.values import MISSING, NUMBER, STRING, equal, kind_of
from markscheme.extraction.strict import dumps
from markscheme.model.paths import JsonPath, spell_path

_CANDIDATES = 10_000


def first_difference(a: Any, b: Any) -> tuple[JsonPath, Any, Any]:
    """Where two unequal values first differ, and what each holds there."""
    if type(a) is dict and type(b) is dict:
        pairs = ((key, a.get(key, MISSING), b.get(key, MISSING)) for key in {**a, **b})
    elif type(a) is list and type(b) is list:
        pairs = ((at, *(s[at] if at < len(s) else MISSING for s in (a, b))) for at in range(max(len(a), len(b))))  # type: ignore[misc]
    else:
        return (), a, b
    key, left, right = next(pair for pair in pairs if not equal(pair[1], pair[2]))
    path, left, right = first_difference(left, right)
    return (key, *path), left, right


def unequal(a: Any, b: Any, names: tuple[str, str]) -> tuple[str, JsonPath]:
    """`names` are the two sides' source texts; an empty one is a literal."""
    path, a, b = first_difference(a, b)
    shown = [show(a), show(b)]
    if type(a) is str and type(b) is str and max(len(a), len(b)) > ROOM:
        at = next((at for at, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b)))
        shown = [show_around(a, at, at), show_around(b, at, at)]
    if not names[0]:
        names, shown = names[::-1], shown[::-1]
    left = f"{spell_path(path, names[0])} is {shown[0]}" if names[0] else shown[0]
    right = f"but {spell_path(path, names[1])} is {shown[1]}" if names[1] else f"not {shown[1]}"
    return f"{left}, {right}{near_miss(a, b)}", path


def near_miss(a: Any, b: Any) -> str:
    """A hint when two unequal values would look the same to a reader."""
    if type(a) is str and type(b) is str:
        same = a.casefold().split() == b.casefold().split()
        return " (only letter case or white space differs; compare with fold(…) to allow that)" if same else ""
    for text, other in ((a, b), (b, a)):
        if type(text) is str and other is not MISSING and len(text) < ROOM and _spells(text, other):
            convert = "number(…)" if kind_of(other) == NUMBER else "json(…)"
            return f" ({show(text)} is a string and {show(other)} is not; convert it with {convert})"
    return ""


def _spells(text: str, value: Any) -> bool:
    if kind_of(value) != NUMBER:
        return type(value) in (bool, type(None)) and text.strip().lower() == dumps(value)
    try:
        return bool(float(text) == value)
    except ValueError:
        return False


def absent(item: Any, container: Any) -> str:
    if type(container) is str:
        span = closest(item if kind_of(item) == STRING else dumps(item), container)
        if span:
            nearest = show(container[span[0] : span[1]])
            return f"{show(item)} is not in {show_around(container, *span)} (closest: {nearest})"
        return f"{show(item)} is not in {show(container)}"
    keyed = type(container) is dict
    members = list(container)
    return f"{show(item)} is not {'among the keys' if keyed else 'in'} {show(members)}{_closest_member(item, members)}"


def _closest_member(item: Any, members: list[Any]) -> str:
    from rapidfuzz import fuzz, process

    members = members[:_CANDIDATES]
    if hint := next(filter(None, (near_miss(item, member) for member in members)), ""):
        return hint
    spelled = [member if type(member) is str else show(member) for member in members]
    wanted = item if type(item) is str else show(item)
    best = process.extractOne(wanted[: 10 * ROOM], spelled, scorer=fuzz.ratio, score_cutoff=55)
    return f" (closest: {show(members[best[2]])})" if best else ""


def present(item: Any, container: Any) -> str:
    if type(container) is not str:
        return f"{show(item)} is in {show(container)}"
    assert type(item) not in OPEN_TYPES
    needle = item if type(item) is str else dumps(item)
    at = container.find(needle)
    span = (at, at + len(needle)) if at >= 0 else closest(needle, container)
    return f"{show(item)} is in {show_around(container, *span) if span else show(container)}"
