"""`--format html`: one file that needs no network. The reports go in as data, which `assets/report.js` lays out."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from markscheme.diagnostics import escape_unprintable
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.json_text import dumps
from markscheme.model.report import Graded, Report, worst_verdict
from markscheme.report import answer_view, wording
from markscheme.report.blockers import find_blockers_or_verdict
from markscheme.report.highlights import split_answer
from markscheme.report.terminal import Style, printable_lines
from markscheme.suite.holdout import HIDDEN

_MAX_TEXT_LENGTH = 50_000


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as one HTML page."""
    verdict = worst_verdict(report.verdict for report in reports)
    subject = escape_unprintable(reports[0].suite)
    if len(reports) > 1:
        subject = wording.suites_that_ship(reports)
    css, script = _read_asset("report.css"), _read_asset("report.js")
    texts = _TextTable()
    data = {"suites": [_suite_data(report, texts) for report in reports], "texts": texts.entries, "hidden": HIDDEN}
    return Template(_read_asset("report.html")).substitute(
        verdict=verdict,
        headline=wording.VERDICTS[verdict].capitalize(),
        subject=escape(subject),
        policy=f"default-src 'none'; style-src {_policy_hash(css)}; script-src {_policy_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
        css=css,
        script=script,
        data=dumps(data).replace("<", "\\u003c"),
    )


def _read_asset(name: str) -> str:
    return (files("markscheme.report") / "assets" / name).read_text(encoding="utf-8")


def _policy_hash(text: str) -> str:
    """The hash by which a Content-Security-Policy allows exactly this style or script."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


class _TextTable:
    """The page's texts, each held once and named by its index, since inputs and keys recur in every arm."""

    def __init__(self) -> None:
        self.entries: list[str] = []
        self._indexes: dict[str, int] = {}

    def add(self, text: str | None) -> int | None:
        """The index of `text`, which is added if it is new. None stays None."""
        if text is None:
            return None
        if text not in self._indexes:
            self._indexes[text] = len(self.entries)
            self.entries.append(printable_lines(_shorten(text)))
        return self._indexes[text]


def _shorten(text: str) -> str:
    if len(text) <= _MAX_TEXT_LENGTH:
        return text
    half, left_out = _MAX_TEXT_LENGTH // 2, len(text) - _MAX_TEXT_LENGTH
    return f"{text[:half]}\n… {left_out:,} characters left out; `grade show` has them …\n{text[-half:]}"


def _suite_data(report: Report, texts: _TextTable) -> dict[str, Any]:
    stale_reasons = {gap.key: gap.reason for gap in report.stale}
    notices = [
        _notice_data(blocker.kind, blocker.message, blocker.place, blocker.advice, blocker.gated)
        for blocker in find_blockers_or_verdict(report)
    ]
    notices += [_notice_data("warning", warning.message, warning.place, warning.hint) for warning in report.warnings]
    notices += [_notice_data("note", note) for note in report.notes]
    return {
        "name": escape_unprintable(report.suite),
        "verdict": report.verdict,
        "summary": wording.summary(report) if report.arms else wording.NOTHING_GRADED,
        "counts": {**report.counts, "error": len(report.errors)},
        "meanings": {grade: escape_unprintable(wording.grade_meaning(report, grade)) for grade in GRADES},
        "notices": notices,
        "arms": [
            {"name": texts.add(name), "verdict": arm.verdict, "label": wording.arm_verdict(arm), "gate": arm.gate}
            for name, arm in report.arms.items()
        ],
        "answers": [_answer_data(graded, stale_reasons.get(graded.key), texts) for graded in report.graded],
        "unanswered": [
            {
                "id": texts.add(gap.id),
                "arm": texts.add(gap.arm),
                "repeat": gap.repeat,
                "unanswered": texts.add(gap.reason),
            }
            for gap in report.unanswered
        ],
    }


def _notice_data(kind: str, message: str, place: str = "", advice: str = "", gated: bool = True) -> list[object]:
    return [kind, escape_unprintable(message), escape_unprintable(place), escape_unprintable(advice), gated]


def _answer_data(graded: Graded, stale_reason: str | None, texts: _TextTable) -> dict[str, Any]:
    items = wording.errors_and_findings(graded.judgement)
    failed_checks = {item.check for item in items}
    case, pieces = answer_view.CaseText(), []
    if not graded.held_out:
        case, pieces = answer_view.format_case(graded.case, graded.row), split_answer(graded)
    fields = {
        "id": texts.add(graded.id),
        "arm": texts.add(graded.arm),
        "repeat": graded.repeat,
        "stale": texts.add(stale_reason),
        "input": texts.add(case.input),
        "key": texts.add(case.key),
        "raw": [[texts.add(piece.text), piece.mark] for piece in pieces],
        "extras": [[title, texts.add(text)] for title, text in answer_view.extra_sections(graded).items()],
        "facts": [texts.add(fact) for fact in (*answer_view.reading_notes(graded), *answer_view.call_facts(graded))],
        "findings": [_finding_data(item, texts) for item in items],
        "outcomes": [
            [texts.add(check), outcome]
            for check, outcome in graded.judgement.outcomes.items()
            if check not in failed_checks
        ],
    }
    return {name: value for name, value in fields.items() if value is not None and value != []}


def _finding_data(item: Finding | SuiteError, texts: _TextTable) -> dict[str, Any]:
    return {
        "grade": wording.grade_of(item),
        "check": texts.add(item.check),
        "place": texts.add(item.place),
        "because": texts.add(wording.because_of(item)),
        "condition": texts.add(wording.condition_of(item)),
        "lines": [texts.add(line) for line in (item.message, *wording.details_of(item))],
    }
