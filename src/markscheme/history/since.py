"""`--since`: grade the past and the present, find the cause of each verdict that flipped, and format the result."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, escape_unprintable, plural, user_error
from markscheme.engine.program import Program
from markscheme.engine.runtime.events import ERROR
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.rescore import each_answer, rescore
from markscheme.history.past import PastSuite, load_past, with_unique_keys
from markscheme.model.answer import Answer, Gap, Row, case_of, input_of
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import Report
from markscheme.report import wording
from markscheme.report.json_report import as_json
from markscheme.report.terminal import Style
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.cases import has_flag
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

CLEAN = "clean"
VERDICTS = (ERROR, *GRADES, CLEAN)  # worst first
CAUSES = ("rules", "key", "answer")

_CAUSE_WORDS = {"rules": "the rules", "key": "the answer key", "answer": "the answer"}
_MAX_FLIPS_SHOWN = 40


class Flip(NamedTuple):
    """An answer whose verdict has changed. The fields are those of the JSON report."""

    id: str
    arm: str
    repeat: int
    then: str
    now: str
    causes: Sequence[str]
    check: str
    """With `message`, the finding behind the worse of the two verdicts."""
    message: str


class FlipReport(NamedTuple):
    """The result of `--since`: today's report, and the verdicts that differ from the past."""

    report: Report
    since: str
    past_description: str = ""
    """What the present was compared with. Empty if nothing was compared."""
    flips: Sequence[Flip] = ()
    compared: int = 0
    new: int = 0
    gone: int = 0


class _Inputs(NamedTuple):
    """The three things that decide an answer's verdict, in the order of CAUSES."""

    program: Program
    case: Row
    row: Row

    def verdict(self) -> str:
        """Return the worst grade that the answer gets, or CLEAN."""
        return min(
            (mark.grade for mark in self.program.raw_findings(self.row, self.case)), key=VERDICTS.index, default=CLEAN
        )

    def with_field_of(self, field: str, other: _Inputs) -> _Inputs:
        """Return these inputs with one field taken from `other`."""
        return self._replace(**{field: getattr(other, field)})


def find_flips(spec: SuiteSpec, options: GradingOptions, since: str, progress: Progress | None = None) -> FlipReport:
    """Grade a suite and compare it with its past. If either cannot be graded, the report holds the errors."""
    try:
        for path in filter(None, (*options.answers, spec.cases)):
            if path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))):
                raise user_error(
                    "--since reads its input more than once, so it cannot read a pipe", "save it to a file"
                )
        suite = LoadedSuite(spec)
        report = rescore(suite, options, progress)
        if report.faults:
            return FlipReport(report, since)
        return _with_flips(FlipReport(report, since), suite, options, load_past(suite, options, since))
    except MarkschemeError as error:
        return FlipReport(Report(spec.label, "error", faults=error.diagnostics), since)


def _with_flips(result: FlipReport, suite: LoadedSuite, options: GradingOptions, past: PastSuite) -> FlipReport:
    flips = []
    compared = new = gone = 0
    for key, answer in with_unique_keys(each_answer(suite, options, ReadDiagnostics())):
        old = _with_past_case(answer, past) if past.answers is None else past.answers.get(key)
        if old is None:
            new += 1
            continue
        compared += 1
        then, now = _inputs_of(past.program, old), _inputs_of(suite.program, answer)
        if then.verdict() != now.verdict():
            is_held_out = has_flag(answer.case, "holdout") or has_flag(old.case, "holdout")
            flips.append(_describe_flip(answer, then, now, hide_message=is_held_out and not options.reveal))
    flips.sort(key=lambda flip: (VERDICTS.index(flip.now), -VERDICTS.index(flip.then)))
    if past.answers is not None:
        gone = len(past.answers) - compared
    return result._replace(past_description=past.description, flips=flips, compared=compared, new=new, gone=gone)


def _with_past_case(answer: Answer, past: PastSuite) -> Answer | None:
    """Return today's answer with its case as it was, or None if the case is new."""
    if past.cases is None:
        return answer
    if answer.id not in past.cases:
        return None
    return answer._replace(case=past.cases[answer.id])


def _inputs_of(program: Program, answer: Answer) -> _Inputs:
    case = answer.case
    if case is answer.row:
        # A row that is its own case is taken apart, so that either part can change alone.
        case = {**case_of(answer.row), "input": input_of(answer.row, is_answer=True)}
    return _Inputs(program, case, answer.row)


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


def format_flips(result: FlipReport, style: Style, show_all: bool) -> Iterator[str]:
    """Yield the lines of the text report: the flips, worst first, and then today's summary."""
    report, flips = result.report, result.flips
    verdict = style.paint(wording.VERDICTS[report.verdict], report.verdict)
    if not result.past_description:
        yield f"nothing was compared → {verdict}"
        return
    shown = flips if show_all else flips[:_MAX_FLIPS_SHOWN]
    for flip in shown:
        yield from _flip_lines(flip, len(report.arms) > 1, style)
    if len(shown) < len(flips):
        yield style.paint(f"… and {len(flips) - len(shown):,} more, none worse; --all shows them", "dim")
    if flips:
        yield ""
    parts = [f"{len(flips):,} of {plural(result.compared, 'verdict')} flipped since {result.since}"]
    parts += [f"{count:,} {word}" for count, word in ((result.new, "new"), (result.gone, "gone")) if count]
    yield escape_unprintable(" · ".join(parts))
    yield style.paint(f"then: {result.past_description}", "dim")
    yield from ("", wording.summary(report), f"{wording.gated_counts(report)} → {verdict}")


def _flip_lines(flip: Flip, with_arm: bool, style: Style) -> Iterator[str]:
    then, now = _paint_verdict(flip.then, style), _paint_verdict(flip.now, style)
    name = style.paint(wording.answer_name(Gap(flip.id, flip.arm, flip.repeat), with_arm), "bold")
    yield f"{name} · {then} → {now} · {' and '.join(_CAUSE_WORDS[cause] for cause in flip.causes)} changed"
    yield escape_unprintable(f"  {flip.check}: {flip.message}")


def _paint_verdict(verdict: str, style: Style) -> str:
    if verdict == CLEAN:
        return style.paint(verdict, "ship")
    return style.paint(verdict.upper(), verdict)


def flips_as_json(result: FlipReport) -> dict[str, Any]:
    """Return today's JSON report with the flips added."""
    counts = {"compared": result.compared, "new": result.new, "gone": result.gone}
    return {
        **as_json(result.report),
        "since": {"given": result.since, "then": result.past_description, **counts},
        "flips": [flip._asdict() for flip in result.flips],
    }
