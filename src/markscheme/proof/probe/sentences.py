"""The parts of a plain-text answer that carry its meaning, as far as its case can tell."""

from __future__ import annotations

import re
from typing import Any

from markscheme.engine.subject import raw_of
from markscheme.proof.probe.places import is_container
from markscheme.proof.probe.slips import NUMERAL
from markscheme.proof.probe.specimens import Specimen
from markscheme.reading.result import Path

_LONGEST_WORDS = 200


def numerals_that_matter(specimen: Specimen, text: str) -> list[str]:
    """Those of the key. Failing that, those taken from the input; with no key, the last. The rest is working."""
    numerals = list(dict.fromkeys(NUMERAL.findall(text)))
    key = " ".join(raw_of(value) for _, value in _key(specimen) if not is_container(value))
    if of_the_key := _among(numerals, key):
        return of_the_key
    copied = _among(numerals, specimen.input_text)
    if key_words(specimen, text):
        return [numeral for numeral in copied if len(numeral) > 4 and numeral.isdecimal()]
    return copied or ([] if key else NUMERAL.findall(text)[-1:])


def key_words(specimen: Specimen, text: str) -> list[tuple[Path, str]]:
    """The key's labels that the text holds, each with its path."""
    return [
        (path, value)
        for path, value in _key(specimen)
        if type(value) is str and len(value) <= _LONGEST_WORDS and _is_label(value)
        if _finder(value).search(text)
    ]


def reworded(text: str, old: str, new: str) -> str:
    return _finder(old).sub(lambda _: new, text)


def _key(specimen: Specimen) -> list[tuple[Path, Any]]:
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
