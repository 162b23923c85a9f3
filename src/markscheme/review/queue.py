"""The order in which answers are offered for labelling: first those that teach most about the checks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from markscheme.model.finding import RANK
from markscheme.model.report import Graded

CLEAN_SAMPLE_SIZE = 20


class Section(NamedTuple):
    """A part of the queue."""

    title: str
    refs: list[str]
    is_first: bool = True
    """Whether it is one of those that teach most, and not the rest."""


def build_queue(answers: Mapping[str, Graded]) -> list[Section]:
    """Each of the answers once, in the sections that have any. They are given by their refs, which are hashes."""
    disputed_ids = _cases_where_arms_disagree(answers.values())
    fatal, disputed, flawed, clean = [], [], [], []
    for ref, answer in answers.items():
        if answer.judgement.worst == "fatal":
            fatal.append(ref)
        elif answer.id in disputed_ids:
            disputed.append(ref)
        elif answer.judgement.findings or answer.judgement.errors:
            flawed.append(ref)
        else:
            clean.append(ref)
    disputed.sort(key=lambda ref: disputed_ids[answers[ref].id])
    flawed.sort(key=lambda ref: RANK.get(answers[ref].judgement.worst or "", -1))
    clean.sort()  # by hash: a random sample that is the same after a restart, and for everyone in a team
    sections = [
        Section("Graded fatal", fatal),
        Section("The arms disagree", disputed),
        Section("A sample of clean answers", clean[:CLEAN_SAMPLE_SIZE]),
        Section("Other findings", flawed, is_first=False),
        Section("Other clean answers", clean[CLEAN_SAMPLE_SIZE:], is_first=False),
    ]
    return [section for section in sections if section.refs]


def _cases_where_arms_disagree(answers: Iterable[Graded]) -> dict[str, int]:
    """The cases whose arms do not get the same worst grades, each with its position among them."""
    grades: defaultdict[str, defaultdict[str, set[str | None]]] = defaultdict(lambda: defaultdict(set))
    for answer in answers:
        grades[answer.id][answer.arm].add(answer.judgement.worst)
    ids = [id for id, by_arm in grades.items() if len(set(map(frozenset, by_arm.values()))) > 1]
    return {id: position for position, id in enumerate(ids)}
