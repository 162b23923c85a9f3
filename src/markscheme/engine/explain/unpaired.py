"""Words for an item that `pairs` left without a partner."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.engine.check.analysis import Analysis, Variable
from markscheme.engine.explain.display import show, source
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.syntax import nodes as n


class Unpaired(NamedTuple):
    """An item with no partner, the loop over `pairs` that reached it, and a line that describes it."""

    item: Any
    loop: n.For
    line: str


def find_unpaired(node: n.Expr, pair: Any, analysis: Analysis) -> Unpaired | None:
    """Return the lone item, if `node` is the variable of a loop over `pairs` and its value has one side only."""
    variable = analysis.bindings[node] if isinstance(node, n.Name) else None
    if not (isinstance(variable, Variable) and variable.loop):
        return None
    call = analysis.origin(variable.loop.items)
    if not (isinstance(call, n.Call) and analysis.bindings[call.function] is BUILTINS["pairs"]):
        return None
    if type(pair) is not dict or len(pair) != 1:
        return None
    own, other, _ = (source(argument) for argument in analysis.arguments[call] if argument)
    if "right" in pair:
        own, other = other, own
    (item,) = pair.values()
    return Unpaired(item, variable.loop, f"{show(item)} in {own} has no partner in {other}")
