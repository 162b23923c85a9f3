"""Turn a config's providers into arms: one for each provider and prompt, named as in promptfoo's results."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, NamedTuple

import tomli_w

from markscheme.diagnostics import MarkschemeError, Source
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.scaffold.promptfoo.config import Config, NotCarried
from markscheme.scaffold.promptfoo.prompts import ConfigPrompt
from markscheme.suite.config_file import validate_config
from markscheme.suite.layout import CONFIG

_ID = re.compile(r"(openai|anthropic|google|ollama|openrouter):(?:(chat|messages|responses):)?(.+)")
_OTHER_API = re.compile(
    r"(completion|embeddings?|image|video|assistant|realtime|moderation|transcription|live|agents|chatkit)(:|\Z)"
    r"|codex(-sdk|-app-server)?(:|\Z)|claude-(agent-sdk|code)"
)
_VENDORS: dict[str, Row] = {
    "openai": {"provider": "openai"},
    "anthropic": {"provider": "anthropic"},
    "google": {"provider": "gemini"},
    "ollama": {"provider": "openai", "base_url": "http://localhost:11434/v1", "price": {"input": 0, "output": 0}},
    "openrouter": {
        "provider": "openai",
        "base_url": "https://openrouter.ai/api/v1",
        "api_key_env": "OPENROUTER_API_KEY",
    },
}
_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9]")
_SETTINGS = {
    **{name: name for name in ("temperature", "top_p", "seed", "stop", "max_tokens", "max_completion_tokens", "tools")},
    **dict.fromkeys(("maxOutputTokens", "max_output_tokens", "num_predict"), "max_tokens"),
    **dict.fromkeys(("stopSequences", "stop_sequences"), "stop"),
    "topP": "top_p",
    "apiBaseUrl": "base_url",
    "apiKeyEnvar": "api_key_env",
}
_PARAMETERS = {
    "openai": ("frequency_penalty", "presence_penalty", "response_format", "tool_choice", "reasoning_effort"),
    "anthropic": ("top_k", "thinking", "tool_choice"),
    "gemini": ("generationConfig", "safetySettings"),
}
_MAX_TOKENS = 1024  # promptfoo's own default for OpenAI's and Anthropic's chat models
_MAX_REASONING_TOKENS = 8192


class ConfigArm(NamedTuple):
    """An arm's name, its keys in `grade.toml`, and the index of its prompt. With no keys, it takes saved answers."""

    name: str
    settings: Row
    prompt: int


def read_providers(config: Config) -> list[Row]:
    """The providers, each as a mapping with an `id`."""
    providers = []
    for item in config.items(config.top.get("providers") or config.top.get("targets")):
        if type(item) is str:
            # A result names such a provider without its API.
            item = {"id": item, "label": re.sub(r"^(openai:chat|anthropic:messages):", _vendor_of, item)}
        provider = config.mapping(item, "a provider")
        if len(provider) == 1 and type(options := next(iter(provider.values()))) is dict:
            provider = {"label": options.get("id"), **options, "id": next(iter(provider))}
        providers.append(provider)
    return providers


def _vendor_of(prefix: re.Match[str]) -> str:
    return prefix[0].partition(":")[0] + ":"


def plan_arms(config: Config, providers: list[Row], prompts: list[ConfigPrompt]) -> list[ConfigArm]:
    """An arm for each provider and each prompt that it answers."""
    arms = []
    for provider in providers:
        name = _arm_name(str(provider.get("label") or provider.get("id")))
        try:
            settings = _settings(config, provider, name)
        except NotCarried as reason:
            config.note(f"the arm {name} has no provider, and takes saved answers: {reason}")
            settings = {}
        for index, prompt in enumerate(prompts):
            if _answers(provider, prompt):
                arms.append(ConfigArm(name, settings if prompt.content is not None else {}, index))
    uses = Counter(arm.name for arm in arms)
    seen: Counter[str] = Counter()
    named = []
    for arm in arms:
        seen[arm.name] += 1
        if uses[arm.name] > 1:
            arm = arm._replace(name=f"{arm.name}#{seen[arm.name]}")
        named.append(arm)
    return named


