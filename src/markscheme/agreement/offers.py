"""Finds checks that catch escapes. They are chosen on one part of the labels, and then tried on the rest."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markscheme.agreement.column import LabelColumn
from markscheme.agreement.results import GRAVEST_FIRST, Labelled, Offer, Trial, input_hash
from markscheme.engine.check.reads import find_check_reads
from markscheme.engine.program import Program
from markscheme.model.answer import Answer, AnswerKey
from markscheme.model.finding import GRADES
from markscheme.model.paths import JsonPath
from markscheme.store.labels import CLEAN
from markscheme.suggest.candidate import FILE_NAME, compile_checks, try_on
from markscheme.suggest.fields import ROLES, Field, find_fields
from markscheme.suggest.samples import Sample
from markscheme.suggest.suggester import BadAnswer, CheckSuggester
from markscheme.suite.loaded import LoadedSuite

_SET_ASIDE_ONE_IN = 3
_MAX_OFFERS = 3
_MAX_FIELDS = 25
_MAX_STUDIED = 300
_MAX_ESCAPES_SEARCHED = 100
_CHECK_LINE = re.compile(rf'^(check ".*") (?:{"|".join(GRADES)})$', re.MULTILINE)


class Offered(NamedTuple):
    """What the search for checks found."""

    offers: list[Offer]
    caught: set[AnswerKey]
    """The escapes that the offers catch."""


class _Part(NamedTuple):
    """One part of the labels."""

    clean: list[Sample]
    escapes: dict[Sample, Labelled]

    def caught_by(self, program: Program) -> dict[Sample, Labelled]:
        """The escapes that get a finding."""
        return {sample: each for sample, each in self.escapes.items() if sample.grade(program).findings}

    def trial(self, program: Program) -> Trial:
        """The counts for a program that passes the clean answers."""
        return Trial(len(self.escapes), len(self.caught_by(program)), len(self.clean))


def find_offers(suite: LoadedSuite, labelled: Sequence[Labelled], column: LabelColumn | None) -> Offered:
    """Search for checks that catch escapes and pass every answer that anybody labelled clean."""
    if not any(each.is_escape for each in labelled):
        return Offered([], set())
    chosen_on, set_aside = _split(suite, labelled, column)
    # A check can quote these fields, and no held-out answer is among them.
    fields = find_fields(chosen_on.clean[:: len(chosen_on.clean) // _MAX_STUDIED + 1])
    if offered := _search(suite, fields, chosen_on, set_aside):
        return offered
    # The clean answers are all needed to rule out checks that are too strict. The escapes stay set aside.
    chosen_on = chosen_on._replace(clean=chosen_on.clean + set_aside.clean)
    return _search(suite, fields, chosen_on, set_aside._replace(clean=[])) or Offered([], set())


def _search(suite: LoadedSuite, fields: Mapping[JsonPath, Field], chosen_on: _Part, set_aside: _Part) -> Offered | None:
    """Choose checks on one part, and try them on the other. None if one fails a clean answer there."""
    suggester = CheckSuggester(suite, chosen_on.clean, fields, reveal=True)  # held-out escapes are all set aside
    # Each escape may be wrong in its own way, so each is a kind of its own.
    uncaught = [BadAnswer(sample, sample.row, str(number)) for number, sample in enumerate(chosen_on.escapes)]
    offered = Offered([], set())
    for field in sorted(fields.values(), key=lambda field: ROLES.index(field.role))[:_MAX_FIELDS]:
        if not uncaught or len(offered.offers) == _MAX_OFFERS:
            break
        suggestion = suggester.suggest(field, uncaught[:_MAX_ESCAPES_SEARCHED]).suggestion
        if not suggestion:
            continue
        program = compile_checks(suggestion.text, suite.program, os.path.join(suggester.folder, FILE_NAME))
        if not program or try_on(program, set_aside.clean).failed:
            return None
        escapes = chosen_on.caught_by(program) | set_aside.caught_by(program)
        text = _with_gravest_label(suggestion.text, list(escapes.values()))
        offered.offers.append(Offer(text, chosen_on.trial(program), set_aside.trial(program)))
        offered.caught.update(each.answer.key for each in escapes.values())
        uncaught = [bad for bad in uncaught if bad.sample not in escapes]
    return offered


def _split(suite: LoadedSuite, labelled: Sequence[Labelled], column: LabelColumn | None) -> tuple[_Part, _Part]:
    """The part that checks are chosen on, and the part that is set aside: held-out cases, and a third of the rest."""
    program = suite.program
    wants_json = any(find_check_reads(check.node, program.analysis).reads_json for check in program.checks)
    used = [each for each in labelled if CLEAN in each.words or each.is_escape]
    answers = [Answer(*each.answer.key, each.answer.row, each.answer.case) for each in used]
    if column:
        answers = [column.remove_from(answer) for answer in answers]
    inputs = [input_hash(answer) for answer in answers]

    # Answers to one input are alike, so they stay together. Each part gets its share of the inputs with an escape.
    shown = [(input, each) for input, each in zip(inputs, used, strict=True) if not each.answer.held_out]
    with_escape = {input for input, each in shown if each.is_escape}
    without = {input for input, _ in shown} - with_escape
    inputs_set_aside = {*sorted(with_escape)[1::_SET_ASIDE_ONE_IN], *sorted(without)[1::_SET_ASIDE_ONE_IN]}

    chosen_on, set_aside = _Part([], {}), _Part([], {})
    for each, answer, input in zip(used, answers, inputs, strict=True):
        part = chosen_on
        if each.answer.held_out or input in inputs_set_aside:
            part = set_aside
        sample = Sample(answer.id, answer.arm, answer.row, answer.case, wants_json)
        if CLEAN in each.words:
            part.clean.append(sample)
        else:
            part.escapes[sample] = each
    return chosen_on, set_aside


def _with_gravest_label(text: str, escapes: list[Labelled]) -> str:
    """The checks with the grade that people gave to the gravest escape they catch, if people gave one."""
    grades = [each.label for each in escapes if each.label in GRADES]
    if not grades:
        return text
    return _CHECK_LINE.sub(rf"\1 {min(grades, key=GRAVEST_FIRST.index)}", text)
