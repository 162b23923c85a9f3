"""The running counts of a grading, which can be made in pieces and merged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from markscheme.engine.runtime.events import RawFinding
from markscheme.grading.measures import MeasureTally
from markscheme.grading.options import GradingOptions
from markscheme.grading.rates import RateTally
from markscheme.model.answer import Answer
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Bucket, Graded
from markscheme.store.join import ReadDiagnostics

SAMPLE_SIZE = 1000
COUNTED = ("answers", "flawed", "repaired", "error", *GRADES)


class Tally:
    """The counts and kept findings of some answers.

    Merging tallies in the answers' order gives the same tally as grading all the answers at once.
    """

    def __init__(self, checks: int, options: GradingOptions) -> None:
        self.keep = options.keep
        self.rates = RateTally(checks, options.log_cases)
        self.measures: defaultdict[tuple[str, str], MeasureTally] = defaultdict(MeasureTally)
        """By arm and the measure's name."""
        self.cells: dict[tuple[str, str], dict[str, int]] = {}
        """Counts by arm and group."""
        self.totals: dict[Bucket, int] = {}
        self.kept: dict[Bucket, list[Finding | SuiteError]] = {}
        self.answered: defaultdict[str, set[str]] = defaultdict(set)
        """Case ids by arm, when there is a cases file."""
        self.graded: list[Graded] = []
        self.sample: list[Answer] = []
        """The first answers. Lint rules that need answers look only at these."""
        self.answers: list[Answer] = []
        """Every answer, with `keep_results`."""
        self.raw_findings: dict[int, list[RawFinding]] = {}
        """With `keep_results`, the findings of each answer that has any, by the `id()` of its row."""
        self.from_store = False
        """Whether the suite's own store was the only source."""
        self.read_diagnostics = ReadDiagnostics()

    def findings_of(self, answer: Answer) -> Sequence[RawFinding]:
        """The findings and suite errors of one of `answers`."""
        return self.raw_findings.get(id(answer.row), ())

    def cell(self, arm: str, group: str) -> dict[str, int]:
        """The counts of one arm and group, created on first use."""
        if (arm, group) not in self.cells:
            self.cells[arm, group] = dict.fromkeys(COUNTED, 0)
        return self.cells[arm, group]

    def has_room(self, bucket: Bucket) -> bool:
        """Whether another finding of this bucket is to be explained and kept."""
        return self.keep is None or len(self.kept.get(bucket, ())) < self.keep

    def merge(self, later: Tally) -> None:
        """Add the tally of the answers that follow these."""
        self.rates.merge(later.rates)
        for key, measure in later.measures.items():
            self.measures[key].merge(measure)
        for key, counts in later.cells.items():
            cell = self.cell(*key)
            for name, count in counts.items():
                cell[name] += count
        for bucket, count in later.totals.items():
            self.totals[bucket] = self.totals.get(bucket, 0) + count
        for bucket, items in later.kept.items():
            kept = self.kept.setdefault(bucket, [])
            kept += items
            if self.keep is not None:
                del kept[self.keep :]
        for arm, ids in later.answered.items():
            self.answered[arm].update(ids)
        self.graded += later.graded
        self.answers += later.answers
        self.raw_findings.update(later.raw_findings)
        self.sample = (self.sample + later.sample)[:SAMPLE_SIZE]
        self.read_diagnostics.merge(later.read_diagnostics)
