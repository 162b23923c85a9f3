"""Find the answers to probe, and choose a bounded, varied sample of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from random import Random
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, fault, plural
from markscheme.engine.program import Program
from markscheme.grading.holdout import concealed_faults
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.probe.seeds import Seed
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.holdout import HIDDEN, is_held_out
from markscheme.suite.loaded import LoadedSuite

_MAX_SURVEYED = 3000
_MAX_PROBED = 300


class Material(NamedTuple):
    clean: list[Seed]
    """Every clean stored answer."""
    failing: list[Seed]
    examples: list[Seed]
    warnings: list[Diagnostic]


def gather(suite: LoadedSuite, options: GradingOptions, wants_json: bool) -> Material:
    read_diagnostics, material, today = ReadDiagnostics(), Material([], [], [], []), _todays_program(suite)
    for id, arm, _, row, case in each_answer(suite, options, read_diagnostics):
        specimen = Seed(id, arm, row, case, wants_json)
        outcome = specimen.graded(suite.program)
        if outcome.erred:
            raise _suite_error(suite, specimen, options.reveal)
        specimen.known_wrong = bool(today and outcome.clean and specimen.graded(today).findings)
        (material.clean if outcome.clean else material.failing).append(specimen)
    if read_diagnostics.faults:
        raise MarkschemeError(*concealed_faults(suite, read_diagnostics.faults))
    _require_answers(suite, options, material, read_diagnostics)
    material.examples.extend(() if options.selection.ids else _examples(suite, wants_json, material.warnings))
    if not (material.clean or material.examples):
        stored = len(material.failing)
        why = f"none of the {plural(stored, 'answer')} is clean" if stored else "there are no stored answers"
        hint = "store a clean answer, name some with --answers, or give a check an `allows` example"
        raise fault(f"there is nothing to damage: {why}, and no `allows` example passes", hint, suite.label)
    material.warnings.extend([*suite.references.notices, *read_diagnostics.warnings])
    return material


def sample(specimens: Sequence[Seed], random: Random) -> list[Seed]:
    """Some of every shape and group in turn, so that a rare field is probed too."""
    if len(specimens) <= _MAX_PROBED:
        return list(specimens)
    kinds: dict[object, list[int]] = {}
    for at in random.sample(range(len(specimens)), min(len(specimens), _MAX_SURVEYED)):
        kinds.setdefault((specimens[at].patterns, str(specimens[at].case.get("group"))), []).append(at)
    in_turn = (at for at in chain.from_iterable(zip_longest(*kinds.values())) if at is not None)
    return [specimens[at] for at in sorted(islice(in_turn, _MAX_PROBED))]


def _todays_program(suite: LoadedSuite) -> Program | None:
    """Under --as-of, the criteria with all that has been written since."""
    try:
        return LoadedSuite(suite.spec._replace(as_of=None)).program if suite.spec.as_of else None
    except MarkschemeError:
        return None


def _examples(suite: LoadedSuite, wants_json: bool, warnings: list[Diagnostic]) -> Iterator[Seed]:
    program = suite.program
    for check in program.checks:
        for example in check.node.examples:
            if example.catches or check.placed.in_pack:
                continue
            row = program.example_row(example)
            case = suite.case_for(row)
            if program.judge(row, case).outcomes[check.name] == "pass":
                specimen = Seed(example.span.place.rpartition("/")[2], "", row, case, wants_json, is_example=True)
                specimen.held_out = is_held_out(suite, row, case)
                yield specimen
            else:
                message = "this example was left out, as its check does not pass it"
                warnings.append(Diagnostic.at(example.span, message, "`grade prove` says why"))


def _require_answers(
    suite: LoadedSuite, options: GradingOptions, material: Material, read_diagnostics: ReadDiagnostics
) -> None:
    """Answers that were asked for and are not there must not leave the examples to give a green result."""
    arms = {specimen.arm for specimen in (*material.clean, *material.failing)}
    for arm in options.selection.arms:
        if arm not in arms:
            hint = did_you_mean(arm, arms | read_diagnostics.other_arms, "leave out --arm to probe every arm")
            raise fault(f"there are no answers in arm {arm!r}", hint, suite.label)
    ids = {specimen.id for specimen in (*material.clean, *material.failing)}
    for id in options.selection.ids:
        if id not in ids:
            hint = did_you_mean(id, set(suite.cases or ()) - {id}, "check the id")
            raise fault(f"there is no answer with the id {id!r}", hint, suite.label)
    if options.answers and not arms:
        raise fault("there are no answers here", "name a file that holds some", options.answers[0])


def _suite_error(suite: LoadedSuite, specimen: Seed, reveal: bool) -> MarkschemeError:
    hint = "a suite that errs cannot be probed; `grade --rescore` lists every such error"
    faults = [
        Diagnostic(
            f"`{error.check}` errs on {specimen.id}: {HIDDEN if specimen.held_out and not reveal else error.message}",
            hint,
            error.file,
            error.line,
        )
        for error in suite.program.judge(specimen.row, specimen.case).errors
    ]
    return MarkschemeError(*faults or [Diagnostic(f"a check errs on {specimen.id}", hint, suite.label)])
