"""Read the conversations in a file of answers, a row at a time, so that such a file streams and can be split."""

from __future__ import annotations

import shlex
from typing import Any

from markscheme.conversation.content import is_message
from markscheme.conversation.messages import is_conversation, is_reply_list, last_reply, read_messages
from markscheme.conversation.transcripts import plain_transcript_row, transcript_row
from markscheme.conversation.turns import messages_in_output
from markscheme.diagnostics import Diagnostic
from markscheme.files.mapping import LIKELY_COLUMNS
from markscheme.model.answer import Row
from markscheme.model.conversation import UNREADABLE_HINT, UnreadableMessage, ends_on_user
from markscheme.model.json_text import parsed

_REPLY_COLUMNS = frozenset(LIKELY_COLUMNS["output"])
_OWN_ANSWER_COLUMNS = _REPLY_COLUMNS | {"output", "tool_calls", "error"}


def read_transcript(row: Row, path: str, line: int, text_cells: bool) -> Row | Diagnostic:
    """The answer in a row that has `messages` and no output. Any other row is returned as it is.

    The messages of a row that has an output are read only when a check needs them.
    """
    if _OWN_ANSWER_COLUMNS.isdisjoint(row) and (answer := plain_transcript_row(row)):
        return answer
    is_blank = row.get("output") is None or (text_cells and row["output"] == "")
    if not is_blank:
        return row
    if not is_conversation(row["messages"]):
        return row
    try:
        messages = read_messages(row["messages"])
    except UnreadableMessage as error:
        if "output" in row:
            return row
        number = ""
        if not line and "id" in row:
            number = f" {row['id']!r}"
        return Diagnostic(f"the conversation{number} cannot be read: {error}", UNREADABLE_HINT, path, line)
    # Messages that wait for a reply may be only the prompt, of an answer that is empty or in another column.
    if _may_have_reply_column(row) and (last_reply(messages) is None or ends_on_user(messages)):
        return row
    try:
        return transcript_row(row, messages)
    except UnreadableMessage as error:  # in its `tool_calls`
        return Diagnostic(f"this answer cannot be read: {error}", UNREADABLE_HINT, path, line)


def _may_have_reply_column(row: Row) -> bool:
    names = _REPLY_COLUMNS.intersection(row)
    return bool(names) and ("output" in names or any(type(row[name]) in (str, list, dict) for name in names))


def conversation_hint(row: Row) -> str | None:
    """What to do about a row with no `output`, if it is one message or has a conversation in another column."""
    if is_message(row):
        return 'each row here is one message; save a conversation as one row: {"messages": […]}'
    for column, value in row.items():
        if column != "messages" and is_reply_list(parsed(value)):
            return f"say which one holds the conversation: --map {shlex.quote(f'messages={column}')}"
    return None


def wrapped_output_warning(outputs: list[Any], path: str) -> Diagnostic | None:
    """A warning if any `output` is a message or an API's response, since `text` is then all its JSON."""
    if not any(map(messages_in_output, outputs)):
        return None
    message = "an `output` here is a whole message or API response: `turns` and `calls` come from inside it"
    hint = "`text` and `output` are still the whole of it; to grade only the reply, use --map messages=output"
    return Diagnostic(message, hint, path)
