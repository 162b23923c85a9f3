"""Counts and kept findings for some answers. Merging tallies in order gives the tally of all their answers."""

from __future__ import annotations

from collections import defaultdict

from markscheme.model.answer import Answer
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Bucket, Graded
from markscheme.store.join import ReadDiagnostics

SAMPLE_SIZE = 1000
COUNTED = ("answers", "flawed", "repaired", "error", *GRADES)


class Tally:
    def __init__(self, applied: list[bool], keep: int | None) -> None:
        self.keep = keep
        self.applied = applied
        self.cells: dict[tuple[str, str], dict[str, int]] = {}
        """Counts by arm and group."""
        self.totals: dict[Bucket, int] = {}
        self.kept: dict[Bucket, list[Finding | SuiteError]] = {}
        self.answered: defaultdict[str, set[str]] = defaultdict(set)
        """Case ids by arm, when there is a cases file."""
        self.graded: list[Graded] = []
        self.sample: list[Answer] = []
        """The first answers. When there are no more than these, a question about all answers costs little."""
        self.read_diagnostics = ReadDiagnostics()

    def cell(self, arm: str, group: str) -> dict[str, int]:
        if (arm, group) not in self.cells:
            self.cells[arm, group] = dict.fromkeys(COUNTED, 0)
        return self.cells[arm, group]

    def has_room(self, bucket: Bucket) -> bool:
        return self.keep is None or len(self.kept.get(bucket, ())) < self.keep

    def merge(self, later: Tally) -> None:
        self.applied = [a or b for a, b in zip(self.applied, later.applied, strict=True)]
        for key, counts in later.cells.items():
            cell = self.cell(*key)
            for name, count in counts.items():
                cell[name] += count
        for bucket, count in later.totals.items():
            self.totals[bucket] = self.totals.get(bucket, 0) + count
        for bucket, items in later.kept.items():
            kept = self.kept.setdefault(bucket, [])
            kept += items[: None if self.keep is None else self.keep - len(kept)]
        for arm, ids in later.answered.items():
            self.answered[arm].update(ids)
        self.graded += later.graded
        self.sample = (self.sample + later.sample)[:SAMPLE_SIZE]
        self.read_diagnostics.merge(later.read_diagnostics)
