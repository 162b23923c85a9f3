"""The answers in the data of the HTML page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from markscheme.conversation.messages import is_conversation, user_text
from markscheme.conversation.turns import conversation_of, messages_of
from markscheme.model.answer import AnswerKey, Gap, Row, input_of, nest, refusal_of
from markscheme.model.conversation import Call, UnreadableMessage
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.measures import label
from markscheme.model.paths import JsonPath, spell_path
from markscheme.model.report import Graded, Report
from markscheme.report import answer_view, wording
from markscheme.report.highlights import split_answer
from markscheme.report.terminal import clip, printable_lines
from markscheme.suite.cases import group_name

_MAX_TEXT_LENGTH = 50_000
_MAX_FIELD_DEPTH = 6


class TextTable:
    """The page's texts, each held once and named by its index, since inputs and keys recur in every arm."""

    def __init__(self) -> None:
        self.entries: list[str] = []
        self._indexes: dict[str, int] = {}

    def add(self, text: str | None) -> int | None:
        """The index of `text`, which is added if it is new. None stays None."""
        if text is None:
            return None
        if text not in self._indexes:
            self._indexes[text] = len(self.entries)
            self.entries.append(printable_lines(_shorten(text)))
        return self._indexes[text]

    def add_each(self, *texts: str) -> list[int | None]:
        """The index of each text."""
        return [self.add(text) for text in texts]


def _shorten(text: str) -> str:
    if len(text) <= _MAX_TEXT_LENGTH:
        return text
    half, left_out = _MAX_TEXT_LENGTH // 2, len(text) - _MAX_TEXT_LENGTH
    return f"{text[:half]}\n… {left_out:,} characters left out; `grade show` has them …\n{text[-half:]}"


def answers_data(report: Report, texts: TextTable) -> list[dict[str, Any]]:
    """The graded answers in the report's order, and then the missing ones. What is empty is left out."""
    stale_reasons = {gap.key: gap.reason for gap in report.stale}
    new = report.changes.new_set if report.changes else frozenset()
    fixed = _fixed_by_answer(report)
    answers = [
        {
            **_graded_data(graded, new, texts),
            "stale": texts.add(stale_reasons.get(graded.key)),
            "fixed": [_finding_data(finding, texts) for finding in fixed.get(graded.key, ())],
        }
        for graded in report.graded
    ]
    answers += [_gap_data(gap, report.unanswered_cases.get(gap.key, {}), texts) for gap in report.unanswered]
    return [{name: value for name, value in answer.items() if value not in (None, [])} for answer in answers]


def _fixed_by_answer(report: Report) -> dict[AnswerKey, list[Finding]]:
    """Each fixed finding, under today's answer of the same repeat, or else another by that arm to that case."""
    if not report.changes:
        return {}
    keys = {graded.key for graded in report.graded}
    any_repeat = {(graded.id, graded.arm): graded.key for graded in report.graded}
    fixed = defaultdict(list)
    for finding in report.changes.fixed.findings:
        key = (finding.id, finding.arm, finding.repeat)
        if key not in keys:
            key = any_repeat.get((finding.id, finding.arm), key)
        fixed[key].append(finding)
    return fixed


def _name_data(answer: Graded | Gap, case: Row, texts: TextTable) -> dict[str, Any]:
    return {
        "id": texts.add(answer.id),
        "arm": texts.add(answer.arm),
        "repeat": answer.repeat or None,
        "group": texts.add(group_name(case.get("group")) or None),
    }


def _gap_data(gap: Gap, case: Row | None, texts: TextTable) -> dict[str, Any]:
    """A missing answer. Its `case` is None when that is held out."""
    data = {**_name_data(gap, case or {}, texts), "unanswered": texts.add(gap.reason)}
    if case is None:
        return {**data, "heldOut": True}
    is_failed_row = "error" in case  # with no cases file
    return {**data, **_case_data(input_of(case, is_answer=is_failed_row), case, texts)}


def _graded_data(graded: Graded, new: Collection[Finding], texts: TextTable) -> dict[str, Any]:
    items = wording.errors_and_findings(graded.judgement)
    facts = (*answer_view.reading_notes(graded), *answer_view.call_facts(graded))
    data = {
        **_name_data(graded, graded.case, texts),
        "facts": texts.add_each(*facts),
        "findings": [_finding_data(item, texts, item in new) for item in items],
        "outcomes": [texts.add_each(*pair) for pair in graded.judgement.outcomes.items()],
    }
    if graded.held_out:
        return {**data, "heldOut": True}
    return {**data, **_content_data(graded, texts)}


def _finding_data(item: Finding | SuiteError, texts: TextTable, is_new: bool = False) -> dict[str, Any]:
    data = {
        "grade": wording.grade_of(item),
        "check": texts.add(item.check),
        "place": texts.add(item.place),
        "because": texts.add(wording.because_of(item)),
        "condition": texts.add(wording.condition_of(item)),
        "lines": texts.add_each(item.message, *wording.details_of(item)),
    }
    if is_new:
        return {**data, "isNew": True}
    return data


