"""`--format json`: one object for each suite, each on one line. Its fields are defined in `schemas.py`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from markscheme.diagnostics import Diagnostic, display_path
from markscheme.model.answer import Gap
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.json_text import dumps
from markscheme.model.measures import MeasureResult
from markscheme.model.report import ArmResult, Changes, Flip, Report, Score
from markscheme.report.terminal import Style

if TYPE_CHECKING:
    # The type checker holds these functions to the schema. Importing it would load pydantic, which is slow.
    from markscheme.report import schemas

# JSON allows these unescaped, but many programs split lines at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as JSON Lines."""
    return "".join(json_line(as_json(report)) for report in reports)


def json_line(value: Any) -> str:
    """`value` as one line of JSON, with its line break."""
    line = dumps(value)
    for character, escape in _LINE_BREAKS.items():
        line = line.replace(character, escape)
    return line + "\n"


def as_json(report: Report) -> schemas.Report:
    """A report as JSON data."""
    data: schemas.Report = {
        "format": 1,
        "suite": report.suite,
        "verdict": report.verdict,
        "grader": report.grader,
        "as_of": report.as_of,
        "answers": report.answers,
        "clean": report.clean,
        "repaired": report.repaired,
        "counts": _counts_json(report.counts),
        "findings": [_finding_json(finding) for finding in report.findings],
        "errors": [*map(file_error_json, report.faults), *map(suite_error_json, report.errors)],
        "warnings": [diagnostic_json(warning) for warning in report.warnings],
        "notes": list(report.notes),
        "unanswered": [_gap_json(gap) for gap in report.unanswered],
        "stale": [_gap_json(gap) for gap in report.stale],
        "arms": {name: _arm_json(arm) for name, arm in report.arms.items()},
    }
    if changes := report.changes:
        data["since"] = _since_json(changes)
        data["flips"] = [_flip_json(flip) for flip in changes.flips.flips]
        data["new"] = [_finding_json(finding) for finding in changes.new.findings]
        data["fixed"] = [_finding_json(finding) for finding in changes.fixed.findings]
    return data


def _since_json(changes: Changes) -> schemas.Since:
    return {
        "given": changes.since,
        "then": changes.past_description,
        "compared": changes.flips.compared,
        "new": changes.flips.added,
        "gone": changes.flips.gone,
        "old_findings": changes.old.total,
        "new_failed_gates": {arm: list(map(str, gates)) for arm, gates in changes.new_gate_failures.items()},
    }


def _flip_json(flip: Flip) -> schemas.Flip:
    return {
        "id": flip.id,
        "arm": flip.arm,
        "repeat": flip.repeat,
        "then": flip.then,
        "now": flip.now,
        "causes": flip.causes,
        "check": flip.check,
        "message": flip.message,
    }


def diagnostic_json(diagnostic: Diagnostic) -> schemas.Notice:
    """A diagnostic as JSON data."""
    file = display_path(diagnostic.path)
    return {"message": diagnostic.message, "hint": diagnostic.hint, "file": file, "line": diagnostic.line}


def _finding_json(finding: Finding) -> schemas.Finding:
    return {
        "grade": finding.grade,
        "check": finding.check,
        "message": finding.message,
        "file": display_path(finding.file),
        "line": finding.line,
        "because": finding.because,
        "condition": finding.condition,
        "details": finding.details,
        "paths": finding.paths,
        "id": finding.id,
        "arm": finding.arm,
        "repeat": finding.repeat,
    }


def suite_error_json(error: SuiteError) -> schemas.Error:
    """A suite error as JSON data."""
    return {
        "check": error.check,
        "message": error.message,
        "file": display_path(error.file),
        "line": error.line,
        "id": error.id,
        "arm": error.arm,
        "repeat": error.repeat,
    }


def file_error_json(diagnostic: Diagnostic) -> schemas.Error:
    """An error in a file as JSON data, with the fields of a suite error."""
    return {"check": "", "id": "", "arm": "", "repeat": 0, **diagnostic_json(diagnostic)}


def _gap_json(gap: Gap) -> schemas.Gap:
    return {"id": gap.id, "arm": gap.arm, "repeat": gap.repeat, "reason": gap.reason}


def _counts_json(counts: Mapping[str, int]) -> schemas.Counts:
    return {
        "fatal": counts["fatal"],
        "risky": counts["risky"],
        "missed": counts["missed"],
        "harmless": counts["harmless"],
    }


def _score_json(score: Score) -> schemas.Score:
    return {
        "answers": score.answers,
        "clean": score.clean,
        "repaired": score.repaired,
        "errors": score.errors,
        "counts": _counts_json(score.counts),
    }


def _arm_json(arm: ArmResult) -> schemas.ArmResult:
    result: schemas.ArmResult = {
        "verdict": arm.verdict,
        "gate": arm.gate,
        "answers": arm.score.answers,
        "clean": arm.score.clean,
        "repaired": arm.score.repaired,
        "errors": arm.score.errors,
        "counts": _counts_json(arm.score.counts),
        "unverified": arm.unverified,
        "failed_gates": arm.failed_gates,
        "groups": {name: _score_json(score) for name, score in arm.groups.items()},
        "checks": {name: {"applied": rate.applied, "passed": rate.passed} for name, rate in arm.checks.items()},
        "intervals": {name: list(rate.interval) for name, rate in arm.checks.items() if rate.interval},
        "measures": {name: _measure_json(measure) for name, measure in arm.measures.items()},
    }
    if arm.pass_k:
        result["pass_k"] = list(arm.pass_k)
    return result


def _measure_json(measure: MeasureResult) -> list[schemas.Mean | schemas.Count]:
    if measure.kind == "mean":
        return [{"by": row.by, "mean": row.mean, "n": row.n, "undecided": row.undecided} for row in measure.means]
    return [{"by": row.by, "value": row.value, "count": row.times} for row in measure.counts]
