"""Read one part of a message, in any vendor's form. A part that is not listed here is an error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import UnreadableMessage


class Text(NamedTuple):
    """Something that was said."""

    text: str


class Refusal(NamedTuple):
    """What a model said in place of an answer, where its API sets that apart."""

    text: str


class ToolCall(NamedTuple):
    """A call of a tool. `arguments` is JSON text."""

    name: str
    arguments: str
    id: str


class ToolResult(NamedTuple):
    """What a tool gave back. `id` and `name` are the call's, where the vendor gives them."""

    text: str
    id: str = ""
    name: str = ""
    failed: bool = False
    is_beside_call: bool = False
    """Whether one part holds both call and result, so that its place does not say when the result came."""


class StepStart(NamedTuple):
    """The start of another model call within one message."""


Part = Text | Refusal | ToolCall | ToolResult | StepStart

ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "partial_json")
"""The names under which vendors put a call's arguments."""
CALL_ID_KEYS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "callId")
"""The names of a call's id, in a call or in its result."""
NOT_RECORDED = "(not recorded)"
"""Stands for arguments that a log lacks. It is not JSON, so no check can mistake it for arguments."""

_MEDIA = (
    *("image", "image_url", "input_image", "output_image", "image_file", "image-data", "image-url", "media"),
    *("audio", "audio_url", "input_audio", "output_audio", "video", "video_url", "computer_screenshot"),
    *("file", "input_file", "file-data", "file-url", "container_upload", "blob", "uri"),
    *("binary", "audio-url", "video-url", "document-url"),
)
_REASONING = (
    "thinking",
    "redacted_thinking",
    "incomplete_thinking",
    "redacted-reasoning",
    "reasoning_content",
    "reasoning_text",
    "reasoningContent",
)
_CITATIONS = ("citation", "source", "source-url", "source-document")
_SETTINGS = (
    "mcp_tool_listing",
    "tool_addition",
    "tool_removal",
    "fallback",
    "tool-approval-request",
    "tool-approval-response",
)
_SILENT_ITEMS = (
    *("reasoning", "reasoning_deadline", "current_time_reminder", "compaction", "compaction_trigger"),
    *("mcp_list_tools", "additional_tools", "configuration_update"),
)
_SILENT_TYPES = frozenset((*_MEDIA, *_REASONING, *_CITATIONS, *_SETTINGS, *_SILENT_ITEMS))
"""The types of the parts that hold no text and no act."""
_SILENT_KEYS = frozenset(
    (
        *("inlinedata", "filedata", "mediaresolution", "mediaprocessing", "thought", "thoughtsignature"),
        *(f"{kind}metadata" for kind in ("part", "image", "audio", "video", "speech", "document", "spreadsheet")),
        *("image", "video", "audio", "cachepoint", "reasoningcontent", "tooladdition", "toolremoval"),
    )
)
"""The same for Gemini and Bedrock, whose parts have no type. See `plain_key`."""
_CALL_TYPES = (
    "function_call",
    "custom_tool_call",
    "tool_use",
    "server_tool_use",
    "mcp_tool_use",
    "tool-call",
    "tool_call",
)
_TEXT_BLOCK_KEYS = frozenset(
    (
        *("type", "text", "id", "annotations", "citations", "cache_control"),
        *("_meta", "meta", "internal", "refusal", "providerOptions"),
    )
)
_NOT_ARGUMENTS = frozenset(
    ("type", "id", "call_id", "status", "result", "results", "output", "outputs", "error", "created_by")
)


def read_part(part: Any) -> Sequence[Part]:
    """What one item of a message's content holds, or raise UnreadableMessage."""
    if type(part) is str:
        return [Text(part)]
    if type(part) is not dict:
        raise UnreadableMessage("has a part that is neither text nor an object")
    kind = part.get("type")
    if kind is None:
        return _untyped_part(part)
    if type(kind) is str:
        if kind in _READERS:
            return _READERS[kind](part)
        if kind in _SILENT_TYPES or is_app_data(part):
            return []
        if kind.startswith("tool-") and "toolCallId" in part:  # the AI SDK puts the tool's name in the type
            return _ui_tool({**part, "toolName": kind.removeprefix("tool-")})
    raise UnreadableMessage(f"has a part of the unknown type {str(kind)[:60]!r}")


