"""Finding the end of a `<think>` block at the start of an answer."""

import re

from markscheme.extraction import repairs
from markscheme.extraction.tolerant import ParsedValue, TolerantParser
from markscheme.limits import MAX_ANSWER_CHARS
from markscheme.model.json_text import NumberTooLong, TooDeep

OPEN_TAG, CLOSE_TAG = "<think>", "</think>"
_SPACE = re.compile(r"[\s\ufeff]*+")
_STARTS_VALUE = re.compile(r"""\{\s*+(?:["'/]|\w++\s*+:)|\[\s*+["'{\[\dtfnTFN-]""")
# The whole text is one JSON string, or the start of one, perhaps in a fence.
LONE_STRING = re.compile(r'\s*+(?:```(?:json)?+\s*+)?+"(?:[^"\\\n]++|\\.)*+(?:(?P<closed>")[\s`]*+|\\)?\Z')


def answer_start(raw: str) -> int | None:
    """Return where the text after the reasoning begins: 0 if there is none, and None if it never closes."""
    parser, start = TolerantParser(raw, None), 0
    if not raw.startswith(OPEN_TAG, _skip_space(raw, 0)):
        # Some models leave out the opening tag.
        if LONE_STRING.match(raw):
            return 0
        tag = _find_closing_tag(raw, parser, opened=False)
        if tag < 0 or OPEN_TAG in raw[:tag]:
            return 0
        start = _skip_space(raw, tag + len(CLOSE_TAG))
    while raw.startswith(OPEN_TAG, _skip_space(raw, start)):
        # Only the first block gets the costly search, which may read far past the tag.
        tag = _find_closing_tag(raw, parser, opened=True) if start == 0 else raw.find(CLOSE_TAG, start)
        if tag < 0:
            return None
        start = _skip_space(raw, tag + len(CLOSE_TAG))
    return start


def _skip_space(raw: str, position: int) -> int:
    space = _SPACE.match(raw, position)
    assert space  # the pattern matches the empty string
    return space.end()


def _find_closing_tag(raw: str, parser: TolerantParser, opened: bool) -> int:
    """Return the position of the first closing tag that is not inside a JSON string, or -1."""
    tag, position = raw.find(CLOSE_TAG), 0
    if len(raw) > MAX_ANSWER_CHARS:
        return tag
    while tag >= 0 and (bracket := _STARTS_VALUE.search(raw, position, tag)):
        try:
            parsed = parser.parse(bracket.start())
        except (TooDeep, NumberTooLong):
            break
        position = parsed.end
        if position > tag:
            if not _surely_holds_tag(parsed, opened):
                break
            tag = raw.find(CLOSE_TAG, position)
    return tag


def _surely_holds_tag(parsed: ParsedValue, opened: bool) -> bool:
    """Return whether a value that spans a closing tag really has the tag in one of its strings.

    A draft that stops in the middle of a string also spans the tag, but it does not then close properly.
    """
    return not parsed.unclosed or not (opened or repairs.BARE_QUOTE in parsed.repairs)
