"""Finds checks that pass every good answer and catch bad ones, by trying candidates beside the suite."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from markscheme.engine.program import Program
from markscheme.model.answer import Row
from markscheme.model.paths import ANY_INDEX, JsonPath, spell_pattern
from markscheme.suggest.candidate import (
    FILE_NAME,
    Candidate,
    Trial,
    compile_candidates,
    examples_hold,
    format_checks,
    format_literal,
    format_wrapped,
    ids_of,
    try_on,
)
from markscheme.suggest.conditions import FROM_INPUT, FROM_KEY, Proposer
from markscheme.suggest.fields import AMOUNT, ID, Field
from markscheme.suggest.samples import CALLS, OUTPUT, TEXT, Sample, last_name, write_json
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

_MAX_EXAMPLE_LENGTH = 400
_MAX_GOOD_AT_FIRST = 200
_MAX_BAD_AT_FIRST = 8
_MAX_EXAMPLES_COMPARED = 20
_MAX_SUSPECTS = 5
_MAX_SUSPECT_SHARE = 0.2


class BadAnswer(NamedTuple):
    """An answer that a suggested check should catch."""

    sample: Sample
    row: Row
    """The wrong answer: the sample's own row, or a damaged copy of it."""
    kind: str = ""
    """How it is wrong, if that is known. Each candidate is first tried on a few answers of each kind."""


class Suggestion(NamedTuple):
    """One or more checks to paste."""

    text: str
    catches: int
    """The number of bad answers that they catch."""
    passes: int
    """The number of good stored answers that they pass, or of examples if there are no such answers."""
    flags: tuple[str, ...]
    """The ids of the answers that they fail and that were known to be wrong."""


class Suspicion(NamedTuple):
    """A condition that nearly every good answer meets. The few that do not, `ids`, may be wrong."""

    condition: str
    passes: int
    ids: tuple[str, ...]


class SearchResult(NamedTuple):
    """What the search for a check on one field found."""

    suggestion: Suggestion | None
    suspicion: Suspicion | None
    uncaught: list[BadAnswer]


