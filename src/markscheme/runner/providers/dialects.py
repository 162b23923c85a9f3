"""How each HTTP API wants a request. Only what the user set is sent."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from markscheme.model.answer import Row
from markscheme.runner.providers.base import ProviderRequest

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
    base_url: str
    key_variable: str
    path: Callable[[str, str], str]
    """Given the base URL's path and the model."""
    body: Callable[[str, ProviderRequest, Settings], Row]
    key_header: tuple[str, str]
    headers: tuple[tuple[str, str], ...] = ()


def merged(body: Row, extra: Row) -> Row:
    """Tables are joined at every depth, so an extra field never displaces its neighbours."""
    both = {key: merged(body[key], extra[key]) for key in extra if type(extra[key]) is type(body.get(key)) is dict}
    return {**body, **extra, **both}


def _given(**fields: Any) -> Row:
    return {name: value for name, value in fields.items() if value}


def _function_of(tool: Row) -> Row | None:
    """A function's name, description and parameters. Any other tool is the provider's own, and is left alone."""
    if type(tool.get("function")) is dict:
        return dict(tool["function"])
    is_function = "name" in tool and tool.get("type", "function") == "function"
    renamed = {"parameters" if key == "input_schema" else key: value for key, value in tool.items() if key != "type"}
    return renamed if is_function else None


def _with_stop_list(settings: Settings) -> Settings:
    return {**settings, "stop": [settings["stop"]]} if type(settings.get("stop")) is str else settings


def _openai_body(model: str, question: ProviderRequest, settings: Settings) -> Row:
    request = question.request
    system = [{"role": "system", "content": request.system}] if request.system else []
    tools = [{"type": "function", "function": f} if (f := _function_of(tool)) else tool for tool in request.tools or ()]
    schema = request.schema and {"type": "json_schema", "json_schema": {"name": "answer", "schema": request.schema}}
    messages = [*system, {"role": "user", "content": question.text}]
    return {"model": model, "messages": messages, **settings, **_given(tools=tools, response_format=schema)}


def _anthropic_tool(tool: Row) -> Row:
    if (function := _function_of(tool)) is None:
        return tool
    schema = function.pop("parameters", {"type": "object"})
    return {**function, "input_schema": schema}


def _anthropic_body(model: str, question: ProviderRequest, settings: Settings) -> Row:
    request = question.request
    named = {"stop_sequences" if key == "stop" else key: value for key, value in _with_stop_list(settings).items()}
    optional = _given(
        system=request.system,
        tools=[_anthropic_tool(tool) for tool in request.tools or ()],
        output_config=request.schema and {"format": {"type": "json_schema", "schema": request.schema}},
    )
    return {"model": model, "messages": [{"role": "user", "content": question.text}], **named, **optional}


def _gemini_tools(tools: list[Row]) -> list[Row]:
    # `parameters` takes only a subset of JSON Schema, and `parametersJsonSchema` all of it.
    declarations = [
        {"parametersJsonSchema" if key == "parameters" else key: f[key] for key in f if key != "strict"}
        for tool in tools
        if (f := _function_of(tool))
    ]
    own = [tool for tool in tools if not _function_of(tool)]
    return [{"functionDeclarations": declarations}, *own] if declarations else own


def _gemini_body(model: str, question: ProviderRequest, settings: Settings) -> Row:
    request = question.request
    config = {_GEMINI_NAMES.get(key, key): value for key, value in _with_stop_list(settings).items()}
    if request.schema:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    optional = _given(
        systemInstruction=request.system and {"parts": [{"text": request.system}]},
        tools=_gemini_tools(request.tools or []),
        generationConfig=config,
    )
    return {"contents": [{"role": "user", "parts": [{"text": question.text}]}], **optional}


def _versioned(base: str, version: str) -> str:
    return base if re.search(r"/v\d\w*(/|\Z)", base) else f"{base}/{version}"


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
        lambda base, model: f"{_versioned(base.removesuffix('/messages'), 'v1')}/messages",
        _anthropic_body,
        ("x-api-key", ""),
        (("anthropic-version", _ANTHROPIC_VERSION),),
    ),
    "gemini": Dialect(
        "https://generativelanguage.googleapis.com",
        "GEMINI_API_KEY",
        lambda base, model: (
            f"{_versioned(base, 'v1beta')}/models/{quote(model.removeprefix('models/'))}:generateContent"
        ),
        _gemini_body,
        ("x-goog-api-key", ""),
    ),
}