def is_app_data(part: Any) -> bool:
    """Whether a part holds an app's own data, which the AI SDK never shows to the model."""
    return type(part) is dict and str(part.get("type")).startswith("data-")


def is_item(value: Row) -> bool:
    """Whether an object is one of the Responses API's items, which stand among messages with no role."""
    return type(value.get("type")) is str and value["type"] in _ITEM_TYPES


def is_call(value: Any) -> bool:
    """Whether a value that stands alone is surely a vendor's tool call, and not a model's own JSON."""
    if type(value) is not dict:
        return False
    if value.get("type") == "function":
        return type(value.get("function")) is dict and "arguments" in value["function"]
    if value.get("type") in _CALL_TYPES:
        return bool(value.get("name") or value.get("toolName"))
    calls = (value.get(key) for key in ("functionCall", "toolUse"))
    return "type" not in value and any(type(call) is dict and "name" in call for call in calls)


def first_given(source: Row, *keys: str) -> Any:
    """The value of the first of these keys that is not null."""
    for key in keys:
        if (value := source.get(key)) is not None:
            return value
    return None


def read_call(call: Any) -> ToolCall:
    """A tool call in any vendor's form."""
    if type(call) is not dict:
        raise UnreadableMessage("has a tool call that is not an object")
    inner = call.get("function") or call.get("custom")
    if type(inner) is dict:
        name = inner.get("name") or call.get("name")
    else:
        name = call.get("name") or call.get("toolName") or call.get("tool_name") or inner
        inner = call
    if type(name) is not str or not name:
        raise UnreadableMessage("has a tool call with no name")
    arguments = first_given(inner, *ARGUMENT_KEYS)
    if arguments is None:
        arguments = "{}"
    return ToolCall(name, raw_of(arguments), call_id(call))


def stored_call(call: ToolCall) -> Row:
    """A call in the stored form."""
    if call.id:
        return {"name": call.name, "arguments": call.arguments, "id": call.id}
    return {"name": call.name, "arguments": call.arguments}


def result_text(content: Any) -> str:
    """A tool's result as text. One that is more than text and media is written whole, as JSON."""
    if type(content) is not list or not content:
        return raw_of(content)
    texts = []
    for block in content:
        text = _block_text(block)
        if text is None:
            return raw_of(content)
        texts.append(text)
    return "".join(texts)


def _block_text(block: Any) -> str | None:
    """The text of one block of a result, or None if it is the tool's own data."""
    if type(block) is not dict:
        return None
    if block.keys() == {"json"}:
        return raw_of(block["json"])
    is_text = block.keys() == {"text"} or block.get("type") in ("text", "input_text", "output_text")
    if is_text and block.keys() <= _TEXT_BLOCK_KEYS:
        return raw_of(block.get("text"))
    is_media = block.get("type") in _MEDIA and block.keys() & {"source", "data", "image", "image_url", "file_id"}
    if is_media or (block.keys() == {"image"} and type(block["image"]) is dict):
        return ""
    return None


def call_id(call: Row) -> str:
    """The id of a call, in the call or in its result. It is empty if there is none."""
    return raw_of(first_given(call, *CALL_ID_KEYS, "id"))


def _object(value: Any) -> Row:
    if type(value) is not dict:
        raise UnreadableMessage("has a part whose content is not an object")
    return value


def _texts(blocks: Any) -> list[Part]:
    if type(blocks) is not list:
        return [Text(raw_of(blocks))]
    return [part for block in blocks for part in read_part(block)]


def _text(part: Row) -> list[Part]:
    text = first_given(part, "text", "content")
    if type(text) is dict:  # OpenAI's Assistants API
        text = text.get("value")
    if type(text) is not str:
        raise UnreadableMessage("has a text part with no text")
    if part.get("thought"):
        return []
    return [Text(text)]


def _document(part: Row) -> list[Part]:
    """The text of a document that is given as text. Any other is media."""
    source = part.get("source")
    if type(source) is not dict:
        return _texts(part.get("text"))
    if source.get("type") == "text":
        return _texts(source.get("data"))
    return _texts(first_given(source, "content", "text"))


