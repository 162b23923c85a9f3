"""Grade damaged answers, and tell which the checks noticed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from markscheme.engine.check.reads import CheckReads
from markscheme.engine.program import Program
from markscheme.model.answer import Row
from markscheme.model.paths import JsonPath
from markscheme.probe.fields import Field, Place
from markscheme.probe.mutations import Damage, Mutator
from markscheme.probe.paths import CALLS, OUTPUT, TEXT
from markscheme.probe.seeds import Outcome, Seed


class Miss(NamedTuple):
    """Damage that gave no finding."""

    place: Place
    damage: Damage
    row: Row
    erred: tuple[str, ...]
    """The checks that it made err. That is no catch: an error blames the suite, and not the answer."""


def by_kind(misses: list[Miss]) -> dict[str, list[Miss]]:
    kinds: dict[str, list[Miss]] = {}
    for miss in misses:
        kinds.setdefault(miss.damage.kind, []).append(miss)
    return kinds


class Trials:
    """All the damage to one field."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.tried: Counter[str] = Counter()
        """By kind of damage, without the undecided."""
        self.noticed_by: Counter[str] = Counter()
        self.misses: list[Miss] = []
        self.undecided: Counter[str] = Counter()


class MutationRunner:
    def __init__(self, program: Program, reads: Mapping[str, CheckReads], fields: Mapping[JsonPath, Field]) -> None:
        self.program = program
        self.reads = reads
        self.fields = fields
        self._baselines: dict[tuple[Seed, str | int], Outcome] = {}

    def run(self, field: Field, places: list[Place], random: Random) -> Trials:
        trials, vandal = Trials(field), Mutator(field, self.fields, random)
        for place in (place for place in places if not place.specimen.is_example):
            for damage in vandal.damage(place):
                self._try(place, damage, trials)
        # Examples are partial, so they add nothing to a gap that stored answers have shown.
        shown = {miss.damage.kind for miss in trials.misses}
        for place in (place for place in places if place.specimen.is_example):
            for damage in vandal.damage(place):
                if damage.kind not in shown:
                    self._try(place, damage, trials)
        return trials

    def _try(self, place: Place, damage: Damage, trials: Trials) -> None:
        row = place.specimen.with_value(place.path, damage.value)
        before, after = self._baseline(place), place.specimen.graded(self.program, row)
        noticed = dict.fromkeys(check for _, check in after.findings - before.findings)
        if not noticed and self._may_have_noticed(place, before):
            trials.undecided[damage.kind] += 1
            return
        trials.tried[damage.kind] += 1
        trials.noticed_by.update(list(noticed))
        if not noticed:
            trials.misses.append(Miss(place, damage, row, tuple(sorted(after.erred - before.erred))))

    def _baseline(self, place: Place) -> Outcome:
        """The answer taken apart and put together undamaged, so that a changed layout never passes for a catch."""
        specimen, root = place.specimen, place.path[0]
        if (specimen, root) not in self._baselines:
            row = specimen.with_value((root,), specimen.parts[str(root)])
            self._baselines[specimen, root] = specimen.graded(self.program, row)
        return self._baselines[specimen, root]

    def _may_have_noticed(self, place: Place, before: Outcome) -> bool:
        """An example may lack what another check needs. If that check reads this place, the trial proves nothing."""
        specimen = place.specimen
        if not specimen.is_example:
            return False
        lacking = {"input", "expected", "case"} - specimen.given.keys()
        return any(
            _may_see(reads, place.path) and (name in before.troubled or bool(reads.roots & lacking))
            for name, reads in self.reads.items()
        )


def _may_see(reads: CheckReads, path: JsonPath) -> bool:
    """Whether a check that reads this much could notice a change at `path`."""
    if path[0] == CALLS:
        return reads.touches("answer", "tool_calls")
    if reads.roots & {TEXT, "steps"} or reads.touches("answer", "raw") or reads.touches("answer", "values"):
        return True
    if path[0] == TEXT or len(path) == 1:
        return path[0] in reads.roots
    return reads.touches(OUTPUT, path[1])
