"""Compare the input that an answer's row carries with its case's."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from markscheme.diagnostics import MarkschemeError
from markscheme.model.answer import Row, input_of, nest, raw_of
from markscheme.model.json_text import loads
from markscheme.suite.loaded import LoadedSuite


def find_difference(row: Row, case: Row, prompt: str | None, from_promptfoo: bool = False) -> str | None:
    """The name of the part of the row's input that differs from the case's, or None if none does.

    A row that carries no input differs in nothing.
    """
    theirs, ours = input_of(row, is_answer=True), input_of(case)
    if theirs in (None, "", {}) or is_same(theirs, ours) or is_same(theirs, prompt):
        return None
    if type(theirs) is dict and type(ours) is dict and (shared := [name for name in ours if name in theirs]):
        compared = (name for name in shared if not (from_promptfoo and _is_unresolved(theirs[name])))
        return next((f"input.{name}" for name in compared if not is_same(theirs[name], ours[name])), None)
    if "input" not in nest(row) or is_same(_sole_value(theirs), _sole_value(ours)):
        return None
    return "input"


def _is_unresolved(value: Any) -> bool:
    """Whether a value is a file's path or a template, which promptfoo's results hold in place of the text."""
    return type(value) is str and (value.startswith("file://") or re.search(r"\{\{ *\w[^{}]*\}\}", value) is not None)


def _sole_value(given: Any) -> Any:
    if type(given) is dict and len(given) == 1:
        return next(iter(given.values()))
    return given


def is_same(one: Any, other: Any) -> bool:
    """Whether two inputs are equal, allowing that a table holds as text what JSON holds as a number or a list."""
    if type(one) is dict and type(other) is dict:
        return one.keys() == other.keys() and all(is_same(one[name], other[name]) for name in one)
    if (type(one) is str) != (type(other) is str):
        text, value = (one, other) if type(one) is str else (other, one)
        try:
            return bool(loads(text) == value)
        except ValueError:
            pass
    return raw_of(one).replace("\r\n", "\n").strip() == raw_of(other).replace("\r\n", "\n").strip()


class CaseInputs:
    """Tells whether a row with no id belongs to the case that has its number.

    Such a row often carries a filled-in prompt, so it need only quote the case's input, and not equal it.
    """

    def __init__(self, suite: LoadedSuite) -> None:
        self.suite = suite

    def disagree(self, row: Row, case: Row, arm: str) -> bool:
        """Whether the row shows that it answers something other than `case`."""
        theirs, ours = input_of(row, is_answer=True), input_of(case)
        if theirs in (None, "", {}) or ours == {} or is_same(theirs, ours):
            return False
        if type(theirs) is dict and type(ours) is dict and theirs.keys() & ours.keys():
            return find_difference(row, case, None) is not None
        asked, values = set(_values_in(theirs)), set(_values_in(ours))
        own = {value for value in values if self._case_counts[value] == 1}
        if not asked.isdisjoint(own):
            return False
        if any(self._case_counts[value] == 1 and any(map(str.isalpha, value)) for value in asked):
            return True  # it has the very text of another case
        text = " ".join(_values_in(theirs))
        # A `prompt` column of one word is likely to name a version.
        if "input" not in nest(row) and " " not in "".join(_values_in(row.get("prompt"))):
            return False
        is_quoted = any(value in text for value in own) or all(value in text for value in values)
        return not (is_quoted or self._has_prompt(text, arm, ours))

    @cached_property
    def _case_counts(self) -> Counter[str]:
        """How many cases have each value in their input."""
        cases = (self.suite.cases or {}).values()
        return Counter(value for case in cases for value in set(_values_in(input_of(case))))

    def _has_prompt(self, text: str, arm: str, case_input: Any) -> bool:
        """Whether the text holds the suite's prompt, filled in for this input."""
        try:
            prompt = self.suite.requests.request(arm, case_input).prompt
        except MarkschemeError:
            return False
        return any(value in text for value in _values_in(prompt))


def _values_in(value: Any) -> Iterator[str]:
    """Each string and number in JSON data, as text without differences of case and spacing."""
    if type(value) is dict:
        value = list(value.values())
    if type(value) is list:
        for item in value:
            yield from _values_in(item)
    elif text := " ".join(raw_of(value).casefold().split()):
        yield text
