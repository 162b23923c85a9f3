"""One answer and its case, as a compiled check sees them. Everything is worked out on first use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from time import monotonic, thread_time
from typing import Any, Final

import orjson

from markscheme.engine.functions.registry import GraderFault
from markscheme.engine.runtime.operations import NO_JSON
from markscheme.engine.runtime.truncated import OpenList, OpenObject, mark_open
from markscheme.engine.runtime.undecided import Frame, Unreadable
from markscheme.engine.runtime.values import MISSING
from markscheme.extraction.read import read, visible_text
from markscheme.extraction.strict import is_deeper, loads, nests_past
from markscheme.limits import CHECK_SECONDS, MAX_ANSWER_CHARS, MAX_NESTING
from markscheme.model.answer import Row, case_of, finish_of, input_of, nest, raw_of
from markscheme.model.paths import JsonPath
from markscheme.model.reading import Reading

UNSET: Final = object()
GRACE_SECONDS = 0.1

READING_FIELDS = ("readable", "repaired", "repairs", "cut", "values")
ANSWER_FIELDS = ("raw", *READING_FIELDS, "finish", "tool_calls", "usage", "cost", "seconds")

_TOO_SHORT_TO_NEST = 2 * MAX_NESTING


def read_output(row: Row) -> Reading:
    """The reading of a stored answer, or of one of its steps."""
    output = row.get("output")
    return read(raw_of(output), finish_of(row) if output is None or type(output) is str else "stop")


def parse_ahead(rows: Sequence[Row]) -> list[Any]:
    """Each row's `output` if it is a plain JSON object, or else UNSET. The rows must hold no huge integer.

    Reading such an answer has no effect on its verdict, so it may be done for many at once, needed or not.
    """
    raws: list[Any] = list(map(dict.get, rows, repeat("output")))
    values: list[Any] = []
    unread = iter(raws)
    while len(values) < len(raws):
        try:
            values.extend(map(orjson.loads, unread))
        except ValueError:
            values.append(UNSET)
    if set(map(type, values)) == {dict} and max(map(len, raws)) < _TOO_SHORT_TO_NEST:
        return values
    return [
        value
        if type(value) is dict and len(raw) <= MAX_ANSWER_CHARS and not nests_past(raw, value, MAX_NESTING)
        else UNSET
        for raw, value in zip(raws, values, strict=True)
    ]


class EvalContext:
    __slots__ = (
        "case",
        "cpu_deadline",
        "deadline",
        "events",
        "frames",
        "memo",
        "parse",
        "parts",
        "patience",
        "places",
        "reading",
        "row",
        "value",
    )
    memo: dict[Any, Any]
    frames: dict[Any, Frame]

    def __init__(self, row: Row, case: Row, parse: Callable[[str], Any] = loads) -> None:
        """`parse` may be a faster parser, when the caller knows that the row holds no huge integer.

        Setting `row`, `case`, `value`, `parts`, `reading` and `events` anew makes it another answer's.
        """
        self.row = row
        self.case = case
        self.parse = parse
        self.value: Any = UNSET
        """`output`, once a check has read it."""
        self.parts: dict[str | int, Any] | None = None
        """The text, input, steps and tool calls, once a check has read them."""
        self.reading: Reading | None = None
        """Set when the answer needed more than a strict parse, or when a check asked how it was read."""
        self.events: list[Any] | None = None
        self.places: tuple[Any, dict[int, JsonPath]] | None = None
        self.deadline = 0.0
        self.cpu_deadline: float | None = None
        self.patience = 1.0

    def output(self) -> Any:
        raw = self.row.get("output")
        if type(raw) is str and (size := len(raw)) <= MAX_ANSWER_CHARS:
            try:
                value = self.parse(raw)
            except ValueError:
                value = None
            if (type(value) is dict or type(value) is list) and (
                size < _TOO_SHORT_TO_NEST or not nests_past(raw, value, MAX_NESTING)
            ):
                self.value = value
                return value
        elif type(raw) is dict and not is_deeper(raw, MAX_NESTING):
            self.value = raw
            return raw
        reading = self.read()
        if not reading.readable:
            raise Unreadable
        self.value = mark_open(reading.value, reading.open_path, "output")
        return self.value

    def read(self) -> Reading:
        if self.reading is None:
            self.reading = read_output(self.row)
        return self.reading

    def raw(self) -> str:
        return raw_of(self.row.get("output"))

    def text(self) -> str:
        parts = self._parts()
        text: str = parts["text"] if "text" in parts else parts.setdefault("text", visible_text(self.raw()))
        return text

    def input(self) -> Any:
        parts = self._parts()
        if "input" not in parts:
            parts["input"] = input_of(self.case, is_answer=self.case is self.row)
        return parts["input"]

    def expected(self) -> Any:
        return nest(self.case).get("expected", MISSING)

    def whole_case(self) -> Row:
        return nest(case_of(self.row)) if self.case is self.row else self.case

    def answer_field(self, name: str) -> Any:
        if name == "values" and (reading := self.read()).open_path is not None:
            cut = mark_open(reading.value, reading.open_path, "output")
            return OpenList([cut if value is reading.value else value for value in reading.values], "answer.values")
        if name in READING_FIELDS:
            return getattr(self.read(), name)
        if name == "raw":
            return self.raw()
        if name == "tool_calls":
            return self._listed("tool_calls", self._tool_call)
        value = finish_of(self.row) if name == "finish" else self.row.get(name)
        return MISSING if value is None else value

    def answer(self) -> Row | OpenObject:
        fields = {name: value for name in ANSWER_FIELDS if (value := self.answer_field(name)) is not MISSING}
        return OpenObject(fields, "answer") if type(fields["values"]) is OpenList else fields

    def steps(self) -> list[Row]:
        return self._listed("steps", self._step)

    def step(self, name: str) -> Any:
        return next((step for step in self.steps() if step.get("name") == name), MISSING)

    def damaged(self, owner: Any) -> Any:
        """What stands for a step's `output` or a call's `arguments` that did not arrive as whole JSON."""
        return self.parts.get(id(owner), MISSING) if self.parts else MISSING

    def overdue(self) -> None:
        """Called when the wall clock says so. The limit itself is CPU time, which a busy machine does not use up."""
        if self.cpu_deadline is None:
            self.cpu_deadline = thread_time() + CHECK_SECONDS * self.patience
        elif thread_time() > self.cpu_deadline:
            raise GraderFault(
                f"the check passed its work limit of {CHECK_SECONDS:g} seconds on this answer; "
                "look for a loop inside a loop"
            )
        self.deadline = monotonic() + GRACE_SECONDS

    def note(self, event: Any) -> None:
        if self.events is None:
            self.events = []
        self.events.append(event)

    def _parts(self) -> dict[str | int, Any]:
        if self.parts is None:
            self.parts = {}
        return self.parts

    def _listed(self, name: str, build: Callable[[Row, str], Row]) -> list[Row]:
        parts = self._parts()
        if name not in parts:
            stored = self.row.get(name) or []
            if type(stored) is not list or any(type(item) is not dict for item in stored):
                raise GraderFault(f"the stored answer's `{name}` is not a list of objects; mend the answers file")
            parts[name] = [build(item, f"{name}[{at}]") for at, item in enumerate(stored)]
        items: list[Row] = parts[name]
        return items

    def _tool_call(self, stored: Row, path: str) -> Row:
        call = {**stored, **stored["function"]} if type(stored.get("function")) is dict else dict(stored)
        finish = finish_of(self.row)
        arguments = call.get("arguments")
        if arguments is None or (arguments == "" and finish != "length"):
            return {**call, "arguments": {}}
        reading = read_output({"output": arguments, "finish": finish})
        return self._attach(call, "arguments", reading, f"answer.{path}")

    def _step(self, stored: Row, path: str) -> Row:
        step = {**stored, "text": visible_text(raw_of(stored.get("output")))}
        return self._attach(step, "output", read_output(stored), path)

    def _attach(self, owner: Row, name: str, reading: Reading, path: str) -> Row:
        if reading.readable and not reading.cut:
            owner[name] = reading.value
            return owner
        # Kept beside the owner, which stays plain data that any function can take.
        owner.pop(name, None)
        partial = mark_open(reading.value, reading.open_path, f"{path}.{name}") if reading.readable else NO_JSON
        self._parts()[id(owner)] = partial
        return owner
