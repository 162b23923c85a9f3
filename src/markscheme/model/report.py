"""The one report model that every format renders."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from markscheme import exit_codes
from markscheme.diagnostics import Diagnostic, display_path
from markscheme.model.answer import AnswerKey, Gap, Row
from markscheme.model.finding import GRADES, Finding, Judgement, SuiteError
from markscheme.model.measures import Measured, MeasureResult
from markscheme.model.rates import Rate


def worst_verdict(verdicts: Iterable[str]) -> str:
    """The verdict that takes precedence: `error`, then `block`, `incomplete` and `ship`."""
    return min(verdicts, key=list(exit_codes.BY_VERDICT).index)


class Bucket(NamedTuple):
    """What findings and suite errors are counted by."""

    grade: str
    """A grade, or `error`."""
    check: str
    arm: str


class Graded(NamedTuple):
    """An answer with its judgement. A held-out one comes without its content."""

    id: str
    arm: str
    repeat: int
    row: Row
    case: Row
    judgement: Judgement
    held_out: bool = False
    measured: Mapping[str, Sequence[Measured]] = {}
    """The values that each measure took from it, by the measure's name."""

    @property
    def key(self) -> AnswerKey:
        """The case id, arm and repeat."""
        return self.id, self.arm, self.repeat


class Score(NamedTuple):
    """The counts of a set of answers."""

    answers: int
    clean: int
    repaired: int
    errors: int
    counts: Mapping[str, int]
    """Findings by grade."""


class FailedGate(NamedTuple):
    """A `ship when` that does not hold."""

    condition: str
    """The source text after `ship when`."""
    file: str
    line: int

    def __str__(self) -> str:
        return f"ship when {self.condition} ({display_path(self.file)}:{self.line})"


class ArmResult(NamedTuple):
    """One arm's verdict and counts."""

    verdict: str
    gate: bool
    """Whether its verdict counts towards the report's."""
    score: Score
    groups: Mapping[str, Score]
    gate_failures: Sequence[FailedGate] = ()
    unverified: int = 0
    """How many stored answers do not say which request they answered."""
    runnable: bool = True
    """Whether `grade run` can get its answers."""
    checks: Mapping[str, Rate] = {}
    """Each check's rate, in the checks' order."""
    measures: Mapping[str, MeasureResult] = {}
    pass_k: Sequence[float] = ()
    """With repeats: for k from 1 to the fewest repeats, the chance that k answers to a case are all clean."""

    @property
    def failed_gates(self) -> list[str]:
        """Each `ship when` that does not hold, as text with its place."""
        return [str(failure) for failure in self.gate_failures]


class Report(NamedTuple):
    """The result of grading a suite's answers: the verdict, the counts and the findings."""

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
        """The code that `grade` exits with for this verdict."""
        return exit_codes.BY_VERDICT[self.verdict]

    @property
    def worst(self) -> str | None:
        """The worst grade of any finding, or None if there is no finding."""
        return next((grade for grade in GRADES if self.counts[grade]), None)
