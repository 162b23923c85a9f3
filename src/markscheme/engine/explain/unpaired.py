"""Words for an item that `pairs` left without a partner."""

from __future__ import annotations

from typing import Any

from markscheme.engine.check.analysis import Analysis, Variable
from markscheme.engine.explain.display import show, source
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.syntax import nodes as n


def describe_unpaired(node: n.Expr, pair: Any, analysis: Analysis) -> str:
    """If `node` names an item of a loop over `pairs`, and its value has one side only, say so. Otherwise return ""."""
    variable = analysis.bindings[node] if isinstance(node, n.Name) else None
    if not (isinstance(variable, Variable) and variable.loop):
        return ""
    call = analysis.origin(variable.loop.items)
    if not (isinstance(call, n.Call) and analysis.bindings[call.function] is BUILTINS["pairs"] and len(pair) == 1):
        return ""
    own, other, _ = (source(argument) for argument in analysis.arguments[call] if argument)
    if "right" in pair:
        own, other = other, own
    (item,) = pair.values()
    return f"{show(item)} in {own} has no partner in {other}"
