"""What a span's OpenTelemetry attributes mean, in the GenAI, OpenLLMetry and OpenInference conventions."""

from __future__ import annotations

import re
from typing import Any

from markscheme.conversation.parts import first_given
from markscheme.files.envelopes import is_envelope
from markscheme.model.answer import Row, nest, raw_of
from markscheme.model.json_text import parsed
from markscheme.store.responses import get_nested, objects
from markscheme.store.traces.span import Kind, Span, count_of

# Each tuple names one thing in several conventions. The first that a span has counts.
_KINDS = (
    *("openinference.span.kind", "langfuse.observation.type", "langsmith.span.kind", "gen_ai.operation.name"),
    *("traceloop.span.kind", "llm.request.type"),
)
_REQUESTS = (
    *("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request", "gen_ai.prompt"),
    *("gen_ai.prompt_json", "llm.prompts"),
)
_REPLIES = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "gen_ai.completion", "gen_ai.completion_json")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "tool_arguments", "ai.toolCall.args", "ai.toolCall.input"),
    "gcp.vertex.agent.tool_call_args",
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.output", "tool_response", "ai.toolCall.result", "ai.toolCall.output"),
    "gcp.vertex.agent.tool_response",
)
_INPUTS = ("input.value", "traceloop.entity.input", "langfuse.observation.input", "ai.prompt")
_OUTPUTS = ("output.value", "traceloop.entity.output", "langfuse.observation.output")
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_FINISHES = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")

_KIND_OF_WORD = {
    **dict.fromkeys(("llm", "generation", "chat", "completion", "text_completion", "generate_content"), Kind.MODEL),
    **dict.fromkeys(("tool", "execute_tool"), Kind.TOOL),
    **dict.fromkeys(("evaluator", "score"), Kind.SCORER),
}
_EMBEDS = re.compile(r"(?i)\bembed(dings?|many|_content)?\b|doEmbed|Embeddings?$")
_PREPARES = re.compile(r"\._prepare_chat")  # LlamaIndex marks this step as a model call
_AI_SDK_MODEL_CALL = re.compile(r"ai\.\w+\.do(Generate|Stream)")


def kind_of(word: Any, name: str) -> Kind:
    """The kind of a span with this name, from any tool's word for it. Some tools count embeddings as model calls."""
    kind = _KIND_OF_WORD.get(str(word).lower(), Kind.OTHER)
    if kind is Kind.MODEL and (_EMBEDS.search(name) or _PREPARES.search(name)):
        return Kind.OTHER
    return kind


def with_attributes(span: Span, attributes: Row) -> Span:
    """The span, with whatever it lacks filled in from its attributes."""
    request, reply = _request(attributes), _reply(attributes)
    kind = span.kind
    if kind is Kind.OTHER:
        kind = _kind(span.name, attributes, has_messages=bool(request or reply))
    if kind is Kind.TOOL:
        request, reply = _tool_side(attributes, _ARGUMENTS, request), _tool_side(attributes, _RESULTS, reply)
    if kind is Kind.MODEL:
        given, other_input = _two_records(span.input, request, first_given(attributes, *_INPUTS))
        made, other_output = _two_records(span.output, reply, first_given(attributes, *_OUTPUTS))
        span = span._replace(input=given, output=made, other_input=other_input, other_output=other_output)
    if request is None:
        request = first_given(attributes, *_INPUTS)
    if reply is None:
        reply = first_given(attributes, *_OUTPUTS)
    finish = parsed(first_given(attributes, *_FINISHES))
    if type(finish) is list:
        finish = next(iter(finish), None)
    found = {
        "input": request,
        "output": reply,
        "instructions": attributes.get("gen_ai.system_instructions"),
        "error": _error(attributes),
        "finish": finish,
        "input_tokens": count_of(first_given(attributes, *_INPUT_TOKENS)),
        "output_tokens": count_of(first_given(attributes, *_OUTPUT_TOKENS)),
        "tool": raw_of(first_given(attributes, *_TOOL_NAMES)),
        "call_id": raw_of(first_given(attributes, *_CALL_IDS)),
    }
    lacking = {name: value for name, value in found.items() if getattr(span, name) in (None, "")}
    return span._replace(kind=kind, **lacking)


