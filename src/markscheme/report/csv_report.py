"""`--format csv`: a row for each finding, each clean answer, and each other reason not to ship."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import display_path
from markscheme.model.answer import raw_of
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Report
from markscheme.report import wording
from markscheme.report.blockers import blocks_shipping, find_blockers_or_verdict
from markscheme.report.terminal import Style, clip, printable_lines

COLUMNS = (
    *("suite", "verdict", "arm", "id", "repeat", "outcome", "blocks"),
    *("check", "message", "details", "file", "line", "output"),
)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_MAX_CELL_LENGTH = 32_000  # a spreadsheet's cell holds 32,767 characters

Cells = dict[str, object]
"""One row's values by column. A column that is left out is empty."""


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as one CSV table."""
    columns = list(COLUMNS)
    if any(report.changes for report in reports):
        columns.append("change")
    text = io.StringIO()
    # All text is quoted, or a spreadsheet that splits at `;` would find new cells inside an answer.
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writeheader()
    for report in reports:
        for row in (*_suite_rows(report), *_answer_rows(report), *_fixed_rows(report)):
            cells = {"suite": report.suite, "verdict": report.verdict, **row}
            writer.writerow({name: _safe_cell(value) for name, value in cells.items()})
    return text.getvalue()


def _suite_rows(report: Report) -> Iterator[Cells]:
    """The rows for blockers, warnings and notes."""
    for blocker in find_blockers_or_verdict(report, each_gap=True):
        row: Cells = {
            "arm": blocker.arm,
            "repeat": 0,
            "outcome": blocker.kind,
            "blocks": blocker.gated,
            "message": blocker.message,
            "details": blocker.advice,
            "file": blocker.file,
            "line": blocker.line or "",
        }
        if blocker.gap:
            row.update(id=blocker.gap.id, repeat=blocker.gap.repeat)
        yield row
    for warning in report.warnings:
        yield {
            "outcome": "warning",
            "blocks": False,
            "message": warning.message,
            "details": warning.hint,
            "file": display_path(warning.path),
            "line": warning.line or "",
        }
    for note in report.notes:
        yield {"outcome": "note", "blocks": False, "message": note}


def _answer_rows(report: Report) -> Iterator[Cells]:
    """The rows for findings, suite errors and clean answers. A stale answer is never listed as clean."""
    stale = {gap.key for gap in report.stale}
    for graded in report.graded:
        output = raw_of(graded.row.get("output"))
        answer: Cells = {"id": graded.id, "arm": graded.arm, "repeat": graded.repeat, "output": output}
        items = wording.errors_and_findings(graded.judgement)
        for item in items:
            row = {**answer, **_finding_cells(item), "blocks": blocks_shipping(report, item)}
            if report.changes and report.changes.past_description and isinstance(item, Finding):
                row["change"] = "new" if item in report.changes.new_set else "old"
            yield row
        if not items and graded.key not in stale:
            yield {**answer, "outcome": "clean", "blocks": False}


def _fixed_rows(report: Report) -> Iterator[Cells]:
    """The rows for fixed findings. Their outcome is no grade, so that a count of today's fatal rows stays right."""
    if not report.changes:
        return
    for finding in report.changes.fixed.findings:
        answer: Cells = {"id": finding.id, "arm": finding.arm, "repeat": finding.repeat}
        yield {**answer, **_finding_cells(finding), "outcome": "fixed", "blocks": False, "change": "fixed"}


def _finding_cells(item: Finding | SuiteError) -> Cells:
    return {
        "outcome": wording.grade_of(item),
        "check": item.check,
        "message": item.message,
        "details": "\n".join(wording.details_of(item)),
        "file": display_path(item.file),
        "line": item.line,
    }


def _safe_cell(value: object) -> object:
    """A value that a spreadsheet shows as it is, and never runs as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = clip(printable_lines(value), _MAX_CELL_LENGTH)
    if text.startswith("\t") or text.lstrip().startswith(_FORMULA_STARTS):
        return "'" + text
    return text
