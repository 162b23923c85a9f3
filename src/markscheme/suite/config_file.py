"""Validate `grade.toml`, and explain its mistakes."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span, did_you_mean, user_error
from markscheme.files.options import ReadContext
from markscheme.files.text import read_text
from markscheme.model.finding import GRADES
from markscheme.suite.config import HTTP_PROVIDERS, Arm, Budget, Config, Price
from markscheme.suite.config_models import config_model
from markscheme.suite.escalation import escalation_chain

_REQUIRED_KEY = {
    **dict.fromkeys(HTTP_PROVIDERS, ("model", 'model = "NAME"')),
    "command": ("command", 'command = ["python", "answer.py"]'),
    "python": ("function", 'function = "module:function"'),
}
_PROVIDER_OF_KEY = {"command": "command", "function": "python"}
# The budget and the reading of replies rest on these, so `parameters` may not change them.
_RESERVED_PARAMETERS = {
    **dict.fromkeys(("model", "max_tokens", "max_completion_tokens"), "set it on the arm itself"),
    **dict.fromkeys(("maxOutputTokens", "max_output_tokens", "n_predict"), "set `max_tokens` on the arm itself"),
    **dict.fromkeys(("messages", "contents"), "the prompt file gives the message"),
    **dict.fromkeys(("n", "candidateCount", "candidate_count", "best_of"), "for several answers, set `repeats`"),
    "stream": "answers are fetched whole",
}


class ConfigProblem(NamedTuple):
    """A mistake in `grade.toml`. `keys` is the path of the key at which to show it."""

    keys: tuple[str, ...]
    message: str
    hint: str


def _arm_problems(name: str, arms: Mapping[str, Arm], given_keys: Collection[str]) -> Iterator[ConfigProblem]:
    """Yield the mistakes in one arm's settings."""
    arm = arms[name]
    if not name.strip() or not name.isprintable() or name[0] in "./\\" or ".." in name:
        yield ConfigProblem(("arms", name), f"{name!r} cannot name an arm", "use letters, digits and dashes")
    problems = (*_provider_problems(arm), *_request_problems(arm), *_loop_problems(name, arms, given_keys))
    for key, message, hint in problems:
        yield ConfigProblem(("arms", name, *key.split()), f"the arm `{name}` {message}", hint)


def _provider_problems(arm: Arm) -> Iterator[tuple[str, str, str]]:
    """Yield the key, message and hint of each mistake, as do the other two groups of rules."""
    needed, example = _REQUIRED_KEY.get(arm.provider or "", ("", ""))
    if needed and not getattr(arm, needed):
        yield "", f"has no `{needed}`", f"add {example}"
    for key, provider in _PROVIDER_OF_KEY.items():
        if getattr(arm, key) is not None and arm.provider not in (provider, "mock"):
            yield key, f"would not use its `{key}`", f'set provider = "{provider}"'
    if arm.api_key_env is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", arm.api_key_env):
        yield "api_key_env", "has an `api_key_env` that is no variable's name", "give the name, never the key itself"
    if arm.base_url is not None and not re.fullmatch(r"https?://[^\s/@?#]+([/?]\S*)?", arm.base_url):
        hint = 'write it as "http://127.0.0.1:8080/v1"; a key goes in the variable that `api_key_env` names'
        yield "base_url", "has a `base_url` that cannot be used", hint
    if arm.strict and not arm.response_schema:
        yield "strict", "has `strict`, and no `response_schema` to enforce", "add one, or remove `strict`"
    if arm.strict and arm.provider not in ("openai", "mock"):
        yield "strict", "would not use its `strict`", 'remove it: it is for provider = "openai"'
    if arm.provider == "anthropic" and arm.seed is not None:
        yield "seed", "has a `seed`, which Anthropic does not take", "remove it"


