"""`--format github`: workflow commands, which GitHub Actions shows as annotations on the check's line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from markscheme.diagnostics import display_path, escape_unprintable
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Bucket, Changes, Report, worst_verdict
from markscheme.report import wording
from markscheme.report.blockers import blocks_shipping, find_blockers_or_verdict, is_gated
from markscheme.report.terminal import Style, clip, escape_ci_commands

_MAX_LINE_LENGTH = 500


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as workflow commands, one on each line."""
    # GitHub shows only a step's first ten annotations of each level, so the verdicts come first.
    lines = [_verdict_annotation(report) for report in reports]
    lines += [line for report in reports for line in _annotations(report)]
    if len(reports) > 1:
        verdict = worst_verdict(report.verdict for report in reports)
        summary = wording.join_parts(wording.what_is_new(*reports), wording.suites_that_ship(reports))
        lines.append(escape_ci_commands(escape_unprintable(f"{summary} → {wording.VERDICTS[verdict]}")))
    return "\n".join(lines) + "\n"


def _annotations(report: Report) -> Iterator[str]:
    changes = report.changes
    if changes and changes.past_description:
        # Old findings are only counted, or they would take the places of new ones.
        yield from _check_annotations(report._replace(findings=()))
        yield from _check_annotations(report.with_findings(changes.new), "NEW ")
        if changes.fixed.total:
            yield _fixed_annotation(report, changes)
    else:
        yield from _check_annotations(report)
    for blocker in find_blockers_or_verdict(report):
        level = "error" if blocker.gated else "warning"
        title = f"{blocker.kind.upper()} · {report.suite}"
        yield _annotation(level, title, (blocker.message, blocker.advice), blocker.file, blocker.line)
    for warning in report.warnings:
        yield _annotation("warning", report.suite, (warning.message, warning.hint), warning.path, warning.line)


def _verdict_annotation(report: Report) -> str:
    title = f"{report.suite} → {wording.VERDICTS[report.verdict]}"
    counts = [wording.NOTHING_GRADED]
    if report.arms:
        counts = [wording.summary(report), wording.gated_counts(report)]
    level = "notice" if report.exit_verdict == "ship" else "error"
    return _annotation(level, title, (title, wording.changes_summary(report), *counts, *report.notes))


def _fixed_annotation(report: Report, changes: Changes) -> str:
    """One annotation for all the fixed findings, with a line for each grade, check and arm."""
    lines = []
    for bucket, findings in groupby(changes.fixed.findings, _bucket_of):
        names = [wording.answer_name(finding, with_arm=len(report.arms) > 1) for finding in findings]
        if left_out := changes.fixed.totals[bucket] - len(names):
            names.append(f"and {left_out:,} more")
        lines.append(f"{bucket.grade.upper()} · {bucket.check}: {', '.join(names)}")
    return _annotation("notice", f"FIXED since {changes.since} · {report.suite}", lines)


def _check_annotations(report: Report, prefix: str = "") -> Iterator[str]:
    """The annotations for the suite errors and the findings. `prefix` starts each title."""
    # A check's findings in an arm share one annotation, so that more checks are shown.
    for bucket, members in groupby(wording.errors_and_findings(report), _bucket_of):
        yield _check_annotation(report, list(members), report.totals.get(bucket, 0), prefix)


def _bucket_of(item: Finding | SuiteError) -> Bucket:
    return Bucket(wording.grade_of(item), item.check, item.arm)


def _check_annotation(report: Report, items: Sequence[Finding | SuiteError], total: int, prefix: str) -> str:
    """The annotation for one check's findings of one grade in one arm. `total` counts those not kept too."""
    first = items[0]
    lines = []
    if because := wording.because_of(first):
        lines.append(f"because {because}")
    for item in items:
        lines.append(f"{wording.answer_name(item, with_arm=len(report.arms) > 1)}: {item.message}")
        lines += [f"  {detail}" for detail in wording.details_of(item)]
    if total > len(items):
        lines.append(f"… and {total - len(items):,} more")
    grade = wording.grade_of(first)
    if blocks_shipping(report, first):
        level = "error"
    elif grade == "harmless":
        level = "notice"
    else:
        level = "warning"
    title = wording.mark_ungated(f"{prefix}{grade.upper()} · {first.check}", is_gated(report, first.arm))
    return _annotation(level, title, lines, first.file, first.line)


def _annotation(level: str, title: str, lines: Iterable[str], file: str = "", line: int = 0) -> str:
    properties = {}
    if file:
        properties["file"] = _path_in_checkout(file)
        if line:
            properties["line"] = str(line)
    properties["title"] = title
    header = ",".join(f"{name}={_escape_property(value)}" for name, value in properties.items() if value)
    body = "%0A".join(_escape(text) for text in lines if text)
    return f"::{level} {header}::{body}"


def _escape(text: str) -> str:
    return escape_ci_commands(escape_unprintable(clip(text, _MAX_LINE_LENGTH)).replace("%", "%25"))


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")


def _path_in_checkout(file: str) -> str:
    """The path from the checkout's root, which GitHub expects whatever the step's working directory."""
    root = os.environ.get("GITHUB_WORKSPACE", "").rstrip(os.sep) + os.sep
    path = os.path.abspath(file)
    if root != os.sep and path.startswith(root):
        return display_path(path.removeprefix(root))
    return display_path(file)
