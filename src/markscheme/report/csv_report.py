"""`--format csv`: a row for each finding, each clean answer, and each other reason not to ship."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import display_path
from markscheme.engine.runtime.context import raw_of
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Graded, Report
from markscheme.report import wording
from markscheme.report.blockers import blockers, blocks, is_gated
from markscheme.report.terminal import Style, clip, printable_lines

COLUMNS = (
    *("suite", "verdict", "arm", "id", "repeat", "outcome", "blocks"),
    *("check", "message", "details", "file", "line", "output"),
)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_LONGEST_CELL = 32_000  # a spreadsheet's cell holds 32,767 characters

Line = dict[str, object]


def render(reports: Sequence[Report], style: Style) -> str:
    text = io.StringIO()
    # All text is quoted, or a spreadsheet that splits at `;` would find new cells inside an answer.
    writer = csv.DictWriter(text, COLUMNS, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n", extrasaction="ignore")
    writer.writeheader()
    for report in reports:
        for line in _lines(report):
            cells = {"suite": report.suite, "verdict": report.verdict, **line}
            writer.writerow({name: _cell(cells.get(name, "")) for name in COLUMNS})
    return text.getvalue()


def _lines(report: Report) -> Iterator[Line]:
    for blocker in blockers(report, each_gap=True):
        gated = is_gated(report, blocker.arm)
        about = {"outcome": blocker.kind, "blocks": gated, "details": blocker.advice, "line": blocker.line or ""}
        yield {**blocker._asdict(), **about}
    for warning in report.warnings:
        place: Line = {"file": display_path(warning.path), "line": warning.line or ""}
        yield {"outcome": "warning", "blocks": False, "message": warning.message, "details": warning.hint, **place}
    yield from ({"outcome": "note", "blocks": False, "message": note} for note in report.notes)
    stale = {gap[:3] for gap in report.stale}
    for graded in report.graded:
        items: list[Finding | SuiteError] = [*graded.judgement.errors, *graded.judgement.findings]
        for item in items:
            about = {"outcome": wording.grade_of(item), "blocks": blocks(report, item), "file": display_path(item.file)}
            yield {**item._asdict(), **about, "details": "\n".join(wording.explanation(item)[1:]), **_answer(graded)}
        if not items and graded[:3] not in stale:
            yield {"outcome": "clean", "blocks": False, **_answer(graded)}


def _answer(graded: Graded) -> Line:
    return {"id": graded.id, "arm": graded.arm, "repeat": graded.repeat, "output": raw_of(graded.row.get("output"))}


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    text = clip(printable_lines(value), _LONGEST_CELL)
    return "'" + text if text.startswith("\t") or text.lstrip().startswith(_FORMULA_STARTS) else text
