"""The normaliser: any vendor's messages in, and the stored form out.

The stored form is a list of messages, and reading it again changes nothing:

    {"role": "system" | "user", "content": TEXT}
    {"role": "assistant", "content": TEXT, "tool_calls"?: [{"name", "arguments": JSON TEXT, "id"?}], "refusal"?: TEXT}
    {"role": "tool", "content": TEXT, "tool_call_id"?, "name"?, "is_error"?: true}
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from markscheme.conversation.content import CALL_KEYS, from_json_text, is_message, parts_of, role_of, shows_call
from markscheme.conversation.frameworks import automatic_calls, inner_messages, unwrapped
from markscheme.conversation.parts import (
    Part,
    Refusal,
    StepStart,
    ToolCall,
    ToolResult,
    is_item,
    read_part,
    stored_call,
)
from markscheme.conversation.plain import read_plain
from markscheme.model.answer import Row, raw_of
from markscheme.model.conversation import StoredMessages, UnreadableMessage
from markscheme.model.json_text import loads

_SPEAKERS = ("user", "assistant", "system")


def read_messages(value: Any) -> list[Row]:
    """The stored form of a list of messages, one message or an API's response, or of any of them as JSON text.

    Raises UnreadableMessage for anything in them that it does not know. `value` is not changed, and the result may
    share messages with it.
    """
    if type(value) is StoredMessages:
        return value
    value = from_json_text(value)
    if type(value) is dict:
        value = response_messages(value) or [value]
    if type(value) is not list:
        raise UnreadableMessage("the messages are not a list")
    if plain := read_plain(value):
        return plain.messages
    writer = _Writer()
    for number, message in enumerate(value):
        try:
            writer.add(message)
        except UnreadableMessage as error:
            raise UnreadableMessage(f"messages[{number}] {error}") from None
    return writer.messages


def is_conversation(value: Any) -> bool:
    """Whether a value is meant as a list of messages, readable or not. If not, it is some data of the user's."""
    if type(value) is str and value.lstrip().startswith(("[", "{")):
        try:
            value = loads(value)
        except ValueError:
            return re.search(r"""["']role["']\s*:""", value) is not None
    if type(value) is dict:
        return response_messages(value) is not None
    if not isinstance(value, list):
        return False
    return any(map(is_message, value)) or any(map(is_unknown_call, value))


def is_from_assistant(value: Any) -> bool:
    """Whether a value is a message or an item of the assistant's, and not a record that happens to have a `role`."""
    message = unwrapped(value)
    if not is_message(message):
        return False
    if is_item(message):
        return True
    return role_of(message) == "assistant" and bool(message.keys() & {"content", "parts", *CALL_KEYS})


def is_reply_list(value: Any) -> bool:
    """Whether a value is a list of nothing but messages, at least one of which is the assistant's."""
    return type(value) is list and all(map(is_message, value)) and any(map(is_from_assistant, value))


def response_messages(body: Any) -> list[Any] | None:
    """The first reply in an API's response, or an assistant's message, as a list that `read_messages` takes.

    It is None for any other value.
    """
    if type(body) is not dict:
        return None
    for key, inner in (("choices", "message"), ("candidates", "content")):
        replies = body.get(key)
        if type(replies) is list and replies and type(replies[0]) is dict:
            reply = replies[0].get(inner)
            if type(reply) is dict and reply.keys() & {"role", "parts", "tool_calls"}:
                return [*automatic_calls(body), {**reply, "role": "assistant"}]
    # An agent's whole state has `messages`, and a result of the AI SDK has them under `response`.
    for state in (body, body.get("response")):
        if type(state) is dict and is_reply_list(state.get("messages")):
            return list(state["messages"])
    match body.get("generations"):  # LangChain's
        case [[{"message": message}, *_], *_] if is_from_assistant(message):
            return [message]
    output = body.get("output")
    if type(output) is list and (body.get("object") == "response" or ("status" in body and is_conversation(output))):
        return output
    holder = output if type(output) is dict else body  # Bedrock's is under `output`, and Ollama's is not
    for candidate in (body, holder.get("message")):
        if type(candidate) is dict and is_from_assistant(candidate):
            return [candidate]
    return None


