"""Find the messages in a model call's input and output, which tracing tools record as each SDK passed them."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from typing import Any, NamedTuple

from markscheme.conversation.content import is_message
from markscheme.conversation.messages import (
    is_conversation,
    is_from_assistant,
    last_reply,
    read_messages,
    response_messages,
)
from markscheme.conversation.parts import first_given, is_call, result_text
from markscheme.conversation.search import column_calls
from markscheme.conversation.turns import tool_calls_in
from markscheme.conversation.written import calls_beyond
from markscheme.files.envelopes import is_envelope
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.finish import finish_reason_in
from markscheme.model.json_text import dumps, parsed
from markscheme.store.responses import get_nested, objects, reply_of
from markscheme.store.traces.span import Span

_REQUEST_KEYS = ("messages", "contents", "Contents", "input", "prompt", "user_prompt", "prompts", "kwargs")
_HISTORY_KEYS = ("chat_history", "message_history", "history")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_REPLY_KEYS = ("messages", "output", "outputs", "response", "result")
_PART_TYPES = ("text", "input_text", "output_text", "thinking", "tool_use", "tool_result", "tool-call", "function")
_AI_SDK_KEYS = frozenset(("finishReason", "toolCalls", "toolResults", "files", "warnings"))
_SPEAKER = re.compile(r"^(system|developer|user|assistant|tool): ", re.MULTILINE)
_PRINTED_CALL = re.compile(r"""\btool_?[cC]alls["']?[=:] ?\[(?=[\w{])|\b(?:Function|Tool)Call(?:Part)?\(""")
_PRINTED_NAME = re.compile(r"""[nN]ame["']?[=:] ?["'][\w.-]+["']""")
_MAX_LITERAL_CHARS = 100_000
_HIDDEN = re.compile(r"(?i)[_<\[]+(redacted|omitted|elided|masked|hidden|scrubbed\b[^\]]*)[_>\]]+")


class Exchange(NamedTuple):
    """What one model call was given and what it replied, as messages in the stored form."""

    span: Span
    request: list[Row]
    reply: list[Row]
    finish: Any


def is_recorded(content: Any) -> bool:
    """Whether a span's input or output was recorded, and not left out or masked."""
    content = parsed(content)
    return content not in (None, "", {}, []) and not (type(content) is str and _HIDDEN.fullmatch(content))


def exchange_of(span: Span) -> Exchange | None:
    """The messages of a model call, or None if they were not recorded. Raises UnreadableMessage."""
    is_empty_reply = span.output == "" and not span.error
    if not (is_recorded(span.input) and (is_recorded(span.output) or is_empty_reply)):
        return None
    if any(map(_has_blank_part, (span.input, span.output))):
        return None
    sent = _request(span.input)
    if sent is None and is_recorded(span.other_input):
        sent = _request(span.other_input)
    request = _read("input", sent)
    output, instructions = parsed(span.output), span.instructions
    if get_nested(output, "object") == "response":  # OpenAI's Responses API sends them back
        instructions = instructions or output.get("instructions")
    if instructions and all(message["role"] != "system" for message in request):
        request = _read("instructions", _system(instructions)) + request
    given = _reply(span.output)
    reply = _read("output", given)
    if len(reply) > len(request) and reply[: len(request)] == request:  # an agent's output repeats its input
        reply = reply[len(request) :]
    reply = _with_column_calls(reply, span)
    messages = request + reply
    if any(_HIDDEN.fullmatch(message["content"]) for message in messages if message["role"] != "system"):
        return None
    if not any(message["content"] or "tool_calls" in message for message in messages):
        return None
    if last_reply(reply) is None:
        raise UnreadableMessage("its output holds no reply of the model's")
    return Exchange(span, request, _with_parallel_calls(reply), _finish(output, given) or span.finish)


def messages_returned(output: Any) -> list[Row]:
    """The messages in the output of any span, such as an agent's. It is empty if the output is anything else.

    Raises UnreadableMessage if a message of the model's cannot be read, since it may hold a call.
    """
    if not is_envelope(output):
        return []
    return _read_known("output", _reply(output) or [])


def messages_given(input: Any) -> list[Row]:
    """The same as `messages_returned`, for the input of any span."""
    if not is_envelope(input):
        return []
    return _read_known("input", _request(input) or [])


def _read_known(side: str, messages: list[Any]) -> list[Row]:
    with suppress(UnreadableMessage):
        return _read(side, messages)
    return _read(side, list(filter(_is_reply_or_readable, messages)))


def _is_reply_or_readable(message: Any) -> bool:
    """Whether an item of an agent's messages is a reply or any readable message, and not a framework's own record."""
    try:
        _read("output", [message])
    except UnreadableMessage:
        return is_from_assistant(message)
    return True


