"""Says in plain words why the parser is stuck."""

from __future__ import annotations

from markscheme.diagnostics import Diagnostic, Span
from markscheme.syntax.automaton import Automaton


def explain(automaton: Automaton, start: int) -> Diagnostic:
    token = automaton.tokens[automaton.position]
    return Diagnostic.at(Span(automaton.source, token.start, token.end), f"`{token.text}` cannot stand here")
