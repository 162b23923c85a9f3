"""Reading JSON whose own quotes or brackets are typographic or wide, as in `{“a”: “b”}`."""

import re
from collections.abc import Iterator

_DOUBLE, _SINGLE = "“”„＂", "‘’"
QUOTES = _DOUBLE + _SINGLE
# A key that has such a quote on at least one side, with its colon in sight.
KEY = re.compile(
    rf"""(?:[{_DOUBLE}][^"{_DOUBLE}\n]*+["{_DOUBLE}]|"[^"{_DOUBLE}\n]*+[{_DOUBLE}]"""
    rf"""|[{_SINGLE}][^'{_SINGLE}\n]*+['{_SINGLE}])(?=\s*+[:：])"""
)
_ESCAPE_OR_DOUBLE = re.compile(rf'\\.|["{_DOUBLE}]')
_ESCAPE_OR_SINGLE = re.compile(rf"\\.|['{_SINGLE}]")
_PROSE_BEFORE_WIDE_VALUE = re.compile(rf"""[^{{\[｛［]*+(?=[｛［][｛［\s]*+["'{QUOTES}])""")
_STRING_OR_WIDE_BRACKET = re.compile(rf'["“＂](?:[^"{_DOUBLE}\\\n]++|\\.|“[^"“”\n]*+”)*+["”＂]?|[｛｝［］]')
_NARROW = dict(zip("｛｝［］", "{}[]", strict=True))


def narrow_brackets(text: str, start: int) -> str:
    """Return the text with plain brackets, if its first value opens with a wide one. Positions do not change."""
    if text.isascii() or not (prose := _PROSE_BEFORE_WIDE_VALUE.match(text, start)):
        return text
    start = prose.end()
    return text[:start] + _STRING_OR_WIDE_BRACKET.sub(lambda token: _NARROW.get(token[0], token[0]), text[start:])


def outer_quotes(text: str, start: int, limit: int) -> Iterator[int]:
    """Yield each quote before `limit` that may close the string at `start`, passing over inner quotations."""
    marks = _ESCAPE_OR_DOUBLE
    if text[start] in f"'{_SINGLE}":
        marks = _ESCAPE_OR_SINGLE
    in_quotation = False
    for mark in marks.finditer(text, start + 1, limit):
        position = mark.start()
        before, after = text[position - 1], text[position + 1 : position + 2]
        is_apostrophe = mark[0] in "'’" and before.isalnum() and after.isalpha()
        if len(mark[0]) > 1 or is_apostrophe:
            continue
        if in_quotation:
            in_quotation = False
        elif _may_open(mark[0], before, after):
            in_quotation = True
        else:
            yield position


def _may_open(quote: str, before: str, after: str) -> bool:
    """Return whether a quote between these characters may open an inner quotation. `after` is empty at a cut."""
    if quote == "„":
        return True
    if quote in "“‘":
        return before.isspace() or after.isalnum() or not after
    return not before.isalnum() and (after.isalnum() or (before.isspace() and not after))


def ends_in_quotation(text: str, start: int, end: int) -> bool:
    """Return whether a typographic quotation opens in this span and is still open at its end."""
    last = max(text.rfind(quote, start, end) for quote in "“”„")
    if last < 0 or text[last] == "”":
        return False
    return text[last] == "„" or text.rfind("„", start, last) < 0  # in German, “ closes „
