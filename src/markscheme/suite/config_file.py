"""Read `grade.toml`, and say where it is wrong."""

from __future__ import annotations

import re
import tomllib
from typing import Any

from pydantic import ValidationError

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span, did_you_mean
from markscheme.files.text import read_text
from markscheme.suite.config import Config


def load_config(path: str) -> Config:
    source = Source(path, read_text(path))
    try:
        return Config.model_validate(tomllib.loads(source.text))
    except tomllib.TOMLDecodeError as error:
        raise MarkschemeError(_syntax_fault(source, str(error))) from None
    except ValidationError as error:
        raise MarkschemeError(*(_value_fault(source, problem) for problem in error.errors())) from None


def _syntax_fault(source: Source, problem: str) -> Diagnostic:
    lines = source.text.split("\n")
    found = re.search(r"\(at line (\d+), column (\d+)\)", problem)
    line, column = (int(found[1]), int(found[2])) if found else (len(lines), len(lines[-1]) + 1)
    message = f"this is not valid TOML: {problem.rsplit(' (at ', 1)[0]}"
    return Diagnostic(message, 'write key = "value", with straight quotes', source.path, line, column, lines[line - 1])


def _value_fault(source: Source, problem: Any) -> Diagnostic:
    keys = [key for key in problem["loc"] if isinstance(key, str)]
    if problem["type"] == "extra_forbidden":
        known = _keys_beside(keys)
        message, hint = f"unknown key `{'.'.join(keys)}`", did_you_mean(keys[-1], known, f"known: {', '.join(known)}")
    else:
        message, hint = f"`{'.'.join(keys)}`: {problem['msg']}", "`grade schema config` lists what each key takes"
    return Diagnostic.at(_span_of(source, keys), message, hint)


def _keys_beside(keys: list[str]) -> list[str]:
    root = schema = Config.model_json_schema()
    for key in keys[:-1]:
        schema = schema.get("properties", {}).get(key) or schema.get("additionalProperties") or {}
        reference = next((option["$ref"] for option in (schema, *schema.get("anyOf", ())) if "$ref" in option), None)
        schema = root["$defs"][reference.rsplit("/", 1)[1]] if reference else schema
    return list(schema.get("properties", ()))


def _span_of(source: Source, keys: list[str]) -> Span:
    start = end = 0
    for key in keys:
        if found := re.compile(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(key)})[\"']?\s*[=.\]]").search(source.text, start):
            start, end = found.span(1)
    return Span(source, start, end)
