"""An answer taken apart into values with paths, so that it can be studied, changed and graded again.

A path starts with its root: OUTPUT, TEXT or CALLS in an answer, and `input`, `expected` or `case` in a case.
A pattern is a path with ANY_INDEX in place of each index.
"""

from __future__ import annotations

import json
from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from markscheme.conversation import edits
from markscheme.conversation.messages import is_conversation, last_reply, read_messages
from markscheme.conversation.turns import messages_of, pair_calls
from markscheme.engine.functions.registry import GraderError
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import EvalContext, read_output
from markscheme.engine.runtime.events import ERROR
from markscheme.engine.values import MISSING
from markscheme.model.answer import Row, nest, raw_of
from markscheme.model.conversation import Call, UnreadableMessage
from markscheme.model.fields import CASE_FIELDS, LABEL_FIELDS
from markscheme.model.json_text import dumps
from markscheme.model.paths import JsonPath, pattern_of
from markscheme.model.reading import Reading
from markscheme.suite.cases import has_flag

OUTPUT = "output"
TEXT = "text"
CALLS = "answer.tool_calls"

_MAX_VALUES = 400
_MAX_ITEMS = 25
_MAX_DEPTH = 12
_LAYOUTS: tuple[dict[str, Any], ...] = ({}, {"separators": (",", ":")}, {"indent": 2}, {"indent": 4})
_NOT_ANSWER_KEY = (*CASE_FIELDS, *LABEL_FIELDS, "rule_decidable", "time")


class CheckResults(NamedTuple):
    """What the checks of a program made of one answer."""

    findings: Counter[tuple[str, str]]
    """The number of findings, by grade and check."""
    erred: frozenset[str]
    """The checks that met a suite error."""
    not_passed: frozenset[str]
    """Every check that did not pass, including those that an unreadable answer stopped."""

    @property
    def clean(self) -> bool:
        """Whether there is neither a finding nor an error."""
        return not (self.findings or self.erred)


class Sample:
    """A stored answer or an `allows` example. It is taken apart only when its parts are asked for."""

    def __init__(
        self, id: str, arm: str, row: Row, case: Row, wants_json: bool = False, is_example: bool = False
    ) -> None:
        self.id = id
        """The case's id, or an example's file and line."""
        self.arm = arm
        self.row = row
        self.case = case
        self.wants_json = wants_json
        """Whether the checks read the answer as JSON. If not, JSON inside prose counts as text."""
        self.is_example = is_example
        self.held_out = has_flag(case, "holdout")
        self.known_wrong = False
        """Whether it is clean only under the older criteria that --as-of asks for."""

    def grade(self, program: Program, row: Row | None = None) -> CheckResults:
        """Grade this answer, or `row`, a changed copy of it."""
        if row is None:
            row = self.row
        case = row if self.case is self.row else self.case
        found = program.raw_findings(row, case)
        return CheckResults(
            findings=Counter((raw.grade, raw.check) for raw in found if raw.grade != ERROR),
            erred=frozenset(raw.check for raw in found if raw.grade == ERROR),
            not_passed=frozenset(event.check.name for raw in found for event in raw.events),
        )

    @cached_property
    def reading(self) -> Reading:
        """The JSON that was read from the answer's text."""
        return read_output(self.row)

    @cached_property
    def messages(self) -> list[Row] | None:
        """The answer's conversation in the stored form, or None if it has no `messages` that can be read."""
        if not is_conversation(self.row.get("messages")):
            return None
        try:
            messages = messages_of(self.row)
        except UnreadableMessage:
            return None
        if messages and last_reply(messages):
            return messages
        return None

    @cached_property
    def _own_messages(self) -> list[Row]:
        """The row's `messages` alone. They may be only the prompt, with the output and calls beside them."""
        return read_messages(self.row["messages"])

    @cached_property
    def parts(self) -> dict[str, Any]:
        """The answer by root: its JSON value or else its text, and its tool calls."""
        context = EvalContext(self.row, self.case)
        reading = self.reading
        parts: dict[str, Any] = {}
        is_all_json = is_container(reading.value) and not reading.repaired
        if reading.readable and not reading.cut and (self.wants_json or is_all_json):
            parts[OUTPUT] = reading.value
        elif context.text().strip():
            parts[TEXT] = context.text()
        try:
            calls = context.answer_field("tool_calls")
        except GraderError:
            return parts
        # An example that leaves its calls out does not say that there should be none.
        if all("arguments" in call for call in calls) and ("tool_calls" in self.row or not self.is_example):
            parts[CALLS] = [{name: part for name, part in call.items() if name != "function"} for call in calls]
        return parts

    @cached_property
    def values(self) -> list[tuple[JsonPath, Any]]:
        """The values that the model wrote, with their paths. A call's id and result are not among them."""
        return [
            (path, value)
            for root, part in self.parts.items()
            for path, value in walk(root, part)
            if root != CALLS or len(path) < 3 or path[2] in ("name", "arguments")
        ]

    @cached_property
    def patterns(self) -> frozenset[JsonPath]:
        """The patterns at which the answer has a value."""
        return frozenset(pattern_of(path) for path, _ in self.values)

    @cached_property
    def case_parts(self) -> dict[str, Any]:
        """The case by root: `input`, `expected`, and under `case` whatever else may serve as its answer key."""
        context = EvalContext(self.row, self.case)
        others = {}
        if "input" in nest(self.case):
            others = {name: value for name, value in context.whole_case().items() if name not in _NOT_ANSWER_KEY}
        parts = {"input": context.input(), "expected": context.expected(), "case": others}
        return {root: value for root, value in parts.items() if value is not MISSING and value != {}}

    @cached_property
    def input_values(self) -> list[tuple[JsonPath, Any]]:
        """The values in the case's input, with their paths."""
        if "input" not in self.case_parts:
            return []
        return list(walk("input", self.case_parts["input"]))

    @cached_property
    def key_values(self) -> list[tuple[JsonPath, Any]]:
        """The values in the case's answer key, with their paths."""
        return [found for root, part in self.case_parts.items() if root != "input" for found in walk(root, part)]

    @cached_property
    def input_text(self) -> str:
        """The strings and numbers of the input, one on each line."""
        return "\n".join(raw_of(value) for _, value in self.input_values if not is_container(value))

    def with_value(self, path: JsonPath, new: Any) -> Row:
        """A copy of the row with `new` at `path`, and otherwise written as it was."""
        root = str(path[0])
        part = replace_at(self.parts[root], path[1:], new)
        if root == CALLS:
            return self.with_calls(part)
        raw = raw_of(self.row.get("output"))
        if root == TEXT:
            return self.with_output(raw.removesuffix(self.parts[TEXT]) + part)
        if type(self.row.get("output")) is not str:
            return self.with_output(part if is_container(part) else dumps(part))
        start, end = self.reading.span or (0, len(raw))
        return self.with_output(raw[:start] + write_json(part, **self._layout) + raw[end:])

    def with_calls(self, calls: list[Row]) -> Row:
        """A copy of the row with these tool calls."""
        if self.messages and any("tool_calls" in message for message in self._own_messages):
            return edits.with_messages(self.row, _with_calls(self.messages, self.parts[CALLS], calls))
        return {**self.row, "tool_calls": [{**call, "arguments": dumps(call["arguments"])} for call in calls]}

    def with_output(self, output: Any) -> Row:
        """A copy of the row with this output. The step that wrote it changes too, so the trace stays consistent."""
        row = {**self.row, "output": output}
        if self.messages and len(self.messages) == len(self._own_messages):
            row["messages"] = edits.replace_reply(self.messages, raw_of(output))
        if type(self.row.get("steps")) is list:
            row["steps"] = list(self.row["steps"])
            for index, step in enumerate(row["steps"]):
                if type(step) is dict and step.get("output") == self.row.get("output"):
                    row["steps"][index] = {**step, "output": output}
        return row

    @cached_property
    def _layout(self) -> dict[str, Any]:
        """The arguments with which `write_json` writes the answer's JSON as the model did, if any do."""
        raw = raw_of(self.row.get("output"))
        layouts = ({**layout, "ensure_ascii": escaped} for escaped in (False, True) for layout in _LAYOUTS)
        return next((layout for layout in layouts if write_json(self.reading.value, **layout) in raw), {})