def _loop_problems(name: str, arms: Mapping[str, Arm], given_keys: Collection[str]) -> Iterator[tuple[str, str, str]]:
    arm, names = arms[name], escalation_chain(arms, name)
    if arm.escalate is not None and arm.escalate not in arms:
        hint = did_you_mean(arm.escalate, arms.keys() - {name}, f"the arms are: {', '.join(arms)}")
        yield "escalate", f"escalates to {arm.escalate!r}, and there is no such arm", hint
    elif arms[names[-1]].escalate == name:
        hint = "let the last arm escalate to none; to try the same one again, set `attempts`"
        yield "escalate", f"escalates in a circle: {' → '.join((*names, name))}", hint
    elif arm.provider and len(names) > 1 and not arms[names[1]].provider:
        yield "escalate", f"escalates to `{names[1]}`, which has no provider", "name an arm that can be called"
    if "retry_on" in given_keys and not arm.loops:
        yield "retry_on", "would not use its `retry_on`", "add attempts = 3, or an arm to `escalate` to"
    for grade in arm.retry_on:
        if grade not in GRADES:
            hint = did_you_mean(grade, GRADES, f"the grades are {', '.join(GRADES)}")
            yield "retry_on", f"would retry on {grade!r}, which is not a grade", hint


def _request_problems(arm: Arm) -> Iterator[tuple[str, str, str]]:
    for one, other in (("system", "system_file"), ("max_tokens", "max_completion_tokens")):
        if getattr(arm, one) is not None and getattr(arm, other) is not None:
            yield other, f"has both `{one}` and `{other}`", "keep one"
    if arm.system and re.fullmatch(r"\S+\.(md|txt|j2|jinja2?)", arm.system):
        yield "system", "has a file's name as its system prompt", f'write system_file = "{arm.system}"'
    if arm.provider in HTTP_PROVIDERS:
        tables = (arm.parameters, arm.parameters.get("generationConfig"), arm.parameters.get("generation_config"))
        for key in (key for table in tables if type(table) is dict for key in table):
            if key in _RESERVED_PARAMETERS:
                yield f"parameters {key}", f"cannot have `{key}` among its parameters", _RESERVED_PARAMETERS[key]
    for key in arm.settings().keys() & arm.parameters.keys() - _RESERVED_PARAMETERS.keys():
        yield f"parameters {key}", f"sets `{key}` twice", "keep one"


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


def validate_config(source: Source) -> dict[str, Any]:
    """Return the values that the file sets, for `Config.of`. Raises MarkschemeError with each mistake."""
    try:
        data = tomllib.loads(source.text)
        problems = list(_unusable_values(data, ()))
    except tomllib.TOMLDecodeError as error:
        raise MarkschemeError(_without_secrets(_syntax_error(source, str(error)))) from None
    except (RecursionError, ValueError):
        raise _too_deep(source) from None
    if not problems:
        try:
            values = config_model().model_validate(data).model_dump(exclude_unset=True)
        except ValidationError as error:
            problems = _invalid_values(data, error)
        except ValueError:
            raise _too_deep(source) from None
        else:
            arms = Config.of(values).arms
            problems = [problem for name in arms for problem in _arm_problems(name, arms, values["arms"][name])]
    if problems:
        raise MarkschemeError(*(_locate(source, problem) for problem in problems))
    return values


def _too_deep(source: Source) -> MarkschemeError:
    return user_error("a value here is nested too deeply, or too long", "simplify it", source.path)


def config_error(path: str, problem: ConfigProblem, read_context: ReadContext) -> Diagnostic:
    """Return the diagnostic for a problem that is found after loading, placed at its key in the file."""
    return _locate(Source(path, read_text(path, read_context)), problem)


def _locate(source: Source, problem: ConfigProblem) -> Diagnostic:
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
    hint = 'write key = "value", with straight quotes'
    if arm := re.match(r"""\s*\[arms\.([^]"'“”]*[^]\w."'“”-][^]"'“”]*)]""", lines[line - 1]):
        hint = f'put the name in quotes: [arms."{arm[1]}"]'
    return Diagnostic(message, hint, source.path, line, column, lines[line - 1])


