"""Read and validate `grade.toml`."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span, did_you_mean, fault
from markscheme.files.options import ReadContext
from markscheme.files.text import read_text
from markscheme.suite.config import Arm, Budget, Config, Price, Section
from markscheme.suite.config_rules import Problem, arm_problems

_KEY_HINT = 'keys never go in a file; name the variable that holds it: api_key_env = "MY_KEY"'
_KEY_SYNONYMS = {
    **dict.fromkeys(("params", "extra", "extra_body", "extra_params", "options"), "parameters"),
    **dict.fromkeys(("concurrency", "workers", "parallel"), "jobs"),
    **dict.fromkeys(("schema", "json_schema", "response_format"), "response_schema"),
    **dict.fromkeys(("url", "endpoint", "api_base"), "base_url"),
    "system_prompt": "system",
    "system_prompt_file": "system_file",
    "max_output_tokens": "max_tokens",
    "max_retries": "retries",
    "max_attempts": "attempts",
    **dict.fromkeys(("fallback", "escalate_to"), "escalate"),
}
_TYPE_NAMES = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}
_MAY_HOLD_A_SECRET = re.compile(r"(?i)key|secret|password|authorization|token\b|://\S*@")


def load_config(path: str, read_context: ReadContext | None = None) -> Config:
    """Return the config in a file. Raises MarkschemeError with each mistake, placed at its key."""
    source = Source(path, read_text(path, read_context))
    try:
        data = tomllib.loads(source.text)
        problems = list(_unusable_values(data, ()))
    except tomllib.TOMLDecodeError as error:
        raise MarkschemeError(_without_secrets(_syntax_error(source, str(error)))) from None
    except (RecursionError, ValueError):
        raise fault("a value here is nested too deeply, or too long", "simplify it", path) from None
    if not problems:
        try:
            config = Config.model_validate(data)
        except ValidationError as error:
            problems = _invalid_values(data, error)
        else:
            problems = [problem for name in config.arms for problem in arm_problems(name, config.arms)]
    if problems:
        raise MarkschemeError(*(_locate(source, problem) for problem in problems))
    return config


def config_fault(path: str, problem: Problem, read_context: ReadContext) -> Diagnostic:
    """Return the diagnostic for a problem that is found after loading, placed at its key in the file."""
    return _locate(Source(path, read_text(path, read_context)), problem)


def _locate(source: Source, problem: Problem) -> Diagnostic:
    return _without_secrets(Diagnostic.at(_span_of(source, problem.keys), problem.message, problem.hint))


def _without_secrets(diagnostic: Diagnostic) -> Diagnostic:
    if _MAY_HOLD_A_SECRET.search(diagnostic.excerpt):
        return diagnostic._replace(excerpt="")
    return diagnostic


def _syntax_error(source: Source, problem: str) -> Diagnostic:
    lines = source.text.split("\n")
    found = re.search(r"\(at line (\d+), column (\d+)\)", problem)
    line, column = len(lines), len(lines[-1]) + 1
    if found:
        line, column = map(int, found.groups())
    message = f"this is not valid TOML: {problem.rsplit(' (at ', 1)[0]}"
    return Diagnostic(message, 'write key = "value", with straight quotes', source.path, line, column, lines[line - 1])


def _unusable_values(value: Any, keys: tuple[str, ...]) -> Iterator[Problem]:
    """Yield a problem for each TOML value that JSON or a path cannot hold."""
    if type(value) is dict:
        for key, item in value.items():
            yield from _unusable_values(item, (*keys, key))
    elif type(value) is list:
        for item in value:
            yield from _unusable_values(item, keys)
    elif type(value) is float and not math.isfinite(value):
        yield Problem(keys, f"`{'.'.join(keys)}` is {value}", "give a finite number")
    elif type(value) is str and "\0" in value:
        yield Problem(keys, f"`{'.'.join(keys)}` holds a NUL character", "remove it")
    elif not isinstance(value, str | int | float):
        yield Problem(keys, f"`{'.'.join(keys)}` is a TOML date or time", f'put it in quotes: "{value}"')


def _invalid_values(data: dict[str, Any], error: ValidationError) -> list[Problem]:
    # A key that takes two types of value fails once for each.
    by_key: dict[tuple[str, ...], list[Any]] = {}
    for detail in error.errors():
        keys = tuple(map(str, detail["loc"])) if detail["type"] == "missing" else _keys_in(data, detail["loc"])
        by_key.setdefault(keys, []).append(detail)
    return [_invalid_value(keys, details) for keys, details in by_key.items()]


def _keys_in(data: Any, location: Sequence[str | int]) -> tuple[str, ...]:
    if location and type(data) is dict and location[0] in data:
        return (str(location[0]), *_keys_in(data[location[0]], location[1:]))
    return ()


def _invalid_value(keys: tuple[str, ...], details: list[Any]) -> Problem:
    name, first = ".".join(keys), details[0]
    hint = "`grade schema config` lists what each key takes"
    if first["type"] == "extra_forbidden":
        return Problem(keys, f"unknown key `{name}`", _hint_for_unknown(keys))
    if first["type"] == "missing":
        return Problem(keys, f"`{name}` is missing", hint)
    if first["type"] == "literal_error":
        choices = re.findall(r"'(\w+)'", first["ctx"]["expected"])
        otherwise = 'for Ollama, vLLM, llama.cpp or OpenRouter, use "openai" with a `base_url`'
        hint = did_you_mean(str(first["input"]), choices, otherwise)
        return Problem(keys, f"`{name}` must be one of {', '.join(choices)}", hint)
    if item := next((d for d in details if d["type"] in _TYPE_NAMES and type(d["loc"][-1]) is int), None):
        return Problem(keys, f"each item of `{name}` must be {_TYPE_NAMES[item['type']]}", hint)
    wanted = (_TYPE_NAMES.get(d["type"]) or d["msg"].removeprefix("Input should be ") for d in details)
    return Problem(keys, f"`{name}` must be {' or '.join(dict.fromkeys(wanted))}", hint)


def _hint_for_unknown(keys: tuple[str, ...]) -> str:
    sections: dict[int, type[Section]] = {1: Config, 2: Budget, 3: Arm}
    section = sections.get(len(keys), Price)
    key, known = keys[-1], list(section.model_fields)
    if key.lower() in ("api_key", "apikey", "key", "token"):
        return _KEY_HINT
    if _KEY_SYNONYMS.get(key) in known:
        return f"did you mean `{_KEY_SYNONYMS[key]}`?"
    for home, place in ((Budget, "under [budget]"), (Arm, "under [arms.NAME]"), (Config, "above the first [table]")):
        if key in home.model_fields:
            return f"`{key}` belongs {place}"
    extra = f"to send it to the provider, write parameters = {{ {key} = … }}"
    if section is not Arm:
        return did_you_mean(key, known, f"known: {', '.join(known)}")
    return f"{did_you_mean(key, known)}\n{extra}".strip()


def _span_of(source: Source, keys: Sequence[str]) -> Span:
    """Return the place of a nested key in the text, as tomllib gives no positions."""
    start = end = 0
    for key in keys:
        if found := re.compile(rf"(?m)(?<![\w-])({re.escape(key)})[\"']?\s*[=.\]]").search(
            _blank_comments(source), end
        ):
            start, end = found.span(1)
    return Span(source, start, end)


def _blank_comments(source: Source) -> str:
    return re.sub(r"(?m)^\s*#.*", lambda comment: " " * len(comment[0]), source.text)
