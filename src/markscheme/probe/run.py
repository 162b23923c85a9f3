"""Probes one suite from start to end. Nothing here calls a model or writes a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from random import Random
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, user_error
from markscheme.engine.check.reads import find_check_reads
from markscheme.grading.options import GradingOptions
from markscheme.model.paths import JsonPath, spell_pattern
from markscheme.probe.conversation_damage import ConversationMutator, DamagedConversation, Writes, find_writes
from markscheme.probe.mutation_runner import FieldResult, Miss, MutationRunner
from markscheme.probe.mutations import SHAPE_DAMAGE
from markscheme.probe.results import BlindSpot, Change, Coverage, FlippedCheck, ProbeResult, Unnoticed
from markscheme.probe.rewrites import Flip, RewriteResult, try_respellings, try_rewrites
from markscheme.probe.sampling import Exemptions, Targets, choose_samples, choose_targets, read_samples
from markscheme.suggest import conversation_checks
from markscheme.suggest.fields import ROLES, Field, find_fields
from markscheme.suggest.samples import Sample
from markscheme.suggest.suggester import BadAnswer, CheckSuggester, SearchResult
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_MAX_SEARCHED = 25
_MAX_RESPELLED = 30


def probe(spec: SuiteSpec, options: GradingOptions, seed: int = 0) -> ProbeResult:
    """Probe a suite. One that cannot be probed gives a result that holds its errors."""
    try:
        return _Prober(LoadedSuite(spec), options, seed).run()
    except MarkschemeError as error:
        return ProbeResult(spec.label, seed, spec.as_of, errors=error.diagnostics)


class _Prober:
    """Runs the damage and the rewrites, and turns them into a result that shows nothing of held-out answers."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, seed: int) -> None:
        self.suite = suite
        self.program = program = suite.program
        self.reveal = options.reveal
        self.seed = seed
        self.reads = {check.name: find_check_reads(check.node, program.analysis) for check in program.checks}
        wants_json = any(reads.reads_json for reads in self.reads.values())
        self.samples = read_samples(suite, options, wants_json)
        self.probed_answers = choose_samples(self.samples.clean, self._random_for("clean"))
        self.probed = self.probed_answers + self.samples.examples
        self.fields = find_fields(self.probed)
        self.shown_fields = find_fields(filter(self._is_shown, self.probed))
        self.exemptions = Exemptions(program.criteria.exemptions)
        self.writes = Writes(program)

    def run(self) -> ProbeResult:
        targets = choose_targets(self.fields.values(), self.exemptions, self._random_for)
        runner = MutationRunner(self.program, self.reads, self.fields)
        results = [
            runner.run(field, places, self._random_for(spell_pattern(field.pattern)))
            for field, places in targets.places.items()
        ]
        results += runner.run_conversations(self._damage_conversations())
        decided = sorted((result for result in results if result.tried), key=_rank)
        if not (decided or self.exemptions.used):
            hint = "store a clean answer, or write an `allows` example with all that the checks read"
            raise user_error("there is nothing to damage in these answers and examples", hint, self.suite.label)
        with_misses = [result for result in decided if result.misses]
        rewrites = self._try_rewrites()
        exemptions = [exempt for exempt in self.program.criteria.exemptions if exempt in self.exemptions.used]
        return ProbeResult(
            self.suite.label,
            self.seed,
            self.suite.spec.as_of,
            answers=len(self.samples.clean) + len(self.samples.failing),
            clean=len(self.samples.clean),
            probed=len(self.probed_answers),
            examples=len(self.samples.examples),
            undecided=sum(result.undecided.total() for result in results),
            rewrites=rewrites.graded,
            blind_spots=[self._blind_spot(result, rank < _MAX_SEARCHED) for rank, result in enumerate(with_misses)],
            brittle=list(self._flipped_checks(rewrites.flips)),
            advice=list(self._try_respellings(targets)),
            coverage=list(map(self._coverage, decided)),
            exempt=[(exempt.path, exempt.reason) for exempt in exemptions],
            wording_checks=[name for name, reads in self.reads.items() if reads.sees_wording],
            warnings=[*self.samples.warnings, *self._warnings(results, targets.left_out)],
        )

    def _random_for(self, purpose: str) -> Random:
        """A generator for one purpose, so that exempting or adding a field leaves the damage to others as it was."""
        return Random(f"{self.seed} {purpose}".encode(errors="replace"))

    def _damage_conversations(self) -> Iterator[DamagedConversation]:
        """The damage to stored conversations that is not exempt, or to those of the examples if none is stored."""
        samples = [sample for sample in self.probed_answers if sample.messages]
        if not samples:
            samples = [sample for sample in self.samples.examples if sample.messages]
        random = self._random_for(conversation_checks.ROLE)
        for sample in samples:
            for damaged in ConversationMutator(sample, self.writes, random).damage():
                if not self.exemptions.covers(damaged.place.path):
                    yield damaged

    def _try_rewrites(self) -> RewriteResult:
        checks = [check for check in self.program.checks if not self.reads[check.name].sees_wording]
        if not checks:
            return RewriteResult(0, [])
        failing = choose_samples(self.samples.failing, self._random_for("failing"))
        return try_rewrites(self.program.only(checks), self.probed + failing)

    def _try_respellings(self, targets: Targets) -> Iterator[FlippedCheck]:
        for field, places in targets.places.items():
            flips = try_respellings(self.program, field, places[:: len(places) // _MAX_RESPELLED + 1])
            yield from self._flipped_checks(flips, self._shown_path(field.pattern))

    def _flipped_checks(self, flips: Iterable[Flip], path: str = "") -> Iterator[FlippedCheck]:
        """The flips summed up by check and kind."""
        groups: dict[tuple[str, str], list[Flip]] = {}
        for flip in flips:
            groups.setdefault((flip.check, flip.kind), []).append(flip)
        spans = {check.name: check.node.span for check in self.program.checks}
        for (check, kind), group in sorted(groups.items()):
            flip = min(group, key=lambda flip: self._showing_order(flip.sample))
            change = self._change(kind, len(group), flip.sample, path=path, before=flip.before, after=flip.after)
            file, line = "", 0
            if check in spans:  # the built-in findings, such as that for a cut answer, have no place
                file, line = spans[check].source.path, spans[check].line
            yield FlippedCheck(check, file, line, change, flip.was, flip.now)

    def _blind_spot(self, result: FieldResult, search: bool) -> BlindSpot:
        """The blind spot of a field that has misses. With `search`, a check that closes it is looked for."""
        field = result.field
        misses = sorted(result.misses, key=lambda miss: miss.damage.kind in SHAPE_DAMAGE)
        bad = [BadAnswer(miss.place.sample, miss.row, miss.damage.kind) for miss in misses]
        found = SearchResult(None, None, bad)
        if search:
            found = self._search(field, bad)
        by_kind: dict[str, list[Miss]] = {}
        for miss in misses:
            by_kind.setdefault(miss.damage.kind, []).append(miss)
        path = self._shown_path(field.pattern)
        exempt = ""
        if found.uncaught and path == spell_pattern(field.pattern):
            exempt = f'exempt {path} because "…"'
        return BlindSpot(
            path,
            _role(field),
            tried=result.tried.total(),
            missed=len(misses),
            damage=[self._unnoticed(group, result.tried[kind]) for kind, group in by_kind.items()],
            suggestion=found.suggestion,
            suspicion=found.suspicion,
            uncaught=tuple(dict.fromkeys(answer.kind for answer in found.uncaught)),
            exempt=exempt,
            searched=search,
        )

    def _search(self, field: Field, bad: list[BadAnswer]) -> SearchResult:
        """Look for a check that catches the bad answers."""
        if field.pattern not in conversation_checks.PATTERNS:
            return self._suggester.suggest(field, bad)
        writes = find_writes(list(filter(self._is_shown, self.probed)), self.writes)
        if not writes:
            return SearchResult(None, None, bad)
        return self._suggester.offer(conversation_checks.propose_check(field.pattern, writes), bad)

    def _unnoticed(self, misses: list[Miss], tried: int) -> Unnoticed:
        shown = min(misses, key=lambda miss: self._showing_order(miss.place.sample))
        change = self._change(
            shown.damage.kind,
            len(misses),
            shown.place.sample,
            path=spell_pattern(shown.place.path),
            before=shown.place.value,
            after=shown.damage.value,
            item=shown.damage.item,
        )
        return Unnoticed(change, tried, tuple(sorted({check for miss in misses for check in miss.erred})))

    def _change(self, kind: str, times: int, sample: Sample, **content: Any) -> Change:
        """A Change, which has its `content` only if the answer may be shown."""
        if self._is_shown(sample):
            return Change(kind, times, sample.id, sample.arm, held_out=False, **content)
        return Change(kind, times, sample.id, sample.arm, held_out=True)

    def _coverage(self, result: FieldResult) -> Coverage:
        tried = result.tried.total()
        checks = [check for check, _ in result.noticed_by.most_common()]
        return Coverage(self._shown_path(result.field.pattern), tried, tried - len(result.misses), checks)

    def _warnings(self, results: list[FieldResult], left_out: int) -> Iterator[Diagnostic]:
        yield from self.exemptions.warn_of_unused(list(map(spell_pattern, self.shown_fields)))
        if undecided := [result for result in results if result.undecided.keys() - result.tried.keys()]:
            paths = ", ".join(self._shown_path(result.field.pattern) for result in undecided[:5])
            hint = "it was done only to examples that lack what a check needs; complete one, or store a clean answer"
            yield Diagnostic(f"some damage to {paths} could not be judged", hint)
        if not any(result.tried for result in results):
            yield Diagnostic("nothing was damaged, as all of it is exempt", "exempt only what no check can judge")
        if not self.samples.clean:
            yield Diagnostic("no stored answer is clean, so only examples were damaged", "real answers reach further")
        if left_out:
            total = plural(len(results) + left_out, "path")
            message = f"the probe reached its limit after the commonest {len(results)} of {total}"
            yield Diagnostic(message, "probe smaller answers, or fewer kinds at a time, with --only or --answers")

    def _is_shown(self, sample: Sample) -> bool:
        return self.reveal or not sample.held_out

    def _showing_order(self, sample: Sample) -> tuple[bool, ...]:
        """A sort key that puts first the stored answers that may be shown and are not known to be wrong."""
        return not self._is_shown(sample), sample.known_wrong, sample.is_example

    def _shown_path(self, pattern: JsonPath) -> str:
        """A pattern as a report shows it. It stops before a key that only held-out answers have."""
        if pattern in conversation_checks.PATTERNS:
            return spell_pattern(pattern)
        length = len(pattern)
        while length > 1 and pattern[:length] not in self.shown_fields:
            length -= 1
        if length == len(pattern):
            return spell_pattern(pattern)
        return f"{spell_pattern(pattern[:length])}.(held out)"

    @cached_property
    def _suggester(self) -> CheckSuggester:
        return CheckSuggester(self.suite, self.samples.clean + self.samples.examples, self.shown_fields, self.reveal)


def _role(field: Field) -> str:
    if field.pattern in conversation_checks.PATTERNS:
        return conversation_checks.ROLE
    return field.role


def _rank(result: FieldResult) -> tuple[int, bool, float, str]:
    """A sort key: by role, with conversations first, then wrong values before wrong shapes, then the most missed."""
    only_shape = all(miss.damage.kind in SHAPE_DAMAGE for miss in result.misses)
    share_missed = len(result.misses) / result.tried.total()
    role_rank = (conversation_checks.ROLE, *ROLES).index(_role(result.field))
    return role_rank, only_shape, -share_missed, spell_pattern(result.field.pattern)
