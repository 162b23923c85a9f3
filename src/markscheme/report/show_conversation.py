"""A conversation as `grade show` lays it out: turn by turn, with a mark where a finding points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markscheme.diagnostics import escape_unprintable
from markscheme.model.conversation import Conversation, marked_places
from markscheme.model.finding import Finding
from markscheme.report.answer_view import Step
from markscheme.report.terminal import Figure, Style, clip, printable_lines, table

_MARGIN = "    │ "  # so that a turn's own lines cannot pass for the report's
_MAX_STEPS = 20
_MAX_NAME_LENGTH = 60
_MAX_ERROR_LENGTH = 200


def conversation_lines(
    conversation: Conversation, findings: Sequence[Finding], shown_prompts: set[str], style: Style
) -> Iterator[str]:
    """Each turn with its index, speaker, text and calls.

    A system prompt is printed once for all answers: `shown_prompts` holds the earlier ones, and gains this one.
    """
    failed_turns = {call.result_turn for call in conversation.calls if call.failed}
    call_index = 0
    for index, turn in enumerate(conversation.turns):
        heading = escape_unprintable(f"turn {index} · {turn.role} {turn.name}".rstrip())
        if index in failed_turns:
            heading += " · failed"
        is_repeated = turn.role == "system" and turn.text in shown_prompts
        if is_repeated:
            heading += " · as above"
        elif turn.role == "system":
            shown_prompts.add(turn.text)
        yield f"  {style.paint(heading, 'dim')}"
        if turn.text and not is_repeated:
            yield from (_MARGIN + line for line in printable_lines(turn.text).split("\n"))
        yield from _marks(f"turns[{index}]", findings, style)
        for call in turn.calls:
            yield escape_unprintable(f"    → {call.name}({call.arguments})")
            yield from _marks(f"calls[{call_index}]", findings, style)
            call_index += 1


def step_lines(steps: Sequence[Step], style: Style) -> Iterator[str]:
    """A line for each of a trace's first steps, and for each that failed.

    Their inputs and outputs mostly repeat the conversation, and are left out.
    """
    rows = [
        [index, clip(step.name, _MAX_NAME_LENGTH), Figure(step.duration), clip(step.error, _MAX_ERROR_LENGTH)]
        for index, step in enumerate(steps)
        if index < _MAX_STEPS or step.error
    ]
    yield from (f"  {line}" for line in table(rows))
    note = "`grade --rescore --format html` has every step, with its input and output"
    if left_out := len(steps) - len(rows):
        note = f"… and {left_out:,} more; {note}"
    yield f"  {style.paint(note, 'dim')}"


def _marks(path: str, findings: Sequence[Finding], style: Style) -> Iterator[str]:
    """A line for each check that faults this turn or call. A finding's first such path is the one at fault."""
    faulting = (finding for finding in findings if _first_place(finding) == path)
    for grade, check in dict.fromkeys((finding.grade, finding.check) for finding in faulting):
        yield "    " + style.paint(f"▲ {grade.upper()} · {escape_unprintable(check)}", grade)


def _first_place(finding: Finding) -> str | None:
    return next((path for path in finding.paths if any(marked_places([path]))), None)
