"""Chooses what to probe: a bounded and varied set of answers, and the places in them that are not exempt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, zip_longest
from random import Random
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural, user_error
from markscheme.engine.program import Program
from markscheme.grading.holdout import concealed_faults
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.model.answer import raw_of
from markscheme.model.paths import JsonPath, spell_pattern
from markscheme.store.join import ReadDiagnostics
from markscheme.suggest.fields import Field, Place
from markscheme.suggest.samples import Sample
from markscheme.suite.holdout import HIDDEN, is_held_out
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax.nodes import Exempt

_MAX_SURVEYED = 3000
_MAX_PROBED = 300
_MAX_FIELDS = 600
_MAX_PLACES = 3000
_MIN_PLACES_PER_FIELD = 5
_MAX_PLACES_PER_FIELD = 150
_MAX_TOTAL_COST = 12_000_000
_LONG_NUMERAL = re.compile(r"(?<![0-9])[0-9]{20}")
_LONG_NUMERAL_SLOWDOWN = 10  # with such an integer, JSON is read and written in Python


class SuiteSamples(NamedTuple):
    """A suite's stored answers, sorted by whether the checks pass them, and its `allows` examples."""

    clean: list[Sample]
    failing: list[Sample]
    examples: list[Sample]
    warnings: list[Diagnostic]


def read_samples(suite: LoadedSuite, options: GradingOptions, wants_json: bool) -> SuiteSamples:
    """Read and grade the answers and examples. Raises MarkschemeError if a check errs or none is clean."""
    read_diagnostics = ReadDiagnostics()
    samples = SuiteSamples([], [], [], [])
    newest_program = _load_newest_program(suite)
    for answer in each_answer(suite, options, read_diagnostics):
        sample = Sample(answer.id, answer.arm, answer.row, answer.case, wants_json)
        results = sample.grade(suite.program)
        if results.erred:
            raise _suite_error(suite, sample, options.reveal)
        if results.clean:
            sample.known_wrong = bool(newest_program and sample.grade(newest_program).findings)
            samples.clean.append(sample)
        else:
            samples.failing.append(sample)
    if read_diagnostics.faults:
        raise MarkschemeError(*concealed_faults(suite, read_diagnostics.faults))
    _verify_selection(suite, options, samples.clean + samples.failing, read_diagnostics)
    if not options.selection.ids:
        samples.examples.extend(_read_examples(suite, wants_json, samples.warnings))
    if not (samples.clean or samples.examples):
        why = "there are no stored answers"
        if samples.failing:
            why = f"none of the {plural(len(samples.failing), 'answer')} is clean"
        hint = "store a clean answer, name some with --answers, or give a check an `allows` example"
        raise user_error(f"there is nothing to damage: {why}, and no `allows` example passes", hint, suite.label)
    samples.warnings.extend([*suite.references.notices, *read_diagnostics.warnings])
    return samples


def _load_newest_program(suite: LoadedSuite) -> Program | None:
    """Under --as-of, the program with all that has been written since, if it loads."""
    if not suite.spec.as_of:
        return None
    try:
        return LoadedSuite(suite.spec._replace(as_of=None)).program
    except MarkschemeError:
        return None


def _read_examples(suite: LoadedSuite, wants_json: bool, warnings: list[Diagnostic]) -> Iterator[Sample]:
    """The suite's own `allows` examples. One that does not hold is left out, and added to `warnings`."""
    program = suite.program
    for check in program.checks:
        for example in check.node.examples:
            if example.catches or check.statement.in_pack:
                continue
            row = program.example_row(example)
            case = suite.case_for(row)
            if program.judge(row, case).outcomes[check.name] == "pass":
                _, _, file_and_line = example.span.place.rpartition("/")
                sample = Sample(file_and_line, "", row, case, wants_json, is_example=True)
                sample.held_out = is_held_out(suite, row, case)
                yield sample
            else:
                message = "this example was left out, as its check does not pass it"
                warnings.append(Diagnostic.at(example.span, message, "`grade prove` says why"))


def _verify_selection(
    suite: LoadedSuite, options: GradingOptions, answers: list[Sample], read_diagnostics: ReadDiagnostics
) -> None:
    """Raise if answers that were asked for are not there. The examples alone might otherwise give a pass."""
    arms = {sample.arm for sample in answers}
    for arm in options.selection.arms:
        if arm not in arms:
            hint = did_you_mean(arm, arms | read_diagnostics.other_arms, "leave out --arm to probe every arm")
            raise user_error(f"there are no answers in arm {arm!r}", hint, suite.label)
    ids = {sample.id for sample in answers}
    for id in options.selection.ids:
        if id not in ids:
            hint = did_you_mean(id, set(suite.cases or ()) - {id}, "check the id")
            raise user_error(f"there is no answer with the id {id!r}", hint, suite.label)
    if options.answers and not answers:
        raise user_error("there are no answers here", "name a file that holds some", options.answers[0])


