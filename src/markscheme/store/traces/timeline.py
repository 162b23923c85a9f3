"""A trace's conversation, as it is built from model calls and tool runs.

Each model call repeats some of the history, and a tool's span repeats the call that asked for it. A reply is always
new. Anything else is new only if it matches nothing that is there already.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from markscheme.conversation.parts import NOT_RECORDED, ToolCall, read_call, stored_call
from markscheme.conversation.turns import pair_calls, tool_calls_in
from markscheme.conversation.written import with_written_calls
from markscheme.extraction.read import visible_text
from markscheme.model.answer import Row
from markscheme.model.conversation import Call, UnreadableMessage
from markscheme.model.json_text import parsed
from markscheme.store.traces.payloads import Exchange
from markscheme.store.traces.span import Span, overlap
from markscheme.store.traces.tool_runs import ToolRun


@dataclass(eq=False)
class _Entry:
    """A message of the conversation, and when the trace first shows it."""

    message: Row
    time: float
    calls: list[_Call] = field(default_factory=list)
    words: str = field(init=False)
    """Its text in a form that survives being sent back as history."""

    def __post_init__(self) -> None:
        self.words = _words(self.message)


@dataclass(eq=False)
class _Call:
    """A tool call, and what the trace has shown of it so far."""

    name: str
    arguments: str
    id: str
    entry: _Entry
    made_by: Span | None
    """The model call that replied with it. It is None for one that was seen only in a history or a tool's span."""
    result: _Entry | None = None
    run: Span | None = None


