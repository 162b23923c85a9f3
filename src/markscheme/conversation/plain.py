"""A short path for the commonest conversations: text and OpenAI's calls, with each result paired by its id.

It is several times as fast as the normaliser. A test holds the two to the same result.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.model.answer import Row

_SPEAKERS = frozenset(("user", "assistant", "system"))


class PlainConversation(NamedTuple):
    """A conversation in the stored form, and its calls as an answer's `tool_calls` holds them."""

    messages: list[Row]
    tool_calls: list[Row]


def read_plain(given: Any) -> PlainConversation | None:
    """The conversation in a list of messages, or None if any of them needs the normaliser."""
    if type(given) is not list:
        return None
    messages = given.copy()
    calls: list[Row] = []
    waiting: dict[str, Row] = {}
    try:
        for index, message in enumerate(given):
            role, content, size = message["role"], message["content"], len(message)
            if size == 2 and type(content) is str and role in _SPEAKERS:
                continue
            if role == "tool" and type(content) is str:
                call = waiting.pop(message["tool_call_id"])
                call["result"] = content
                if size != 3 and (size != 4 or message["name"] != call["name"]):
                    return None
            elif role == "assistant" and size == 3 and (content is None or type(content) is str):
                made = []
                for call in message["tool_calls"]:
                    function, id = call["function"], call["id"]
                    name, arguments = function["name"], function["arguments"]
                    are_text = type(name) is type(arguments) is type(id) is str
                    if not (are_text and name and id) or id in waiting or len(call) != 3 or "type" not in call:
                        return None
                    stored = {"name": name, "arguments": arguments, "id": id}
                    made.append(stored)
                    waiting[id] = stored = stored.copy()
                    calls.append(stored)
                if not made:
                    return None
                messages[index] = {"role": role, "content": content or "", "tool_calls": made}
            else:
                return None
    except (KeyError, TypeError):
        return None
    return PlainConversation(messages, calls)
