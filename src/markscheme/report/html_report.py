"""`--format html`: one file that needs no network. The reports go in as data, which `assets/report.js` lays out."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from markscheme.diagnostics import printable
from markscheme.extraction.strict import dumps
from markscheme.grading.holdout import HIDDEN
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Graded, Report, worst_verdict
from markscheme.report import answer_view, wording
from markscheme.report.blockers import blockers, is_gated
from markscheme.report.highlights import pieces
from markscheme.report.terminal import Style, printable_lines

_LONGEST_TEXT = 50_000


def render(reports: Sequence[Report], style: Style) -> str:
    verdict = worst_verdict(report.verdict for report in reports)
    css, script = _asset("report.css"), _asset("report.js")
    texts = _Texts()
    data = {"suites": [_suite(report, texts) for report in reports], "texts": texts.shown, "hidden": HIDDEN}
    return Template(_asset("report.html")).substitute(
        verdict=verdict,
        headline=wording.VERDICTS[verdict].capitalize(),
        subject=escape(wording.shipping(reports) if reports[1:] else printable(reports[0].suite)),
        policy=f"default-src 'none'; style-src {_hash(css)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
        css=css,
        script=script,
        data=dumps(data).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (files("markscheme.report") / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


class _Texts:
    """Inputs, keys and the checks' words recur in every arm, so the page holds each once and names it by number."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self._numbers: dict[str, int] = {}

    def __call__(self, text: str | None) -> int | None:
        if text is None:
            return None
        if text not in self._numbers:
            self._numbers[text] = len(self.shown)
            self.shown.append(_shown(text))
        return self._numbers[text]


def _shown(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        half, left_out = _LONGEST_TEXT // 2, len(text) - _LONGEST_TEXT
        text = f"{text[:half]}\n… {left_out:,} characters left out; `grade show` has them …\n{text[-half:]}"
    return printable_lines(text)


def _suite(report: Report, texts: _Texts) -> dict[str, Any]:
    stale = {gap[:3]: gap.reason for gap in report.stale}
    notices = [
        *([o.kind, o.message, o.place, o.advice, is_gated(report, o.arm)] for o in blockers(report)),
        *(["warning", warning.message, warning.place, warning.hint, True] for warning in report.warnings),
        *(["note", note, "", "", True] for note in report.notes),
    ]
    return {
        "name": printable(report.suite),
        "verdict": report.verdict,
        "summary": wording.summary(report) if report.arms else "nothing was graded",
        "counts": {**report.counts, "error": len(report.errors)},
        "meanings": {grade: printable(wording.meaning(report, grade)) for grade in GRADES},
        "notices": [[*(printable(str(part)) for part in notice[:-1]), notice[-1]] for notice in notices],
        "arms": [
            {"name": texts(name), "verdict": arm.verdict, "label": wording.arm_verdict(arm), "gate": arm.gate}
            for name, arm in report.arms.items()
        ],
        "answers": [_answer(graded, stale.get(graded[:3]), texts) for graded in report.graded],
        "unanswered": [
            {"id": texts(gap.id), "arm": texts(gap.arm), "repeat": gap.repeat, "unanswered": texts(gap.reason)}
            for gap in report.unanswered
        ],
    }


def _answer(graded: Graded, stale: str | None, texts: _Texts) -> dict[str, Any]:
    judgement = graded.judgement
    items: list[Finding | SuiteError] = [*judgement.errors, *judgement.findings]
    explained = {item.check for item in items}
    given, key = (None, None) if graded.held_out else answer_view.input_and_key(graded.case, graded.row)
    fields = {
        "id": texts(graded.id),
        "arm": texts(graded.arm),
        "repeat": graded.repeat,
        "stale": texts(stale),
        "input": texts(given),
        "key": texts(key),
        "raw": None if graded.held_out else [[texts(text), mark] for text, mark in pieces(graded)],
        "extras": [[title, texts(text)] for title, text in answer_view.extras(graded).items()],
        "facts": [texts(fact) for fact in (*answer_view.reading_notes(graded), *answer_view.facts(graded))],
        "findings": [_finding(item, texts) for item in items],
        "outcomes": [[texts(name), outcome] for name, outcome in judgement.outcomes.items() if name not in explained],
    }
    return {name: value for name, value in fields.items() if value is not None and value != []}


def _finding(item: Finding | SuiteError, texts: _Texts) -> dict[str, Any]:
    because, condition = (item.because, item.condition) if isinstance(item, Finding) else ("", "")
    return {
        "grade": wording.grade_of(item),
        "check": texts(item.check),
        "place": texts(item.place),
        "because": texts(because),
        "condition": texts(condition),
        "lines": [texts(line) for line in wording.explanation(item)],
    }
