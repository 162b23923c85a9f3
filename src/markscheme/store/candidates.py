"""The stored answers among which one is chosen for grading.

A store keeps every answer for ever. All its lines are read and checked, but a stale answer that a newer one has
replaced is dropped at once, so memory does not grow with the number of prompts that were tried.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.diagnostics import MarkschemeError
from markscheme.model.answer import AnswerKey, Row, input_of
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.reader import stored_batches
from markscheme.suite.loaded import LoadedSuite

if TYPE_CHECKING:
    from markscheme.suite.requests import Request


class Stamp(NamedTuple):
    """The hashes of today's request for one case and arm, which tell whether a stored answer is fresh."""

    fingerprint: str
    parts: dict[str, str]
    is_listed: bool
    """Whether the arm is in grade.toml. Of any other, only the prompt is known."""
    as_text: Stamp | None = None
    """The same for `Requests.text_request`."""

    @property
    def is_fully_known(self) -> bool:
        """Whether grade.toml says all that the arm is asked, so that only the same fingerprint is fresh."""
        return self.is_listed and "model" in self.parts

    def hashes(self) -> list[str]:
        """The hashes of which a fresh row has at least one, as its `request` or as the hash of its prompt."""
        hashes = [self.fingerprint]
        if not self.is_fully_known:
            hashes.append(self.parts["prompt"])
        if self.as_text:
            hashes += self.as_text.hashes()
        return hashes

    def matches(self, row: Row) -> bool:
        """Whether a row with a `request` was given to this request, as far as the arm's config can tell."""
        if row["request"] == self.fingerprint:
            return True
        if self.is_fully_known:
            return False
        then = row.get("request_parts")
        return type(then) is dict and then.get("prompt") == self.parts["prompt"] and not self.changed_parts(row)

    def changed_parts(self, row: Row) -> list[str]:
        """The parts in which the row's request differs from this one."""
        then, today = row.get("request_parts"), self.parts
        if type(then) is not dict:
            return ["request"]
        # An arm that names no model takes answers from any, and cannot know how they were asked for.
        is_from_elsewhere = "model" in then and "model" not in today
        parts = today
        if self.is_listed and not is_from_elsewhere:
            parts = {**today, **then}
        return [part for part in parts if then.get(part) != today.get(part)]


class Candidates:
    """One reading of a store's files. `requests` has any of today's that are already built, by case id and arm."""

    def __init__(
        self,
        suite: LoadedSuite,
        paths: Sequence[str],
        selection: Selection,
        requests: Mapping[tuple[str, str], Request] = {},
    ) -> None:
        self.suite, self.paths, self.selection = suite, paths, selection
        self._requests = requests
        self._stamps: dict[AnswerKey, Stamp | MarkschemeError] = {}
        self._fingerprints: dict[AnswerKey, str] = {}
        self.read_diagnostics = ReadDiagnostics()
        self.small_integers = True
        """Whether no row has an integer that is too long for orjson."""
        self.rows = self._read(self.read_diagnostics)
        """For each case, arm and repeat, the rows that may be chosen, in the files' order."""
        if suite.cases is None:
            # Each row is its own case, and the newest gives today's input. Rows were dropped before that was known.
            assumed = self._stamps
            self._stamps = {key: self._build_stamp(key, oldest_first(self.rows[key])[-1]) for key in assumed}
            if self._stamps != assumed:
                self.rows = self._read(ReadDiagnostics())

    def only_row_if_fresh(self, key: AnswerKey) -> Row | None:
        """The answer's row in the usual case, where it has just one, with today's fingerprint. This needs no stamp."""
        rows = self.rows[key]
        row = rows[0]
        if len(rows) > 1 or "request" not in row:
            return None
        fingerprint = self._fingerprints.get(key)
        if fingerprint is None:
            id, arm, _ = key
            try:
                request = self._requests.get((id, arm)) or self.suite.requests.request(arm, self._input(id, row))
            except MarkschemeError:
                return None
            fingerprint = self._fingerprints[key] = request.fingerprint
        if row["request"] == fingerprint:
            return row
        return None

    def stamp(self, key: AnswerKey, newest: Row) -> Stamp | MarkschemeError:
        """Today's stamp for an answer, or the reason that its request cannot be built."""
        stamp = self._stamps.get(key)
        if stamp is None:
            stamp = self._stamps[key] = self._build_stamp(key, newest)
        return stamp

    def _read(self, read_diagnostics: ReadDiagnostics) -> dict[AnswerKey, list[Row]]:
        rows_by_key: dict[AnswerKey, list[Row]] = {}
        batches = stored_batches(self.suite, self.paths, self.selection, read_diagnostics, self._fresh_hashes)
        for batch, small_integers in batches:
            self.small_integers &= small_integers
            keys = zip(batch.ids, batch.arms, batch.repeats, strict=True)
            for key, row in zip(keys, batch.rows, strict=True):
                rows = rows_by_key.get(key)
                if rows is None:
                    rows_by_key[key] = [row]
                elif self._is_replaced(key, rows[-1], row):
                    rows[-1] = row
                else:
                    rows.append(row)
        return rows_by_key

    def _fresh_hashes(self, id: str, arm: str) -> list[str]:
        arms, ids = self.selection
        if (arms and arm not in arms) or (ids and id not in ids):
            return []
        stamp = self._build_stamp((id, arm, 0), {})  # the input is the case's, so no row is needed
        if isinstance(stamp, MarkschemeError):
            return []
        self._fingerprints[id, arm, 0] = stamp.fingerprint
        return stamp.hashes()

    def _is_replaced(self, key: AnswerKey, earlier: Row, later: Row) -> bool:
        """Whether the earlier of two lines is stale, and the later one counts as newer whatever other lines follow."""
        if type(earlier.get("request")) is not str or type(later.get("request")) is not str:
            return False
        earlier_time, later_time = earlier.get("time"), later.get("time")
        if type(later_time) is str and not (type(earlier_time) is str and earlier_time <= later_time):
            return False
        stamp = self.stamp(key, later)
        if isinstance(stamp, MarkschemeError):
            return True
        return not (stamp.matches(earlier) or (stamp.as_text and stamp.as_text.matches(earlier)))

    def _input(self, id: str, newest: Row) -> Any:
        if self.suite.cases is None:
            return input_of(newest, is_answer=True)
        return input_of(self.suite.cases[id])

    def _build_stamp(self, key: AnswerKey, newest: Row) -> Stamp | MarkschemeError:
        id, arm, _ = key
        suite, is_listed = self.suite, arm in self.suite.arms
        case_input = self._input(id, newest)
        try:
            request = self._requests.get((id, arm)) or suite.requests.request(arm, case_input)
        except MarkschemeError as error:
            return MarkschemeError(*error.diagnostics)  # without the traceback, which is large
        as_text = None
        if text_request := suite.requests.text_request(arm, case_input):
            as_text = Stamp(text_request.fingerprint, text_request.parts, is_listed)
        return Stamp(request.fingerprint, request.parts, is_listed, as_text)


def oldest_first(rows: list[Row]) -> list[Row]:
    """The rows by their times, if all have one. Merging two branches' answers leaves their lines out of order."""
    if len(rows) > 1 and all(type(row.get("time")) is str for row in rows):
        return sorted(rows, key=lambda row: row["time"])
    return rows
