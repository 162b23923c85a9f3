"""A traced run's events to findings and errors with their words."""

from __future__ import annotations

from collections.abc import Sequence

from markscheme.engine.check.criteria import CUT_OFF, UNREADABLE, Criteria, Criterion
from markscheme.engine.explain.display import show, show_around
from markscheme.engine.runtime.context import EvalContext, read_output
from markscheme.engine.runtime.events import ERROR, RawFinding, raw_findings
from markscheme.model.answer import Row, finish_of, raw_of
from markscheme.model.finding import GRADES, RANK, Finding, Judgement, SuiteError
from markscheme.model.paths import spell_path
from markscheme.model.reading import Reading
from markscheme.syntax import nodes as n

_OUTCOMES = (ERROR, *GRADES, "blocked", "pass", "skipped")  # of several for one check, the first stands


def judgement_of(
    subject: EvalContext, criteria: Criteria, checks: Sequence[Criterion], applied: list[bool]
) -> Judgement:
    outcomes = {check.name: "pass" if applied[check.number] else "skipped" for check in checks}
    findings, errors = [], []
    for mark in raw_findings(subject, criteria.fixed_grades):
        about_reading = mark.check in (CUT_OFF, UNREADABLE)
        for event in mark.events:
            outcome = "blocked" if about_reading else mark.grade
            outcomes[event.check.name] = min(outcomes[event.check.name], outcome, key=_OUTCOMES.index)
        if mark.grade == ERROR:
            finding = _finding(mark)
            message = "; ".join((finding.message, *finding.details))
            errors.append(SuiteError(mark.check, message, finding.file, finding.line))
        else:
            findings.append(_reading_finding(mark, subject) if about_reading else _finding(mark))
    findings.sort(key=lambda finding: RANK[finding.grade])
    steps = [step for event in subject.events or () for step in (event.step, *(arm for arm, _ in event.doubts))]
    return Judgement(
        findings, errors, outcomes, subject.reading, [step for step in steps if isinstance(step, n.Branch)]
    )


def _finding(mark: RawFinding) -> Finding:
    check, explanation = mark.events[0].check, mark.events[0].explanation
    assert explanation is not None
    message, condition, details, paths = explanation
    span = check.node.span
    return Finding(
        mark.grade, mark.check, message, span.source.path, span.line, check.because, condition, details, paths
    )


def _stored(subject: EvalContext, name: str) -> list[Row]:
    items = subject.row.get(name)
    return items if type(items) is list and all(type(item) is dict for item in items) else []


def _lost_part(reading: Reading) -> str:
    is_partly_there = reading.cut == [spell_path(reading.open_path or ())]
    return "the rest of " * is_partly_there + ", ".join(reading.cut)


def _cut_part(subject: EvalContext) -> tuple[str, str] | None:
    """The name and text of the tool call or step that the cut fell in."""
    parts = []
    for at, call in enumerate(_stored(subject, "tool_calls")):
        arguments = (call["function"] if type(call.get("function")) is dict else call).get("arguments")
        parts.append((f"answer.tool_calls[{at}].arguments", {"output": arguments, "finish": finish_of(subject.row)}))
    parts += [(f"steps[{at}].output", step) for at, step in enumerate(_stored(subject, "steps"))]
    cut = ((name, row) for name, row in parts if row.get("output") is not None and read_output(row).cut)
    return next(((name, raw_of(row["output"])) for name, row in cut), None)


def _reading_finding(mark: RawFinding, subject: EvalContext) -> Finding:
    reading, raw = subject.read(), subject.raw()
    needed = {event.check.name: event.explanation for event in mark.events}
    if mark.check == UNREADABLE:
        message = f"{reading.problem or 'the answer holds no JSON'}: {show(raw)}"
        details = [f"needed by: {', '.join(needed)}"]
        advice = "ask for JSON in the prompt, or guard the checks with `when answer.readable`"
        if _stored(subject, "tool_calls"):
            message = message if raw.strip() else "the answer is only a tool call, so it has no `output`"
            advice = "read `answer.tool_calls[0].arguments`, or guard the checks with `when answer.readable`"
    else:
        lost = f", losing {_lost_part(reading)}" if reading.readable and reading.cut else ""
        part, text = (None if lost else _cut_part(subject)) or ("the answer", raw)
        message = f"{part} was cut off{lost}: it ends {show_around(text, len(text), len(text))}"
        details = [f"needed by {name}: {why.message}" for name, why in needed.items() if why]
        advice = "raise max_tokens, or ask for a shorter answer"
    deciding = next((event for event in mark.events if event.grade == mark.grade), next(iter(mark.events), None))
    file, line = (deciding.check.node.span.source.path, deciding.check.node.span.line) if deciding else ("", 0)
    return Finding(mark.grade, mark.check, message, file, line, details=(*details, advice), paths=tuple(reading.cut))
