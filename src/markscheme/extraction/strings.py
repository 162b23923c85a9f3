"""Reading JSON strings as models write them, with unescaped quotes, raw line breaks and invalid escapes.

Functions record each repair as a key of `applied`, a dict that serves as an ordered set.
"""

import json
import re

from markscheme.extraction import repairs, typographic

QUOTES = frozenset("\"'" + typographic.QUOTES)
"""Every character that can open a string."""

# What stands between the quotes, up to the first one that is not escaped.
_BODY = {quote: re.compile(rf"[^{quote}\\]*+(?:\\.[^{quote}\\]*+)*+", re.S) for quote in "\"'"}

_OPEN_KEY = r"""(?:"(?:[^"\\\n]++|\\.)*+|'(?:[^'\\\n]++|\\.)*+)"""
_QUOTED_KEY = rf"""{_OPEN_KEY}["']"""
KEY = re.compile(_QUOTED_KEY)
_NEXT_KEY = rf"""(?:{_QUOTED_KEY}\s*+(?:[:：]|\Z)|{_OPEN_KEY}\\?\Z|{typographic.KEY.pattern})"""
_COMMENT = r"(?://|/\*|\#\s)"
# A closing paragraph of plain words. With no quote, colon or bracket in it, it can hold no more of the value.
SIGN_OFF = r"""[ \t\r]*+\n[ \t\r]*+\n\s*+[^\W\d]++[ '’,.!?][^"{}\[\]:]*+\Z"""
_END_OF_VALUE = rf"{SIGN_OFF}|\s*+(?:\Z|`{{1,2}}\Z|```|~~~)|\s++{_COMMENT}|/[/*][^\"'\n]*+(?:\n|\Z)"
_ENDS_MEMBER = re.compile(
    rf"""\s*+[,，]?\s*+(?:(?P<brace>\}})|{_NEXT_KEY})|(?:\s*+,)?(?:{_END_OF_VALUE})"""
    rf"""|\s*+,\s*+(?P<word>[\w$]++\s*+(?::|\Z)|/\Z)"""
    rf"""|[ \t\r]*+\n\s*+[\w$]++:"""
)
_ENDS_ITEM = re.compile(rf"""\s*+(?:[,\]]|，\s*+[-"'“‘{{\[\]\d])|{_END_OF_VALUE}|\s++["'{{\[]""")
# After a quote that ends a key: its colon, and the start of what can only be a value.
_VALUE_FOLLOWS = re.compile(r"""\s*+:\s*+(?:["'{\[]|\Z|(?:-?[\d.]++|true|false|null|True|False|None)\s*+(?:[,}]|\Z))""")
_COMMA_AND_STRING = re.compile(r"""\s*+,\s*+["']{1,2}\w""")
_COLON = re.compile(r"\s*+:")
_ANY_COLON = re.compile(r"\s*+[:：]")
_GOES_ON = re.compile(r"""\s*+(?:[}\]]|[,，]\s*+["'“‘])""")
_COMMA_AND_CUT_KEY = re.compile(r"\s*+[,，]\s*+(?:[“‘][^”’\n]*+[”’]?\s*+)?\Z")
_TRIPLE_BODY = {
    quote: re.compile(rf"(?:[^{quote}\\]++|\\.|{quote}(?!{quote * 2}(?!{quote})))*+", re.S) for quote in "\"'"
}
_MARKDOWN_UNDERSCORE = re.compile(r"(?<!\\)\\_")
_BRACE = re.compile(r"[{}]")
_EMBEDDED_OBJECT = re.compile(rf"\{{\s*+{_QUOTED_KEY}\s*+:")

