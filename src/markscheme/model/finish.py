"""How an answer ended: the one table of finish reasons, for live calls and for saved files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

BROKE_OFF = "error"
"""The finish of an answer that the provider failed to complete. It says nothing about the model."""

_SPELLINGS = {
    "stop": "stop end_turn stop_sequence eos eos_token end_of_sequence complete",
    "tool_calls": "tool_calls tool_call tool_use function_call",
    "length": """length limit max_tokens max_token max_output_tokens max_completion_tokens max_new_tokens max_length
        max_len max_context max_messages token_limit model_length context_length context_length_exceeded error_limit
        model_context_window_exceeded max_predicted_tokens_reached context_length_reached time_limit repetition
        reasoning_deadline_exceeded continuation pause_turn incomplete truncated token_limit_reached compaction steered
        too_many_tool_calls""",
    "content_filter": """content_filter content_filtered safety recitation blocklist prohibited_content spii language
        escalation model_armor image_safety image_prohibited_content image_recitation guardrail_intervened
        error_toxic sensitive""",
    "refusal": "refusal",
    BROKE_OFF: """error abort aborted cancelled canceled user_cancel failed timeout other network_error server_error
        insufficient_system_resource pup_limited_disabled malformed_response missing_thought_signature server_timeout
        image_other malformed_model_output""",
}
"""Each of our names for a finish, with the words that APIs and their SDKs have for it."""

_FINISHES = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_RENAMED_FOR_CHECKS = ("max_tokens", "max_output_tokens", "model_length", "end_turn")
"""The only words in a `finish` field that checks see renamed. Users' checks name the others, so this must not grow."""
_COLUMNS = ("finish", "finish_reason", "stop_reason", "done_reason", "completion_reason", "finish_details")
"""The names under which a finish is saved. Where a row has several, the one listed first counts."""
_NATIVE_COLUMN = "native_finish_reason"
"""Where OpenRouter keeps the provider's own word, which may be an early stop though the finish says `stop`."""
_EARLY_STOPS = ("length", "content_filter", "refusal", BROKE_OFF)
_METADATA_COLUMNS = ("response_metadata", "generation_info", "meta_info")
"""Objects that libraries save beside an answer, with its finish inside."""

# An enum as Python prints it: `FinishReason.MAX_TOKENS`, or `<FinishReason.MAX_TOKENS: 2>`.
_ENUM = re.compile(r"<?(?:\w+\.)+(\w+)(?::.*>)?")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[- ]")


def finish_name(reason: Any) -> str | None:
    """Our name for an API's reason for stopping, or the API's own in lower case."""
    if type(reason) is dict:
        reason = reason.get("type") or reason.get("unified") or reason.get("reason")
    if type(reason) is not str:
        return None
    return _name_of(reason)


def finish_for_checks(reason: Any) -> str | None:
    """A `finish` field as `answer.finish` gives it: the saved word in lower case, with a few exceptions."""
    if type(reason) is str and reason.lower() not in _RENAMED_FOR_CHECKS:
        return reason.lower() or None
    return finish_name(reason)


def finish_reason_in(holder: Mapping[str, Any]) -> Any:
    """The reason for stopping as a row or a response spells it, under any of its usual names. None if it has none."""
    for column in sorted(filter(is_finish_column, holder), key=_column_rank):
        reason = holder[column]
        if type(reason) is dict and _snake_case(column) in _METADATA_COLUMNS:
            reason = finish_reason_in(reason)
        name = finish_name(reason)
        if name == "stop" and finish_name(holder.get(_NATIVE_COLUMN)) in _EARLY_STOPS:
            return holder[_NATIVE_COLUMN]
        if name:
            return reason
    return None


@lru_cache(maxsize=1024)
def is_finish_column(name: str) -> bool:
    """Whether a column of this name may say how its answer ended."""
    return _snake_case(name) in (*_COLUMNS, *_METADATA_COLUMNS)


@lru_cache(maxsize=64)
def _column_rank(name: str) -> int:
    return (*_COLUMNS, *_METADATA_COLUMNS).index(_snake_case(name))


@lru_cache(maxsize=256)
def _name_of(reason: str) -> str | None:
    word = reason.strip()
    if enum := _ENUM.fullmatch(word):
        word = enum[1]
    word = _snake_case(word).removeprefix("finish_reason_").removeprefix("reason_")
    return _FINISHES.get(word, reason.lower()) or None


def _snake_case(text: str) -> str:
    return _WORD_BREAK.sub("_", text).lower()
