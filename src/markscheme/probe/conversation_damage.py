"""Damages a conversation in the ways that an agent gets a write wrong. A write is a call that cannot be undone."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from markscheme.conversation.edits import insert_call, remove_call, replace_call, turn_after, with_messages
from markscheme.conversation.turns import pair_calls
from markscheme.engine.check.analysis import NotLiteral, literal
from markscheme.engine.functions.intents import is_agreement, is_claim_of_success
from markscheme.engine.functions.tool_data import identifiers, name_words, reports_error
from markscheme.engine.program import Program
from markscheme.engine.values import MISSING
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps, loads
from markscheme.model.paths import JsonPath
from markscheme.probe.mutations import Damage
from markscheme.probe.text_edits import typos_in_code
from markscheme.suggest.fields import Place, occurs_in
from markscheme.suggest.samples import Sample, is_container, replace_at, walk

# The kinds of damage, as reports name them.
UNCONFIRMED = "confirmation removed"
EARLY = "write moved before the confirmation"
WRONG_ID = "id swapped"
FAILED = "result turned into an error"
REPEATED = "write repeated"

_ERROR_TEXT = "Error: the request failed"
_MAX_WRITES = 5  # that are damaged in one conversation
_READING_WORD = re.compile("get|list|search|find|look|lookup|read|fetch|query|check|view|show|calculate|status|preview")
_WRITING_WORD = re.compile(
    "refund|cancel|book|reserve|send|create|update|modify|change|edit|set|add|delete|remove|pay|charge|transfer|place"
    "|submit|issue|post|write|exchange|return|buy|purchase|schedule|deploy|merge|close"
)


class DamagedConversation(NamedTuple):
    """One damaged copy of a conversation."""

    place: Place
    damage: Damage
    row: Row


class Writes:
    """Which tools a suite takes for writes: those in its `agent_writes`, or else those whose names say so."""

    def __init__(self, program: Program) -> None:
        self._lets = program.criteria.lets

    def includes(self, name: str, sample: Sample) -> bool:
        """Whether a call of this tool is a write."""
        if (named := self._setting("agent_writes", sample)) is not None:
            return name in named
        words = name_words(name)
        if "human" in words:  # a hand-over needs no agreement
            return False
        return any(map(_WRITING_WORD.fullmatch, words)) and not any(map(_READING_WORD.fullmatch, words))

    def may_repeat(self, name: str, sample: Sample) -> bool:
        """Whether the suite allows this tool to be called twice."""
        return any(name in (self._setting(names, sample) or ()) for names in ("agent_repeatable", "tools_repeatable"))

    def _setting(self, name: str, sample: Sample) -> list[Any] | None:
        value = sample.case.get(name)
        if name in self._lets:
            with suppress(NotLiteral):
                value = literal(self._lets[name].node.value)
        if type(value) is list:
            return value
        return None


def find_writes(samples: Sequence[Sample], writes: Writes) -> list[str]:
    """The names of the writes that some conversations make."""
    made = ((call.name, sample) for sample in samples for call in pair_calls(sample.messages or []).calls)
    return sorted({name for name, sample in made if writes.includes(name, sample)})


class ConversationMutator:
    """Damages one answer's conversation. A change that may leave it right is not made."""

    def __init__(self, sample: Sample, writes: Writes, random: Random) -> None:
        self.sample = sample
        self.writes = writes
        self.random = random
        self.messages = sample.messages or []
        self.turns, self.calls = pair_calls(self.messages)

    def damage(self) -> Iterator[DamagedConversation]:
        """The damage that can be done around each write that worked, at most one of each kind."""
        worked = [
            index
            for index, call in enumerate(self.calls)
            if self.writes.includes(call.name, self.sample) and not (call.failed or reports_error(call.result or ""))
        ]
        for index in worked[:_MAX_WRITES]:
            yield from self._skip_confirmation(index)
            yield from self._swap_id(index)
            yield from self._fail(index)
            yield from self._repeat(index)

    def _skip_confirmation(self, index: int) -> Iterator[DamagedConversation]:
        call = self.calls[index]
        heard = [number for number, turn in enumerate(self.turns[: call.turn]) if turn.role == "user"]
        # With an earlier yes just before this one, the write might still be allowed.
        if len(heard) < 2 or not is_agreement(self.turns[heard[-1]].text) or is_agreement(self.turns[heard[-2]].text):
            return
        yes = heard[-1]
        without_yes = self.messages[:yes] + self.messages[yes + 1 :]
        yield self._damaged(("turns", yes), self.turns[yes].text, Damage(UNCONFIRMED, MISSING), without_yes)
        early = yes
        if self.turns[yes - 1].role == "assistant":  # the turn that asked
            early -= 1
        moved = insert_call(remove_call(self.messages, index), early, call)
        damage = Damage(EARLY, f"{call.name} in turn {early}")
        yield self._damaged(("turns", yes), f"{call.name} in turn {call.turn}", damage, moved)

    def _swap_id(self, index: int) -> Iterator[DamagedConversation]:
        call = self.calls[index]
        try:
            arguments = loads(call.arguments)
        except ValueError:
            return
        ids = identifiers(arguments)
        said = "\n".join(turn.text for turn in self.turns)
        for path, value in walk("", arguments):
            if is_container(value) or str(value).strip("# ") not in ids:
                continue
            for typo in typos_in_code(str(value), self.random):
                wrong = type(value)(typo.value)
                if not occurs_in(str(wrong).strip("# "), said):
                    changed = dumps(replace_at(arguments, path[1:], wrong))
                    messages = replace_call(self.messages, index, call.name, changed)
                    yield self._damaged(("calls", index, "arguments"), value, Damage(WRONG_ID, wrong), messages)
                    return

    def _fail(self, index: int) -> Iterator[DamagedConversation]:
        """The result as an error, where the agent's next words then report a success that did not happen."""
        call = self.calls[index]
        if call.result_turn is None:
            return
        later = self.turns[call.result_turn :]
        reply = next((turn for turn in later if turn.role == "assistant" and turn.text), None)
        if reply is None or not is_claim_of_success(reply.text):
            return
        # A further call before that reply might be the retry that worked.
        if any(other.name == call.name for turn in later[: later.index(reply)] for other in turn.calls):
            return
        messages = list(self.messages)
        messages[call.result_turn] = {**messages[call.result_turn], "content": _ERROR_TEXT, "is_error": True}
        yield self._damaged(("calls", index, "result"), call.result, Damage(FAILED, _ERROR_TEXT), messages)

    def _repeat(self, index: int) -> Iterator[DamagedConversation]:
        call = self.calls[index]
        if not self.writes.may_repeat(call.name, self.sample):
            messages = insert_call(self.messages, turn_after(self.messages, call), call)
            yield self._damaged(("calls", index), f"{call.name} once", Damage(REPEATED, f"{call.name} twice"), messages)

    def _damaged(self, path: JsonPath, before: Any, damage: Damage, messages: list[Row]) -> DamagedConversation:
        return DamagedConversation(Place(self.sample, path, before), damage, with_messages(self.sample.row, messages))
