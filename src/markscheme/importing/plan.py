"""Work out what an import would add. Nothing is written here."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, NamedTuple

from markscheme.conversation.messages import is_conversation, user_text
from markscheme.conversation.search import CALL_COLUMNS
from markscheme.conversation.turns import messages_of
from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, user_error
from markscheme.files.jsonl import Batch
from markscheme.model.answer import Answer, AnswerKey, Gap, Row, case_of, finish_of, input_of, is_stamped, nest, raw_of
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.fields import CASE_FIELDS, LABEL_FIELDS, REPLY_FIELDS, RESPONSE_FIELDS, STAMP_FIELDS
from markscheme.model.finish import BROKE_OFF
from markscheme.store.candidates import Candidates
from markscheme.store.choice import chosen_answers
from markscheme.store.inputs import find_difference, is_same
from markscheme.store.join import Joiner, ReadDiagnostics, Selection
from markscheme.store.own_columns import differing_columns
from markscheme.store.reader import store_files, stored_batches
from markscheme.store.sources import batches_of, find_unread_subfolders, sources_at, with_shared_traces
from markscheme.store.starter import is_starter
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite

_COPIED_FIELDS = ("model", *REPLY_FIELDS, "refusal", *CALL_COLUMNS)


class ImportOptions(NamedTuple):
    """The flags of `grade import`."""

    arm: str | None = None
    add_cases: bool = False
    again: bool = False
    """Import an answer that equals a stale one, since today's prompt gave it again."""
    ignore_input: bool = False


def _is_failed_call(answer: Answer) -> bool:
    """Whether the row holds an error in place of an answer."""
    row = answer.row
    if finish_of(row) == BROKE_OFF:
        return True
    return bool(row.get("error")) and row.get("output") in (None, "") and not row.get("tool_calls")


class _Collector(Joiner):
    """A joiner that also returns failed calls, so that their cases are imported as unanswered."""

    _errors: list[Answer]

    def in_order(self, batch: Batch) -> list[Answer]:
        """Answers and errors, as the file has them."""
        self._errors, self._rows = [], batch.rows
        answers = list(self.answers(batch))
        places = {id(row): place for place, row in enumerate(self._rows)}
        return sorted([*answers, *self._errors], key=lambda found: places[id(found.row)])

    def note_failed_call(self, row: Row, gap: Gap) -> None:
        self._errors.append(Answer(*gap.key, row, row))

    def _map_and_parse(self, batch: Batch) -> Batch:
        batch = super()._map_and_parse(batch)
        self._rows = batch.rows
        return batch


