"""Reading and writing strict JSON with exact integers. orjson does the work, and `json` takes what orjson cannot."""

import json
import math
from typing import Any

import orjson

from markscheme.limits import MAX_INTEGER_DIGITS, MAX_NESTING

# Python refuses to convert longer integers in one go; 640 is the lowest that limit can be set.
_MAX_PLAIN_DIGITS = 640
# A table for `bytes.translate`. Digits and the minus sign become "0", what may stand before a number " ",
# and the rest "x".
_CLASSES = dict.fromkeys(b"-0123456789", ord("0")) | dict.fromkeys(b" \t\r\n[,:", ord(" "))
_TO_CLASS = bytes(_CLASSES.get(byte, ord("x")) for byte in range(256))
# The shortest integers outside 64 bits have 20 characters, a sign included.
_LONG_RUN = b"0" * 20
_STRIDE = 5
_MAX_WINDOWS = 20  # hashes and times give many more hits, and then searching everything is quicker
_SAMPLED_RUN = b"0" * (len(_LONG_RUN) // _STRIDE)


class TooDeep(ValueError):
    """Lists and objects are nested past the limit."""

    def __init__(self, limit: int = MAX_NESTING) -> None:
        super().__init__(limit)

    def __str__(self) -> str:
        return f"lists and objects are nested more than {self.args[0]} deep"


class NumberTooLong(json.JSONDecodeError):
    """A number has more digits than the limit."""


class ExactNumbers:
    """Converts the numbers of one text without losing digits.

    It limits the digits that exponents add in all, since `1e99999` is short and its value is not.
    """

    __slots__ = ("_spare_digits", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._spare_digits = 10 * MAX_INTEGER_DIGITS

    def integer(self, token: str) -> int:
        """Return the value of an integer token. Raises `NumberTooLong`."""
        if len(token) <= _MAX_PLAIN_DIGITS:
            return int(token)
        if token[0] == "-":
            return -self.integer(token[1:])
        if len(token) > MAX_INTEGER_DIGITS:
            raise self._too_long(token)
        half = len(token) // 2
        scale: int = 10**half
        return self.integer(token[:-half]) * scale + self.integer(token[-half:])

    def real(self, token: str) -> float | int:
        """Return a float, or the integer part of a number that is too large for one."""
        value = float(token)
        if not math.isinf(value):
            return value
        from decimal import Decimal, InvalidOperation

        try:
            exact = Decimal(token)
        except InvalidOperation:
            raise self._too_long(token) from None
        self._spare_digits -= max(0, exact.adjusted() - len(token))
        if exact.adjusted() >= MAX_INTEGER_DIGITS or self._spare_digits < 0:
            raise self._too_long(token)
        return self.integer(format(exact, "f").partition(".")[0])

    def reject_constant(self, word: str) -> None:
        """Raise the error for `NaN` or `Infinity`, which `json` would otherwise accept."""
        raise json.JSONDecodeError(f"{word} is not JSON", self._text, self._text.find(word))

    def decoder(self) -> json.JSONDecoder:
        """Return a JSON decoder that converts numbers with this object."""
        return json.JSONDecoder(parse_int=self.integer, parse_float=self.real, parse_constant=self.reject_constant)

    def _too_long(self, token: str) -> NumberTooLong:
        message = f"a number is past the limit of {MAX_INTEGER_DIGITS:,} digits"
        return NumberTooLong(message, self._text, self._text.find(token))


def has_long_digits(data: bytes) -> bool:
    """Return whether plain `orjson.loads` might turn an integer in `data` into a float."""
    # This runs on every line that is read, so it first looks at every fifth byte only, and then around each hit.
    sample = bytearray(data)[::_STRIDE].translate(_TO_CLASS)  # a bytearray is the quicker to step through
    index = sample.find(_SAMPLED_RUN)
    for _ in range(_MAX_WINDOWS):
        if index < 0:
            return False
        if _LONG_RUN in data[max(0, index - 1) * _STRIDE : (index + 1) * _STRIDE + len(_LONG_RUN)].translate(_TO_CLASS):
            break
        index = sample.find(_SAMPLED_RUN, index + 1)
    classes = data.translate(_TO_CLASS)
    return b" " + _LONG_RUN in classes or classes.startswith(_LONG_RUN)


def loads(data: str | bytes, max_nesting: int = MAX_NESTING) -> Any:
    """Return the value of a JSON text. Raises `json.JSONDecodeError` or `TooDeep`, both a `ValueError`."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooDeep(max_nesting) from None
        if "surrogate" not in error.msg and "infinity" not in error.msg and "UTF-8" not in error.msg:
            raise
        value = _loads_exactly(data, max_nesting)
    else:
        if has_long_digits(data.encode() if isinstance(data, str) else data):
            value = _loads_exactly(data, max_nesting)
    if nests_past(data, value, max_nesting):
        raise TooDeep(max_nesting)
    return value


def nests_past(data: str | bytes, value: Any, limit: int) -> bool:
    """Return `is_deeper(value, limit)` for a value parsed from `data`, whose size nearly always settles it."""
    return len(data) > 2 * limit and _count_brackets(data) > limit and is_deeper(value, limit)


def is_deeper(value: Any, limit: int) -> bool:
    """Return whether lists and objects are nested more than `limit` deep."""
    if type(value) not in (dict, list):
        return False
    level = [value]
    for _ in range(limit):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def _count_brackets(data: str | bytes) -> int:
    if isinstance(data, str):
        return data.count("[") + data.count("{")
    return data.count(b"[") + data.count(b"{")


def _loads_exactly(data: str | bytes, max_nesting: int) -> Any:
    try:
        text = data if isinstance(data, str) else data.decode()
    except UnicodeDecodeError as error:
        valid = error.object[: error.start].decode()
        raise json.JSONDecodeError("the text is not UTF-8", valid, len(valid)) from None
    try:
        return ExactNumbers(text).decoder().decode(text)
    except RecursionError:
        raise TooDeep(max_nesting) from None


def dumps(value: Any, *, indent: bool = False, sort_keys: bool = False) -> str:
    """Return JSON text that always encodes to UTF-8, with integers of any size."""
    option, margin = 0, ""
    if indent:
        option, margin = orjson.OPT_INDENT_2, "\n"
    if sort_keys:
        option |= orjson.OPT_SORT_KEYS
    try:
        return orjson.dumps(value, option=option).decode()
    except orjson.JSONEncodeError:
        return _dumps_exactly(value, margin, sort_keys)


def sorted_bytes(value: Any) -> bytes:
    """Return `dumps(value, sort_keys=True)` in UTF-8, without making a string on the way."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        return _dumps_exactly(value, "", sort_keys=True).encode()


def _dumps_exactly(value: Any, margin: str, sort_keys: bool) -> str:
    """Return the JSON that orjson refuses to write. `margin` is a line break and indent, or empty for one line."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    if type(value) is int:
        return _format_integer(value)
    if not value or not isinstance(value, dict | list | tuple):
        return orjson.dumps(value).decode()
    inner, colon = "", ":"
    if margin:
        inner, colon = margin + "  ", ": "
    parts = []
    if isinstance(value, dict):
        opener, closer = "{", "}"
        keys = list(value)
        if sort_keys:
            keys.sort(key=str)
        for key in keys:
            name = key if isinstance(key, str) else dumps(key)
            parts.append(_dumps_exactly(name, "", False) + colon + _dumps_exactly(value[key], inner, sort_keys))
    else:
        opener, closer = "[", "]"
        for item in value:
            parts.append(_dumps_exactly(item, inner, sort_keys))
    return opener + inner + ("," + inner).join(parts) + margin + closer


def _format_integer(number: int) -> str:
    if number.bit_length() <= 3 * _MAX_PLAIN_DIGITS:
        return str(number)
    if number < 0:
        return "-" + _format_integer(-number)
    half = number.bit_length() * 3 // 20
    high, low = divmod(number, 10**half)
    return _format_integer(high) + _format_integer(low).zfill(half)


def parsed(value: Any) -> Any:
    """The value that JSON text holds. Any other value is returned as it is."""
    if type(value) is not str:
        return value
    try:
        return loads(value)
    except ValueError:
        return value
