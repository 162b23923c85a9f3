"""An answer that can be taken apart, changed in one place and graded again."""

from __future__ import annotations

import json
import re
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from markscheme.engine.functions.registry import GraderFault
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import EvalContext, read_output
from markscheme.engine.runtime.events import ERROR
from markscheme.engine.runtime.values import MISSING
from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row, nest, raw_of
from markscheme.model.paths import JsonPath, pattern_of
from markscheme.model.reading import Reading
from markscheme.probe.paths import CALLS, OUTPUT, TEXT, is_container, replaced, walk
from markscheme.suite.cases import is_marked

_LAYOUTS: tuple[dict[str, Any], ...] = ({}, {"separators": (",", ":")}, {"indent": 2}, {"indent": 4})
_LONG_NUMERAL = re.compile(r"(?<![0-9])[0-9]{20}")
_SLOW_PATH = 10  # with such an integer, JSON is read and written in Python
_NOT_THE_KEY = ("id", "input", "expected", "group", "holdout", "rule_decidable", "arm", "model", "repeat", "time")


class Outcome(NamedTuple):
    """What the checks made of one answer."""

    findings: Counter[tuple[str, str]]
    """By grade and check."""
    erred: frozenset[str]
    troubled: frozenset[str]
    """Every check that did not pass, also those that an unreadable answer stopped."""

    @property
    def clean(self) -> bool:
        return not (self.findings or self.erred)


def outcome_of(program: Program, row: Row, case: Row) -> Outcome:
    marks = program.marks(row, case)
    return Outcome(
        Counter((mark.grade, mark.check) for mark in marks if mark.grade != ERROR),
        frozenset(mark.check for mark in marks if mark.grade == ERROR),
        frozenset(event.check.name for mark in marks for event in mark.events),
    )


def write_json(value: Any, **layout: Any) -> str:
    try:
        return json.dumps(value, **{"ensure_ascii": False, **layout})
    except ValueError:  # an integer too long for the standard library
        return dumps(value)


class Seed:
    """A stored answer or an `allows` example. Its parts are worked out only if it is probed."""

    def __init__(self, id: str, arm: str, row: Row, case: Row, wants_json: bool, is_example: bool = False) -> None:
        self.id = id
        """For an example, its file and line."""
        self.arm = arm
        self.row = row
        self.case = case
        self.wants_json = wants_json
        self.is_example = is_example
        self.held_out = is_marked(case, "holdout")
        self.known_wrong = False
        """Clean only under the older criteria that --as-of asks for."""

    def case_for(self, row: Row) -> Row:
        return row if self.case is self.row else self.case

    def graded(self, program: Program, row: Row | None = None) -> Outcome:
        row = self.row if row is None else row
        return outcome_of(program, row, self.case_for(row))

    @cached_property
    def weight(self) -> int:
        """About what it costs to write and grade the answer once, in characters."""
        text = raw_of(self.row.get("output")) + raw_of(self.row.get("tool_calls"))
        return len(text) * (_SLOW_PATH if _LONG_NUMERAL.search(text) else 1)

    @cached_property
    def reading(self) -> Reading:
        return read_output(self.row)

    @cached_property
    def parts(self) -> dict[str, Any]:
        """By root: the JSON value or else the text, and the tool calls."""
        subject, reading = EvalContext(self.row, self.case), self.reading
        parts: dict[str, Any] = {}
        is_all_json = is_container(reading.value) and not reading.repaired
        if reading.readable and not reading.cut and (self.wants_json or is_all_json):
            parts[OUTPUT] = reading.value
        elif subject.text().strip():
            parts[TEXT] = subject.text()
        try:
            calls = subject.answer_field("tool_calls")
        except GraderFault:
            return parts
        # An example that leaves its calls out does not say that there should be none.
        if all("arguments" in call for call in calls) and ("tool_calls" in self.row or not self.is_example):
            parts[CALLS] = [{name: part for name, part in call.items() if name != "function"} for call in calls]
        return parts

    @cached_property
    def places(self) -> list[tuple[JsonPath, Any]]:
        """What the model wrote. A call's id and result are not that."""
        return [
            (path, value)
            for root, part in self.parts.items()
            for path, value in walk(root, part)
            if root != CALLS or len(path) < 3 or path[2] in ("name", "arguments")
        ]

    @cached_property
    def patterns(self) -> frozenset[JsonPath]:
        return frozenset(pattern_of(path) for path, _ in self.places)

    @cached_property
    def given(self) -> dict[str, Any]:
        """The case by root: `input`, `expected`, and under `case` whatever else may serve as its answer key."""
        subject = EvalContext(self.row, self.case)
        others = subject.whole_case() if "input" in nest(self.case) else {}
        given = {
            "input": subject.input(),
            "expected": subject.expected(),
            "case": {name: value for name, value in others.items() if name not in _NOT_THE_KEY},
        }
        return {root: value for root, value in given.items() if value is not MISSING and value != {}}

    @cached_property
    def inputs(self) -> list[tuple[JsonPath, Any]]:
        return list(walk("input", self.given["input"])) if "input" in self.given else []

    @cached_property
    def key(self) -> list[tuple[JsonPath, Any]]:
        return [place for root, value in self.given.items() if root != "input" for place in walk(root, value)]

    @cached_property
    def input_text(self) -> str:
        return "\n".join(raw_of(value) for _, value in self.inputs if not is_container(value))

    def with_value(self, path: JsonPath, new: Any) -> Row:
        """The stored row, changed in one place and otherwise written as it was."""
        value = replaced(self.parts[str(path[0])], path[1:], new)
        if path[0] == CALLS:
            return self.with_calls(value)
        raw = raw_of(self.row.get("output"))
        if path[0] == TEXT:
            return self.with_output(raw.removesuffix(self.parts[TEXT]) + value)
        if type(self.row.get("output")) is not str:
            return self.with_output(value if is_container(value) else dumps(value))
        start, end = self.reading.span or (0, len(raw))
        return self.with_output(raw[:start] + write_json(value, **self._layout) + raw[end:])

    def with_calls(self, calls: list[Row]) -> Row:
        return {**self.row, "tool_calls": [{**call, "arguments": dumps(call["arguments"])} for call in calls]}

    def with_output(self, output: Any) -> Row:
        """The step that wrote the answer changes with it, so that the trace still agrees with itself."""
        row, steps = {**self.row, "output": output}, self.row.get("steps")
        if type(steps) is list:
            old = self.row.get("output")
            row["steps"] = [{**s, "output": output} if type(s) is dict and s.get("output") == old else s for s in steps]
        return row

    @cached_property
    def _layout(self) -> dict[str, Any]:
        raw = raw_of(self.row.get("output"))
        layouts = ({**layout, "ensure_ascii": escaped} for escaped in (False, True) for layout in _LAYOUTS)
        return next((layout for layout in layouts if write_json(self.reading.value, **layout) in raw), {})
