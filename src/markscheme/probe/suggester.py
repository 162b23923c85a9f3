"""Turn guesses into a check to paste, by compiling them beside the suite and running them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, Source
from markscheme.engine.check.criteria import Criteria, DatedStatement
from markscheme.engine.program import Program
from markscheme.model.paths import ANY_INDEX, JsonPath, spell_pattern
from markscheme.probe.fields import AMOUNT, ID, Field
from markscheme.probe.mutation_runner import Miss, by_kind
from markscheme.probe.paths import CALLS, OUTPUT, TEXT, last_name
from markscheme.probe.results import Suggestion, Suspicion
from markscheme.probe.sampling import Material
from markscheme.probe.seeds import Seed, outcome_of, write_json
from markscheme.suggest.candidates import FROM_INPUT, FROM_KEY, Candidate, Proposer
from markscheme.suggest.printing import check_text, example_text
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n
from markscheme.syntax.formatter import format_source
from markscheme.syntax.parser import parse

_LONGEST_EXAMPLE = 400
_FEW = 200
_MAX_SCREENED = 8
_MAX_EXAMPLES = 20
_MAX_SUSPECTS = 5
_SUSPECTS_SHARE = 0.2


class SuggestedCheck(NamedTuple):
    suggestion: Suggestion | None
    suspicion: Suspicion | None
    left: list[Miss]


class _Vetting(NamedTuple):
    passes: int
    rejected: list[Seed]
    """Clean answers that it fails. It stops counting when they are too many to be the answers' fault."""
    flagged: list[Seed]
    """Answers that it fails, and today's criteria do too."""


