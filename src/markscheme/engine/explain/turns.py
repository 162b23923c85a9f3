"""Names and quotes the turns and calls that an explanation is about."""

from __future__ import annotations

from typing import Any

from markscheme.engine.explain.display import show
from markscheme.engine.runtime.context import EvalContext
from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage

_MAX_LISTED = 4


class TurnIndex:
    """Finds the turn or call that a value came from. It goes by identity, as two turns may say the same."""

    def __init__(self, context: EvalContext) -> None:
        parts = context.parts or {}
        self._turns: list[Row] = parts.get("turns", [])
        self._calls: list[Row] = parts.get("calls", [])
        self._items: dict[int, tuple[str, int]] = {}
        """The root and index of each turn and call, by its `id`."""
        self._inside: dict[int, tuple[str, int] | None] = {}
        """The same for the values in them. It is None for a value that several share."""
        for index, turn in enumerate(self._turns):
            self._items[id(turn)] = "turns", index
            self._add_inside(turn["text"], ("turns", index))
        for index, call in enumerate(self._calls):
            self._items[id(call)] = "calls", index
            for name in ("name", "arguments", "output"):
                self._add_inside(call.get(name), ("calls", index))
        if parts.get("tool_calls") and "messages" in context.row:
            self._add_tool_calls(parts["tool_calls"], context.row)

    def path_of(self, value: Any) -> str | None:
        """Return the path of the turn or call that is or holds a value, such as `turns[3]`."""
        if place := self._items.get(id(value)) or self._inside.get(id(value)):
            return f"{place[0]}[{place[1]}]"
        return None

    def source_of(self, value: Any) -> str | None:
        """Return a line that names and quotes the turn whose text a value is."""
        root, index = self._inside.get(id(value)) or ("", 0)
        if root == "turns" and len(self._turns) > 1:
            return self._describe_turn(index)
        return None

    def show(self, value: Any) -> str:
        """Return a value for a line of a report. Turns and calls are put in words, and anything else as JSON."""
        if place := self._items.get(id(value)):
            root, index = place
            if root == "turns":
                return self._describe_turn(index)
            return self._describe_call(index)
        if type(value) is not list or not value or not all(id(item) in self._items for item in value):
            return show(value)
        places = [self._items[id(item)] for item in value]
        first = places[0][1]
        if len(value) > 1 and places == [("turns", first + offset) for offset in range(len(value))]:
            return f"turns {first} to {places[-1][1]}"
        listed = [self.show(item) for item in value[:_MAX_LISTED]]
        if len(value) > _MAX_LISTED:
            listed.append(f"… {len(value) - _MAX_LISTED:,} more")
        return f"[{', '.join(listed)}]"

    def _describe_turn(self, index: int) -> str:
        turn = self._turns[index]
        speaker = " ".join(filter(None, (turn["role"], turn.get("name"))))
        if turn.get("calls") and not turn["text"]:
            return f"turn {index} ({speaker}): calls {', '.join(call.get('name', '?') for call in turn['calls'])}"
        return f"turn {index} ({speaker}): {show(turn['text'])}"

    def _describe_call(self, index: int) -> str:
        call = self._calls[index]
        arguments = "…"
        if "arguments" in call:
            arguments = show(call["arguments"])
        return f"{call.get('name', '?')}({arguments}) in turn {call['turn']}"

    def _add_inside(self, value: Any, place: tuple[str, int]) -> None:
        # Python shares its shortest strings, so those could be anyone's.
        if type(value) in (list, dict) or (type(value) is str and len(value) > 1):
            is_shared = id(value) in self._inside
            self._inside[id(value)] = None if is_shared else place

    def _add_tool_calls(self, tool_calls: list[Row], row: Row) -> None:
        """Let an item of `answer.tool_calls` stand for the same call in `calls`, where the two lists agree."""
        from markscheme.conversation.turns import conversation_of

        try:
            names = [call.name for call in conversation_of(row).calls]
        except UnreadableMessage:
            return
        if names == [call.get("name") for call in tool_calls]:
            self._inside.update({id(call): ("calls", index) for index, call in enumerate(tool_calls)})
