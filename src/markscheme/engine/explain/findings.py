"""Turns the events of a traced run into findings and errors with their words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markscheme.engine.criteria import CUT_OFF, UNREADABLE, Criteria, Criterion
from markscheme.engine.explain.display import show, show_around
from markscheme.engine.runtime.context import EvalContext, read_output
from markscheme.engine.runtime.events import ERROR, RawFinding, collect_findings
from markscheme.model.answer import Row, finish_of, raw_of, reading_finish
from markscheme.model.finding import GRADES, RANK, Finding, Judgement, SuiteError
from markscheme.model.paths import spell_path
from markscheme.model.reading import Reading
from markscheme.syntax import nodes as n

# When a check has several outcomes, as in a loop, the one that is first here counts.
_OUTCOMES = (ERROR, *GRADES, "blocked", "pass", "skipped")

_CUT_HINTS = {
    "content_filter": "the provider's content filter stopped it",
    "refusal": "the provider stopped it with a refusal",
    "error": "the provider broke off; ask again",
}


def build_judgement(
    context: EvalContext, criteria: Criteria, checks: Sequence[Criterion], applied: list[bool]
) -> Judgement:
    """Return the findings, the errors and each check's outcome, for an answer that the traced build has run on."""
    outcomes = {check.name: "pass" if applied[check.number] else "skipped" for check in checks}
    findings, errors = [], []
    for raw in collect_findings(context, criteria.fixed_grades):
        outcome = raw.grade
        if raw.check == CUT_OFF:
            outcome = "blocked"
            findings.append(_explain_cut_off(raw, context))
        elif raw.check == UNREADABLE:
            outcome = "blocked"
            findings.append(_explain_unreadable(raw, context))
        elif raw.grade == ERROR:
            finding = _make_finding(raw)
            message = "; ".join((finding.message, *finding.details))
            errors.append(SuiteError(raw.check, message, finding.file, finding.line))
        else:
            findings.append(_make_finding(raw))
        for event in raw.events:
            outcomes[event.check.name] = min(outcomes[event.check.name], outcome, key=_OUTCOMES.index)
    findings.sort(key=lambda finding: RANK[finding.grade])
    return Judgement(findings, errors, outcomes, context.reading, list(_find_reached_branches(context)))


def _find_reached_branches(context: EvalContext) -> Iterator[n.Branch]:
    """Yield the branches that held, or may have."""
    for event in context.events or ():
        if isinstance(event.clause, n.Branch):
            yield event.clause
        for undecided in event.undecided:
            yield undecided.branch


def _make_finding(raw: RawFinding) -> Finding:
    (event,) = raw.events
    assert event.explanation is not None
    message, condition, details, paths = event.explanation
    span = event.check.node.span
    return Finding(
        raw.grade, raw.check, message, span.source.path, span.line, event.check.because, condition, details, paths
    )


def _explain_unreadable(raw: RawFinding, context: EvalContext) -> Finding:
    text = context.raw()
    message = f"{context.read().problem or 'the answer holds no JSON'}: {show(text)}"
    advice = "ask for JSON in the prompt, or guard the checks with `when answer.readable`"
    if _stored_objects(context, "tool_calls"):
        advice = "read `answer.tool_calls[0].arguments`, or guard the checks with `when answer.readable`"
        if not text.strip():
            message = "the answer is only a tool call, so it has no `output`"
    blocked_checks = dict.fromkeys(event.check.name for event in raw.events)
    return _make_reading_finding(raw, context, message, (f"needed by: {', '.join(blocked_checks)}", advice))


def _explain_cut_off(raw: RawFinding, context: EvalContext) -> Finding:
    reading, text = context.read(), context.raw()
    if reading.readable and reading.cut:
        problem = f"the answer was cut off, losing {_describe_lost_part(reading)}"
    elif cut_part := _find_cut_part(context):
        name, text = cut_part
        problem = f"{name} was cut off"
    else:
        problem = "the answer was cut off"
    message = f"{problem}: it ends {show_around(text, len(text), len(text))}"
    explanations = {event.check.name: event.explanation for event in raw.events}
    details = [f"needed by {name}: {why.message}" for name, why in explanations.items() if why]
    hint = _CUT_HINTS.get(finish_of(context.row) or "", "raise max_tokens, or ask for a shorter answer")
    return _make_reading_finding(raw, context, message, (*details, hint))


def _make_reading_finding(raw: RawFinding, context: EvalContext, message: str, details: tuple[str, ...]) -> Finding:
    """Return the finding for a cut or unreadable answer, placed at the check that gave it its grade."""
    file, line = "", 0
    if raw.events:
        deciding = next((event for event in raw.events if event.grade == raw.grade), raw.events[0])
        span = deciding.check.node.span
        file, line = span.source.path, span.line
    return Finding(raw.grade, raw.check, message, file, line, details=details, paths=tuple(context.read().cut))


def _describe_lost_part(reading: Reading) -> str:
    lost = ", ".join(reading.cut)
    if reading.cut == [spell_path(reading.open_path or ())]:
        return f"the rest of {lost}"
    return lost


def _find_cut_part(context: EvalContext) -> tuple[str, str] | None:
    """Return the name and the text of the tool call or step that the cut fell in."""
    from markscheme.conversation.parts import ARGUMENT_KEYS, first_given

    parts: dict[str, Row] = {}
    for index, call in enumerate(_stored_objects(context, "tool_calls")):
        function = call["function"] if type(call.get("function")) is dict else call
        row = {"output": first_given(function, *ARGUMENT_KEYS), "finish": reading_finish(context.row)}
        parts[f"answer.tool_calls[{index}].arguments"] = row
    for index, step in enumerate(_stored_objects(context, "steps")):
        parts[f"steps[{index}].output"] = step
    for name, row in parts.items():
        if row.get("output") is not None and read_output(row).cut:
            return name, raw_of(row["output"])
    return None


def _stored_objects(context: EvalContext, name: str) -> list[Row]:
    """Return a field of the stored answer if it is a list of objects, or else an empty list."""
    items = context.row.get(name)
    if type(items) is list and all(type(item) is dict for item in items):
        return items
    return []
