"""Drafts a suite's first checks from real answers, and keeps those that hold on them.

No answer is known to be bad here, so each candidate comes with made-up examples of what it catches and allows.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any, NamedTuple

from markscheme.conversation.turns import conversation_of
from markscheme.diagnostics import escape_unprintable
from markscheme.model.answer import Answer, Row
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.paths import ANY_INDEX, JsonPath, spell_path, spell_pattern
from markscheme.suggest.candidate import (
    TYPE_NAMES,
    Candidate,
    compile_candidates,
    examples_hold,
    format_checks,
    format_literal,
    format_wrapped,
    ids_of,
    try_on,
)
from markscheme.suggest.fields import Place, occurs_in
from markscheme.suggest.samples import Sample, is_container

NOT_EMPTY = Candidate(
    "the answer is not empty",
    heads=(),
    conditions=("text is not empty",),
    catches={"output": ""},
    allows={"output": "Any words at all."},
)

KNOWN_TOOLS = "only known tools are called"
"""The name of the check that is drafted for answers that call tools."""

_WHOLE_JSON = "answer.readable and answer.cut is empty"
_ID_NAME = re.compile(r"(?i:(?:^|[_ -])(?:id|sku|code|ref|reference|email)s?)$|[a-z]I[dD]s?$")
_ID_TEXT = re.compile(r"\S*\d{3}\S*")
_MAX_FAILED_SHARE = 0.25
_MAX_IDS_SHOWN = 5
_MAX_DEPTH = 4
_MAX_FIELDS = 25
_MAX_LABELS = 6
_MAX_LABEL_LENGTH = 30
_MAX_QUOTED = 60


class Draft(NamedTuple):
    """A check that holds on all the answers, or on nearly all."""

    name: str
    source: str
    failed_ids: tuple[str, ...]
    """The ids of the answers that it does not hold on."""

    def format_failed_ids(self) -> str:
        """The first few of `failed_ids`, for a message."""
        shown = escape_unprintable(", ".join(self.failed_ids[:_MAX_IDS_SHOWN]))
        if len(self.failed_ids) > _MAX_IDS_SHOWN:
            shown += ", …"
        return shown

    def format(self) -> str:
        """The text for a check file. A draft that fails some answers is commented out, as they may be wrong."""
        if not self.failed_ids:
            return self.source
        heading = f"# Left out, since it fails on {self.format_failed_ids()}. If those answers are wrong, take it in.\n"
        return heading + indent(self.source, "# ")


def draft_checks(answers: Sequence[Answer], taken_names: Collection[str]) -> list[Draft]:
    """Drafts for these answers. Those that hold on every answer come first."""
    samples = [Sample(answer.id, answer.arm, answer.row, answer.case) for answer in answers]
    drafts = {}
    for candidate in _propose(samples):
        if candidate.name not in taken_names and (draft := _try_candidate(candidate, samples)):
            drafts[draft.name] = draft
    return sorted(drafts.values(), key=lambda draft: bool(draft.failed_ids))


def _try_candidate(candidate: Candidate, samples: list[Sample]) -> Draft | None:
    program = compile_candidates([candidate])  # None if the language cannot spell one of its keys or values
    if not (program and examples_hold(program)):
        return None
    failed = try_on(program, samples).failed
    if len(failed) > _MAX_FAILED_SHARE * len(samples):
        return None
    return Draft(candidate.name, format_checks([candidate]), ids_of(failed))


def _propose(samples: list[Sample]) -> Iterator[Candidate]:
    # Examples quote their answers, so held-out ones only test the drafts.
    shown = [sample for sample in samples if not sample.held_out]
    if tools := _tools_called(sample.row for sample in shown):
        yield from _propose_for_calls(tools)
    structured = [sample for sample in shown if is_container(_whole_json(sample))]
    if 2 * len(structured) <= len(shown):
        yield from _propose_for_text(shown)
    elif all(_whole_json(sample) is not None for sample in samples):
        yield from _propose_for_json(structured, guard=())
    else:
        yield from _propose_for_json(structured, guard=(f"when {_WHOLE_JSON}",))


def _whole_json(sample: Sample) -> Any:
    """The answer's JSON value, or None if it is unreadable or cut off."""
    if sample.reading.readable and not sample.reading.cut:
        return sample.reading.value
    return None


def _tools_called(rows: Iterable[Row]) -> list[str]:
    """The names of the tools that these answers' rows call, sorted."""
    names: set[str] = set()
    for row in rows:
        with suppress(UnreadableMessage):  # a check that reads the calls reports it
            names.update(call.name for call in conversation_of(row).calls if call.name)
    return sorted(names)


