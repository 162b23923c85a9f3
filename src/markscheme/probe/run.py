"""Probe one suite from start to end. Nothing here calls a model or writes a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from random import Random
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault, plural
from markscheme.engine.check.reads import find_check_reads
from markscheme.grading.options import GradingOptions
from markscheme.model.paths import JsonPath, spell_pattern
from markscheme.probe.fields import ROLES, Field, Place, fields_of
from markscheme.probe.mutation_runner import Miss, MutationRunner, Trials, by_kind
from markscheme.probe.mutations import OF_SHAPE
from markscheme.probe.paths import Exemptions
from markscheme.probe.results import BlindSpot, Change, Coverage, Flipped, Probe, Unnoticed
from markscheme.probe.rewrites import Flip, respelling_flips, rewrite_flips
from markscheme.probe.sampling import gather, sample
from markscheme.probe.seeds import Seed
from markscheme.probe.suggester import CheckSuggester, SuggestedCheck
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

MAX_SEARCHED = 25
_MAX_FIELDS = 600
_PLACES_IN_ALL = 3000
_FEWEST_PLACES, _MAX_PLACES = 5, 150
_MAX_RESPELLED = 30
_WEIGHT_IN_ALL = 12_000_000


def probe(spec: SuiteSpec, options: GradingOptions, seed: int = 0) -> Probe:
    """A suite that cannot be probed gives a result that holds its faults."""
    try:
        return _Prober(LoadedSuite(spec), options, seed).run()
    except MarkschemeError as error:
        return Probe(spec.label, seed, spec.as_of, faults=error.diagnostics)


class _Prober:
    def __init__(self, suite: LoadedSuite, options: GradingOptions, seed: int) -> None:
        self.suite = suite
        self.program = program = suite.program
        self.reveal = options.reveal
        self.seed = seed
        self.reads = {check.name: find_check_reads(check.node, program.analysis) for check in program.checks}
        self.material = gather(suite, options, any(reads.reads_json for reads in self.reads.values()))
        self.probed = sample(self.material.clean, self._random("clean"))
        self.specimens = self.probed + self.material.examples
        self.fields = fields_of(self.specimens)
        self.shown_fields = fields_of(filter(self._is_shown, self.specimens))
        self.exemptions = Exemptions(program.criteria.exemptions)
        self.unprobed = 0
        """The paths that the limits left out."""

    def run(self) -> Probe:
        targets, bench = self._targets(), MutationRunner(self.program, self.reads, self.fields)
        attempts = [bench.run(field, places, self._random(spell_pattern(field.pattern))) for field, places in targets]
        decided = sorted((trials for trials in attempts if trials.tried), key=_rank)
        if not (decided or self.exemptions.used):
            hint = "store a clean answer, or write an `allows` example with all that the checks read"
            raise fault("there is nothing to damage in these answers and examples", hint, self.suite.label)
        blind = [trials for trials in decided if trials.misses]
        rewrites, flips = self._rewrite()
        return Probe(
            self.suite.label,
            self.seed,
            self.suite.spec.as_of,
            answers=len(self.material.clean) + len(self.material.failing),
            clean=len(self.material.clean),
            probed=len(self.probed),
            examples=len(self.material.examples),
            undecided=sum(trials.undecided.total() for trials in attempts),
            rewrites=rewrites,
            blind_spots=[self._blind_spot(trials, at < MAX_SEARCHED) for at, trials in enumerate(blind)],
            brittle=list(self._flipped(flips)),
            advice=[flipped for field, places in targets for flipped in self._advice(field, places)],
            coverage=list(map(self._coverage, decided)),
            exempt=[(e.path, e.reason) for e in self.program.criteria.exemptions if e in self.exemptions.used],
            wording_checks=[name for name, reads in self.reads.items() if reads.sees_wording],
            warnings=[*self.material.warnings, *self._warnings(attempts)],
        )

    def _random(self, purpose: str) -> Random:
        # One for each purpose, so that exempting or adding a field leaves the damage to the others as it was.
        return Random(f"{self.seed} {purpose}".encode(errors="replace"))

    def _targets(self) -> list[tuple[Field, list[Place]]]:
        """The fields to damage, each with its share of the work."""
        fields = sorted(self.fields.values(), key=lambda field: -len(field.places))
        quota = min(max(_PLACES_IN_ALL // max(len(fields), 1), _FEWEST_PLACES), _MAX_PLACES)
        targets: list[tuple[Field, list[Place]]] = []
        room = _WEIGHT_IN_ALL
        for done, field in enumerate(fields):
            places = [place for place in field.places if not self.exemptions.covers(place.path)]
            if places and (room <= 0 or len(targets) == _MAX_FIELDS):
                self.unprobed += 1
            elif places:
                chosen = self._random(spell_pattern(field.pattern)).sample(range(len(places)), min(quota, len(places)))
                share = room // min(len(fields) - done, _MAX_FIELDS)
                totals = accumulate(places[at].specimen.weight for at in chosen)
                chosen = chosen[: max(1, sum(total <= share for total in totals))]
                room -= sum(places[at].specimen.weight for at in chosen)
                targets.append((field, [places[at] for at in sorted(chosen)]))
        return targets

    def _rewrite(self) -> tuple[int, list[Flip]]:
        checks = [check for check in self.program.checks if not self.reads[check.name].sees_wording]
        failing = sample(self.material.failing, self._random("failing"))
        return rewrite_flips(self.program.only(checks), self.specimens + failing) if checks else (0, [])

    def _advice(self, field: Field, places: list[Place]) -> Iterator[Flipped]:
        flips = respelling_flips(self.program, field, places[:: len(places) // _MAX_RESPELLED + 1])
        return self._flipped(flips, self._name(field.pattern))

    def _flipped(self, flips: Iterable[Flip], path: str = "") -> Iterator[Flipped]:
        groups: dict[tuple[str, str], list[Flip]] = {}
        for flip in flips:
            groups.setdefault((flip.check, flip.kind), []).append(flip)
        spans = {check.name: check.node.span for check in self.program.checks}
        for (check, kind), group in sorted(groups.items()):
            flip = min(group, key=lambda flip: self._preference(flip.specimen))
            change = self._change(kind, len(group), flip.specimen, path, flip.before, flip.after)
            file, line = (spans[check].source.path, spans[check].line) if check in spans else ("", 0)
            yield Flipped(check, file, line, change, flip.was, flip.now)

    def _blind_spot(self, trials: Trials, search: bool) -> BlindSpot:
        field, misses = trials.field, sorted(trials.misses, key=lambda miss: miss.damage.kind in OF_SHAPE)
        remedy = self._adviser.remedy(field, misses) if search else SuggestedCheck(None, None, misses)
        name = self._name(field.pattern)
        return BlindSpot(
            name,
            field.role,
            trials.tried.total(),
            len(misses),
            [self._unnoticed(group, trials.tried[kind]) for kind, group in by_kind(misses).items()],
            remedy.suggestion,
            remedy.suspicion,
            tuple(dict.fromkeys(miss.damage.kind for miss in remedy.left)),
            f'exempt {name} because "…"' if remedy.left and name == spell_pattern(field.pattern) else "",
            search,
        )

    def _unnoticed(self, misses: list[Miss], tried: int) -> Unnoticed:
        miss = min(misses, key=lambda miss: self._preference(miss.place.specimen))
        (specimen, path, before), damage = miss.place, miss.damage
        change = self._change(
            damage.kind, len(misses), specimen, spell_pattern(path), before, damage.value, damage.item
        )
        return Unnoticed(change, tried, tuple(sorted({check for miss in misses for check in miss.erred})))

    def _change(self, kind: str, times: int, specimen: Seed, *content: Any) -> Change:
        shown = self._is_shown(specimen)
        return Change(kind, times, specimen.id, specimen.arm, not shown, *(content if shown else ()))

    def _coverage(self, trials: Trials) -> Coverage:
        tried, checks = trials.tried.total(), [check for check, _ in trials.noticed_by.most_common()]
        return Coverage(self._name(trials.field.pattern), tried, tried - len(trials.misses), checks)

    def _warnings(self, attempts: list[Trials]) -> Iterator[Diagnostic]:
        yield from self.exemptions.idle(list(map(spell_pattern, self.shown_fields)))
        if unjudged := [self._name(t.field.pattern) for t in attempts if t.undecided.keys() - t.tried.keys()]:
            hint = "it was done only to examples that lack what a check needs; complete one, or store a clean answer"
            yield Diagnostic(f"some damage to {', '.join(unjudged[:5])} could not be judged", hint)
        if not any(trials.tried for trials in attempts):
            yield Diagnostic("nothing was damaged, as all of it is exempt", "exempt only what no check can judge")
        if not self.material.clean:
            yield Diagnostic("no stored answer is clean, so only examples were damaged", "real answers reach further")
        if self.unprobed:
            paths = plural(len(attempts) + self.unprobed, "path")
            message = f"the probe reached its limit after the commonest {len(attempts)} of {paths}"
            yield Diagnostic(message, "probe smaller answers, or fewer kinds at a time, with --only or --answers")

    def _is_shown(self, specimen: Seed) -> bool:
        return self.reveal or not specimen.held_out

    def _preference(self, specimen: Seed) -> tuple[bool, ...]:
        """Show a real answer if there is one that may be shown."""
        return not self._is_shown(specimen), specimen.known_wrong, specimen.is_example

    def _name(self, pattern: JsonPath) -> str:
        """A key that only held-out answers have is their content, so the path stops before it."""
        known = len(pattern)
        while known > 1 and pattern[:known] not in self.shown_fields:
            known -= 1
        return spell_pattern(pattern[:known]) + ("" if known == len(pattern) else ".(held out)")

    @cached_property
    def _adviser(self) -> CheckSuggester:
        return CheckSuggester(self.suite, self.material, self.shown_fields, self.reveal)


def _rank(trials: Trials) -> tuple[int, bool, float, str]:
    """Ids, amounts and labels before prose; then wrong values before wrong shapes; then the widest gap."""
    only_shape = all(miss.damage.kind in OF_SHAPE for miss in trials.misses)
    share = len(trials.misses) / trials.tried.total()
    return ROLES.index(trials.field.role), only_shape, -share, spell_pattern(trials.field.pattern)
