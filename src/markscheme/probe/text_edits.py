"""Slips in the digits of a number, an id or a sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any

from markscheme.model.answer import raw_of
from markscheme.model.paths import JsonPath
from markscheme.probe.paths import is_container
from markscheme.probe.seeds import Seed

SWAPPED, SHORTENED, TENFOLD, MISTYPED = "digits swapped", "digit dropped", "times ten", "digit changed"

NUMERAL = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_LONGEST = 100


def slips_in_code(code: str, random: Random) -> Iterator[tuple[str, str]]:
    """Any digit of an id matters as much as another."""
    digits = [match.start() for match in re.finditer("[0-9]", code)]
    pairs = [at for at in digits if re.match("[0-9]", code[at + 1 : at + 2]) and code[at] != code[at + 1]]
    if pairs:
        yield SWAPPED, _swapped(code, random.choice(pairs))
    elif digits:
        yield MISTYPED, _bumped(code, random.choice(digits))
    if digits[1:]:
        at = random.choice(digits)
        yield SHORTENED, code[:at] + code[at + 1 :]


def slips_in_amount(numeral: str) -> Iterator[tuple[str, str]]:
    """In the leading digits, so that no fair tolerance covers the slip."""
    lead = re.search("[1-9]", numeral)
    if not lead:
        yield MISTYPED, _bumped(numeral, 0)
        return
    if len(numeral) > _LONGEST:
        return
    at = lead.start()
    if re.match("[1-9]", numeral[at + 1 : at + 2]) and numeral[at] != numeral[at + 1]:
        yield SWAPPED, _swapped(numeral, at)
    else:
        yield MISTYPED, _bumped(numeral, at)
    units, point, decimals = numeral.replace(",", "").partition(".")
    form = ",f" if "," in numeral else "f"
    if len(units) > 1:
        yield SHORTENED, format(Decimal(units[:-1] + point + decimals), form)
    yield TENFOLD, format(Decimal(units + (decimals[:1] or "0") + (f".{decimals[1:]}0" if point else "")), form)


def slips_in_number(number: int | float, is_id: bool, random: Random) -> Iterator[tuple[str, Any]]:
    if abs(number) >= 10**_LONGEST:
        return
    numeral = format(Decimal(repr(abs(number))), "f")
    for kind, slipped in slips_in_code(numeral, random) if is_id else slips_in_amount(numeral):
        yield kind, type(number)(slipped) * (-1 if number < 0 else 1)


def slips_in_sentence(text: str, numeral: str, is_id: bool, random: Random) -> Iterator[tuple[str, str, str]]:
    """The kind, the wrong numeral, and the text with it in every place where the right one stood."""
    for kind, slipped in slips_in_code(numeral, random) if is_id else slips_in_amount(numeral):
        yield kind, slipped, renumbered(text, numeral, slipped)


def renumbered(text: str, old: str, new: str) -> str:
    wanted = Decimal(old.replace(",", ""))
    return NUMERAL.sub(lambda found: new if Decimal(found[0].replace(",", "")) == wanted else found[0], text)


def _swapped(text: str, at: int) -> str:
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def _bumped(text: str, at: int) -> str:
    return text[:at] + str(int(text[at]) % 9 + 1 if text[at] != "9" else 6) + text[at + 1 :]


_LONGEST_WORDS = 200


def numerals_that_matter(specimen: Seed, text: str) -> list[str]:
    """Those of the key. Failing that, those taken from the input; with no key, the last. The rest is working."""
    numerals = list(dict.fromkeys(NUMERAL.findall(text)))
    key = " ".join(raw_of(value) for _, value in _key(specimen) if not is_container(value))
    if of_the_key := _among(numerals, key):
        return of_the_key
    copied = _among(numerals, specimen.input_text)
    if key_words(specimen, text):
        return [numeral for numeral in copied if len(numeral) > 4 and numeral.isdecimal()]
    return copied or ([] if key else NUMERAL.findall(text)[-1:])


def key_words(specimen: Seed, text: str) -> list[tuple[JsonPath, str]]:
    """The key's labels that the text holds, each with its path."""
    return [
        (path, value)
        for path, value in _key(specimen)
        if type(value) is str and len(value) <= _LONGEST_WORDS and _is_label(value)
        if _finder(value).search(text)
    ]


def reworded(text: str, old: str, new: str) -> str:
    return _finder(old).sub(lambda _: new, text)


def _key(specimen: Seed) -> list[tuple[JsonPath, Any]]:
    """Beside an `expected`, the case's other fields are notes, which a text may mention by chance."""
    return [place for place in specimen.key if place[0][0] == "expected"] or specimen.key


def _is_label(value: str) -> bool:
    return any(map(str.isalpha, value)) or bool(value.strip() and not NUMERAL.search(value))


def _finder(words: str) -> re.Pattern[str]:
    # A one-letter choice is not the article "a".
    flags = re.ASCII | (re.IGNORECASE if len(words) > 1 else 0)
    return re.compile(rf"(?<!\w){re.escape(words.strip())}(?!\w)", flags)


def _among(numerals: list[str], source: str) -> list[str]:
    known = {_plain(numeral) for numeral in NUMERAL.findall(source)}
    return [numeral for numeral in numerals if _plain(numeral) in known]


def _plain(numeral: str) -> str:
    return (numeral.rstrip("0").rstrip(".") if "." in numeral else numeral).replace(",", "")
