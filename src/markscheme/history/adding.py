"""Turn a failure into a case, a trace, and a dated file with a check to finish."""

from __future__ import annotations

import json
import os
import re
from typing import NamedTuple

from markscheme.diagnostics import display_path, fault
from markscheme.engine.criteria import CUT_OFF, UNREADABLE
from markscheme.engine.subject import input_of
from markscheme.files.documents import Row, nest
from markscheme.files.kinds import START_BYTES, kind_of
from markscheme.files.text import read_bytes, wide_encoding
from markscheme.history.appending import append_line
from markscheme.history.failures import case_in, trace_of
from markscheme.reading.strict import dumps
from markscheme.records.store import store_files
from markscheme.replay.holdout import is_held_out
from markscheme.suite.cases import name_of
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.loading import is_date
from markscheme.suite.lock import relative_name

_SLUG = re.compile(r"\w[\w-]{0,79}")
_CHECK = """\
# To finish: put what a right answer must do in place of `true`, and grade the harm.

check {name} {grade}
  because {because}
  require true
  catches {trace}
"""


class Incident(NamedTuple):
    slug: str
    date: str
    grade: str = "fatal"
    because: str | None = None


class Added(NamedTuple):
    written: list[str]
    """What was written where, a line each."""
    to_do: list[str]


def add(suite: LoadedSuite, trace: Row, incident: Incident, reveal: bool = False) -> Added:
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
    obstacle = None if known is not None else _no_room_for_case(suite, trace, trace_path)
    is_new = known is None and not obstacle
    if is_new and incident.slug in (suite.cases or ()):
        raise fault(f"there is a case {incident.slug!r} already, with another input", "choose another --name")
    own = {name: value for name, value in trace.items() if name != "id"}
    trace = {"id": incident.slug, **own} if is_new else own if known is None else trace
    _create(trace_path, json.dumps(trace, indent=2, ensure_ascii=False) + "\n")
    _create(check_path, _check_text(incident, relative_name(trace_path, os.path.dirname(check_path))))
    added = Added([f"trace  {display_path(trace_path)}", f"check  {display_path(check_path)}"], [])
    if is_new:
        _add_case(suite, case_in(trace), added)
    elif obstacle:
        added.to_do.append(obstacle)
    else:
        added.written.insert(0, f"case   {known} was there already")
    if not is_loaded:
        added.to_do.append(f"list the new file under `checks` in {CONFIG}: until then, it is not loaded")
    added.to_do.append("finish the check: `grade prove` fails until it catches the trace")
    return added


def _vet(suite: LoadedSuite, incident: Incident) -> None:
    if not _SLUG.fullmatch(incident.slug):
        raise fault(f"{incident.slug!r} cannot name a file", "use up to 80 letters, digits and `-`: swapped-digits")
    if not is_date(incident.date):
        raise fault(f"{incident.date!r} is not a date", "write it as YYYY-MM-DD")
    if suite.lock and incident.date < suite.lock.through:
        raise fault(f"the criteria are locked through {suite.lock.through}", "leave out --date")
    taken = {getattr(placed.node, "name", None) for placed in suite.program.criteria.record}
    if (name := _check_name(incident)) in {*taken, CUT_OFF, UNREADABLE}:
        raise fault(f"the name {name!r} is taken", "choose another --name")


def _check_name(incident: Incident) -> str:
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


def _check_text(incident: Incident, trace: str) -> str:
    because = incident.because or f"it went wrong on {incident.date}"
    return _CHECK.format(
        name=dumps(_check_name(incident)), grade=incident.grade, because=dumps(because), trace=dumps(trace)
    )


def _create(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "x", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(text)
