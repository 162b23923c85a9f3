"""The values of string, number and message tokens. Strings and numbers are read as Python reads them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Source, Span
from markscheme.limits import MAX_INTEGER_DIGITS
from markscheme.syntax.lalr import syntax_error
from markscheme.syntax.lexer import END, Token, scan
from markscheme.syntax.nodes import Expr, Message

_ESCAPE = (
    r"(?s)\\(u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[-\w ]+\}|[0-7]{1,3}|.)"
)
_SIMPLE_ESCAPES = dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}
_MAX_PLAIN_DIGITS = 600  # Python may be set to refuse longer ones in int()

BRACE_HINT = "a message fills in `{…}`; write `{{` for a plain brace"
_SPECIAL_IN_RAW = r"\{\{|\}\}|\{"
_SPECIAL = r"\\N\{[-\w ]+\}|\\\\|" + _SPECIAL_IN_RAW


class _StringParts(NamedTuple):
    is_raw: bool
    quotes: str  # one quote, or three
    body: str  # what stands between the quotes


def _split_string(spelling: str) -> _StringParts:
    is_raw = spelling[0] in "rR"
    quoted = spelling.lstrip("rR")
    quotes = quoted[0]
    if quoted.startswith(quotes * 3):
        quotes *= 3
    return _StringParts(is_raw, quotes, quoted[len(quotes) : -len(quotes)])


def string_value(spelling: str, span: Span) -> str:
    """Return the text that a string token stands for."""
    is_raw, _, body = _split_string(spelling)
    return _decode_body(body, is_raw, span)


def _decode_body(body: str, is_raw: bool, span: Span) -> str:
    """Return a string's body with its line ends normalised and, unless it is raw, its escapes replaced."""
    body = body.replace("\r\n", "\n").replace("\r", "\n")
    if is_raw or "\\" not in body:
        return body
    return re.sub(_ESCAPE, lambda match: _unescape(match[1], span), body)


def _unescape(escape: str, span: Span) -> str:
    letter = escape[0]
    if letter in "01234567":
        return chr(int(escape, 8))
    if letter not in "xuUN":
        return _SIMPLE_ESCAPES.get(letter, "\\" + letter)
    try:
        if letter == "N":
            return unicodedata.lookup(escape[2:-1])
        characters = "".join(chr(int(code, 16)) for code in escape[1:].split("\\u"))
        # Joins a surrogate pair, as JSON writes it, and refuses half of one.
        return characters.encode("utf-16", "surrogatepass").decode("utf-16")
    except (KeyError, ValueError, OverflowError):
        hint = 'for a plain backslash, write `\\\\` or use a raw string: r"…"'
        raise syntax_error(span, f"the escape `\\{escape}` names no character", hint) from None


def number_value(spelling: str, span: Span) -> int | float:
    """Return the number that a number token stands for. Raises MarkschemeError if it is malformed."""
    if len(spelling) > MAX_INTEGER_DIGITS:
        raise syntax_error(span, f"this number has more than {MAX_INTEGER_DIGITS:,} digits", "put it in quotes")
    digits = spelling.replace("_", "")
    if digits.isdigit() and digits[0] == "0" and digits.strip("0"):
        hint = f'write {digits.lstrip("0")} for the number, or "{spelling}" for the text'
        raise syntax_error(span, "a whole number cannot start with 0", hint)
    try:
        return _read_number(spelling, digits, span)
    except ValueError:
        hint = "numbers look like 12, 1_000, 0.5 or 1e3; text needs quotes, and a name cannot start with a digit"
        raise syntax_error(span, f"`{spelling[:40]}` is not a number", hint) from None


def _read_number(spelling: str, digits: str, span: Span) -> int | float:
    if not spelling.isascii():
        raise ValueError(spelling)
    if digits[:2].lower() in ("0x", "0o", "0b"):
        return int(spelling, 0)
    value = float(spelling)  # also checks where the underscores stand
    if digits.isdigit():
        return _read_integer(digits)
    hint = "a number with a point or an exponent spans 1e-308 to 1e308"
    if math.isinf(value):
        raise syntax_error(span, "this number is too large", hint)
    mantissa, _, _ = digits.lower().partition("e")
    if value == 0 and mantissa.strip("0."):
        raise syntax_error(span, "this number is too small", hint)
    return value


def _read_integer(digits: str) -> int:
    """Convert any number of digits, in halves when there are too many for `int`."""
    if len(digits) <= _MAX_PLAIN_DIGITS:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return _read_integer(digits[:-half]) * scale + _read_integer(digits[-half:])


def parse_message(span: Span, parse_tokens: Callable[[Source, list[Token]], Expr]) -> Message:
    """Split a message into its text and its `{EXPRESSION}` parts, whose spans point into the file."""
    is_raw, quotes, body = _split_string(span.text)
    if "{" not in body and "}" not in body:
        if not body:
            return Message(span, ())
        return Message(span, (_decode_body(body, is_raw, span),))
    body_start = span.end - len(quotes) - len(body)
    offsets: Sequence[int]
    if is_raw:
        offsets = range(body_start, body_start + len(body) + 1)
        specials = re.compile(_SPECIAL_IN_RAW)
    else:
        body, offsets = _unescape_quotes(body, body_start, quotes[0])
        specials = re.compile(_SPECIAL)
    parts: list[str | Expr] = []
    pieces: list[str] = []
    position = 0
    while special := specials.search(body, position):
        pieces.append(body[position : special.start()])
        position = special.end()
        if special[0] == "{":
            tokens, position = _scan_placeholder(body, position, offsets, span.source)
            parts += [_decode_body("".join(pieces), is_raw, span), parse_tokens(span.source, tokens)]
            pieces = []
        elif special[0] in ("{{", "}}"):
            pieces.append(special[0][0])
        else:
            pieces.append(special[0])
    parts.append(_decode_body("".join(pieces) + body[position:], is_raw, span))
    return Message(span, tuple(part for part in parts if part != ""))


def _unescape_quotes(body: str, start: int, quote: str) -> tuple[str, Sequence[int]]:
    """Return the body with its quotes unescaped, so that placeholders can hold strings, and each character's offset."""
    if "\\" + quote not in body:
        return body, range(start, start + len(body) + 1)
    backslashes = {match.start() for match in re.finditer(r"(?s)\\.", body) if match[0][1] == quote}
    kept = [index for index in range(len(body)) if index not in backslashes]
    offsets = []
    for index in [*kept, len(body)]:
        if index - 1 in backslashes:
            offsets.append(start + index - 1)  # an escaped quote starts at its backslash
        else:
            offsets.append(start + index)
    return "".join(body[index] for index in kept), offsets


def _scan_placeholder(body: str, start: int, offsets: Sequence[int], source: Source) -> tuple[list[Token], int]:
    """Return the tokens from `start` to the placeholder's closing brace, and the index after that brace."""
    tokens: list[Token] = []
    depth = 0
    for token in scan(body, start):
        placed = Token(token.kind, token.text, offsets[token.start], offsets[token.end])
        if token.kind == "{":
            depth += 1
        elif token.kind == "}":
            depth -= 1
        if depth >= 0:
            tokens.append(placed)
        elif tokens:
            return [*tokens, placed._replace(kind=END)], token.end
        else:
            hint = "name a value, as in `{output.id}`, or write `{{}}` for plain braces"
            raise syntax_error(
                Span(source, offsets[start - 1], placed.end), "these braces in the message are empty", hint
            )
    raise syntax_error(
        Span(source, offsets[start - 1], offsets[start]), "this `{` in the message is never closed", BRACE_HINT
    )