class CheckSuggester:
    def __init__(self, suite: LoadedSuite, material: Material, fields: Mapping[JsonPath, Field], reveal: bool) -> None:
        self.suite = suite
        self.material = material
        self.reveal = reveal
        own = [file for file in suite.files if not (file.in_pack or file.used)] or suite.files
        self.folder = os.path.dirname(own[-1].tree.source.path)
        self.proposer = Proposer(fields, dict(self._tables()))
        self.some_are_prose = any(OUTPUT not in place.specimen.parts for f in fields.values() for place in f.places)
        self.names = {placed.node.name for placed in self._record if isinstance(placed.node, n.Check | n.Rule)}

    def remedy(self, field: Field, misses: list[Miss]) -> SuggestedCheck:
        """Choose on a few answers, which is quick, and again on all of them if that choice does not hold."""
        clean = self.material.clean
        few = clean[:: len(clean) // _FEW + 1]
        for pool in [few, clean] if len(few) < len(clean) else [clean]:
            chosen, suspicion = self._choose(field, misses, pool)
            checks = [self._named_check(field, group) for group in _by_heads(chosen)]
            if not (program := self._compile("\n\n".join(checks)) if checks else None):
                break
            # What is offered is the text as it will be pasted, so that is what gets the last word.
            if (vetting := self._vet(program, field.pattern, clean)).rejected:
                self.names -= {check.name for check in program.checks}
                continue
            left = [miss for miss in misses if not _catches(program, miss)]
            text = "\n\n".join(self._with_example(check, misses) for check in checks)
            text = format_source(Source("suggested.checks", text)).rstrip("\n")
            flags = tuple(dict.fromkeys(specimen.id for specimen in vetting.flagged))
            suggestion = Suggestion(text, len(misses) - len(left), vetting.passes, flags)
            return SuggestedCheck(suggestion, suspicion if left else None, left)
        return SuggestedCheck(None, suspicion, misses)

    def _choose(self, field: Field, left: list[Miss], pool: list[Seed]) -> tuple[list[Candidate], Suspicion | None]:
        """In order of strength, each candidate that holds and catches something that those before it do not."""
        chosen: list[Candidate] = []
        suspicion = None
        for candidate, program in self._programs(field.pattern):
            if not any(_catches(program, miss) for miss in _some_of_each_kind(left)):
                continue
            if not self._vet(program, field.pattern, pool).rejected:
                chosen.append(candidate)
                if not (left := [miss for miss in left if not _catches(program, miss)]):
                    break
            elif not (suspicion or chosen) and candidate.claim in (FROM_INPUT, FROM_KEY):
                suspicion = _suspicion(field, candidate, self._vet(program, field.pattern, self.material.clean))
        return chosen, suspicion

    def _programs(self, pattern: JsonPath) -> Iterator[tuple[Candidate, Program]]:
        candidates = self.proposer.candidates(pattern)
        if pattern[0] == OUTPUT and self.some_are_prose:
            candidates = [c._replace(heads=("when answer.readable", *c.heads)) for c in candidates]
        texts = [check_text(f"candidate {at} of the probe", "missed", [c]) for at, c in enumerate(candidates)]
        together = self._compile("\n".join(texts)) if texts else None
        for at, (candidate, text) in enumerate(zip(candidates, texts, strict=True)):
            # One may not load, as when a `let` of the suite hides a function that it calls.
            if program := together.only([together.checks[at]]) if together else self._compile(text):
                yield candidate, program

    def _vet(self, program: Program, pattern: JsonPath, pool: list[Seed]) -> _Vetting:
        passes, rejected, flagged = 0, [], []
        for specimen in pool:
            outcome = specimen.graded(program)
            if outcome.clean:
                passes += 1
            elif not outcome.erred and specimen.known_wrong:
                flagged.append(specimen)
            else:
                rejected.append(specimen)
                if outcome.erred or len(rejected) > _MAX_SUSPECTS:
                    return _Vetting(0, rejected, flagged)
        # An example may lack the field, or the part of the case that the check needs.
        examples = [(e, e.graded(program)) for e in self.material.examples if pattern in e.patterns]
        rejected += [example for example, outcome in examples if outcome.findings and not outcome.erred]
        return _Vetting(passes or sum(outcome.clean for _, outcome in examples), rejected, flagged)

    @property
    def _record(self) -> list[DatedStatement]:
        return self.suite.program.criteria.record

    def _compile(self, text: str) -> Program | None:
        """Just the checks of `text`, loaded as if it were the suite's newest file."""
        program = self.suite.program
        try:
            statements = parse(Source(os.path.join(self.folder, "suggested.checks"), text)).statements
            added = [DatedStatement(node, None, False, len(self._record) + at) for at, node in enumerate(statements)]
            lets = [placed for placed in self._record if isinstance(placed.node, n.Let)]
            return Program(Criteria(lets + added), program.references, program.functions)
        except MarkschemeError:
            return None

    def _named_check(self, field: Field, group: list[Candidate]) -> str:
        subject = {CALLS: "what is called", TEXT: "the text"}.get(
            spell_pattern(field.pattern), last_name(field.pattern)
        )
        base = f"{'each of ' * (field.pattern[-1] == ANY_INDEX)}{subject} {group[0].claim}"
        name = next(name for name in _names(base, spell_pattern(field.pattern), group[0]) if name not in self.names)
        self.names.add(name)
        because = f"a wrong {spell_pattern(field.pattern)} would otherwise pass"
        return check_text(name, "fatal" if field.role in (ID, AMOUNT) else "missed", group, because)

    def _with_example(self, check: str, misses: Sequence[Miss]) -> str:
        """The check with a `catches` line, so that it arrives proven, if some damage is short enough to write out."""
        program = self._compile(check)
        shown = [miss for miss in misses if self.reveal or not miss.place.specimen.held_out]
        caught = list(islice((miss for miss in shown if program and _catches(program, miss)), _MAX_EXAMPLES))
        clearest = [m for m in caught if m.damage.kind == caught[0].damage.kind and not m.place.specimen.known_wrong]
        literal = min((example_text(miss, _conditions_of(check)) for miss in clearest), key=len, default="")
        text = f"{check}\n  catches {literal}"
        if literal and len(literal) <= _LONGEST_EXAMPLE and (proven := self._compile(text)):
            trace = next(proven.examples())
            outcome = outcome_of(proven, trace.row, trace.row)
            if {name for _, name in outcome.findings} == {trace.check} and not outcome.erred:
                return text
        return check

    def _tables(self) -> Iterator[tuple[str, Any]]:
        for (kind, path), rows in list(self.suite.references.data.items()):
            if kind == "table":
                yield f"table({write_json(os.path.relpath(path, self.folder).replace(os.sep, '/'))})", rows


def _names(base: str, path: str, candidate: Candidate) -> Iterator[str]:
    """Ever fuller names, until one is free."""
    yield base
    yield f"{path} {candidate.claim}"
    yield (exact := " ".join([*candidate.heads, candidate.condition]))
    yield from (f"{exact}{', again' * times}" for times in count(1))


def _suspicion(field: Field, candidate: Candidate, vetting: _Vetting) -> Suspicion | None:
    rejected = vetting.rejected
    few = len(rejected) <= _SUSPECTS_SHARE * min(vetting.passes + len(rejected), len(field.places))
    if not few or list in field.types or any(specimen.is_example for specimen in rejected):
        return None
    return Suspicion(candidate.condition, vetting.passes, tuple(dict.fromkeys(specimen.id for specimen in rejected)))


def _conditions_of(check: str) -> str:
    """Less its name and its `because`, whose words say nothing about what an example needs."""
    return check.split("\n", 2)[2]


def _some_of_each_kind(misses: list[Miss]) -> Iterator[Miss]:
    return (miss for group in by_kind(misses).values() for miss in group[:: len(group) // _MAX_SCREENED + 1])


def _catches(program: Program, miss: Miss) -> bool:
    specimen = miss.place.specimen
    return bool(specimen.graded(program, miss.row).findings) and not (
        specimen.is_example and specimen.graded(program).erred
    )


def _by_heads(chosen: list[Candidate]) -> list[list[Candidate]]:
    groups: dict[tuple[str, ...], list[Candidate]] = {}
    for candidate in chosen:
        groups.setdefault(candidate.heads, []).append(candidate)
    return list(groups.values())
