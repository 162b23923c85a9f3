"""Read a model API's response body. Its shape tells which API it is from."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from markscheme.conversation.frameworks import automatic_calls
from markscheme.conversation.messages import read_messages
from markscheme.conversation.turns import tool_calls_in
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import StoredMessages, UnreadableMessage
from markscheme.model.finish import BROKE_OFF, finish_name, finish_reason_in
from markscheme.model.json_text import dumps
from markscheme.model.usage import PRICE_OPTIONS, USUAL_OPTIONS

# Google's older SDKs save an enum as its number.
_GEMINI_FINISH_NUMBERS = dict(
    enumerate(("STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"), 1)
)


class Reply(NamedTuple):
    """What a model said in one response, in a form that is the same for every API."""

    text: str = ""
    tool_calls: list[Row] | None = None
    """Each has `name`, `arguments` as JSON text, and `id` if the provider gave one."""
    finish: str | None = None
    """`stop`, `length`, `tool_calls`, `content_filter`, `refusal`, `error`, or the provider's own word."""
    usage: Row | None = None
    """See `usage_of`."""
    refusal: str | None = None
    model: str | None = None
    error: str | None = None
    """Set when the body holds no answer to grade."""
    messages: list[Row] | None = None
    """The reply in the stored form, when it is several turns, as when the provider ran tools itself."""
    unread: list[Any] | None = None
    """The provider's own messages, when they have a part that cannot be read."""

    def row(self) -> Row:
        """The fields of an answer that was read from a user's file, where `refusal` may be a column of their own."""
        row = self.stored_row()
        if "refusal" in row:
            row["api_refusal"] = row.pop("refusal")
        return row

    def stored_row(self) -> Row:
        """The fields of a stored answer."""
        answer: Row = {"output": self.text, "tool_calls": self.tool_calls or None, "messages": self.messages}
        if self.unread:  # kept whole, as it was paid for; reading it back reports the part
            answer = {"messages": self.unread}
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


def message_reply(message: Any) -> Reply:
    """The text and tool calls of one message of the assistant's, in any provider's form."""
    if type(message) is not dict:
        return Reply()
    return _read_reply([{"content": None, **message, "role": "assistant"}])


def _read_reply(vendor_messages: list[Any]) -> Reply:
    try:
        messages = read_messages(vendor_messages)
    except UnreadableMessage:
        return Reply(unread=vendor_messages)
    said = [message for message in messages if message["role"] == "assistant"]
    text = "".join(message["content"] for message in said)
    refusal = "".join(message.get("refusal", "") for message in said)
    reply = Reply(text, tool_calls_in(messages), refusal=refusal or None)
    if len(messages) > 1:
        return reply._replace(messages=StoredMessages(messages))
    return reply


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
    has_answer = any(finish_reason_in(one) or get_nested(one, "content", "parts") for one in candidates)
    if has_answer or "promptFeedback" in body or get_nested(body, "prompt_feedback", "block_reason"):
        return _parse_gemini
    if body.get("error"):
        return lambda body: [Reply(error=error_text(body["error"]))]
    return None


def _has_items(body: Row) -> bool:
    types = [item.get("type") for item in objects(body["output"])]
    return "status" in body and any(name in ("message", "function_call", "reasoning", "mcp_call") for name in types)


def _model(body: Row, key: str = "model") -> str | None:
    name = body.get(key)
    if type(name) is str and name:
        return name
    return None


def _with_finish(reply: Reply, reason: Any) -> Reply:
    """The reply with its finish, and with an error if that says that the provider broke off."""
    finish = finish_name(reason)
    if finish == BROKE_OFF:
        return reply._replace(finish=finish, error=f"the provider broke off, with the finish {reason!r}")
    return reply._replace(finish=finish)


def _with_price_options(usage: Row | None, holder: Any) -> Row | None:
    """The usage with the service tier, speed and region that the provider reports, where they are not the usual."""
    if usage is None:
        return None
    options = {name: get_nested(holder, name) for name in PRICE_OPTIONS}
    return usage | {name: word for name, word in options.items() if type(word) is str and word not in USUAL_OPTIONS}


def openai_usage(usage: Any, input_key: str = "prompt_tokens", output_key: str = "completion_tokens") -> Row | None:
    """The token counts in a `usage` of OpenAI's form.

    Some compatible servers count reasoning outside the output tokens. It is billed as output, so it is added.
    """
    input, output = get_nested(usage, input_key), get_nested(usage, output_key)
    cached = get_nested(usage, f"{input_key}_details", "cached_tokens")
    written = get_nested(usage, f"{input_key}_details", "cache_write_tokens")
    reasoning = get_nested(usage, f"{output_key}_details", "reasoning_tokens") or get_nested(usage, "reasoning_tokens")
    if type(input) is int and type(output) is int:
        uncounted = (total(get_nested(usage, "total_tokens")) or 0) - input - output
        if uncounted > 0 and uncounted == total(cached, written):
            input += uncounted
        elif uncounted > 0:
            output, reasoning = output + uncounted, reasoning or uncounted
        elif type(reasoning) is int and reasoning > output:
            output += reasoning
    return usage_of(input, output, cached, written, reasoning)


