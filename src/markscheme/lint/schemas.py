"""Lint rules for the parts of a JSON Schema that look like a test but test nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic
from markscheme.engine.check.analysis import NotLiteral, literal
from markscheme.engine.program import Program
from markscheme.syntax import nodes as n

Schema = dict[str, Any]

_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_APPLICATORS = """allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems contains
    additionalProperties unevaluatedProperties propertyNames contentSchema""".split()  # noqa: SIM905
_OTHERS = """type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern
    maxItems minItems uniqueItems maxContains minContains maxProperties minProperties required dependentRequired format
    contentEncoding contentMediaType title description default deprecated readOnly writeOnly examples example id $id
    $schema $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $vocabulary
    $comment""".split()  # noqa: SIM905
_KEYWORDS = {keyword.lower(): keyword for keyword in (*_SCHEMA_MAPS, *_APPLICATORS, *_OTHERS)}
_MIN_SIMILARITY = 0.75


class _SchemaUse(NamedTuple):
    """One `conforms` in a check, with its schema and all the schemas inside that."""

    node: n.Compare
    operator: str
    schemas: list[Schema]


def find_unasserted_formats(program: Program) -> Iterator[Diagnostic]:
    """A warning for each `conforms to` whose schema has a `format`, which only `conforms strictly to` tests."""
    for use in _find_schema_uses(program):
        formats = sorted({schema["format"] for schema in use.schemas if type(schema.get("format")) is str})
        if use.operator == "conforms to" and formats:
            message = f"this schema's `format` is not asserted, so any string passes as {', '.join(formats)}"
            yield Diagnostic.at(use.node.span, message, "write `conforms strictly to`")


def find_misspelt_keywords(program: Program) -> Iterator[Diagnostic]:
    """A warning for each key of a schema that is no keyword, but is close to one."""
    for use in _find_schema_uses(program):
        unknown = {word for schema in use.schemas for word in schema}.difference(_KEYWORDS.values())
        for word in sorted(unknown):
            if not word.startswith("x-") and (close := get_close_matches(word.lower(), _KEYWORDS, 1, _MIN_SIMILARITY)):
                message = f"this schema has `{word}`, which is no keyword and so tests nothing"
                yield Diagnostic.at(use.node.span, message, f"did you mean `{_KEYWORDS[close[0]]}`?")


def _find_schema_uses(program: Program) -> Iterator[_SchemaUse]:
    """Each `conforms` that is in force in the suite's own files."""
    analysis = program.analysis
    statements = (dated.node for dated in program.criteria.record if not dated.in_pack)
    comparisons = (node for statement in statements for node in statement.walk() if isinstance(node, n.Compare))
    for node in comparisons:
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            if operator.startswith("conforms") and analysis.prepared.get(operand) is not None:
                yield _SchemaUse(node, operator, list(_walk_schemas(program, analysis.origin(operand))))


def _walk_schemas(program: Program, node: n.Expr) -> Iterator[Schema]:
    """The schema that an expression holds or names, and all those that it contains or refers to in other files."""
    try:
        root = literal(node)
    except NotLiteral:
        return
    if type(root) is str:
        root = {"$ref": root}
    seen_files = set()
    pending = [(root, os.path.dirname(node.span.source.path))]
    while pending:
        schema, folder = pending.pop()
        if type(schema) is not dict:
            continue
        yield schema
        if type(target := schema.get("$ref")) is str:
            file, _, _ = target.partition("#")
            path = os.path.normpath(os.path.join(folder, file))
            if path not in seen_files:
                seen_files.add(path)
                pending.append((program.references.data.get(("json", path)), os.path.dirname(path)))
        pending += ((inner, folder) for inner in _subschemas(schema))


def _subschemas(schema: Schema) -> Iterator[Any]:
    for keyword, value in schema.items():
        if keyword in _SCHEMA_MAPS and type(value) is dict:
            yield from value.values()
        elif keyword in _APPLICATORS and type(value) is list:
            yield from value
        elif keyword in _APPLICATORS:
            yield value
        elif keyword == "components" and type(value) is dict:  # where OpenAPI keeps its definitions
            yield {"$defs": value.get("schemas")}
