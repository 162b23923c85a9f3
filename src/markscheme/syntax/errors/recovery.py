"""After a syntax fault: note it, and find the next statement."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.model.finding import GRADES
from markscheme.syntax.builders import BUILDERS
from markscheme.syntax.errors.context import indentation
from markscheme.syntax.errors.messages import explain
from markscheme.syntax.lalr import LalrParser, UnexpectedToken
from markscheme.syntax.lexer import END, NAME, STRING, Token
from markscheme.syntax.nodes import Statement

# A statement's first word, and the kinds or words that can come second.
_OPENINGS = {
    **dict.fromkeys(["check", "rule", "retire", "use"], (STRING,)),
    "replace": ("check", "rule", "let"),
    "ship": ("when",),
    "on": ("unreadable", "cut"),
    "grade": GRADES,
}


def recover(
    automaton: LalrParser, error: Exception, start: int, statements: list[Statement], faults: list[Diagnostic]
) -> int | None:
    """Add the fault to `faults`, and give the token at which to parse on, if there is one."""
    tokens, text = automaton.tokens, automaton.source.text
    if statements:
        start = max(start, bisect_left(tokens, statements[-1].span.end, key=lambda token: token.start))
    margin = indentation(text, tokens, start) or 0
    stuck_at = automaton.position
    if isinstance(error, MarkschemeError):
        faults += error.diagnostics
    else:
        faults.append(explain(automaton, start))
        if indentation(text, tokens, stuck_at) == margin:
            statements += _whole_statement(automaton, start)
    # An unfinished expression may have taken the next statement's first word for a name.
    candidates = range(max(start + 1, stuck_at - 1), len(tokens) - 1)
    return next((at for at in candidates if _opens_statement(text, tokens, at, margin, at >= stuck_at)), None)


def _whole_statement(stuck: LalrParser, start: int) -> list[Statement]:
    """The statement before a line that begins with a fault, if it is complete without that line."""
    found: list[Statement] = []
    tokens = [*stuck.tokens[start : stuck.position], Token(END, "", 0, 0)]
    collectors = {"statement": lambda span, statement: found.append(statement), "file": lambda *_: None}
    with suppress(UnexpectedToken, MarkschemeError):
        LalrParser(stuck.source, tokens, {**BUILDERS, **collectors}, "file").run()
    return found


def _opens_statement(text: str, tokens: Sequence[Token], at: int, margin: int, is_unread: bool) -> bool:
    word, following = tokens[at].text, tokens[at + 1]
    if tokens[at - 1].text in (".", "replace"):
        return False
    indent = indentation(text, tokens, at)
    is_at_margin = indent is not None and indent <= margin
    if word in ("let", "exempt"):
        # Indentation is the only sign of whether a `let` belongs to the broken check.
        return is_at_margin and following.kind == NAME
    if word not in _OPENINGS:
        return False
    return following.kind in _OPENINGS[word] or following.text in _OPENINGS[word] or (is_at_margin and is_unread)
