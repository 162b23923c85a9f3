"""One answer and its case, as a compiled check sees them. Everything is worked out on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from time import monotonic, thread_time
from typing import Any, Final, NamedTuple

from markscheme.engine.functions.registry import GraderError
from markscheme.engine.runtime.operations import NO_JSON
from markscheme.engine.runtime.undecided import Frame, OpenList, OpenObject, Unreadable, mark_open
from markscheme.engine.values import MISSING
from markscheme.extraction.read import read, visible_text
from markscheme.limits import MAX_ANSWER_CHARS, MAX_CHECK_SECONDS, MAX_NESTING
from markscheme.model.answer import Row, case_of, input_of, nest, raw_of, reading_finish, refusal_of
from markscheme.model.conversation import (
    UNREADABLE_HINT,
    Call,
    StoredMessages,
    Turn,
    UnreadableMessage,
    UnreadableWrittenCall,
)
from markscheme.model.finish import finish_for_checks
from markscheme.model.json_text import is_deeper, loads, nests_past
from markscheme.model.paths import JsonPath
from markscheme.model.reading import Reading

UNSET: Final = object()
"""Stands for a value that has not been worked out yet."""
GRACE_SECONDS = 0.1
"""How long a check runs between looks at its CPU time."""

_READING_FIELDS = ("readable", "repaired", "repairs", "cut", "values")
ANSWER_FIELDS = ("raw", *_READING_FIELDS, "finish", "refusal", "tool_calls", "usage", "cost", "seconds")
"""The fields of `answer`, as a check sees it."""

_CALL_WRAPPERS = ("functionCall", "function_call", "toolUse", "custom")  # other vendors' names for `function`
TOO_SHORT_TO_NEST = 2 * MAX_NESTING  # each level takes two brackets


def read_output(row: Row) -> Reading:
    """Return the reading of a stored answer, or of one of its steps."""
    output = row.get("output")
    if output is None or type(output) is str:
        return read(raw_of(output), reading_finish(row))
    return read(raw_of(output), "stop")  # a value that was stored as JSON cannot have been cut


def _objects(stored: Any, name: str) -> list[Row]:
    """Return a field of an answer that must be a list of objects, if it is there."""
    if not stored:
        return []
    if type(stored) is not list or set(map(type, stored)) != {dict}:
        raise GraderError(f"the stored answer's `{name}` is not a list of objects; fix the answers file")
    return stored


def _stored_tool_calls(row: Row) -> Any:
    if type(row.get("messages")) is StoredMessages and "tool_calls" in row:
        return row["tool_calls"]  # they were taken from these messages
    from markscheme.conversation.turns import tool_calls_of

    try:
        return tool_calls_of(row)
    except UnreadableMessage as error:
        raise _unreadable_conversation(error) from None


def _turn_objects(turns: list[Turn]) -> list[Row]:
    """The turns as a check sees them, but for their calls."""
    objects: list[Row] = []
    for index, turn in enumerate(turns):
        objects.append({"index": index, "role": turn.role, "text": turn.text})
        if turn.role == "tool":
            objects[-1]["name"] = turn.name
    return objects


def _unreadable_conversation(error: UnreadableMessage) -> GraderError:
    return GraderError(f"the answer's conversation cannot be read: {error}; {UNREADABLE_HINT}")


class SavedState(NamedTuple):
    """The parts of a context that evaluating an expression can change."""

    value: Any
    reading: Reading | None
    memo: list[Any]
    deadline: float
    cpu_deadline: float | None


class EvalContext:
    """One answer and its case while the checks run on it: the values that they read, and the events that they record.

    The generated code calls its methods by name.
    """

    __slots__ = (
        "case",
        "container_paths",
        "cpu_deadline",
        "deadline",
        "events",
        "frames",
        "memo",
        "parse",
        "parts",
        "reading",
        "row",
        "time_limit_factor",
        "value",
    )
    memo: list[Any]
    """The value of each `let` for this answer, or UNSET."""
    frames: dict[Any, Frame]
    """In the traced build, the values recorded in the latest call of each `let`."""

    def __init__(self, row: Row, case: Row, parse: Callable[[str], Any] = loads) -> None:
        """`parse` may be a faster parser, when the caller knows that the row holds no huge integer.

        Setting `row`, `case`, `value`, `parts`, `reading` and `events` anew makes it another answer's.
        """
        self.row = row
        self.case = case
        self.parse = parse
        self.value: Any = UNSET
        """`output`, once a check has read it."""
        self.parts: dict[str | tuple[int, str], Any] | None = None
        """The text, input, steps, turns and calls, once a check has read them."""
        self.reading: Reading | None = None
        """Set when the answer needed more than a strict parse, or when a check asked how it was read."""
        self.events: list[Any] | None = None
        self.container_paths: tuple[Any, dict[int, JsonPath]] | None = None
        """For explanations: a value of `output`, and the path of each list and object in it."""
        self.deadline = 0.0
        self.cpu_deadline: float | None = None
        self.time_limit_factor = 1.0

    def output(self) -> Any:
        """Return `output`, the answer's JSON, or raise Unreadable. Plain JSON takes a short path."""
        raw = self.row.get("output")
        if type(raw) is str and (size := len(raw)) <= MAX_ANSWER_CHARS:
            try:
                value = self.parse(raw)
            except ValueError:
                value = None
            if (type(value) is dict or type(value) is list) and (
                size < TOO_SHORT_TO_NEST or not nests_past(raw, value, MAX_NESTING)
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
        """Return how the answer was read: its JSON, the repairs made, and what was cut off."""
        if self.reading is None:
            self.reading = read_output(self.row)
        return self.reading

    def raw(self) -> str:
        """Return the answer as the model wrote it."""
        return raw_of(self.row.get("output"))

    def text(self) -> str:
        """Return `text`, the part of the answer that a user would see."""
        parts = self._parts()
        if "text" not in parts:
            parts["text"] = visible_text(self.raw())
        text: str = parts["text"]
        return text

    def input(self) -> Any:
        """Return the case's `input`."""
        parts = self._parts()
        if "input" not in parts:
            parts["input"] = input_of(self.case, is_answer=self.case is self.row)
        return parts["input"]

    def expected(self) -> Any:
        """Return the case's `expected`, or MISSING."""
        return nest(self.case).get("expected", MISSING)

    def whole_case(self) -> Row:
        """Return `case`."""
        if self.case is self.row:
            return nest(case_of(self.row))
        return self.case

    def answer_field(self, name: str) -> Any:
        """Return `answer.NAME`, or MISSING."""
        if name == "values" and (reading := self.read()).open_path is not None:
            cut = mark_open(reading.value, reading.open_path, "output")
            return OpenList([cut if value is reading.value else value for value in reading.values], "answer.values")
        if name in _READING_FIELDS:
            return getattr(self.read(), name)
        if name == "raw":
            return self.raw()
        if name == "tool_calls":
            return self._tool_calls()
        if name == "finish":
            return finish_for_checks(self.row.get("finish")) or MISSING
        if name == "refusal":
            return refusal_of(self.row) or MISSING
        value = self.row.get(name)
        return MISSING if value is None else value

    def answer(self) -> Row | OpenObject:
        """Return `answer` as one object."""
        fields = {name: value for name in ANSWER_FIELDS if (value := self.answer_field(name)) is not MISSING}
        if type(fields["values"]) is OpenList:
            return OpenObject(fields, "answer")
        return fields

    def steps(self) -> list[Row]:
        """Return `steps`, each with its `text` and its `output` read."""
        parts = self._parts()
        if "steps" not in parts:
            stored = _objects(self.row.get("steps"), "steps")
            parts["steps"] = [self._read_step(step, f"steps[{index}]") for index, step in enumerate(stored)]
        steps: list[Row] = parts["steps"]
        return steps

    def turns(self) -> list[Row]:
        """Return `turns`."""
        parts = self._parts()
        if "turns" not in parts:
            self._read_conversation()
        turns: list[Row] = parts["turns"]
        return turns

    def calls(self) -> list[Row]:
        """Return `calls`."""
        self.turns()
        parts = self._parts()
        if "unreadable call" in parts:
            raise _unreadable_conversation(parts["unreadable call"])
        calls: list[Row] = parts["calls"]
        return calls

    def step(self, name: str) -> Any:
        """Return the first step with this name, or MISSING."""
        return next((step for step in self.steps() if step.get("name") == name), MISSING)

    def damaged_json(self, owner: Any, name: str) -> Any:
        """Return what stands for a step's `output` or a call's `arguments` that did not arrive as whole JSON."""
        if not self.parts:
            return MISSING
        return self.parts.get((id(owner), name), MISSING)

    def check_time_limit(self) -> None:
        """Raise if the check has used up its time. It is called once the wall clock passes `deadline`.

        The limit itself is CPU time, which a busy machine does not use up.
        """
        if self.cpu_deadline is None:
            self.cpu_deadline = thread_time() + MAX_CHECK_SECONDS * self.time_limit_factor
        elif thread_time() > self.cpu_deadline:
            raise GraderError(
                f"the check passed its work limit of {MAX_CHECK_SECONDS:g} seconds on this answer; "
                "look for a loop inside a loop"
            )
        self.deadline = monotonic() + GRACE_SECONDS

    def within_time_limit(self, items: Iterable[Any]) -> Iterator[Any]:
        """Yield the items of a loop, until the check has used up its time."""
        for item in items:
            if monotonic() > self.deadline:
                self.check_time_limit()
            yield item

    def add_event(self, event: Any) -> None:
        """Record a CheckEvent."""
        if self.events is None:
            self.events = []
        self.events.append(event)

    def save(self) -> SavedState:
        """Return the state that `restore` goes back to."""
        return SavedState(self.value, self.reading, list(self.memo), self.deadline, self.cpu_deadline)

    def restore(self, saved: SavedState) -> None:
        """Forget what was read and evaluated since `save`."""
        self.value, self.reading, self.memo, self.deadline, self.cpu_deadline = saved

    def _parts(self) -> dict[str | tuple[int, str], Any]:
        if self.parts is None:
            self.parts = {}
        return self.parts

    def _read_conversation(self) -> None:
        """Put the turns and the calls in `parts`. If only a call in the text is unreadable, the turns have no calls."""
        from markscheme.conversation.turns import conversation_of, recorded_turns

        parts = self._parts()
        try:
            conversation = conversation_of(self.row)
        except UnreadableWrittenCall as error:
            parts["turns"], parts["unreadable call"] = _turn_objects(recorded_turns(self.row)), error
            return
        except UnreadableMessage as error:
            raise _unreadable_conversation(error) from None
        turns = _turn_objects(conversation.turns)
        calls = [self._read_call(call, index) for index, call in enumerate(conversation.calls)]
        for turn in turns:
            turn["calls"] = []
        for call in calls:
            turns[call["turn"]]["calls"].append(call)
        parts["turns"], parts["calls"] = turns, calls

    def _read_call(self, call: Call, index: int) -> Row:
        fields = {"name": call.name, "arguments": call.arguments, "turn": call.turn, "failed": call.failed}
        if not call.name:
            del fields["name"]
        if call.result is not None:
            fields["result"] = call.result
            with suppress(ValueError):
                fields["output"] = loads(call.result)
        return self._read_tool_call(fields, index, "calls")

    def _tool_calls(self) -> list[Row]:
        parts = self._parts()
        if "tool_calls" not in parts:
            stored = _objects(_stored_tool_calls(self.row), "tool_calls")
            parts["tool_calls"] = [self._read_tool_call(call, index) for index, call in enumerate(stored)]
        calls: list[Row] = parts["tool_calls"]
        return calls

    def _read_tool_call(self, stored: Row, index: int, root: str = "answer.tool_calls") -> Row:
        call = stored.copy()
        if "function" in call and type(call["function"]) is dict:
            call.update(stored["function"])
        arguments = call.get("arguments")
        if type(arguments) is str and len(arguments) < TOO_SHORT_TO_NEST:
            try:
                value = call["arguments"] = self.parse(arguments)
            except ValueError:
                value = None
            if type(value) is dict:  # the usual case, which needs no `Reading`
                return call
        elif arguments is None:
            from markscheme.conversation.parts import ARGUMENT_KEYS, first_given

            if type(inner := first_given(call, *_CALL_WRAPPERS)) is dict:
                call.update(inner)
            arguments = first_given(call, *ARGUMENT_KEYS)
        return self._attach_arguments(call, arguments, f"{root}[{index}]")

    def _attach_arguments(self, call: Row, arguments: Any, path: str) -> Row:
        """Return `call` with its `arguments` read. Several joined objects become a list, so that none is lost."""
        finish = reading_finish(self.row)
        if arguments is None or (arguments == "" and finish != "length"):
            return {**call, "arguments": {}}
        reading = read_output({"output": arguments, "finish": finish})
        joined = [value for value in reading.values if type(value) is dict and value]
        if joined and len(reading.values) > 1 and not reading.cut:
            call["arguments"] = joined[0] if len(joined) == 1 else joined
            return call
        return self._attach_json(call, "arguments", reading, path)

    def _read_step(self, stored: Row, path: str) -> Row:
        step = {**stored, "text": visible_text(raw_of(stored.get("output")))}
        return self._attach_json(step, "output", read_output(stored), path)

    def _attach_json(self, owner: Row, name: str, reading: Reading, path: str) -> Row:
        """Return `owner` with the value of `reading` as its field `name`, if that value is whole."""
        if reading.readable and not reading.cut:
            owner[name] = reading.value
            return owner
        # Kept beside the owner, which stays plain data that any function can take.
        owner.pop(name, None)
        if reading.readable:
            self._parts()[id(owner), name] = mark_open(reading.value, reading.open_path, f"{path}.{name}")
        else:
            self._parts()[id(owner), name] = NO_JSON
        return owner