class Timeline:
    """One trace's conversation. Add its exchanges in order of start, and then its tool runs."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._calls: list[_Call] = []
        self._first_start = 0.0

    def messages(self) -> list[Row]:
        """The conversation in the stored form."""
        messages = []
        for entry in self._entries:
            message = {name: value for name, value in entry.message.items() if name != "tool_calls"}
            if entry.calls:
                message["tool_calls"] = [
                    stored_call(ToolCall(call.name, call.arguments, call.id)) for call in entry.calls
                ]
            messages.append(message)
        return messages

    def add_exchange(self, exchange: Exchange) -> None:
        """Add the reply of a model call, after whatever is new in its request."""
        span = exchange.span
        # The first request holds what was said before anything in the trace ran.
        time = span.start
        if not self._entries:
            time, self._first_start = -math.inf, span.start
        self._add(exchange.request, self._known_calls(exchange.request), time)
        self._add(exchange.reply, {}, max(span.start, span.end), made_by=span)

    def add_missed_calls(self, messages: list[Row], span: Span) -> None:
        """Add the calls in the messages that another span returned, where no model call shows them."""
        known = self._known_calls(messages)
        for position, call in enumerate(pair_calls(messages).calls):
            if position not in known:
                made = self._insert_call(call.name, call.arguments, call.id, span.start)
                made.made_by = span
                if call.result is not None:
                    self._insert_result(made, call.result, call.failed)

    def add_missed_history(self, messages: list[Row], span: Span) -> None:
        """Add the history that another span was given, if it has a call that no model call shows.

        The turns around the call come with it, since they decide whether it was allowed.
        """
        known = self._known_calls(messages)
        history = Timeline()
        history._add(messages, {}, span.start)
        if len(known) == len(history._calls):
            return
        same = {history._calls[position]: call for position, call in known.items()}
        known_results = {call.result for call in same}
        self._calls[:0] = [call for call in history._calls if call not in same]
        # Going back from the span's first reply, each entry is either here already or goes before the last one.
        place = next(
            (index for index, entry in enumerate(self._entries) if _is_reply_after(entry, span)), len(self._entries)
        )
        for entry in reversed(history._entries):
            if entry in known_results or entry.message["role"] == "system":
                continue
            twins = [same[call].entry for call in entry.calls if call in same]
            if not entry.calls and entry.message["role"] != "tool":
                twins = [other for other in self._entries[:place] if other.words == entry.words]
            entry.calls = [call for call in entry.calls if call not in same]
            if twins and not entry.calls:
                place = min(place, self._entries.index(twins[-1]))
            else:
                self._entries.insert(place, entry)

    def add_mentioned_calls(self, calls: list[ToolCall], messages: list[Row], span: Span) -> None:
        """Add the calls that a span's data holds, or that are written in its messages, unless a like call is here."""
        if not (calls or messages):
            return
        said = {entry.words for entry in self._entries}
        unsaid = [message for message in messages if message["role"] == "assistant" and _words(message) not in said]
        for call in calls + list(map(read_call, tool_calls_in(with_written_calls(unsaid)))):
            if not _is_among(call, self._calls) and not _is_among(call, self._written_calls()):
                self._insert_call(call.name, call.arguments, call.id, span.start)

    def _written_calls(self) -> list[Call]:
        try:
            return pair_calls(with_written_calls(self.messages())).calls
        except UnreadableMessage:  # a check that reads the calls reports it
            return []

    def add_tool_run(self, run: ToolRun) -> None:
        """Give a tool's span to the call that asked for it, or add it as a call of its own."""
        span, name, arguments, id, result, failed = run
        if any(call.id == id and call.run and overlap(call.run, span) for call in self._calls if id):
            return  # a second library's record of the same run
        call = self._call_run_by(span, name, arguments, id)
        if call is None:
            call = self._insert_call(name, arguments, id, span.start)
        call.run = span
        _fill_in(call, arguments)
        if call.result is None and result is not None:
            self._insert_result(call, result, failed)
        elif call.result and failed:
            call.result.message["is_error"] = True

    def _known_calls(self, messages: list[Row]) -> dict[int, _Call]:
        """Those of the messages' calls that are here already, by position. A history keeps the latest calls."""
        known: dict[int, _Call] = {}
        unmatched = self._calls[::-1]
        for position, call in reversed(list(enumerate(pair_calls(messages).calls))):
            # Ids can be reused, so one with equal arguments comes before one that only shares the id.
            alike = (other for other in unmatched if _may_be_same(other, call))
            match = next((other for other in alike if _same_arguments(other.arguments, call.arguments)), None)
            if match is None:
                match = next((other for other in unmatched if _is_rewritten(other, call)), None)
            if match:
                known[position] = match
                _fill_in(match, call.arguments)
                unmatched.remove(match)
        return known

    def _add(self, messages: list[Row], known: dict[int, _Call], time: float, made_by: Span | None = None) -> None:
        """Append those of the messages that are new. All are, if they are the reply of `made_by`."""
        calls = pair_calls(messages).calls
        answered = {call.result_turn: position for position, call in enumerate(calls)}
        has_history = any(message["role"] in ("assistant", "tool") for message in messages)
        old = []
        if made_by is None:
            old = self._repeatable(has_history)
        places = {entry: place for place, entry in enumerate(old)}
        made: dict[int, list[int]] = {}
        for position, call in enumerate(calls):
            made.setdefault(call.turn, []).append(position)
        place = 0  # in `old`, just after the last entry that the messages repeated
        for index, message in enumerate(messages):
            positions = made.get(index, [])
            if message["role"] == "tool":
                self._add_result(message, known.get(answered.get(index, -1)), time)
                continue
            entry = next((known[position].entry for position in positions if position in known), None)
            if entry is None and not positions:
                entry = _find(message, old, place)
            if entry is None:
                entry = _Entry(message, time)
                self._entries.append(entry)
            elif entry in places:
                place = max(place, places[entry] + 1)
            for position in positions:
                if position not in known:
                    call = calls[position]
                    known[position] = _Call(call.name, call.arguments, call.id, entry, made_by)
                    entry.calls.append(known[position])
                    self._calls.append(known[position])

    def _repeatable(self, has_history: bool) -> list[_Entry]:
        """The entries that a request may repeat.

        One with no history repeats only the opening. Otherwise a second "yes", sent alone to an API that keeps the
        history itself, would be taken for the first.
        """
        if has_history:
            return list(self._entries)
        roles = [entry.message["role"] for entry in self._entries]
        opening = [*roles, "assistant"].index("assistant")
        return [entry for index, entry in enumerate(self._entries) if index < opening or roles[index] == "system"]

    def _add_result(self, message: Row, call: _Call | None, time: float) -> None:
        """Append a tool's result unless it is here already. `call` is None if the same messages do not hold it."""
        if call is None:
            id, name = message.get("tool_call_id"), message.get("name")
            possible = [call for call in self._calls if id and call.id == id]
            possible = possible or [call for call in self._calls if not (id and call.id) and name in (None, call.name)]
            call = next((call for call in possible if call.result is None), None)
            if call is None and any(entry.words == _words(message) for entry in self._entries):
                return
        if call and call.result:
            return
        entry = _Entry(dict(message), time)
        self._entries.append(entry)
        if call:
            _pair(call, entry)

    def _call_run_by(self, span: Span, name: str, arguments: str, id: str) -> _Call | None:
        """The call that a tool's span ran: by id, or else the latest of that tool whose arguments agree."""
        waiting = [call for call in self._calls if call.run is None]
        if by_id := [call for call in waiting if id and call.id == id and not _disagree(call.arguments, arguments)]:
            waiting = by_id
        elif by_id := [call for call in waiting if id and call.id == id and call.name == name]:
            return by_id[0]
        else:
            waiting = [call for call in waiting if call.name == name and not _disagree(call.arguments, arguments)]
        possible = [call for call in waiting if self._could_run(call, span)] or by_id
        possible = [call for call in possible if _same_arguments(call.arguments, arguments)] or possible
        return next((call for call in possible if call.entry is possible[-1].entry), None)

    def _could_run(self, call: _Call, span: Span) -> bool:
        """Whether the span started after the model asked for the call, or else before a history showed it."""
        if call.made_by:
            return call.made_by.start <= span.start
        return span.start <= max(call.entry.time, self._first_start)

    def _insert_call(self, name: str, arguments: str, id: str, time: float) -> _Call:
        """Add a call that no model's messages hold, in its place by time. After the last reply, it joins that."""
        place = next((index for index, entry in enumerate(self._entries) if entry.time > time), None)
        replies = [entry for entry in self._entries if entry.message["role"] == "assistant"]
        if place is None and replies:
            entry = replies[-1]
        else:
            entry = _Entry({"role": "assistant", "content": ""}, time)
            self._entries.insert(place or 0, entry)
        call = _Call(name, arguments, id, entry, None)
        entry.calls.append(call)
        self._calls.append(call)
        return call

    def _insert_result(self, call: _Call, text: str, failed: bool) -> None:
        """Add a result that no model's messages hold, after its call and the results of the calls before that."""
        earlier = [other.result for other in call.entry.calls[: call.entry.calls.index(call)] if other.result]
        entry = _Entry({"role": "tool", "content": text}, call.entry.time)
        if failed:
            entry.message["is_error"] = True
        self._entries.insert(max(map(self._entries.index, [call.entry, *earlier])) + 1, entry)
        _pair(call, entry)


