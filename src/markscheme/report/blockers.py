"""What blocks shipping.

Every report format, the git hook and the pytest plug-in ask this module, so that none of them looks green when the
exit code is not 0.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import display_path, plural
from markscheme.model.answer import Gap
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Report
from markscheme.report import wording

GAP_KINDS = ("unanswered", "stale")
_BLOCKING_GRADES = ("fatal", "error")
_MAX_IDS = 8


class Blocker(NamedTuple):
    """A reason not to ship, other than a finding or a suite error."""

    kind: str
    """`error` (in a file), `blocked` (a `ship when` fails), `unanswered` or `stale`."""
    message: str
    advice: str = ""
    arm: str = ""
    gated: bool = True
    """Whether it sets the exit code. It does not in an arm with `gate = false`, or if `--fail-on new` finds it old."""
    file: str = ""
    line: int = 0
    gap: Gap | None = None
    """The missing or stale answer, when the blocker is about exactly one."""

    @property
    def place(self) -> str:
        """`file:line`, or as much of it as is known."""
        return f"{self.file}:{self.line}" if self.line else self.file


def is_gated(report: Report, arm: str) -> bool:
    """Whether what happens in this arm sets the exit code. What belongs to no arm always does."""
    return arm not in report.arms or report.arms[arm].gate


def is_excused(report: Report, item: Finding | SuiteError) -> bool:
    """Whether this is an old finding, and `--fail-on new` keeps it from setting the exit code."""
    changes = report.changes
    return bool(changes and changes.exit_verdict and isinstance(item, Finding) and item not in changes.new_set)


def blocks_shipping(report: Report, item: Finding | SuiteError) -> bool:
    """Whether this finding or suite error is enough to keep the exit code from being 0."""
    return wording.grade_of(item) in _BLOCKING_GRADES and is_gated(report, item.arm) and not is_excused(report, item)


def keep_blocking_findings(report: Report) -> Report:
    """The report with only the findings and suite errors that block shipping.

    Where a `ship when` fails, an arm's lighter findings are kept too, since they may be the cause. With
    `--fail-on new`, only what is new counts.
    """
    arms_with_failed_gates = {name for name, arm in report.arms.items() if arm.gate_failures}
    if report.changes and report.changes.exit_verdict:
        arms_with_failed_gates = set(report.changes.new_gate_failures)
        error_totals = {bucket: count for bucket, count in report.totals.items() if bucket.grade == "error"}
        new = report.changes.new
        report = report._replace(findings=new.findings, totals={**error_totals, **new.totals})

    def is_kept(grade: str, arm: str) -> bool:
        if not is_gated(report, arm):
            return False
        return grade in _BLOCKING_GRADES or arm in arms_with_failed_gates

    return report._replace(
        findings=[finding for finding in report.findings if is_kept(finding.grade, finding.arm)],
        errors=[error for error in report.errors if is_gated(report, error.arm)],
        totals={bucket: count for bucket, count in report.totals.items() if is_kept(bucket.grade, bucket.arm)},
    )


def find_blockers(report: Report, each_gap: bool = False) -> list[Blocker]:
    """The report's blockers, worst first.

    Missing and stale answers are grouped by arm and cause, unless `each_gap` asks for one blocker each.
    """
    blockers = [
        Blocker("error", diagnostic.message, diagnostic.hint, file=display_path(diagnostic.path), line=diagnostic.line)
        for diagnostic in report.faults
    ]
    blockers += _failed_gates(report)
    for kind, gaps in (("unanswered", report.unanswered), ("stale", report.stale)):
        if each_gap:
            blockers += _single_gaps(report, kind, gaps)
        else:
            blockers += group_gaps(report, kind, gaps)
    blockers += _arms_without_answers(report)
    return blockers


def find_blockers_or_verdict(report: Report, each_gap: bool = False) -> list[Blocker]:
    """The report's blockers, and the verdict itself as one more if nothing else accounts for it.

    This is for formats that a program reads, in which an empty list of problems would mean success.
    """
    blockers = find_blockers(report, each_gap)
    if report.exit_verdict == "ship" or any(blocker.gated for blocker in blockers):
        return blockers
    items = wording.errors_and_findings(report)
    if report.changes:
        items += report.changes.new.findings
    if any(blocks_shipping(report, item) for item in items):
        return blockers
    kind = "blocked" if report.verdict == "block" else "error"
    return [*blockers, Blocker(kind, wording.VERDICTS[report.verdict], "the text report says why")]


def group_gaps(report: Report, kind: str, gaps: Sequence[Gap]) -> Iterator[Blocker]:
    """One blocker for each arm and cause among `gaps`, which are all `unanswered` or all `stale`."""
    groups: dict[tuple[str, str], list[Gap]] = {}
    for gap in gaps:
        groups.setdefault((gap.arm, gap.reason), []).append(gap)
    noun = "answer" if kind == "stale" else "case"
    for (arm, reason), members in groups.items():
        subject = f"{plural(len(members), noun)} in {arm}"
        if reason:
            subject += f" ({reason})"
        names = [wording.answer_name(gap, with_arm=False) for gap in members[:_MAX_IDS]]
        if len(members) > _MAX_IDS:
            names.append("…")
        yield Blocker(kind, f"{subject}: {', '.join(names)}", _gap_advice(report, arm), arm, is_gated(report, arm))


def _single_gaps(report: Report, kind: str, gaps: Sequence[Gap]) -> Iterator[Blocker]:
    for gap in gaps:
        message = gap.reason or "this case has no answer"
        yield Blocker(kind, message, _gap_advice(report, gap.arm), gap.arm, is_gated(report, gap.arm), gap=gap)


def _failed_gates(report: Report) -> Iterator[Blocker]:
    for name, arm in report.arms.items():
        for gate in arm.gate_failures:
            message = f"{name} does not meet ship when {gate.explained}"
            gated = arm.gate
            if (changes := report.changes) and changes.past_description:
                if gate in changes.new_gate_failures.get(name, ()):
                    message += f"; this is new since {changes.since}"
                else:
                    message += f"; it also failed at {changes.since}"
                    gated = gated and not changes.exit_verdict
            yield Blocker("blocked", message, arm=name, gated=gated, file=display_path(gate.file), line=gate.line)


def _arms_without_answers(report: Report) -> Iterator[Blocker]:
    # With no cases file, an arm that was never run has no gaps to list.
    arms_with_gaps = {gap.arm for gap in report.unanswered}
    for name, arm in report.arms.items():
        if not arm.score.answers and name not in arms_with_gaps:
            yield Blocker("unanswered", f"{name} has no answers", _gap_advice(report, name), name, arm.gate)


def _gap_advice(report: Report, arm: str) -> str:
    """How to get the answers that an arm lacks."""
    if not report.from_store:
        return "add the missing answers, and grade again"
    if arm in report.arms and not report.arms[arm].runnable:
        command = shlex.join(["grade", "import", "FILE", report.suite, "--arm", arm])
        return f"add answers with `{command}`, or give the arm a provider in grade.toml"
    return f"run `{shlex.join(['grade', 'run', report.suite, '--arm', arm])}`"
