"""Grades damaged answers, and records which of them the checks noticed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from random import Random
from typing import NamedTuple

from markscheme.engine.check.reads import CheckReads
from markscheme.engine.program import Program
from markscheme.model.answer import Row
from markscheme.model.paths import JsonPath, pattern_of
from markscheme.probe.conversation_damage import DamagedConversation
from markscheme.probe.mutations import Damage, Mutator
from markscheme.suggest.fields import Field, Place
from markscheme.suggest.samples import CALLS, OUTPUT, TEXT, CheckResults, Sample


class Miss(NamedTuple):
    """Damage that gave no finding."""

    place: Place
    damage: Damage
    row: Row
    """The damaged answer."""
    erred: tuple[str, ...]
    """The checks that it made err. That is no catch, since an error blames the suite and not the answer."""


class FieldResult:
    """What came of all the damage to one field."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.tried: Counter[str] = Counter()
        """The damaged answers that were either noticed or missed, by kind of damage."""
        self.undecided: Counter[str] = Counter()
        """The damaged examples that proved nothing, by kind of damage."""
        self.noticed_by: Counter[str] = Counter()
        """The damaged answers that were noticed, by check."""
        self.misses: list[Miss] = []


class MutationRunner:
    """Damages one field at a time and grades each damaged answer. `reads` is keyed by the check's name."""

    def __init__(self, program: Program, reads: Mapping[str, CheckReads], fields: Mapping[JsonPath, Field]) -> None:
        self.program = program
        self.reads = reads
        self.fields = fields
        self._baselines: dict[tuple[Sample, str | None], CheckResults] = {}

    def run(self, field: Field, places: list[Place], random: Random) -> FieldResult:
        """Damage these places of a field."""
        result = FieldResult(field)
        mutator = Mutator(field, self.fields, random)
        for place in places:
            if not place.sample.is_example:
                for damage in mutator.damage(place):
                    self._grade(place, damage, result)
        # Examples are partial, so they add nothing to a blind spot that stored answers have shown.
        missed_kinds = {miss.damage.kind for miss in result.misses}
        for place in places:
            if place.sample.is_example:
                for damage in mutator.damage(place):
                    if damage.kind not in missed_kinds:
                        self._grade(place, damage, result)
        return result

    def run_conversations(self, damaged: Iterable[DamagedConversation]) -> list[FieldResult]:
        """Grade damaged copies of clean conversations. Each place that was damaged counts as a field."""
        results: dict[JsonPath, FieldResult] = {}
        for place, damage, row in damaged:
            pattern = pattern_of(place.path)
            if pattern not in results:
                results[pattern] = FieldResult(Field(pattern))
            results[pattern].field.places.append(place)
            self._compare(place, damage, row, self._baseline(place.sample), results[pattern])
        return list(results.values())

    def _grade(self, place: Place, damage: Damage, result: FieldResult) -> None:
        row = place.sample.with_value(place.path, damage.value)
        self._compare(place, damage, row, self._baseline(place.sample, str(place.path[0])), result)

    def _compare(self, place: Place, damage: Damage, row: Row, before: CheckResults, result: FieldResult) -> None:
        """Grade a damaged row, and record whether it has a finding that `before` has not."""
        after = place.sample.grade(self.program, row)
        noticed_by = list(dict.fromkeys(check for _, check in after.findings - before.findings))
        if not noticed_by and self._might_have_been_noticed(place, before):
            result.undecided[damage.kind] += 1
            return
        result.tried[damage.kind] += 1
        result.noticed_by.update(noticed_by)
        if not noticed_by:
            result.misses.append(Miss(place, damage, row, tuple(sorted(after.erred - before.erred))))

    def _baseline(self, sample: Sample, root: str | None = None) -> CheckResults:
        """The results of the answer rewritten without damage, so that a changed layout never passes for a catch."""
        if (sample, root) not in self._baselines:
            row = sample.row
            if root:
                row = sample.with_value((root,), sample.parts[root])
            self._baselines[sample, root] = sample.grade(self.program, row)
        return self._baselines[sample, root]

    def _might_have_been_noticed(self, place: Place, before: CheckResults) -> bool:
        """Whether the place is in an example that lacks something needed by a check that reads the place."""
        if not place.sample.is_example:
            return False
        lacking = {"input", "expected", "case"} - place.sample.case_parts.keys()
        return any(
            _may_see(reads, place.path) and (name in before.not_passed or bool(reads.roots & lacking))
            for name, reads in self.reads.items()
        )


def _may_see(reads: CheckReads, path: JsonPath) -> bool:
    """Whether a check that reads this much could notice a change at `path`."""
    root = path[0]
    if "turns" in reads.roots:
        return True
    if root in (CALLS, "turns", "calls"):
        return "calls" in reads.roots or reads.touches("answer", "tool_calls")
    if reads.roots & {TEXT, "steps"} or reads.touches("answer", "raw") or reads.touches("answer", "values"):
        return True
    if root == TEXT or len(path) == 1:
        return root in reads.roots
    return reads.touches(OUTPUT, path[1])
