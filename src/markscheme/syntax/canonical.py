"""The canonical text of a syntax tree, which ignores spans, comments and layout.

Locks store hashes of this text, so the text of an existing construct must never change.
"""

from __future__ import annotations

from markscheme.syntax import nodes

# A node's tag, and its fields in the order in which they are spelled.
_SHAPES: dict[type, tuple[str, ...]] = {
    nodes.File: ("file", "statements"),
    nodes.Check: ("check", "name", "grade", "heads", "requires", "examples", "replaces"),
    nodes.Rule: ("rule", "name", "heads", "branches", "examples", "replaces"),
    nodes.Measure: ("measure", "name", "heads", "summary", "replaces"),
    nodes.Let: ("let", "name", "parameters", "value", "replaces"),
    nodes.Retire: ("retire", "name", "reason"),
    nodes.RetireGate: ("retire-gate", "condition", "reason"),
    nodes.Use: ("use", "target"),
    nodes.ShipWhen: ("ship", "condition"),
    nodes.On: ("on", "event", "grade"),
    nodes.Meaning: ("grade", "grade", "meaning"),
    nodes.Exempt: ("exempt", "path", "reason"),
    nodes.Because: ("because", "reason"),
    nodes.When: ("when", "condition"),
    nodes.For: ("for", "name", "items", "conditions"),
    nodes.Require: ("require", "condition", "message"),
    nodes.Branch: ("arm", "grade", "message", "condition"),  # locks hash this tag, so it is not "branch"
    nodes.Summary: ("summary", "kind", "value", "by"),
    nodes.Example: ("example", "catches", "trace"),
    nodes.Message: ("message", "parts"),
    nodes.Literal: ("value", "value"),
    nodes.Name: ("name", "name"),
    nodes.Field: ("field", "base", "name"),
    nodes.Index: ("index", "base", "index"),
    nodes.Slice: ("slice", "base", "start", "stop", "step"),
    nodes.NamedValue: ("entry", "name", "value"),
    nodes.Call: ("call", "function", "arguments", "keywords"),
    nodes.Negate: ("negate", "operand"),
    nodes.Not: ("not", "operand"),
    nodes.Arithmetic: ("arithmetic", "operator", "left", "right"),
    nodes.Default: ("default", "left", "right"),
    nodes.Logic: ("logic", "operator", "operands"),
    nodes.Compare: ("compare", "operators", "operands"),
    nodes.Is: ("is", "operand", "kind", "negated"),
    nodes.Conditional: ("if", "then", "condition", "otherwise"),
    nodes.ListOf: ("list", "items"),
    nodes.ObjectOf: ("object", "entries"),
    nodes.Comprehension: ("comprehension", "element", "clauses", "is_generator"),
}


def canonical(node: nodes.Node | nodes.File) -> str:
    """Return a node's canonical text. For example, `a.b` gives `(field (name "a") "b")`."""
    tag, *fields = _SHAPES[type(node)]
    return f"({tag} {' '.join([_format_value(getattr(node, field)) for field in fields])})"


def _format_value(value: object) -> str:
    if isinstance(value, nodes.Node):
        return canonical(value)
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, tuple):
        return f"[{' '.join(map(_format_value, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    # Hexadecimal is exact, and has no limit on its digits.
    if isinstance(value, int):
        return hex(value)
    if isinstance(value, float):
        return value.hex()
    if value is None:
        return "null"
    raise TypeError(f"a {type(value).__name__} has no canonical spelling")
