"""The one report model that every format renders."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Gap, Row
from markscheme.model.finding import GRADES, Finding, Judgement, SuiteError

EXIT_CODES = {"error": 2, "block": 1, "incomplete": 3, "ship": 0}  # the first that applies wins


def worst_verdict(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=list(EXIT_CODES).index)


Bucket = tuple[str, str, str]
"""A grade (or `error`), a check and an arm."""


class Graded(NamedTuple):
    """An answer with its judgement. A held-out one comes without its content."""

    id: str
    arm: str
    repeat: int
    row: Row
    case: Row
    judgement: Judgement
    held_out: bool = False


class Score(NamedTuple):
    answers: int
    clean: int
    repaired: int
    errors: int
    counts: Mapping[str, int]
    """Findings by grade."""


class ArmResult(NamedTuple):
    verdict: str
    gate: bool
    """Whether its verdict counts towards the report's."""
    score: Score
    groups: Mapping[str, Score]
    failed_gates: Sequence[str] = ()
    """Each `ship when` that does not hold, with its place."""
    unverified: int = 0
    runnable: bool = True
    """Whether `grade run` can get its answers."""


class Report(NamedTuple):
    suite: str
    verdict: str
    grader: str = ""
    answers: int = 0
    clean: int = 0
    repaired: int = 0
    counts: Mapping[str, int] = dict.fromkeys(GRADES, 0)
    findings: Sequence[Finding] = ()
    """Worst first; then by check, arm and the answers' order."""
    errors: Sequence[SuiteError] = ()
    faults: Sequence[Diagnostic] = ()
    """What is wrong with the files."""
    warnings: Sequence[Diagnostic] = ()
    unanswered: Sequence[Gap] = ()
    stale: Sequence[Gap] = ()
    arms: Mapping[str, ArmResult] = {}
    totals: Mapping[Bucket, int] = {}
    """The number of findings or errors by grade, check and arm, whether or not all were kept."""
    meanings: Mapping[str, str] = {}
    notes: Sequence[str] = ()
    """Plain facts about this grading, a line each."""
    as_of: str | None = None
    from_store: bool = False
    graded: Sequence[Graded] = ()

    def __bool__(self) -> NoReturn:
        raise TypeError('a report is neither true nor false; ask report.verdict == "ship"')

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def worst(self) -> str | None:
        return next((grade for grade in GRADES if self.counts[grade]), None)
