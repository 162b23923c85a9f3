"""Prove and rescore one suite for the hook, and describe only what failed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, escape_unprintable, plural
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import answer_reader, rescore
from markscheme.history.baseline import Baseline
from markscheme.lint.rules import lint
from markscheme.model.report import Report, worst_verdict
from markscheme.prove.examples import prove
from markscheme.report import text, wording
from markscheme.report.blockers import find_blockers, keep_blocking_findings
from markscheme.report.terminal import Style
from markscheme.store.join import ReadDiagnostics
from markscheme.store.reader import AnswersWarning
from markscheme.suite.layout import Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_MAX_DIAGNOSTICS = 20

ChangesRequests = Callable[[LoadedSuite, str], bool]
"""Whether this change alters what an arm is asked."""


class HookResult(NamedTuple):
    """The hook's verdict on one suite, with the lines to print."""

    label: str
    verdict: str
    lines: Sequence[str] = ()
    arms_to_run: Sequence[str] = ()
    """The arms to run, when the criteria are sound and answers are stale or missing."""
    run_outputs: Sequence[str] = ()
    """The store and the ledger, from the repository's root."""


def verify_suite(
    layout: Layout, changes_requests: ChangesRequests, baseline: Baseline | None, style: Style
) -> HookResult:
    """Prove and rescore a suite. With a baseline, the findings that it already had do not count.

    The current folder must be the root of the repository, or of its copy.
    """
    try:
        return _verify(LoadedSuite(SuiteSpec(layout)), changes_requests, baseline, style)
    except MarkschemeError as error:
        return HookResult(layout.label, "error", _render(error.diagnostics))


def _grade(suite: LoadedSuite, baseline: Baseline | None) -> Report:
    # Explaining findings and reading the past take time, and most commits need neither.
    report = rescore(suite, GradingOptions(keep=0))
    if report.verdict not in ("block", "error"):
        return report
    if baseline is None:
        return rescore(suite, GradingOptions(keep=3))
    from markscheme.history.since import rescore_since

    return rescore_since(suite, GradingOptions(keep=3), baseline)


def _verify(
    suite: LoadedSuite, changes_requests: ChangesRequests, baseline: Baseline | None, style: Style
) -> HookResult:
    report, proof = _grade(suite, baseline), prove(suite)
    gated = [name for name, arm in report.arms.items() if arm.gate]
    without_fingerprints = (name for name in gated if report.arms[name].unverified or not report.from_store)
    unverified = [name for name in without_fingerprints if changes_requests(suite, name)]
    errors = list(dict.fromkeys((*report.faults, *proof.errors)))
    verdicts = [report.exit_verdict]
    if errors:
        verdicts.append("error")
    if proof.failures:
        verdicts.append("block")
    if unverified:
        verdicts.append("incomplete")
    verdict = worst_verdict(verdicts)
    doubts = _render([warning for warning in report.warnings if isinstance(warning, AnswersWarning)], "warning")
    if verdict == "ship":
        return HookResult(suite.label, verdict, doubts)
    lines = _render([*errors, *proof.failures])
    age = style.paint("NEW", "bold") if report.changes else ""
    lines += text.format_findings(keep_blocking_findings(report), style, age)
    lines += text.format_blockers((blocker for blocker in find_blockers(report) if blocker.gated), style)
    lines += (line for name in unverified for line in _unverified_lines(suite, report, name, style))
    if report.changes and report.exit_verdict == "block":
        lines.append(escape_unprintable(wording.changes_summary(report)))
        lines.append(style.paint(f"then: {report.changes.past_description}", "dim"))
    lines += doubts
    # Lint only warns, so it is shown only where it may help to explain a failure.
    if verdict != "incomplete" and not errors:
        linted = lint(suite, answer_reader(suite, GradingOptions(), ReadDiagnostics()))
        lines += _render(linted.warnings, "warning")
    lacking = {*unverified, *(gap.arm for gap in (*report.unanswered, *report.stale))}
    arms_to_run = [name for name in gated if name in lacking and suite.can_run(name) and not proof.exit_code()]
    run_outputs = [os.path.relpath(path).replace(os.sep, "/") for path in (suite.store, suite.ledger) if path]
    return HookResult(suite.label, verdict, lines, arms_to_run, run_outputs)


def _render(diagnostics: Sequence[Diagnostic], level: str = "error") -> list[str]:
    more = len(diagnostics) - _MAX_DIAGNOSTICS
    lines = [diagnostic.render(level) for diagnostic in diagnostics[:_MAX_DIAGNOSTICS]]
    if more > 0:
        lines.append(f"… and {plural(more, f'more {level}')}")
    return lines


def _unverified_lines(suite: LoadedSuite, report: Report, name: str, style: Style) -> Iterator[str]:
    arm = report.arms[name]
    what = f"{plural(arm.unverified or arm.score.answers, 'answer')} in {name} with no request fingerprint"
    heading = style.paint("UNVERIFIED", "incomplete")
    yield f"{heading} · {escape_unprintable(what)}, and the prompt or the model has changed"
    advice = f"run `{shlex.join(['grade', 'run', suite.label, '--arm', name])}`"
    if not suite.can_run(name):
        advice = f"give the arm a provider in grade.toml, and {advice}"
    yield escape_unprintable(f"  {advice}")
