"""The text that `grade show` and the HTML report both give for one answer."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.extraction.repairs import CUT
from markscheme.model.answer import Row, finish_of, input_of, nest, raw_of
from markscheme.model.json_text import dumps
from markscheme.model.report import Graded
from markscheme.store.ledger import dollars

_EXTRA_SECTIONS = {"tool_calls": "tool calls", "steps": "steps"}
_MAX_AMOUNT = 1e100  # small enough that a sum of amounts cannot overflow


class CaseText(NamedTuple):
    """A case's input and answer key as text. Each is None when the case does not have it."""

    input: str | None = None
    key: str | None = None


class Step(NamedTuple):
    """One step of a trace, as text."""

    name: str
    duration: str
    error: str
    fields: Row
    """Its input, its output and whatever else it holds."""


def format_case(case: Row, row: Row) -> CaseText:
    """The input and the answer key of the case that `row` answers."""
    input_text = key_text = None
    case_input = input_of(case, is_answer=case is row)
    if case_input not in (None, {}):
        input_text = format_value(case_input)
    fields = nest(case)
    if "expected" in fields:
        key_text = format_value(fields["expected"])
    return CaseText(input_text, key_text)


def format_value(value: Any) -> str:
    """A string as it is, and any other value as indented JSON."""
    if type(value) is str:
        return value
    return dumps(value, indent=True)


def extra_sections(graded: Graded) -> dict[str, str]:
    """The answer's tool calls and steps as text, by title, if it has any."""
    return {title: format_value(graded.row[name]) for name, title in _EXTRA_SECTIONS.items() if graded.row.get(name)}


def named_steps(row: Row) -> list[Step]:
    """An answer's steps if each has a name, as those of a trace do, and otherwise none."""
    steps = row.get("steps")
    if not (type(steps) is list and all(type(step) is dict and "name" in step for step in steps)):
        return []
    return list(map(_read_step, steps))


def _read_step(step: Row) -> Step:
    fields = dict(step)
    duration = error = ""
    if (seconds := read_amount(step, "seconds")) is not None:
        duration = f"{seconds:.2f} s"
        del fields["seconds"]
    if step.get("error"):
        error = f"failed: {raw_of(step['error'])}"
    return Step(raw_of(fields.pop("name")), duration, error, fields)


def reading_notes(graded: Graded) -> list[str]:
    """Notes on what was repaired, cut off or not readable in the answer."""
    reading = graded.judgement.reading
    if reading is None:
        return []
    notes = []
    if repairs := [repair for repair in reading.repairs if repair != CUT]:
        notes.append(f"repaired: {', '.join(repairs)}")
    if reading.cut:
        notes.append(f"cut off, losing {', '.join(reading.cut)}")
    if not reading.readable:
        notes.append(f"not readable: {reading.problem or 'it holds no JSON'}")
    return notes


def call_facts(graded: Graded) -> list[str]:
    """The call's finish reason, attempt, cost and duration, as far as they were stored."""
    facts = []
    if finish := finish_of(graded.row):
        facts.append(f"finish {finish}")
    if attempt := read_amount(graded.row, "attempt"):
        facts.append(f"attempt {attempt:g}")
    if (cost := read_amount(graded.row, "cost")) is not None:
        facts.append(dollars(cost))
    if (seconds := read_amount(graded.row, "seconds")) is not None:
        facts.append(f"{seconds:.2f} s")
    return facts


def read_amount(row: Row, name: str) -> float | None:
    """A field such as the cost as a number, or None when it is unknown. A table's cell may hold it as text."""
    value = row.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    if 0 <= number < _MAX_AMOUNT:
        return number
    return None
