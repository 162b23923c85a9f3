"""Finds the numbers and words that matter in a text, and makes the typos that models make in them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple

from markscheme.model.answer import raw_of
from markscheme.model.paths import JsonPath
from markscheme.suggest.samples import Sample, is_container

SWAPPED = "digits swapped"
SHORTENED = "digit dropped"
TENFOLD = "times ten"
MISTYPED = "digit changed"

NUMERAL = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_MAX_DIGITS = 100
_MAX_LABEL_LENGTH = 200


class Typo(NamedTuple):
    """A mistyped id or number."""

    kind: str
    value: Any


def typos_in_code(code: str, random: Random) -> Iterator[Typo]:
    """Typos in an id. They fall on any digit, as each matters as much as another."""
    digits = [match.start() for match in re.finditer("[0-9]", code)]
    pairs = [index for index in digits if _can_swap(code, index, "[0-9]")]
    if pairs:
        yield Typo(SWAPPED, _swap(code, random.choice(pairs)))
    elif digits:
        yield Typo(MISTYPED, _change_digit(code, random.choice(digits)))
    if len(digits) > 1:
        index = random.choice(digits)
        yield Typo(SHORTENED, code[:index] + code[index + 1 :])


def typos_in_amount(numeral: str) -> Iterator[Typo]:
    """Typos in an amount. They change the leading digits, so that no fair tolerance covers them."""
    lead = re.search("[1-9]", numeral)
    if not lead:
        yield Typo(MISTYPED, _change_digit(numeral, 0))
        return
    if len(numeral) > _MAX_DIGITS:
        return
    if _can_swap(numeral, lead.start(), "[1-9]"):
        yield Typo(SWAPPED, _swap(numeral, lead.start()))
    else:
        yield Typo(MISTYPED, _change_digit(numeral, lead.start()))
    units, point, decimals = numeral.replace(",", "").partition(".")
    form = ",f" if "," in numeral else "f"
    if len(units) > 1:
        yield Typo(SHORTENED, format(Decimal(units[:-1] + point + decimals), form))
    tenfold = units + (decimals[:1] or "0")
    if point:
        tenfold += f".{decimals[1:]}0"
    yield Typo(TENFOLD, format(Decimal(tenfold), form))


def typos_in_numeral(numeral: str, is_id: bool, random: Random) -> Iterator[Typo]:
    """Typos in a number that is written as text."""
    if is_id:
        return typos_in_code(numeral, random)
    return typos_in_amount(numeral)


def typos_in_number(number: int | float, is_id: bool, random: Random) -> Iterator[Typo]:
    """Typos in a JSON number. Each keeps the number's type and sign."""
    if abs(number) >= 10**_MAX_DIGITS:
        return
    numeral = format(Decimal(repr(abs(number))), "f")
    for typo in typos_in_numeral(numeral, is_id, random):
        value = type(number)(typo.value)
        if number < 0:
            value = -value
        yield Typo(typo.kind, value)


def _can_swap(text: str, index: int, digit_pattern: str) -> bool:
    following = text[index + 1 : index + 2]
    return bool(re.match(digit_pattern, following)) and following != text[index]


def _swap(text: str, index: int) -> str:
    return text[:index] + text[index + 1] + text[index] + text[index + 2 :]


def _change_digit(text: str, index: int) -> str:
    digit = 6 if text[index] == "9" else int(text[index]) + 1
    return f"{text[:index]}{digit}{text[index + 1 :]}"


def replace_number(text: str, old: str, new: str) -> str:
    """The text with `new` in place of every numeral that has the value of `old`."""
    wanted = Decimal(old.replace(",", ""))

    def replace(found: re.Match[str]) -> str:
        if Decimal(found[0].replace(",", "")) == wanted:
            return new
        return found[0]

    return NUMERAL.sub(replace, text)


def replace_words(text: str, old: str, new: str) -> str:
    """The text with `new` wherever `old` stands as whole words."""
    return _words_pattern(old).sub(lambda _: new, text)


def looks_like_id(numeral: str) -> bool:
    """Whether a numeral in a sentence is a long run of plain digits."""
    return len(numeral) > 4 and numeral.isdecimal()


def find_key_numerals(sample: Sample, text: str) -> list[str]:
    """The numerals of a text that a check should guard. The others are taken to be the model's working.

    They are those of the answer key; failing that, those copied from the input; with no key, the last one.
    """
    numerals = list(dict.fromkeys(NUMERAL.findall(text)))
    if in_key := numerals_of_key(sample, numerals):
        return in_key
    copied = _numerals_in(numerals, sample.input_text)
    if find_key_words(sample, text):
        return list(filter(looks_like_id, copied))
    if copied or _key_text(sample):
        return copied
    return NUMERAL.findall(text)[-1:]


def numerals_of_key(sample: Sample, numerals: list[str]) -> list[str]:
    """Those of the numerals that the answer key has."""
    return _numerals_in(numerals, _key_text(sample))


def find_key_words(sample: Sample, text: str) -> list[tuple[JsonPath, str]]:
    """The labels of the answer key that the text holds, each with its path."""
    return [
        (path, value) for path, value in _answer_key(sample) if _is_label(value) and _words_pattern(value).search(text)
    ]


def _answer_key(sample: Sample) -> list[tuple[JsonPath, Any]]:
    """The values in `expected`, if there is one: the case's other fields are then notes, mentioned only by chance."""
    return [(path, value) for path, value in sample.key_values if path[0] == "expected"] or sample.key_values


def _key_text(sample: Sample) -> str:
    return " ".join(raw_of(value) for _, value in _answer_key(sample) if not is_container(value))


def _is_label(value: Any) -> bool:
    if type(value) is not str or len(value) > _MAX_LABEL_LENGTH:
        return False
    return any(map(str.isalpha, value)) or bool(value.strip() and not NUMERAL.search(value))


def _words_pattern(words: str) -> re.Pattern[str]:
    flags = re.ASCII
    if len(words) > 1:  # the choice "A" is not the article "a"
        flags |= re.IGNORECASE
    return re.compile(rf"(?<!\w){re.escape(words.strip())}(?!\w)", flags)


def _numerals_in(numerals: list[str], source: str) -> list[str]:
    known = {_normalize(numeral) for numeral in NUMERAL.findall(source)}
    return [numeral for numeral in numerals if _normalize(numeral) in known]


def _normalize(numeral: str) -> str:
    if "." in numeral:
        numeral = numeral.rstrip("0").rstrip(".")
    return numeral.replace(",", "")