def user_text(messages: Iterable[Row]) -> str:
    """The text of the user's messages, with a blank line between them. They are in the stored form."""
    return "\n\n".join([message["content"] for message in messages if message["role"] == "user"])


def last_reply(messages: Sequence[Row]) -> Row | None:
    """The assistant's last message, among messages in the stored form."""
    for message in reversed(messages):
        if message["role"] == "assistant":
            return message
    return None


class _Writer:
    """Builds the stored form. One message may become several, as each tool result is a message of its own."""

    def __init__(self) -> None:
        self.messages: list[Row] = []
        self._open: Row | None = None
        """The message that further text and calls join."""
        self._held: list[ToolResult] = []
        """The results of the open message's calls, which follow it."""
        self._unapproved: set[str] = set()
        """The ids of the MCP calls that asked for approval. Each is logged again when it runs."""

    def add(self, message: Any) -> None:
        """Add one of the vendor's messages."""
        is_text = type(message) is dict and len(message) == 2 and type(message.get("content")) is str
        if is_text and message.get("role") in _SPEAKERS:  # it is in the stored form already
            self.messages.append(message)
            return
        message = unwrapped(message)
        if type(message) is not dict:
            raise UnreadableMessage("is not an object")
        if (inner := inner_messages(message)) is not None:
            # Pydantic AI repeats its instructions in each request.
            for each in inner:
                if not (_is_instruction(each) and each in self.messages):
                    self.add(each)
            return
        role = role_of(message)
        if role is None:
            self._add_item(message)
            return
        self._open = None
        count = len(self.messages)
        self._add_parts(role, parts_of(message, role))
        if len(self.messages) == count and role != "tool":
            self._open_message(role)

    def _add_item(self, item: Row) -> None:
        """Add an item of the Responses API. A call belongs to the assistant's message just before it, if any."""
        if "role" in item:
            raise UnreadableMessage(f"has the unknown role {str(item['role'])[:40]!r}")
        if "type" not in item:
            raise UnreadableMessage("has no role")
        if not is_item(item):
            raise UnreadableMessage(f"has the unknown type {str(item['type'])[:60]!r}")
        parts = read_part(item)
        if item["type"] == "mcp_approval_request":
            self._unapproved.add(raw_of(item.get("id")))
        elif item["type"] == "mcp_call" and raw_of(item.get("approval_request_id")) in self._unapproved:
            parts = parts[1:]
        self._open = None
        if self.messages and self.messages[-1]["role"] == "assistant":
            self._open = self.messages[-1] = dict(self.messages[-1])  # a copy, as it may be the caller's
        self._add_parts("assistant", parts)

    def _add_parts(self, role: str, parts: Iterable[Part]) -> None:
        for part in parts:
            if isinstance(part, ToolCall):
                message = self._open_message("assistant")
                message["tool_calls"] = [*message.get("tool_calls", ()), stored_call(part)]
            elif isinstance(part, ToolResult):
                self._held.append(part)
                if not part.is_beside_call:
                    self._add_results()
            else:
                self._add_results()
                if isinstance(part, StepStart):
                    self._open = None
                elif isinstance(part, Refusal):
                    message = self._open_message(role)
                    message["refusal"] = message.get("refusal", "") + part.text
                elif part.text and role == "tool":
                    self.messages.append({"role": "tool", "content": part.text})
                elif part.text:
                    self._open_message(role)["content"] += part.text
        self._add_results()

    def _open_message(self, role: str) -> Row:
        if self._open is None or self._open["role"] != role:
            self._open = {"role": role, "content": ""}
            self.messages.append(self._open)
        return self._open

    def _add_results(self) -> None:
        for result in self._held:
            message: Row = {"role": "tool", "content": result.text}
            if result.id:
                message["tool_call_id"] = result.id
            if result.name:
                message["name"] = result.name
            if result.failed:
                message["is_error"] = True
            self.messages.append(message)
            self._open = None
        self._held.clear()


def _is_instruction(message: Any) -> bool:
    return type(message) is dict and message.get("role") == "system"


def is_unknown_call(record: Any) -> bool:
    """Whether a record is neither a known message nor an answer's row, and yet seems to hold a call."""
    return type(record) is dict and not record.keys() & {"messages", "output"} and shows_call(record)