_CONTROLS = bytes(byte for byte in range(32) if byte not in b"\r\n")
_VALID_ESCAPES = re.compile(r"""(?:[^\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+""")
_VALID_IN_SINGLE_QUOTES = re.compile(r"""(?:[^\\]++|\\["'\\/bfnrt]|\\u[0-9a-fA-F]{4})*+""")
_ESCAPE_OR_QUOTE = re.compile(r"""\\u[0-9a-fA-F]{4}|\\["'\\/bfnrt]|["\\]""")
# Beside an invalid escape such as `\(`, `\frac` and `\times` are LaTeX too, not a form feed and a tab.
_LATEX = re.compile(
    r"[bf][a-z]|t(?:imes|ext|heta|frac|riangle|ilde|(?:an|anh|au|o)(?![a-z]))"
    r"|n(?:eq|eg|abla|ot|otin|u)(?![a-z])|r(?:ight|angle|floor|ceil|(?:ho|m)(?![a-z]))"
)
_LATEX_COMMAND = re.compile(rf"\\(?:{_LATEX.pattern})")
_BACKSLASH_TO_KEEP = re.compile(rf"\\\\|\\(?={_LATEX.pattern})")
_JSON_ESCAPES = {'"': '\\"', "\\": "\\\\", "\\'": "'"}
_decode = json.JSONDecoder(strict=False).raw_decode


class UnterminatedString(Exception):
    """Raised when the text ends inside the string."""


class AmbiguousStringEnd(Exception):
    """Raised when the string's end cannot be determined. The argument is the position of the ambiguous quote."""


def match_key(text: str, start: int) -> re.Match[str] | None:
    """Return the quoted key at `start`, with its quotes."""
    plain = KEY.match(text, start)
    if plain and _ANY_COLON.match(text, plain.end()):
        return plain
    return typographic.KEY.match(text, start) or plain


def decode_key(quoted: str, applied: dict[str, None]) -> str:
    """Return the value of a key that `match_key` found."""
    body, escapes = _MARKDOWN_UNDERSCORE.subn("_", quoted[1:-1])
    if escapes:
        applied[repairs.ESCAPED_UNDERSCORE] = None
    if quoted[0] in typographic.QUOTES or quoted[-1] in typographic.QUOTES:
        return _decode_typographic(body, applied)
    return decode(body, quoted[0], applied)


def read_string(
    text: str, start: int, in_object: bool, finish: str | None, applied: dict[str, None]
) -> tuple[str, int]:
    """Return the value of the string that opens at `start`, and the position after it."""
    quote = text[start]
    ending = _ENDS_MEMBER if in_object else _ENDS_ITEM
    if quote in typographic.QUOTES:
        return _read_typographic(text, start, ending, applied)
    if text.startswith(quote * 3, start):
        return _read_triple_quoted(text, start, ending, applied)
    try:
        end = _next_quote(text, start + 1, quote)
    except UnterminatedString:
        if finish == "length" or not (only_end := _typographic_end(text, start, len(text), ending)):
            raise
        return _decode_typographic(text[start + 1 : only_end], applied), only_end + 1
    if ending.match(text, end + 1):
        return decode(text[start + 1 : end], quote, applied), end + 1
    if earlier_end := _typographic_end(text, start, end, ending):
        return _decode_typographic(text[start + 1 : earlier_end], applied), earlier_end + 1
    previous = start
    while quote == '"' and not ending.match(text, end + 1) and typographic.ends_in_quotation(text, previous, end):
        applied[repairs.BARE_QUOTE] = None
        previous, end = end, _next_quote(text, end + 1, quote)
    if not ending.match(text, end + 1) and not _looks_closing(text, start, end):
        if in_object and (body := _paragraphs_before_key(text, start, end)):
            applied[repairs.MISSING_QUOTE] = None
            return decode(body, quote, applied), start + 1 + len(body)
        applied[repairs.BARE_QUOTE] = None
        end = _end_past_bare_quotes(text, start, end, in_object)
    return decode(text[start + 1 : end], quote, applied), end + 1


