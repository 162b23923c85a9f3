"""Read a suite's store: of all the answers for a case, arm and repeat, choose the one to grade."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural
from markscheme.extraction.strict import dumps
from markscheme.files.jsonl import Batch, jsonl_batches
from markscheme.files.text import unreadable
from markscheme.model.answer import Answer, AnswerKey, Gap, Row, input_of
from markscheme.store.join import Joiner, ReadDiagnostics, Selection
from markscheme.store.ledger import owed_repeats
from markscheme.store.starter import STARTER_ID
from markscheme.suite.loaded import LoadedSuite

STORE_FORMAT = 1


class Note(Diagnostic):
    """Among the warnings, a plain fact that needs no mending."""

    __slots__ = ()


def store_files(folder: str | None) -> list[str]:
    names = sorted(os.listdir(folder)) if folder and os.path.isdir(folder) else []
    return [os.path.join(folder or "", name) for name in names if name.endswith(".jsonl") and name[0] != "."]


class _StoreJoiner(Joiner):
    orphans: list[str]

    def no_case(self, id: str, line: int) -> None:
        # The store is append-only, so removing a case must not be an error for ever.
        if id != STARTER_ID:
            self.orphans.append(id)


def every_stored_answer(
    suite: LoadedSuite, paths: Sequence[str], selection: Selection, read_diagnostics: ReadDiagnostics
) -> Iterator[Answer]:
    """All the store's answers, old ones too, in the files' order."""
    for path in paths:
        joiner = _StoreJoiner(suite, selection, read_diagnostics, path, os.path.basename(path).removesuffix(".jsonl"))
        joiner.orphans = []
        try:
            with open(suite.references.confine(path), "rb") as file:
                for batch in jsonl_batches(file, path):
                    read_diagnostics.first_time = _earliest(batch, read_diagnostics.first_time)
                    yield from joiner.answers(_vetted(batch, path, read_diagnostics))
        except OSError as error:
            raise unreadable(path, error) from None
        if ids := list(dict.fromkeys(joiner.orphans)):
            message = f"{plural(len(joiner.orphans), 'stored answer')} with no case, not graded: {', '.join(ids[:5])}"
            hint = "they count again if the case returns; to be rid of them, delete their lines from this file"
            read_diagnostics.warnings.append(Diagnostic(message, hint, path))


def _earliest(batch: Batch, so_far: str | None) -> str | None:
    """Of every row, since a selection does not change when the first answer was seen."""
    times = (row.get("time") for row in batch.rows if isinstance(row, dict))
    return min((time for time in (so_far, *times) if type(time) is str), default=None)


def chosen_answers(
    suite: LoadedSuite, paths: Sequence[str], selection: Selection, read_diagnostics: ReadDiagnostics
) -> list[Answer]:
    """The fresh answer for each key, or else the newest, which is noted as stale or unverified."""
    own = ReadDiagnostics()
    history: dict[AnswerKey, list[Answer]] = {}
    for answer in every_stored_answer(suite, paths, selection, own):
        history.setdefault(answer[:3], []).append(answer)
    order = {id: at for at, id in enumerate(suite.cases or ())}
    keys = sorted(history, key=lambda key: (key[1], order.get(key[0], 0), key[2] if order else 0))
    choices = {key: _choose(suite, history[key]) for key in keys}
    aside = [key for key, choice in choices.items() if choice.staleness and suite.requests.is_surplus(*key[1:])]
    for key in aside:
        del choices[key]
    for key, choice in choices.items():
        if choice.staleness:
            own.stale.append(Gap(*key, choice.staleness))
        elif not choice.fresh:
            own.unverified[key[1]] = own.unverified.get(key[1], 0) + 1
    gaps = (*_missing_repeats(suite, history, selection), *own.unanswered)
    own.unanswered = list({gap[:3]: gap for gap in gaps if gap[:3] not in choices}.values())
    own.warnings += (*_set_aside(aside), *_changed_code(suite, choices.values()))
    read_diagnostics.merge(own)
    return [choice.answer for choice in choices.values()]


class _Choice(NamedTuple):
    answer: Answer
    fresh: bool = False
    staleness: str = ""


def _choose(suite: LoadedSuite, answers: list[Answer]) -> _Choice:
    # Merging two branches' answers leaves their lines out of order.
    if all(type(answer[3].get("time")) is str for answer in answers):
        answers.sort(key=lambda answer: answer[3]["time"])
    _, arm, _, row, case = newest = answers[-1]
    stamped = [answer for answer in answers if type(answer[3].get("request")) is str]
    if not stamped:
        return _Choice(newest)
    is_listed = arm in suite.arms
    try:
        today = suite.requests.request(arm, input_of(case, is_answer=case is row))
    except MarkschemeError:
        # An arm that was removed may have had a prompt of its own, and must not break the others.
        if is_listed or not suite.arms:
            raise
        return _Choice(newest, staleness="the prompt changed")
    fingerprint = today.fingerprint
    names_no_model = is_listed and "model" not in today.parts

    def changes(row: Row) -> list[str]:
        # An arm that names no model takes answers from any, and cannot know how they were asked for.
        is_foreign = names_no_model and type(then := row.get("request_parts")) is dict and "model" in then
        return _changes(row, today.parts, is_listed and not is_foreign)

    for answer in reversed(stamped):
        if answer[3]["request"] == fingerprint or ((names_no_model or not is_listed) and not changes(answer[3])):
            return _Choice(answer, fresh=True)
    if stamped[-1] is not newest:
        return _Choice(newest)
    return _Choice(newest, staleness=f"the {' and '.join(changes(row)) or 'request'} changed")


def _changes(row: Row, today: dict[str, str], is_listed: bool) -> list[str]:
    """Of an arm that grade.toml does not list, only the prompt is known."""
    then = row.get("request_parts")
    if type(then) is not dict:
        return ["request"]
    return [part for part in ({**today, **then} if is_listed else today) if then.get(part) != today.get(part)]


def _set_aside(keys: Sequence[AnswerKey]) -> Iterator[Note]:
    for arm in dict.fromkeys(key[1] for key in keys):
        count = plural(sum(key[1] == arm for key in keys), "stale answer")
        yield Note(f"set aside, as beyond `repeats` in grade.toml: {count} in {arm}")


def _changed_code(suite: LoadedSuite, choices: Collection[_Choice]) -> Iterator[Diagnostic]:
    changed: dict[str, list[list[str]]] = {}
    for (_, arm, _, row, _), is_fresh, _ in choices:
        if is_fresh and type(then := row.get("code")) is dict:
            arm = str(row.get("via", arm))
            if files := [file for file, now in suite.requests.code(arm).items() if then.get(file, now) != now]:
                changed.setdefault(arm, []).append(files)
    for arm, each in changed.items():
        files = sorted(set().union(*each))
        message = f"{', '.join(files)} changed after the arm `{arm}` gave {plural(len(each), 'answer')}"
        hint = f"they still count as fresh; to make an edit stale them, give the arm depends_on = {dumps(files)}"
        yield Diagnostic(message, hint, suite.label)


def _missing_repeats(suite: LoadedSuite, history: dict[AnswerKey, list[Answer]], selection: Selection) -> Iterator[Gap]:
    answered = dict.fromkeys(key[:2] for key in history if key[1] in suite.arms)
    for id, arm in answered:
        if (repeats := suite.requests.repeats(arm)) > 1:
            yield from (Gap(id, arm, repeat) for repeat in range(repeats))
    for gap in owed_repeats(suite, {arm for _, arm in answered}, selection.ids):
        yield from (gap,) if gap[:2] in answered else (Gap(gap.id, gap.arm), gap)


def _vetted(batch: Batch, path: str, read_diagnostics: ReadDiagnostics) -> Batch:
    rows = list(batch.rows)
    if batch.ends_open and isinstance(rows[-1], Diagnostic) and not rows[-1].excerpt.startswith(">>>>>>>"):
        hint = "a run was stopped while it wrote; `grade run` asks for that answer again"
        read_diagnostics.warnings.append(
            Diagnostic("the last line is torn, and was left out", hint, path, batch.lines[-1])
        )
        rows.pop()
    for at, row in enumerate(rows):
        if isinstance(row, dict) and type(version := row.get("format")) is int and version > STORE_FORMAT:
            rows[at] = Diagnostic(f"this answer has format {version}", "upgrade markscheme", path, batch.lines[at])
    return batch._replace(rows=rows)


def stored_rows(suite: LoadedSuite) -> Iterator[Row]:
    """Every readable row of the store, whether or not it is an answer to one of today's cases."""
    for path in store_files(suite.store):
        with open(suite.references.confine(path), "rb") as file:
            yield from (row for batch in jsonl_batches(file, path) for row in batch.rows if isinstance(row, dict))
