"""`--format text`: the report for a terminal, with the worst findings first and the verdict last."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from markscheme.diagnostics import Diagnostic, display_width, escape_unprintable, plural
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Changes, Report, worst_verdict
from markscheme.report import wording
from markscheme.report.blockers import GAP_KINDS, Blocker, find_blockers
from markscheme.report.figures import Table, measure_tables, rate_tables
from markscheme.report.flips import format_flips
from markscheme.report.terminal import Style, log_text, pad, score_table, table

_MAX_GROUP_ROWS = 40
_MAX_GAPS = 12
_MAX_NAME_WIDTH = 28


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as text. Several get a heading each, and a last line with the worst verdict."""
    if len(reports) == 1:
        return log_text(_report_lines(reports[0], style))
    lines = []
    for report in reports:
        lines += [style.paint(f"━━ {report.suite}", "bold"), "", *_report_lines(report, style), ""]
    verdict = worst_verdict(report.verdict for report in reports)
    if what_is_new := wording.what_is_new(*reports):
        lines.append(style.paint(what_is_new, "bold"))
    lines.append(f"{wording.suites_that_ship(reports)} → {style.paint(wording.VERDICTS[verdict], verdict)}")
    return log_text(lines)


def _report_lines(report: Report, style: Style) -> Iterator[str]:
    verdict = style.paint(wording.VERDICTS[report.verdict], report.verdict)
    if not report.arms:
        yield f"{wording.NOTHING_GRADED} → {verdict}"
        return
    if report.changes and report.changes.past_description:
        yield from _change_lines(report, report.changes, style)
    else:
        yield from format_findings(report, style)
    notes = [style.paint(note, "dim") for note in report.notes]
    paragraphs = (
        _blocker_lines(report, style),
        *(_table_lines(each, style) for each in (*measure_tables(report, style), *rate_tables(report, style))),
        _group_table(report, style.limit(_MAX_GROUP_ROWS)),
        _arm_table(report),
        [*warning_lines(report.warnings, style), *notes],
    )
    for paragraph in paragraphs:
        if paragraph:
            yield from paragraph
            yield ""
    if changes := wording.changes_summary(report):
        yield style.paint(changes, "bold")
    yield wording.summary(report)
    yield f"{wording.gated_counts(report)} → {verdict}"


def _change_lines(report: Report, changes: Changes, style: Style) -> Iterator[str]:
    """The lines for the new findings, the suite errors, the fixed findings and the flips. Old findings get none."""
    yield from format_findings(report.with_findings(changes.new), style, style.paint("NEW", "bold"))
    yield from format_findings(report._replace(findings=()), style)
    fixed = wording.fixed_in_brief(changes)
    yield from format_findings(report.with_findings(fixed), style, style.paint("FIXED", "ship"))
    yield from format_flips(changes, len(report.arms) > 1, style)


def format_findings(report: Report, style: Style, age: str = "") -> Iterator[str]:
    """The lines for the findings, by grade and check, and then for the suite errors.

    `age` is a word such as NEW, to put before each grade of finding.
    """
    items: list[Finding | SuiteError] = [*report.findings, *report.errors]
    for grade, of_grade in groupby(items, wording.grade_of):
        meaning = escape_unprintable(wording.grade_meaning(report, grade))
        prefix = f"{age} " if age and grade != "error" else ""
        yield f"{prefix}{style.paint(grade.upper(), grade)} · {meaning}"
        for _, of_check in groupby(of_grade, lambda item: item.check):
            yield from _check_lines(report, grade, list(of_check), style)
        yield ""


def format_check_heading(item: Finding | SuiteError, name: str, style: Style) -> str:
    """A check's name, already styled, and then its place if it has one."""
    if item.place:
        return name + style.paint(f" · {item.place}", "dim")
    return name