def _read_typographic(text: str, start: int, ending: re.Pattern[str], applied: dict[str, None]) -> tuple[str, int]:
    """Read a string that opens with a typographic quote."""
    for end in typographic.outer_quotes(text, start, len(text)):
        if ending.match(text, end + 1) or _COMMA_AND_CUT_KEY.match(text, end + 1):
            return _decode_typographic(text[start + 1 : end], applied), end + 1
        if not text[end - 1].isdigit():  # after a digit, it may be an inch mark
            raise AmbiguousStringEnd(end)
    raise UnterminatedString


def _typographic_end(text: str, start: int, limit: int, ending: re.Pattern[str]) -> int | None:
    """Return the position of a typographic quote before `limit` that clearly closes a string with a plain opening."""
    if text.isascii():
        return None
    end = next(typographic.outer_quotes(text, start, limit), None)
    if end and _GOES_ON.match(text, end + 1) and ending.match(text, end + 1):
        return end
    return None


def _decode_typographic(body: str, applied: dict[str, None]) -> str:
    applied[repairs.TYPOGRAPHIC_QUOTES] = None
    return decode(body, '"', applied)


def _read_triple_quoted(text: str, start: int, ending: re.Pattern[str], applied: dict[str, None]) -> tuple[str, int]:
    """Read a string in three quotes, as Python writes it."""
    quote = text[start]
    body = _TRIPLE_BODY[quote].match(text, start + 3)
    if not body or not text.startswith(quote * 3, body.end()):
        raise UnterminatedString
    end = body.end() + 3
    if not ending.match(text, end):
        raise AmbiguousStringEnd(body.end())
    applied[repairs.TRIPLE_QUOTES] = None
    return decode(body[0], quote, applied), end


def _paragraphs_before_key(text: str, start: int, position: int) -> str:
    """Return the body of a multi-line string that lacks its closing quote, or an empty string.

    This applies only when the next quote clearly opens a key on a new line.
    """
    key = KEY.match(text, position)
    if not key or not _VALUE_FOLLOWS.match(text, key.end()):
        return ""
    body, _, indent = text[start + 1 : position].rpartition("\n")
    body = body.rstrip()
    is_plain = "\n" in body and not indent.strip() and body[-1] not in ",[{" and body.count("{") == body.count("}")
    if not is_plain:
        return ""
    return body


def _next_quote(text: str, position: int, quote: str) -> int:
    """Return the position of the next quote that is not escaped."""
    found = text.find(quote, position)
    if found > 0 and text[found - 1] == "\\":
        body = _BODY[quote].match(text, position)
        if not body or not text.startswith(quote, body.end()):
            raise UnterminatedString
        return body.end()
    if found < 0:
        raise UnterminatedString
    return found


def _is_apostrophe(text: str, position: int) -> bool:
    return text[position] == "'" and text[position - 1].isalnum() and text[position + 1 : position + 2].isalpha()


def _looks_closing(text: str, start: int, position: int) -> bool:
    """Return whether a quote reads as closing the string, as in `"yes" or "no"` but not in `5" nail`."""
    before, after = text[position - 1], text[position + 1]
    if _COMMA_AND_STRING.match(text, position + 1):
        return True
    if position == start + 1:
        return after.isspace() or after in ",;"
    return not (before.isspace() or before.isdigit() or before in "([{=`" or after.isalnum() or after == "`")


def _end_past_bare_quotes(text: str, start: int, position: int, in_object: bool) -> int:
    """Return the position of the closing quote of a string that holds unescaped quotes."""
    quote, braces = text[start], _BraceTracker(text, start)
    is_inch_mark = text[position - 1].isdigit() and not text[position + 1].isalnum()
    in_quotation = False  # between an inner quotation's two marks
    previous = start
    while True:
        braces.advance(position)
        if (
            previous != start
            and not braces.embedded
            and _ends_here(text, position, in_object, in_quotation, braces.depth)
        ):
            # In `"x, b: "y"` the inner quote opens a value of its own, so the outer string was never closed.
            if in_quotation and text[max(start, previous - 40) : previous].rstrip().endswith((":", ",")):
                raise AmbiguousStringEnd(previous)
            return position
        if not braces.embedded and _ends_key(text, previous, position):
            raise AmbiguousStringEnd(previous)
        if is_inch_mark and not text[position - 1].isdigit():
            raise AmbiguousStringEnd(previous)
        if not is_inch_mark and not _is_apostrophe(text, position):
            in_quotation = not in_quotation
        previous, position = position, _next_quote(text, position + 1, quote)


