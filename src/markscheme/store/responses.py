"""Read a model API's response body. Its shape tells which API it is from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from markscheme.model.answer import Row, raw_of
from markscheme.model.json_text import dumps

_FINISHES = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos"), "stop"),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), "tool_calls"),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "continuation"), "length"),
    **dict.fromkeys(("model_context_window_exceeded", "pause_turn"), "length"),
    **dict.fromkeys(("safety", "recitation", "blocklist", "prohibited_content", "spii"), "content_filter"),
}


class Reply(NamedTuple):
    """What a model said in one response, in a form that is the same for every API."""

    text: str = ""
    tool_calls: list[Row] | None = None
    """Each has `name`, `arguments` as JSON text, and `id` if the provider gave one."""
    finish: str | None = None
    """`stop`, `length`, `tool_calls`, `content_filter`, `refusal`, or the provider's own word."""
    usage: dict[str, int] | None = None
    """See `usage_of`."""
    refusal: str | None = None
    model: str | None = None
    error: str | None = None
    """Set when the body holds no answer to grade."""

    def row(self) -> Row:
        """The fields of a stored answer."""
        answer: Row = {"output": self.text, "tool_calls": self.tool_calls or None}
        if self.error:
            answer = {"error": self.error}
        more = {"finish": self.finish, "usage": self.usage, "refusal": self.refusal, "model": self.model}
        return {name: value for name, value in {**answer, **more}.items() if value is not None}


def replies_of(body: Any) -> list[Reply]:
    """A reply for each choice in the body, or none when it is no response. The first has the usage."""
    if type(body) is dict and (parse := _parser_of(body)):
        return parse(body)
    return []


def reply_of(body: Any) -> Reply | None:
    """The first reply in a response body, or None when it is not a response."""
    return next(iter(replies_of(body)), None)


def error_text(error: Any) -> str:
    """The message of an error object, however deep its provider wraps it."""
    while type(error) is dict and (inner := error.get("error") or error.get("message")):
        error = inner
    return error if type(error) is str else dumps(error)


def finish_name(reason: Any) -> str | None:
    """Our name for an API's reason for stopping, or the API's own in lower case."""
    if type(reason) is not str or not reason:
        return None
    return _FINISHES.get(reason.lower(), reason.lower())


def usage_of(input: Any, output: Any, cached: Any = 0, written: Any = 0, reasoning: Any = 0) -> dict[str, int] | None:
    """The token counts as they are stored, or None if there are none.

    `input_tokens` includes the cached and cache-write tokens, and `output_tokens` the reasoning tokens.
    """
    totals = {"input_tokens": input, "output_tokens": output}
    parts = {"cached_tokens": cached, "cache_write_tokens": written, "reasoning_tokens": reasoning}
    counts = {**totals, **{name: count for name, count in parts.items() if count}}
    return {name: count for name, count in counts.items() if type(count) is int and count >= 0} or None


def total(*counts: Any) -> int | None:
    """The sum of those that are given, or None when none is."""
    given = [count for count in counts if type(count) is int]
    return sum(given) if given else None


def get_nested(value: Any, *keys: str) -> Any:
    """The value at a path of keys, or None if any step is not there."""
    for key in keys:
        if type(value) is not dict:
            return None
        value = value.get(key)
    return value


def objects(value: Any) -> list[Row]:
    """The objects in a list. It is empty for any other value."""
    if type(value) is not list:
        return []
    return [item for item in value if type(item) is dict]


def text_of(content: Any) -> str:
    """A message's text, whether it is one string or a list of parts. Reasoning is left out."""
    if type(content) is not list:
        return raw_of(content)
    parts = (part if type(part) is dict else {"text": part} for part in content)
    said = (part for part in parts if part.get("type", "text") in ("text", "input_text", "output_text"))
    return "".join(part["text"] for part in said if type(part.get("text")) is str and not part.get("thought"))


def message_reply(message: Any) -> Reply:
    """The text and tool calls of one message, in any provider's form."""
    content = get_nested(message, "parts")  # Gemini's name for it
    if content is None:
        content = get_nested(message, "content")
    parts = objects(content)
    calls = [
        *objects(get_nested(message, "tool_calls")),
        *objects([get_nested(message, "function_call")]),
        *(part for part in parts if part.get("type") == "tool_use"),
        *objects([part.get("functionCall") or part.get("function_call") for part in parts]),
    ]
    refusal = get_nested(message, "refusal") or "".join(text_of(part.get("refusal")) for part in parts)
    return Reply(text_of(content), [_tool_call(call) for call in calls], refusal=text_of(refusal) or None)


def _tool_call(call: Row) -> Row:
    inner = next(iter(objects([call.get("function"), call.get("custom")])), call)
    arguments: Any = next((inner[key] for key in ("arguments", "input", "args") if inner.get(key) is not None), {})
    stored = {"name": inner.get("name") or inner.get("function"), "arguments": raw_of(arguments)}
    if id := call.get("call_id") or call.get("id"):
        stored["id"] = id
    return stored


