"""Find the answers whose worst grade has changed since then, and the cause of each flip."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markscheme.engine.program import Program
from markscheme.engine.runtime.events import ERROR, RawFinding
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import Tally
from markscheme.history.pairing import is_same, separate_case
from markscheme.history.past import PastSuite
from markscheme.model.answer import Answer, AnswerKey, Row
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Flip, Flips
from markscheme.store.own_columns import with_own_columns
from markscheme.suite.cases import has_flag
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax.canonical import canonical

CLEAN = "clean"
VERDICTS = (ERROR, *GRADES, CLEAN)  # worst first
CAUSES = ("rules", "key", "answer")

_MAX_SHOWN = 40


class _Inputs(NamedTuple):
    """The three things that decide an answer's verdict, in the order of CAUSES."""

    program: Program
    case: Row
    row: Row

    def verdict(self) -> str:
        """Return the worst grade that the answer gets, or CLEAN."""
        return _worst(self.program.raw_findings(self.row, self.case))

    def with_field_of(self, field: str, other: _Inputs) -> _Inputs:
        """Return these inputs with one field taken from `other`."""
        return self._replace(**{field: getattr(other, field)})


def find_flips(suite: LoadedSuite, today: Tally, past: PastSuite, options: GradingOptions) -> Flips:
    """Compare each of today's answers with the one of then, graded by the rules and the key of then."""
    if past.rules is None:
        return Flips(added=len(today.answers))
    unpaired = dict(_with_unique_keys([*past.answers, *(past.stand_ins or ())]))
    same_rules = _criteria_of(past.rules) == _criteria_of(suite)
    flips = []
    compared = 0
    for key, answer in _with_unique_keys(today.answers):
        old = _with_past_case(answer, past) if past.stand_ins is None else unpaired.pop(key, None)
        if old is None:
            continue
        compared += 1
        if same_rules and is_same(old.row, answer.row) and is_same(old.case, answer.case):
            continue
        if _worst(past.rules.program.raw_findings(old.row, old.case)) != _worst(today.findings_of(answer)):
            then = _Inputs(past.rules.program, separate_case(old), old.row)
            now = _Inputs(suite.program, separate_case(answer), answer.row)
            is_held_out = has_flag(answer.case, "holdout") or has_flag(old.case, "holdout")
            flips.append(_describe_flip(answer, then, now, hide_message=is_held_out and not options.reveal))
    flips.sort(key=lambda flip: (VERDICTS.index(flip.now), -VERDICTS.index(flip.then)))
    max_shown = None if options.keep is None else _MAX_SHOWN
    return Flips(flips, compared, len(today.answers) - compared, len(unpaired), max_shown)


def _worst(findings: Sequence[RawFinding]) -> str:
    if not findings:
        return CLEAN
    return min((finding.grade for finding in findings), key=VERDICTS.index)


def _criteria_of(suite: LoadedSuite) -> object:
    """Return a value that is equal for two suites only if their checks, tables, schemas and databases are."""
    databases = suite.hashes_by_name(suite.case_databases)
    return [canonical(file.tree) for file in suite.files], repr(list(suite.data.values())), databases


def _with_unique_keys(answers: Iterable[Answer]) -> Iterator[tuple[tuple[AnswerKey, int], Answer]]:
    """Yield each answer with its key, and with how many earlier answers have that key."""
    seen: dict[AnswerKey, int] = {}
    for answer in answers:
        key = answer.key
        earlier = seen.get(key, 0)
        seen[key] = earlier + 1
        yield (key, earlier), answer


def _with_past_case(answer: Answer, past: PastSuite) -> Answer | None:
    """Return today's answer with its case as it was, or None if the case is new."""
    if past.cases is None:
        return answer
    if answer.id not in past.cases:
        return None
    return with_own_columns(answer._replace(case=past.cases[answer.id]))


def _describe_flip(answer: Answer, then: _Inputs, now: _Inputs, hide_message: bool) -> Flip:
    worse = min((then, now), key=lambda inputs: VERDICTS.index(inputs.verdict()))
    judgement = worse.program.judge(worse.row, worse.case, worse.program.raw_findings(worse.row, worse.case))
    items: list[Finding | SuiteError] = [*judgement.errors, *judgement.findings]
    check = message = ""
    if items:
        check, message = items[0].check, items[0].message
    if hide_message:
        message = HIDDEN
    causes = _find_causes(then, now)
    return Flip(answer.id, answer.arm, answer.repeat, then.verdict(), now.verdict(), causes, check, message)


def _find_causes(then: _Inputs, now: _Inputs) -> list[str]:
    """Return the changes that flip the verdict alone, or else those without which it would not have flipped."""
    before, after = then.verdict(), now.verdict()
    fields = dict(zip(CAUSES, _Inputs._fields, strict=True))
    alone = {cause: then.with_field_of(field, now).verdict() for cause, field in fields.items()}
    enough = [cause for cause in CAUSES if alone[cause] == after]
    needed = [cause for cause, field in fields.items() if now.with_field_of(field, then).verdict() != after]
    return enough or needed or [cause for cause in CAUSES if alone[cause] != before] or list(CAUSES)
