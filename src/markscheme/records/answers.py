"""Rows to answers: each gets its id, arm and repeat, and joins its case."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, did_you_mean, display_path
from markscheme.files.documents import Row
from markscheme.files.jsonl import Batch
from markscheme.files.mapping import map_row
from markscheme.suite.cases import ID_HINT, name_of
from markscheme.suite.loaded import LoadedSuite

DEFAULT_ARM = "default"
MOST_FAULTS = 1000

Answer = tuple[str, str, int, Row, Row]
"""id, arm, repeat, the stored row and its case. A plain tuple, as there can be millions."""


class Gap(NamedTuple):
    """A case with no answer, or with a stale one."""

    id: str
    arm: str
    repeat: int = 0
    reason: str = ""


class Selection(NamedTuple):
    arms: Collection[str] = ()
    ids: Collection[str] = ()


class Remarks:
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

    def fault(self, diagnostic: Diagnostic) -> None:
        self.fault_count += 1
        if len(self.faults) < MOST_FAULTS:
            self.faults.append(diagnostic)

    def merge(self, later: Remarks) -> None:
        self.faults = (self.faults + later.faults)[:MOST_FAULTS]
        self.fault_count += later.fault_count
        self.warnings += later.warnings
        self.unanswered += later.unanswered
        self.stale += later.stale
        self.first_time = min(filter(None, (self.first_time, later.first_time)), default=None)
        self.other_arms |= later.other_arms
        for arm, count in later.unverified.items():
            self.unverified[arm] = self.unverified.get(arm, 0) + count


class Joiner:
    """Turns one file's batches, in order, into answers."""

    def __init__(
        self, suite: LoadedSuite, selection: Selection, remarks: Remarks, path: str, default_arm: str = DEFAULT_ARM
    ) -> None:
        self.cases = suite.cases
        self.cases_file = suite.cases_file
        self.columns: Mapping[str, str] = suite.recipe.columns
        self.selection = selection
        self.remarks = remarks
        self.path = path
        self.default_arm = default_arm
        self.rows_before = 0
        self.used_positions = False
        """Whether a row's number or line has found its way into an id or a message."""

    def answers(self, batch: Batch) -> Iterator[Answer]:
        cases, columns, default_arm = self.cases, self.columns, self.default_arm
        selective = bool(self.selection.arms or self.selection.ids)
        for at, row in enumerate(batch.rows):
            if not isinstance(row, dict):
                self._fault(row)
                continue
            if columns:
                row = map_row(row, columns)
            id, arm, repeat = row.get("id"), row.get("arm") or row.get("model") or default_arm, row.get("repeat", 0)
            if type(id) is not str or type(arm) is not str or type(repeat) is not int or not id:
                if not (key := self._key(row, self.rows_before + at + 1, batch.lines[at])):
                    continue
                id, arm, repeat = key
            if selective and not self._selected(id, arm):
                continue
            case = row if cases is None else cases.get(id)
            if case is None:
                self.no_case(id, batch.lines[at])
            elif row.get("output") or self._has_output(row, Gap(id, arm, repeat), batch.lines[at]):
                yield id, arm, repeat, row, case
        self.rows_before += len(batch.rows)

    def no_case(self, id: str, line: int) -> None:
        assert self.cases and self.cases_file
        # Suggestions are slow, and when every id is wrong the first few say it all.
        close = did_you_mean(id, self.cases) if self.remarks.fault_count < 5 and len(self.cases) < 5000 else ""
        message = f"answer {id!r} has no case in {display_path(self.cases_file)}"
        self._fault(
            Diagnostic(message, close or "add the case, or name the id column: --map id=COLUMN", self.path, line)
        )

    def _fault(self, diagnostic: Diagnostic) -> None:
        self.used_positions = True
        self.remarks.fault(diagnostic)

    def _selected(self, id: str, arm: str) -> bool:
        if self.selection.arms and arm not in self.selection.arms:
            self.remarks.other_arms.add(arm)
            return False
        return not self.selection.ids or id in self.selection.ids

    def _key(self, row: Row, number: int, line: int) -> tuple[str, str, int] | None:
        given = {name: value for name in ("id", "arm", "model", "repeat") if (value := row.get(name)) not in (None, "")}
        self.used_positions |= "id" not in given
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

    def _has_output(self, row: Row, gap: Gap, line: int) -> bool:
        if row.get("tool_calls"):
            return True
        error = row.get("error")
        if error and row.get("output") in (None, ""):
            reason = error.get("message", error) if type(error) is dict else error
            self.remarks.unanswered.append(gap._replace(reason=str(reason)[:300]))
            return False
        if "output" not in row:
            message = f"answer {gap.id!r} has no `output`; its fields are {', '.join(list(row)[:20]) or 'none'}"
            self._fault(Diagnostic(message, "say which one holds the answer: --map output=FIELD", self.path, line))
        return "output" in row
