"""The labelled answers of a suite, and the figures that follow from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markscheme import exit_codes
from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Answer, input_of
from markscheme.model.finding import GRADES, SuiteError
from markscheme.model.report import Graded
from markscheme.store.labels import CLEAN, KEY_IS_WRONG
from markscheme.suite.digests import digest

BAD = "bad"
"""The label of an answer that is wrong, with no grade to say how gravely. Only a column gives it."""
GRAVEST_FIRST = (*GRADES, BAD, CLEAN)


class Opinion(NamedTuple):
    """One label of an answer. A label from a column has no person and no note."""

    label: str
    by: str = ""
    note: str = ""


class Labelled(NamedTuple):
    """A graded answer with its labels. A held-out one has no content and no notes."""

    answer: Graded
    opinions: Sequence[Opinion]

    @property
    def words(self) -> set[str]:
        """The different labels that it was given."""
        return {opinion.label for opinion in self.opinions}

    @property
    def label(self) -> str:
        """The label that counts, which is the gravest. It is KEY_IS_WRONG only if nobody judged the answer itself."""
        return min(self.words - {KEY_IS_WRONG}, key=GRAVEST_FIRST.index, default=KEY_IS_WRONG)

    @property
    def note(self) -> str:
        """A note that came with the label that counts, or ""."""
        return next((each.note for each in self.opinions if each.note and each.label == self.label), "")

    @property
    def grade(self) -> str:
        """The worst grade that the checks gave, or CLEAN."""
        return self.answer.judgement.worst or CLEAN

    @property
    def checks(self) -> list[str]:
        """The checks that gave a finding, the worst first."""
        return list(dict.fromkeys(finding.check for finding in self.answer.judgement.findings))

    @property
    def is_compared(self) -> bool:
        """Whether it counts in the figures: a person judged it, and every check could run."""
        return self.label != KEY_IS_WRONG and not self.answer.judgement.errors

    @property
    def is_escape(self) -> bool:
        """Whether it is labelled bad and graded clean."""
        return self.is_compared and self.label != CLEAN and self.grade == CLEAN

    @property
    def is_false_alarm(self) -> bool:
        """Whether it is labelled clean and has a finding."""
        return self.is_compared and self.label == CLEAN and self.grade != CLEAN


def input_hash(answer: Answer | Graded) -> str:
    """A hash of the answer's input, or of its id if it has none."""
    return digest(input_of(answer.case, is_answer=answer.case is answer.row) or answer.id)


class Escape(NamedTuple):
    """An escape, with the `grade add` command that starts a check for it."""

    labelled: Labelled
    command: str | None
    """None if an offered check catches it, or if no command can name it."""


class Precision(NamedTuple):
    """How many compared answers a check gave a finding, and how many of those are labelled bad."""

    flagged: int
    confirmed: int

    @property
    def share(self) -> float | None:
        """The precision, or None if the check flagged nothing."""
        if not self.flagged:
            return None
        return self.confirmed / self.flagged


class Trial(NamedTuple):
    """How an offered check did on one part of the labels. It passes all the `clean` answers."""

    escapes: int
    caught: int
    clean: int


class Offer(NamedTuple):
    """One or more checks to paste."""

    text: str
    chosen_on: Trial
    set_aside: Trial


class Agreement(NamedTuple):
    """The result of comparing one suite's grades with its labels."""

    suite: str
    answers: int = 0
    labelled: Sequence[Labelled] = ()
    escapes: Sequence[Escape] = ()
    """Gravest first."""
    checks: Sequence[str] = ()
    """The names of the suite's checks."""
    offers: Sequence[Offer] = ()
    outdated: int = 0
    """How many answers were labelled and have since changed or gone."""
    stale: int = 0
    """How many answers that may be labelled were left out because they are stale."""
    errors: Sequence[Diagnostic] = ()
    warnings: Sequence[Diagnostic] = ()

    @property
    def compared(self) -> list[Labelled]:
        """The answers that count in the figures."""
        return [each for each in self.labelled if each.is_compared]

    @property
    def false_alarms(self) -> list[Labelled]:
        """The answers that are labelled clean and have a finding, the worst grade first."""
        found = (each for each in self.labelled if each.is_false_alarm)
        return sorted(found, key=lambda each: GRAVEST_FIRST.index(each.grade))

    @property
    def disputed(self) -> list[Labelled]:
        """The answers that people labelled differently."""
        return [each for each in self.labelled if len(each.words) > 1]

    @property
    def wrong_keys(self) -> list[Labelled]:
        """The answers whose key somebody called wrong."""
        return [each for each in self.labelled if KEY_IS_WRONG in each.words]

    @property
    def suite_errors(self) -> list[SuiteError]:
        """The checks that could not run on a labelled answer."""
        return [error for each in self.labelled for error in each.answer.judgement.errors]

    @property
    def fatal_escapes(self) -> int:
        """How many answers are labelled fatal and graded clean."""
        return sum(escape.labelled.label == "fatal" for escape in self.escapes)

    @property
    def grades(self) -> Mapping[tuple[str, str], int]:
        """The number of compared answers, by label and grade."""
        return Counter((each.label, each.grade) for each in self.compared)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa for clean against not clean. It is None if both sides put every answer in the same class."""
        compared = self.compared
        total = len(compared)
        labelled_clean = sum(each.label == CLEAN for each in compared)
        graded_clean = sum(each.grade == CLEAN for each in compared)
        agreed = sum((each.label == CLEAN) == (each.grade == CLEAN) for each in compared)
        # The shares are multiplied by total², so that the test for zero is exact.
        by_chance = labelled_clean * graded_clean + (total - labelled_clean) * (total - graded_clean)
        if by_chance == total**2:
            return None
        return (agreed * total - by_chance) / (total**2 - by_chance)

    @property
    def precisions(self) -> dict[str, Precision]:
        """The precision of each check, and of each built-in finding that was given."""
        compared = self.compared
        flagged = Counter(check for each in compared for check in each.checks)
        confirmed = Counter(check for each in compared if each.label != CLEAN for check in each.checks)
        return {check: Precision(flagged[check], confirmed[check]) for check in (*self.checks, *flagged)}

    @property
    def verdict(self) -> str:
        """`error`, `fail`, `incomplete` or `pass`."""
        if self.errors or self.suite_errors:
            return "error"
        if self.fatal_escapes:
            return "fail"
        if self.stale or not self.compared:
            return "incomplete"
        return "pass"

    @property
    def exit_code(self) -> int:
        """The code that `grade agree` exits with for this suite."""
        verdict = self.verdict
        return exit_codes.choose(error=verdict == "error", failed=verdict == "fail", incomplete=verdict == "incomplete")
