"""Synthetic answers, offline. The same case, arm, repeat and request always give the same one."""

from __future__ import annotations

from random import Random
from typing import Any

from markscheme.diagnostics import MarkschemeError
from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row, raw_of
from markscheme.runner.providers.base import Provider, ProviderRequest, request_bytes
from markscheme.suite.loaded import LoadedSuite

BYTES_PER_TOKEN = 4

_WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron")
_DEEPEST = 6


class Mock(Provider):
    """It follows the arm's schema, or else borrows an answer from the checks' examples."""

    def __init__(self, suite: LoadedSuite, name: str) -> None:
        super().__init__(suite.arms[name], "mock")
        self._name = name
        self._samples = _samples_in(suite)

    def ask(self, question: ProviderRequest) -> Row:
        request = question.request
        random = Random(dumps([self._name, question.id, question.repeat, request.fingerprint]) + question.feedback)
        if request.schema:
            row = {"output": dumps(_instance(request.schema, request.schema, random))}
        elif self._samples:
            row = random.choice(self._samples)
        else:
            row = {"output": dumps({"mock": " ".join(random.sample(_WORDS, 3))})}
        limit, text = self.arm.token_limit, row["output"]
        kept = text[: limit * BYTES_PER_TOKEN] if limit else text
        usage = {"input_tokens": _tokens(request_bytes(self.arm, question)), "output_tokens": _tokens(len(kept))}
        return {**row, "output": kept, "finish": "stop" if kept == text else "length", "usage": usage, "model": "mock"}


def _tokens(size: int) -> int:
    return -(-size // BYTES_PER_TOKEN)


def _samples_in(suite: LoadedSuite) -> list[Row]:
    in_packs = {check.name for check in suite.program.checks if check.placed.in_pack}
    try:
        own = [trace for trace in suite.program.examples() if trace.check not in in_packs]
    except MarkschemeError:
        return []
    rows = [trace.row for trace in own if not trace.catches] or [trace.row for trace in own]
    return [
        {"output": raw_of(row.get("output")), **{name: row[name] for name in ("steps", "tool_calls") if name in row}}
        for row in rows
    ]


def _instance(schema: Any, root: Row, random: Random, depth: int = 0) -> Any:
    """A value of the schema's shape. Patterns and most bounds are not met."""
    if type(schema) is not dict or depth > _DEEPEST:
        return None
    if "const" in schema or _listed(schema.get("enum")):
        return schema["const"] if "const" in schema else random.choice(schema["enum"])
    if type(reference := schema.get("$ref")) is str:
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if type(target) is dict else None
        return _instance(target, root, random, depth + 1)
    if options := _listed(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")):
        return _instance(options[0], root, random, depth + 1)
    kind = schema.get("type", "object" if "properties" in schema else "string")
    match next(iter(_listed(kind)), kind):
        case "object":
            fields = schema["properties"] if type(schema.get("properties")) is dict else {}
            return {name: _instance(field, root, random, depth + 1) for name, field in fields.items()}
        case "array":
            return [_instance(schema.get("items", {}), root, random, depth + 1)]
        case "integer" | "number":
            return schema.get("minimum", schema.get("maximum", random.randint(1, 99)))
        case "boolean":
            return random.random() < 0.5
        case "null":
            return None
    return " ".join(random.sample(_WORDS, 2))


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else []
