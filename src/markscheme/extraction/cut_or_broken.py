"""The tolerant parser, which reads one list or object, repairs its syntax and detects where it was cut off."""

import json
import math
import re
from typing import Any, NamedTuple

from markscheme.extraction import repairs, strings
from markscheme.extraction.reasoning_forms import any_mark, may_hold_reasoning
from markscheme.limits import MAX_NESTING
from markscheme.model.json_text import ExactNumbers, TooDeep, is_deeper
from markscheme.model.paths import JsonPath

_SPACE = re.compile(r"[ \t\r\n]*+")
_COMMENT = re.compile(r"(?://|\#(?=\s))[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(\*/)?")
_END = re.compile(r"\Z|```|~~~|`{1,2}\Z")
_SIGN_OFF = re.compile(strings.SIGN_OFF)
_PLAIN = r'[^"\\\x00-\x1f]{0,400}+'  # a longer string is found faster by `str.find`
_PLAIN_KEY = re.compile(rf'"({_PLAIN})": ?+')
_UNQUOTED_KEY = re.compile(r"(?!\d)[\w$]++")
_UNFINISHED_KEY = re.compile(
    r"""(?:"(?:[^"\\\n]++|\\.)*+\\?|'(?:[^'\\\n]++|\\.)*+\\?|/|[“‘][^”’"\n]*+[”’]?)\s*+(?:\Z|```)"""
)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(\.[0-9]++)?+([eE][+-]?[0-9]++)?+(?![\w.+-])")
_WORD = re.compile(r"[\w.+-]++")
_THOUSANDS = re.compile(r"(?<=[0-9] )[0-9]{3}(?![0-9])")
_LITERALS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
# Worth a strict attempt: it opens like JSON, and a closing bracket follows or it is long.
_LOOKS_STRICT = re.compile(r'\{\s*+(?:\}|"[^}]{0,2000}+.)|\[\s*+(?:\]|["{\[\dtfn-][^\]]{0,2000}+.)', re.S)
# Runs of members or items that need no repair, each with its comma and the start of the next in sight.
_SCALAR = rf'(?:"{_PLAIN}"|-?(?:0|[1-9][0-9]{{0,17}}+)(?:\.[0-9]{{1,30}}+)?+|true|false|null)'
_PLAIN_MEMBERS = re.compile(rf'(?:"{_PLAIN}": ?+{_SCALAR},[ \r\n]*+(?="{_PLAIN}(?:":|"?\Z)))++')
_FLAT_OBJECT = rf'\{{(?:[ \r\n]*+"{_PLAIN}": ?+{_SCALAR}(?:,(?=[ \r\n]*+")|(?=[ \r\n]*+\}})))++[ \r\n]*+\}}'
_PLAIN_ITEMS = re.compile(rf'(?:(?:{_SCALAR}|{_FLAT_OBJECT}),[ \r\n]*+(?=["0-9tfn{{-]))++')


def _finite(token: str) -> float:
    """Convert a float, but raise for `NaN` and `1e400` so that the slow path handles them."""
    value = float(token)
    if not math.isfinite(value):
        raise ValueError(token)
    return value


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).raw_decode


def empty_container(bracket: str) -> Any:
    """Return a new object for a brace, and a new list for a square bracket."""
    if bracket in "{}":
        return {}
    return []


class ParsedValue(NamedTuple):
    """The result of parsing from an opening bracket: a value that is whole, cut off or broken."""

    value: Any
    start: int
    end: int
    """Just past the value, or where a broken one went wrong."""
    repairs: list[str]
    unclosed: int = 0
    """How many brackets were still open at `end`."""
    error: str = ""
    """For a broken value, what was expected at `end`."""
    cut_path: JsonPath | None = None
    """For a value that was cut off, the path of the first part that is missing."""
    open_path: JsonPath | None = None
    """For a value that was cut off, the path of the innermost list or object that may have had more items."""


class _Malformed(Exception):
    """Raised at text that cannot be repaired. The arguments are its position and what was expected there."""


class _Truncated(Exception):
    """Raised when the text or its fence ends early. The arguments are the position, and the cut path or None."""


