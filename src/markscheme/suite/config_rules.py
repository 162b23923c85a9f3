"""Find the settings of an arm that are each valid, but wrong together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markscheme.diagnostics import did_you_mean
from markscheme.model.finding import GRADES
from markscheme.suite.config import HTTP_PROVIDERS, Arm
from markscheme.suite.escalation import chain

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


class Problem(NamedTuple):
    """A mistake in `grade.toml`. `keys` is the path of the key at which to show it."""

    keys: tuple[str, ...]
    message: str
    hint: str


def arm_problems(name: str, arms: Mapping[str, Arm]) -> Iterator[Problem]:
    """Yield the mistakes in one arm's settings."""
    arm = arms[name]
    if not name.strip() or not name.isprintable() or name[0] in "./\\" or ".." in name:
        yield Problem(("arms", name), f"{name!r} cannot name an arm", "use letters, digits and dashes")
    for key, message, hint in (*_provider_problems(arm), *_request_problems(arm), *_loop_problems(name, arms)):
        yield Problem(("arms", name, *key.split()), f"the arm `{name}` {message}", hint)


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
    if arm.provider == "anthropic" and arm.seed is not None:
        yield "seed", "has a `seed`, which Anthropic does not take", "remove it"


def _loop_problems(name: str, arms: Mapping[str, Arm]) -> Iterator[tuple[str, str, str]]:
    arm, names = arms[name], chain(arms, name)
    if arm.escalate is not None and arm.escalate not in arms:
        hint = did_you_mean(arm.escalate, arms.keys() - {name}, f"the arms are: {', '.join(arms)}")
        yield "escalate", f"escalates to {arm.escalate!r}, and there is no such arm", hint
    elif arms[names[-1]].escalate == name:
        hint = "let the last arm escalate to none; to try the same one again, set `attempts`"
        yield "escalate", f"escalates in a circle: {' → '.join((*names, name))}", hint
    elif arm.provider and len(names) > 1 and not arms[names[1]].provider:
        yield "escalate", f"escalates to `{names[1]}`, which has no provider", "name an arm that can be called"
    if "retry_on" in arm.model_fields_set and not arm.loops:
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
