"""Read the conversations in a file of answers, a row at a time, so that such a file streams and can be split."""

from __future__ import annotations

from markscheme.conversation.messages import is_conversation, last_reply, read_messages
from markscheme.conversation.plain import read_plain
from markscheme.conversation.transcripts import ends_on_user, transcript_row
from markscheme.conversation.turns import messages_in_output
from markscheme.diagnostics import Diagnostic
from markscheme.files.mapping import LIKELY_COLUMNS
from markscheme.model.answer import Row
from markscheme.model.conversation import UNREADABLE_HINT, UnreadableMessage

_REPLY_COLUMNS = frozenset(LIKELY_COLUMNS["output"])


def read_transcript(row: Row, path: str, line: int, text_cells: bool) -> Row | Diagnostic:
    """The answer in a row that has `messages` and no output. Any other row is returned as it is.

    The messages of a row that has an output are read only when a check needs them.
    """
    is_blank = row.get("output") is None or (text_cells and row["output"] == "")
    if not is_blank:
        return row
    calls = None
    if (plain := read_plain(row["messages"])) and plain.messages:
        messages, calls = plain
    elif not is_conversation(row["messages"]):
        return row
    else:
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
    return transcript_row(row, messages, calls)


def _may_have_reply_column(row: Row) -> bool:
    names = _REPLY_COLUMNS.intersection(row)
    return bool(names) and ("output" in names or any(type(row[name]) in (str, list, dict) for name in names))


def wrapped_output_warning(rows: list[Row], path: str) -> Diagnostic | None:
    """A warning if any row's `output` is a message or an API's response, since `text` is then all its JSON."""
    if not any(messages_in_output(row.get("output")) for row in rows):
        return None
    message = "an `output` here is a whole message or API response: `turns` and `calls` come from inside it"
    hint = "`text` and `output` are still the whole of it; to grade only the reply, use --map messages=output"
    return Diagnostic(message, hint, path)
