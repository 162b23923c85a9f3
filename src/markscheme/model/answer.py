"""An answer: the row that is stored for it, and the case that it answers."""

from __future__ import annotations

from typing import Any, NamedTuple

from markscheme.model.conversation import StoredMessages
from markscheme.model.fields import LABEL_FIELDS, REPLY_FIELDS, RESPONSE_FIELDS, STAMP_FIELDS, STORE_FIELDS
from markscheme.model.finish import BROKE_OFF, finish_name
from markscheme.model.json_text import dumps

STORE_FORMAT = 1
"""The version of a stored answer's line."""

Row = dict[str, Any]
"""One line or record of a file, as JSON data."""

AnswerKey = tuple[str, str, int]
"""The case id, arm and repeat that identify an answer."""


class Answer(NamedTuple):
    """One answer, joined to its case."""

    id: str
    arm: str
    repeat: int
    row: Row
    """The answer's fields as they were saved."""
    case: Row
    """The input and the answer key. It is `row` itself when there is no cases file."""

    @property
    def key(self) -> AnswerKey:
        """The case id, arm and repeat."""
        return self.id, self.arm, self.repeat


class Gap(NamedTuple):
    """A case with no answer, or with a stale one."""

    id: str
    arm: str
    repeat: int = 0
    reason: str = ""

    @property
    def key(self) -> AnswerKey:
        """The case id, arm and repeat."""
        return self.id, self.arm, self.repeat


_NO_TEXT = ("", "null", "none", "nan", "n/a", "na", "-", "false", "no", "0")
_SENTENCE_ENDS = tuple(".!?。")
_NOT_CASE = frozenset((*REPLY_FIELDS, *RESPONSE_FIELDS, *STAMP_FIELDS))
_NOT_CASE_WHEN_STORED = _NOT_CASE.union(STORE_FIELDS)
_NOT_INPUT = frozenset(("id", "expected"))
_NOT_INPUT_OF_ANSWER = _NOT_INPUT.union(_NOT_CASE, LABEL_FIELDS)
_NOT_INPUT_WHEN_STORED = _NOT_INPUT_OF_ANSWER.union(STORE_FIELDS)


def is_stamped(row: Row) -> bool:
    """Whether the row says which request it answered."""
    return type(row.get("request")) is str and type(row.get("request_parts")) is dict


def is_stored(row: Row) -> bool:
    """Whether markscheme wrote the row, so that fields such as `time` and `feedback` are not the user's columns."""
    version = row.get("format")
    return (type(version) is int and version == STORE_FORMAT) or is_stamped(row)


def finish_of(row: Row) -> str | None:
    """Why the model stopped, by our name for it: see `model/finish.py`."""
    return finish_name(row.get("finish"))


def was_stopped_early(row: Row) -> bool:
    """Whether a limit, a filter or a fault stopped the model before it was done."""
    finish = finish_of(row)
    if finish not in ("content_filter", "refusal"):
        return finish in ("length", BROKE_OFF)
    if not refusal_of(row):
        return True
    # A refusal is a whole answer, unless it interrupted the model in the middle of a sentence.
    text = raw_of(row.get("output")).strip()
    return bool(text) and not text.endswith(_SENTENCE_ENDS)


def reading_finish(row: Row) -> str | None:
    """The finish to read an answer's text with. To the reader, every early stop is `length`."""
    if was_stopped_early(row):
        return "length"
    return finish_of(row)


def refusal_of(row: Row) -> str | None:
    """The provider's words if it declined in the API's own field, or else None."""
    words = row.get("api_refusal") or row.get("refusal")
    if type(words) is not str or words.strip().lower() in _NO_TEXT:
        words = None
    if finish_of(row) == "refusal":
        return words or "refused"
    if words and row.get("output") and len(words.split()) == 1 and words.isascii():
        return None  # one word beside an answer is a user's own label, such as `complied`
    return words


def raw_of(output: Any) -> str:
    """An answer's `output` as text. Null is empty text, and a parsed value is written as JSON."""
    if type(output) is str:
        return output
    if output is None:
        return ""
    return dumps(output)


def case_of(row: Row) -> Row:
    """The case that an answer's row carries, when there is no cases file."""
    # An import with no cases file stores the user's columns, whatever their names, beside an explicit `input`.
    has_user_columns = "imported" in row and "input" in row
    left_out = _NOT_CASE
    if is_stored(row) and not has_user_columns:
        left_out = _NOT_CASE_WHEN_STORED
    return {name: value for name, value in _without_transcript(row).items() if name not in left_out}


def input_of(case: Row, *, is_answer: bool = False) -> Any:
    """The case's `input`, or else its other fields but the id and the answer key.

    With `is_answer`, the case is an answer's own row, and the answer's fields are left out too.
    """
    case = nest(case)
    if "input" in case:
        return case["input"]
    if not is_answer:
        left_out = _NOT_INPUT
    elif is_stored(case):
        left_out = _NOT_INPUT_WHEN_STORED
    else:
        left_out = _NOT_INPUT_OF_ANSWER
    return {name: value for name, value in _without_transcript(case).items() if name not in left_out}


def _without_transcript(row: Row) -> Row:
    if type(row.get("messages")) is not StoredMessages:
        return row
    return {name: value for name, value in row.items() if name != "messages"}


def nest(row: Row) -> Row:
    """The row with `{"a.b": 1}` as `{"a": {"b": 1}}`. A name that clashes with a plain value stays as it is."""
    if "." not in "".join(row):
        return dict(row)
    nested = {name: value for name, value in row.items() if "." not in name}
    for name, value in row.items():
        if "." in name:
            parts = name.split(".")
            if not (all(parts) and _set_nested(nested, parts, value)):
                nested[name] = value
    return nested


def _set_nested(row: Row, parts: list[str], value: Any) -> bool:
    """Put `value` at the path `parts`, and say whether that place was free."""
    for part in parts[:-1]:
        inner = row.get(part, {})
        if type(inner) is not dict:
            return False
        row[part] = dict(inner)  # a copy, so that the caller's data is not changed
        row = row[part]
    return row.setdefault(parts[-1], value) is value
