"""Read a suite's store: of all the answers for a case, arm and repeat, choose the one to grade."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural
from markscheme.files.jsonl import Batch, jsonl_batches
from markscheme.files.text import read_error
from markscheme.model.answer import STORE_FORMAT, Answer, AnswerKey, Gap, Row, input_of
from markscheme.model.json_text import dumps
from markscheme.store.join import Joiner, ReadDiagnostics, Selection
from markscheme.store.ledger import owed_repeats
from markscheme.store.own_columns import with_own_columns
from markscheme.store.starter import STARTER_ID
from markscheme.suite.loaded import LoadedSuite

if TYPE_CHECKING:
    from markscheme.suite.requests import Request


class Note(Diagnostic):
    """A plain fact for the report. It travels among the warnings, and needs no action."""

    __slots__ = ()


class AnswersWarning(Diagnostic):
    """A warning that the graded answers may not be the ones that matter. The hook shows it even when all passes."""

    __slots__ = ()


def store_files(folder: str | None) -> list[str]:
    """The paths of a store's files, sorted. It is empty when the folder does not exist."""
    if not (folder and os.path.isdir(folder)):
        return []
    names = sorted(os.listdir(folder))
    return [os.path.join(folder, name) for name in names if name.endswith(".jsonl") and not name.startswith(".")]


class _StoreJoiner(Joiner):
    """A joiner for which an answer without a case is not an error."""

    orphans: list[str]

    def note_no_case(self, id: str, line: int) -> None:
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
                    read_diagnostics.first_time = _earliest_time(batch, read_diagnostics.first_time)
                    yield from joiner.answers(_check_lines(batch, path, read_diagnostics))
        except OSError as error:
            raise read_error(path, error) from None
        if ids := list(dict.fromkeys(joiner.orphans)):
            message = f"{plural(len(joiner.orphans), 'stored answer')} with no case, not graded: {', '.join(ids[:5])}"
            hint = "they count again if the case returns; to be rid of them, delete their lines from this file"
            read_diagnostics.warnings.append(Diagnostic(message, hint, path))


def _earliest_time(batch: Batch, so_far: str | None) -> str | None:
    """The oldest `time` so far. Every row counts, since a selection does not change which came first."""
    times = (row.get("time") for row in batch.rows if isinstance(row, dict))
    return min((time for time in (so_far, *times) if type(time) is str), default=None)


def chosen_answers(
    suite: LoadedSuite, paths: Sequence[str], selection: Selection, read_diagnostics: ReadDiagnostics
) -> list[Answer]:
    """The answer to grade for each case, arm and repeat.

    It is the fresh one, or else the newest, which is then noted as stale or unverified.
    """
    found = ReadDiagnostics()
    history: dict[AnswerKey, list[Answer]] = {}
    for answer in every_stored_answer(suite, paths, selection, found):
        history.setdefault(answer.key, []).append(answer)
    case_order = {id: index for index, id in enumerate(suite.cases or ())}

    def order(key: AnswerKey) -> tuple[str, int, int]:
        id, arm, repeat = key
        if not case_order:
            return arm, 0, 0  # with no cases file, each arm keeps the order of its lines
        return arm, case_order[id], repeat

    choices: dict[AnswerKey, _Choice] = {}
    surplus: Counter[str] = Counter()
    for key in sorted(history, key=order):
        choice = _choose(suite, history[key])
        arm = choice.answer.arm
        if choice.staleness and suite.requests.is_surplus(arm, choice.answer.repeat):
            surplus[arm] += 1
            continue
        choices[key] = choice
        if choice.staleness:
            found.stale.append(Gap(*key, choice.staleness))
        elif not choice.fresh:
            found.unverified[arm] = found.unverified.get(arm, 0) + 1
    gaps = (*_wanted_repeats(suite, history, selection), *found.unanswered)
    found.unanswered = list({gap.key: gap for gap in gaps if gap.key not in choices}.values())
    for arm, count in surplus.items():
        stale = plural(count, "stale answer")
        found.warnings.append(Note(f"set aside, as beyond `repeats` in grade.toml: {stale} in {arm}"))
    found.warnings += _changed_code_warnings(suite, choices.values())
    found.warnings += _set_aside_warnings(suite, choices.values())
    if count := sum(choice.was_sent_as_text for choice in choices.values()):
        message = f"for {plural(count, 'answer')}, the prompt was sent as one message, and is now a list of messages"
        hint = "they still count as fresh; to ask again, make any edit to the prompt's file"
        found.warnings.append(Diagnostic(message, hint, suite.label))
    read_diagnostics.merge(found)
    return [with_own_columns(choice.answer) for choice in choices.values()]


