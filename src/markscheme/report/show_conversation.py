"""A conversation as `grade show` lays it out: turn by turn, with a mark where a finding points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markscheme.diagnostics import escape_unprintable
from markscheme.model.conversation import Conversation, marked_places
from markscheme.model.finding import Finding
from markscheme.report.terminal import Style, printable_lines

_MARGIN = "    │ "  # so that a turn's own lines cannot pass for the report's


def conversation_lines(conversation: Conversation, findings: Sequence[Finding], style: Style) -> Iterator[str]:
    """Each turn with its index, speaker, text and calls."""
    failed_turns = {call.result_turn for call in conversation.calls if call.failed}
    call_index = 0
    for index, turn in enumerate(conversation.turns):
        heading = escape_unprintable(f"turn {index} · {turn.role} {turn.name}".rstrip())
        if index in failed_turns:
            heading += " · failed"
        yield f"  {style.paint(heading, 'dim')}"
        if turn.text:
            yield from (_MARGIN + line for line in printable_lines(turn.text).split("\n"))
        yield from _marks(f"turns[{index}]", findings, style)
        for call in turn.calls:
            yield escape_unprintable(f"    → {call.name}({call.arguments})")
            yield from _marks(f"calls[{call_index}]", findings, style)
            call_index += 1


def _marks(path: str, findings: Sequence[Finding], style: Style) -> Iterator[str]:
    """A line for each check that faults this turn or call. A finding's first such path is the one at fault."""
    faulting = (finding for finding in findings if _first_place(finding) == path)
    for grade, check in dict.fromkeys((finding.grade, finding.check) for finding in faulting):
        yield "    " + style.paint(f"▲ {grade.upper()} · {escape_unprintable(check)}", grade)


def _first_place(finding: Finding) -> str | None:
    return next((path for path in finding.paths if any(marked_places([path]))), None)
