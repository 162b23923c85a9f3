"""The report for a terminal: what cannot be undone first, the verdict last."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from markscheme.diagnostics import Diagnostic, plural, printable, width
from markscheme.engine.runtime.events import ERROR
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Report, worst_verdict
from markscheme.report import wording
from markscheme.report.terminal import Style, log_text, pad, table

_MAX_ROWS = 40
_MAX_GAPS = 12
_WIDEST_NAME = 28


def render(reports: Sequence[Report], style: Style) -> str:
    if len(reports) == 1:
        return log_text(_report(reports[0], style))
    lines = []
    for report in reports:
        lines += [style.paint(f"━━ {report.suite}", "bold"), "", *_report(report, style), ""]
    verdict = worst_verdict(report.verdict for report in reports)
    return log_text([*lines, f"{wording.shipping(reports)} → {style.paint(wording.VERDICTS[verdict], verdict)}"])


def _report(report: Report, style: Style) -> Iterator[str]:
    verdict = style.paint(wording.VERDICTS[report.verdict], report.verdict)
    if not report.arms:
        yield f"nothing was graded → {verdict}"
        return
    yield from findings(report, style)
    for block in (
        list(_blockers(report, style)),
        _groups(report),
        _arms(report),
        list(read_diagnostics(report, style)),
    ):
        yield from [*block, ""] if block else ()
    yield wording.summary(report)
    yield f"{wording.gated_counts(report)} → {verdict}"


def findings(report: Report, style: Style) -> Iterator[str]:
    """The findings by grade and check, and then the suite's errors."""
    for grade, of_grade in groupby(report.findings, lambda finding: finding.grade):
        yield f"{style.paint(grade.upper(), grade)} · {printable(wording.meaning(report, grade))}"
        for _, of_check in groupby(of_grade, lambda finding: finding.check):
            yield from _check(report, grade, list(of_check), style)
        yield ""
    if report.errors:
        yield f"{style.paint('ERROR', ERROR)} · the suite's fault, not the model's"
        for _, errors in groupby(report.errors, lambda error: error.check):
            yield from _check(report, ERROR, list(errors), style)
        yield ""


def _check(report: Report, grade: str, items: Sequence[Finding | SuiteError], style: Style) -> Iterator[str]:
    first = items[0]
    yield "  " + style.paint(first.check, "bold") + style.paint(f" · {first.place}" if first.place else "", "dim")
    if isinstance(first, Finding) and first.because:
        yield "  " + style.paint(f"because {first.because}", "dim")
    names = [printable(wording.answer_name(item, len(report.arms) > 1)) for item in items]
    cells = min(max(map(width, names)), _WIDEST_NAME)
    for name, item in zip(names, items, strict=True):
        lines = [printable(item.message)]
        if isinstance(item, Finding):
            lines = [style.paint(item.condition, "dim"), *lines] if item.condition else lines
            lines += map(printable, item.details)
        if width(name) > cells:
            lines.insert(0, "")
        for at, line in enumerate(lines):
            yield f"    {pad('' if at else name, cells)}  {line}".rstrip()
    total = wording.total(report, grade, first.check)
    if total > len(items):
        yield "    " + style.paint(f"… and {total - len(items):,} more; --all shows them", "dim")


def _blockers(report: Report, style: Style) -> Iterator[str]:
    for name, arm in report.arms.items():
        for gate in arm.failed_gates:
            yield f"{style.paint('BLOCKED', 'block')} · {printable(f'{name} does not meet {gate}')}"
    for title, what, advice in islice(wording.gaps(report), _MAX_GAPS):
        yield f"{style.paint(title, 'incomplete')} · {printable(what)}"
        yield f"  {printable(advice)}"
    if report.faults:
        yield f"{style.paint('ERROR', ERROR)} · {plural(len(report.faults), 'fault')} in the files, on standard error"


def _arms(report: Report) -> list[str]:
    if list(report.arms) == ["default"]:
        return []
    rows = [[name, *wording.figures(arm.score), wording.arm_verdict(arm)] for name, arm in report.arms.items()]
    return table([["arm", "answers", "clean", *GRADES, "verdict"], *rows])


def _groups(report: Report) -> list[str]:
    scored = [(group, name, score) for name, arm in report.arms.items() for group, score in arm.groups.items()]
    scored.sort(key=lambda entry: entry[0])
    hidden = max(0, len(scored) - _MAX_ROWS)
    if hidden:
        scored.sort(key=lambda entry: [-count for count in entry[2].counts.values()])
    several = len(report.arms) > 1
    rows = [[group or "(none)", *[arm] * several, *wording.figures(score)] for group, arm, score in scored[:_MAX_ROWS]]
    lines = table([["group", *["arm"] * several, "answers", "clean", *GRADES], *rows]) if rows else []
    return lines + [f"… and {hidden:,} more, none worse; --format json has them all"] * bool(hidden)


def warning_lines(warnings: Sequence[Diagnostic], style: Style) -> Iterator[str]:
    for warning in warnings:
        place = f" · {warning.place.removesuffix(':1')}" if warning.path else ""
        yield f"{style.paint('warning', 'risky')}: {printable(warning.message)}{style.paint(place, 'dim')}"
        yield from [f"  {style.paint(warning.hint, 'dim')}"] if warning.hint else ()


def read_diagnostics(report: Report, style: Style) -> Iterator[str]:
    yield from warning_lines(report.warnings, style)
    for note in report.notes:
        yield style.paint(note, "dim")