def _pair(call: _Call, result: _Entry) -> None:
    """Make a result the call's, with the id and name by which a reader of the messages will pair them."""
    call.result = result
    result.message["name"] = call.name
    result.message.pop("tool_call_id", None)
    if call.id:
        result.message["tool_call_id"] = call.id


def _fill_in(call: _Call, arguments: str) -> None:
    if call.arguments == NOT_RECORDED:
        call.arguments = arguments


def _is_reply_after(entry: _Entry, span: Span) -> bool:
    return bool(entry.message["role"] == "assistant" and entry.time >= span.start)


def _words(message: Row) -> str:
    text = message["content"]
    if message["role"] == "assistant":
        text = visible_text(text)
    return f"{message['role']}:{''.join(text.split())}"


def _find(message: Row, entries: list[_Entry], start: int) -> _Entry | None:
    """The first entry from `start` on that says the same. A system prompt may stand anywhere."""
    words = _words(message)
    if message["role"] == "system":
        start = 0
    return next((entry for entry in entries[start:] if entry.words == words), None)


def _is_among(call: ToolCall, others: Sequence[Call | _Call]) -> bool:
    return any(other.name == call.name and not _disagree(other.arguments, call.arguments) for other in others)


def _may_be_same(known: _Call, call: Call) -> bool:
    return known.name == call.name and (known.id == call.id or not (known.id and call.id))


def _is_rewritten(known: _Call, call: Call) -> bool:
    """Whether a history holds the known call under its id, with arguments that a framework filled in or dropped."""
    if known.arguments == NOT_RECORDED:
        return _may_be_same(known, call)
    is_named = known.name == call.name and bool(call.id) and known.id == call.id
    return is_named and not _disagree(known.arguments, call.arguments)


def _same_arguments(one: Any, other: Any) -> bool:
    return bool(one == other or (parsed(one) or {}) == (parsed(other) or {}))


def _disagree(asked: str, run: Any) -> bool:
    """Whether two records of arguments give one of them different values. A tool's span may add defaults."""
    one, other = parsed(asked), parsed(run)
    if type(one) is not dict or type(other) is not dict:
        return False
    return any(parsed(one[name]) != parsed(other[name]) for name in one.keys() & other.keys())
