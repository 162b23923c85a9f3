"""Turn a failure into a case, a trace, and a dated file with a check to finish."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, did_you_mean, display_path, fault
from markscheme.engine.check.criteria import CUT_OFF, UNREADABLE
from markscheme.extraction.strict import dumps, loads
from markscheme.files.detect import START_BYTES, kind_of
from markscheme.files.documents import json_fault
from markscheme.files.text import decode, read_bytes, wide_encoding
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.history.appending import append_line
from markscheme.model.answer import Row, case_of, input_of, is_stored, nest
from markscheme.model.fields import LABEL_FIELDS, REPLY_FIELDS, STORE_FIELDS
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.reader import store_files
from markscheme.store.responses import reply_of
from markscheme.suite.cases import name_of
from markscheme.suite.check_files import is_date
from markscheme.suite.holdout import is_held_out
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.lock import relative_name


def case_in(trace: Row) -> Row:
    """The case that a trace carries, without the fields that label or store its answer."""
    left_out = LABEL_FIELDS
    if is_stored(trace):
        left_out += STORE_FIELDS
    return {name: value for name, value in case_of(trace).items() if name not in left_out}


def trace_of(row: Row, case: Row) -> Row:
    # A flat case's own `time` or `cost` would be taken for the answer's, so its input is spelled out.
    input = {"input": input_of(case)} if case and case is not row else {}
    return {**case_in(case), **input, **{name: row[name] for name in REPLY_FIELDS if name in row and name != "error"}}


def read_failure(suite: LoadedSuite, given: str, arms: tuple[str, ...], repeat: int | None) -> Row:
    """`given` is a file, `-` for standard input, or a stored answer's id."""
    if given == "-":
        return _parsed(decode(sys.stdin.buffer.read(), "standard input"), "standard input")
    if os.path.exists(given) and not os.path.isdir(given):
        return _parsed(decode(read_bytes(given), given), given)
    found = each_answer(suite, GradingOptions(selection=Selection(arms, (given,))), ReadDiagnostics())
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


_SLUG = re.compile(r"\w[\w-]{0,79}")
_CHECK = """\
# To finish: put what a right answer must do in place of `true`, and grade the harm.

check {name} {grade}
  because {because}
  require true
  catches {trace}
"""


class AddOptions(NamedTuple):
    slug: str
    date: str
    grade: str = "fatal"
    because: str | None = None


class Added(NamedTuple):
    written: list[str]
    """What was written where, a line each."""
    to_do: list[str]


def add(suite: LoadedSuite, trace: Row, incident: AddOptions, reveal: bool = False) -> Added:
    assert suite.layout
    _vet(suite, incident)
    known = _known_case(suite, trace)
    if known is not None:
        trace = {**trace_of({}, (suite.cases or {})[known]), **trace, "id": known}
    if not reveal and is_held_out(suite, trace, trace):
        hint = "a check written for it ends its use as a test; if you mean to, add --reveal"
        raise fault("this case is held out, and its trace would show it", hint)
    trace_path = os.path.join(suite.layout.path("traces"), f"{incident.slug}.json")
    check_path, is_loaded = _check_path(suite, f"{incident.date}-{incident.slug}{CHECKS}")
    for path in (trace_path, check_path):
        if os.path.lexists(suite.references.confine(path)):
            raise fault("this file exists, and is never overwritten", "choose another --name", path)
    blocker = None if known is not None else _no_room_for_case(suite, trace, trace_path)
    is_new = known is None and not blocker
    if is_new and incident.slug in (suite.cases or ()):
        raise fault(f"there is a case {incident.slug!r} already, with another input", "choose another --name")
    own = {name: value for name, value in trace.items() if name != "id"}
    trace = {"id": incident.slug, **own} if is_new else own if known is None else trace
    _create(trace_path, json.dumps(trace, indent=2, ensure_ascii=False) + "\n")
    _create(check_path, _check_text(incident, relative_name(trace_path, os.path.dirname(check_path))))
    added = Added([f"trace  {display_path(trace_path)}", f"check  {display_path(check_path)}"], [])
    if is_new:
        _add_case(suite, case_in(trace), added)
    elif blocker:
        added.to_do.append(blocker)
    else:
        added.written.insert(0, f"case   {known} was there already")
    if not is_loaded:
        added.to_do.append(f"list the new file under `checks` in {CONFIG}: until then, it is not loaded")
    added.to_do.append("finish the check: `grade prove` fails until it catches the trace")
    return added


