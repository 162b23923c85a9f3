"""Checks and prepares the regexes, schemas and tables that are known before any answer is read."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, Span, did_you_mean
from markscheme.engine.check.analysis import Analysis, NotLiteral, literal
from markscheme.engine.criteria import Criteria
from markscheme.engine.functions.registry import GraderError
from markscheme.files.references import References
from markscheme.model.answer import Row
from markscheme.syntax import nodes as n

if TYPE_CHECKING:
    from markscheme.engine.functions.schemas import Schema


def check_rate_name(node: n.Expr, analysis: Analysis, criteria: Criteria) -> None:
    """Raise MarkschemeError if a constant name that is given to `rate` is not that of a check in force."""
    origin = analysis.origin(node)
    names = [check.name for check in criteria.checks]
    if not isinstance(origin, n.Literal) or origin.value in names:
        return
    name = str(origin.value)
    if criteria.is_retired(name):
        message = f"`{name}` is retired, so it has no rate"
        hint = 'retire this gate too: `retire ship when CONDITION because "reason"`'
    elif any(measure.name == name for measure in criteria.measures):
        message, hint = f"`{name}` is a measure, and no gate reads one", "write a check, and gate on its rate"
    else:
        message, hint = f"there is no check or rule `{name}`", did_you_mean(name, names, "`grade log` lists them")
    raise MarkschemeError(Diagnostic.at(node.span, message, hint))


def check_regex(node: n.Expr, analysis: Analysis) -> None:
    """Raise if the expression is a constant string that is not a usable regex."""
    from markscheme.engine.functions.patterns import pattern_problem

    origin = analysis.origin(node)
    if not (isinstance(origin, n.Literal) and type(origin.value) is str):
        return
    if "\b" in origin.value:
        message = r"in a plain string, \b is a backspace and not a word edge"
        raise MarkschemeError(Diagnostic.at(origin.span, message, 'write the regex as r"…"'))
    if problem := pattern_problem(origin.value):
        hint = "the syntax is Python's; put a backslash before a character that is meant as itself"
        raise MarkschemeError(Diagnostic.at(origin.span, f"bad regex: {problem}", hint))


def load_table(node: n.Expr, analysis: Analysis, references: References) -> list[Row]:
    """Return the rows of the file that a `table` call names."""
    origin = analysis.origin(node)
    if not (isinstance(origin, n.Literal) and type(origin.value) is str):
        hint = 'write the path out, as in table("items.csv")'
        raise MarkschemeError(Diagnostic.at(node.span, "a table's path must be known before any answer is read", hint))
    return references.table(references.locate(origin.value, origin.span))


def load_constant_schema(node: n.Expr, strict: bool, analysis: Analysis, references: References) -> Schema | None:
    """Return the compiled schema on the right of `conforms to`, or None if it is not a constant."""
    origin = analysis.origin(node)
    try:
        return load_schema(literal(origin), strict, origin.span, references)
    except NotLiteral:
        return None
    except GraderError as error:
        hint = "fix the schema; a `$ref` may name a relative file, and is never fetched"
        raise MarkschemeError(Diagnostic.at(origin.span, str(error), hint)) from None


def load_schema(schema: Any, strict: bool, span: Span, references: References) -> Schema:
    """Compile a schema, or the one in the file that a string names."""
    from markscheme.engine.functions.schemas import Schema

    folder = None
    if type(schema) is str:
        path = references.locate(schema, span)
        schema, folder = references.json(path), os.path.dirname(path)

    def load_relative(relative: str) -> Any:
        try:
            return references.json(references.locate(relative, span, folder))
        except MarkschemeError as error:
            raise GraderError(error.diagnostics[0].message) from None

    return Schema(schema, strict, load_relative)


class CaseSchemas:
    """Compiles, while checks run, the schemas of one `conforms to` whose right side is not a constant."""

    def __init__(self, strict: bool, span: Span, references: References) -> None:
        self.strict = strict
        self.span = span
        self.references = references
        self.by_path: dict[str, Schema] = {}

    def __call__(self, schema: Any) -> Schema:
        from markscheme.engine.functions.schemas import schema_for

        if type(schema) is not str:
            return schema_for(schema, self.strict)
        if schema not in self.by_path:
            try:
                self.by_path[schema] = load_schema(schema, self.strict, self.span, self.references)
            except MarkschemeError as error:
                raise GraderError(error.diagnostics[0].message) from None
        return self.by_path[schema]
