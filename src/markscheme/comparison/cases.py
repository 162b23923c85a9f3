"""How each side did on each case. A case is the unit of a comparison, however many repeats it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from markscheme.comparison.sides import Side
from markscheme.engine.check.criteria import CUT_OFF, UNREADABLE
from markscheme.engine.runtime.context import read_output
from markscheme.extraction.read import visible_text
from markscheme.extraction.strict import dumps
from markscheme.model.finding import GRADES
from markscheme.model.report import Graded
from markscheme.report.answer_view import input_and_key, spelled
from markscheme.suite.cases import is_marked

OPEN = ("error", "unanswered", "stale")
"""Outcomes that say nothing about today's model."""
OUTCOMES = ("fatal", *OPEN, *GRADES[1:], "clean")
"""Worst first. What is open could be fatal."""


class Cell(NamedTuple):
    """One side's tries at one case."""

    outcomes: Sequence[str]
    answers: Sequence[Graded]
    """Those that are not open."""

    @property
    def worst(self) -> str:
        return min(self.outcomes, key=OUTCOMES.index)

    @property
    def is_open(self) -> bool:
        return len(self.answers) < len(self.outcomes)

    @property
    def passes(self) -> int:
        return self.outcomes.count("clean")

    @property
    def is_flaky(self) -> bool:
        return 0 < self.passes < len(self.answers)

    @property
    def harm(self) -> tuple[Fraction, ...]:
        """For each grade, the share of tries at which it was the worst. An open try counts as fatal."""
        counts = Counter("fatal" if outcome in OPEN else outcome for outcome in self.outcomes)
        return tuple(Fraction(counts[grade], len(self.outcomes)) for grade in GRADES)


class Case(NamedTuple):
    id: str
    cells: Mapping[str, Cell]
    """By side."""

    @property
    def differs(self) -> bool:
        return len({(cell.worst, cell.harm) for cell in self.cells.values()}) > 1

    @property
    def gravity(self) -> list[int]:
        """Sorts the worst case first, and of those the one where another side did best."""
        ranks = [OUTCOMES.index(cell.worst) for cell in self.cells.values()]
        return [min(ranks), -max(ranks)]

    @property
    def answers(self) -> list[Graded]:
        return [graded for cell in self.cells.values() for graded in cell.answers]

    @property
    def is_mispaired(self) -> bool:
        """Whether the sides' rows carry different inputs or keys under this id."""
        own = [input_and_key(graded.case, graded.row) for graded in self.answers if graded.case is graded.row]
        return any(len(set(texts) - {None}) > 1 for texts in zip(*own, strict=True))

    @property
    def key_is_suspect(self) -> bool:
        """Whether every side gave the same wrong answer, every time."""
        answers = self.answers
        if len(self.cells) < 2 or not all(cell.answers for cell in self.cells.values()):
            return False
        if any(graded.held_out or is_marked(graded.case, "rule_decidable") for graded in answers):
            return False
        # Answers that differ only where no check objects, say in their reasoning, are the same answer.
        complaints = [_complaints(graded) for graded in answers]
        return all(complaints) and (len(set(complaints)) == 1 or len(set(map(_content, answers))) == 1)


def _complaints(graded: Graded) -> frozenset[tuple[object, ...]]:
    findings = graded.judgement.findings
    return frozenset((f.check, f.message, f.details) for f in findings if f.check not in (CUT_OFF, UNREADABLE))


def _content(graded: Graded) -> str:
    reading = read_output(graded.row)
    text = " ".join(visible_text(spelled(graded.row.get("output"))).split())
    as_json = reading.readable and type(reading.value) is dict
    return dumps([reading.value if as_json else text, graded.row.get("tool_calls")], sort_keys=True)


def cases_of(sides: Sequence[Side], listed: Iterable[str]) -> list[Case]:
    """Every case that is listed or that any side met, in that order."""
    cells = {side.name: _cells(side) for side in sides}
    met = dict.fromkeys(id for own in cells.values() for id in own)
    ids = dict.fromkeys((*(id for id in listed if id in met), *met))
    absent = Cell(["unanswered"], [])
    return [Case(id, {name: own.get(id, absent) for name, own in cells.items()}) for id in ids]


def _cells(side: Side) -> dict[str, Cell]:
    stale = {gap[:3] for gap in side.report.stale}
    outcomes: dict[str, list[str]] = {}
    answers: dict[str, list[Graded]] = {}
    for graded in side.graded:
        outcome = "stale" if graded[:3] in stale else "error" if graded.judgement.errors else graded.judgement.worst
        outcomes.setdefault(graded.id, []).append(outcome or "clean")
        if outcome not in OPEN:
            answers.setdefault(graded.id, []).append(graded)
    for gap in side.report.unanswered:
        if gap.arm == side.arm:
            outcomes.setdefault(gap.id, []).append("unanswered")
    return {id: Cell(tries, answers.get(id, [])) for id, tries in outcomes.items()}