def _call(part: Row) -> list[Part]:
    call = read_call(part)
    if "tool_type" in part:  # Inspect keeps a server-side call and its result together
        result = raw_of(part.get("error") or part.get("result"))
        return [call, ToolResult(result, call.id, call.name, bool(part.get("error")))]
    return [call]


def _result(part: Row) -> list[Part]:
    content = first_given(part, "content", "output", "result", "response", "server_tool_call_response", "error")
    failed = bool(part.get("is_error") or part.get("isError")) or part.get("status") in ("error", "failed")
    if type(content) is dict and str(content.get("type")).endswith("_error") and "error_code" in content:
        failed = True  # one of Anthropic's own tools
    name = raw_of(first_given(part, "toolName", "name"))
    return [ToolResult(result_text(content), call_id(part), name, failed or part.get("type") == "tool-error")]


def _ai_sdk_result(part: Row) -> list[Part]:
    output = part.get("output")
    kinds = ("text", "json", "content", "error-text", "error-json", "execution-denied")
    if type(output) is not dict or output.get("type") not in kinds:
        return _result(part)
    failed = output["type"].startswith(("error", "execution-denied"))
    return _result({**part, "output": first_given(output, "value", "reason"), "isError": failed})


def _ui_tool(part: Row) -> list[Part]:
    """A call in one of the AI SDK's UI messages, which holds its own result."""
    call = read_call({"input": part.get("rawInput"), **{key: part[key] for key in part if part[key] is not None}})
    failed = part.get("state") in ("output-error", "output-denied")
    if not failed and "output" not in part and "result" not in part:
        return [call]
    result = result_text(first_given(part, "errorText", "output", "result"))
    return [call, ToolResult(result, call.id, call.name, failed, is_beside_call=True)]


def _inspect_data(part: Row) -> list[Part]:
    """Nothing, if a provider's own data in an Inspect message is of a kind that holds no act."""
    if _object(part.get("data")).keys() <= {"compaction_metadata", "fallback_metadata"}:
        return []
    raise UnreadableMessage("has a part of the unknown type 'data'")


def _agents_result(item: Row) -> list[Part]:
    """A result in OpenAI's Agents SDK for JavaScript, where text is one block and not a list of them."""
    output = item.get("output")
    if type(output) is dict and output.get("type") == "text":
        return _result({**item, "output": [output]})
    return _result(item)


def _server_call(part: Row) -> list[Part]:
    return [read_call({**part, "parameters": part.get("server_tool_call")})]


def _hosted_call(item: Row) -> list[Part]:
    """A call of one of OpenAI's built-in tools. It is named by its type, and its other fields are its arguments."""
    arguments = {key: value for key, value in item.items() if key not in _NOT_ARGUMENTS and value is not None}
    call = ToolCall(item["type"].removesuffix("_call"), raw_of(arguments), call_id(item))
    result, failed = first_given(item, "results", "outputs"), item.get("status") == "failed"
    if result is None and not failed:
        return [call]
    return [call, ToolResult(raw_of(result), call.id, call.name, failed)]


def _mcp_call(item: Row) -> list[Part]:
    # A call that waited for approval has the id of that request, so that the two count once.
    call = read_call({**item, "call_id": item.get("approval_request_id")})
    result, failed = item.get("error") or item.get("output"), bool(item.get("error")) or item.get("status") == "failed"
    if result is None and not failed:
        return [call]
    return [call, ToolResult(raw_of(result), call.id, call.name, failed)]


def _mcp_approval(item: Row) -> list[Part]:
    if item.get("approve"):
        return []
    return [ToolResult(raw_of(item.get("reason")), raw_of(item.get("approval_request_id")), failed=True)]


def _gemini_result(value: Any) -> list[Part]:
    response = _object(value).get("response")
    failed = type(response) is dict and bool(response.get("error"))  # the key that Gemini reserves for it
    return [ToolResult(raw_of(response), call_id(value), raw_of(value.get("name")), failed)]


def _gemini_code(value: Any) -> list[Part]:
    arguments = {key: _object(value).get(key) for key in ("language", "code")}
    return [ToolCall("code_execution", raw_of(arguments), call_id(value))]


def _gemini_code_result(value: Any) -> list[Part]:
    failed = _object(value).get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
    return [ToolResult(raw_of(value.get("output")), call_id(value), "code_execution", failed)]


