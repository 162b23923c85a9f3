"""Build requests in the format of each HTTP API. Only what the user set is sent."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from markscheme.model.answer import Row
from markscheme.runner.providers.base import ProviderRequest
from markscheme.runner.providers.chat_formats import system_text, to_anthropic, to_gemini

Settings = dict[str, Any]

# Later versions drop `temperature` and `top_p`.
_ANTHROPIC_VERSION = "2023-06-01"
_GEMINI_NAMES = {
    "max_tokens": "maxOutputTokens",
    "max_completion_tokens": "maxOutputTokens",
    "top_p": "topP",
    "stop": "stopSequences",
}


class Dialect(NamedTuple):
    """The address, headers and request format of one HTTP API."""

    base_url: str
    key_variable: str
    path: Callable[[str, str], str]
    """Returns the endpoint's path, given the base URL's path and the model."""
    body: Callable[[str, ProviderRequest, Settings], Row]
    """Returns the JSON body, given the model, the request and the sampling settings."""
    key_header: tuple[str, str]
    """The name of the header that carries the API key, and the text before the key."""
    headers: tuple[tuple[str, str], ...] = ()


def deep_merge(body: Row, extra: Row) -> Row:
    """Return `body` with the fields of `extra`. Objects are merged at every depth, and other values are replaced."""
    merged = dict(body)
    for key, value in extra.items():
        if type(value) is dict and type(body.get(key)) is dict:
            merged[key] = deep_merge(body[key], value)
        else:
            merged[key] = value
    return merged


def _rename_keys(fields: Row, names: dict[str, str]) -> Row:
    return {names.get(key, key): value for key, value in fields.items()}


def _non_empty(**fields: Any) -> Row:
    return {name: value for name, value in fields.items() if value}


def _as_function(tool: Row) -> Row | None:
    """Return a function tool's name, description and parameters, or None for a provider's built-in tool."""
    if type(tool.get("function")) is dict:
        return dict(tool["function"])
    if "name" not in tool or tool.get("type", "function") != "function":
        return None
    function = _rename_keys(tool, {"input_schema": "parameters"})
    function.pop("type", None)
    return function


def _with_stop_list(settings: Settings) -> Settings:
    if type(settings.get("stop")) is str:
        return {**settings, "stop": [settings["stop"]]}
    return settings


def _openai_tool(tool: Row) -> Row:
    if function := _as_function(tool):
        return {"type": "function", "function": function}
    return tool


def _openai_body(model: str, request: ProviderRequest, settings: Settings) -> Row:
    rendered = request.rendered
    body = {"model": model, "messages": request.messages, **settings}
    if rendered.tools:
        body["tools"] = [_openai_tool(tool) for tool in rendered.tools]
    if rendered.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": rendered.schema}}
    return body


def _anthropic_tool(tool: Row) -> Row:
    if (function := _as_function(tool)) is None:
        return tool
    schema = function.pop("parameters", {"type": "object"})
    return {**function, "input_schema": schema}


def _anthropic_body(model: str, request: ProviderRequest, settings: Settings) -> Row:
    rendered = request.rendered
    renamed = _rename_keys(_with_stop_list(settings), {"stop": "stop_sequences"})
    optional = _non_empty(
        system=system_text(request.messages),
        tools=[_anthropic_tool(tool) for tool in rendered.tools or ()],
        output_config=rendered.schema and {"format": {"type": "json_schema", "schema": rendered.schema}},
    )
    return {"model": model, "messages": to_anthropic(request.messages), **renamed, **optional}


def _gemini_tools(tools: list[Row]) -> list[Row]:
    declarations, built_in = [], []
    for tool in tools:
        if function := _as_function(tool):
            function.pop("strict", None)
            # `parameters` takes only a subset of JSON Schema, and `parametersJsonSchema` all of it.
            declarations.append(_rename_keys(function, {"parameters": "parametersJsonSchema"}))
        else:
            built_in.append(tool)
    if declarations:
        return [{"functionDeclarations": declarations}, *built_in]
    return built_in


def _gemini_body(model: str, request: ProviderRequest, settings: Settings) -> Row:
    rendered = request.rendered
    config = _rename_keys(_with_stop_list(settings), _GEMINI_NAMES)
    if rendered.schema:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": rendered.schema}
    system = system_text(request.messages)
    optional = _non_empty(
        systemInstruction=system and {"parts": [{"text": system}]},
        tools=_gemini_tools(rendered.tools or []),
        generationConfig=config,
    )
    return {"contents": to_gemini(request.messages), **optional}


def _with_version(base: str, version: str) -> str:
    """Add the API version to a URL path that has none."""
    if re.search(r"/v\d\w*(/|\Z)", base):
        return base
    return f"{base}/{version}"


DIALECTS = {
    "openai": Dialect(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        lambda base, model: f"{base.removesuffix('/chat/completions')}/chat/completions",
        _openai_body,
        ("authorization", "Bearer "),
    ),
    "anthropic": Dialect(
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        lambda base, model: f"{_with_version(base.removesuffix('/messages'), 'v1')}/messages",
        _anthropic_body,
        ("x-api-key", ""),
        (("anthropic-version", _ANTHROPIC_VERSION),),
    ),
    "gemini": Dialect(
        "https://generativelanguage.googleapis.com",
        "GEMINI_API_KEY",
        lambda base, model: (
            f"{_with_version(base, 'v1beta')}/models/{quote(model.removeprefix('models/'))}:generateContent"
        ),
        _gemini_body,
        ("x-goog-api-key", ""),
    ),
}
