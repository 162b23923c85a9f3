"""Parts of a schema that look like a test, and are none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.engine.check.analysis import NotLiteral, literal
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

Schema = dict[str, Any]

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_APPLICATORS = """allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems contains
    additionalProperties unevaluatedProperties propertyNames contentSchema""".split()  # noqa: SIM905
_OTHERS = """type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern
    maxItems minItems uniqueItems maxContains minContains maxProperties minProperties required dependentRequired format
    contentEncoding contentMediaType title description default deprecated readOnly writeOnly examples example id $id
    $schema $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $vocabulary
    $comment""".split()  # noqa: SIM905
_KEYWORDS = {keyword.lower(): keyword for keyword in (*_BY_NAME, *_APPLICATORS, *_OTHERS)}
_CLOSE = 0.75


def unasserted_formats(suite: LoadedSuite) -> Iterator[Diagnostic]:
    for node, operator, parts in _schemas_in_force(suite):
        formats = sorted({part["format"] for part in parts if type(part.get("format")) is str})
        if operator == "conforms to" and formats:
            message = f"this schema's `format` is not asserted, so any string passes as {', '.join(formats)}"
            yield Diagnostic.at(node.span, message, "write `conforms strictly to`")


def misspelt_keywords(suite: LoadedSuite) -> Iterator[Diagnostic]:
    for node, _, parts in _schemas_in_force(suite):
        for word in sorted({word for part in parts for word in part}.difference(_KEYWORDS.values())):
            if not word.startswith("x-") and (close := get_close_matches(word.lower(), _KEYWORDS, 1, _CLOSE)):
                message = f"this schema has `{word}`, which is no keyword and so tests nothing"
                yield Diagnostic.at(node.span, message, f"did you mean `{_KEYWORDS[close[0]]}`?")


def _schemas_in_force(suite: LoadedSuite) -> Iterator[tuple[n.Compare, str, list[Schema]]]:
    """Each `conforms` of the suite's own, with its operator and every part of its schema."""
    analysis = suite.program.analysis
    own = (placed.node for placed in suite.program.criteria.record if not placed.in_pack)
    for node in (part for statement in own for part in statement.walk() if isinstance(part, n.Compare)):
        for operator, schema in zip(node.operators, node.operands[1:], strict=True):
            if operator.startswith("conforms") and analysis.prepared.get(schema) is not None:
                yield node, operator, list(_parts(suite, analysis.origin(schema)))


def _parts(suite: LoadedSuite, node: n.Expr) -> Iterator[Schema]:
    try:
        value = literal(node)
    except NotLiteral:
        return
    seen = set()
    pending = [({"$ref": value} if type(value) is str else value, os.path.dirname(node.span.source.path))]
    while pending:
        schema, folder = pending.pop()
        if type(schema) is not dict:
            continue
        yield schema
        if type(target := schema.get("$ref")) is str:
            path = os.path.normpath(os.path.join(folder, target.partition("#")[0]))
            if path not in seen:
                seen.add(path)
                pending.append((suite.references.data.get(("json", path)), os.path.dirname(path)))
        pending += ((inner, folder) for inner in _subschemas(schema))


def _subschemas(schema: Schema) -> Iterator[Any]:
    for keyword, value in schema.items():
        if keyword in _BY_NAME and type(value) is dict:
            yield from value.values()
        elif keyword in _APPLICATORS:
            yield from value if type(value) is list else [value]
        elif keyword == "components" and type(value) is dict:  # where OpenAPI keeps its definitions
            yield {"$defs": value.get("schemas")}
