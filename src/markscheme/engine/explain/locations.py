"""Where in `output` the values behind a finding stand, so that a report can mark them."""

from __future__ import annotations

from typing import Any

from markscheme.engine.check.analysis import Analysis, Variable
from markscheme.engine.runtime.context import UNSET, EvalContext
from markscheme.engine.runtime.truncated import OPEN_TYPES
from markscheme.engine.runtime.undecided import Frame
from markscheme.model.paths import JsonPath, spell_path
from markscheme.syntax import nodes as n

_MAX_ITEMS = 1000


def locate(node: n.Expr, inner: JsonPath, frame: Frame, subject: EvalContext, analysis: Analysis) -> str | None:
    """The path of a traced expression's value, and then `inner`, if it is a part of `output`."""
    if subject.value is UNSET or node not in frame:
        return None
    value = frame[node]
    steps: tuple[Any, ...] = inner
    if isinstance(node, n.Field | n.Index) and node.base in frame:
        key = node.name if isinstance(node, n.Field) else frame.get(node.index, getattr(node.index, "value", None))
        value, steps = frame[node.base], (key, *inner)
    elif isinstance(node, n.Name) and isinstance(variable := analysis.bindings[node], Variable) and variable.loop:
        items = frame.get(variable.loop.items)
        if type(items) is list and type(value) not in (list, dict) and len(items) < _MAX_ITEMS and value in items:
            value, steps = items, (items.index(value),)
    path = _containers(subject).get(id(value))
    if path is None or not (path or steps) or any(type(step) not in (str, int) for step in steps):
        return None
    return spell_path((*path, *steps))


def _containers(subject: EvalContext) -> dict[int, JsonPath]:
    """The path of each list and object in `output`, by its identity. Worked out once for each reading."""
    if subject.places is None or subject.places[0] is not subject.value:
        found: dict[int, JsonPath] = {}
        pending: list[tuple[Any, JsonPath]] = [(subject.value, ())]
        while pending:
            value, path = pending.pop()
            members = value.arrived if type(value) in OPEN_TYPES else value
            if type(members) in (list, dict):
                found[id(value)] = path
                keyed = members.items() if type(members) is dict else enumerate(members)
                pending += ((member, (*path, key)) for key, member in keyed)
        subject.places = subject.value, found
    return subject.places[1]
