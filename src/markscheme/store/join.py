"""Turn rows into answers: give each its id, arm and repeat, and join it to its case."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, did_you_mean, display_path
from markscheme.files.jsonl import Batch
from markscheme.files.mapping import found_fields, map_hint, map_row
from markscheme.model.answer import Answer, AnswerKey, Gap, Row, finish_of
from markscheme.model.conversation import MAY_BE_MESSAGE, StoredMessages, ends_on_user
from markscheme.model.fields import LABEL_FIELDS
from markscheme.model.finish import BROKE_OFF, finish_name, finish_reason_in, is_finish_column
from markscheme.store.inputs import CaseInputs, find_difference
from markscheme.suite.cases import ID_HINT, has_flag, name_as_text
from markscheme.suite.loaded import LoadedSuite

DEFAULT_ARM = "default"
MAX_ERRORS = 1000
_MAX_FAILED_ROWS = 1000

_ID, _OUTPUT, _REPEAT = itemgetter("id"), itemgetter("output"), itemgetter("repeat")


class Columns(NamedTuple):
    """A batch of answers as one sequence for each of `Answer`'s fields.

    This is the hot loop's form. It lets built-in functions do most of the work, with no object made for each answer.
    All other code uses `Answer`.
    """

    ids: Sequence[str] = ()
    arms: Sequence[str] = ()
    repeats: Sequence[int] = ()
    rows: Sequence[Row] = ()
    cases: Sequence[Row] = ()
    may_have_finishes: bool = True
    """False if no row has a `finish`, which saves looking at each."""
    may_have_groups: bool = True
    """False if no case has a `group`."""

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Columns:
        """The columns of these answers."""
        columns = list(zip(*answers, strict=True))
        if not columns:
            return cls()
        ids, arms, repeats, rows, cases = columns
        return cls(ids, arms, repeats, rows, cases)

    def answers(self) -> Iterator[Answer]:
        """The same answers, one by one."""
        return map(Answer, self.ids, self.arms, self.repeats, self.rows, self.cases)


class Selection(NamedTuple):
    """The arms and case ids to read. An empty collection means all."""

    arms: Collection[str] = ()
    ids: Collection[str] = ()


class ReadDiagnostics:
    """The errors, warnings and missing answers that are found while reading answers."""

    def __init__(self) -> None:
        self.faults: list[Diagnostic] = []
        self.fault_count = 0
        self.warnings: list[Diagnostic] = []
        self.unanswered: list[Gap] = []
        self.failed_rows: dict[AnswerKey, Row] = {}
        """With no cases file, the rows of the first failed calls, since only they hold those cases."""
        self.stale: list[Gap] = []
        self.unverified: dict[str, int] = {}
        """For each arm, how many stored answers do not say which request they answered."""
        self.ended_on_user = 0
        """How many conversations were graded although the user spoke last."""
        self.first_time: str | None = None
        """When the oldest stored answer was made, if it says."""
        self.other_arms: set[str] = set()
        """The arms that the selection left out."""
        self.missing_columns: dict[tuple[str, str], Diagnostic] = {}
        """The errors about a column that a whole file lacks, by path and field, so that each is reported once."""

    def warn(self, diagnostic: Diagnostic) -> None:
        """Add a warning, unless the same one is already there."""
        if diagnostic not in self.warnings:
            self.warnings.append(diagnostic)

    def fault(self, diagnostic: Diagnostic) -> None:
        """Count an error, and keep it if it is among the first `MAX_ERRORS`."""
        self.fault_count += 1
        if len(self.faults) < MAX_ERRORS:
            self.faults.append(diagnostic)

    def merge(self, later: ReadDiagnostics) -> None:
        """Add what was found in the answers that follow these."""
        repeated = [fault for key, fault in later.missing_columns.items() if key in self.missing_columns]
        self.faults = (self.faults + [fault for fault in later.faults if fault not in repeated])[:MAX_ERRORS]
        self.fault_count += later.fault_count - len(repeated)
        self.missing_columns = later.missing_columns | self.missing_columns
        for warning in later.warnings:
            self.warn(warning)
        self.unanswered += later.unanswered
        self.failed_rows = dict(islice((self.failed_rows | later.failed_rows).items(), _MAX_FAILED_ROWS))
        self.stale += later.stale
        self.ended_on_user += later.ended_on_user
        self.first_time = min(filter(None, (self.first_time, later.first_time)), default=None)
        self.other_arms |= later.other_arms
        for arm, count in later.unverified.items():
            self.unverified[arm] = self.unverified.get(arm, 0) + count


class Joiner:
    """Turns one file's batches, in order, into answers."""

    def __init__(
        self,
        suite: LoadedSuite,
        selection: Selection,
        read_diagnostics: ReadDiagnostics,
        path: str,
        default_arm: str = DEFAULT_ARM,
    ) -> None:
        self.cases = suite.cases
        self.cases_file = suite.cases_file
        self.columns: Mapping[str, str] = suite.spec.columns
        self.mapped_in_cases = suite.mapped_in_cases
        self.selection = selection
        self.read_diagnostics = read_diagnostics
        self.path = path
        self.default_arm = default_arm
        self._case_inputs = CaseInputs(suite)
        self._is_first_batch = True
        self.rows_before = 0
        self.used_positions = False
        """Whether a row's number or line has found its way into an id or a message."""

    def answers(self, batch: Batch) -> Iterator[Answer]:
        """The batch's answers. A row that is not one is noted in `read_diagnostics`."""
        return self.columns_of(batch).answers()

    def answers_with_lines(self, batch: Batch) -> Iterator[tuple[Answer, int]]:
        """Like `answers`, each with the line that it starts on, or 0 if the file has no lines."""
        batch = self._prepare(batch)
        answers = self._join(batch).answers()
        lines = dict(zip(map(id, batch.rows), batch.lines, strict=True))
        return ((answer, lines[id(answer.row)]) for answer in answers)

    def columns_of(self, batch: Batch) -> Columns:
        """Like `answers`, in the hot loop's form."""
        return self._join(self._prepare(batch))

    def _prepare(self, batch: Batch) -> Batch:
        """The batch with its rows under our own names, once its warnings are noted."""
        for notice in batch.notices:
            self.read_diagnostics.warn(notice)
        if self.columns or batch.text_cells:
            batch = self._map_and_parse(batch)
        if self._is_first_batch:
            self._warn_of_wrapped_outputs(batch.rows)
        return batch

    def _join(self, batch: Batch) -> Columns:
        at_once = None if batch.from_promptfoo else self._all_at_once(batch.rows)
        answers = at_once or Columns.of(self._one_by_one(batch))
        self.rows_before += len(batch.rows)
        self._is_first_batch = self._is_first_batch and not batch.rows
        return answers

    def _all_at_once(self, rows: list[Any]) -> Columns | None:
        """The answers, joined a column at a time, or None if any row needs `_one_by_one`.

        This is twice as fast as going row by row.
        """
        if self.selection.arms or self.selection.ids:
            return None
        try:
            ids = list(map(_ID, rows))
            if ids and type(ids[0]) is int:
                ids = _numbers_as_names(ids)
            cases = rows if self.cases is None else list(map(self.cases.__getitem__, ids))
            if not (_are_names(ids) and all(map(_OUTPUT, rows))):
                return None
            names = set().union(*rows)
            if "interim" in names or BROKE_OFF in (finishes := _fill_finishes(rows, names)):
                return None
            arms, repeats = [self.default_arm] * len(rows), [0] * len(rows)
            label = next((name for name in ("arm", "model") if name in names), None)
            if label:
                arms = list(map(itemgetter(label), rows))
            if "repeat" in names:
                repeats = list(map(_REPEAT, rows))
        except (KeyError, TypeError):
            return None
        if (label and not _are_names(arms)) or ("repeat" in names and set(map(type, repeats)) != {int}):
            return None
        may_have_groups = cases is not rows or "group" in names
        return Columns(ids, arms, repeats, rows, cases, bool(finishes), may_have_groups)

    def _one_by_one(self, batch: Batch) -> Iterator[Answer]:
        """Join each row, with a diagnostic for any that cannot be used."""
        self._read_transcripts(batch)
        selective = bool(self.selection.arms or self.selection.ids)
        rows = [row for row in batch.rows if isinstance(row, dict)]
        any_broke_off = BROKE_OFF in _fill_finishes(rows, set().union(*rows))
        for index, row in enumerate(batch.rows):
            if not isinstance(row, dict):
                self._note_error(row)
                continue
            if row.get("interim") is True:  # an attempt that a later one replaced
                continue
            id = row.get("id")
            arm = row.get("arm") or row.get("model") or self.default_arm
            repeat = row.get("repeat", 0)
            if type(id) is not str or type(arm) is not str or type(repeat) is not int or not id:
                if not (key := self._key(row, self.rows_before + index + 1, batch.lines[index])):
                    continue
                id, arm, repeat = key
            if selective and not self._is_selected(id, arm):
                continue
            case = row if self.cases is None else self.cases.get(id)
            is_by_number = batch.from_promptfoo and type(row.get("id")) is int
            if case is None:
                if not (
                    self._lacks_column("id", row, batch)
                    or (not row.get("error") and self._lacks_column("output", row, batch))
                ):
                    self.note_no_case(id, batch.lines[index])
            elif case is not row and row.get("id") is None and self._case_inputs.disagree(row, case, arm):
                message = f"row {id} has no id, and its input is not that of case {id!r}"
                hint = "give each row its case's id, or name the column that has it: --map id=COLUMN"
                self._note_error(Diagnostic(message, hint, self.path, batch.lines[index]))
            elif is_by_number and (part := find_difference(row, case, None, from_promptfoo=True)):
                message = f"test {id} has no name, and its `{part}` is not that of case {id!r}"
                hint = "put the cases in the order that the tests had, or give each test a description"
                self._note_error(Diagnostic(message, hint, self.path, batch.lines[index]))
            elif any_broke_off and finish_of(row) == BROKE_OFF:
                row["error"] = row.get("error") or f"the provider broke off, with the finish {row['finish']!r}"
                self.note_failed_call(row, Gap(id, arm, repeat))
            elif row.get("output") or self._has_output(row, Gap(id, arm, repeat), batch, index):
                if type(row.get("messages")) is StoredMessages and ends_on_user(row["messages"]):
                    self.read_diagnostics.ended_on_user += 1
                yield Answer(id, arm, repeat, row, case)

    def note_no_case(self, id: str, line: int) -> None:
        """Note an answer whose id is not that of any case."""
        assert self.cases and self.cases_file
        # Suggestions are slow, and when every id is wrong the first few say it all.
        close = ""
        if self.read_diagnostics.fault_count < 5 and len(self.cases) < 5000:
            close = did_you_mean(id, self.cases)
        message = f"answer {id!r} has no case in {display_path(self.cases_file)}"
        self._note_error(
            Diagnostic(message, close or "add the case, or name the id column: --map id=COLUMN", self.path, line)
        )

    def note_failed_call(self, row: Row, gap: Gap) -> None:
        """Note a row that holds an error in place of an answer."""
        error = row["error"]
        if type(error) is dict:
            error = error.get("message", error)
        if has_flag((self.cases or {}).get(gap.id, row), "holdout"):
            error = "held out"  # an error can quote the request
        self.read_diagnostics.unanswered.append(gap._replace(reason=str(error)[:300]))
        if self.cases is None and len(self.read_diagnostics.failed_rows) < _MAX_FAILED_ROWS:
            self.read_diagnostics.failed_rows[gap.key] = row

    def _read_transcripts(self, batch: Batch) -> None:
        """Replace each transcript among the batch's rows with its answer."""
        if not any(isinstance(row, dict) and "messages" in row for row in batch.rows):
            return
        from markscheme.store.transcripts import read_transcript

        for index, row in enumerate(batch.rows):
            if isinstance(row, dict) and "messages" in row:
                batch.rows[index] = read_transcript(row, self.path, batch.lines[index], batch.text_cells)

    def _warn_of_wrapped_outputs(self, rows: list[Row | Diagnostic]) -> None:
        outputs = [row["output"] for row in rows if isinstance(row, dict) and row.get("output")]
        if all(type(output) is str and not MAY_BE_MESSAGE.search(output) for output in outputs):
            return
        from markscheme.store.transcripts import wrapped_output_warning

        if warning := wrapped_output_warning(outputs, self.path):
            self.read_diagnostics.warn(warning)

    def _map_and_parse(self, batch: Batch) -> Batch:
        """The batch with `--map` applied, and with a table's cells parsed."""
        rows = batch.rows
        if self.columns:
            self._check_columns([row for row in rows if isinstance(row, dict)])
            rows = [map_row(row, self.columns) if isinstance(row, dict) else row for row in rows]
        if batch.text_cells:
            from markscheme.store.cells import parse_cells

            placed = zip(rows, batch.lines, strict=True)
            rows = [parse_cells(row, self.path, line) if isinstance(row, dict) else row for row, line in placed]
        return batch._replace(rows=rows)

    def _check_columns(self, rows: list[Row]) -> None:
        """Warn of each `--map` that names no column, as its field would silently take its default."""
        if self.rows_before or not rows or not self.columns.keys() - found_fields(rows[:1], self.columns):
            return
        for field in sorted(self.columns.keys() - found_fields(rows, self.columns) - self.mapped_in_cases):
            message = f"--map {field}={self.columns[field]} names no column of this file"
            hint = did_you_mean(self.columns[field], rows[0], f"its columns are {_format_columns(rows[0])}")
            self.read_diagnostics.warn(Diagnostic(message, hint, self.path))

    def _lacks_column(self, field: str, row: Row, batch: Batch) -> bool:
        """Whether the whole file has no such column. That is reported once, and not for each row."""
        if field in row or (field == "output" and row.get("tool_calls")):
            return False
        if (self.path, field) in self.read_diagnostics.missing_columns:
            return True
        if not self._is_first_batch or any(isinstance(other, dict) and field in other for other in batch.rows):
            return False
        message = f"there is no `{field}` column; the columns are {_format_columns(row)}"
        line = next(line for line, other in zip(batch.lines, batch.rows, strict=True) if other is row)
        diagnostic = Diagnostic(message, _column_hint(field, row), self.path, 0 if batch.text_cells else line)
        self.read_diagnostics.missing_columns[self.path, field] = diagnostic
        self._note_error(diagnostic)
        return True

    def _note_error(self, diagnostic: Diagnostic) -> None:
        self.used_positions = True
        self.read_diagnostics.fault(diagnostic)

    def _is_selected(self, id: str, arm: str) -> bool:
        if self.selection.arms and arm not in self.selection.arms:
            self.read_diagnostics.other_arms.add(arm)
            return False
        return not self.selection.ids or id in self.selection.ids

    def _key(self, row: Row, number: int, line: int) -> AnswerKey | None:
        """The id, arm and repeat of a row where they are not plainly typed, or None after reporting an error."""
        given = {name: value for name in ("id", *LABEL_FIELDS) if (value := row.get(name)) not in (None, "")}
        if "id" not in given:
            self.used_positions = True
        if self.cases and row.get("id") == "":
            self._note_error(Diagnostic("this answer's id is empty", "give it its case's id", self.path, line))
            return None
        id = name_as_text(given.get("id", number))
        arm = name_as_text(given.get("arm", given.get("model", self.default_arm)))
        repeat = (name_as_text(given.get("repeat", 0)) or "").strip()
        if id is not None and arm is not None and repeat.isdecimal() and len(repeat) < 10:
            return id, arm, int(repeat)
        if id is None:
            field, hint = "id", ID_HINT
        elif arm is None:
            field, hint = "arm", "an arm is a name"
        else:
            field, hint = "repeat", "count from 0"
        self._note_error(Diagnostic(f"row {number} has a `{field}` that cannot be used", hint, self.path, line))
        return None

    def _has_output(self, row: Row, gap: Gap, batch: Batch, index: int) -> bool:
        """Whether a row with an empty or missing `output` is an answer. If not, the reason is noted."""
        if row.get("tool_calls"):
            return True
        error = row.get("error")
        if error and row.get("output") in (None, ""):
            self.note_failed_call(row, gap)
            return False
        if "output" not in row and not self._lacks_column("output", row, batch):
            message = f"answer {gap.id!r} has no `output`; its fields are {_format_columns(row)}"
            self._note_error(Diagnostic(message, _column_hint("output", row), self.path, batch.lines[index]))
        return "output" in row