# What a held-out answer does not show


def _content_data(graded: Graded, texts: TextTable) -> dict[str, Any]:
    case_input = input_of(graded.case, is_answer=graded.case is graded.row)
    extras = answer_view.extra_sections(graded)
    if steps := answer_view.named_steps(graded.row):
        del extras["steps"]
    if refusal := refusal_of(graded.row):
        extras["refusal"] = refusal
    try:
        messages = messages_of(graded.row)
        conversation = _conversation_data(graded, messages is not None, texts)
    except UnreadableMessage:
        messages, conversation = None, {}
    if conversation:
        extras.pop("tool calls", None)
    if messages is not None:
        case_input = _without_conversation(case_input, messages)
    # The page counts suite errors among the findings, and they come first.
    first = len(graded.judgement.errors)
    pieces = [
        [texts.add(piece.text), piece.mark, [first + index for index in piece.findings]]
        for piece in split_answer(graded)
    ]
    measured = dict.fromkeys(
        (name, label(item.by), label(item.value)) for name, items in graded.measured.items() for item in items
    )
    return {
        **_case_data(case_input, graded.case, texts),
        **conversation,
        "pieces": pieces,
        "extras": [texts.add_each(*pair) for pair in extras.items()],
        "steps": [_step_data(step, texts) for step in steps],
        "measured": [texts.add_each(*labels) for labels in measured],
    }


def _step_data(step: answer_view.Step, texts: TextTable) -> dict[str, Any]:
    title = wording.join_parts(step.name, step.duration, "failed" if step.error else "")
    fields = {name: clip(answer_view.format_value(value), _MAX_TEXT_LENGTH) for name, value in step.fields.items()}
    return {"title": texts.add(title), "fields": [texts.add_each(*pair) for pair in fields.items()]}


def _without_conversation(case_input: Any, messages: list[Row]) -> Any:
    """The input, less what the conversation shows."""
    if type(case_input) is dict:
        return {
            name: value for name, value in case_input.items() if not (name == "messages" and is_conversation(value))
        }
    if case_input == user_text(messages):
        return None
    return case_input


def _case_data(case_input: Any, case: Row, texts: TextTable) -> dict[str, Any]:
    data = {}
    if case_input not in (None, {}):
        data["input"] = [texts.add_each(*pair) for pair in _fields(case_input, type(case_input) is dict)]
    if "expected" in (fields := nest(case)):
        data["key"] = [texts.add_each(*pair) for pair in _fields(fields["expected"])]
    return data


def _fields(value: Any, split: bool = False, path: JsonPath = ()) -> Iterator[tuple[str, str]]:
    """A value as names and texts. A list or an object is taken apart if `split`, or if JSON would hide line breaks."""
    if type(value) in (list, dict) and len(path) < _MAX_FIELD_DEPTH and (split or _has_line_break(value)):
        members = value.items() if type(value) is dict else enumerate(value)
        for name, member in members:
            yield from _fields(member, False, (*path, name))
        return
    text = answer_view.format_value(value)
    if path and type(value) is str and "\n" not in value:
        text = label(value)  # so that "5" does not look like 5
    yield spell_path(path, "").removeprefix("."), text


def _has_line_break(value: Any) -> bool:
    pending = [value]
    while pending:
        value = pending.pop()
        if type(value) is str and "\n" in value:
            return True
        if type(value) is dict:
            pending += value.values()
        elif type(value) is list:
            pending += value
    return False


def _conversation_data(graded: Graded, has_messages: bool, texts: TextTable) -> dict[str, Any]:
    """The turns and calls, and the places in them that each finding is about. A plain answer has only calls."""
    if not (has_messages or graded.row.get("tool_calls")):
        return {}
    conversation = conversation_of(graded.row)
    data: dict[str, Any] = {
        "calls": [_call_data(call, texts) for call in conversation.calls],
        "places": [_places(item) for item in wording.errors_and_findings(graded.judgement)],
    }
    if has_messages:
        data["turns"] = [texts.add_each(turn.role, turn.text, turn.name) for turn in conversation.turns]
    return data


def _call_data(call: Call, texts: TextTable) -> dict[str, Any]:
    return {
        "name": texts.add(call.name),
        "arguments": texts.add(call.arguments),
        "result": texts.add(call.result),
        "failed": call.failed,
        "turn": call.turn,
        "resultTurn": call.result_turn,
    }


def _places(item: Finding | SuiteError) -> Sequence[str]:
    """The turns and calls that a finding is about, such as `calls[1]`. The offending one is first."""
    if isinstance(item, SuiteError):
        return []
    return [path for path in item.paths if path.startswith(("turns[", "calls["))]
