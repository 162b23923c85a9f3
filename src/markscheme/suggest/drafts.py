"""Draft checks from real answers, and keep those that hold on every one of them and on their own examples."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from textwrap import indent
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, Source, printable
from markscheme.engine.check.criteria import Criteria, DatedStatement
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import read_output
from markscheme.files.references import References
from markscheme.model.answer import Answer, input_of, nest
from markscheme.model.finding import GRADES
from markscheme.suggest.from_answers import WHOLE_JSON, Candidate, Sample, for_json, for_text
from markscheme.suite.cases import is_marked
from markscheme.syntax.formatter import format_source
from markscheme.syntax.parser import parse

_MAX_MISSES = 0.25
_MAX_IDS = 5
_FINE = ("pass", "skipped")


class Draft(NamedTuple):
    name: str
    source: str
    misses: list[str]
    """The ids of the answers that it does not hold on."""

    @property
    def exceptions(self) -> str:
        return printable(", ".join(self.misses[:_MAX_IDS])) + ", …" * (len(self.misses) > _MAX_IDS)

    @property
    def text(self) -> str:
        if not self.misses:
            return self.source
        heading = f"# Left out, since it fails on {self.exceptions}. If those answers are wrong, take it in.\n"
        return heading + indent(self.source, "# ")


def draft(answers: Sequence[Answer], taken: Collection[str]) -> list[Draft]:
    """Those that hold come first. One that nearly holds may have met a real failure, so it is offered as a comment."""
    tried = (_tried(candidate, answers) for candidate in _candidates(answers) if candidate.name not in taken)
    drafts = {found.name: found for found in tried if found}
    return sorted(drafts.values(), key=lambda found: bool(found.misses))


def _candidates(answers: Sequence[Answer]) -> Iterator[Candidate]:
    # Examples quote their answers, so held-out ones only test the drafts.
    shown = [(row, case) for *_, row, case in answers if not is_marked(case, "holdout")]
    samples = [
        Sample(input_of(case, is_answer=case is row), nest(case).get("expected"), _value(row)) for row, case in shown
    ]
    structured = [sample for sample in samples if isinstance(sample.output, dict | list)]
    if 2 * len(structured) > len(samples):
        all_whole = all(_value(answer[3]) is not None for answer in answers)
        yield from for_json(structured, [] if all_whole else [f"when {WHOLE_JSON}"])
    else:
        yield from for_text(samples or [Sample(None, None, None)])


def _value(row: dict[str, object]) -> object:
    reading = read_output(row)
    return reading.value if reading.readable and not reading.cut else None


def _tried(candidate: Candidate, answers: Sequence[Answer]) -> Draft | None:
    try:
        source = Source("draft.checks", format_source(Source("draft.checks", candidate.source)))
        program = Program(Criteria([DatedStatement(parse(source).statements[0], None, False, 0)]), References([]))
        caught, allowed = (program.judge(trace.row, trace.row).outcomes[candidate.name] for trace in program.examples())
    except MarkschemeError:
        return None  # a key or value that the language cannot spell
    if caught not in GRADES or allowed != "pass":
        return None
    flawed = (answer for answer in answers if program.marks(*answer[3:]))
    misses = [id for id, *_, row, case in flawed if program.judge(row, case).outcomes[candidate.name] not in _FINE]
    if len(misses) > _MAX_MISSES * len(answers):
        return None
    return Draft(candidate.name, source.text, list(dict.fromkeys(misses)))