def _parse_openai_chat(body: Row) -> list[Reply]:
    usage = _with_price_options(openai_usage(body.get("usage")), body)
    replies = []
    for choice in objects(body["choices"]):
        reply = message_reply(choice.get("message") or {"content": choice.get("text")})
        reply = _with_finish(reply, finish_reason_in(choice))._replace(usage=usage, model=_model(body))
        if error := choice.get("error") or body.get("error"):
            reply = reply._replace(error=error_text(error))
        replies.append(reply)
        usage = None  # it covers every choice, and is counted once
    return replies


def _parse_openai_responses(body: Row) -> list[Reply]:
    items = objects(body["output"])
    reply = _read_reply(body["output"])
    said = [item for item in items if item.get("type") == "message"]
    final = [item for item in said if item.get("phase") != "commentary"]
    if len(final) < len(said) and not reply.unread:  # commentary is a turn, and no part of the answer
        reply = reply._replace(text=_read_reply(final).text, messages=StoredMessages(read_messages(items)))
    calls = [item for item in items if item.get("type") in ("function_call", "custom_tool_call")]
    status = body.get("status") or "completed"
    if status == "incomplete":
        filtered = get_nested(body, "incomplete_details", "reason") == "content_filter"
        reply = reply._replace(finish="content_filter" if filtered else "length")
    elif status == "completed":
        reply = reply._replace(finish="tool_calls" if calls else "stop")
    else:
        reply = reply._replace(error=error_text(body.get("error") or f"the response's status is {status}"))
    usage = _with_price_options(openai_usage(body.get("usage"), "input_tokens", "output_tokens"), body)
    return [reply._replace(usage=usage, model=_model(body))]


def _parse_anthropic(body: Row) -> list[Reply]:
    usage = body.get("usage")
    cached, written = get_nested(usage, "cache_read_input_tokens"), get_nested(usage, "cache_creation_input_tokens")
    thinking = get_nested(usage, "output_tokens_details", "thinking_tokens")
    input = total(get_nested(usage, "input_tokens"), cached, written)
    tokens = usage_of(input, get_nested(usage, "output_tokens"), cached, written, thinking)
    if tokens and (written_for_hour := total(get_nested(usage, "cache_creation", "ephemeral_1h_input_tokens"))):
        tokens["cache_write_1h_tokens"] = written_for_hour
    reply = _with_finish(message_reply(body), body.get("stop_reason"))
    reply = reply._replace(usage=_with_price_options(tokens, usage), refusal=None, model=_model(body))
    if reply.finish == "refusal":
        reply = reply._replace(refusal=raw_of(get_nested(body, "stop_details", "explanation") or "refused"))
    elif reply.finish == "schema_enforcement_failed":
        reply = reply._replace(error="the provider could not enforce the schema")
    return [reply]


def _camel_case_keys(value: Any) -> Row:
    """An object with its keys as Gemini's API spells them. Its Python SDK saves them in snake case."""
    if type(value) is not dict:
        return {}
    return {re.sub(r"_([a-z])", lambda found: found[1].upper(), key): item for key, item in value.items()}


def _parse_gemini(body: Row) -> list[Reply]:
    body = _camel_case_keys(body)
    counts = _camel_case_keys(body.get("usageMetadata"))
    thoughts = get_nested(counts, "thoughtsTokenCount")
    input = total(get_nested(counts, "promptTokenCount"), get_nested(counts, "toolUsePromptTokenCount"))
    # Counts of zero are left out of the body.
    output = total(get_nested(counts, "candidatesTokenCount"), thoughts, None if input is None else 0)
    usage = usage_of(input, output, get_nested(counts, "cachedContentTokenCount"), 0, thoughts)
    usage = _with_price_options(usage, {"service_tier": counts.get("serviceTier")})
    model, blocked = _model(body, "modelVersion"), _camel_case_keys(body.get("promptFeedback")).get("blockReason")
    replies = [
        _parse_gemini_candidate(candidate)._replace(model=model) for candidate in objects(body.get("candidates"))
    ]
    if not replies and blocked:
        replies = [Reply(finish="content_filter", refusal=f"the prompt was blocked: {blocked}", model=model)]
    first, *others = replies or [Reply(error="the response has no candidates", model=model)]
    if (earlier := automatic_calls(body)) and (candidates := objects(body.get("candidates"))):
        whole = _read_reply([*earlier, *objects([candidates[0].get("content")])])
        first = first._replace(tool_calls=whole.tool_calls, messages=whole.messages, unread=whole.unread)
    return [first._replace(usage=usage), *others]


def _parse_gemini_candidate(candidate: Row) -> Reply:
    reason = _camel_case_keys(candidate).get("finishReason")
    if type(reason) is int:
        reason = _GEMINI_FINISH_NUMBERS.get(reason)
    reply = _with_finish(message_reply(candidate.get("content")), reason)
    if reply.finish == "stop" and any("result" not in call for call in reply.tool_calls or ()):
        return reply._replace(finish="tool_calls")
    return reply