def _vet(suite: LoadedSuite, incident: AddOptions) -> None:
    if not _SLUG.fullmatch(incident.slug):
        raise fault(f"{incident.slug!r} cannot name a file", "use up to 80 letters, digits and `-`: swapped-digits")
    if not is_date(incident.date):
        raise fault(f"{incident.date!r} is not a date", "write it as YYYY-MM-DD")
    if suite.lock and incident.date < suite.lock.through:
        raise fault(f"the criteria are locked through {suite.lock.through}", "leave out --date")
    taken = {getattr(placed.node, "name", None) for placed in suite.program.criteria.record}
    if (name := _check_name(incident)) in {*taken, CUT_OFF, UNREADABLE}:
        raise fault(f"the name {name!r} is taken", "choose another --name")


def _check_name(incident: AddOptions) -> str:
    return incident.slug.replace("-", " ").strip()


def _known_case(suite: LoadedSuite, trace: Row) -> str | None:
    """The case that the trace names, or that has its input."""
    cases, id, input = suite.cases or {}, name_of(trace.get("id")), input_of(case_in(trace))
    if id in cases and input in ({}, input_of(cases[id])):
        return id
    return next((id for id, case in cases.items() if input != {} and input_of(case) == input), None)


def _no_room_for_case(suite: LoadedSuite, trace: Row, trace_path: str) -> str | None:
    """Why no case can be added, with what to do about it."""
    path, shown = suite.cases_file, display_path(trace_path)
    if input_of(case_in(trace)) == {}:
        return f"no case was added, as the answer came with no input (see --input): put `input` in {shown}, and add one"
    if path is None:
        own_cases = "no case was added: the stored answers carry their own, and a cases file would leave them out"
        return own_cases if store_files(suite.store) else None
    if _is_a_case_a_line(path, len(suite.cases or ())):
        return None
    return f"add the case to {display_path(path)} yourself, as only JSONL is appended to: {shown} has its fields"


def _is_a_case_a_line(path: str, cases: int) -> bool:
    data = read_bytes(path)
    is_jsonl = path.lower().endswith((".jsonl", ".ndjson")) and kind_of(data[:START_BYTES], path) == "lines"
    return is_jsonl and not wide_encoding(data) and sum(bool(line.strip()) for line in data.split(b"\n")) == cases


def _add_case(suite: LoadedSuite, case: Row, added: Added) -> None:
    assert suite.layout
    path = suite.cases_file or suite.layout.path("cases.jsonl")
    append_line(path, dumps(case))
    added.written.insert(0, f"case   {case['id']} in {display_path(path)}")
    if "expected" not in nest(case) and any("expected" in nest(other) for other in (suite.cases or {}).values()):
        added.to_do.append("give the case and the trace their `expected`, as other cases have one")


def _check_path(suite: LoadedSuite, name: str) -> tuple[str, bool]:
    """Where the new file goes, and whether the suite will load it there."""
    assert suite.layout
    listed = [suite.resolve(path) for path in (suite.config and suite.config.checks) or ()]
    folders = list(filter(os.path.isdir, listed))
    return (os.path.join(folders[-1], name), True) if folders else (suite.layout.path(name), not listed)


def _check_text(incident: AddOptions, trace: str) -> str:
    because = incident.because or f"it went wrong on {incident.date}"
    return _CHECK.format(
        name=dumps(_check_name(incident)), grade=incident.grade, because=dumps(because), trace=dumps(trace)
    )


def _create(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(text)
