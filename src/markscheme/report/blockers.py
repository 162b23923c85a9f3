"""What stands between a suite and shipping. Every format asks here, so that none looks green when the exit is not 0."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from markscheme.diagnostics import display_path
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Report
from markscheme.report import wording

GAPS = ("unanswered", "stale")


class Blocker(NamedTuple):
    """A reason not to ship, other than a finding or a suite error."""

    kind: str
    """`error`, `blocked`, `unanswered` or `stale`."""
    message: str
    advice: str = ""
    arm: str = ""
    file: str = ""
    line: int = 0
    id: str = ""
    repeat: int = 0

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def is_gated(report: Report, arm: str) -> bool:
    """Whether what happens in this arm sets the exit code. What belongs to no arm does."""
    return arm not in report.arms or report.arms[arm].gate


def blocks(report: Report, item: Finding | SuiteError) -> bool:
    return wording.grade_of(item) in ("fatal", "error") and is_gated(report, item.arm)


def blockers(report: Report, each_gap: bool = False) -> list[Blocker]:
    """Gravest first. Gaps come grouped by arm and cause, unless `each_gap`."""
    found = [
        *(Blocker("error", f.message, f.hint, file=display_path(f.path), line=f.line) for f in report.faults),
        *_failed_gates(report),
        *(_each_gap(report) if each_gap else _grouped_gaps(report)),
        *_empty_arms(report),
    ]
    explained = any(is_gated(report, blocker.arm) for blocker in found) or any(
        blocks(report, item) for items in (report.findings, report.errors) for item in items
    )
    if report.exit_code and not explained:
        kind = "blocked" if report.verdict == "block" else "error"
        found.append(Blocker(kind, wording.VERDICTS[report.verdict], "the text report says why"))
    return found


def _failed_gates(report: Report) -> Iterator[Blocker]:
    for name, arm in report.arms.items():
        for gate in arm.failed_gates:
            placed = re.fullmatch(r"(.*) \((.*):(\d+)\)", gate, re.DOTALL)
            condition, file, line = placed.groups() if placed else (gate, "", "0")
            yield Blocker("blocked", f"{name} does not meet {condition}", "", name, file, int(line))


def _grouped_gaps(report: Report) -> Iterator[Blocker]:
    return (Blocker(title.lower(), what, advice, arm) for arm, title, what, advice in wording.gaps_by_arm(report))


def _each_gap(report: Report) -> Iterator[Blocker]:
    for kind, gaps in zip(GAPS, (report.unanswered, report.stale), strict=True):
        for gap in gaps:
            message = gap.reason or "this case has no answer"
            yield Blocker(kind, message, wording.gap_advice(report, gap.arm), gap.arm, id=gap.id, repeat=gap.repeat)


def _empty_arms(report: Report) -> Iterator[Blocker]:
    # With no cases file, an arm that was never run has no gaps to list.
    listed = {gap.arm for gap in report.unanswered}
    for name, arm in report.arms.items():
        if not arm.score.answers and name not in listed:
            yield Blocker("unanswered", f"{name} has no answers", wording.gap_advice(report, name), name)