class CheckSuggester:
    """Suggests checks for a suite that pass all the `good` answers.

    `fields` come from those of the good answers that a report may show, as a suggestion can quote their values.
    Examples may be among the good answers. With `reveal`, a held-out answer may be quoted as an example.
    """

    def __init__(
        self, suite: LoadedSuite, good: Sequence[Sample], fields: Mapping[JsonPath, Field], reveal: bool = False
    ) -> None:
        self.program = suite.program
        self.answers = [sample for sample in good if not sample.is_example]
        self.examples = [sample for sample in good if sample.is_example]
        self.reveal = reveal
        own_files = [file for file in suite.files if not (file.in_pack or file.used)] or suite.files
        self.folder = os.path.dirname(own_files[-1].tree.source.path)
        self.proposer = Proposer(fields, dict(self._tables()))
        places = (place for field in fields.values() for place in field.places)
        self.some_are_prose = any(OUTPUT not in place.sample.parts for place in places)
        statements = (dated.node for dated in self.program.criteria.record)
        self.taken_names = {node.name for node in statements if isinstance(node, n.Check | n.Rule | n.Measure)}

    def suggest(self, field: Field, bad: list[BadAnswer]) -> SearchResult:
        """Search for checks on one field that catch as many of the bad answers as they can."""
        # Choosing on a few answers is quick. Only if that choice fails on the rest is it made again on all.
        pools = [self.answers]
        few = self.answers[:: len(self.answers) // _MAX_GOOD_AT_FIRST + 1]
        if len(few) < len(self.answers):
            pools.insert(0, few)
        for pool in pools:
            chosen, suspicion = self._choose(field, bad, pool)
            checks = [self._combine(field, group) for group in _group_by_heads(chosen)]
            program = self._compile(checks)
            if not program:
                break
            # The checks are tried once more as they will be pasted.
            trial = self._try(program, field.pattern, self.answers)
            if trial.failed:
                self.taken_names -= {check.name for check in checks}
                continue
            uncaught = [answer for answer in bad if not _catches(program, answer)]
            checks = [self._with_example(check, field, bad) for check in checks]
            text = format_checks(checks, wrap_examples=True).rstrip("\n")
            suggestion = Suggestion(text, len(bad) - len(uncaught), trial.passed, ids_of(trial.flagged))
            return SearchResult(suggestion, suspicion if uncaught else None, uncaught)
        return SearchResult(None, suspicion, bad)

    def offer(self, candidate: Candidate, bad: list[BadAnswer]) -> SearchResult:
        """Try one finished check. It is suggested if it passes the good answers and catches a bad one."""
        names = (candidate.name + ", again" * times for times in count())
        check = candidate._replace(name=next(name for name in names if name not in self.taken_names))
        program = self._compile([check])
        if not program:
            return SearchResult(None, None, bad)
        trial = try_on(program, self.answers)
        if trial.failed:
            suspicion = Suspicion(" and ".join(check.conditions), trial.passed, ids_of(trial.failed))
            return SearchResult(None, suspicion, bad)
        uncaught = [answer for answer in bad if not _catches(program, answer)]
        if len(uncaught) == len(bad):
            return SearchResult(None, None, bad)
        self.taken_names.add(check.name)
        text = format_checks([check], wrap_examples=True).rstrip("\n")
        passed = trial.passed or len(self.examples)
        return SearchResult(Suggestion(text, len(bad) - len(uncaught), passed, ids_of(trial.flagged)), None, uncaught)

    def _choose(
        self, field: Field, uncaught: list[BadAnswer], pool: list[Sample]
    ) -> tuple[list[Candidate], Suspicion | None]:
        """In order of strength, each candidate that passes the pool and catches what those before it do not."""
        chosen: list[Candidate] = []
        suspicion = None
        for candidate, program in self._compile_each(field.pattern):
            if not any(_catches(program, answer) for answer in _some_of_each_kind(uncaught)):
                continue
            if not self._try(program, field.pattern, pool).failed:
                chosen.append(candidate)
                uncaught = [answer for answer in uncaught if not _catches(program, answer)]
                if not uncaught:
                    break
            elif not (suspicion or chosen) and candidate.name in (FROM_INPUT, FROM_KEY):
                suspicion = _find_suspicion(field, candidate, self._try(program, field.pattern, self.answers))
        return chosen, suspicion

    def _compile_each(self, pattern: JsonPath) -> Iterator[tuple[Candidate, Program]]:
        """Each candidate for a pattern, with a program that runs it alone."""
        candidates = self.proposer.propose(pattern)
        if pattern[0] == OUTPUT and self.some_are_prose:
            candidates = [found._replace(heads=("when answer.readable", *found.heads)) for found in candidates]
        numbered = [found._replace(name=f"suggested check {index}") for index, found in enumerate(candidates)]
        together = self._compile(numbered)
        for index, candidate in enumerate(candidates):
            if together:
                yield candidate, together.only([together.checks[index]])
            # One may fail to load, as when a `let` of the suite hides a function that it calls.
            elif alone := self._compile([numbered[index]]):
                yield candidate, alone

    def _compile(self, candidates: list[Candidate]) -> Program | None:
        if not candidates:
            return None
        return compile_candidates(candidates, self.program, os.path.join(self.folder, FILE_NAME))

    def _try(self, program: Program, pattern: JsonPath, answers: list[Sample]) -> Trial:
        """Try compiled candidates on good answers, and then on the examples that have the field."""
        trial = try_on(program, answers, _MAX_SUSPECTS)
        if trial.failed and not trial.passed:
            return trial
        passed_examples = 0
        for example in self.examples:
            if pattern not in example.patterns:
                continue
            results = example.grade(program)
            if results.clean:
                passed_examples += 1
            elif not results.erred:  # an error shows only that the example lacks a part of the case
                trial.failed.append(example)
        return trial._replace(passed=trial.passed or passed_examples)

    def _combine(self, field: Field, group: list[Candidate]) -> Candidate:
        """One check with a free name, from candidates that have the same heads."""
        name = next(name for name in _possible_names(field.pattern, group[0]) if name not in self.taken_names)
        self.taken_names.add(name)
        return Candidate(
            name,
            group[0].heads,
            tuple(condition for candidate in group for condition in candidate.conditions),
            grade="fatal" if field.role in (ID, AMOUNT) else "missed",
            because=f"a wrong {spell_pattern(field.pattern)} would otherwise pass",
        )

    def _with_example(self, check: Candidate, field: Field, bad: Sequence[BadAnswer]) -> Candidate:
        """The check with a `catches` example that proves it, if a bad answer is short enough to write out."""
        program = self._compile([check])
        if not program:
            return check
        shown = (answer for answer in bad if self.reveal or not answer.sample.held_out)
        caught = list(islice((answer for answer in shown if _catches(program, answer)), _MAX_EXAMPLES_COMPARED))
        clearest = [answer for answer in caught if answer.kind == caught[0].kind and not answer.sample.known_wrong]
        if not clearest:
            return check
        examples = (_as_example(answer, str(field.pattern[0]), check) for answer in clearest)
        shortest = min(examples, key=lambda example: len(format_wrapped(example)))
        if len(format_wrapped(shortest)) > _MAX_EXAMPLE_LENGTH:
            return check
        proven = check._replace(catches=shortest)
        if (proven_program := self._compile([proven])) and examples_hold(proven_program):
            return proven
        return check

    def _tables(self) -> Iterator[tuple[str, Any]]:
        """The rows of each table that the suite reads, with the expression that reads it."""
        for (kind, path), rows in list(self.program.references.data.items()):
            if kind == "table":
                relative = os.path.relpath(path, self.folder).replace(os.sep, "/")
                yield f"table({format_literal(relative)})", rows


def _catches(program: Program, answer: BadAnswer) -> bool:
    """Whether a bad answer gets a finding. One made from an example that the program errs on does not count."""
    if not answer.sample.grade(program, answer.row).findings:
        return False
    return not (answer.sample.is_example and answer.sample.grade(program).erred)


def _some_of_each_kind(bad: list[BadAnswer]) -> Iterator[BadAnswer]:
    for kind in dict.fromkeys(answer.kind for answer in bad):
        group = [answer for answer in bad if answer.kind == kind]
        yield from group[:: len(group) // _MAX_BAD_AT_FIRST + 1]


def _group_by_heads(candidates: list[Candidate]) -> list[list[Candidate]]:
    groups: dict[tuple[str, ...], list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.heads, []).append(candidate)
    return list(groups.values())


def _possible_names(pattern: JsonPath, candidate: Candidate) -> Iterator[str]:
    """An endless series of names for a check, the shortest first."""
    path = spell_pattern(pattern)
    subject = {CALLS: "what is called", TEXT: "the text"}.get(path, last_name(pattern))
    if pattern[-1] == ANY_INDEX:
        subject = f"each of {subject}"
    yield f"{subject} {candidate.name}"
    yield f"{path} {candidate.name}"
    whole = " ".join([*candidate.heads, *candidate.conditions])
    yield from (whole + ", again" * times for times in count())


def _find_suspicion(field: Field, candidate: Candidate, trial: Trial) -> Suspicion | None:
    """A suspicion, if the candidate fails so few good answers that they may be the ones that are wrong."""
    tried = min(trial.passed + len(trial.failed), len(field.places))
    if len(trial.failed) > _MAX_SUSPECT_SHARE * tried:
        return None
    if list in field.types or any(sample.is_example for sample in trial.failed):
        return None
    return Suspicion(" and ".join(candidate.conditions), trial.passed, ids_of(trial.failed))


def _as_example(answer: BadAnswer, root: str, check: Candidate) -> Row:
    """A bad answer and its case as an example, cut down to what the check reads."""
    source = "\n".join([*check.heads, *check.conditions])
    example = {name: _keep_named(part, source) for name, part in answer.sample.case_parts.items() if name in source}
    example |= example.pop("case", {})
    wrong = Sample("", "", answer.row, answer.row, answer.sample.wants_json).parts.get(root, "")
    if root == CALLS:
        example["tool_calls"] = [{"name": call.get("name"), "arguments": call.get("arguments")} for call in wrong]
    elif root == OUTPUT and type(wrong) is str:
        example[OUTPUT] = write_json(wrong)
    else:
        example[OUTPUT] = _keep_named(wrong, source)
    return example


def _keep_named(value: Any, source: str) -> Any:
    """A value with only the keys that a candidate's source names. An object with no such key is kept whole."""
    if type(value) is list:
        return [_keep_named(item, source) for item in value]
    if type(value) is not dict:
        return value
    named = {key: _keep_named(item, source) for key, item in value.items() if spell_pattern(("", key)) in source}
    return named or value