def _with_calls(messages: list[Row], old: list[Row], new: list[Row]) -> list[Row]:
    """A conversation whose calls were `old`, with `new` ones: some are changed, or one is dropped or added."""
    changed = [index for index, (was, now) in enumerate(zip(old, new, strict=False)) if was is not now]
    if len(new) == len(old):
        for index in changed:
            messages = edits.replace_call(messages, index, new[index]["name"], dumps(new[index]["arguments"]))
        return messages
    index = min(changed, default=min(len(old), len(new)))
    if len(new) < len(old):
        return edits.remove_call(messages, index)
    turn = max(number for number, message in enumerate(messages) if message["role"] == "assistant")
    if index:
        turn = edits.turn_after(messages, pair_calls(messages).calls[index - 1])
    added = new[index]
    return edits.insert_call(messages, turn, Call(added["name"], dumps(added["arguments"]), turn))


def last_name(path: JsonPath) -> str:
    """The last step of a path that is not an index."""
    return next(step for step in reversed(path) if isinstance(step, str))


def is_container(value: Any) -> bool:
    """Whether a JSON value is an object or a list."""
    return type(value) in (dict, list)


def walk(root: str, value: Any) -> Iterator[tuple[JsonPath, Any]]:
    """The values inside `value` with their paths, outermost first. It stops early in a very large value."""
    pending: deque[tuple[JsonPath, Any]] = deque([((root,), value)])
    for _ in range(_MAX_VALUES):
        if not pending:
            return
        path, value = pending.popleft()
        yield path, value
        if is_container(value) and len(path) <= _MAX_DEPTH:
            children = value.items() if type(value) is dict else enumerate(value[:_MAX_ITEMS])
            pending.extend(((*path, step), child) for step, child in islice(children, _MAX_VALUES))


def replace_at(value: Any, steps: JsonPath, new: Any) -> Any:
    """A copy of `value` with `new` at `steps`. MISSING removes what was there."""
    if not steps:
        return new
    first = steps[0]
    copy = value.copy()
    copy[first] = replace_at(value[first], steps[1:], new)
    if copy[first] is MISSING:
        del copy[first]
    return copy


def write_json(value: Any, **layout: Any) -> str:
    """A value as JSON text. `layout` holds arguments for `json.dumps`."""
    try:
        return json.dumps(value, **{"ensure_ascii": False, **layout})
    except ValueError:  # an integer too long for the standard library
        return dumps(value)
