"""`--format github`: workflow commands, which GitHub Actions shows as annotations on the check's line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from markscheme.diagnostics import display_path, printable
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Report, worst_verdict
from markscheme.report import wording
from markscheme.report.blockers import blockers, blocks, is_gated
from markscheme.report.terminal import Style, clip

_LONGEST_LINE = 500


def render(reports: Sequence[Report], style: Style) -> str:
    lines = [line for report in reports for line in _annotations(report)]
    if reports[1:]:
        verdict = worst_verdict(report.verdict for report in reports)
        lines.append(f"{wording.shipping(reports)} → {wording.VERDICTS[verdict]}")
    return "\n".join(lines) + "\n"


def _annotations(report: Report) -> Iterator[str]:
    # GitHub shows ten annotations of each level for a step, so a check's findings in an arm share one.
    items: list[Finding | SuiteError] = [*report.errors, *report.findings]
    for bucket, members in groupby(items, lambda item: (wording.grade_of(item), item.check, item.arm)):
        yield _check(report, list(members), report.totals.get(bucket, 0))
    for blocker in blockers(report):
        level = "error" if is_gated(report, blocker.arm) else "warning"
        title = f"{blocker.kind.upper()} · {report.suite}"
        yield _command(level, title, (blocker.message, blocker.advice), blocker.file, blocker.line)
    for warning in report.warnings:
        yield _command("warning", report.suite, (warning.message, warning.hint), warning.path, warning.line)
    counts = (wording.summary(report), wording.gated_counts(report)) if report.arms else ("nothing was graded",)
    title = f"{report.suite} → {wording.VERDICTS[report.verdict]}"
    yield _command("error" if report.exit_code else "notice", title, (title, *counts, *report.notes))


def _check(report: Report, items: Sequence[Finding | SuiteError], total: int) -> str:
    first, grade = items[0], wording.grade_of(items[0])
    lines = [f"because {first.because}"] if isinstance(first, Finding) and first.because else []
    for item in items:
        message, *details = wording.explanation(item)
        lines += [f"{wording.answer_name(item, len(report.arms) > 1)}: {message}", *(f"  {d}" for d in details)]
    if total > len(items):
        lines.append(f"… and {total - len(items):,} more")
    level = "error" if blocks(report, first) else "notice" if grade == "harmless" else "warning"
    title = f"{grade.upper()} · {first.check}" + ("" if is_gated(report, first.arm) else " (not gated)")
    return _command(level, title, lines, first.file, first.line)


def _command(level: str, title: str, lines: Iterable[str], file: str = "", line: int = 0) -> str:
    properties = {"file": file and _in_repository(file), "line": str(line) if file and line else "", "title": title}
    named = ",".join(
        f"{name}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {named}::{'%0A'.join(map(_escape, filter(None, lines)))}"


def _escape(text: str) -> str:
    return printable(clip(text, _LONGEST_LINE)).replace("%", "%25").replace("##[", "##\\x5b")


def _in_repository(file: str) -> str:
    """GitHub takes paths from the checkout's root, whatever the step's working directory."""
    root, path = os.environ.get("GITHUB_WORKSPACE", "").rstrip(os.sep) + os.sep, os.path.abspath(file)
    return display_path(path.removeprefix(root) if root != os.sep and path.startswith(root) else file)
