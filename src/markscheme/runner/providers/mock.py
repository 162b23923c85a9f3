"""Make up synthetic answers offline. The same case, arm, repeat and request always give the same one."""

from __future__ import annotations

import math
from random import Random
from typing import Any

from markscheme.diagnostics import MarkschemeError
from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import dumps
from markscheme.runner.providers.base import BYTES_PER_TOKEN, Provider, ProviderRequest, request_bytes
from markscheme.suite.loaded import LoadedSuite

_WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron")
_MAX_SCHEMA_DEPTH = 6


class MockProvider(Provider):
    """Answers with a value that follows the arm's schema, or else with an answer from the checks' examples."""

    def __init__(self, suite: LoadedSuite, name: str) -> None:
        super().__init__(suite.arms[name], "mock")
        self._name = name
        self._examples = _example_answers(suite)

    def send(self, request: ProviderRequest) -> Row:
        """Return a synthetic answer, cut at the arm's token limit as a real one would be."""
        rendered = request.rendered
        random = Random(dumps([self._name, request.id, request.repeat, rendered.fingerprint]) + request.feedback)
        if rendered.schema:
            row = {"output": dumps(_generate_value(rendered.schema, rendered.schema, random))}
        elif self._examples:
            row = random.choice(self._examples)
        else:
            row = {"output": dumps({"mock": " ".join(random.sample(_WORDS, 3))})}
        output, finish = row["output"], "stop"
        max_length = (self.arm.token_limit or 0) * BYTES_PER_TOKEN
        if max_length and len(output) > max_length:
            output, finish = output[:max_length], "length"
        input_tokens = _count_tokens(request_bytes(self.arm, request))
        usage = {"input_tokens": input_tokens, "output_tokens": _count_tokens(len(output))}
        return {**row, "output": output, "finish": finish, "usage": usage, "model": "mock"}


def _count_tokens(size: int) -> int:
    return math.ceil(size / BYTES_PER_TOKEN)


def _example_answers(suite: LoadedSuite) -> list[Row]:
    """Return the answers of the suite's own examples: those that should pass, or all if there are none."""
    in_packs = {check.name for check in suite.program.checks if check.statement.in_pack}
    try:
        own = [trace for trace in suite.program.examples() if trace.check not in in_packs]
    except MarkschemeError:
        return []
    rows = [trace.row for trace in own if not trace.catches] or [trace.row for trace in own]
    return [
        {
            "output": raw_of(row.get("output")),
            **{name: row[name] for name in ("steps", "tool_calls", "messages") if name in row},
        }
        for row in rows
    ]


def _generate_value(schema: Any, root: Row, random: Random, depth: int = 0) -> Any:
    """Return a value of the schema's shape. Patterns and most bounds are not met."""
    if type(schema) is not dict or depth > _MAX_SCHEMA_DEPTH:
        return None
    if "const" in schema:
        return schema["const"]
    if choices := _list_or_empty(schema.get("enum")):
        return random.choice(choices)
    if type(reference := schema.get("$ref")) is str:
        target: Any = root
        for key in reference.split("/")[1:]:
            if type(target) is not dict:
                return None
            target = target.get(key)
        return _generate_value(target, root, random, depth + 1)
    if options := _list_or_empty(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")):
        return _generate_value(options[0], root, random, depth + 1)
    json_type = schema.get("type", "object" if "properties" in schema else "string")
    if types := _list_or_empty(json_type):
        json_type = types[0]
    match json_type:
        case "object":
            fields = schema.get("properties")
            if type(fields) is not dict:
                return {}
            return {name: _generate_value(field, root, random, depth + 1) for name, field in fields.items()}
        case "array":
            return [_generate_value(schema.get("items", {}), root, random, depth + 1)]
        case "integer" | "number":
            return schema.get("minimum", schema.get("maximum", random.randint(1, 99)))
        case "boolean":
            return random.random() < 0.5
        case "null":
            return None
    return " ".join(random.sample(_WORDS, 2))


def _list_or_empty(value: Any) -> list[Any]:
    return value if type(value) is list else []