def verify_printed_calls(span: Span, names: set[str]) -> None:
    """Raise if a span's data is printed objects or JSON that was cut off, and shows a call of none of these tools."""
    for side, text in (("input", span.input), ("output", span.output)):
        if type(text) is str and is_envelope(text) and type(parsed(text)) is str:
            for found in _PRINTED_CALL.finditer(text):
                rest = text[found.end() :]
                if _PRINTED_NAME.search(rest) and not any(f"'{name}'" in rest or f'"{name}"' in rest for name in names):
                    raise UnreadableMessage(f"its {side} shows a tool call, and is not JSON or was cut off")


def python_literal(text: str) -> Any:
    """The JSON value of data as Python prints it. Any other text is returned as it is."""
    if len(text) > _MAX_LITERAL_CHARS:
        return text
    try:
        return parsed(dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def _with_column_calls(reply: list[Row], span: Span) -> list[Row]:
    """The reply, with the calls that only the span's columns list."""
    lacking = calls_beyond(column_calls(span.call_columns or {}), tool_calls_in(reply))
    if not lacking:
        return reply
    return [*reply, {"role": "assistant", "content": "", "tool_calls": lacking}]


def _with_parallel_calls(reply: list[Row]) -> list[Row]:
    """One model call's reply, in which calls that were recorded as a message each are one turn."""
    joined: list[Row] = []
    for message in reply:
        if joined and joined[-1]["role"] == "assistant" and "tool_calls" in message and not message["content"]:
            joined[-1] = {**joined[-1], "tool_calls": [*joined[-1].get("tool_calls", ()), *message["tool_calls"]]}
        else:
            joined.append(message)
    return joined


def _has_blank_part(content: Any) -> bool:
    """Whether messages have a text part with no text, as some SDKs write them when they are told not to record it."""
    return any({"type": "text"} in objects(message.get("parts")) for message in objects(parsed(content)))


def _read(side: str, messages: list[Any] | None) -> list[Row]:
    if messages is None:
        raise UnreadableMessage(f"its {side} is in no known shape, or was cut off")
    try:
        return read_messages([_mended(message) for message in messages if not _defines_tool(message)])
    except UnreadableMessage as error:
        raise UnreadableMessage(f"in its {side}, {error}") from None


def _defines_tool(message: Any) -> bool:
    """Whether a message only offers a tool. Langfuse's LangChain callback lists these after the real messages."""
    tool = get_nested(message, "content")
    if get_nested(message, "role") != "tool" or type(tool) is not dict or message.get("tool_call_id"):
        return False
    tool = tool.get("function", tool)
    return type(tool) is dict and "name" in tool and bool(tool.keys() & {"parameters", "input_schema"})


def _mended(message: Any) -> Any:
    """The message with its parts parsed, if they were saved as JSON text."""
    if type(message) is not dict:
        return message
    content = parsed(message.get("content"))
    if message.get("role") == "tool-call":  # smolagents says its calls again, as Python prints them
        calls = python_literal(result_text(message.get("content")).removeprefix("Calling tools:\n"))
        return {"role": "assistant", "tool_calls": calls}
    if message.get("role") == "tool-response":
        return {**message, "role": "tool"}
    if _has_parts(content):
        message = {**message, "content": content}
        if all(get_nested(part, "function", "arguments") is not None for part in content):
            message["role"] = "assistant"  # Koog gives calls the role of their results
    return message


def _has_parts(value: Any) -> bool:
    return any(part.get("type") in _PART_TYPES or is_call(part) for part in objects(value))


def _system(instructions: Any) -> list[Any]:
    content = parsed(instructions)
    if any("role" in item for item in objects(content)):
        return objects(content)
    if not (objects(content) or get_nested(content, "parts")):
        content = instructions
    return [{"role": "system", "content": content}]


def _request(given: Any) -> list[Any] | None:
    """The vendor's messages in a model call's input, or None if it has an unknown shape."""
    value = parsed(given)
    if value == {"content": "role"}:  # all that LangSmith's exporter leaves of the Claude Agent SDK's history
        return []
    if type(value) is str and _SPEAKER.match(value):
        return _spoken_lines(value)
    if type(value) is list and len(value) == 1 and not is_message(value[0]) and type(value[0]) in (list, str):
        return _request(value[0])  # LangChain takes a batch of prompts
    if type(value) is list and any(map(is_message, value)):
        return value
    if _has_parts(value):
        return [{"role": "user", "content": value}]
    if type(value) is dict:
        if is_message(value):
            return [value]
        key = next((key for key in _REQUEST_KEYS if value.get(key)), None)
        if key in ("contents", "Contents") and type(value[key]) is list and not is_conversation(value[key]):
            value = {**value, key: [{"role": "user", "content": value[key]}]}  # Google's SDK takes bare parts
        if key and (messages := _request(value[key])) is not None:
            histories = [history for history in map(value.get, _HISTORY_KEYS) if type(history) is list]
            messages = [message for history in histories if is_conversation(history) for message in history] + messages
            holders = objects([value, first_given(value, "config", "Config")])
            systems = [holder[name] for holder in holders for name in _SYSTEM_KEYS if holder.get(name)]
            return [message for system in systems for message in _system(system)] + messages
    if is_envelope(given):
        return None
    return [{"role": "user", "content": raw_of(given)}]


def _spoken_lines(text: str) -> list[Any] | None:
    """The messages of a prompt that was recorded as lines of `role: text`. That form loses a history's calls."""
    _, *pieces = _SPEAKER.split(text)
    if "tool" in pieces[::2]:
        return None
    return [{"role": role, "content": said.strip()} for role, said in zip(pieces[::2], pieces[1::2], strict=True)]


def _reply(given: Any) -> list[Any] | None:
    """The vendor's messages in a model call's output, or None if it has an unknown shape."""
    value = parsed(given)
    if type(value) is list and (messages := _listed_reply(value)):
        return messages
    if type(value) is dict and (messages := _wrapped_reply(value)) is not None:
        return messages
    if is_envelope(given):
        return None
    return [{"role": "assistant", "content": raw_of(given)}]


def _listed_reply(items: list[Any]) -> list[Any] | None:
    """The messages in a list of messages, of parts, of calls or of choices."""
    first = next(iter(objects(items)), {})
    if any(map(is_message, items)) and is_envelope(items):
        return items
    if _has_parts(items):
        return [{"role": "assistant", "content": items}]
    if "toolCallId" in first:
        return [{"role": "assistant", "tool_calls": items}]
    if is_envelope(first):
        return _wrapped_reply(first)
    return None


def _wrapped_reply(body: Row) -> list[Any] | None:
    """The messages in an API's response, or in a framework's result."""
    if messages := response_messages(body):
        return messages
    if body.keys() & _AI_SDK_KEYS and (messages := _ai_sdk_reply(body)):
        return messages
    generations = body.get("generations")
    if type(generations) is list and len(generations) == 1:
        return _generation(generations[0])
    if not is_envelope(body):
        return None
    if is_message(body) and "parts" not in body:
        return [{"role": "assistant", **body}]
    if (choices := objects(body.get("choices"))) and type(choices[0].get("text")) is str:
        return [{"role": "assistant", "content": choices[0]["text"]}]
    content = first_given(body, "content", "Content")
    if type(get_nested(content, "parts")) is list:  # Google's ADK
        return [{**content, "role": "assistant"}]
    if body.keys() & {"content", "parts"}:
        return [{**body, "role": "assistant"}]
    wrapped = [key for key in _REPLY_KEYS if is_envelope(body.get(key))]
    if len(wrapped) == 1:
        return _reply(body[wrapped[0]])
    return None


def _generation(choices: Any) -> list[Any] | None:
    """The reply in the first of LangChain's generations for one prompt."""
    generation = next(iter(objects(choices) or objects([choices])), {})
    generation = get_nested(generation, "kwargs") or generation
    if message := get_nested(generation, "message"):
        return [message]
    if type(text := get_nested(generation, "text")) is str:
        return [{"role": "assistant", "content": text}]
    return None


def _ai_sdk_reply(result: Row) -> list[Any] | None:
    """The messages in a result of the AI SDK, which may hold several steps."""
    if messages := objects(get_nested(result, "response", "messages")):
        return messages
    if steps := objects(result.get("steps")):
        said: list[Any] = []
        for step in steps:
            replied = _ai_sdk_reply(step) or [step]
            if get_nested(step, "response", "messages") and replied[: len(said)] == said:
                said = []  # these repeat the earlier steps
            said += replied
        return said
    content = first_given(result, "content", "text")
    if "object" in result:
        content = raw_of(result["object"])
    if content is None and not result.get("toolCalls"):
        return None
    reply = {"role": "assistant", "content": content, "toolCalls": _without_payloads(result.get("toolCalls"))}
    if type(content) is list:
        return [reply]
    results = [{"type": "tool-result", **item} for item in objects(_without_payloads(result.get("toolResults")))]
    return [reply, *({"role": "tool", "content": [item]} for item in results)]


def _without_payloads(items: Any) -> Any:
    """A list of calls or results, each without the `payload` that Mastra wraps it in."""
    if type(items) is not list:
        return items
    return [get_nested(item, "payload") or item for item in items]


def _finish(output: Any, messages: list[Any] | None) -> Any:
    """Why the model stopped, from wherever its output says so."""
    if reply := reply_of(output):
        return reply.finish
    holders = [output, *objects(output)[:1], get_nested(output, "llm_output")]
    generations = get_nested(output, "generations")
    if type(generations) is list and generations:
        holders += objects(generations[0])[:1]
    for last in (messages or [])[-1:]:
        holders = [last, get_nested(last, "kwargs"), *holders]
    if not is_envelope(output):
        return None
    return next(filter(None, map(finish_reason_in, objects(holders))), None)
