"""`grade show`: one case in full, with each of its answers and every check's outcome."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markscheme.diagnostics import printable
from markscheme.grading.holdout import HIDDEN
from markscheme.model.answer import Gap, Row
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Graded, Report
from markscheme.report import answer_view, wording
from markscheme.report.highlights import ASIDE, CUT, pieces
from markscheme.report.terminal import Style, log_text, pad, printable_lines

_OUTCOMES = {"skipped": "did not apply", "blocked": "could not read what it needed"}
_MARGIN = "  │ "  # so that an answer's own lines cannot pass for the report's


def render(report: Report, answers: Sequence[Graded], case: Row | None, style: Style) -> str:
    """`case` is shown when no answer brings one. It is empty when held out, and None when there is no such case."""
    stale = {gap[:3]: gap.reason for gap in report.stale}
    lines = [] if answers else _case(case or {}, {}, style)
    shown: list[str] = []
    for graded in answers:
        # Without a cases file, each answer brings its own input and key.
        if (own := [] if graded.held_out else _case(graded.case, graded.row, style)) != shown:
            lines += (shown := own)
        lines += _answer(graded, stale.get(graded[:3]), style)
    for title, what, advice in wording.gaps(report):
        lines += [f"{style.paint(title, 'incomplete')} · {printable(what)}", f"  {printable(advice)}", ""]
    if not (answers or report.unanswered) and case is not None:
        lines += [f"{style.paint('UNANSWERED', 'incomplete')} · no arm has answered this case", ""]
    return log_text(lines[:-1])


def _case(case: Row, row: Row, style: Style) -> list[str]:
    given, key = answer_view.input_and_key(case, row)
    return [*_section("input", given, style), *_section("key", key, style)]


def _section(title: str, text: str | None, style: Style) -> list[str]:
    if text is None:
        return []
    return [style.paint(title, "bold"), *(_MARGIN + line for line in printable_lines(text).split("\n")), ""]


def _answer(graded: Graded, stale: str | None, style: Style) -> Iterator[str]:
    judgement = graded.judgement
    outcome = "error" if judgement.errors else judgement.worst
    heading = [
        style.paint(f"━━ {wording.answer_name(Gap(*graded[:3]), with_arm=True)}", "bold"),
        style.paint(outcome.upper(), outcome) if outcome else style.paint("clean", "pass"),
        *([style.paint(f"STALE: {stale}", "incomplete")] if stale is not None else ()),
        *(style.paint(fact, "dim") for fact in answer_view.facts(graded)),
    ]
    yield from (" · ".join(heading), "")
    if graded.held_out:
        yield from (style.paint(HIDDEN, "dim"), "")
    else:
        yield style.paint("raw answer", "bold")
        yield from (_MARGIN + line for line in _marked(graded, style).split("\n"))
        yield from (f"  {printable(note)}" for note in answer_view.reading_notes(graded))
        yield ""
    for title, text in answer_view.extras(graded).items():
        yield from _section(title, text, style)
    yield style.paint("checks", "bold")
    yield from _checks(graded, style)
    yield ""


def _marked(graded: Graded, style: Style) -> str:
    looks = {CUT: "risky", ASIDE: "dim"}
    parts = []
    for text, mark in pieces(graded):
        lines = printable_lines(text + " ✂ cut here" * (mark == CUT)).replace("\t", "    ").split("\n")
        parts.append("\n".join(style.paint(line, looks.get(mark, mark)) if mark else line for line in lines))
    return "".join(parts)


def _checks(graded: Graded, style: Style) -> Iterator[str]:
    items: list[Finding | SuiteError] = [*graded.judgement.errors, *graded.judgement.findings]
    for item in items:
        grade = wording.grade_of(item)
        place = style.paint(f" · {item.place}" if item.place else "", "dim")
        yield f"  {style.paint(pad(grade.upper(), 8), grade)}  {printable(item.check)}{place}"
        condition = [item.condition] if isinstance(item, Finding) and item.condition else []
        yield from (f"{'':14}{printable(line)}" for line in (*condition, *wording.explanation(item)))
    explained = {item.check for item in items}
    for check, outcome in graded.judgement.outcomes.items():
        if check not in explained:
            remark = style.paint(f" · {_OUTCOMES[outcome]}", "dim") if outcome in _OUTCOMES else ""
            word = style.paint(pad(outcome, 8), "pass" if outcome == "pass" else "dim")
            yield f"  {word}  {printable(check)}{remark}"
