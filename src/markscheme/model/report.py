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
    reason: str = ""
    """The rates that it read, if any."""

    def __str__(self) -> str:
        return f"ship when {self.explained} ({display_path(self.file)}:{self.line})"

    @property
    def explained(self) -> str:
        """The condition, followed by the reason if there is one."""
        if self.reason:
            return f"{self.condition}: {self.reason}"
        return self.condition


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


class FindingList(NamedTuple):
    """Some findings, all of which are counted, and of which the first few or all are kept."""

    findings: Sequence[Finding] = ()
    """In the order of a report's findings."""
    totals: Mapping[Bucket, int] = {}

    @property
    def total(self) -> int:
        """How many there are, whether or not all were kept."""
        return sum(self.totals.values())


class Flip(NamedTuple):
    """An answer whose worst grade has changed. The fields are those of the JSON report."""

    id: str
    arm: str
    repeat: int
    then: str
    now: str
    causes: Sequence[str]
    check: str
    """With `message`, the finding behind the worse of the two grades."""
    message: str


class Flips(NamedTuple):
    """The answers whose worst grade by the rules of then differs from that by today's."""

    flips: Sequence[Flip] = ()
    compared: int = 0
    added: int = 0
    """How many answers exist only today."""
    gone: int = 0
    max_shown: int | None = None
    """How many of them the text report lists; None for all."""


class Changes(NamedTuple):
    """What `--since` found. New and fixed findings are both by today's rules and key."""

    since: str
    """The revision or date, as it was given."""
    past_description: str = ""
    """What the present was compared with. Empty if errors in the files kept anything from being compared."""
    new: FindingList = FindingList()
    fixed: FindingList = FindingList()
    """Each is explained as it was in the answer of then."""
    old: FindingList = FindingList()
    """Today's findings that are not new. They are only counted."""
    new_gate_failures: Mapping[str, Sequence[FailedGate]] = {}
    """By arm, each `ship when` that fails and did not fail then."""
    flips: Flips = Flips()
    exit_verdict: str | None = None
    """With `--fail-on new`, the verdict that leaves out what is old. It sets the exit code."""
    new_set: frozenset[Finding] = frozenset()
    """The kept new findings, to ask whether one of the report's findings is among them."""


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
    unanswered_cases: Mapping[AnswerKey, Row | None] = {}
    """For the formats that show every answer: the case of each missing one, or None where it is held out."""
    changes: Changes | None = None
    """Only with `--since` or `--fail-on new`."""

    def __bool__(self) -> NoReturn:
        raise TypeError('a report is neither true nor false; ask report.verdict == "ship"')

    def with_findings(self, findings: FindingList) -> Report:
        """The report with only these findings, and no suite errors."""
        return self._replace(findings=findings.findings, totals=findings.totals, errors=())

    @property
    def exit_verdict(self) -> str:
        """The verdict that sets the exit code. It differs from `verdict` only with `--fail-on new`."""
        if self.changes and self.changes.exit_verdict:
            return self.changes.exit_verdict
        return self.verdict

    @property
    def exit_code(self) -> int:
        """The code that `grade` exits with for this report."""
        return exit_codes.BY_VERDICT[self.exit_verdict]

    @property
    def worst(self) -> str | None:
        """The worst grade of any finding, or None if there is no finding."""
        return next((grade for grade in GRADES if self.counts[grade]), None)
