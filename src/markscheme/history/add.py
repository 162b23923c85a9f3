"""`grade add`: turn a failure into a case, a trace, and a dated file with a check to finish."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any, NamedTuple

from markscheme.conversation.messages import is_conversation
from markscheme.conversation.transcripts import as_answer
from markscheme.diagnostics import MarkschemeError, did_you_mean, display_path, user_error
from markscheme.engine.criteria import CUT_OFF, UNREADABLE
from markscheme.files.atomic import all_or_nothing, append_text
from markscheme.files.detect import START_BYTES, detect_format
from markscheme.files.documents import json_error
from markscheme.files.text import decode, read_bytes, wide_encoding
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.model.answer import Row, case_of, input_of, is_stored, nest
from markscheme.model.conversation import UNREADABLE_HINT, UnreadableMessage
from markscheme.model.fields import LABEL_FIELDS, REPLY_FIELDS, STORE_FIELDS
from markscheme.model.json_text import dumps, loads
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.reader import store_files
from markscheme.store.responses import reply_of
from markscheme.suite.cases import name_as_text
from markscheme.suite.check_files import is_date
from markscheme.suite.holdout import is_held_out
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.lock import relative_name

_MAX_CHOICES = 8
_SLUG = re.compile(r"\w[\w-]{0,79}")
_CHECK_TEMPLATE = """\
# To finish: put what a right answer must do in place of `true`, and grade the harm.

check {name} {grade}
  because {because}
  require true
  catches {trace}
