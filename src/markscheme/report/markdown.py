"""`--format markdown`: the verdict first, and then as much as a pull-request comment holds.

The second half of this file escapes text and lays out tables, for `grade compare` too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from markscheme import exit_codes
from markscheme.diagnostics import escape_unprintable
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Changes, Report, worst_verdict
from markscheme.report import wording
from markscheme.report.blockers import find_blockers_or_verdict, is_gated
from markscheme.report.figures import Table, UserText, measure_tables, rate_tables
from markscheme.report.terminal import Style, clip, escape_ci_commands, numeric_columns
from markscheme.report.wording import join_parts

MAX_BYTES = 60_000  # GitHub refuses a comment above 65,536 characters
SCORE_HEADINGS = ("answers", "clean answers", *(f"{grade} findings" for grade in GRADES))
_MIN_BYTES_PER_SUITE = 4000
_HEADING_BYTES = 500
_MAX_ROWS = 20
_MAX_TEXT_LENGTH = 300
_ICONS = {"ship": "✅", "block": "❌", "incomplete": "⏳", "error": "💥"}
_OVERFLOW_NOTE = "… and more than a comment holds; `--format html` has it all."


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as Markdown of at most `MAX_BYTES`."""
    if len(reports) == 1:
        return fit_lines(_report_lines(reports[0], "##", style), MAX_BYTES, _OVERFLOW_NOTE)
    return fit_lines(_several_reports(reports, style), MAX_BYTES, _OVERFLOW_NOTE)


