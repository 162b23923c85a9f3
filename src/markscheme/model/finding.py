"""The results of grading one answer: its findings, suite errors and judgement."""

from __future__ import annotations

from typing import NamedTuple

from markscheme.diagnostics import display_path, escape_unprintable
from markscheme.model.reading import Reading

GRADES = ("fatal", "risky", "missed", "harmless")
"""The grades of a finding, worst first."""
RANK = {grade: rank for rank, grade in enumerate(GRADES)}


class Finding(NamedTuple):
    """Something wrong with an answer."""

    grade: str
    check: str
    message: str
    file: str = ""
    line: int = 0
    because: str = ""
    condition: str = ""
    """The source text of what did not hold."""
    details: tuple[str, ...] = ()
    """Further values that decided it."""
    paths: tuple[str, ...] = ()
    """The places in `output` that it is about, and any turns and calls, as `turns[3]` and `calls[0]`."""
    id: str = ""
    arm: str = ""
    repeat: int = 0

    @property
    def place(self) -> str:
        """The file and line of the check, or "" if it has none."""
        return _place(self)

    def __str__(self) -> str:
        heading = " · ".join(filter(None, (self.grade.upper(), self.check, self.place)))
        lines = (self.because and f"because {self.because}", self.condition, self.message, *self.details)
        return "\n  ".join(escape_unprintable(line) for line in (heading, *lines) if line)


class SuiteError(NamedTuple):
    """A mistake in the suite, or a failure of the grader. It is never a finding and never a pass."""

    check: str
    message: str
    file: str = ""
    line: int = 0
    id: str = ""
    arm: str = ""
    repeat: int = 0

    @property
    def place(self) -> str:
        """The file and line of the check, or "" if it has none."""
        return _place(self)

    def __str__(self) -> str:
        return (
            escape_unprintable(" · ".join(filter(None, ("ERROR", self.check, self.place))))
            + f"\n  {escape_unprintable(self.message)}"
        )


def _place(item: Finding | SuiteError) -> str:
    if not item.file:
        return ""
    return f"{display_path(item.file)}:{item.line}"


class Judgement(NamedTuple):
    """Every check's result on one answer."""

    findings: list[Finding]
    """Worst first."""
    errors: list[SuiteError]
    outcomes: dict[str, str]
    """For each check: `pass`, `skipped` (it did not apply), a grade, `error`, or `blocked` (by a cut or no JSON)."""
    reading: Reading | None
    """How the answer was read, if that took more than a strict parse or a check asked."""
    branches: list[object]
    """The syntax nodes of the rule branches that held or might have."""

    @property
    def worst(self) -> str | None:
        """The worst grade of any finding, or None if there is no finding."""
        return self.findings[0].grade if self.findings else None

    def about(self, id: str, arm: str, repeat: int) -> Judgement:
        """A copy in which each finding and error names its answer."""
        return self._replace(
            findings=[finding._replace(id=id, arm=arm, repeat=repeat) for finding in self.findings],
            errors=[error._replace(id=id, arm=arm, repeat=repeat) for error in self.errors],
        )