def _unusable_values(value: Any, keys: tuple[str, ...]) -> Iterator[ConfigProblem]:
    """Yield a problem for each TOML value that JSON or a path cannot hold."""
    if type(value) is dict:
        for key, item in value.items():
            yield from _unusable_values(item, (*keys, key))
    elif type(value) is list:
        for item in value:
            yield from _unusable_values(item, keys)
    elif type(value) is float and not math.isfinite(value):
        yield ConfigProblem(keys, f"`{'.'.join(keys)}` is {value}", "give a finite number")
    elif type(value) is str and "\0" in value:
        yield ConfigProblem(keys, f"`{'.'.join(keys)}` holds a NUL character", "remove it")
    elif not isinstance(value, str | int | float):
        yield ConfigProblem(keys, f"`{'.'.join(keys)}` is a TOML date or time", f'put it in quotes: "{value}"')


def _invalid_values(data: dict[str, Any], error: ValidationError) -> list[ConfigProblem]:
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


def _invalid_value(keys: tuple[str, ...], details: list[Any]) -> ConfigProblem:
    name, first = ".".join(keys), details[0]
    hint = "`grade schema config` lists what each key takes"
    if keys == ("functions", "depends_on"):
        return ConfigProblem(keys, "TOML reads this `depends_on` as a function", "move it above [functions]")
    if first["type"] == "extra_forbidden":
        if arm := _dotted_arm_name(keys, first["input"]):
            hint = f'put a name with a dot in quotes: [arms."{arm}"]'
            return ConfigProblem(keys, f"TOML reads `{arm}` as a table inside the arm `{keys[1]}`", hint)
        return ConfigProblem(keys, f"unknown key `{name}`", _hint_for_unknown(keys))
    if first["type"] == "missing":
        return ConfigProblem(keys, f"`{name}` is missing", hint)
    if first["type"] == "literal_error":
        choices = re.findall(r"'(\w+)'", first["ctx"]["expected"])
        otherwise = 'for Ollama, vLLM, llama.cpp or OpenRouter, use "openai" with a `base_url`'
        hint = did_you_mean(str(first["input"]), choices, otherwise)
        return ConfigProblem(keys, f"`{name}` must be one of {', '.join(choices)}", hint)
    if item := next((d for d in details if d["type"] in _TYPE_NAMES and type(d["loc"][-1]) is int), None):
        return ConfigProblem(keys, f"each item of `{name}` must be {_TYPE_NAMES[item['type']]}", hint)
    wanted = (_TYPE_NAMES.get(d["type"]) or d["msg"].removeprefix("Input should be ") for d in details)
    return ConfigProblem(keys, f"`{name}` must be {' or '.join(dict.fromkeys(wanted))}", hint)


def _dotted_arm_name(keys: tuple[str, ...], value: Any) -> str | None:
    """Return the arm's name that was meant, if an unknown key is the rest of one, as in `[arms.gpt-4.1]`."""
    if len(keys) != 3 or keys[0] != "arms" or type(value) is not dict:
        return None
    parts = list(keys[1:])
    while value and value.keys().isdisjoint(Arm._fields) and type(next(iter(value.values()))) is dict:
        part, value = next(iter(value.items()))
        parts.append(part)
    if keys[2][:1].isdigit() or value.keys() & {"provider", "model"}:
        return ".".join(parts)
    return None


def _hint_for_unknown(keys: tuple[str, ...]) -> str:
    sections: dict[int, type[Config | Budget | Arm | Price]] = {1: Config, 2: Budget, 3: Arm}
    section = sections.get(len(keys), Price)
    key, known = keys[-1], list(section._fields)
    if key.lower() in ("api_key", "apikey", "key", "token"):
        return _KEY_HINT
    if _KEY_SYNONYMS.get(key) in known:
        return f"did you mean `{_KEY_SYNONYMS[key]}`?"
    for home, place in ((Budget, "under [budget]"), (Arm, "under [arms.NAME]"), (Config, "above the first [table]")):
        if key in home._fields:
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