class Plan:
    """The rows and cases that importing a file would add, and the errors about what it would refuse."""

    def __init__(self, suite: LoadedSuite, path: str, options: ImportOptions) -> None:
        self.suite, self.path, self.options = suite, path, options
        self.read_diagnostics = ReadDiagnostics()
        self.rows: list[Row] = []
        self.new_cases: dict[str, Row] = {}
        self.counts: Counter[str] = Counter()
        """How many `answers` and `errors` are new, and how many of those are `replacing` stored ones; how many are
        `known` to the store already, and how many of those are `stale`."""
        self.arms_left_out: list[str] = []
        self._promptfoo_ids: set[str] = set()
        found = _renumber_repeats(self._apply_arm_option(self._read()))
        self.arms = list(dict.fromkeys(answer.arm for answer in found))
        self._store = _Stored(suite, found)
        # A first cases file would cut off the stored answers that are their own cases.
        carries_cases = any(len(_carried_case(answer)) > 1 for answer in found)
        self._uses_cases = suite.cases is not None or (carries_cases and not self._store.own_cases)
        self._has_own_cases = not all(map(is_starter, (suite.cases or {}).values())) or suite.cases == {}
        self.ids = {answer.id for answer in found}
        self._overruled: Counter[str] = Counter()
        for answer in found:
            self._add(answer)
        for name, count in self._overruled.items():
            message = f"`{name}` differs from the case's in {plural(count, 'answer')}, and checks read the case's"
            hint = "to grade by the file's values, import it into a suite with no cases"
            self.read_diagnostics.warn(Diagnostic(message, hint, path))

    def _read(self) -> list[Answer]:
        found: list[Answer] = []
        for warning in find_unread_subfolders([self.path]):
            self.read_diagnostics.warn(warning)
        for source in with_shared_traces(sources_at(self.path, self.suite), self.suite):
            joiner = _Collector(self.suite, Selection(), self.read_diagnostics, source.path)
            joiner.cases = None  # they are joined later, since the file may bring its own
            try:
                for batch in batches_of(source, self.suite):
                    answers = joiner.in_order(batch)
                    found += answers
                    if batch.from_promptfoo:
                        self._promptfoo_ids.update(answer.id for answer in answers)
            except MarkschemeError as error:
                for diagnostic in error.diagnostics:
                    self.read_diagnostics.fault(diagnostic)
        if not found and not self.read_diagnostics.faults:
            raise user_error("there are no answers here to import", "check the path", self.path)
        return found

    def _apply_arm_option(self, found: list[Answer]) -> list[Answer]:
        """The answers with `--arm` applied, which either renames their arms or chooses one."""
        name, arms = self.options.arm, sorted({answer.arm for answer in found})
        if name is None:
            return found
        # Arms that answered the same case must stay apart. Others may be one model under two names.
        answered = {(answer.id, answer.arm) for answer in found if not _is_failed_call(answer)}
        if len(answered) == len({id for id, _ in answered}):
            return [answer._replace(arm=name) for answer in found]
        if name not in arms:
            hint = "leave out --arm to keep them apart under these names, or name one of them to import it alone"
            raise user_error(f"this file holds the answers of several arms: {', '.join(arms[:10])}", hint, self.path)
        self.arms_left_out = [arm for arm in arms if arm != name]
        return [answer for answer in found if answer.arm == name]

    def _add(self, answer: Answer) -> None:
        """Plan to store the answer, unless it is stored already or is refused."""
        if _is_failed_call(answer) and (answer.key in self._store.keys or answer.key in self._store.failed):
            return
        if not _is_failed_call(answer) and self._store.take_duplicate(answer):
            is_stale = answer.key in self._store.stale
            was_given_anew = is_stale and self.options.again and not is_stamped(answer.row)
            if not was_given_anew:
                self.counts["known"] += 1
                if is_stale:
                    self.counts["stale"] += 1
                return
        carried = _carried_case(answer)
        case = self._case_for(answer.id, carried)
        if case is None or (stamp := self._stamp(answer, case)) is None:
            return
        row = _stored_fields(answer)
        origin: Row = {"file": os.path.basename(os.path.abspath(self.path))}
        if not self._uses_cases:
            row = {**case, "input": input_of(case), **row}
        elif answer.id not in (self.suite.cases or ()):
            self.new_cases[answer.id] = case
            origin["made_case"] = digest(case)
        own = self._own_columns(answer, case)
        kept = {**case, **own, **row}
        columns = _other_columns(answer.row).items()
        others = {name: value for name, value in columns if name not in own and kept.get(name) != value}
        shared = []
        if answer.id in (self.suite.cases or ()):
            shared = [name for name, _ in columns if name in case and name not in (*CASE_FIELDS, *own, *others)]
        origin |= {name: value for name, value in (("own", own), ("fields", others), ("shared", shared)) if value}
        self.rows.append({**row, **stamp, "imported": origin})
        self.counts["errors" if _is_failed_call(answer) else "answers"] += 1
        if answer.key in self._store.keys:
            self.counts["replacing"] += 1

    def _own_columns(self, answer: Answer, case: Row) -> Row:
        """The columns that checks will read from the answer's row, in place of its case's."""
        if not self._uses_cases:
            return {}
        carried = _carried_case(answer) | {name: answer.row[name] for name in LABEL_FIELDS if name in answer.row}
        if answer.id in self.new_cases:
            return differing_columns(carried, case, {**case, **carried})
        # A case that an earlier import made, and that nobody has edited or locked, is no better than this row.
        names = [name for name in carried if name in case and not is_same(carried[name], case[name])]
        if digest(case) in self._store.made_cases and not self.suite.lock:
            return differing_columns(carried, case, [*names, *(name for name in carried if name not in case)])
        self._overruled.update(name for name in names if name not in ("id", "input", "messages"))
        return {}

    def _case_for(self, id: str, carried: Row) -> Row | None:
        """The suite's case with this id, or else the carried one if it may be added. None after an error."""
        if not self._uses_cases:
            if len(carried) > 1:
                return carried
            return self._store.own_cases.get(id) or carried
        if self.suite.cases is None:
            return self.new_cases.get(id) or carried
        if case := self.suite.cases.get(id) or self.new_cases.get(id):
            return case
        if (self.options.add_cases or not self._has_own_cases) and len(carried) > 1:
            return carried
        hint = "add the case"
        if len(carried) > 1:
            hint += ", or take it from this file with --add-cases"
        hint += "; if another column holds the ids, name it: --map id=COLUMN"
        self.read_diagnostics.fault(Diagnostic(f"answer {id!r} has no case, and was not imported", hint, self.path))
        return None

    def _stamp(self, answer: Answer, case: Row) -> Row | None:
        """The fields that say which request the answer was given to. None after an error."""
        if is_stamped(answer.row):
            return {name: answer.row[name] for name in (*STAMP_FIELDS, "time") if name in answer.row}
        try:
            request = self.suite.requests.request(answer.arm, input_of(case))
        except MarkschemeError as error:
            if self._has_own_cases:
                raise
            hint = "the suite has no cases, so the file must carry what the prompt reads: --map input.NAME=COLUMN"
            raise MarkschemeError(error.diagnostics[0]._replace(hint=hint)) from None
        known = self._store.own_cases.get(answer.id) or (self.suite.cases or {}).get(answer.id)
        if not known or self.options.ignore_input or _is_dialogue(answer.row):
            return request.stamp()
        if differing := find_difference(answer.row, known, request.prompt, answer.id in self._promptfoo_ids):
            message = f"answer {answer.id!r} was given to another `{differing}` than its case has, and was not imported"
            hint = "check the ids; if the file's input is the same one in other words, add --ignore-input"
            self.read_diagnostics.fault(Diagnostic(message, hint, self.path))
            return None
        return request.stamp()


