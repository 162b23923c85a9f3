"""Recovery from a syntax error: record it, and find the next statement to parse."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.syntax.builders import file_builders
from markscheme.syntax.errors.context import indentation
from markscheme.syntax.errors.messages import explain
from markscheme.syntax.lalr import LalrParser, UnexpectedToken
from markscheme.syntax.lexer import END, NAME, Token
from markscheme.syntax.nodes import Statement
from markscheme.syntax.tables import load_tables


def recover(
    parser: LalrParser, error: Exception, start: int, statements: list[Statement], errors: list[Diagnostic]
) -> int | None:
    """Add the error to `errors`. Return the token at which to resume parsing, or None if no statement follows."""
    tokens, text = parser.tokens, parser.source.text
    if statements:
        start = max(start, bisect_left(tokens, statements[-1].span.end, key=lambda token: token.start))
    margin = indentation(text, tokens, start) or 0
    error_index = parser.position
    if isinstance(error, MarkschemeError):
        errors += error.diagnostics
    else:
        errors.append(explain(parser, start))
        if indentation(text, tokens, error_index) == margin:
            statements += _parse_completed_statement(parser, start)
    # An unfinished expression may have taken the next statement's first word for a name.
    for index in range(max(start + 1, error_index - 1), len(tokens) - 1):
        if _opens_statement(text, tokens, index, margin, is_unread=index >= error_index):
            return index
    return None


def _parse_completed_statement(failed: LalrParser, start: int) -> list[Statement]:
    """Return the statement before the unexpected token in a list, if it is complete without that token."""
    found: list[Statement] = []
    tokens = [*failed.tokens[start : failed.position], Token(END, "", 0, 0)]
    with suppress(UnexpectedToken, MarkschemeError):
        LalrParser(failed.source, tokens, file_builders(found), "file").run()
    return found


def _opens_statement(text: str, tokens: Sequence[Token], index: int, margin: int, is_unread: bool) -> bool:
    """Return whether a token looks like the first word of a statement."""
    word, following = tokens[index].text, tokens[index + 1]
    second_tokens = _second_tokens(word)
    if not second_tokens or tokens[index - 1].text in (".", "replace", "retire"):
        return False
    indent = indentation(text, tokens, index)
    is_at_margin = indent is not None and indent <= margin
    if NAME in second_tokens:
        # Indentation is the only sign of whether a `let` belongs to the broken check.
        return is_at_margin and following.kind == NAME
    return following.kind in second_tokens or following.text in second_tokens or (is_at_margin and is_unread)


def _second_tokens(word: str) -> Collection[str]:
    """Return the tokens that the grammar allows after `word` at the start of a statement. Empty if it starts none."""
    tables = load_tables()
    first_state, _ = tables.starts["file"]
    state = tables.actions[first_state].get(word)
    if state is None or state < 0:
        return ()
    return tables.actions[state]
