"""Writes the same answer in other ways, and finds the checks whose verdict changes.

A rewrite keeps the JSON value and changes how it is written. A respelling changes one value, as from 1000 to "1,000".
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from markscheme.engine.program import Program
from markscheme.engine.runtime.context import read_output
from markscheme.engine.values import equal
from markscheme.model.answer import Row
from markscheme.probe.text_edits import find_key_numerals, find_key_words, replace_number, replace_words
from markscheme.suggest.fields import AMOUNT, LABEL, Field, Place
from markscheme.suggest.samples import CALLS, OUTPUT, TEXT, CheckResults, Sample, is_container, last_name, write_json

_KEY_ORDER = "key order"
_LETTER_CASE = "letter case"
_DIGIT_GROUPING = "digit grouping"
_PERCENT_SIGN = "a percent sign"

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_FIRST_LETTER = re.compile(r'^"([A-Za-z0-9])')
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_UNGROUPED = re.compile(r"(?P<units>[1-9][0-9]{3,14})(?P<decimals>(?:\.[0-9]+)?)")
_PERCENTAGE_NAME = re.compile(r"(?i)percent|pct|rate|share|discount")


class Flip(NamedTuple):
    """One check's verdict on one answer, which changed though the answer's meaning did not."""

    sample: Sample
    check: str
    kind: str
    before: Any
    after: Any
    was: str
    now: str


class RewriteResult(NamedTuple):
    """The number of rewrites that were graded, and the verdicts that they changed."""

    graded: int
    flips: list[Flip]


class _Rewrite(NamedTuple):
    kind: str
    column: str
    """The field of the row that was rewritten."""
    row: Row


def try_rewrites(program: Program, samples: Iterable[Sample]) -> RewriteResult:
    """Grade every rewrite of these answers."""
    graded = 0
    flips = []
    for sample in samples:
        before = sample.grade(program)
        for kind, column, row in _rewrites(sample):
            graded += 1
            for check, was, now in _changed_verdicts(before, sample.grade(program, row)):
                # On an example, a check that already failed lacks something that it needs.
                if was == "pass" or not sample.is_example:
                    flips.append(Flip(sample, check, kind, sample.row[column], row[column], was, now))
    return RewriteResult(graded, flips)


def try_respellings(program: Program, field: Field, places: Iterable[Place]) -> Iterator[Flip]:
    """Grade every respelling of these places, and yield the passes that it turns into something else."""
    for place in places:
        sample = place.sample
        for kind, value in _respellings(field, place):
            after = sample.grade(program, sample.with_value(place.path, value))
            for check, was, now in _changed_verdicts(sample.grade(program), after):
                if was == "pass":
                    yield Flip(sample, check, kind, place.value, value, was, now)


def _changed_verdicts(before: CheckResults, after: CheckResults) -> Iterator[tuple[str, str, str]]:
    """Each check whose verdict differs, with the old verdict and the new."""
    if before == after:
        return
    with_findings = {check for _, check in before.findings + after.findings}
    for check in sorted(with_findings | before.erred | after.erred):
        was, now = _verdict(before, check), _verdict(after, check)
        if was != now:
            yield check, was, now


def _verdict(results: CheckResults, check: str) -> str:
    if check in results.erred:
        return "error"
    grades = sorted(grade for grade, name in results.findings.elements() if name == check)
    return ", ".join(grades) or "pass"


def _rewrites(sample: Sample) -> Iterator[_Rewrite]:
    if calls := sample.parts.get(CALLS):
        yield _Rewrite(_KEY_ORDER, "tool_calls", sample.with_calls(_reverse_keys(calls)))
    value = sample.parts.get(OUTPUT)
    if not is_container(value) or len(sample.reading.values) > 1:
        return
    for kind, text in _json_texts(value):
        row = sample.with_output(text)
        reading = read_output(row)
        if reading.readable and not reading.cut and equal(reading.value, value):
            yield _Rewrite(kind, "output", row)


def _json_texts(value: Any) -> Iterator[tuple[str, str]]:
    """The ways in which a model might write a value, each after its name."""
    plain = write_json(value)
    yield "a fence", f"```json\n{plain}\n```"
    yield "prose around it", f"Here is the result:\n\n{plain}\n\nLet me know if you need more."
    yield _KEY_ORDER, write_json(_reverse_keys(value))
    yield "white space", f"\n{write_json(value, indent=3)}\n"
    yield "escapes", _STRING.sub(_add_escapes, write_json(value, ensure_ascii=True))
    if plain.endswith("}"):
        yield "no last brace", plain[:-1]


def _add_escapes(string: re.Match[str]) -> str:
    return _FIRST_LETTER.sub(lambda letter: f'"\\u{ord(letter[1]):04x}', string[0]).replace("/", "\\/")


def _reverse_keys(value: Any) -> Any:
    if type(value) is dict:
        return {key: _reverse_keys(value[key]) for key in reversed(value)}
    if type(value) is list:
        return list(map(_reverse_keys, value))
    return value


def _respellings(field: Field, place: Place) -> Iterator[tuple[str, str]]:
    """Other spellings of a place's value, each after its kind."""
    sample, path, value = place
    is_tool_name = path[0] == CALLS and path[2:] == ("name",)
    if path[0] == TEXT:
        for numeral in find_key_numerals(sample, value)[-1:]:
            # What is copied from the input may be an id.
            if numeral not in sample.input_text and (regrouped := _regroup(numeral)):
                yield _DIGIT_GROUPING, replace_number(value, numeral, regrouped)
        for _, words in find_key_words(sample, value)[:1]:
            yield _LETTER_CASE, replace_words(value, words, _change_case(words))
    elif field.role == LABEL and type(value) is str and not is_tool_name:
        yield _LETTER_CASE, _change_case(value)
    elif field.role == AMOUNT and type(value) in (str, int, float):
        numeral = value if type(value) is str else write_json(value)
        if regrouped := _regroup(numeral):
            yield _DIGIT_GROUPING, regrouped
        if numeral.endswith("%"):
            yield _PERCENT_SIGN, numeral[:-1].strip()
        elif _PERCENTAGE_NAME.search(last_name(path)) or re.search("%|percent", sample.input_text):
            yield _PERCENT_SIGN, numeral + "%"


def _regroup(numeral: str) -> str | None:
    """The numeral with its thousands separators added or removed, or None if it is too short for any."""
    if _GROUPED.fullmatch(numeral):
        return numeral.replace(",", "")
    if parts := _UNGROUPED.fullmatch(numeral):
        return f"{int(parts['units']):,}{parts['decimals']}"
    return None


def _change_case(words: str) -> str:
    if words.islower():
        return words.capitalize()
    return words.lower()