class _Stored:
    """What the store holds already. Answers are compared by content, whatever request they were stamped with."""

    def __init__(self, suite: LoadedSuite, incoming: list[Answer]) -> None:
        paths, read_diagnostics = store_files(suite.store), ReadDiagnostics()
        candidates = Candidates(suite, paths, Selection())
        self.failed = {gap.key for gap in candidates.read_diagnostics.unanswered}
        self.every_key = set(candidates.rows)
        self.keys = {answer.key for answer in chosen_answers(candidates, read_diagnostics)}
        self.stale = {gap.key for gap in read_diagnostics.stale}
        self.unmatched = dict.fromkeys(map(_content_hash, incoming), 0)
        """For the content of each incoming answer, how many stored ones have it."""
        self.made_cases: set[str] = set()
        """The hashes of the cases that imports wrote."""
        self.own_cases: dict[str, Row] = {}
        for batch, _ in stored_batches(suite, paths, Selection(), ReadDiagnostics()):
            for answer in batch.answers():
                if (content := _content_hash(answer)) in self.unmatched:
                    self.unmatched[content] += 1
                if type(origin := answer.row.get("imported")) is dict:
                    self.made_cases.add(str(origin.get("made_case")))
                if suite.cases is None:
                    self.own_cases[answer.id] = _carried_case(answer)

    def take_duplicate(self, answer: Answer) -> bool:
        """Whether a stored answer equals this one. Each stored answer is matched only once."""
        content = _content_hash(answer)
        is_further_repeat = "repeat" in answer.row and answer.key not in self.every_key
        if is_further_repeat or not self.unmatched[content]:
            return False
        self.unmatched[content] -= 1
        return True


def _content_hash(answer: Answer) -> str:
    row = answer.row
    return digest([answer.id, answer.arm, raw_of(row.get("output")), row.get("tool_calls") or None, _conversation(row)])


def _conversation(row: Row) -> Any:
    """The row's `messages` if they are a conversation, and not some column of the user's."""
    if is_conversation(row.get("messages")):
        return row["messages"]
    return None


def _is_dialogue(row: Row) -> bool:
    """Whether the row's input is only what its user said over several turns, which is worded anew in each run."""
    try:
        messages = messages_of(row) or []
    except UnreadableMessage:
        return False
    return sum(message["role"] == "user" for message in messages) > 1 and row.get("input") == user_text(messages)


def _stored_fields(answer: Answer) -> Row:
    """The answer's key, and the fields of its row that belong to it and not to its case."""
    row = {"id": answer.id, "arm": answer.arm, "repeat": answer.repeat}
    row |= {name: answer.row[name] for name in _COPIED_FIELDS if name in answer.row}
    if "api_refusal" in answer.row:
        row["refusal"] = answer.row["api_refusal"]
    if messages := _conversation(answer.row):
        row["messages"] = messages
    return row


def _renumber_repeats(found: list[Answer]) -> list[Answer]:
    """The answers, each with a repeat of its own. The store grades only one answer for each repeat.

    A failed call is kept only if no answer has its key, and then only the last one.
    """
    highest: dict[tuple[str, str], int] = {}
    for answer in found:
        highest[answer.id, answer.arm] = max(answer.repeat, highest.get((answer.id, answer.arm), 0))
    taken: set[AnswerKey] = set()
    numbered = []
    for answer in found:
        if _is_failed_call(answer):
            numbered.append(answer)
            continue
        if answer.key in taken and not is_stamped(answer.row):
            highest[answer.id, answer.arm] += 1
            answer = answer._replace(repeat=highest[answer.id, answer.arm])
        taken.add(answer.key)
        numbered.append(answer)
    errors = {answer.key: answer for answer in numbered if _is_failed_call(answer) and answer.key not in taken}
    return [answer for answer in numbered if not _is_failed_call(answer) or errors.get(answer.key) is answer]


def _other_columns(row: Row) -> Row:
    """The row's fields that are not copied into the stored answer. Another store's own fields are dropped."""
    left_out = {"id", *LABEL_FIELDS, *RESPONSE_FIELDS, *_COPIED_FIELDS}
    if is_stamped(row):
        left_out.update((*STAMP_FIELDS, "time", "format", "imported"))
    return nest({name: value for name, value in row.items() if name not in left_out})


def _carried_case(answer: Answer) -> Row:
    """The case that the answer's own row describes. It has only an id if the row carries nothing else."""
    id = answer.row.get("id")
    if id in (None, ""):
        id = answer.id
    columns = _other_columns(answer.row)
    case = nest(case_of(answer.row))
    if "input" in case and _conversation(case):
        del case["messages"]  # they are the answer's, and no part of the input
    if case.get("group") == "":
        del case["group"]
    return {"id": id, **{name: value for name, value in columns.items() if name in case}}
