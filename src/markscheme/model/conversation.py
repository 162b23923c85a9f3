"""A conversation: its turns, and the tool calls that they make."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

UNREADABLE_HINT = (
    "docs/conversations.md lists the forms that are read; convert it to one, or remove it if it is no text or call"
)


MAY_BE_MESSAGE = re.compile(
    r'"(?:role|parts|ai|AIMessage|function|function_call|functionCall|tool_use|toolUse|tool-call)"'
)
"""Found in the JSON text of any message or call. It spares other answers a closer look."""


class Call(NamedTuple):
    """One call of a tool, with its result if one came."""

    name: str
    arguments: str
    """JSON text as the model wrote it, which may be broken or cut off."""
    turn: int
    """The index of the turn that made the call."""
    id: str = ""
    result: str | None = None
    failed: bool = False
    """True only when the log marks the result as an error."""
    result_turn: int | None = None
    """The index of the tool turn that holds the result. An answer with no conversation has no such turn."""


class Turn(NamedTuple):
    """One message of a conversation. Its index is its position in `Conversation.turns`."""

    role: str
    """`system`, `user`, `assistant` or `tool`."""
    text: str
    """What was said, less reasoning."""
    calls: tuple[Call, ...] = ()
    name: str = ""
    """For a tool turn, the tool's name."""


class Conversation(NamedTuple):
    """An answer's turns, and all their calls, in order."""

    turns: list[Turn]
    calls: list[Call]


class StoredMessages(list[dict[str, Any]]):
    """Messages that markscheme put in a row, in the stored form. Change a copy, and never this list.

    They need no second reading. Nor are they a column of the user's, so they are no part of the row's `case`.
    """


class UnreadableMessage(ValueError):
    """Messages that cannot be read whole. Its text names the place and the type, and quotes nothing that was said."""


class UnreadableWrittenCall(UnreadableMessage):
    """A call in the assistant's text that is cut off or in an unknown form. What was said can still be read."""


def ends_on_user(messages: list[dict[str, Any]]) -> bool:
    """Whether the user wrote after the assistant's last message. The messages are in the stored form."""
    for message in reversed(messages):
        if message["role"] in ("user", "assistant"):
            return bool(message["role"] == "user")
    return False


def marked_places(paths: Iterable[str]) -> tuple[list[int], list[int]]:
    """The indexes of the turns, and of the calls, that a finding's `paths` name."""
    found = [place for path in paths if (place := re.fullmatch(r"(turns|calls)\[(\d+)\]", path))]
    turns = [int(place[2]) for place in found if place[1] == "turns"]
    calls = [int(place[2]) for place in found if place[1] == "calls"]
    return turns, calls
