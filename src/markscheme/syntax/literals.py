"""The values of string and number tokens, read as Python reads them."""

from __future__ import annotations

import math
import re
import unicodedata

from markscheme.diagnostics import Span
from markscheme.limits import MAX_INTEGER_DIGITS
from markscheme.syntax.lalr import refusal

_ESCAPE = (
    r"(?s)\\(u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[-\w ]+\}|[0-7]{1,3}|.)"
)
_SIMPLE_ESCAPES = dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}
_SHORT_INTEGER = 600  # Python may be set to refuse longer ones in int()


def string_parts(spelling: str) -> tuple[bool, str, str]:
    """Whether a string token is raw, its quotes, and what stands between them."""
    is_raw = spelling[0] in "rR"
    quoted = spelling[is_raw:]
    quotes = quoted[:3] if quoted[:3] == quoted[0] * 3 else quoted[0]
    return is_raw, quotes, quoted[len(quotes) : -len(quotes)]


def string_value(spelling: str, span: Span) -> str:
    is_raw, _, body = string_parts(spelling)
    return decode(body, is_raw, span)


def decode(body: str, is_raw: bool, span: Span) -> str:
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
        raise refusal(span, f"the escape `\\{escape}` names no character", hint) from None


def number_value(spelling: str, span: Span) -> int | float:
    if len(spelling) > MAX_INTEGER_DIGITS:
        raise refusal(span, f"this number has more than {MAX_INTEGER_DIGITS:,} digits", "put it in quotes")
    digits = spelling.replace("_", "")
    if digits.isdigit() and digits[0] == "0" and digits.strip("0"):
        hint = f'write {digits.lstrip("0")} for the number, or "{spelling}" for the text'
        raise refusal(span, "a whole number cannot start with 0", hint)
    try:
        return _read_number(spelling, digits, span)
    except ValueError:
        hint = "numbers look like 12, 1_000, 0.5 or 1e3; text needs quotes, and a name cannot start with a digit"
        raise refusal(span, f"`{spelling[:40]}` is not a number", hint) from None


def _read_number(spelling: str, digits: str, span: Span) -> int | float:
    if not spelling.isascii():
        raise ValueError(spelling)
    if digits[:2].lower() in ("0x", "0o", "0b"):
        return int(spelling, 0)
    value = float(spelling)  # also checks where the underscores stand
    if digits.isdigit():
        return _integer(digits)
    if math.isinf(value) or (value == 0 and digits.lower().partition("e")[0].strip("0.")):
        size = "large" if value else "small"
        raise refusal(span, f"this number is too {size}", "a number with a point or an exponent spans 1e-308 to 1e308")
    return value


def _integer(digits: str) -> int:
    if len(digits) <= _SHORT_INTEGER:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return _integer(digits[:-half]) * scale + _integer(digits[-half:])
