"""What `grade show` prints: one case in full, with each of its answers and every check's outcome."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markscheme.conversation.messages import user_text
from markscheme.conversation.turns import messages_of, pair_calls
from markscheme.diagnostics import escape_unprintable
from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.report import Graded, Report
from markscheme.report import answer_view, wording
from markscheme.report.blockers import group_gaps
from markscheme.report.highlights import ASIDE, CUT, Piece, split_answer
from markscheme.report.show_conversation import conversation_lines, step_lines
from markscheme.report.terminal import Style, log_text, pad, printable_lines
from markscheme.report.text import format_blockers, format_check_heading
from markscheme.suite.holdout import HIDDEN

_OUTCOME_REMARKS = {"skipped": "did not apply", "blocked": "could not read what it needed"}
_MARK_LOOKS = {CUT: "risky", ASIDE: "dim"}
_MARGIN = "  │ "  # so that an answer's own lines cannot pass for the report's
_OUTCOME_WIDTH = 8
_EXPLANATION_INDENT = " " * 14


def render(report: Report, answers: Sequence[Graded], case: Row | None, style: Style) -> str:
    """One case and its answers as text.

    `case` is shown only when there is no answer. It is empty when held out, and None when there is no such case.
    """
    stale_reasons = {gap.key: gap.reason for gap in report.stale}
    lines: list[str] = []
    if not answers:
        lines += _case_lines(case or {}, {}, style)
    last_case_lines: list[str] = []
    shown_prompts: set[str] = set()
    for graded in answers:
        # Without a cases file each answer has its own input and key, so they are shown again when they differ.
        case_lines = [] if graded.held_out else _case_lines(graded.case, graded.row, style)
        if case_lines != last_case_lines:
            lines += case_lines
            last_case_lines = case_lines
        lines += _answer_lines(graded, stale_reasons.get(graded.key), shown_prompts, style)
    for blocker in (*group_gaps(report, "unanswered", report.unanswered), *group_gaps(report, "stale", report.stale)):
        lines += [*format_blockers([blocker], style), ""]
    if case is not None and not answers and not report.unanswered:
        lines += [f"{style.paint('UNANSWERED', 'incomplete')} · no arm has answered this case", ""]
    return log_text(lines[:-1])  # without the last blank line


def _case_lines(case: Row, row: Row, style: Style) -> list[str]:
    text = answer_view.format_case(case, row)
    messages = _readable_messages(row)
    if messages and text.input == user_text(messages):  # the conversation shows it
        return _section("key", text.key, style)
    return [*_section("input", text.input, style), *_section("key", text.key, style)]


def _readable_messages(row: Row) -> list[Row] | None:
    """An answer's conversation, if it has one that can be read. The checks report one that cannot."""
    try:
        return messages_of(row)
    except UnreadableMessage:
        return None


def _section(title: str, text: str | None, style: Style) -> list[str]:
    if text is None:
        return []
    return [style.paint(title, "bold"), *(_MARGIN + line for line in printable_lines(text).split("\n")), ""]


def _answer_lines(graded: Graded, stale_reason: str | None, shown_prompts: set[str], style: Style) -> Iterator[str]:
    yield from (_answer_heading(graded, stale_reason, style), "")
    sections = answer_view.extra_sections(graded)
    if graded.held_out:
        yield from (style.paint(HIDDEN, "dim"), "")
    elif messages := _readable_messages(graded.row):
        conversation = pair_calls(messages)
        sections.pop("tool calls", None)
        yield style.paint("conversation", "bold")
        yield from (*conversation_lines(conversation, graded.judgement.findings, shown_prompts, style), "")
        if not _only_repeats(conversation.turns[-1].text, graded):
            yield from _raw_answer_lines(graded, style)
        if steps := answer_view.named_steps(graded.row):
            del sections["steps"]
            yield from (style.paint("steps", "bold"), *step_lines(steps, style), "")
    else:
        yield from _raw_answer_lines(graded, style)
    for title, text in sections.items():
        yield from _section(title, text, style)
    yield style.paint("checks", "bold")
    yield from _check_lines(graded, style)
    yield ""


def _only_repeats(last_turn: str, graded: Graded) -> bool:
    """Whether the raw answer is the last turn's text, with nothing to mark in it or to say about it."""
    return split_answer(graded) == [Piece(last_turn)] and not answer_view.reading_notes(graded)


def _raw_answer_lines(graded: Graded, style: Style) -> Iterator[str]:
    yield style.paint("raw answer", "bold")
    yield from (_MARGIN + line for line in _highlight_answer(graded, style).split("\n"))
    yield from (f"  {escape_unprintable(note)}" for note in answer_view.reading_notes(graded))
    yield ""


def _answer_heading(graded: Graded, stale_reason: str | None, style: Style) -> str:
    parts = [style.paint(f"━━ {wording.answer_name(graded, with_arm=True)}", "bold")]
    if graded.judgement.errors:
        parts.append(style.paint("ERROR", "error"))
    elif worst := graded.judgement.worst:
        parts.append(style.paint(worst.upper(), worst))
    else:
        parts.append(style.paint("clean", "pass"))
    if stale_reason is not None:
        parts.append(style.paint(f"STALE: {stale_reason}", "incomplete"))
    parts += [style.paint(fact, "dim") for fact in answer_view.call_facts(graded)]
    return " · ".join(parts)


def _highlight_answer(graded: Graded, style: Style) -> str:
    parts = []
    for text, mark, _ in split_answer(graded):
        if mark == CUT:
            text += " ✂ cut here"
        lines = printable_lines(text).replace("\t", "    ").split("\n")
        if mark:
            lines = [style.paint(line, _MARK_LOOKS.get(mark, mark)) for line in lines]
        parts.append("\n".join(lines))
    return "".join(parts)


def _check_lines(graded: Graded, style: Style) -> Iterator[str]:
    """Each finding and suite error in full, and then a line for each other check."""
    items = wording.errors_and_findings(graded.judgement)
    for item in items:
        grade = wording.grade_of(item)
        label = style.paint(pad(grade.upper(), _OUTCOME_WIDTH), grade)
        yield f"  {label}  {format_check_heading(item, escape_unprintable(item.check), style)}"
        if condition := wording.condition_of(item):
            yield _EXPLANATION_INDENT + escape_unprintable(condition)
        for line in (item.message, *wording.details_of(item)):
            yield _EXPLANATION_INDENT + escape_unprintable(line)
    failed_checks = {item.check for item in items}
    for check, outcome in graded.judgement.outcomes.items():
        if check in failed_checks:
            continue
        label = style.paint(pad(outcome, _OUTCOME_WIDTH), "pass" if outcome == "pass" else "dim")
        line = f"  {label}  {escape_unprintable(check)}"
        if outcome in _OUTCOME_REMARKS:
            line += style.paint(f" · {_OUTCOME_REMARKS[outcome]}", "dim")
        yield line