"""


class AddOptions(NamedTuple):
    """The flags of `grade add`. `slug` names the new files, the case and the check."""

    slug: str
    date: str
    grade: str = "fatal"
    because: str | None = None


class AddResult(NamedTuple):
    """What `grade add` wrote, and what the user must still do."""

    written: list[str]
    """What was written where, a line each."""
    to_do: list[str]


def _case_in(trace: Row) -> Row:
    """Return the case that a trace carries, without the fields that label or store its answer."""
    left_out = LABEL_FIELDS
    if is_stored(trace):
        left_out += STORE_FIELDS
    return {name: value for name, value in case_of(trace).items() if name not in left_out}


def _build_trace(row: Row, case: Row) -> Row:
    """Return one object that holds both an answer and its case."""
    trace = _case_in(case)
    if case and case is not row:
        # A flat case's own `time` or `cost` would be taken for the answer's, so its input is spelled out.
        trace["input"] = input_of(case)
    return trace | {name: row[name] for name in (*REPLY_FIELDS, "messages") if name in row and name != "error"}


def read_failure(suite: LoadedSuite, source: str, sources: GradingOptions, repeat: int | None) -> Row:
    """Return the trace of a failure. `source` is a file, `-` for standard input, or an id in `sources`."""
    if source == "-" and not sources.answers:
        return _parse_failure(decode(sys.stdin.buffer.read(), "standard input"), "standard input")
    if os.path.exists(source) and not (os.path.isdir(source) or sources.answers):
        return _parse_failure(decode(read_bytes(source), source), source)
    found = each_answer(
        suite, sources._replace(selection=Selection(sources.selection.arms, (source,))), ReadDiagnostics()
    )
    answers = [answer for answer in found if repeat in (None, answer.repeat)]
    if not answers and sources.answers:
        raise user_error(f"there is no answer with the id {source!r}", "check the id and --arm", sources.answers[0])
    if not answers:
        hint = did_you_mean(source, set(suite.cases or ()) - {source}, "give a file, `-` for standard input, or an id")
        raise user_error(f"{source!r} is neither a file nor the id of a stored answer", hint)
    if len(answers) > 1:
        has_repeats = any(answer.repeat for answer in answers)
        choices = []
        for answer in answers[:_MAX_CHOICES]:
            choices.append(f"--arm {answer.arm}")
            if has_repeats:
                choices[-1] += f" --repeat {answer.repeat}"
        raise user_error(f"{source!r} has {len(answers)} stored answers", f"choose one: {', '.join(choices)}")
    (answer,) = answers
    return {**_build_trace(answer.row, answer.case), "id": source}


def _parse_failure(text: str, path: str) -> Row:
    """Return the trace in `text`: a stored answer, a conversation, a provider's response or a model's raw text."""
    if not text.strip():
        raise user_error("there is nothing here", 'for a blank answer, give {"input": …, "output": ""}', path)
    if row := _parse_stored_answer(text) or _parse_transcript(text, path):
        return _build_trace(row, row)
    lines = [line for line in text.split("\n") if line.strip()]
    value = _json_or_none(text)
    rows = []
    if type(value) is list:
        rows = value
    elif _parse_stored_answer(lines[0]) or _is_transcript(_json_or_none(lines[0])):
        rows = [_json_or_none(line) for line in lines]
    if rows and all(type(row) is dict and ("output" in row or _is_transcript(row)) for row in rows):
        if len(rows) > 1:
            hint = f"add one at a time, such as: tail -n 1 {path} | grade add - --name NAME"
            raise user_error(f"there are {len(rows):,} answers here", hint, path)
        row = _parse_transcript(dumps(rows[0]), path) or rows[0]
        return _build_trace(row, row)
    _reject_damaged_trace(text, path)
    reply = reply_of(value)
    if reply and not reply.error:
        return _build_trace(reply.row(), {})
    return {"output": text}


def _reject_damaged_trace(text: str, path: str) -> None:
    """Raise MarkschemeError for a trace with broken JSON, which would otherwise pass for raw text."""
    if all(re.search(rf'"{field}"\s*:', text) for field in ("input", "output")):
        try:
            loads(text)
        except ValueError as error:
            hint = 'fix it; or if this is the raw answer, give it as the string in {"input": …, "output": …}'
            raise MarkschemeError(json_error(error, text, path)._replace(excerpt="", hint=hint)) from None


def _parse_stored_answer(text: str) -> Row | None:
    value = _json_or_none(text)
    if type(value) is not dict or reply_of(value):
        return None
    # A model's own JSON may well have `steps`.
    if "output" in value or ("input" in value and value.keys() & {"steps", "tool_calls"} and not _is_transcript(value)):
        return value
    return None


def _is_transcript(value: Any) -> bool:
    return type(value) is dict and "output" not in value and is_conversation(value.get("messages"))


def _parse_transcript(text: str, path: str) -> Row | None:
    """Return the answer in a conversation, given as a row with `messages` or as a bare list of them."""
    value = _json_or_none(text)
    if not (_is_transcript(value) or (type(value) is list and is_conversation(value))):
        return None
    try:
        row: Row = as_answer(value)
    except UnreadableMessage as error:
        raise user_error(f"this conversation cannot be read: {error}", UNREADABLE_HINT, path) from None
    if "output" not in row:
        raise user_error("this conversation ends before the model's reply", "add the reply that was wrong", path)
    return row


def _json_or_none(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return None


def add_failure(suite: LoadedSuite, trace: Row, options: AddOptions, sources: GradingOptions) -> AddResult:
    """Write the trace and an unfinished check, and add the case if it is new. No file is overwritten."""
    assert suite.layout
    _validate(suite, options)
    known = _find_known_case(suite, trace)
    if known is not None:
        trace = {**_build_trace({}, (suite.cases or {})[known]), **trace, "id": known}
    if not sources.reveal and is_held_out(suite, trace, trace):
        hint = "a check written for it ends its use as a test; if you mean to, add --reveal"
        raise user_error("this case is held out, and its trace would show it", hint)
    trace_path = os.path.join(suite.layout.path("traces"), f"{options.slug}.json")
    check_path, is_loaded = _check_path(suite, f"{options.date}-{options.slug}{CHECKS}")
    for path in (trace_path, check_path):
        if os.path.lexists(suite.references.confine(path)):
            raise user_error("this file exists, and is never overwritten", "choose another --name", path)
    not_added = None
    if known is None:
        not_added = _why_no_case_is_added(suite, trace, trace_path, bool(sources.answers))
    is_new = known is None and not not_added
    if is_new and options.slug in (suite.cases or ()):
        raise user_error(f"there is a case {options.slug!r} already, with another input", "choose another --name")
    if known is None:
        trace = {name: value for name, value in trace.items() if name != "id"}
    if is_new:
        trace = {"id": options.slug, **trace}
    cases_path = suite.cases_file or suite.layout.path("cases.jsonl")
    texts = {
        trace_path: json.dumps(trace, indent=2, ensure_ascii=False) + "\n",
        check_path: _check_text(options, relative_name(trace_path, os.path.dirname(check_path))),
    }
    if is_new:
        texts[cases_path] = dumps(_case_in(trace)) + "\n"
    with all_or_nothing(texts):
        for path, text in texts.items():
            append_text(path, text)
    added = AddResult([f"trace  {display_path(trace_path)}", f"check  {display_path(check_path)}"], [])
    if is_new:
        _report_new_case(suite, _case_in(trace), cases_path, added)
    elif not_added:
        added.to_do.append(not_added)
    else:
        added.written.insert(0, f"case   {known} was there already")
    if not is_loaded:
        added.to_do.append(f"list the new file under `checks` in {CONFIG}: until then, it is not loaded")
    added.to_do.append("finish the check: `grade prove` fails until it catches the trace")
    return added


def _validate(suite: LoadedSuite, options: AddOptions) -> None:
    if not _SLUG.fullmatch(options.slug):
        raise user_error(f"{options.slug!r} cannot name a file", "use up to 80 letters, digits and `-`: swapped-digits")
    if not is_date(options.date):
        raise user_error(f"{options.date!r} is not a date", "write it as YYYY-MM-DD")
    if suite.lock and options.date < suite.lock.through:
        raise user_error(f"the criteria are locked through {suite.lock.through}", "leave out --date")
    taken = {getattr(statement.node, "name", None) for statement in suite.program.criteria.record}
    if (name := _check_name(options)) in {*taken, CUT_OFF, UNREADABLE}:
        raise user_error(f"the name {name!r} is taken", "choose another --name")


def _check_name(options: AddOptions) -> str:
    return options.slug.replace("-", " ").strip()


def _find_known_case(suite: LoadedSuite, trace: Row) -> str | None:
    """Return the id of the case that the trace names, or that has its input."""
    cases, id, input = suite.cases or {}, name_as_text(trace.get("id")), input_of(_case_in(trace))
    if id in cases and input in ({}, input_of(cases[id])):
        return id
    return next((id for id, case in cases.items() if input != {} and input_of(case) == input), None)


def _why_no_case_is_added(suite: LoadedSuite, trace: Row, trace_path: str, has_other_answers: bool) -> str | None:
    """Return why the trace's case cannot be added and what to do, or None if it can."""
    path, shown = suite.cases_file, display_path(trace_path)
    if input_of(_case_in(trace)) == {}:
        return f"no case was added, as the answer came with no input (see --input): put `input` in {shown}, and add one"
    if path is None:
        if has_other_answers or store_files(suite.store):
            return "no case was added: the stored answers carry their own, and a cases file would leave them out"
        return None
    if _is_plain_jsonl(path, len(suite.cases or ())):
        return None
    return f"add the case to {display_path(path)} yourself, as only JSONL is appended to: {shown} has its fields"


