"""What `grade show` and the HTML report both say about one answer."""

from __future__ import annotations

import math
from typing import Any

from markscheme.engine.runtime.context import finish_of, input_of
from markscheme.extraction.repairs import CUT
from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row, nest
from markscheme.model.report import Graded
from markscheme.store.ledger import dollars

_EXTRAS = {"tool_calls": "tool calls", "steps": "steps"}


def input_and_key(case: Row, row: Row) -> tuple[str | None, str | None]:
    """As text; None for what the case does not have."""
    given, whole = input_of(case, is_answer=case is row), nest(case)
    return None if given in (None, {}) else spelled(given), spelled(whole["expected"]) if "expected" in whole else None


def extras(graded: Graded) -> dict[str, str]:
    return {title: spelled(graded.row[name]) for name, title in _EXTRAS.items() if graded.row.get(name)}


def spelled(value: Any) -> str:
    return value if type(value) is str else dumps(value, indent=True)


def reading_notes(graded: Graded) -> list[str]:
    """What was mended or cut."""
    reading = graded.judgement.reading
    if reading is None:
        return []
    mends = [repair for repair in reading.repairs if repair != CUT]
    notes = [f"mended: {', '.join(mends)}"] if mends else []
    notes += [f"cut off, losing {', '.join(reading.cut)}"] if reading.cut else []
    return notes if reading.readable else [*notes, f"not readable: {reading.problem or 'it holds no JSON'}"]


def facts(graded: Graded) -> list[str]:
    """How the call went, as far as the row says."""
    finish, cost, seconds = finish_of(graded.row), amount(graded.row, "cost"), amount(graded.row, "seconds")
    attempt = amount(graded.row, "attempt")
    return [
        *([f"finish {finish}"] if finish else ()),
        *([f"attempt {attempt:g}"] if attempt else ()),
        *([dollars(cost)] if cost is not None else ()),
        *([f"{seconds:.2f} s"] if seconds is not None else ()),
    ]


def amount(row: Row, name: str) -> float | None:
    """A figure such as the cost, which a table's cell holds as text. None when it is unknown."""
    value = row.get(name)
    try:
        number = float(value) if isinstance(value, str | int | float) and type(value) is not bool else math.nan
    except (ValueError, OverflowError):
        return None
    return number if 0 <= number < 1e100 else None