def _several_reports(reports: Sequence[Report], style: Style) -> Iterator[str]:
    yield from (f"## {_title(*reports)} · {wording.suites_that_ship(reports)}", "")
    # Each suite gets a share of the room, so that a long one cannot crowd out the next. The worst come first.
    share = max(_MIN_BYTES_PER_SUITE, (MAX_BYTES - _HEADING_BYTES) // len(reports))
    for report in sorted(reports, key=_suite_order):
        yield from fit_lines(_report_lines(report, "###", style), share, _OVERFLOW_NOTE).split("\n")


def _verdict_rank(verdict: str) -> int:
    return list(exit_codes.BY_VERDICT).index(verdict)


def _suite_order(report: Report) -> tuple[int, bool]:
    """A key that sorts the worst suite first, and among equals one with new findings."""
    return _verdict_rank(report.exit_verdict), not (report.changes and report.changes.new.total)


def _title(*reports: Report) -> str:
    """What is new, if anything was compared, and the worst verdict. The icon follows the exit code."""
    icon = _ICONS[worst_verdict(report.exit_verdict for report in reports)]
    verdict = wording.VERDICTS[worst_verdict(report.verdict for report in reports)]
    title = join_parts(prose(wording.what_is_new(*reports)), verdict)
    return f"{icon} {title[0].upper()}{title[1:]}"


def _report_lines(report: Report, heading: str, style: Style) -> Iterator[str]:
    yield from (f"{heading} {_title(report)} · {code(report.suite)}", "")
    if report.changes and report.changes.past_description:
        yield from _change_lines(report, report.changes, heading)
        report = report._replace(findings=())
    if report.arms:
        yield from (f"**{wording.gated_counts(report)}**", "", wording.summary(report), "")
    yield from _blocker_list(report)
    if report.arms and list(report.arms) != ["default"]:
        yield from _arm_table(report)
    yield from _figure_tables(rate_tables(report, style))
    yield from _finding_lists(report, f"{heading}#")
    yield from _figure_tables(measure_tables(report, style))
    for warning in report.warnings:
        yield from (join_parts("Warning", code(warning.message), code(warning.place), code(warning.hint)), "")
    for note in report.notes:
        yield from (join_parts("Note", code(note)), "")


def _change_lines(report: Report, changes: Changes, heading: str) -> Iterator[str]:
    """What is new, then what was fixed, and then a count of what is old."""
    for arm, gates in changes.new_gate_failures.items():
        for gate in gates:
            title = wording.mark_ungated("**NEWLY BLOCKED**", is_gated(report, arm))
            yield from (f"{title} · {code(arm)} does not meet {code(str(gate))}", "")
    yield from _finding_lists(report.with_findings(changes.new), f"{heading}# New")
    yield from _finding_lists(report.with_findings(wording.fixed_in_brief(changes)), f"{heading}# Fixed")
    if changes.old.total:
        yield from (f"{heading}# Old", "", f"{wording.old_counts(changes)}. `grade --rescore` lists them.", "")
    yield from (f"{heading}# In all", "", prose(wording.changes_summary(report)), "")
    if changes.flips.flips:
        yield from (prose(wording.flips_summary(changes)), "")


def _finding_lists(report: Report, heading: str) -> Iterator[str]:
    """The suite errors and the findings, by grade and check. `heading` starts each grade's heading."""
    for grade, of_grade in groupby(wording.errors_and_findings(report), wording.grade_of):
        yield from (f"{heading} {grade.upper()} · {prose(wording.grade_meaning(report, grade))}", "")
        for _, of_check in groupby(of_grade, lambda item: item.check):
            yield from _check_list(report, grade, list(of_check))


def _blocker_list(report: Report) -> Iterator[str]:
    blockers = find_blockers_or_verdict(report)
    for blocker in blockers[:_MAX_ROWS]:
        title = wording.mark_ungated(f"- **{blocker.kind.upper()}**", blocker.gated)
        yield join_parts(title, code(blocker.message), code(blocker.place))
        if blocker.advice:
            yield f"  - {_format_advice(blocker.advice)}"
    if len(blockers) > _MAX_ROWS:
        yield f"- … and {len(blockers) - _MAX_ROWS:,} more"
    if blockers:
        yield ""


def _format_advice(advice: str) -> str:
    """Advice as a code span. If it is just a command to run, the span holds the command alone, to be copied."""
    if command := re.fullmatch("run `(.*)`", advice):
        return f"run {code(command[1])}"
    return code(advice)


def _arm_table(report: Report) -> Iterator[str]:
    names = sorted(report.arms, key=lambda name: _verdict_rank(report.arms[name].verdict))
    rows: list[list[object]] = [["arm", *SCORE_HEADINGS, "verdict"]]
    for name in names[:_MAX_ROWS]:
        arm = report.arms[name]
        rows.append([code(name), *wording.score_cells(arm.score), wording.arm_verdict(arm)])
    yield from table(rows)
    if len(names) > _MAX_ROWS:
        yield from (f"… and {len(names) - _MAX_ROWS:,} more arms, none worse", "")


def _figure_tables(tables: Iterable[Table]) -> Iterator[str]:
    for figures in tables:
        if figures.title:
            yield from (f"**{prose(figures.title)}**", "")
        yield from table([[code(cell) if type(cell) is UserText else cell for cell in row] for row in figures.rows])
        for note in figures.notes:
            yield from (prose(note), "")


def _check_list(report: Report, grade: str, items: Sequence[Finding | SuiteError]) -> Iterator[str]:
    first = items[0]
    heading = join_parts(f"**{prose(first.check)}**", code(first.place))
    if because := wording.because_of(first):
        heading += f" · because {prose(because)}"
    yield from (heading, "")
    for item in items:
        name = code(wording.answer_name(item, with_arm=len(report.arms) > 1))
        yield join_parts(wording.mark_ungated(f"- {name}", is_gated(report, item.arm)), code(item.message))
        for detail in wording.details_of(item):
            yield f"  - {code(detail)}"
    left_out = wording.count_findings(report, grade, first.check) - len(items)
    if left_out > 0:
        yield f"- … and {left_out:,} more"
    yield ""


# Markdown in which any text stays text


def code(text: str) -> str:
    """`text` as a code span, in which nothing is markup, a link or a mention. Use it for answers and cases."""
    text = escape_ci_commands(clip(escape_unprintable(text), _MAX_TEXT_LENGTH))
    if not text:
        return ""
    longest_backticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_backticks + 1)
    if longest_backticks or text.strip() != text:
        text = f" {text} "
    return f"{fence}{text}{fence}"


def prose(text: str) -> str:
    """`text` as escaped running text. Use it for the suite's own words."""
    escaped = re.sub(r"[\\`*_\[\]<>&~$!]", r"\\\g<0>", clip(escape_unprintable(text), _MAX_TEXT_LENGTH).strip())
    # A zero-width space keeps `@name` and `#12` from notifying anyone.
    return re.sub(r"[@#]", r"\g<0>&#8203;", escaped)


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """The lines of a table whose first row is its heading. Text cells must be Markdown already."""
    heading, *body = rows
    alignments = ["--:" if numeric else "---" for numeric in numeric_columns(rows)]
    for row in (heading, alignments, *body):
        yield f"| {' | '.join(map(_cell_text, row))} |"
    yield ""


def _cell_text(cell: object) -> str:
    if type(cell) is int:
        return f"{cell:,}"
    return str(cell).replace("|", "\\|")


def fit_lines(lines: Iterable[str], max_bytes: int, overflow_note: str) -> str:
    """As many lines as fit in `max_bytes`, followed by `overflow_note` if some do not."""
    kept = []
    room = max_bytes - len(overflow_note.encode()) - 2
    for line in lines:
        room -= len(line.encode()) + 1
        if room < 0:
            kept += ["", overflow_note]
            break
        kept.append(line)
    return "\n".join(kept).rstrip("\n") + "\n"
