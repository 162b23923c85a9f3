"""The data of the HTML page, which `assets/data.js` unpacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from markscheme.diagnostics import Diagnostic, escape_unprintable, plural
from markscheme.model.finding import GRADES
from markscheme.model.measures import HELD_OUT, OTHER, UNDECIDED
from markscheme.model.report import Report, worst_verdict
from markscheme.report import wording
from markscheme.report.blockers import find_blockers_or_verdict
from markscheme.report.page_answers import TextTable, answers_data
from markscheme.report.page_scores import scores_data
from markscheme.report.terminal import printable_lines
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.layout import CHECKS

_MAX_NAMES_LENGTH = 36


def page_data(reports: Sequence[Report]) -> dict[str, Any]:
    """Everything that the page shows of these reports, as JSON data."""
    subject = reports[0].suite
    if len(reports) > 1:
        subject = wording.suites_that_ship(reports)
    texts = TextTable()
    return {
        "verdict": worst_verdict(report.verdict for report in reports),
        "headline": escape_unprintable(wording.join_parts(_headline(reports), wording.what_is_new(*reports))),
        "subject": escape_unprintable(subject),
        "suites": [_suite_data(report, texts) for report in reports],
        "texts": texts.entries,
        "hidden": HIDDEN,
        "undecided": UNDECIDED,
        "unlisted": [HELD_OUT, OTHER],
    }


def _headline(reports: Sequence[Report]) -> str:
    """The verdict, or which arms can ship when some can and some cannot."""
    verdict = worst_verdict(report.verdict for report in reports)
    arms = reports[0].arms
    shipping = [name for name, arm in arms.items() if arm.verdict == "ship"]
    others = [name for name in arms if name not in shipping]
    if len(reports) > 1 or verdict in ("ship", "error") or not (shipping and others):
        return wording.VERDICTS[verdict].capitalize()
    return f"{_name_arms(shipping, 'arm')} can ship; {_name_arms(others, 'other arm')} cannot"


def _name_arms(arms: Sequence[str], noun: str) -> str:
    """The arms' names, or their number if the names are too long for a headline."""
    names = ", ".join(arms)
    if len(names) > _MAX_NAMES_LENGTH:
        return plural(len(arms), noun)
    return names


def _suite_data(report: Report, texts: TextTable) -> dict[str, Any]:
    checks = dict.fromkeys(check for arm in report.arms.values() for check in arm.checks)
    return {
        "name": escape_unprintable(report.suite),
        "verdict": report.verdict,
        "summary": wording.summary(report) if report.arms else wording.NOTHING_GRADED,
        "since": report.changes and escape_unprintable(report.changes.since),
        "meanings": {grade: escape_unprintable(wording.grade_meaning(report, grade)) for grade in (*GRADES, "error")},
        "notices": list(_notices(report)),
        "arms": [
            {
                "name": printable_lines(name),
                "verdict": arm.verdict,
                "label": wording.arm_verdict(arm),
                "gate": arm.gate,
            }
            for name, arm in report.arms.items()
        ],
        "checks": [printable_lines(check) for check in checks],
        "answers": answers_data(report, texts),
        "scores": scores_data(report),
    }


def _notices(report: Report) -> Iterator[dict[str, Any]]:
    """What the page says above the lists, most pressing first."""
    yield from (diagnostic_notice("error", fault) for fault in report.faults)
    yield from _change_notices(report)
    for blocker in find_blockers_or_verdict(report)[len(report.faults) :]:
        yield {**notice(blocker.kind, blocker.message, blocker.place, blocker.advice), "gated": blocker.gated}
    yield from (diagnostic_notice("warning", warning) for warning in report.warnings)
    yield from (notice("note", note) for note in report.notes)
    if unverified := sum(arm.unverified for arm in report.arms.values()):
        explanation = "no record of the prompt and model behind them, so they cannot be found stale"
        yield notice("unverified", f"{plural(unverified, 'answer')} with {explanation}")


def _change_notices(report: Report) -> Iterator[dict[str, Any]]:
    changes = report.changes
    if not (changes and changes.past_description):
        return
    yield notice("changes", wording.changes_summary(report), advice=f"compared with {changes.past_description}")
    for arm, failures in changes.new_gate_failures.items():
        yield from (notice("new", f"{arm} no longer meets {failure}") for failure in failures)
    # Any other fixed finding is listed with today's answer.
    present = {(graded.id, graded.arm) for graded in report.graded}
    for finding in changes.fixed.findings:
        if (finding.id, finding.arm) not in present:
            name = wording.answer_name(finding, with_arm=True)
            yield notice("fixed", f"{name}: {finding.check}: {finding.message}", advice="it has no answer today")


def notice(kind: str, message: str, place: str = "", advice: str = "") -> dict[str, Any]:
    """A line above the lists. Its `kind` is shown as a badge."""
    texts = {"message": message, "place": place, "advice": advice}
    return {"kind": kind, **{name: escape_unprintable(text) for name, text in texts.items()}}


def diagnostic_notice(kind: str, diagnostic: Diagnostic) -> dict[str, Any]:
    """A notice of an error or a warning. Only a check file's line is quoted, as any other may be held out."""
    data = notice(kind, diagnostic.message, diagnostic.place, diagnostic.hint)
    if kind == "error" and diagnostic.excerpt and diagnostic.path.lower().endswith(CHECKS):
        _, *underlined = diagnostic._replace(hint="").render().split("\n")
        data["excerpt"] = "\n".join(line.removeprefix("    ") for line in underlined)
    return data