def _propose_for_calls(tools: list[str]) -> Iterator[Candidate]:
    yield Candidate(
        KNOWN_TOOLS,
        heads=("for call in calls",),
        conditions=(f"call.name in {format_wrapped(tools)}",),
        grade="risky",
        catches={"output": "", "tool_calls": [{"name": "?", "arguments": {}}]},
        allows={"output": "", "tool_calls": [{"name": tools[0], "arguments": {}}]},
    )


def _propose_for_text(samples: list[Sample]) -> Iterator[Candidate]:
    yield NOT_EMPTY
    if not samples:
        return
    expected = samples[0].case_parts.get("expected")
    if type(expected) in (str, int, float):
        yield Candidate(
            "the answer holds the expected one",
            heads=(),
            conditions=("expected appears in text",),
            grade="risky",
            catches={"expected": expected, "output": "?"},
            allows={"expected": expected, "output": f"It is {expected}."},
        )


def _propose_for_json(samples: list[Sample], guard: tuple[str, ...]) -> Iterator[Candidate]:
    """Candidates for the whole answer and its fields. `guard` keeps the latter off answers that are not whole JSON."""
    output_type = type(samples[0].reading.value)
    yield Candidate(
        f"the answer is a whole JSON {TYPE_NAMES[output_type]}",
        heads=(),
        conditions=(f"{_WHOLE_JSON} and output is {TYPE_NAMES[output_type]}",),
        catches={"output": "No."},
        allows={"output": output_type()},
    )
    places: dict[JsonPath, list[Place]] = {}
    for sample in samples:
        for pattern, value in _walk_patterns(sample.reading.value):
            places.setdefault(pattern, []).append(Place(sample, pattern, value))
    patterns = [pattern for pattern in places if pattern]
    for pattern in patterns[:_MAX_FIELDS]:
        if target := _find_target(pattern, places, guard):
            yield from _propose_type(target)
            yield from _propose_labels(target)
            yield from _propose_id_from_input(target)
            yield from _propose_as_expected(target)


class _Target(NamedTuple):
    """A field of the output, and how a check reaches it."""

    pattern: JsonPath
    """Its steps below `output`."""
    places: list[Place]
    """Those that are not null."""
    heads: tuple[str, ...]
    expression: str

    @property
    def values(self) -> list[Any]:
        return [place.value for place in self.places]

    def candidate(self, claim: str, grade: str, test: str, bad: Any, good: Any, **case: Any) -> Candidate:
        """A check that the field passes `test`, with examples in which it is `bad` and `good`."""
        subject = spell_pattern(("output", *self.pattern)).removeprefix("output.").replace("[*]", "[]")
        return Candidate(
            f"{subject} {claim}",
            self.heads,
            (f"{self.expression} {test}",),
            grade,
            catches={**case, "output": _nest_at(self.pattern, bad)},
            allows={**case, "output": _nest_at(self.pattern, good)},
        )


def _find_target(pattern: JsonPath, places: dict[JsonPath, list[Place]], guard: tuple[str, ...]) -> _Target | None:
    """The field at a pattern, with a `when` for each step that is missing or null in some answer."""
    heads = list(guard)
    expression = "output"
    for depth, step in enumerate(pattern, 1):
        present = places[pattern[:depth]]
        if step == ANY_INDEX:
            heads.append(f"for item in {expression}")
            expression = "item"
        else:
            expression = spell_path((step,), expression)
            parents = [place for place in places[pattern[: depth - 1]] if type(place.value) is dict]
            if len(present) < len(parents):
                heads.append(f"when {expression} is not missing")
        if any(place.value is None for place in present):
            heads.append(f"when {expression} is not null")
    not_null = [place for place in places[pattern] if place.value is not None]
    if not not_null:
        return None
    return _Target(pattern, not_null, tuple(heads), expression)


def _propose_type(target: _Target) -> Iterator[Candidate]:
    """The field has its commonest type."""
    values = target.values
    names = [TYPE_NAMES[type(value)] for value in values]
    name = max(dict.fromkeys(names), key=names.count)
    good = values[names.index(name)]
    if name != "string":
        if is_container(good):
            good = type(good)()
        article = "an" if name == "object" else "a"
        yield target.candidate(f"is {article} {name}", "missed", f"is {name}", "?", good)
    elif all(str(value).strip() for value in values):
        test = f"is string and {target.expression} is not empty"
        yield target.candidate("has some text", "missed", test, "", good[:_MAX_QUOTED])
    else:
        yield target.candidate("is a string", "missed", "is string", 0, good[:_MAX_QUOTED])


