"""The kinds of assertion that a suite can test, each with its condition in the check language."""

from __future__ import annotations

from typing import Any, NamedTuple

VALUE = "VALUE"
"""Stands for the assertion's value in a condition."""

OBJECTS_IN = "let objects_in(found) = [item for item in (found if found is list else [found]) if item is object]"


class Kind(NamedTuple):
    """A kind of assertion. Its `key` is where a case's `expected` lists its values, and `name` names its check."""

    key: str
    name: str
    condition: str


class Requirement(NamedTuple):
    """An assertion that was carried over. The value is None for a kind that takes none."""

    kind: Kind
    value: Any = None


# promptfoo reads the whole reply, so these read `answer.raw`: `text` leaves out reasoning.
_CONDITIONS = {
    "contains": ("contains the text", "VALUE in answer.raw"),
    "icontains": ("contains the text, ignoring case", "lower(VALUE) in lower(answer.raw)"),
    "contains-all": ("contains all of the texts", "all(part in answer.raw for part in VALUE)"),
    "contains-any": ("contains any of the texts", "any(part in answer.raw for part in VALUE)"),
    "icontains-all": (
        "contains all of the texts, ignoring case",
        "all(lower(part) in lower(answer.raw) for part in VALUE)",
    ),
    "icontains-any": (
        "contains any of the texts, ignoring case",
        "any(lower(part) in lower(answer.raw) for part in VALUE)",
    ),
    "equals": ("equals the text", "answer.raw == VALUE"),
    "equals-json": ("equals the JSON value", "is_json(answer.raw) and json(answer.raw) == VALUE"),
    "starts-with": ("starts with the text", "startswith(answer.raw, VALUE)"),
    "regex": ("matches the regex", "answer.raw matches VALUE"),
    "is-json": ("is JSON", "is_json(answer.raw)"),
    "is-json-schema": ("is JSON of the schema", "is_json(answer.raw) and json(answer.raw) conforms strictly to VALUE"),
    "contains-json": ("contains a JSON object", "any(objects_in(found) is not empty for found in answer.values)"),
    "contains-json-schema": (
        "contains a JSON object of the schema",
        "any(any(item conforms strictly to VALUE for item in objects_in(found)) for found in answer.values)",
    ),
    "levenshtein": ("is close to the text", "distance(answer.raw, VALUE.text) <= VALUE.edits"),
    "word-count": ("is within the word count", "VALUE.min <= len(words(answer.raw)) <= VALUE.max"),
    "min-words": ("is as long as the minimum", "len(words(answer.raw)) >= VALUE"),
    "cost": ("is within the cost", "answer.cost <= VALUE"),
    "latency": ("is within the time limit", "answer.seconds <= VALUE"),
    "finish-reason": ("ends for the reason", '(answer.finish ?? "") in VALUE'),
}
_NEGATED_VERBS = {"is": "is not", "matches": "does not match"}
_NEGATED_OPERATORS = {"contains": (" in ", " not in "), "icontains": (" in ", " not in "), "equals": (" == ", " != ")}


def kind_of(type_name: str, is_negated: bool) -> Kind:
    """The kind for a key of the table above, or for its `not-` form."""
    name, condition = _CONDITIONS[type_name]
    key = type_name.replace("-", "_")
    if not is_negated:
        return Kind(key, name, condition)
    verb, _, rest = name.partition(" ")
    verb = _NEGATED_VERBS.get(verb, f"does not {verb.removesuffix('s')}")
    negated = f"not ({condition})"
    if type_name in _NEGATED_OPERATORS:
        negated = condition.replace(*_NEGATED_OPERATORS[type_name])
    return Kind(f"not_{key}", f"{verb} {rest}", negated)


def scored(members: list[Requirement], weights: list[float], threshold: float) -> Requirement:
    """One requirement that the members which hold have at least `threshold` of the weight."""
    terms = []
    for index, (member, weight) in enumerate(zip(members, weights, strict=True)):
        terms.append(f"({weight} if {member.kind.condition.replace(VALUE, f'{VALUE}[{index}]')} else 0)")
    condition = "\n    + ".join(terms) + f"\n    >= {threshold} * {round(sum(weights), 12)}"
    return Requirement(Kind("score", "reaches the score", condition), [member.value for member in members])
