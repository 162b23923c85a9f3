"""Reads the text of a SQL query without running it: whether it writes, and how it orders its rows."""

from __future__ import annotations

from markscheme.engine.functions.registry import BadArgument, builtin, lazy_regex, require_integer
from markscheme.engine.values import BOOLEAN, NUMBER, STRING

_MAX_COLUMNS = 2000  # SQLite's own limit

_comment_or_quoted = lazy_regex(
    r"(?s)(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|'[^']*+'|\"[^\"]*+\"|`[^`]*+`|\[[^\[\]]*+\]"
)
# SQLite's authoriser is not asked: it never sees a write to an unknown table, or one in another dialect.
_write = lazy_regex(
    r"(?im)(?:^|[;()])[ \t]*+(?:"
    r"(?:insert(?:\s+or\s+\w+|\s+ignore)?|replace|merge)\s+into\b|delete\s+from\b"
    r"|update\s++(?:[^\s;]++\s++){1,8}?set\b[^=;]{1,200}="
    r"|(?:drop|alter|create(?:\s+(?:temp|temporary|unique|virtual|or\s+replace))*)"
    r"\s+(?:table|view|index|trigger|database|schema)\b"
    r"|truncate\s++(?:table\b|[^\s;]++\s*+(?:;|\Z)))"
)
_bracket_or_clause = lazy_regex(r"(?i)[()]|\b(?:order(?=\s+by\b)|limit\b)")
_plain_limit = lazy_regex(r"(?i)limit\s+\d+")


@builtin(STRING, returns=BOOLEAN)
def changes_data(query: str) -> bool:
    """Whether any statement in the query would change data or the schema."""
    return bool(_write().search(_mask(query)))


@builtin(STRING, returns=BOOLEAN)
def has_order_by(query: str) -> bool:
    """Whether the outermost query has an ORDER BY."""
    return "order" in _outer_clauses(_mask(query))


@builtin(STRING, NUMBER, BOOLEAN, returns=STRING)
def break_ties(query: str, columns: int, descending: bool = False) -> str:
    """The query with its first `columns` columns added to its ORDER BY.

    It is left as it is if it has no ORDER BY, or has an offset, which may start inside a tie.
    """
    columns = require_integer(columns, 1)
    if not 0 <= columns <= _MAX_COLUMNS:
        raise BadArgument(1, f"is not between 0 and {_MAX_COLUMNS:,}")
    masked = _mask(query).rstrip("; \t\r\n")
    clauses = _outer_clauses(masked)
    if "order" not in clauses or ("limit" in clauses and not _plain_limit().fullmatch(masked, clauses["limit"])):
        return query
    end = len(masked[: clauses.get("limit")].rstrip())
    direction = "desc" if descending else "asc"
    terms = "".join(f", {column} collate binary {direction}" for column in range(1, columns + 1))
    return f"{query[:end]}{terms} {masked[end:].strip()}".rstrip()


def _mask(query: str) -> str:
    """The query at the same length, with its comments blank and no keyword left in a string or a quoted name."""
    return _comment_or_quoted().sub(lambda found: (" " if found["comment"] else "'") * len(found[0]), query)


def _outer_clauses(masked: str) -> dict[str, int]:
    """Where `order` and `limit` stand outside all brackets, and so in no subquery or window."""
    starts = {}
    depth = 0
    for found in _bracket_or_clause().finditer(masked):
        if found[0] == "(":
            depth += 1
        elif found[0] == ")":
            depth -= 1
        elif depth == 0:
            starts[found[0].lower()] = found.start()
    return starts