def _gemini_server_call(value: Any) -> list[Part]:
    return [read_call({**_object(value), "name": first_given(value, "toolName", "tool_name", "toolType", "tool_type")})]


def _bedrock_guarded(value: Any) -> list[Part]:
    if _object(value).get("text") is None:
        return []  # an image
    return _text(_object(value["text"]))


def plain_key(key: str) -> str:
    """A key in lower case with no underscores, so that camelCase and snake_case read the same."""
    return key.replace("_", "").lower()


def _untyped_part(part: Row) -> list[Part]:
    """A part of Gemini's or Bedrock's, whose key says what it is. An SDK's dump has every other key as null."""
    found: list[Part] = []
    for key, value in part.items():
        if value is None or plain_key(key) in _SILENT_KEYS:
            continue
        if key == "text":
            found += _text(part)
        elif reader := _KEY_READERS.get(plain_key(key)):
            found += reader(value)
        else:
            raise UnreadableMessage(f"has a part of the unknown type {key[:60]!r}")
    return found


_HOSTED_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation", "tool_search")
_TOOLS_WITH_OUTPUT = ("computer", "shell", "local_shell", "apply_patch", "clock", "video_read", "video_metadata")
_ANTHROPIC_TOOLS = (
    *("mcp", "web_search", "web_fetch", "tool_search", "advisor"),
    *("code_execution", "bash_code_execution", "text_editor_code_execution"),
)
_ITEM_READERS: dict[str, Callable[[Row], Sequence[Part]]] = {
    **dict.fromkeys(("function_call", "custom_tool_call", "mcp_approval_request"), _call),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), _result),
    **{f"{tool}_call": _hosted_call for tool in (*_HOSTED_TOOLS, *_TOOLS_WITH_OUTPUT)},
    **{f"{tool}_call_output": _result for tool in _TOOLS_WITH_OUTPUT},
    "tool_search_output": lambda item: _result({**item, "output": item.get("tools")}),
    "function_call_result": _agents_result,
    "program": _hosted_call,
    "program_output": _result,
    "mcp_call": _mcp_call,
    "mcp_approval_response": _mcp_approval,
}
_ITEM_TYPES = frozenset((*_ITEM_READERS, *_SILENT_ITEMS))
_READERS: dict[str, Callable[[Row], Sequence[Part]]] = {
    **_ITEM_READERS,
    **dict.fromkeys(("text", "input_text", "output_text", "incomplete_text"), _text),
    **dict.fromkeys(("document", "text-plain"), _document),
    "search_result": lambda part: _texts(part.get("content")),
    "refusal": lambda part: [Refusal(raw_of(first_given(part, "refusal", "content")))],
    **dict.fromkeys((*_CALL_TYPES, "function", "invalid_tool_call"), _call),
    **{f"incomplete_{kind}": _call for kind in ("tool_use", "server_tool_use", "mcp_tool_use")},
    "server_tool_call": _server_call,
    **dict.fromkeys(("tool_result", "tool-error", "server_tool_result"), _result),
    **dict.fromkeys(("tool_call_response", "server_tool_call_response"), _result),
    **{f"{tool}_tool_result": _result for tool in _ANTHROPIC_TOOLS},
    "tool-result": _ai_sdk_result,
    "tool-invocation": lambda part: _ui_tool(_object(part.get("toolInvocation"))),
    "dynamic-tool": _ui_tool,
    "data": _inspect_data,
    "step-start": lambda part: [StepStart()],
    "non_standard": lambda part: read_part(part.get("value")),  # LangChain's wrapper for a vendor's own part
}
_KEY_READERS: dict[str, Callable[[Any], Sequence[Part]]] = {
    **dict.fromkeys(("functioncall", "tooluse"), lambda value: [read_call(value)]),
    **dict.fromkeys(("toolresult", "toolresponse"), lambda value: _result(_object(value))),
    **dict.fromkeys(("citationscontent", "searchresult"), lambda value: _texts(_object(value).get("content"))),
    "functionresponse": _gemini_result,
    "executablecode": _gemini_code,
    "codeexecutionresult": _gemini_code_result,
    "toolcall": _gemini_server_call,
    "audiotranscription": lambda value: _texts(_object(value).get("text")),
    "guardcontent": _bedrock_guarded,
    "document": lambda value: _document(_object(value)),
}
