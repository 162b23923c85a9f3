"""The tolerant parser: one list or object, with its spelling mended and its cut marked."""

import json
import math
import re
from typing import Any, NamedTuple

from markscheme.extraction import repairs, strings
from markscheme.extraction.strict import ExactNumbers, TooDeep, is_deeper
from markscheme.limits import MAX_NESTING
from markscheme.model.paths import JsonPath

_SPACE = re.compile(r"[ \t\r\n]*+")
# A comment stops at a closing think tag, or a draft's comment could hide the answer.
_COMMENT = re.compile(r"(?://|\#(?=\s))(?:[^\n<]++|<(?!/think>))*+|/\*(?:[^*<]++|\*(?!/)|<(?!/think>))*+(\*/)?")
_END = re.compile(r"\Z|```|~~~|`{1,2}\Z")
_SIGN_OFF = re.compile(strings.SIGN_OFF)
_PLAIN = r'[^"\\\x00-\x1f]{0,400}+'  # a longer string is found faster by `str.find`
_PLAIN_KEY = re.compile(rf'"({_PLAIN})": ?+')
_UNQUOTED_KEY = re.compile(r"(?!\d)[\w$]++")
_UNFINISHED_KEY = re.compile(r"""(?:"(?:[^"\\\n]++|\\.)*+\\?|'(?:[^'\\\n]++|\\.)*+\\?|/)\s*+(?:\Z|```)""")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(\.[0-9]++)?+([eE][+-]?[0-9]++)?+(?![\w.+-])")
_WORD = re.compile(r"[\w.+-]++")
_THOUSANDS = re.compile(r"(?<=[0-9] )[0-9]{3}(?![0-9])")
_LITERALS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
# Worth a strict attempt: it opens like JSON, and a closing bracket follows or it is long.
_LOOKS_STRICT = re.compile(r'\{\s*+(?:\}|"[^}]{0,2000}+.)|\[\s*+(?:\]|["{\[\dtfn-][^\]]{0,2000}+.)', re.S)
# Runs of members or items that need no mending, each with its comma and the start of the next in sight.
_SCALAR = rf'(?:"{_PLAIN}"|-?(?:0|[1-9][0-9]{{0,17}}+)(?:\.[0-9]{{1,30}}+)?+|true|false|null)'
_PLAIN_MEMBERS = re.compile(rf'(?:"{_PLAIN}": ?+{_SCALAR},[ \r\n]*+(?="{_PLAIN}(?:":|"?\Z)))++')
_FLAT_OBJECT = rf'\{{(?:[ \r\n]*+"{_PLAIN}": ?+{_SCALAR}(?:,(?=[ \r\n]*+")|(?=[ \r\n]*+\}})))++[ \r\n]*+\}}'
_PLAIN_ITEMS = re.compile(rf'(?:(?:{_SCALAR}|{_FLAT_OBJECT}),[ \r\n]*+(?=["0-9tfn{{-]))++')


def _finite(token: str) -> float:
    """Leaves `NaN` and `1e400` to the slow path."""
    value = float(token)
    if not math.isfinite(value):
        raise ValueError(token)
    return value


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).raw_decode


class Parsed(NamedTuple):
    """What stands at an opening bracket."""

    value: Any
    start: int
    end: int
    """Just past the value, or where a broken one went wrong."""
    repairs: list[str]
    unclosed: int = 0
    """How many brackets were still open at `end`."""
    fault: str = ""
    """What is wrong with a broken value."""
    lost: JsonPath | None = None
    open_path: JsonPath | None = None


class _Broken(Exception):
    """The arguments are a position and what is wrong there."""


class _Ended(Exception):
    """The text or its fence ends. The arguments are a position, and the path lost there or None."""


