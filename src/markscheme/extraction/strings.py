"""Strings as models write them: where one ends, and what it spells."""

import json
import re

from markscheme.extraction import repairs

# What stands between the quotes, up to the first one that is not escaped.
_BODY = {quote: re.compile(rf"[^{quote}\\]*+(?:\\.[^{quote}\\]*+)*+", re.S) for quote in "\"'"}

_OPEN_KEY = r"""(?:"(?:[^"\\\n]++|\\.)*+|'(?:[^'\\\n]++|\\.)*+)"""
_QUOTED_KEY = rf"""{_OPEN_KEY}["']"""
KEY = re.compile(_QUOTED_KEY)
_NEXT_KEY = rf"""(?:{_QUOTED_KEY}\s*+(?::|\Z)|{_OPEN_KEY}\\?\Z)"""
_COMMENT = r"(?://|/\*|\#\s)"
# A closing paragraph of plain words. With no quote, colon or bracket in it, it can hold no more of the value.
SIGN_OFF = r"""[ \t\r]*+\n[ \t\r]*+\n\s*+[^\W\d]++[ '’,.!?][^"{}\[\]:]*+\Z"""
_LAST = rf"{SIGN_OFF}|\s*+(?:\Z|`{{1,2}}\Z|```|~~~)|\s++{_COMMENT}|/[/*][^\"'\n]*+(?:\n|\Z)"
_ENDS_MEMBER = re.compile(
    rf"""\s*+,?\s*+(?:(?P<brace>\}})|{_NEXT_KEY})|(?:\s*+,)?(?:{_LAST})|\s*+,\s*+(?P<word>[\w$]++\s*+(?::|\Z)|/\Z)"""
    rf"""|[ \t\r]*+\n\s*+[\w$]++:"""
)
_ENDS_ITEM = re.compile(rf"""\s*+[,\]]|{_LAST}|\s++["'{{\[]""")
# After a quote that ends a key: its colon, and the start of what can only be a value.
_VALUE_FOLLOWS = re.compile(r"""\s*+:\s*+(?:["'{\[]|\Z|(?:-?[\d.]++|true|false|null|True|False|None)\s*+(?:[,}]|\Z))""")
_COMMA_AND_STRING = re.compile(r"""\s*+,\s*+["']{1,2}\w""")
_COLON = re.compile(r"\s*+:")
_BRACE = re.compile(r"[{}]")
_EMBEDDED_OBJECT = re.compile(rf"\{{\s*+{_QUOTED_KEY}\s*+:")

_CONTROLS = bytes(byte for byte in range(32) if byte not in b"\r\n")
_VALID_ESCAPES = re.compile(r"""(?:[^\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+""")
_VALID_IN_SINGLE_QUOTES = re.compile(r"""(?:[^\\]++|\\["'\\/bfnrt]|\\u[0-9a-fA-F]{4})*+""")
_ESCAPE_OR_QUOTE = re.compile(r"""\\u[0-9a-fA-F]{4}|\\["'\\/bfnrt]|["\\]""")
# Beside an invalid escape such as `\(`, `\frac` and `\times` are LaTeX too, not a form feed and a tab.
_LATEX = re.compile(r"[bf][a-z]|t(?:imes|ext|heta|frac|an\b|o\b)|n(?:eq|abla|ot)\b|r(?:ight|ho\b|angle|floor|ceil)")
_RESPELLED = {'"': '\\"', "\\": "\\\\", "\\'": "'"}
_decode = json.JSONDecoder(strict=False).raw_decode


class RanOut(Exception):
    """The text ends inside the string."""


class Unclear(Exception):
    """The string's end cannot be told from what follows it. The argument is where the doubt begins."""


def read_string(text: str, start: int, in_object: bool, mends: dict[str, None]) -> tuple[str, int]:
    """The string value opened at `start`, and the position after it."""
    quote = text[start]
    end = _next_quote(text, start + 1, quote)
    if not (_ENDS_MEMBER if in_object else _ENDS_ITEM).match(text, end + 1) and not _looks_closing(text, start, end):
        if in_object and (body := _paragraphs_before_key(text, start, end)):
            mends[repairs.MISSING_QUOTE] = None
            return decode(body, quote, mends), start + 1 + len(body)
        mends[repairs.BARE_QUOTE] = None
        end = _end_past_bare_quotes(text, start, end, in_object)
    return decode(text[start + 1 : end], quote, mends), end + 1


def _paragraphs_before_key(text: str, start: int, position: int) -> str:
    """The body of a string of several lines whose next quote opens a key on a new line. Empty if it is not so plain."""
    key = KEY.match(text, position)
    if not key or not _VALUE_FOLLOWS.match(text, key.end()):
        return ""
    body, _, indent = text[start + 1 : position].rpartition("\n")
    body = body.rstrip()
    is_plain = "\n" in body and not indent.strip() and body[-1] not in ",[{" and body.count("{") == body.count("}")
    return body if is_plain else ""


