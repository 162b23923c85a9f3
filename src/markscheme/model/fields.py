"""The one table of an answer's fields. Every other list of field names is derived from it."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    """What a field says about an answer."""

    CASE = auto()
    """The case that was answered."""
    LABEL = auto()
    """Which of the case's answers this is."""
    REPLY = auto()
    """What the model gave, and what that took."""
    RESPONSE = auto()
    """What was read from a saved API response, under a name that no user's column has. It is never stored."""
    CONVERSATION = auto()
    """What was said on the way to the reply. A user's own column of this name also stays in the row's `case`."""
    STAMP = auto()
    """The request that was answered, by which a stale answer is known."""
    STORE = auto()
    """What markscheme adds when it stores an answer. In any other file, a column of this name is the user's own."""


class Field(NamedTuple):
    """One field of an answer."""

    name: str
    role: Role
    types: tuple[type, ...] = ()
    """The Python types that its value may have. Empty when it may be any JSON value."""
    description: str = ""
    """Its type in words, for a message about a wrong value."""
    is_metadata: bool = False
    """Whether it tells nothing of the content, so that a held-out answer may show it."""


NUMBER = (int, float)

_TABLE = (
    Field("id", Role.CASE, is_metadata=True),
    Field("input", Role.CASE),
    Field("expected", Role.CASE),
    Field("group", Role.CASE, (str,), is_metadata=True),
    Field("holdout", Role.CASE, is_metadata=True),
    Field("arm", Role.LABEL, (str,)),
    Field("model", Role.LABEL, (str,)),
    Field("repeat", Role.LABEL, (int,)),
    Field("output", Role.REPLY),
    Field("error", Role.REPLY, (str, dict)),
    Field("finish", Role.REPLY, (str,), 'a string, such as "stop" or "length"', is_metadata=True),
    Field("tool_calls", Role.REPLY, (list,), "a list of dicts, each with a name and arguments"),
    Field("steps", Role.REPLY, (list,), "a list of dicts, each with a name and an output"),
    Field("usage", Role.REPLY, (dict,), "a dict", is_metadata=True),
    Field("cost", Role.REPLY, NUMBER, "a number of dollars", is_metadata=True),
    Field("seconds", Role.REPLY, NUMBER, "a number", is_metadata=True),
    Field("api_refusal", Role.RESPONSE, (str,)),  # stored as `refusal`
    Field("messages", Role.CONVERSATION),
    Field("request", Role.STAMP, (str,)),  # the request's fingerprint
    Field("request_parts", Role.STAMP, (dict,)),  # a hash of each part of the request
    Field("format", Role.STORE, (int,)),
    Field("time", Role.STORE, (str,)),
    Field("refusal", Role.STORE, (str,)),  # the provider's reason for not answering
    Field("call", Role.STORE, (str,)),  # the id of the call in the ledger
    Field("code", Role.STORE, (dict,)),  # a hash of each file of the arm's own code
    Field("worst", Role.STORE, (str,)),  # the worst grade when it was stored; only the first release wrote it
    Field("grader", Role.STORE, (str,)),  # the fingerprint of the checks when it was stored
    Field("imported", Role.STORE, (dict,)),  # the file that it came from, and that file's other columns
    # The attempts of an arm that retries or escalates:
    Field("attempt", Role.STORE, (int,)),
    Field("attempt_cost", Role.STORE, NUMBER),
    Field("via", Role.STORE, (str,)),  # the arm that made the attempt
    Field("feedback", Role.STORE, (str,)),  # the findings that the attempt was told of
    Field("interim", Role.STORE, (bool,)),  # true on every attempt but the last
    Field("loop", Role.STORE, (dict,)),  # how the attempts ended
)

FIELDS = {field.name: field for field in _TABLE}


def field_names(*roles: Role) -> tuple[str, ...]:
    """The names of the fields that have one of these roles, in the table's order."""
    return tuple(field.name for field in _TABLE if field.role in roles)


CASE_FIELDS = field_names(Role.CASE)
LABEL_FIELDS = field_names(Role.LABEL)
REPLY_FIELDS = field_names(Role.REPLY)
RESPONSE_FIELDS = field_names(Role.RESPONSE)
STAMP_FIELDS = field_names(Role.STAMP)
STORE_FIELDS = field_names(Role.STORE)
COLUMN_FIELDS = field_names(Role.CASE, Role.LABEL, Role.REPLY)
"""The fields that users write in their own files."""
