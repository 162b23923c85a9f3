"""The `scaled_numbers` function, which reads "3.5 million" as 3500000."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from markscheme.engine.functions.arithmetic import Number, add, multiply
from markscheme.engine.functions.numerals import CURRENCIES, number_spans, plain_digits
from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import LIST, STRING

# Each is a power of ten. The German "Billion" is not among the words, as it is a thousand times the English one.
_WORDS = {
    **dict.fromkeys(("hundred",), 2),
    **dict.fromkeys(("thousand", "tausend", "tsd"), 3),
    **dict.fromkeys(("lakh", "lac"), 5),
    **dict.fromkeys(("million", "millionen", "millón", "millones", "mn", "mln", "mio"), 6),
    **dict.fromkeys(("crore",), 7),
    **dict.fromkeys(("billion", "milliard", "milliarde", "milliarden", "bn", "bln", "mrd"), 9),
    **dict.fromkeys(("trillion", "tn", "trn"), 12),
}
_CHARACTERS = {"百": 2, "千": 3, "천": 3, "万": 4, "萬": 4, "만": 4, "亿": 8, "億": 8, "억": 8}
# A letter may also be a unit, as in "5m", so most count only in a sum of money.
_LETTERS = {"k": 3, "K": 3, "M": 6}
_MONEY_LETTERS = {**_LETTERS, "L": 5, "m": 6, "mm": 6, "MM": 6, "cr": 7, "Cr": 7, "b": 9, "B": 9, "T": 12}
_PENSION_PLAN = 401  # "401k" is its name
_MAX_WORDS = 3  # as in "2 hundred thousand million"

_word = lazy_regex(
    rf"[ \xa0\u202f-]?(?:(?i:({'|'.join(_WORDS)})s?)(?![A-Za-z])|([{''.join(_CHARACTERS)}])(?![克米瓦卡]))"
)
_letters = lazy_regex(r"([ \xa0]?)([A-Za-z]{1,2})(?![A-Za-z0-9²³^]|-[A-Za-z])")
_currency_before = lazy_regex(rf"(?:[{CURRENCIES}]|\b(?:USD|EUR|GBP|INR|Rs\.?)) ?\Z")
_currency_after = lazy_regex(rf" ?(?:[{CURRENCIES}]|USD|EUR|GBP|INR|dollars|euros)")
_range_mark = lazy_regex(rf"(?: ?[-‐‑–—~] ?| to )[{CURRENCIES}]?")
# A scale in a heading or a key: "in millions", "usd_bn", "($M)" or "£'000". "Millions of people" names none.
_label = lazy_regex(
    rf"(?im)(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:(?<=\bin )|(?![a-z]{{1,12}}s of\b))"
    rf"(?P<word>{'|'.join(_WORDS)})s?(?![a-z])"
    rf"|(?:[{CURRENCIES}]|(?<![a-z])(?:usd|eur|gbp)[ _]?|_(?=k)|\((?=(?-i:[KM])\))|^(?=\w$))"
    r"(?P<letter>[kmb]|mm)(?= *(?:[),;:|]|$))"
    rf"|(?<!\d)[{CURRENCIES}('’]000s?\b"
)
_unit_key = lazy_regex(r"(?im)(?:unit|scale)s?$")


class ScaledNumber(NamedTuple):
    """A number in a text, with any scale words after it."""

    start: int
    end: int
    value: Number
    power: int
    """The power of ten that the words stand for. It is part of `value` already."""


@builtin(STRING, returns=LIST)
def scaled_numbers(s: str) -> list[Number]:
    """Every number in the text, multiplied by the scale word after it."""
    return [found.value for found in find_scaled_numbers(plain_digits(s))]


def find_scaled_numbers(text: str) -> Iterator[ScaledNumber]:
    """Every number in text that `plain_digits` has prepared.

    "1 million 200 thousand" is one number, and both ends of "3-5 million" are in millions.
    """
    previous = None
    for start, end, value in number_spans(text):
        power, end = _read_scale(text, start, end, value)
        current = ScaledNumber(start, end, _scale(value, power), power)
        if previous is None:
            previous = current
            continue
        if text[previous.end : start] in ("", " ") and 0 < power < previous.power and previous.value > 0 < value:
            previous = ScaledNumber(previous.start, end, add(previous.value, current.value), power)
            continue
        if power and not previous.power and 0 < previous.value < value and _is_range(text, previous, start):
            previous = previous._replace(value=_scale(previous.value, power), power=power)
        yield previous
        previous = current
    if previous:
        yield previous


def find_scale_labels(text: str, amounts: list[ScaledNumber]) -> set[int]:
    """The powers of ten that the text names apart from its `amounts`."""
    powers = set()
    has_unit_key = _unit_key().search(text)
    for label in _label().finditer(text):
        if len(label[0]) == 1 and not has_unit_key:  # a size or a grade
            continue
        following = bisect_right(amounts, label.start(), key=attrgetter("end"))
        if following < len(amounts) and amounts[following].start <= label.start():
            continue
        if label["word"]:
            powers.add(_WORDS.get(label["word"].casefold(), 0))
        elif label["letter"]:
            powers.add(_MONEY_LETTERS.get(label["letter"].lower(), 0))
        else:
            powers.add(_WORDS["thousand"])
    return powers


def _scale(value: Number, power: int) -> Number:
    if not power:
        return value
    return multiply(value, 10**power)


def _is_range(text: str, first: ScaledNumber, second_start: int) -> bool:
    between = text[first.end : second_start]
    if between.rstrip(CURRENCIES) == " and ":
        return "between" in text[max(first.start - 10, 0) : first.start].lower()
    return bool(_range_mark().fullmatch(between))


def _read_scale(text: str, start: int, end: int, value: Number) -> tuple[int, int]:
    """The power of ten that follows the number in this span, and the position after it."""
    power = 0
    for _ in range(_MAX_WORDS):
        word = _word().match(text, end)
        if not word:
            break
        power += _CHARACTERS.get(word[2]) or _WORDS.get(word[1].casefold(), 0)
        end = word.end()
    letters = _letters().match(text, end)
    if power or not letters:
        return power, end
    space, name = letters.groups()
    is_money = _currency_before().search(text, max(start - 5, 0), start) or (
        value < 0 and text[start + 1] in CURRENCIES
    )
    if is_money or _currency_after().match(text, letters.end()):
        power = _MONEY_LETTERS.get(name, 0)
    elif value == _PENSION_PLAN and name in ("k", "K"):
        return 0, end
    elif not space and not text[start - 1 : start].isalpha():  # not in a code such as "A4K"
        power = _LETTERS.get(name, 0)
        if name == "B" and type(value) is float:  # "2.5B" is no seat or flat
            power = _MONEY_LETTERS[name]
    if not power:
        return 0, end
    return power, letters.end()
