"""The warning about answers in which the end of the reasoning had to be guessed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from markscheme.diagnostics import Diagnostic, plural
from markscheme.extraction.reasoning_forms import has_unmarked_end
from markscheme.model.answer import Answer


def find_unmarked_reasoning(answers: Iterable[Answer]) -> Iterator[Diagnostic]:
    """One warning if any of the answers may have some of its reasoning left in `text`."""
    ids = [answer.id for answer in answers if type(raw := answer.row.get("output")) is str and has_unmarked_end(raw)]
    if ids:
        yield Diagnostic(
            f"nothing marks where `Thinking:` ends in {plural(len(ids), 'answer')}, such as {ids[0]!r}; "
            "all after the first blank line was graded, and may include reasoning",
            "run promptfoo with showThinking: false, or wrap the reasoning in <think> tags",
        )