class TolerantParser:
    """Parses values in one text, without recursion. Calls that go from left to right take linear time in all."""

    def __init__(self, text: str, finish: str | None) -> None:
        self._text, self._finish = text, finish
        self._numbers = ExactNumbers(text)
        # A failed strict attempt costs up to the length of the text, so their number is limited.
        self._attempts_left = 8
        self._stack: list[Any] = []
        self._path: list[str | int] = []
        self._applied: dict[str, None] = {}
        self._ended_in_comment = False

    def parse(self, start: int) -> ParsedValue:
        """Parse the list or object that opens at `start`. Raises `TooDeep` and `NumberTooLong`."""
        # The caller has tried the text as a whole, so a value at its very start is unlikely to be strict.
        if start and (whole := self._parse_strictly(start, 0)):
            value, end = whole
            return ParsedValue(value, start, end, [])
        root = empty_container(self._text[start])
        self._stack, self._path, self._applied = [root], [], {}
        position = start + 1
        try:
            while self._stack:
                position = self._read_next(position)
        except _Malformed as broken:
            end, expected = broken.args
            return ParsedValue(root, start, end, list(self._applied), len(self._stack), expected)
        except _Truncated as truncated:
            end, cut_path = truncated.args
            return self._finish_truncated(root, start, end, cut_path)
        return ParsedValue(root, start, position, list(self._applied))

    def parse_scalar(self, start: int, end: int) -> ParsedValue | None:
        """Return the string, number or literal that fills this span, or None if it is not a whole one."""
        text, self._applied = self._text, {}
        if text[start] == '"':
            return ParsedValue(
                strings.decode(text[start + 1 : end - 1], '"', self._applied), start, end, list(self._applied)
            )
        try:
            value, _ = self._read_word(start, 0)
        except (_Malformed, _Truncated):
            return None
        return ParsedValue(value, start, end, list(self._applied))

    def _parse_strictly(self, start: int, depth: int) -> tuple[Any, int] | None:
        """Return the value at `start` and its end if it is valid JSON, and otherwise None."""
        if not self._attempts_left or not _LOOKS_STRICT.match(self._text, start):
            return None
        try:
            value, end = _decode(self._text, start)
        except (ValueError, RecursionError):
            self._attempts_left -= 1
            return None
        if end - start > 2 * (MAX_NESTING - depth) and is_deeper(value, MAX_NESTING - depth):
            raise TooDeep
        return value, end

    def _finish_truncated(self, root: Any, start: int, end: int, cut_path: JsonPath | None) -> ParsedValue:
        """Return the result for a value whose text ends early. With no cut path, only closing brackets are missing."""
        stack, path, unclosed = self._stack, self._path, len(self._stack)
        if cut_path is None:
            return ParsedValue(root, start, end, [*self._applied, repairs.MISSING_BRACKET], unclosed)
        # Drop containers that were cut off before their first item: an empty one would be an invented value.
        while path and not stack[-1]:
            stack.pop()
            del stack[-1][path.pop()]
        return ParsedValue(root, start, end, [*self._applied, repairs.CUT], unclosed, "", cut_path, tuple(path))

    def _read_next(self, after: int) -> int:
        """Read the innermost container's next item, or its closing bracket."""
        text, container = self._text, self._stack[-1]
        is_object = type(container) is dict
        position = self._skip_space(after)
        has_comma = bool(container) and text.startswith((",", "，"), position)
        if has_comma:
            self._note_if_wide(position)
            position = self._skip_space(position + 1)
        if text.startswith("}" if is_object else "]", position):
            if has_comma:
                self._applied[repairs.TRAILING_COMMA] = None
            self._stack.pop()
            del self._path[-1:]
            return position + 1
        if _END.match(text, position):
            raise _Truncated(position, self._cut_path_between_items(has_comma))
        if container and not has_comma:
            if self._finish != "length" and _SIGN_OFF.match(text, after):
                raise _Truncated(after, None)
            self._repair_missing_comma(after, position, is_object)
        if not is_object:
            if len(self._stack) < MAX_NESTING and (plain := _PLAIN_ITEMS.match(text, position)):
                items, _ = _decode("[" + plain[0].rstrip().removesuffix(",") + "]")
                container += items
                position = plain.end()
            return self._read_value(position, len(container))
        if plain := _PLAIN_MEMBERS.match(text, position):
            members, _ = _decode("{" + plain[0].rstrip().removesuffix(",") + "}")
            container.update(members)
            position = plain.end()
        key, position = self._read_key(position)
        return self._read_value(self._skip_space(position), key)

    def _note_if_wide(self, position: int) -> None:
        if not self._text[position].isascii():
            self._applied[repairs.WIDE_PUNCTUATION] = None

    def _skip_space(self, position: int) -> int:
        """Return the position after any white space and comments."""
        text = self._text
        while text[position : position + 1] in " \t\r\n/#" and position < len(text):
            if space := _SPACE.match(text, position):
                position = space.end()
            comment = _COMMENT.match(text, position)
            if not comment:
                break
            self._applied[repairs.COMMENT] = None
            # A comment stops at a mark of reasoning, or a draft's comment could hide the answer.
            if may_hold_reasoning(comment[0]) and (mark := any_mark().search(text, position, comment.end())):
                return mark.start()
            position = comment.end()
            self._ended_in_comment = position == len(text) and not comment[1]
        return position

    def _cut_path_between_items(self, has_comma: bool) -> JsonPath | None:
        """Return the cut path of a text that ends between items, or None if nothing suggests that more was to come."""
        container = self._stack[-1]
        is_list = type(container) is list
        out_of_tokens = self._finish == "length" and (is_list or len(self._stack) > 1)
        if container and not (has_comma or out_of_tokens or self._ended_in_comment):
            return None
        if is_list and container:
            return (*self._path, len(container))
        return tuple(self._path)

    def _repair_missing_comma(self, after: int, position: int, is_object: bool) -> None:
        text = self._text
        if is_object:
            clear = text[position] in strings.QUOTES or "\n" in text[after:position]
        else:
            clear = (position > after and not _THOUSANDS.match(text, position)) or text[position] == "{"
        if not clear:
            raise _Malformed(position, "a comma or a closing bracket")
        self._applied[repairs.MISSING_COMMA] = None

    def _read_key(self, start: int) -> tuple[str, int]:
        """Return the key at `start`, and the position after its colon."""
        text = self._text
        if match := _PLAIN_KEY.match(text, start):
            return match[1], match.end()
        if match := strings.match_key(text, start):
            key = strings.decode_key(match[0], self._applied)
        elif match := _UNQUOTED_KEY.match(text, start):
            key = match[0]
        elif match := _UNFINISHED_KEY.match(text, start):
            end = match.end()
            if match[0].endswith("\n```"):
                end -= len("```")
            raise _Truncated(end, tuple(self._path))
        else:
            raise _Malformed(start, "a key")
        quoted, position = text[start] in strings.QUOTES, self._skip_space(match.end())
        if text.startswith((":", "："), position):
            self._note_if_wide(position)
            if not quoted:
                self._applied[repairs.UNQUOTED_KEY] = None
            return key, position + 1
        if quoted and _END.match(text, position):
            raise self._cut_at(key, position)
        if position == len(text) and repairs.MISSING_COMMA not in self._applied:
            raise _Truncated(position, tuple(self._path))
        raise _Malformed(position, "a colon")

    def _read_value(self, start: int, step: str | int) -> int:
        """Store the value at `start` under the key or index `step`, and return the position after it.

        A list or object that needs repair is only opened here; later steps fill it.
        """
        first = self._text[start : start + 1]
        child: Any = None
        if first in strings.QUOTES:
            value, end = self._read_string(start, step)
        elif first != "{" and first != "[":
            value, end = self._read_word(start, step)
        elif len(self._stack) >= MAX_NESTING:
            raise TooDeep
        elif whole := self._parse_strictly(start, len(self._stack)):
            value, end = whole
        else:
            child = empty_container(first)
            value, end = child, start + 1
        if type(step) is int:
            self._stack[-1].append(value)
        else:
            self._stack[-1][step] = value
        if child is not None:
            self._stack.append(child)
            self._path.append(step)
        return end

    def _read_string(self, start: int, step: str | int) -> tuple[Any, int]:
        text = self._text
        try:
            return strings.read_string(text, start, type(step) is str, self._finish, self._applied)
        except strings.UnterminatedString:
            raise self._cut_at(step, len(text)) from None
        except strings.AmbiguousStringEnd as ambiguous:
            (position,) = ambiguous.args
            raise _Malformed(position, "the string before this to be closed") from None

    def _read_word(self, start: int, step: str | int) -> tuple[Any, int]:
        text = self._text
        if number := _NUMBER.match(text, start):
            if number.end() == len(text) and self._finish != "stop":
                raise self._cut_at(step, len(text))
            if number.lastindex:  # it has a fraction or an exponent
                return self._numbers.real(number[0]), number.end()
            return self._numbers.integer(number[0]), number.end()
        word = _WORD.match(text, start)
        if word and word[0] in _LITERALS:
            if word[0][0].isupper():
                self._applied[repairs.PYTHON_LITERAL] = None
            return _LITERALS[word[0]], word.end()
        end = word.end() if word else start
        if _END.match(text, end):
            raise self._cut_at(step, end)
        raise _Malformed(start, "a value")

    def _cut_at(self, step: str | int, position: int) -> _Truncated:
        """Return the exception for a text that ends inside the value at `step`."""
        if type(step) is str:
            self._stack[-1].pop(step, None)  # the lost value would have replaced an earlier one
        return _Truncated(position, (*self._path, step))
