"""Functions on objects and nested values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from markscheme.engine.functions.arguments import require_room
from markscheme.engine.functions.registry import builtin
from markscheme.engine.runtime.values import ANY, LIST, MISSING, OBJECT, equal
from markscheme.model.paths import spell_path

Entry = dict[str, Any]

_ENTRY_SIZE = 16  # what an entry counts for against the size limit, besides its path


@builtin(OBJECT, returns=LIST)
def keys(x: dict[str, Any]) -> list[str]:
    return list(x)


@builtin(OBJECT, returns=LIST)
def values(x: dict[str, Any]) -> list[Any]:
    return list(x.values())


@builtin(ANY, returns=LIST)
def leaves(x: Any) -> list[Entry]:
    return _collect(_leaves(x, ""), "leaves")


@builtin(ANY, ANY, returns=LIST)
def diff(a: Any, b: Any) -> list[Entry]:
    """Each place where two values differ: its `path`, and `left` and `right` where that side has a value."""
    return _collect(_differences(a, b, ""), "diff")


def _leaves(value: Any, path: str) -> Iterator[Entry]:
    if type(value) in (dict, list):
        for step, child in _children(value).items():
            yield from _leaves(child, _extend(path, step))
    else:
        yield {"path": path, "value": value}


def _differences(a: Any, b: Any, path: str) -> Iterator[Entry]:
    if type(a) is type(b) and type(a) in (dict, list):
        left, right = _children(a), _children(b)
        for step in left | right:
            yield from _differences(left.get(step, MISSING), right.get(step, MISSING), _extend(path, step))
    elif not equal(a, b):
        yield {"path": path} | {side: value for side, value in (("left", a), ("right", b)) if value is not MISSING}


def _children(value: Any) -> dict[Any, Any]:
    return value if type(value) is dict else dict(enumerate(value))


def _extend(path: str, step: str | int) -> str:
    return spell_path((step,), path).removeprefix(".")


def _collect(entries: Iterable[Entry], function: str) -> list[Entry]:
    collected, size = [], 0
    for entry in entries:
        size += len(entry["path"]) + _ENTRY_SIZE
        require_room(size, function)
        collected.append(entry)
    return collected
