"""The failure that `grade add` is given, as a trace: a stored answer that carries its own case."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from markscheme.diagnostics import MarkschemeError, did_you_mean, fault
from markscheme.engine.subject import case_of, input_of
from markscheme.files.documents import Row, json_fault
from markscheme.files.text import decode, read_bytes
from markscheme.reading.strict import loads
from markscheme.records.answers import Remarks, Selection
from markscheme.records.responses import reply_of
from markscheme.replay.options import Options
from markscheme.replay.rescore import each_answer
from markscheme.suite.loaded import LoadedSuite

_OF_THE_ANSWER = ("output", "finish", "tool_calls", "steps", "usage", "cost", "seconds")
_BOOKKEEPING = "format arm model repeat time loop call imported attempt attempt_cost worst grader".split()  # noqa: SIM905


def case_in(trace: Row) -> Row:
    return {name: value for name, value in case_of(trace).items() if name not in _BOOKKEEPING}


def trace_of(row: Row, case: Row) -> Row:
    # A flat case's own `time` or `cost` would be taken for the answer's, so its input is spelled out.
    input = {"input": input_of(case)} if case and case is not row else {}
    return {**case_in(case), **input, **{name: row[name] for name in _OF_THE_ANSWER if name in row}}


def read_failure(suite: LoadedSuite, given: str, arms: tuple[str, ...], repeat: int | None) -> Row:
    """`given` is a file, `-` for standard input, or a stored answer's id."""
    if given == "-":
        return _parsed(decode(sys.stdin.buffer.read(), "standard input"), "standard input")
    if os.path.exists(given) and not os.path.isdir(given):
        return _parsed(decode(read_bytes(given), given), given)
    found = each_answer(suite, Options(selection=Selection(arms, (given,))), Remarks())
    answers = [answer for answer in found if repeat in (None, answer[2])]
    if not answers:
        hint = did_you_mean(given, set(suite.cases or ()) - {given}, "give a file, `-` for standard input, or an id")
        raise fault(f"{given!r} is neither a file nor the id of a stored answer", hint)
    if answers[1:]:
        choices = (f"--arm {arm}" + f" --repeat {n}" * any(a[2] for a in answers) for _, arm, n, *_ in answers[:8])
        raise fault(f"{given!r} has {len(answers)} stored answers", f"choose one: {', '.join(choices)}")
    return {**trace_of(*answers[0][3:]), "id": given}


def _parsed(text: str, path: str) -> Row:
    if not text.strip():
        raise fault("there is nothing here", 'for a blank answer, give {"input": …, "output": ""}', path)
    if row := _stored_answer(text):
        return trace_of(row, row)
    lines = [line for line in text.split("\n") if line.strip()]
    value = _json(text)
    rows = value if type(value) is list else [_json(line) for line in lines] if _stored_answer(lines[0]) else []
    if rows and all(type(row) is dict and "output" in row for row in rows):
        if rows[1:]:
            hint = f"add one at a time, such as: tail -n 1 {path} | grade add - --name NAME"
            raise fault(f"there are {len(rows):,} answers here", hint, path)
        return trace_of(rows[0], rows[0])
    _refuse_damaged_trace(text, path)
    reply = reply_of(value)
    return trace_of(reply.row(), {}) if reply and not reply.error else {"output": text}


def _refuse_damaged_trace(text: str, path: str) -> None:
    """One with a stray comma would otherwise pass for raw text."""
    if all(re.search(rf'"{field}"\s*:', text) for field in ("input", "output")):
        try:
            loads(text)
        except ValueError as error:
            hint = 'mend it; or if this is the raw answer, give it as the string in {"input": …, "output": …}'
            raise MarkschemeError(json_fault(error, text, path)._replace(excerpt="", hint=hint)) from None


def _stored_answer(text: str) -> Row | None:
    value = _json(text)
    if type(value) is not dict or reply_of(value):
        return None
    # A model's own JSON may well have `steps`.
    return value if "output" in value or ("input" in value and value.keys() & {"steps", "tool_calls"}) else None


def _json(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return None