def _parser_of(body: Row) -> Callable[[Row], list[Reply]] | None:
    """The parser for the API whose shape the body has."""
    if any(
        "message" in choice or {"text", "finish_reason"} <= choice.keys() for choice in objects(body.get("choices"))
    ):
        return _parse_openai_chat
    if type(body.get("output")) is list and (body.get("object") == "response" or _has_items(body)):
        return _parse_openai_responses
    if type(body.get("content")) is list and (body.get("type") == "message" or "stop_reason" in body):
        return _parse_anthropic
    candidates = objects(body.get("candidates"))
    if (
        any("finishReason" in one or get_nested(one, "content", "parts") for one in candidates)
        or "promptFeedback" in body
    ):
        return _parse_gemini
    if body.get("error"):
        return lambda body: [Reply(error=error_text(body["error"]))]
    return None


def _has_items(body: Row) -> bool:
    types = [item.get("type") for item in objects(body["output"])]
    return "status" in body and any(name in ("message", "function_call", "reasoning") for name in types)


def _model(body: Row, key: str = "model") -> str | None:
    name = body.get(key)
    if type(name) is str and name:
        return name
    return None


def _openai_usage(usage: Any, input: str, output: str) -> dict[str, int] | None:
    cached, written = (get_nested(usage, f"{input}_details", key) for key in ("cached_tokens", "cache_write_tokens"))
    reasoning = get_nested(usage, f"{output}_details", "reasoning_tokens")
    return usage_of(get_nested(usage, input), get_nested(usage, output), cached, written, reasoning)


def _parse_openai_chat(body: Row) -> list[Reply]:
    usage = _openai_usage(body.get("usage"), "prompt_tokens", "completion_tokens")
    replies = []
    for choice in objects(body["choices"]):
        reply = message_reply(choice.get("message") or {"content": choice.get("text")})
        reply = reply._replace(finish=finish_name(choice.get("finish_reason")), usage=usage, model=_model(body))
        if choice.get("error"):
            reply = reply._replace(error=error_text(choice["error"]))
        replies.append(reply)
        usage = None  # it covers every choice, and is counted once
    return replies


def _parse_openai_responses(body: Row) -> list[Reply]:
    items = objects(body["output"])
    said = [item for item in items if item.get("type") == "message" and item.get("phase") != "commentary"]
    calls = [item for item in items if item.get("type") in ("function_call", "custom_tool_call")]
    parts = [part for item in said for part in objects(item.get("content"))]
    reply = message_reply({"content": parts, "tool_calls": calls})
    status = body.get("status") or "completed"
    if status == "incomplete":
        filtered = get_nested(body, "incomplete_details", "reason") == "content_filter"
        reply = reply._replace(finish="content_filter" if filtered else "length")
    elif status == "completed":
        reply = reply._replace(finish="tool_calls" if calls else "stop")
    else:
        reply = reply._replace(error=error_text(body.get("error") or f"the response's status is {status}"))
    return [reply._replace(usage=_openai_usage(body.get("usage"), "input_tokens", "output_tokens"), model=_model(body))]


def _parse_anthropic(body: Row) -> list[Reply]:
    usage, finish = body.get("usage"), finish_name(body.get("stop_reason"))
    cached, written = get_nested(usage, "cache_read_input_tokens"), get_nested(usage, "cache_creation_input_tokens")
    thinking = get_nested(usage, "output_tokens_details", "thinking_tokens")
    input = total(get_nested(usage, "input_tokens"), cached, written)
    tokens = usage_of(input, get_nested(usage, "output_tokens"), cached, written, thinking)
    reply = message_reply(body)._replace(finish=finish, usage=tokens, refusal=None, model=_model(body))
    if finish == "refusal":
        reply = reply._replace(refusal=text_of(get_nested(body, "stop_details", "explanation") or "refused"))
    elif finish == "schema_enforcement_failed":
        reply = reply._replace(error="the provider could not enforce the schema")
    return [reply]


def _parse_gemini(body: Row) -> list[Reply]:
    counts = body.get("usageMetadata")
    thoughts = get_nested(counts, "thoughtsTokenCount")
    input = total(get_nested(counts, "promptTokenCount"), get_nested(counts, "toolUsePromptTokenCount"))
    # Counts of zero are left out of the body.
    output = total(get_nested(counts, "candidatesTokenCount"), thoughts, None if input is None else 0)
    usage = usage_of(input, output, get_nested(counts, "cachedContentTokenCount"), 0, thoughts)
    model, blocked = _model(body, "modelVersion"), get_nested(body, "promptFeedback", "blockReason")
    replies = [
        _parse_gemini_candidate(candidate)._replace(model=model) for candidate in objects(body.get("candidates"))
    ]
    if not replies and blocked:
        replies = [Reply(finish="content_filter", refusal=f"the prompt was blocked: {blocked}", model=model)]
    first, *others = replies or [Reply(error="the response has no candidates", model=model)]
    return [first._replace(usage=usage), *others]


def _parse_gemini_candidate(candidate: Row) -> Reply:
    reply = message_reply(candidate.get("content"))
    finish = finish_name(candidate.get("finishReason"))
    if finish == "stop" and reply.tool_calls:
        finish = "tool_calls"
    return reply._replace(finish=finish)
