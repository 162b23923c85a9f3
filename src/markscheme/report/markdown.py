"""`--format markdown`: the verdict first, and then as much as a pull-request comment holds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import EXIT_CODES, Report, worst_verdict
from markscheme.report import wording
from markscheme.report.blockers import blockers, is_gated
from markscheme.report.markdown_text import MAX_BYTES, code, fitted, prose, table
from markscheme.report.terminal import Style

SIGNS = {"ship": "✅", "block": "❌", "incomplete": "⏳", "error": "💥"}
_MAX_ROWS = 20
_LEAST_SHARE = 4000
_REST = "… and more than a comment holds; `--format html` has it all."


def render(reports: Sequence[Report], style: Style) -> str:
    if len(reports) == 1:
        return fitted(_report(reports[0], "##"), MAX_BYTES, _REST)
    return fitted(_several(reports), MAX_BYTES, _REST)


def _several(reports: Sequence[Report]) -> Iterator[str]:
    verdict = worst_verdict(report.verdict for report in reports)
    yield from (f"## {_verdict(verdict)} · {wording.shipping(reports)}", "")
    # Each suite has its share, so that a long one cannot crowd out the next. The gravest come first.
    share = max(_LEAST_SHARE, (MAX_BYTES - 500) // len(reports))
    for report in sorted(reports, key=lambda report: list(EXIT_CODES).index(report.verdict)):
        yield from fitted(_report(report, "###"), share, _REST).split("\n")


def _verdict(verdict: str) -> str:
    return f"{SIGNS[verdict]} {wording.VERDICTS[verdict].capitalize()}"


def _report(report: Report, heading: str) -> Iterator[str]:
    yield from (f"{heading} {_verdict(report.verdict)} · {code(report.suite)}", "")
    if report.arms:
        yield from (f"**{wording.gated_counts(report)}**", "", wording.summary(report), "")
    yield from _blockers(report)
    if report.arms and list(report.arms) != ["default"]:
        yield from _arms(report)
    items: list[Finding | SuiteError] = [*report.errors, *report.findings]
    for grade, of_grade in groupby(items, wording.grade_of):
        meaning = "the suite's fault, not the model's" if grade == "error" else wording.meaning(report, grade)
        yield from (f"{heading}# {grade.upper()} · {prose(meaning)}", "")
        for _, of_check in groupby(of_grade, lambda item: item.check):
            yield from _check(report, grade, list(of_check))
    for warning in report.warnings:
        yield from (_joined("Warning", code(warning.message), code(warning.place), code(warning.hint)), "")
    for note in report.notes:
        yield from (_joined("Note", code(note)), "")


def _blockers(report: Report) -> Iterator[str]:
    found = blockers(report)
    for blocker in found[:_MAX_ROWS]:
        title = f"- **{blocker.kind.upper()}**" + ("" if is_gated(report, blocker.arm) else " (not gated)")
        yield _joined(title, code(blocker.message), code(blocker.place))
        yield from [f"  - {_advice(blocker.advice)}"] if blocker.advice else ()
    yield from _more(len(found) - _MAX_ROWS)
    yield from [""] if found else ()


def _advice(text: str) -> str:
    command = re.fullmatch("run `(.*)`", text)
    return f"run {code(command[1])}" if command else code(text)


def _arms(report: Report) -> Iterator[str]:
    arms = sorted(report.arms.items(), key=lambda entry: list(EXIT_CODES).index(entry[1].verdict))
    rows = [[code(name), *wording.figures(arm.score), wording.arm_verdict(arm)] for name, arm in arms[:_MAX_ROWS]]
    yield from table([["arm", "answers", "clean", *GRADES, "verdict"], *rows])
    yield from [f"… and {len(arms) - _MAX_ROWS:,} more arms, none worse", ""] if arms[_MAX_ROWS:] else ()


def _check(report: Report, grade: str, items: Sequence[Finding | SuiteError]) -> Iterator[str]:
    first = items[0]
    because = f"because {prose(first.because)}" if isinstance(first, Finding) and first.because else ""
    yield from (_joined(f"**{prose(first.check)}**", code(first.place), because), "")
    for item in items:
        message, *details = wording.explanation(item)
        name = code(wording.answer_name(item, len(report.arms) > 1))
        yield _joined(f"- {name}" + ("" if is_gated(report, item.arm) else " (not gated)"), code(message))
        yield from (f"  - {code(detail)}" for detail in details)
    yield from _more(wording.total(report, grade, first.check) - len(items))
    yield ""


def _more(count: int) -> list[str]:
    return [f"- … and {count:,} more"] if count > 0 else []


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