def _fill_finishes(rows: list[Row], names: set[str]) -> set[str | None]:
    """Give each row a `finish` if another of its columns holds one, and return our names for all the finishes."""
    columns = set(filter(is_finish_column, names))
    if not columns:
        return set()
    if columns != {"finish"}:
        # Searching each row is slow, and is needless when one column has plain text throughout.
        column = min(columns)
        reasons = [row.get(column) for row in rows]
        if len(columns) > 1 or set(map(type, reasons)) != {str}:
            reasons = list(map(finish_reason_in, rows))
        for row, reason in zip(rows, reasons, strict=True):
            name = finish_name(reason)
            if not name or finish_name(row.get("finish")):
                continue
            if name == BROKE_OFF:
                name = reason  # the message about it quotes the provider's word
            row["finish"] = name
    finishes = [row.get("finish") for row in rows]
    try:
        return set(map(finish_name, set(finishes)))
    except TypeError:  # one is an object
        return set(map(finish_name, finishes))


def _column_hint(field: str, row: Row) -> str:
    """How to say which column holds a field that the row lacks."""
    from markscheme.store.transcripts import conversation_hint

    return (field == "output" and conversation_hint(row)) or map_hint(field, row)


def _are_names(values: list[Any]) -> bool:
    return set(map(type, values)) == {str} and all(values)


def _numbers_as_names(ids: list[Any]) -> list[Any]:
    """The ids as text if all are integers of an ordinary size, and otherwise as they are."""
    if set(map(type, ids)) == {int} and max(map(abs, ids)) < 2**64:
        return list(map(str, ids))
    return ids


def _format_columns(columns: Row) -> str:
    return ", ".join(name[:40] for name in list(columns)[:30]) or "none"