class Parser:
    """Parses values in one text, without recursion. Calls that go left to right take linear time in all."""

    def __init__(self, text: str, finish: str | None) -> None:
        self._text, self._finish = text, finish
        self._numbers = ExactNumbers(text)
        # A failed strict attempt costs up to the length of the text, so only so many are made.
        self._attempts_left = 8
        self._stack: list[Any] = []
        self._path: list[str | int] = []
        self._mends: dict[str, None] = {}
        self._ended_in_comment = False

    def parse(self, start: int) -> Parsed:
        """Raises `TooDeep` and `NumberTooLong`."""
        # The caller has tried the text as a whole, so a value at its very start is unlikely to be strict.
        whole = self._parse_strictly(start, 0) if start else None
        if whole:
            return Parsed(whole[0], start, whole[1], [])
        root: Any = {} if self._text[start] == "{" else []
        self._stack, self._path, self._mends = [root], [], {}
        position = start + 1
        try:
            while self._stack:
                position = self._step(position)
        except _Broken as broken:
            return Parsed(root, start, broken.args[0], list(self._mends), len(self._stack), broken.args[1])
        except _Ended as ended:
            return self._unfinished(root, start, *ended.args)
        return Parsed(root, start, position, list(self._mends))

    def parse_scalar(self, start: int, end: int) -> Parsed | None:
        """The string, number or literal that fills this span, if it arrived whole."""
        text, self._mends = self._text, {}
        if text[start] == '"':
            return Parsed(strings.decode(text[start + 1 : end - 1], '"', self._mends), start, end, list(self._mends))
        try:
            return Parsed(self._read_word(start, 0)[0], start, end, list(self._mends))
        except (_Broken, _Ended):
            return None

    def _parse_strictly(self, start: int, depth: int) -> tuple[Any, int] | None:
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

    def _unfinished(self, root: Any, start: int, end: int, lost: JsonPath | None) -> Parsed:
        stack, path, unclosed = self._stack, self._path, len(self._stack)
        if lost is None:
            return Parsed(root, start, end, [*self._mends, repairs.MISSING_BRACKET], unclosed)
        while path and not stack[-1]:
            stack.pop()
            del stack[-1][path.pop()]
        return Parsed(root, start, end, [*self._mends, repairs.CUT], unclosed, "", lost, tuple(path))

    def _step(self, after: int) -> int:
        """Read the innermost container's next item, or its closing bracket."""
        text, container = self._text, self._stack[-1]
        is_object = type(container) is dict
        position = self._skip(after)
        comma = bool(container) and text.startswith(",", position)
        if comma:
            position = self._skip(position + 1)
        if text.startswith("}" if is_object else "]", position):
            if comma:
                self._mends[repairs.TRAILING_COMMA] = None
            self._stack.pop()
            del self._path[-1:]
            return position + 1
        if _END.match(text, position):
            raise _Ended(position, self._lost_between_items(comma))
        if container and not comma:
            if self._finish != "length" and _SIGN_OFF.match(text, after):
                raise _Ended(after, None)
            self._mend_missing_comma(after, position, is_object)
        if not is_object:
            if len(self._stack) < MAX_NESTING and (plain := _PLAIN_ITEMS.match(text, position)):
                container += _decode("[" + plain[0].rstrip()[:-1] + "]")[0]
                position = plain.end()
            return self._read_value(position, len(container))
        if plain := _PLAIN_MEMBERS.match(text, position):
            container.update(_decode("{" + plain[0].rstrip()[:-1] + "}")[0])
            position = plain.end()
        key, position = self._read_key(position)
        return self._read_value(self._skip(position), key)

    def _skip(self, position: int) -> int:
        """Past white space and comments."""
        text = self._text
        while text[position : position + 1] in " \t\r\n/#" and position < len(text):
            space = _SPACE.match(text, position)
            position = space.end() if space else position
            comment = _COMMENT.match(text, position)
            if not comment:
                break
            self._mends[repairs.COMMENT] = None
            position = comment.end()
            self._ended_in_comment = position == len(text) and not comment[1]
        return position

    def _lost_between_items(self, comma: bool) -> JsonPath | None:
        container = self._stack[-1]
        is_list = type(container) is list
        out_of_tokens = self._finish == "length" and (is_list or len(self._stack) > 1)
        if container and not (comma or out_of_tokens or self._ended_in_comment):
            return None
        return (*self._path, len(container)) if is_list and container else tuple(self._path)

    def _mend_missing_comma(self, after: int, position: int, is_object: bool) -> None:
        text = self._text
        if is_object:
            clear = text[position] in "\"'" or "\n" in text[after:position]
        else:
            clear = (position > after and not _THOUSANDS.match(text, position)) or text[position] == "{"
        if not clear:
            raise _Broken(position, "a comma or a closing bracket")
        self._mends[repairs.MISSING_COMMA] = None

    def _read_key(self, start: int) -> tuple[str, int]:
        """The key, and the position after its colon."""
        text = self._text
        if match := _PLAIN_KEY.match(text, start):
            return match[1], match.end()
        if match := strings.KEY.match(text, start):
            key = strings.decode(match[0][1:-1], text[start], self._mends)
        elif match := _UNQUOTED_KEY.match(text, start):
            key = match[0]
        elif match := _UNFINISHED_KEY.match(text, start):
            raise _Ended(match.end() - 3 * match[0].endswith("\n```"), tuple(self._path))
        else:
            raise _Broken(start, "a key")
        quoted, position = text[start] in "\"'", self._skip(match.end())
        if text.startswith(":", position):
            if not quoted:
                self._mends[repairs.UNQUOTED_KEY] = None
            return key, position + 1
        if quoted and _END.match(text, position):
            raise self._lose(key, position)
        if position == len(text) and repairs.MISSING_COMMA not in self._mends:
            raise _Ended(position, tuple(self._path))
        raise _Broken(position, "a colon")

    def _read_value(self, start: int, step: str | int) -> int:
        first = self._text[start : start + 1]
        child: Any = None
        if first == '"' or first == "'":
            value, end = self._read_string(start, step)
        elif first != "{" and first != "[":
            value, end = self._read_word(start, step)
        elif len(self._stack) >= MAX_NESTING:
            raise TooDeep
        elif whole := self._parse_strictly(start, len(self._stack)):
            value, end = whole
        else:
            child = {} if first == "{" else []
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
            return strings.read_string(text, start, type(step) is str, self._mends)
        except strings.RanOut:
            raise self._lose(step, len(text)) from None
        except strings.Unclear as unclear:
            raise _Broken(unclear.args[0], "the string before this to be closed") from None

    def _read_word(self, start: int, step: str | int) -> tuple[Any, int]:
        text = self._text
        if number := _NUMBER.match(text, start):
            if number.end() == len(text) and self._finish != "stop":
                raise self._lose(step, len(text))
            convert = self._numbers.real if number.lastindex else self._numbers.integer
            return convert(number[0]), number.end()
        word = _WORD.match(text, start)
        if word and word[0] in _LITERALS:
            if word[0][0].isupper():
                self._mends[repairs.PYTHON_LITERAL] = None
            return _LITERALS[word[0]], word.end()
        end = word.end() if word else start
        if _END.match(text, end):
            raise self._lose(step, end)
        raise _Broken(start, "a value")

    def _lose(self, step: str | int, position: int) -> _Ended:
        if type(step) is str:
            self._stack[-1].pop(step, None)  # the lost value would have replaced an earlier one
        return _Ended(position, (*self._path, step))
