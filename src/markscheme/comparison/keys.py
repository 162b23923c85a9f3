"""Find the cases whose answer key may be wrong, or is not the same on every side."""

from __future__ import annotations

from collections.abc import Sequence

from markscheme.comparison.cases import PairedCase, SideCases
from markscheme.engine.criteria import CUT_OFF, UNREADABLE
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import read_output
from markscheme.engine.runtime.events import RawFinding
from markscheme.extraction.read import visible_text
from markscheme.model.answer import Answer
from markscheme.model.json_text import dumps
from markscheme.report.answer_view import format_case, format_value
from markscheme.suite.cases import has_flag


def is_mispaired(sides: Sequence[SideCases], id: str) -> bool:
    """Whether the sides' rows carry different inputs or keys under this id."""
    rows = [answer.row for side in sides for answer in side.answers.get(id, ()) if answer.case is answer.row]
    if all("input" in row for row in rows) and len({dumps([row["input"], row.get("expected")]) for row in rows}) < 2:
        return False  # the usual case, which is quick to tell
    texts = [format_case(row, row) for row in rows]
    inputs = {text.input for text in texts if text.input is not None}
    keys = {text.key for text in texts if text.key is not None}
    return len(inputs) > 1 or len(keys) > 1


def key_is_suspect(program: Program, sides: Sequence[SideCases], case: PairedCase, reveal: bool) -> bool:
    """Whether every side gave the same wrong answer, every time."""
    if len(sides) < 2 or not case.result.always_fails:
        return False
    answers = [answer for side in sides for answer in side.answers[case.id]]
    if any(
        has_flag(answer.case, "rule_decidable") or (has_flag(answer.case, "holdout") and not reveal)
        for answer in answers
    ):
        return False
    findings = [of_answer for side in sides for of_answer in side.findings[case.id]]
    checks = set(map(_content_checks, findings))
    if not all(checks):
        return False
    if len(set(map(_normalised_content, answers))) == 1:
        return True
    if len(checks) > 1:
        return False
    # Answers that differ only where no check objects, say in their reasoning, are the same answer.
    return len({_content_findings(program, *pair) for pair in zip(answers, findings, strict=True)}) == 1


def _content_checks(findings: Sequence[RawFinding]) -> frozenset[str]:
    """The checks that object to what an answer says, and not to its being cut off or unreadable."""
    return frozenset(finding.check for finding in findings if finding.check not in (CUT_OFF, UNREADABLE))


def _content_findings(program: Program, answer: Answer, raw: Sequence[RawFinding]) -> frozenset[tuple[object, ...]]:
    """What those checks say about the answer, in words."""
    checks = _content_checks(raw)
    findings = program.judge(answer.row, answer.case, list(raw)).findings
    return frozenset((each.check, each.message, each.details) for each in findings if each.check in checks)


def _normalised_content(answer: Answer) -> str:
    """An answer and its tool calls, as text in which spacing and the order of keys make no difference."""
    reading = read_output(answer.row)
    content: object
    if reading.readable and type(reading.value) is dict:
        content = reading.value
    else:
        content = " ".join(visible_text(format_value(answer.row.get("output"))).split())
    return dumps([content, answer.row.get("tool_calls")], sort_keys=True)
