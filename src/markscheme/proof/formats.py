"""Schemas whose `format` looks like a test, and is none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.engine.analysis import NotLiteral, literal
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_DATA = ("const", "enum", "default", "examples")


def unasserted_formats(suite: LoadedSuite) -> Iterator[Diagnostic]:
    analysis = suite.program.analysis
    own = (placed.node for placed in suite.program.criteria.record if not placed.in_pack)
    for node in (part for statement in own for part in statement.walk() if isinstance(part, n.Compare)):
        for operator, schema in zip(node.operators, node.operands[1:], strict=True):
            is_in_force = analysis.prepared.get(schema) is not None
            if operator == "conforms to" and is_in_force and (formats := _formats(suite, analysis.origin(schema))):
                message = f"this schema's `format` is not asserted, so any string passes as {', '.join(formats)}"
                yield Diagnostic.at(node.span, message, "write `conforms strictly to`")


def _formats(suite: LoadedSuite, node: n.Expr) -> list[str]:
    try:
        value = literal(node)
    except NotLiteral:
        return []
    formats, seen = set(), set()
    pending = [({"$ref": value} if type(value) is str else value, os.path.dirname(node.span.source.path))]
    while pending:
        schema, folder = pending.pop()
        if type(schema) is not dict:
            continue
        if type(schema.get("format")) is str:
            formats.add(schema["format"])
        if type(target := schema.get("$ref")) is str:
            path = os.path.normpath(os.path.join(folder, target.partition("#")[0]))
            if path not in seen:
                seen.add(path)
                pending.append((suite.references.data.get(("json", path)), os.path.dirname(path)))
        pending += ((inner, folder) for inner in _subschemas(schema))
    return sorted(formats)


def _subschemas(schema: dict[str, Any]) -> Iterator[Any]:
    for keyword, value in schema.items():
        if keyword in _BY_NAME and type(value) is dict:
            yield from value.values()
        elif keyword not in _DATA:
            yield from value if type(value) is list else [value]
