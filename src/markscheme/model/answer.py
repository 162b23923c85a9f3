"""An answer: the row that is stored for it, and the case that it answers."""

from __future__ import annotations

from typing import Any, NamedTuple

Row = dict[str, Any]
"""One line or record of a file, as JSON data."""

AnswerKey = tuple[str, str, int]
"""The case id, arm and repeat that identify an answer."""


class Answer(NamedTuple):
    """One answer, joined to its case."""

    id: str
    arm: str
    repeat: int
    row: Row
    """The answer's fields as they were saved."""
    case: Row
    """The input and the answer key. It is `row` itself when there is no cases file."""

    @property
    def key(self) -> AnswerKey:
        return self.id, self.arm, self.repeat


class Gap(NamedTuple):
    """A case with no answer, or with a stale one."""

    id: str
    arm: str
    repeat: int = 0
    reason: str = ""

    @property
    def key(self) -> AnswerKey:
        return self.id, self.arm, self.repeat