def _propose_labels(target: _Target) -> Iterator[Candidate]:
    """The field is one of the few short strings that were seen."""
    values = target.values
    if not all(type(value) is str and len(value) <= _MAX_LABEL_LENGTH for value in values):
        return
    if any(map(_ID_TEXT.search, values)):
        return
    labels = sorted(set(values))
    # Answers to one input agree with each other, and show nothing about the range of labels.
    observations = len({repr(place.sample.case_parts.get("input")) for place in target.places})
    if observations == 1:
        observations = len(values)
    if 2 <= len(labels) <= min(_MAX_LABELS, observations // 2):
        yield target.candidate("is a known label", "missed", f"in {format_literal(labels)}", "?", labels[0])


def _propose_id_from_input(target: _Target) -> Iterator[Candidate]:
    """The field is an id that is copied from a text in the input."""
    places = [place for place in target.places if type(place.value) in (str, int)]
    name = next((step for step in reversed(target.pattern) if type(step) is str), "")
    look_like_ids = all(type(place.value) is str and _ID_TEXT.fullmatch(place.value) for place in places)
    if not (_ID_NAME.search(name) or look_like_ids):
        return
    copies: dict[JsonPath, list[tuple[Any, str]]] = {}
    for place in places:
        for path, text in _walk_patterns(place.sample.case_parts.get("input")):
            if type(text) is str and ANY_INDEX not in path and occurs_in(place.value, text):
                copies.setdefault(path, []).append((place.value, text))
    if not copies:
        return
    source = max(copies, key=lambda path: len(copies[path]))
    good, text = copies[source][0]
    test = f"appears in {spell_path(source, 'input')}"
    example_input = _nest_at(source, _excerpt(text, good))
    found = target.candidate("comes from the input", "fatal", test, _make_wrong(good), good, input=example_input)
    yield found._replace(because="a wrong id has the right shape, and names something else")


def _propose_as_expected(target: _Target) -> Iterator[Candidate]:
    """The field equals the one at the same path in `expected`."""
    pattern, first = target.pattern, target.places[0]
    good = first.value
    expected = dict(_walk_patterns(first.sample.case_parts.get("expected")))
    if is_container(good) or ANY_INDEX in pattern or pattern not in expected:
        return
    wanted = spell_path(pattern, "expected")
    example_key = _nest_at(pattern, good)
    if type(expected[pattern]) is str and type(good) is not str:  # a table's cells are text
        wanted = f'(lower({wanted}) == "true")' if type(good) is bool else f"number({wanted})"
        example_key = _nest_at(pattern, format_literal(good))
    # Leaving out a field that the key has is a wrong answer too, so no `when` may excuse it.
    guard = tuple(head for head in target.heads if _WHOLE_JSON in head)
    if guard != target.heads:
        target = target._replace(heads=guard, expression=f"({target.expression} ?? null)")
        wanted = f"({wanted} ?? null)"
    yield target.candidate("is as expected", "risky", f"== {wanted}", _make_wrong(good), good, expected=example_key)


def _walk_patterns(value: Any, pattern: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """The values inside `value` with their patterns, in written order. It enters no list inside a list."""
    yield pattern, value
    if type(value) is dict and len(pattern) < _MAX_DEPTH:
        for key, item in value.items():
            yield from _walk_patterns(item, (*pattern, key))
    elif type(value) is list and ANY_INDEX not in pattern:
        for item in value:
            yield from _walk_patterns(item, (*pattern, ANY_INDEX))


def _nest_at(pattern: JsonPath, value: Any) -> Any:
    """The smallest JSON value that has `value` at a pattern."""
    for step in reversed(pattern):
        value = [value] if step == ANY_INDEX else {step: value}
    return value


def _excerpt(text: str, value: str | int) -> str:
    """A few whole words of `text` around `value`."""
    margin = f".{{0,{_MAX_QUOTED // 2}}}"
    found = re.search(rf"(?<!\S){margin}{re.escape(str(value))}{margin}(?!\S)", text)
    if found and occurs_in(value, found[0]):
        return found[0]
    return f"About {value}."


def _make_wrong(value: Any) -> Any:
    """Another value of the same type."""
    if type(value) is bool:
        return not value
    if type(value) is not str:
        return value + 1
    if not re.search(r"\d", value):
        return "?"
    return re.sub(r"\d(?=\D*$)", lambda digit: str(9 - int(digit[0])), value)
