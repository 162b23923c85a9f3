"""A comparison as text, Markdown or JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme.comparison import wording
from markscheme.comparison.cases import Case
from markscheme.comparison.model import Comparison
from markscheme.diagnostics import printable
from markscheme.report import markdown_text as markup
from markscheme.report.json_report import json_line
from markscheme.report.terminal import Style, clip, log_text, table

COMPARISON_FORMAT = 1
_MAX_ROWS = 30


def render(name: str, comparison: Comparison, style: Style, everything: bool = False) -> str:
    most = None if everything else _MAX_ROWS
    if name == "json":
        return json_line(as_json(comparison))
    if name == "markdown":
        rest = "… and more than a comment holds; `--format json` has it all."
        return markup.fitted(_markdown(comparison, most), markup.MAX_BYTES, rest)
    return log_text(_text(comparison, style, most))


def _plain(text: str) -> str:
    return clip(printable(text), 80)


def _more(rows: wording.Rows, most: int | None) -> list[str]:
    return [f"… and {len(rows) - 1 - most:,} more; --all shows them"] if most and len(rows) - 1 > most else []


def _remarks(comparison: Comparison, quote: wording.Quote, most: int | None) -> Iterator[tuple[str, list[str]]]:
    flaky = [
        f"{quote(name)}: {wording.some(ids, quote, most)}" for name, ids in wording.flaky(comparison).items() if ids
    ]
    suspects = [wording.some(list(comparison.suspects), quote, most), wording.SUSPECT_ADVICE]
    sections = {
        "Flaky: passed on some repeats and failed on others": flaky,
        wording.SUSPECT: suspects if comparison.suspects else [],
        "How much this exam shows": list(wording.evidence(comparison, quote)),
    }
    return ((title, lines) for title, lines in sections.items() if lines)


def _text(comparison: Comparison, style: Style, most: int | None) -> Iterator[str]:
    yield from (*table(wording.standings(comparison, _plain)), "")
    for title, rows in wording.case_tables(comparison, _plain):
        lines = [*table(rows[: most and most + 1]), *_more(rows, most)]
        yield from (style.paint(title, "bold"), *(f"  {line}" for line in lines), "")
    for title, lines in _remarks(comparison, _plain, most):
        yield from (style.paint(title, "bold"), *(f"  {line}" for line in lines), "")
    yield from (f"note: {printable(note)}" for note in comparison.notes)
    yield wording.summary(comparison)
    yield style.paint(wording.conclusion(comparison, _plain), "bold")


def _markdown(comparison: Comparison, most: int | None) -> Iterator[str]:
    yield from (f"## {wording.conclusion(comparison, markup.code)}", "")
    yield from (f"{markup.code(comparison.suite)} · {wording.summary(comparison)}", "")
    yield from markup.table(wording.standings(comparison, markup.code))
    for note in comparison.notes:
        yield from (f"Note · {markup.code(note)}", "")
    for title, lines in _remarks(comparison, markup.code, _MAX_ROWS):
        yield from (f"### {title}", "", *(f"- {line}" for line in lines), "")
    for title, rows in wording.case_tables(comparison, markup.code):
        yield from (f"### {title}", "", *markup.table(rows[: most and most + 1]), *_more(rows, most), "")


def as_json(comparison: Comparison) -> dict[str, Any]:
    flaky = wording.flaky(comparison)
    return {
        "format": COMPARISON_FORMAT,
        "suite": comparison.suite,
        "grader": comparison.grader,
        "status": comparison.status,
        "arms": [{**standing._asdict(), "flaky": flaky[standing.name]} for standing in comparison.standings],
        "tests": [test._asdict() for test in comparison.tests],
        "cases": [_case(case) for case in comparison.cases],
        "suspect_keys": list(comparison.suspects),
        "notes": list(comparison.notes),
    }


def _case(case: Case) -> dict[str, Any]:
    cells = {
        name: {"worst": cell.worst, "passes": cell.passes, "tries": len(cell.outcomes)}
        for name, cell in case.cells.items()
    }
    return {"id": case.id, "differs": case.differs, "arms": cells}