def _arm_name(label: str) -> str:
    """A provider's label, without what an arm's name may not have. A path is the usual reason."""
    printable = "".join(filter(str.isprintable, label))
    return re.sub(r"\.{2,}", ".", printable).lstrip("./\\ ") or "unnamed"


def _answers(provider: Row, prompt: ConfigPrompt) -> bool:
    """Whether a prompt is among those that a provider is limited to, by its label or the start of it."""
    labels = provider.get("prompts")
    if type(labels) is not list:
        return True
    return any(re.fullmatch(re.escape(str(label)).replace(r"\*", ".*") + "(:.*)?", prompt.label) for label in labels)


def _settings(config: Config, provider: Row, name: str) -> Row:
    found = _ID.fullmatch(str(provider.get("id")))
    if not found or _OTHER_API.match(found[3]):
        raise NotCarried("there is no such provider here")
    vendor, api, model = found.groups()
    given = config.mapping(config.loaded(provider.get("config")), "a provider's `config`")
    if provider.get("transform"):
        raise NotCarried("its `transform` is code")
    if "apiHost" in given or provider.get("env") or "{{" in f"{model}{given.get('apiBaseUrl')}":
        raise NotCarried("its address or its model comes from `apiHost` or from the environment")
    if api == "responses":
        config.note(f"the arm {name} calls /chat/completions, where promptfoo calls /responses")
    settings = {**_VENDORS[vendor], "model": model}
    for key, written in _with_generation_settings(given).items():
        is_parameter = key in _PARAMETERS[settings["provider"]]
        value = config.loaded(written) if is_parameter or key in _SETTINGS else None
        if value is None or _needs_promptfoo(value):
            config.note(f"the setting `{key}` of {name} was not carried over")
        elif value == {}:
            continue
        elif is_parameter:
            settings.setdefault("parameters", {})[key] = value
        else:
            settings[_SETTINGS[key]] = value
    if type(settings.get("tools")) is dict:  # Gemini's provider takes a single tool
        settings["tools"] = [settings["tools"]]
    if "tools" in settings:
        config.note("promptfoo tests tool calls as text; here they are in `calls`, and not in the text")
    _add_defaults(config, settings, vendor, name)
    try:
        validate_config(Source(CONFIG, tomli_w.dumps({"arms": {"converted": settings}})))
    except MarkschemeError as error:
        raise NotCarried(error.diagnostics[0].message.replace("arms.converted.", "")) from None
    return settings


def _with_generation_settings(given: Row) -> Row:
    """A provider's `config`, in which the settings that an arm names are moved out of Gemini's `generationConfig`."""
    nested = given.get("generationConfig")
    if type(nested) is not dict:
        return given
    moved = {key: value for key, value in nested.items() if key in _SETTINGS}
    others = {key: value for key, value in nested.items() if key not in _SETTINGS}
    return {**given, **moved, "generationConfig": others}


def _needs_promptfoo(value: Any) -> bool:
    """Whether a setting holds a template, a file or a null, which `grade.toml` cannot."""
    if type(value) is dict:
        value = list(value.values())
    if type(value) is list:
        return any(map(_needs_promptfoo, value))
    return value is None or bool(re.search(r"\{\{|file://", dumps(value)))


def _add_defaults(config: Config, settings: Row, vendor: str, name: str) -> None:
    """Add what promptfoo sends when the config is silent, and the limit that a priced arm needs."""
    is_reasoning = vendor == "openai" and bool(_REASONING_MODEL.match(settings["model"]))
    has_defaults = vendor in ("openai", "anthropic", "openrouter") and not is_reasoning
    if is_reasoning:  # promptfoo does not send these to such a model
        settings.pop("temperature", None)
        settings.pop("max_tokens", None)
    if has_defaults and "thinking" not in settings.get("parameters", {}):
        settings.setdefault("temperature", 0)
    if settings.keys() & {"max_tokens", "max_completion_tokens"}:
        return
    if has_defaults:
        settings["max_tokens"] = _MAX_TOKENS
    else:
        settings["max_completion_tokens" if is_reasoning else "max_tokens"] = _MAX_REASONING_TOKENS
        config.note(f"the arm {name} is limited to {_MAX_REASONING_TOKENS:,} tokens, so that its cost has a bound")