def _next_quote(text: str, position: int, quote: str) -> int:
    found = text.find(quote, position)
    if found > 0 and text[found - 1] == "\\":
        body = _BODY[quote].match(text, position)
        found = body.end() if body and text.startswith(quote, body.end()) else -1
    if found < 0:
        raise RanOut
    return found


def _is_apostrophe(text: str, position: int) -> bool:
    return text[position] == "'" and text[position - 1].isalnum() and text[position + 1 : position + 2].isalpha()


def _looks_closing(text: str, start: int, position: int) -> bool:
    """True for the quote in `"yes" or "no"`, which no reader takes for part of the string. `5" nail` is an inch."""
    before, after = text[position - 1], text[position + 1]
    if _COMMA_AND_STRING.match(text, position + 1):
        return True
    if position == start + 1:
        return after.isspace() or after in ",;"
    return not (before.isspace() or before.isdigit() or before in "([{=`" or after.isalnum() or after == "`")


def _end_past_bare_quotes(text: str, start: int, position: int, in_object: bool) -> int:
    quote, braces = text[start], _Braces(text, start)
    inches = text[position - 1].isdigit() and not text[position + 1].isalnum()
    quoting = False  # between an inner quotation's two marks
    previous = start
    while True:
        braces.advance(position)
        if previous != start and not braces.embedded and _ends_here(text, position, in_object, quoting, braces.depth):
            # In `"x, b: "y"` the inner quote opens a value of its own, and it is ours that was never closed.
            if quoting and text[max(start, previous - 40) : previous].rstrip().endswith((":", ",")):
                raise Unclear(previous)
            return position
        if not braces.embedded and _ends_key(text, previous, position):
            raise Unclear(previous)
        if inches and not text[position - 1].isdigit():
            raise Unclear(previous)
        if not inches and not _is_apostrophe(text, position):
            quoting = not quoting
        previous, position = position, _next_quote(text, position + 1, quote)


def _ends_here(text: str, position: int, in_object: bool, quoting: bool, open_braces: int) -> bool:
    if position + 1 == len(text):
        raise RanOut  # this quote may as well be one more bare one
    if not in_object:
        return not quoting and bool(_ENDS_ITEM.match(text, position + 1))
    end = _ENDS_MEMBER.match(text, position + 1)
    if end is None:
        return not quoting and not open_braces and bool(_COMMA_AND_STRING.match(text, position + 1))
    if end["brace"]:
        return not (quoting and open_braces)
    return not quoting or (end[0].endswith(":") and not end["word"])


def _ends_key(text: str, previous: int, position: int) -> bool:
    """Whether the quotes at these positions enclose one of the object's own keys."""
    if not _COLON.match(text, position + 1):
        return False
    starts_line = text[max(0, previous - 40) : previous].rstrip(" \t").endswith("\n")
    return starts_line or bool(_VALUE_FOLLOWS.match(text, position + 1))


class _Braces:
    """Follows the braces inside a string, to know when its quotes belong to an object written out in it."""

    __slots__ = ("_position", "_text", "depth", "embedded")

    def __init__(self, text: str, start: int) -> None:
        self._text, self._position = text, start
        self.depth = 0
        self.embedded = 0  # the depth of the outermost such object, or 0

    def advance(self, position: int) -> None:
        for brace in _BRACE.finditer(self._text, self._position, position):
            if brace[0] == "{":
                self.depth += 1
                if not self.embedded and _EMBEDDED_OBJECT.match(self._text, brace.start()):
                    self.embedded = self.depth
            elif self.depth:
                if self.embedded == self.depth:
                    self.embedded = 0
                self.depth -= 1
        self._position = position


def decode(body: str, quote: str, mends: dict[str, None]) -> str:
    """What the text between a string's quotes spells."""
    if quote == "'":
        mends[repairs.SINGLE_QUOTES] = None
    if "\n" in body or "\r" in body:
        mends[repairs.RAW_LINE_BREAK] = None
    encoded = body.encode(errors="replace")
    if len(encoded.translate(None, _CONTROLS)) < len(encoded):
        mends[repairs.CONTROL_CHARACTER] = None
    if "\\" not in body:
        return body
    if not (_VALID_ESCAPES if quote == '"' else _VALID_IN_SINGLE_QUOTES).fullmatch(body):
        mends[repairs.INVALID_ESCAPE] = None
        body = _ESCAPE_OR_QUOTE.sub(_respell if _VALID_IN_SINGLE_QUOTES.fullmatch(body) else _respell_latex, body)
    elif '"' in body or quote == "'":
        body = _ESCAPE_OR_QUOTE.sub(_respell, body)
    spelled: str = _decode(f'"{body}"')[0]
    return spelled


def _respell(match: re.Match[str]) -> str:
    return _RESPELLED.get(match[0], match[0])


def _respell_latex(match: re.Match[str]) -> str:
    if len(match[0]) == 2 and _LATEX.match(match.string, match.start() + 1):
        return "\\" + match[0]
    return _respell(match)
