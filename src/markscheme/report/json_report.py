"""`--format json`: one object for each suite, each on one line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from markscheme.diagnostics import Diagnostic, display_path
from markscheme.extraction.strict import dumps
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import ArmResult, Report
from markscheme.report.terminal import Style

REPORT_FORMAT = 1

# JSON allows these raw, but many programs split lines at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def render(reports: Sequence[Report], style: Style) -> str:
    return "".join(json_line(as_json(report)) for report in reports)


def json_line(value: Any) -> str:
    line = dumps(value)
    for character, escape in _LINE_BREAKS.items():
        line = line.replace(character, escape)
    return line + "\n"


def as_json(report: Report) -> dict[str, Any]:
    return {
        "format": REPORT_FORMAT,
        "suite": report.suite,
        "verdict": report.verdict,
        "grader": report.grader,
        "as_of": report.as_of,
        "answers": report.answers,
        "clean": report.clean,
        "repaired": report.repaired,
        "counts": report.counts,
        "findings": [_placed(finding) for finding in report.findings],
        "errors": [*map(_fault, report.faults), *map(_placed, report.errors)],
        "warnings": [diagnostic_json(warning) for warning in report.warnings],
        "notes": list(report.notes),
        "unanswered": [gap._asdict() for gap in report.unanswered],
        "stale": [gap._asdict() for gap in report.stale],
        "arms": {name: _arm(arm) for name, arm in report.arms.items()},
    }


def _placed(item: Finding | SuiteError) -> dict[str, Any]:
    return {**item._asdict(), "file": display_path(item.file)}


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, Any]:
    file = display_path(diagnostic.path)
    return {"message": diagnostic.message, "hint": diagnostic.hint, "file": file, "line": diagnostic.line}


def _fault(fault: Diagnostic) -> dict[str, Any]:
    return {"check": "", "id": "", "arm": "", "repeat": 0, **diagnostic_json(fault)}


def _arm(arm: ArmResult) -> dict[str, Any]:
    return {
        "verdict": arm.verdict,
        "gate": arm.gate,
        **arm.score._asdict(),
        "unverified": arm.unverified,
        "failed_gates": list(arm.failed_gates),
        "groups": {name: score._asdict() for name, score in arm.groups.items()},
    }
