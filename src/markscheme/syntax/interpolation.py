"""A message's text and its `{EXPR}` parts, with their true places in the file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from markscheme.diagnostics import Source, Span
from markscheme.syntax.lalr import refusal
from markscheme.syntax.lexer import END, Token, scan
from markscheme.syntax.literals import decode, string_parts
from markscheme.syntax.nodes import Expr, Message

BRACE_HINT = "a message fills in `{…}`; write `{{` for a plain brace"
_RAW_STOPS = r"\{\{|\}\}|\{"
_STOPS = r"\\N\{[-\w ]+\}|\\\\|" + _RAW_STOPS


def parse_message(span: Span, parse_tokens: Callable[[Source, list[Token]], Expr]) -> Message:
    is_raw, quotes, body = string_parts(span.text)
    if "{" not in body and "}" not in body:
        return Message(span, (decode(body, is_raw, span),) if body else ())
    body, places = _without_quote_escapes(body, span.start + is_raw + len(quotes), "" if is_raw else quotes[0])
    stops = re.compile(_RAW_STOPS if is_raw else _STOPS)
    parts: list[str | Expr] = []
    pieces: list[str] = []
    position = 0
    while stop := stops.search(body, position):
        pieces.append(body[position : stop.start()])
        position = stop.end()
        if stop[0] == "{":
            tokens, position = _placeholder(body, position, places, span.source)
            parts += [decode("".join(pieces), is_raw, span), parse_tokens(span.source, tokens)]
            pieces = []
        else:
            pieces.append(stop[0][0] if stop[0] in ("{{", "}}") else stop[0])
    parts.append(decode("".join(pieces) + body[position:], is_raw, span))
    return Message(span, tuple(part for part in parts if part != ""))


def _without_quote_escapes(body: str, start: int, quote: str) -> tuple[str, Sequence[int]]:
    """The body with `\\"` as `"`, so that it can quote inside braces, and each character's place in the file."""
    if not quote or "\\" + quote not in body:
        return body, range(start, start + len(body) + 1)
    backslashes = {match.start() for match in re.finditer(r"(?s)\\.", body) if match[0][1] == quote}
    kept = [at for at in range(len(body)) if at not in backslashes]
    places = [start + at - (at - 1 in backslashes) for at in [*kept, len(body)]]
    return "".join(body[at] for at in kept), places


def _placeholder(body: str, start: int, places: Sequence[int], source: Source) -> tuple[list[Token], int]:
    """The tokens up to the brace that closes the one before `start`, and where the text goes on."""
    tokens: list[Token] = []
    depth = 0
    for token in scan(body, start):
        placed = Token(token.kind, token.text, places[token.start], places[token.end])
        depth += (token.kind == "{") - (token.kind == "}")
        if depth >= 0:
            tokens.append(placed)
        elif tokens:
            return [*tokens, placed._replace(kind=END)], token.end
        else:
            hint = "name a value, as in `{output.id}`, or write `{{}}` for plain braces"
            raise refusal(Span(source, places[start - 1], placed.end), "these braces in the message are empty", hint)
    raise refusal(Span(source, places[start - 1], places[start]), "this `{` in the message is never closed", BRACE_HINT)