def _suite_error(suite: LoadedSuite, sample: Sample, reveal: bool) -> MarkschemeError:
    hint = "a suite that errs cannot be probed; `grade --rescore` lists every such error"
    diagnostics = []
    for error in suite.program.judge(sample.row, sample.case).errors:
        message = HIDDEN if sample.held_out and not reveal else error.message
        diagnostics.append(Diagnostic(f"`{error.check}` errs on {sample.id}: {message}", hint, error.file, error.line))
    if not diagnostics:
        diagnostics.append(Diagnostic(f"a check errs on {sample.id}", hint, suite.label))
    return MarkschemeError(*diagnostics)


def choose_samples(samples: Sequence[Sample], random: Random) -> list[Sample]:
    """A bounded number of answers, taken from every shape and group in turn so that a rare field is probed too."""
    if len(samples) <= _MAX_PROBED:
        return list(samples)
    groups: dict[object, list[int]] = {}
    for index in random.sample(range(len(samples)), min(len(samples), _MAX_SURVEYED)):
        sample = samples[index]
        groups.setdefault((sample.patterns, str(sample.case.get("group"))), []).append(index)
    in_turn = (index for index in chain.from_iterable(zip_longest(*groups.values())) if index is not None)
    return [samples[index] for index in sorted(islice(in_turn, _MAX_PROBED))]


class Exemptions:
    """A suite's `exempt` statements. Each covers its path and all below it."""

    def __init__(self, statements: Sequence[Exempt]) -> None:
        self._regexes = {
            statement: re.compile(re.escape(statement.path).replace(r"\[\*\]", r"\[\d+\]") + r"(?:$|[.\[])")
            for statement in statements
        }
        self.used: set[Exempt] = set()

    def covers(self, path: JsonPath) -> bool:
        """Whether a path is exempt. The statements that cover it are added to `used`."""
        matching = [statement for statement, regex in self._regexes.items() if regex.match(spell_pattern(path))]
        self.used.update(matching)
        return bool(matching)

    def warn_of_unused(self, known_paths: Sequence[str]) -> list[Diagnostic]:
        """A warning for each statement that has covered nothing so far."""
        return [
            Diagnostic.at(
                statement.span,
                f"`exempt {statement.path}` matches nothing in the answers that were probed",
                did_you_mean(statement.path, known_paths, "remove it, or write the path as this report does"),
            )
            for statement in self._regexes
            if statement not in self.used
        ]


class Targets(NamedTuple):
    """The places to damage, by field."""

    places: dict[Field, list[Place]]
    left_out: int
    """The number of fields that the limits left out."""


def choose_targets(fields: Iterable[Field], exemptions: Exemptions, random_for: Callable[[str], Random]) -> Targets:
    """Share the limits on work among the fields, commonest first. `random_for` gives the generator for a path."""
    ordered = sorted(fields, key=lambda field: -len(field.places))
    quota = _MAX_PLACES // max(len(ordered), 1)
    quota = min(max(quota, _MIN_PLACES_PER_FIELD), _MAX_PLACES_PER_FIELD)
    costs = {sample: _cost(sample) for sample in {place.sample for field in ordered for place in field.places}}
    targets: dict[Field, list[Place]] = {}
    left_out = 0
    budget = _MAX_TOTAL_COST
    for done, field in enumerate(ordered):
        places = [place for place in field.places if not exemptions.covers(place.path)]
        if not places:
            continue
        if budget <= 0 or len(targets) == _MAX_FIELDS:
            left_out += 1
            continue
        indexes = random_for(spell_pattern(field.pattern)).sample(range(len(places)), min(quota, len(places)))
        share = budget // min(len(ordered) - done, _MAX_FIELDS)
        running_costs = accumulate(costs[places[index].sample] for index in indexes)
        affordable = max(1, sum(cost <= share for cost in running_costs))
        targets[field] = [places[index] for index in sorted(indexes[:affordable])]
        budget -= sum(costs[place.sample] for place in targets[field])
    return Targets(targets, left_out)


def _cost(sample: Sample) -> int:
    """About what it costs to write and grade an answer once, in characters."""
    text = raw_of(sample.row.get("output")) + raw_of(sample.row.get("tool_calls"))
    text += "".join(message["content"] for message in sample.messages or ())
    if _LONG_NUMERAL.search(text):
        return len(text) * _LONG_NUMERAL_SLOWDOWN
    return len(text)
