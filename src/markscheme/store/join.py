"""Rows to answers: each gets its id, arm and repeat, and joins its case."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, did_you_mean, display_path
from markscheme.files.jsonl import Batch
from markscheme.files.mapping import found_fields, map_hint, map_row
from markscheme.model.answer import Answer, Gap, Row
from markscheme.suite.cases import ID_HINT, is_marked, name_of
from markscheme.suite.loaded import LoadedSuite

DEFAULT_ARM = "default"
MAX_FAULTS = 1000

_ID, _OUTPUT, _REPEAT = itemgetter("id"), itemgetter("output"), itemgetter("repeat")


class Columns(NamedTuple):
    """Some answers, field by field, so that built-in loops can do most of the work on them."""

    ids: Sequence[str] = ()
    arms: Sequence[str] = ()
    repeats: Sequence[int] = ()
    rows: Sequence[Row] = ()
    cases: Sequence[Row] = ()

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Columns:
        return cls(*zip(*answers, strict=True))

    def answers(self) -> Iterator[Answer]:
        return map(Answer, self.ids, self.arms, self.repeats, self.rows, self.cases)


class Selection(NamedTuple):
    arms: Collection[str] = ()
    ids: Collection[str] = ()


class ReadDiagnostics:
    """What reading the answers brought to light, beside the answers themselves."""

    def __init__(self) -> None:
        self.faults: list[Diagnostic] = []
        self.fault_count = 0
        self.warnings: list[Diagnostic] = []
        self.unanswered: list[Gap] = []
        self.stale: list[Gap] = []
        self.unverified: dict[str, int] = {}
        self.first_time: str | None = None
        """When the oldest stored answer was made, if it says."""
        self.other_arms: set[str] = set()
        """Those that the selection left out."""
        self.of_whole_files: dict[tuple[str, str], Diagnostic] = {}
        """Faults that every row of a file has, by its path and the field, so that each is said once."""

    def warn(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.warnings:
            self.warnings.append(diagnostic)

    def fault(self, diagnostic: Diagnostic) -> None:
        self.fault_count += 1
        if len(self.faults) < MAX_FAULTS:
            self.faults.append(diagnostic)

    def merge(self, later: ReadDiagnostics) -> None:
        said = [fault for key, fault in later.of_whole_files.items() if key in self.of_whole_files]
        self.faults = (self.faults + [fault for fault in later.faults if fault not in said])[:MAX_FAULTS]
        self.fault_count += later.fault_count - len(said)
        self.of_whole_files = later.of_whole_files | self.of_whole_files
        for warning in later.warnings:
            self.warn(warning)
        self.unanswered += later.unanswered
        self.stale += later.stale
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
        self._is_first_batch = True
        self.rows_before = 0
        self.used_positions = False
        """Whether a row's number or line has found its way into an id or a message."""

    def answers(self, batch: Batch) -> Iterator[Answer]:
        return self.columns_of(batch).answers()

    def columns_of(self, batch: Batch) -> Columns:
        for notice in batch.notices:
            self.read_diagnostics.warn(notice)
        if self.columns or batch.text_cells:
            batch = self._in_our_terms(batch)
        answers = self._all_at_once(batch.rows) or Columns.of(self._one_by_one(batch))
        self.rows_before += len(batch.rows)
        self._is_first_batch = self._is_first_batch and not batch.rows
        return answers

    def _all_at_once(self, rows: list[Any]) -> Columns | None:
        """Column by column, which is twice as fast, if no row needs any of the care that `_one_by_one` takes."""
        if self.selection.arms or self.selection.ids:
            return None
        try:
            ids = list(map(_ID, rows))
            cases = rows if self.cases is None else list(map(self.cases.__getitem__, ids))
            if not (_are_names(ids) and all(map(_OUTPUT, rows))):
                return None
            names = set().union(*rows)
            if "interim" in names:
                return None
            label = "arm" if "arm" in names else "model" if "model" in names else None
            arms = list(map(itemgetter(label), rows)) if label else [self.default_arm] * len(rows)
            repeats = list(map(_REPEAT, rows)) if "repeat" in names else [0] * len(rows)
        except (KeyError, TypeError):
            return None
        if (label and not _are_names(arms)) or ("repeat" in names and set(map(type, repeats)) != {int}):
            return None
        return Columns(ids, arms, repeats, rows, cases)

    def _one_by_one(self, batch: Batch) -> Iterator[Answer]:
        selective = bool(self.selection.arms or self.selection.ids)
        for at, row in enumerate(batch.rows):
            if not isinstance(row, dict):
                self._fault(row)
                continue
            if row.get("interim") is True:  # a looping arm's step towards an answer
                continue
            id, arm, repeat = (
                row.get("id"),
                row.get("arm") or row.get("model") or self.default_arm,
                row.get("repeat", 0),
            )
            if type(id) is not str or type(arm) is not str or type(repeat) is not int or not id:
                if not (key := self._key(row, self.rows_before + at + 1, batch.lines[at])):
                    continue
                id, arm, repeat = key
            if selective and not self._selected(id, arm):
                continue
            case = row if self.cases is None else self.cases.get(id)
            if case is None:
                if not (self._lacks("id", row, batch) or (not row.get("error") and self._lacks("output", row, batch))):
                    self.no_case(id, batch.lines[at])
            elif row.get("output") or self._has_output(row, Gap(id, arm, repeat), batch, at):
                yield Answer(id, arm, repeat, row, case)

    def no_case(self, id: str, line: int) -> None:
        assert self.cases and self.cases_file
        # Suggestions are slow, and when every id is wrong the first few say it all.
        close = did_you_mean(id, self.cases) if self.read_diagnostics.fault_count < 5 and len(self.cases) < 5000 else ""
        message = f"answer {id!r} has no case in {display_path(self.cases_file)}"
        self._fault(
            Diagnostic(message, close or "add the case, or name the id column: --map id=COLUMN", self.path, line)
        )

    def failed(self, row: Row, gap: Gap) -> None:
        """Note a row that holds an error in place of an answer."""
        error = row["error"]
        reason = error.get("message", error) if type(error) is dict else error
        # An error can quote the request.
        is_held_out = is_marked(row if self.cases is None else self.cases.get(gap.id, row), "holdout")
        self.read_diagnostics.unanswered.append(gap._replace(reason="held out" if is_held_out else str(reason)[:300]))

    def _in_our_terms(self, batch: Batch) -> Batch:
        rows = batch.rows
        if self.columns:
            self._check_columns([row for row in rows if isinstance(row, dict)])
            rows = [map_row(row, self.columns) if isinstance(row, dict) else row for row in rows]
        if batch.text_cells:
            from markscheme.store.cells import typed

            placed = zip(rows, batch.lines, strict=True)
            rows = [typed(row, self.path, line) if isinstance(row, dict) else row for row, line in placed]
        return batch._replace(rows=rows)

    def _check_columns(self, rows: list[Row]) -> None:
        """A mistyped `--map` would otherwise leave the field to its default, unseen."""
        if self.rows_before or not rows or not self.columns.keys() - found_fields(rows[:1], self.columns):
            return
        for field in sorted(self.columns.keys() - found_fields(rows, self.columns) - self.mapped_in_cases):
            message = f"--map {field}={self.columns[field]} names no column of this file"
            hint = did_you_mean(self.columns[field], rows[0], f"its columns are {_listed(rows[0])}")
            self.read_diagnostics.warn(Diagnostic(message, hint, self.path))

    def _lacks(self, field: str, row: Row, batch: Batch) -> bool:
        """Whether the file as a whole has no such column, which is one fault and not one for each row."""
        if field in row or (field == "output" and row.get("tool_calls")):
            return False
        if (self.path, field) in self.read_diagnostics.of_whole_files:
            return True
        if not self._is_first_batch or any(isinstance(other, dict) and field in other for other in batch.rows):
            return False
        message = f"there is no `{field}` column; the columns are {_listed(row)}"
        line = next(line for line, other in zip(batch.lines, batch.rows, strict=True) if other is row)
        diagnostic = Diagnostic(message, map_hint(field, row), self.path, 0 if batch.text_cells else line)
        self.read_diagnostics.of_whole_files[self.path, field] = diagnostic
        self._fault(diagnostic)
        return True

    def _fault(self, diagnostic: Diagnostic) -> None:
        self.used_positions = True
        self.read_diagnostics.fault(diagnostic)

    def _selected(self, id: str, arm: str) -> bool:
        if self.selection.arms and arm not in self.selection.arms:
            self.read_diagnostics.other_arms.add(arm)
            return False
        return not self.selection.ids or id in self.selection.ids

    def _key(self, row: Row, number: int, line: int) -> tuple[str, str, int] | None:
        given = {name: value for name in ("id", "arm", "model", "repeat") if (value := row.get(name)) not in (None, "")}
        self.used_positions |= "id" not in given
        if self.cases and row.get("id") == "":
            self._fault(Diagnostic("this answer's id is empty", "give it its case's id", self.path, line))
            return None
        id = name_of(given.get("id", number))
        arm = name_of(given.get("arm", given.get("model", self.default_arm)))
        repeat = (name_of(given.get("repeat", 0)) or "").strip()
        if id is not None and arm is not None and repeat.isdecimal() and len(repeat) < 10:
            return id, arm, int(repeat)
        field, hint = (
            ("id", ID_HINT)
            if id is None
            else ("arm", "an arm is a name")
            if arm is None
            else ("repeat", "count from 0")
        )
        self._fault(Diagnostic(f"row {number} has a `{field}` that cannot be used", hint, self.path, line))
        return None

    def _has_output(self, row: Row, gap: Gap, batch: Batch, at: int) -> bool:
        if row.get("tool_calls"):
            return True
        error = row.get("error")
        if error and row.get("output") in (None, ""):
            self.failed(row, gap)
            return False
        if "output" not in row and not self._lacks("output", row, batch):
            message = f"answer {gap.id!r} has no `output`; its fields are {_listed(row)}"
            self._fault(Diagnostic(message, map_hint("output", row), self.path, batch.lines[at]))
        return "output" in row


def _are_names(values: list[Any]) -> bool:
    return set(map(type, values)) == {str} and all(values)


def _listed(columns: Row) -> str:
    return ", ".join(name[:40] for name in list(columns)[:30]) or "none"
