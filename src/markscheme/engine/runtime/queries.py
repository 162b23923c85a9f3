"""Runs the queries of `sql`, and says who is to blame when one fails."""

from __future__ import annotations

from functools import lru_cache
from time import thread_time
from typing import Any

from markscheme.diagnostics import MarkschemeError, Span, display_path
from markscheme.engine.functions.registry import BadArgument, GraderError, require_integer
from markscheme.engine.runtime.context import EvalContext
from markscheme.files.databases import Database
from markscheme.files.references import References
from markscheme.files.sql_guard import DatabaseFault, SqlFailed


class QueryRunner:
    """Runs one `sql` call of a check file. `database` is None if the call's database is not a constant."""

    def __init__(self, database: Database | None, span: Span, references: References) -> None:
        self.database = database
        self._span = span
        self._references = references

    def __call__(self, context: EvalContext, name: str, query: str, digits: int | None = None) -> list[list[Any]]:
        if digits is not None:
            digits = require_integer(digits, 2)
            if digits < 0:
                raise BadArgument(2, "is negative")
        started = thread_time()
        try:
            outcome = _outcome(self.database or self._references.case_database(name, self._span), query, digits)
        except MarkschemeError as error:
            problem = error.diagnostics[0]
            raise GraderError(f"the database {name!r} cannot be used: {problem.message}; {problem.hint}") from None
        # A query is limited by count, so its time must not use up the check's.
        if context.cpu_deadline is not None:
            context.cpu_deadline += thread_time() - started
        if isinstance(outcome, str):
            raise BadArgument(1, f"does not run: {outcome}")
        return outcome


@lru_cache(maxsize=16)  # a failed answer is graded twice, and arms share the key's query
def _outcome(database: Database, query: str, digits: int | None) -> list[list[Any]] | str:
    """Return a query's rows, or the reason why it has none."""
    try:
        return database.rows(query, digits)
    except SqlFailed as error:
        return str(error)
    except DatabaseFault as error:
        raise GraderError(f"SQLite failed on {display_path(database.path)}: {error}") from None
