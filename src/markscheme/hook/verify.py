"""Lint, prove and rescore one suite, and put into words only what failed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, printable
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.lint.rules import lint
from markscheme.model.report import Report, worst_verdict
from markscheme.prove.examples import prove
from markscheme.report import text, wording
from markscheme.report.terminal import Style
from markscheme.suite.layout import Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_MAX_FAULTS = 20

AsksAnew = Callable[[LoadedSuite, str], bool]
"""Whether this change alters what an arm is asked."""


class Ruling(NamedTuple):
    label: str
    verdict: str
    lines: Sequence[str] = ()
    curable: Sequence[str] = ()
    """The arms to run, when the criteria are sound and answers are wanting."""
    records: Sequence[str] = ()
    """The store and the ledger, from the repository's root."""


def judge(layout: Layout, asks_anew: AsksAnew, style: Style) -> Ruling:
    """Call it with the repository's root, or that of its copy, as the current folder."""
    try:
        return _judge(LoadedSuite(SuiteSpec(layout)), asks_anew, style)
    except MarkschemeError as error:
        return Ruling(layout.label, "error", _rendered(error.diagnostics))


def _judge(suite: LoadedSuite, asks_anew: AsksAnew, style: Style) -> Ruling:
    # Explaining findings takes time, and most commits have none to show.
    report, proof = rescore(suite, GradingOptions(keep=0)), prove(suite)
    if report.verdict in ("block", "error"):
        report = rescore(suite, GradingOptions(keep=3))
    gated = [name for name, arm in report.arms.items() if arm.gate]
    unchecked = (name for name in gated if report.arms[name].unverified or not report.from_store)
    refused = [name for name in unchecked if asks_anew(suite, name)]
    faults = list(dict.fromkeys((*report.faults, *proof.faults)))
    verdicts = {"error": faults, "block": proof.failures, "incomplete": refused, report.verdict: True}
    verdict = worst_verdict(name for name, reason in verdicts.items() if reason)
    if verdict == "ship":
        return Ruling(suite.label, verdict)
    lines = _rendered([*faults, *proof.failures])
    lines += text.findings(_failing_part(report), style)
    lines += _blockers(report, gated, style)
    lines += (line for name in refused for line in _refusal(suite, report, name, style))
    # Lint only warns, so it speaks only where it may help to explain a failure.
    lines += _rendered(lint(suite).warnings, "warning") if verdict != "incomplete" and not faults else ()
    wanting = {*refused, *(gap.arm for gap in (*report.unanswered, *report.stale))}
    curable = [name for name in gated if name in wanting and suite.can_run(name) and not proof.exit_code()]
    records = [os.path.relpath(path).replace(os.sep, "/") for path in (suite.store, suite.ledger) if path]
    return Ruling(suite.label, verdict, lines, curable, records)


def _rendered(diagnostics: Sequence[Diagnostic], level: str = "error") -> list[str]:
    more = len(diagnostics) - _MAX_FAULTS
    lines = [diagnostic.render(level) for diagnostic in diagnostics[:_MAX_FAULTS]]
    return lines + [f"… and {plural(more, f'more {level}')}"] * (more > 0)


def _failing_part(report: Report) -> Report:
    """Fatal findings in the arms that count, and the milder ones where a `ship when` fails."""
    arms = {name: arm for name, arm in report.arms.items() if arm.gate}

    def fails(grade: str, arm: str) -> bool:
        return arm in arms and (grade in ("fatal", "error") or bool(arms[arm].failed_gates))

    return report._replace(
        findings=[finding for finding in report.findings if fails(finding.grade, finding.arm)],
        errors=[error for error in report.errors if error.arm in arms],
        totals={bucket: count for bucket, count in report.totals.items() if fails(bucket[0], bucket[2])},
    )


def _blockers(report: Report, gated: list[str], style: Style) -> Iterator[str]:
    for name in gated:
        for gate in report.arms[name].failed_gates:
            yield f"{style.paint('BLOCKED', 'block')} · {printable(f'{name} does not meet {gate}')}"
    unanswered, stale = ([gap for gap in gaps if gap.arm in gated] for gaps in (report.unanswered, report.stale))
    for title, what, advice in wording.gaps(report._replace(unanswered=unanswered, stale=stale)):
        yield f"{style.paint(title, 'incomplete')} · {printable(what)}"
        yield f"  {printable(advice)}"


def _refusal(suite: LoadedSuite, report: Report, name: str, style: Style) -> Iterator[str]:
    arm = report.arms[name]
    what = f"{plural(arm.unverified or arm.score.answers, 'answer')} in {name} with no request fingerprint"
    yield f"{style.paint('UNVERIFIED', 'incomplete')} · {printable(what)}, and the prompt or the model has changed"
    first = "" if suite.can_run(name) else "give the arm a provider in grade.toml, and "
    yield printable(f"  {first}run `{shlex.join(['grade', 'run', suite.label, '--arm', name])}`")
