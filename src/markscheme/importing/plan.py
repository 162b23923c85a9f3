"""Work out what an import would add. Nothing is written here."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.extraction.strict import loads
from markscheme.files.jsonl import Batch
from markscheme.model.answer import Gap, Row, case_of, input_of, nest, raw_of
from markscheme.store.join import Joiner, ReadDiagnostics, Selection
from markscheme.store.reader import chosen_answers, every_stored_answer, store_files
from markscheme.store.sources import batches_of, sources_at
from markscheme.store.starter import is_starter
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite


def difference(row: Row, case: Row, prompt: str | None) -> str | None:
    """The name of what differs. A file that does not carry the input differs in nothing."""
    theirs, ours = input_of(row, is_answer=True), input_of(case)
    if theirs in (None, "", {}) or _same(theirs, ours) or _same(theirs, prompt):
        return None
    if type(theirs) is dict and type(ours) is dict and (shared := [name for name in ours if name in theirs]):
        return next((f"input.{name}" for name in shared if not _same(theirs[name], ours[name])), None)
    if "input" not in nest(row):
        return None
    return None if _same(_sole_value(theirs), _sole_value(ours)) else "input"


def _sole_value(given: Any) -> Any:
    return next(iter(given.values())) if type(given) is dict and len(given) == 1 else given


def _same(one: Any, other: Any) -> bool:
    """A table holds as text what JSON holds as a number or a list."""
    if type(one) is dict and type(other) is dict:
        return one.keys() == other.keys() and all(_same(one[name], other[name]) for name in one)
    if (type(one) is str) != (type(other) is str):
        text, value = (one, other) if type(one) is str else (other, one)
        try:
            return bool(loads(text) == value)
        except ValueError:
            pass
    return raw_of(one).replace("\r\n", "\n").strip() == raw_of(other).replace("\r\n", "\n").strip()


_ANSWER_FIELDS = ("model", "output", "error", "tool_calls", "steps", "finish", "refusal", "usage", "cost", "seconds")
_STAMP_FIELDS = ("request", "request_parts", "time")
_LABELS = ("id", "arm", "repeat")


class ImportOptions(NamedTuple):
    arm: str | None = None
    add_cases: bool = False
    again: bool = False
    """An answer that equals a stale one was given anew."""
    ignore_input: bool = False


class Found(NamedTuple):
    id: str
    arm: str
    repeat: int
    row: Row

    @property
    def is_error(self) -> bool:
        return bool(self.row.get("error")) and self.row.get("output") in (None, "") and not self.row.get("tool_calls")


class _Collector(Joiner):
    """Keeps errors too, so that their cases stay unanswered and do not vanish."""

    _errors: list[Found]

    def in_order(self, batch: Batch) -> list[Found]:
        """Answers and errors, as the file has them."""
        self._errors, self._rows = [], batch.rows
        answers = [Found(*answer[:4]) for answer in self.answers(batch)]
        places = {id(row): place for place, row in enumerate(self._rows)}
        return sorted([*answers, *self._errors], key=lambda found: places[id(found.row)])

    def failed(self, row: Row, gap: Gap) -> None:
        self._errors.append(Found(*gap[:3], row))

    def _in_our_terms(self, batch: Batch) -> Batch:
        batch = super()._in_our_terms(batch)
        self._rows = batch.rows
        return batch


class Plan:
    def __init__(self, suite: LoadedSuite, path: str, wishes: ImportOptions) -> None:
        self.suite, self.path, self.wishes = suite, path, wishes
        self.read_diagnostics = ReadDiagnostics()
        self.rows: list[Row] = []
        self.new_cases: dict[str, Row] = {}
        self.counts: Counter[str] = Counter()
        """New `answers` and `errors`, those `replacing` others, those `known` already, and of these the `stale`."""
        self.arms_left_out: list[str] = []
        found = _with_own_repeats(self._under_their_arms(self._read()))
        self.arms = list(dict.fromkeys(answer.arm for answer in found))
        self._store = _Stored(suite)
        # A first cases file would cut off the stored answers that are their own cases.
        self._makes_cases = suite.cases is not None or not self._store.own_cases
        self._has_own_cases = not all(map(is_starter, (suite.cases or {}).values())) or suite.cases == {}
        self.ids = {answer.id for answer in found}
        for answer in found:
            self._consider(answer)

    def _read(self) -> list[Found]:
        found: list[Found] = []
        for source in sources_at(self.path, self.suite):
            joiner = _Collector(self.suite, Selection(), self.read_diagnostics, source.path)
            joiner.cases = None  # they are joined later, since the file may bring its own
            try:
                for batch in batches_of(source, self.suite):
                    found += joiner.in_order(batch)
            except MarkschemeError as error:
                for diagnostic in error.diagnostics:
                    self.read_diagnostics.fault(diagnostic)
        if not found and not self.read_diagnostics.faults:
            raise fault("there are no answers here to import", "check the path", self.path)
        return found

    def _under_their_arms(self, found: list[Found]) -> list[Found]:
        name, arms = self.wishes.arm, sorted({answer.arm for answer in found})
        if name is None:
            return found
        # Arms that answered the same case are rivals. Others may be one model under two names.
        answered = {answer[:2] for answer in found if not answer.is_error}
        if len(answered) == len({id for id, _ in answered}):
            return [answer._replace(arm=name) for answer in found]
        if name not in arms:
            hint = "leave out --arm to keep them apart under these names, or name one of them to import it alone"
            raise fault(f"this file holds the answers of several arms: {', '.join(arms[:10])}", hint, self.path)
        self.arms_left_out = [arm for arm in arms if arm != name]
        return [answer for answer in found if answer.arm == name]

    def _consider(self, answer: Found) -> None:
        if answer.is_error and (answer[:3] in self._store.keys or answer[:3] in self._store.failed):
            return
        twin_is_stale = None if answer.is_error else self._store.take_twin(answer)
        if twin_is_stale is not None and not (twin_is_stale and self.wishes.again and not _is_stamped(answer.row)):
            self.counts.update(known=1, stale=twin_is_stale)
            return
        carried = _carried_case(answer)
        case = self._case_for(answer.id, carried)
        if case is None or (stamp := self._stamp(answer, case)) is None:
            return
        row = {"id": answer.id, "arm": answer.arm, "repeat": answer.repeat}
        row |= {name: answer.row[name] for name in _ANSWER_FIELDS if name in answer.row}
        if self.suite.cases is None and not (self._makes_cases and len(case) > 1):
            row = {**case, "input": input_of(case), **row}
        elif answer.id not in (self.suite.cases or ()):
            self.new_cases[answer.id] = case
        others = {name: value for name, value in _extras(answer.row).items() if case.get(name) != value}
        origin = {"file": os.path.basename(os.path.abspath(self.path)), **({"fields": others} if others else {})}
        self.rows.append({**row, **stamp, "imported": origin})
        self.counts["errors" if answer.is_error else "answers"] += 1
        self.counts["replacing"] += answer[:3] in self._store.keys

    def _case_for(self, id: str, carried: Row) -> Row | None:
        if self.suite.cases is None:
            return self.new_cases.get(id) or self._store.own_cases.get(id) or carried
        if case := self.suite.cases.get(id) or self.new_cases.get(id):
            return case
        if (self.wishes.add_cases or not self._has_own_cases) and len(carried) > 1:
            return carried
        hint = "add the case" + (", or take it from this file with --add-cases" if len(carried) > 1 else "")
        hint += "; if another column holds the ids, name it: --map id=COLUMN"
        self.read_diagnostics.fault(Diagnostic(f"answer {id!r} has no case, and was not imported", hint, self.path))
        return None

    def _stamp(self, answer: Found, case: Row) -> Row | None:
        if _is_stamped(answer.row):
            return {name: answer.row[name] for name in _STAMP_FIELDS if name in answer.row}
        try:
            request = self.suite.requests.request(answer.arm, input_of(case))
        except MarkschemeError as error:
            if self._has_own_cases:
                raise
            hint = "the suite has no cases, so the file must carry what the prompt reads: --map input.NAME=COLUMN"
            raise MarkschemeError(error.diagnostics[0]._replace(hint=hint)) from None
        if not self.wishes.ignore_input and (differing := difference(answer.row, case, request.prompt)):
            message = f"answer {answer.id!r} was given to another `{differing}` than its case has, and was not imported"
            hint = "check the ids; if the file's input is the same one in other words, add --ignore-input"
            self.read_diagnostics.fault(Diagnostic(message, hint, self.path))
            return None
        return request.stamp()


class _Stored:
    """What the store holds already. An answer is known by its content, whatever prompt it was stamped with."""

    def __init__(self, suite: LoadedSuite) -> None:
        paths, read_diagnostics = store_files(suite.store), ReadDiagnostics()
        answers = list(every_stored_answer(suite, paths, Selection(), unchosen := ReadDiagnostics()))
        self.failed = {gap[:3] for gap in unchosen.unanswered}
        self.twins = Counter(_content(Found(*answer[:4])) for answer in answers)
        self.own_cases = {answer[0]: _carried_case(Found(*answer[:4])) for answer in answers if suite.cases is None}
        self.keys = {answer[:3] for answer in chosen_answers(suite, paths, Selection(), read_diagnostics)}
        self.stale = {gap[:3] for gap in read_diagnostics.stale}

    def take_twin(self, answer: Found) -> bool | None:
        """Whether the stored answer that equals this one is stale, or None if there is none left."""
        content = _content(answer)
        if not self.twins[content]:
            return None
        self.twins[content] -= 1
        return answer[:3] in self.stale


def _content(answer: Found) -> str:
    return digest([answer.id, answer.arm, raw_of(answer.row.get("output")), answer.row.get("tool_calls") or None])


def _with_own_repeats(found: list[Found]) -> list[Found]:
    """The store grades one answer for each repeat, so a second one under the same number takes the next free one."""
    highest: dict[tuple[str, str], int] = {}
    for answer in found:
        highest[answer.id, answer.arm] = max(answer.repeat, highest.get((answer.id, answer.arm), 0))
    taken: set[tuple[str, str, int]] = set()
    numbered = []
    for answer in found:
        if answer.is_error:
            numbered.append(answer)
            continue
        if answer[:3] in taken and not _is_stamped(answer.row):
            highest[answer.id, answer.arm] += 1
            answer = answer._replace(repeat=highest[answer.id, answer.arm])
        taken.add(answer[:3])
        numbered.append(answer)
    errors = {answer[:3]: answer for answer in numbered if answer.is_error and answer[:3] not in taken}
    return [answer for answer in numbered if not answer.is_error or errors.get(answer[:3]) is answer]


def _is_stamped(row: Row) -> bool:
    """A row of another store knows which prompt it answered."""
    return type(row.get("request")) is str and type(row.get("request_parts")) is dict


def _extras(row: Row) -> Row:
    ours = (*_LABELS, *_ANSWER_FIELDS, *((*_STAMP_FIELDS, "format", "imported") if _is_stamped(row) else ()))
    return nest({name: value for name, value in row.items() if name not in ours})


def _carried_case(answer: Found) -> Row:
    given = answer.row.get("id")
    return {"id": answer.id if given in (None, "") else given, **case_of(_extras(answer.row))}