def _check_lines(report: Report, grade: str, items: Sequence[Finding | SuiteError], style: Style) -> Iterator[str]:
    first = items[0]
    yield "  " + format_check_heading(first, style.paint(first.check, "bold"), style)
    if because := wording.because_of(first):
        yield "  " + style.paint(f"because {because}", "dim")
    names = [escape_unprintable(wording.answer_name(item, with_arm=len(report.arms) > 1)) for item in items]
    name_width = max((width for width in map(display_width, names) if width <= _MAX_NAME_WIDTH), default=0)
    for name, item in zip(names, items, strict=True):
        lines = []
        if display_width(name) > name_width:
            lines.append("")  # a long name gets a line of its own
        if condition := wording.condition_of(item):
            lines.append(style.paint(condition, "dim"))
        lines += map(escape_unprintable, (item.message, *wording.details_of(item)))
        label = name
        for line in lines:
            yield f"    {pad(label, name_width)}  {line}".rstrip()
            label = ""
    left_out = wording.count_findings(report, grade, first.check) - len(items)
    if left_out > 0:
        yield "    " + style.paint(f"… and {left_out:,} more; --all shows them", "dim")


def format_blockers(blockers: Iterable[Blocker], style: Style) -> Iterator[str]:
    """The lines for failed gates and for missing or stale answers.

    Errors in files are left out, because a terminal shows those as diagnostics, with their excerpts.
    """
    for blocker in blockers:
        if blocker.kind == "blocked":
            yield f"{style.paint('BLOCKED', 'block')} · {escape_unprintable(f'{blocker.message} ({blocker.place})')}"
        elif blocker.kind in GAP_KINDS:
            yield f"{style.paint(blocker.kind.upper(), 'incomplete')} · {escape_unprintable(blocker.message)}"
            yield f"  {escape_unprintable(blocker.advice)}"


def _blocker_lines(report: Report, style: Style) -> list[str]:
    blockers = find_blockers(report)
    gates = [blocker for blocker in blockers if blocker.kind == "blocked"]
    gaps = [blocker for blocker in blockers if blocker.kind in GAP_KINDS]
    shown = gaps[: style.limit(_MAX_GAPS)]
    lines = list(format_blockers([*gates, *shown], style))
    if left_out := len(gaps) - len(shown):
        lines.append(style.paint(f"… and {left_out:,} more; --all shows them", "dim"))
    if errors := sum(blocker.kind == "error" for blocker in blockers):
        lines.append(f"{style.paint('ERROR', 'error')} · {plural(errors, 'fault')} in the files, on standard error")
    return lines


def _table_lines(figures: Table, style: Style) -> list[str]:
    lines = [style.paint(figures.title, "bold"), *table(figures.rows)]
    lines += [style.paint(note, "dim") for note in figures.notes]
    return [line for line in lines if line]


def _arm_table(report: Report) -> list[str]:
    if list(report.arms) == ["default"]:
        return []
    rows = [[name, *wording.score_cells(arm.score), wording.arm_verdict(arm)] for name, arm in report.arms.items()]
    return score_table([["arm", *wording.SCORE_HEADINGS, "verdict"], *rows])


def _group_table(report: Report, max_rows: int) -> list[str]:
    """The scores of each group of cases, by name. If there are too many, the worst are shown."""
    scores = {(group, name): score for name, arm in report.arms.items() for group, score in arm.groups.items()}
    if not scores:
        return []
    keys = sorted(scores, key=lambda group_and_arm: group_and_arm[0])
    left_out = len(keys) - max_rows
    if left_out > 0:
        keys.sort(key=lambda key: [-count for count in scores[key].counts.values()])
    rows: list[list[object]] = [["group", "arm", *wording.SCORE_HEADINGS]]
    for group, arm in keys[:max_rows]:
        rows.append([group or "(none)", arm, *wording.score_cells(scores[group, arm])])
    if len(report.arms) == 1:
        rows = [[group, *numbers] for group, _arm, *numbers in rows]
    lines = score_table(rows)
    if left_out > 0:
        lines.append(f"… and {left_out:,} more, none worse; --all shows them")
    return lines


def warning_lines(warnings: Sequence[Diagnostic], style: Style) -> Iterator[str]:
    """The lines for warnings, each with its place and hint but no excerpt."""
    for warning in warnings:
        line = f"{style.paint('warning', 'risky')}: {escape_unprintable(warning.message)}"
        if warning.path:
            line += style.paint(f" · {warning.place.removesuffix(':1')}", "dim")
        yield line
        if warning.hint:
            yield f"  {style.paint(warning.hint, 'dim')}"