def _ends_here(text: str, position: int, in_object: bool, in_quotation: bool, open_braces: int) -> bool:
    """Return whether the quote at `position` closes the string, judging by what follows it."""
    if position + 1 == len(text):
        raise UnterminatedString  # this quote may be one more unescaped quote, and not the end
    if not in_object:
        return not in_quotation and bool(_ENDS_ITEM.match(text, position + 1))
    end = _ENDS_MEMBER.match(text, position + 1)
    if end is None:
        return not in_quotation and not open_braces and bool(_COMMA_AND_STRING.match(text, position + 1))
    if end["brace"]:
        return not (in_quotation and open_braces)
    return not in_quotation or (end[0].endswith(":") and not end["word"])


def _ends_key(text: str, previous: int, position: int) -> bool:
    """Return whether the quotes at these positions enclose one of the object's own keys."""
    if not _COLON.match(text, position + 1):
        return False
    starts_line = text[max(0, previous - 40) : previous].rstrip(" \t").endswith("\n")
    return starts_line or bool(_VALUE_FOLLOWS.match(text, position + 1))


class _BraceTracker:
    """Tracks the braces inside a string, to tell when its quotes belong to an object written out in it."""

    __slots__ = ("_position", "_text", "depth", "embedded")

    def __init__(self, text: str, start: int) -> None:
        self._text, self._position = text, start
        self.depth = 0
        self.embedded = 0  # the depth of the outermost such object, or 0

    def advance(self, position: int) -> None:
        """Count the braces up to `position`."""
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


def decode(body: str, quote: str, applied: dict[str, None]) -> str:
    """Return the value of the text between a string's quotes."""
    if quote == "'":
        applied[repairs.SINGLE_QUOTES] = None
    if "\n" in body or "\r" in body:
        applied[repairs.RAW_LINE_BREAK] = None
    encoded = body.encode(errors="replace")
    if len(encoded.translate(None, _CONTROLS)) < len(encoded):
        applied[repairs.CONTROL_CHARACTER] = None
    if "\\" not in body:
        return body
    if quote == '"' and _VALID_ESCAPES.fullmatch(body):
        if '"' in body:
            body = _ESCAPE_OR_QUOTE.sub(_to_json_escape, body)
    elif _VALID_IN_SINGLE_QUOTES.fullmatch(body):
        if quote == '"':
            applied[repairs.INVALID_ESCAPE] = None  # JSON has no `\'`
        body = _ESCAPE_OR_QUOTE.sub(_to_json_escape, body)
    else:
        applied[repairs.INVALID_ESCAPE] = None
        body = _ESCAPE_OR_QUOTE.sub(_to_json_escape_keeping_latex, body)
    value: str = _decode(f'"{body}"')[0]
    return value


def may_hold_latex(text: str) -> bool:
    """Return whether the text has a LaTeX command that starts like an escape."""
    return _LATEX_COMMAND.search(text) is not None


def escape_latex(text: str) -> str:
    """Return JSON text in which each LaTeX command that starts like an escape keeps its backslash."""
    return _BACKSLASH_TO_KEEP.sub(r"\\\\", text)


def _to_json_escape(match: re.Match[str]) -> str:
    return _JSON_ESCAPES.get(match[0], match[0])


def _to_json_escape_keeping_latex(match: re.Match[str]) -> str:
    if len(match[0]) == 2 and _LATEX.match(match.string, match.start() + 1):
        return "\\" + match[0]
    return _to_json_escape(match)
