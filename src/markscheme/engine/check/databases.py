"""Checks and prepares the database of a `sql` call."""

from __future__ import annotations

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.check.analysis import ON_ANSWER, Analysis
from markscheme.engine.runtime.queries import QueryRunner
from markscheme.files.references import References
from markscheme.syntax import nodes as n


def prepare_query(node: n.Expr, analysis: Analysis, references: References) -> QueryRunner:
    """Return the runner of a `sql` call whose database is `node`. A constant one is opened now."""
    if analysis.depends_on[node] & ON_ANSWER:
        hint = 'write its path out, as in sql("shop.sql", text), or take it from the case'
        raise MarkschemeError(Diagnostic.at(node.span, "the answer cannot choose the database", hint))
    origin = analysis.origin(node)
    if isinstance(origin, n.Literal) and type(origin.value) is str:
        return QueryRunner(references.constant_database(origin.value, origin.span), node.span, references)
    analysis.case_databases.append(node)
    return QueryRunner(None, node.span, references)
