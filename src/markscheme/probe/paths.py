"""Places in an answer or a case. A path starts with its root; a pattern is a path with any index for each index."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from markscheme.diagnostics import Diagnostic, did_you_mean
from markscheme.engine.runtime.values import MISSING
from markscheme.model.paths import JsonPath, spell_pattern
from markscheme.syntax.nodes import Exempt

OUTPUT, TEXT, CALLS = "output", "text", "answer.tool_calls"

_MAX_PLACES = 400
_MAX_ITEMS = 25
_DEEPEST = 12


def last_name(path: JsonPath) -> str:
    return next(step for step in reversed(path) if isinstance(step, str))


def is_container(value: Any) -> bool:
    return type(value) in (dict, list)


def walk(root: str, value: Any) -> Iterator[tuple[JsonPath, Any]]:
    """A bounded number of the values in `value`, the outermost first."""
    pending: deque[tuple[JsonPath, Any]] = deque([((root,), value)])
    for _ in range(_MAX_PLACES):
        if not pending:
            return
        path, value = pending.popleft()
        yield path, value
        if is_container(value) and len(path) <= _DEEPEST:
            children = value.items() if type(value) is dict else enumerate(value[:_MAX_ITEMS])
            pending.extend(((*path, step), child) for step, child in islice(children, _MAX_PLACES))


def replaced(value: Any, steps: JsonPath, new: Any) -> Any:
    """A copy of `value` with `new` at `steps`. MISSING removes what was there."""
    if not steps:
        return new
    copy = value.copy()
    copy[steps[0]] = replaced(value[steps[0]], steps[1:], new)
    if copy[steps[0]] is MISSING:
        del copy[steps[0]]
    return copy


class Exemptions:
    """The `exempt` statements. Each covers its path and all below it."""

    def __init__(self, statements: Sequence[Exempt]) -> None:
        self.shapes = {
            statement: re.compile(re.escape(statement.path).replace(r"\[\*\]", r"\[\d+\]") + r"(?:$|[.\[])")
            for statement in statements
        }
        self.used: set[Exempt] = set()

    def covers(self, path: JsonPath) -> bool:
        matching = [statement for statement, shape in self.shapes.items() if shape.match(spell_pattern(path))]
        self.used.update(matching)
        return bool(matching)

    def idle(self, known: Sequence[str]) -> list[Diagnostic]:
        """A warning for each that has covered nothing so far."""
        otherwise = "remove it, or write the path as this report does"
        return [
            Diagnostic.at(
                statement.span,
                f"`exempt {statement.path}` matches nothing in the answers that were probed",
                did_you_mean(statement.path, known, otherwise),
            )
            for statement in self.shapes
            if statement not in self.used
        ]