def _is_plain_jsonl(path: str, cases: int) -> bool:
    """Whether the file has one case on each line, so that a line can be appended."""
    data = read_bytes(path)
    is_jsonl = path.lower().endswith((".jsonl", ".ndjson")) and detect_format(data[:START_BYTES], path) == "lines"
    return is_jsonl and not wide_encoding(data) and sum(bool(line.strip()) for line in data.split(b"\n")) == cases


def _report_new_case(suite: LoadedSuite, case: Row, path: str, added: AddResult) -> None:
    added.written.insert(0, f"case   {case['id']} in {display_path(path)}")
    if "expected" not in nest(case) and any("expected" in nest(other) for other in (suite.cases or {}).values()):
        added.to_do.append("give the case and the trace their `expected`, as other cases have one")


def _check_path(suite: LoadedSuite, name: str) -> tuple[str, bool]:
    """Return where the new check file goes, and whether the suite will load it there."""
    assert suite.layout
    listed = [suite.resolve(path) for path in (suite.config and suite.config.checks) or ()]
    if folders := list(filter(os.path.isdir, listed)):
        return os.path.join(folders[-1], name), True
    return suite.layout.path(name), not listed


def _check_text(options: AddOptions, trace: str) -> str:
    because = options.because or f"it went wrong on {options.date}"
    return _CHECK_TEMPLATE.format(
        name=dumps(_check_name(options)), grade=options.grade, because=dumps(because), trace=dumps(trace)
    )