class _Choice(NamedTuple):
    """The answer chosen for one case, arm and repeat."""

    answer: Answer
    fresh: bool = False
    staleness: str = ""
    """Why it is stale. An answer that is neither fresh nor stale is unverified."""
    set_aside: Sequence[Answer] = ()
    """The earlier answers that could just as well have been chosen."""
    was_sent_as_text: bool = False
    """Whether the answer was given to one message of text, where today's request has a list of messages."""


def _choose(suite: LoadedSuite, answers: list[Answer]) -> _Choice:
    """Choose among the stored answers of one case, arm and repeat, by comparing each with today's request."""
    # Merging two branches' answers leaves their lines out of order.
    if all(type(answer.row.get("time")) is str for answer in answers):
        answers.sort(key=lambda answer: answer.row["time"])
    newest = answers[-1]
    arm = newest.arm
    stamped = [answer for answer in answers if type(answer.row.get("request")) is str]
    if not stamped:
        return _Choice(newest, set_aside=answers[:-1])
    is_listed = arm in suite.arms
    case_input = input_of(newest.case, is_answer=newest.case is newest.row)
    try:
        today = suite.requests.request(arm, case_input)
    except MarkschemeError:
        # An arm that was removed may have had a prompt of its own, and must not break the others.
        if is_listed or not suite.arms:
            raise
        return _Choice(newest, staleness="the prompt changed")
    if fresh := _answers_to(today, stamped, is_listed):
        return _Choice(fresh[-1], fresh=True, set_aside=fresh[:-1])
    as_text = suite.requests.text_request(arm, case_input)
    if as_text and (fresh := _answers_to(as_text, stamped, is_listed)):
        return _Choice(fresh[-1], fresh=True, set_aside=fresh[:-1], was_sent_as_text=True)
    if stamped[-1] is not newest:
        return _Choice(newest)
    changed = _changed_parts(newest.row, today.parts, is_listed)
    return _Choice(newest, staleness=f"the {' and '.join(changed) or 'request'} changed")


def _answers_to(request: Request, stamped: list[Answer], is_listed: bool) -> list[Answer]:
    """The answers that were given to this request, as far as the arm's config can tell."""
    fingerprint = request.fingerprint
    is_fully_known = is_listed and "model" in request.parts
    return [
        answer
        for answer in stamped
        if answer.row["request"] == fingerprint
        or not (is_fully_known or _changed_parts(answer.row, request.parts, is_listed))
    ]


def _changed_parts(row: Row, today: dict[str, str], is_listed: bool) -> list[str]:
    """The parts of the request that changed. Of an arm not in grade.toml, only the prompt is known."""
    then = row.get("request_parts")
    if type(then) is not dict:
        return ["request"]
    # An arm that names no model takes answers from any, and cannot know how they were asked for.
    is_from_elsewhere = "model" in then and "model" not in today
    parts = today
    if is_listed and not is_from_elsewhere:
        parts = {**today, **then}
    return [part for part in parts if then.get(part) != today.get(part)]