def _two_records(own: Any, messages: Any, sdk_value: Any) -> tuple[Any, Any]:
    """The record of a model call's input or output that counts, and the other one. Bare text shows no calls."""
    if messages is None:
        return own, None
    if is_envelope(own):
        return own, messages
    return messages, sdk_value


def _tool_side(attributes: Row, keys: tuple[str, ...], messages: Any) -> Any:
    """A tool's arguments or result. Strands records each as the content of one message."""
    value = first_given(attributes, *keys)
    if value is None and len(objects(messages)) == 1:
        return objects(messages)[0].get("content")
    return value


def _error(attributes: Row) -> str:
    if attributes.get("gen_ai.tool.status") == "error":
        return "error"
    return raw_of(attributes.get("error.type"))


def _kind(name: str, attributes: Row, has_messages: bool) -> Kind:
    words = [attributes[key] for key in _KINDS if key in attributes]
    for word in words:
        if (kind := kind_of(word, name)) is not Kind.OTHER:
            return kind
    if (
        attributes.keys() & {"gen_ai.tool.name", "ai.toolCall.name"}
        or attributes.get("mcp.method.name") == "tools/call"
    ):
        return Kind.TOOL
    if _EMBEDS.search(" ".join([*map(str, words), name])):
        return Kind.OTHER
    if "gen_ai.input.messages" in attributes or _AI_SDK_MODEL_CALL.match(str(attributes.get("ai.operationId"))):
        return Kind.MODEL
    if not words and (has_messages or "gen_ai.request.model" in attributes):
        return Kind.MODEL
    return Kind.OTHER


def _request(attributes: Row) -> Any:
    return _messages(attributes, _REQUESTS, ("gen_ai.prompt.", "llm.prompts.", "llm.input_messages."))


def _reply(attributes: Row) -> Any:
    text = first_given(attributes, "ai.response.text", "ai.response.object")
    calls = attributes.get("ai.response.toolCalls")
    if text is not None or calls is not None:
        return [{"role": "assistant", "content": raw_of(text), "tool_calls": calls}]
    prefixes = ("gen_ai.completion.", "llm.completions.", "llm.output_messages.")
    reply = _messages(attributes, _REPLIES, prefixes, "assistant")
    choices = objects(parsed(reply))
    if len(choices) > 1 and len(choices) == count_of(attributes.get("gen_ai.request.choice.count")):
        return choices[:1]
    return reply


def _messages(attributes: Row, keys: tuple[str, ...], prefixes: tuple[str, ...], role: str = "user") -> Any:
    """The messages under one of `keys`, or those that are spread over numbered attributes such as `PREFIX.0.role`."""
    for prefix in prefixes:
        spread = {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}
        numbered = nest({key: value for key, value in spread.items() if key[:1].isdecimal()})
        if messages := objects(_with_lists(numbered)):
            return [{"role": role, **_numbered_message(message)} for message in messages]
    # Google's ADK writes `{}` for content that it was told not to record.
    return next((attributes[key] for key in keys if attributes.get(key) not in (None, "", "{}", {})), None)


def _with_lists(value: Any) -> Any:
    """The value with each object whose keys are all numbers as a list."""
    if type(value) is not dict:
        return value
    if value and all(key.isdecimal() and len(key) < 10 for key in value):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(item) for key, item in value.items()}


def _numbered_message(fields: Row) -> Row:
    """A message in OpenAI's shape. OpenInference wraps each message, call and part in an object of its own."""
    message = dict(fields)
    if type(fields.get("message")) is dict:
        message = dict(fields["message"])
    if type(message.get("tool_calls")) is list:
        message["tool_calls"] = [get_nested(call, "tool_call") or call for call in message["tool_calls"]]
    if parts := objects(message.pop("contents", None)):
        message["content"] = [_numbered_part(part) for part in parts]
    if "function_call_name" in message:
        arguments = message.get("function_call_arguments_json")
        message["function_call"] = {"name": message["function_call_name"], "arguments": arguments}
    if prompt := message.get("user") or get_nested(message, "prompt", "text"):  # that of a text completion
        message.setdefault("content", prompt)
    return message


def _numbered_part(part: Row) -> Any:
    if type(part.get("tool_call")) is dict:
        return {**part["tool_call"], "type": "function"}
    return part.get("message_content", part)
