"""A suggested check and its example, as text."""

from __future__ import annotations

from typing import Any

from markscheme.model.paths import spell_pattern
from markscheme.probe.mutation_runner import Miss
from markscheme.probe.paths import CALLS, OUTPUT, is_container
from markscheme.probe.seeds import Seed, write_json
from markscheme.suggest.candidates import Candidate

_LONGEST_LINE = 100


def check_text(name: str, grade: str, group: list[Candidate], because: str = "") -> str:
    reason = [f"because {write_json(because)}"] if because else []
    lines = [*reason, *group[0].heads, *(f"require {candidate.condition}" for candidate in group)]
    return "\n  ".join([f"check {write_json(name)} {grade}", *lines])


def example_text(miss: Miss, check: str) -> str:
    return _laid_out(_example(miss, check))


def _example(miss: Miss, check: str) -> dict[str, Any]:
    """The damaged answer and its case, cut down to what the check names."""
    original, root = miss.place.specimen, str(miss.place.path[0])
    damaged = Seed("", "", miss.row, miss.row, original.wants_json).parts.get(root, "")
    given = {name: value for name, value in original.given.items() if name in check}
    example = {name: _named_in(check, value) for name, value in given.items()}
    example |= example.pop("case", {})
    if root == CALLS:
        return example | {"tool_calls": [{key: call.get(key) for key in ("name", "arguments")} for call in damaged]}
    if root == OUTPUT and type(damaged) is str:
        return example | {OUTPUT: write_json(damaged)}
    return example | {OUTPUT: _named_in(check, damaged)}


def _named_in(check: str, value: Any) -> Any:
    if type(value) is list:
        return [_named_in(check, item) for item in value]
    if type(value) is not dict:
        return value
    named = {key: part for key, part in value.items() if spell_pattern(("", key)) in check}
    return {key: _named_in(check, part) for key, part in named.items()} if named else value


def _laid_out(value: Any, margin: str = "  ") -> str:
    if len(margin + (line := _literal(value))) <= _LONGEST_LINE or not is_container(value):
        return line
    inner = margin + "  "
    if type(value) is list:
        parts = [_laid_out(item, inner) for item in value]
    else:
        parts = [f"{_key(key)}: {_laid_out(part, inner)}" for key, part in value.items()]
    return f"{line[0]}\n" + ",\n".join(inner + part for part in parts) + f"\n{margin}{line[-1]}"


def _key(key: str) -> str:
    return key if key.isidentifier() else write_json(key)


def _literal(value: Any) -> str:
    if type(value) is dict:
        return "{" + ", ".join(f"{_key(key)}: {_literal(part)}" for key, part in value.items()) + "}"
    return "[" + ", ".join(map(_literal, value)) + "]" if type(value) is list else write_json(value)