def _changed_code_warnings(suite: LoadedSuite, choices: Collection[_Choice]) -> Iterator[Diagnostic]:
    """A warning for each arm whose own code was edited after it gave fresh answers."""
    changed: dict[str, list[list[str]]] = {}
    for choice in choices:
        row = choice.answer.row
        if choice.fresh and type(then := row.get("code")) is dict:
            arm = str(row.get("via", choice.answer.arm))
            if files := [file for file, now in suite.requests.code(arm).items() if then.get(file, now) != now]:
                changed.setdefault(arm, []).append(files)
    for arm, each in changed.items():
        files = sorted(set().union(*each))
        message = f"{', '.join(files)} changed after the arm `{arm}` gave {plural(len(each), 'answer')}"
        hint = f"they still count as fresh; to make an edit stale them, give the arm depends_on = {dumps(files)}"
        yield AnswersWarning(message, hint, suite.label)


def _set_aside_warnings(suite: LoadedSuite, choices: Collection[_Choice]) -> Iterator[Diagnostic]:
    """For each arm, a warning about earlier answers with a fatal finding that the graded ones lack.

    Two branches that each asked the same thing leave such answers when they merge. Milder findings get a note.
    """
    ids: dict[tuple[str, bool], list[str]] = {}
    for choice in choices:
        if choice.set_aside and (grades := _hidden_grades(suite, choice)):
            ids.setdefault((choice.answer.arm, "fatal" in grades), []).append(choice.answer.id)
    for (arm, is_fatal), each in ids.items():
        names = list(dict.fromkeys(each))
        cases = f"{plural(len(names), 'case')} in {arm}: {', '.join(names[:5])}"
        if is_fatal:
            message = f"an earlier answer with a FATAL finding was set aside for a newer one, in {cases}"
            hint = "the same request can fail again; delete the newer line to grade the earlier, or set `repeats`"
            yield AnswersWarning(message, hint, suite.store or "")
        else:
            yield Note(f"an earlier answer with findings was set aside for a newer one, in {cases}")


def _hidden_grades(suite: LoadedSuite, choice: _Choice) -> set[str]:
    """The grades of the findings that only the answers which were set aside have."""

    def findings(answer: Answer) -> set[tuple[str, str]]:
        judgement = suite.program.judge(answer.row, with_own_columns(answer).case)
        return {(finding.check, finding.grade) for finding in judgement.findings}

    hidden = set().union(*map(findings, choice.set_aside)) - findings(choice.answer)
    return {grade for _, grade in hidden}


def _wanted_repeats(suite: LoadedSuite, history: dict[AnswerKey, list[Answer]], selection: Selection) -> Iterator[Gap]:
    """A gap for every repeat that should exist, including those that do."""
    answered = dict.fromkeys((id, arm) for id, arm, _ in history if arm in suite.arms)
    for id, arm in answered:
        if (repeats := suite.requests.repeats(arm)) > 1:
            yield from (Gap(id, arm, repeat) for repeat in range(repeats))
    for gap in owed_repeats(suite, {arm for _, arm in answered}, selection.ids):
        if (gap.id, gap.arm) not in answered:
            yield Gap(gap.id, gap.arm)
        yield gap


def _check_lines(batch: Batch, path: str, read_diagnostics: ReadDiagnostics) -> Batch:
    """The batch without a half-written last line, and with an error for each row of a newer format."""
    rows = list(batch.rows)
    if batch.ends_open and isinstance(rows[-1], Diagnostic) and not rows[-1].excerpt.startswith(">>>>>>>"):
        hint = "a run was stopped while it wrote; `grade run` asks for that answer again"
        read_diagnostics.warnings.append(
            Diagnostic("the last line is torn, and was left out", hint, path, batch.lines[-1])
        )
        rows.pop()
    for index, row in enumerate(rows):
        if isinstance(row, dict) and type(version := row.get("format")) is int and version > STORE_FORMAT:
            rows[index] = Diagnostic(
                f"this answer has format {version}", "upgrade markscheme", path, batch.lines[index]
            )
    return batch._replace(rows=rows)


def stored_rows(suite: LoadedSuite) -> Iterator[Row]:
    """Every readable row of the store, whether or not it is an answer to one of today's cases."""
    for path in store_files(suite.store):
        with open(suite.references.confine(path), "rb") as file:
            yield from (row for batch in jsonl_batches(file, path) for row in batch.rows if isinstance(row, dict))
