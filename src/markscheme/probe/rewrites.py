"""Other ways to write the same answer. Only a check that means to see the wording may tell them apart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from markscheme.engine.program import Program
from markscheme.engine.runtime.context import read_output
from markscheme.engine.runtime.values import equal
from markscheme.model.answer import Row
from markscheme.probe.fields import AMOUNT, LABEL, Field, Place
from markscheme.probe.paths import CALLS, OUTPUT, TEXT, is_container, last_name
from markscheme.probe.seeds import Outcome, Seed, write_json
from markscheme.probe.text_edits import key_words, numerals_that_matter, renumbered, reworded

KEY_ORDER = "key order"

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_FIRST_LETTER = re.compile(r'^"([A-Za-z0-9])')
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_UNGROUPED = re.compile(r"([1-9][0-9]{3,14})(\.[0-9]+)?")
_NAMES_A_SHARE = re.compile(r"(?i)percent|pct|rate|share|discount")


class Flip(NamedTuple):
    """A check whose verdict changed, though the answer's meaning did not."""

    specimen: Seed
    check: str
    kind: str
    before: Any
    after: Any
    was: str
    now: str


def rewrite_flips(program: Program, specimens: Iterable[Seed]) -> tuple[int, list[Flip]]:
    """How many rewrites were graded, and the verdicts that they changed."""
    count, flips = 0, []
    for specimen in specimens:
        before = specimen.graded(program)
        for kind, field, row in _rewrites(specimen):
            count += 1
            for check, was, now in changes(before, specimen.graded(program, row)):
                # On an example, a check that already failed lacks something that it needs.
                if was == "pass" or not specimen.is_example:
                    flips.append(Flip(specimen, check, kind, specimen.row[field], row[field], was, now))
    return count, flips


def respelling_flips(program: Program, field: Field, places: Iterable[Place]) -> Iterator[Flip]:
    for place in places:
        specimen = place.specimen
        for kind, value in _respellings(field, place):
            after = specimen.graded(program, specimen.with_value(place.path, value))
            for check, was, now in changes(specimen.graded(program), after):
                if was == "pass":
                    yield Flip(specimen, check, kind, place.value, value, was, now)


def changes(before: Outcome, after: Outcome) -> Iterator[tuple[str, str, str]]:
    if before == after:
        return
    for check in sorted({check for _, check in before.findings + after.findings} | before.erred | after.erred):
        if (was := _verdict(before, check)) != (now := _verdict(after, check)):
            yield check, was, now


def _verdict(outcome: Outcome, check: str) -> str:
    grades = sorted(grade for grade, name in outcome.findings.elements() if name == check)
    return "error" if check in outcome.erred else ", ".join(grades) or "pass"


def _rewrites(specimen: Seed) -> Iterator[tuple[str, str, Row]]:
    if calls := specimen.parts.get(CALLS):
        yield KEY_ORDER, "tool_calls", specimen.with_calls(_reordered(calls))
    value = specimen.parts.get(OUTPUT)
    if not is_container(value) or len(specimen.reading.values) > 1:
        return
    for kind, raw in _wordings(value):
        row = specimen.with_output(raw)
        reading = read_output(row)
        if reading.readable and not reading.cut and equal(reading.value, value):
            yield kind, "output", row


def _wordings(value: Any) -> Iterator[tuple[str, str]]:
    plain = write_json(value)
    yield "a fence", f"```json\n{plain}\n```"
    yield "prose around it", f"Here is the result:\n\n{plain}\n\nLet me know if you need more."
    yield KEY_ORDER, write_json(_reordered(value))
    yield "white space", f"\n{write_json(value, indent=3)}\n"
    yield "escapes", _STRING.sub(_escaped, write_json(value, ensure_ascii=True))
    if plain.endswith("}"):
        yield "no last brace", plain[:-1]


def _escaped(string: re.Match[str]) -> str:
    return _FIRST_LETTER.sub(lambda letter: f'"\\u{ord(letter[1]):04x}', string[0]).replace("/", "\\/")


def _reordered(value: Any) -> Any:
    if type(value) is dict:
        return {key: _reordered(value[key]) for key in reversed(value)}
    return list(map(_reordered, value)) if type(value) is list else value


def _respellings(field: Field, place: Place) -> Iterator[tuple[str, Any]]:
    specimen, value = place.specimen, place.value
    if place.path[0] == TEXT:
        for numeral in numerals_that_matter(specimen, value)[-1:]:
            if numeral not in specimen.input_text:  # what is copied from the input may be an id
                yield from ((kind, renumbered(value, numeral, new)) for kind, new in _regrouped(numeral))
        for _, word in key_words(specimen, value)[:1]:
            yield "letter case", reworded(value, word, _recased(word))
    elif field.role == LABEL and type(value) is str and place.path[::2] != (CALLS, "name"):
        yield "letter case", _recased(value)
    elif field.role == AMOUNT and type(value) in (str, int, float):
        numeral = value if type(value) is str else write_json(value)
        yield from _regrouped(numeral)
        if numeral.endswith("%"):
            yield "a percent sign", numeral[:-1].strip()
        elif _NAMES_A_SHARE.search(last_name(place.path)) or re.search("%|percent", specimen.input_text):
            yield "a percent sign", numeral + "%"


def _regrouped(numeral: str) -> Iterator[tuple[str, str]]:
    if _GROUPED.fullmatch(numeral):
        yield "digit grouping", numeral.replace(",", "")
    elif parts := _UNGROUPED.fullmatch(numeral):
        yield "digit grouping", f"{int(parts[1]):,}{parts[2] or ''}"


def _recased(word: str) -> str:
    return word.capitalize() if word.islower() else word.lower()
