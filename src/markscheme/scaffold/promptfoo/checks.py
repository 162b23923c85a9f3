"""Write the checks for a config's requirements, one for each kind, and the answer keys that they read."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, NamedTuple

from markscheme.model.answer import Row
from markscheme.scaffold.promptfoo.kinds import OBJECTS_IN, VALUE, Kind, Requirement
from markscheme.suggest.candidate import format_wrapped


class Checks(NamedTuple):
    """The statements of a check file, and each case's `expected`."""

    statements: list[str]
    answer_keys: list[Row]


def write_checks(by_case: list[list[Requirement]]) -> Checks:
    """What every case requires is written in its check, and the rest goes in the answer keys."""
    shared: list[Requirement] = []
    for requirement in by_case[0]:
        if not _is_among(requirement, shared) and all(_is_among(requirement, others) for others in by_case):
            shared.append(requirement)
    kinds = _numbered([requirement.kind for requirements in by_case for requirement in requirements])
    answer_keys = []
    for requirements in by_case:
        expected: Row = {}
        for requirement in requirements:
            key = kinds[requirement.kind].key
            if _is_among(requirement, shared):
                continue
            if VALUE in requirement.kind.condition:
                expected.setdefault(key, []).append(requirement.value)
            else:
                expected[key] = True
        answer_keys.append(expected)
    statements = []
    if any("objects_in" in kind.condition for kind in kinds):
        statements.append(OBJECTS_IN)
    for original, kind in kinds.items():
        is_in_keys = any(kind.key in expected for expected in answer_keys)
        if values := [requirement.value for requirement in shared if requirement.kind == original]:
            statements.append(_check_for_all(kind, values, is_in_keys))
        if is_in_keys:
            statements.append(_check_from_key(kind))
    return Checks(statements, answer_keys)


def _is_among(requirement: Requirement, others: list[Requirement]) -> bool:
    # Python's `==` alone would take true for 1.
    return any(other == requirement and repr(other) == repr(requirement) for other in others)


def _numbered(kinds: list[Kind]) -> dict[Kind, Kind]:
    """Each kind with a key and a name of its own. Scores with different members or weights get numbers."""
    seen: Counter[str] = Counter()
    numbered = {}
    for kind in dict.fromkeys(kinds):
        seen[kind.key] += 1
        numbered[kind] = kind
        if (number := seen[kind.key]) > 1:
            numbered[kind] = kind._replace(key=f"{kind.key}_{number}", name=f"{kind.name} {number}")
    return numbered


def _check_for_all(kind: Kind, values: list[Any], has_namesake: bool) -> str:
    name = f"{kind.name} (every case)" if has_namesake else kind.name
    lines = [f'check "{name}" missed']
    for value in values:
        lines.append(f"  require {_with_value(kind.condition, value)}")
    return "\n".join(lines)


def _with_value(condition: str, value: Any) -> str:
    """The condition with a literal for the value, and for each part of it that is read."""

    if f"lower({VALUE})" in condition:
        condition, value = condition.replace(f"lower({VALUE})", VALUE), value.lower()

    def literal(found: re.Match[str]) -> str:
        part = value
        for index, field in re.findall(r"\[(\d+)\]|\.(\w+)", found[0]):
            part = part[field or int(index)]
        if type(part) is str and "\\" in part and '"' not in part and part.isprintable() and part[-1] != "\\":
            return f'r"{part}"'
        return format_wrapped(part)

    return re.sub(rf"{VALUE}(\[\d+\])?(\.\w+)?", literal, condition)


def _check_from_key(kind: Kind) -> str:
    lines = [f'check "{kind.name}" missed', f"  when expected.{kind.key} is not missing"]
    if VALUE in kind.condition:
        lines.append(f"  for value in expected.{kind.key}")
    lines.append(f"  require {kind.condition.replace(VALUE, 'value')}")
    return "\n".join(lines)
