"""Import Inspect's logs: `.json`, and `.eval`, which is a zip with a member for each sample."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from markscheme.conversation.messages import last_reply, read_messages, user_text
from markscheme.conversation.turns import tool_calls_in
from markscheme.diagnostics import Diagnostic, MarkschemeError, plural
from markscheme.files.documents import MAX_ROW_NESTING
from markscheme.files.jsonl import as_row
from markscheme.model.answer import Row
from markscheme.model.conversation import UNREADABLE_HINT, StoredMessages, UnreadableMessage
from markscheme.model.finish import finish_name
from markscheme.model.json_text import loads
from markscheme.store.importers.base import Importer, without_nulls
from markscheme.store.responses import error_text, get_nested, objects, total, usage_of

if TYPE_CHECKING:
    from markscheme.files.archive import Archive

_HEADERS = ("header.json", "_journal/start.json")
_MAX_EPOCHS = 1000
_ATTACHMENT = "attachment://"


class InspectImporter(Importer):
    """A whole Inspect log as one JSON document. `archive_rows` reads the `.eval` form."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has an Inspect log's header."""
        return type(row.get("eval")) is dict and "task" in row["eval"] and "version" in row

    def convert(self, row: Row) -> list[Row | Diagnostic]:
        """An answer for each of the log's samples."""
        samples = row["samples"] if type(row.get("samples")) is list else []
        numbered = (as_row(sample, self.path, 0, number) for number, sample in enumerate(samples, 1))
        return _log_rows(row, numbered, self.path)


def is_inspect_archive(archive: Archive) -> bool:
    """Whether a zip file is an `.eval` log."""
    return any(name in archive.names for name in _HEADERS)


def archive_rows(archive: Archive) -> list[Row | Diagnostic]:
    """An answer for each sample of an `.eval` log."""
    header = _read_member(archive, next(name for name in _HEADERS if name in archive.names))
    if isinstance(header, Diagnostic):
        return [header]
    names = (name for name in archive.names if name.startswith("samples/") and name.endswith(".json"))
    rows = _log_rows(header, (_read_member(archive, name) for name in names), archive.path)
    # Members are written as they finish, and the same log as JSON has them in order.
    return sorted(rows, key=lambda row: (str(get_nested(row, "repeat")).zfill(9), str(get_nested(row, "id")).zfill(20)))


def _read_member(archive: Archive, name: str) -> Row | Diagnostic:
    try:
        return as_row(loads(archive.read(name), MAX_ROW_NESTING), archive.path, 0)
    except MarkschemeError as error:
        return error.diagnostics[0]
    except ValueError as error:
        return Diagnostic(f"{name} in this log is not valid JSON: {error}", "copy the log again", archive.path)


def _log_rows(log: Row, samples: Iterable[Row | Diagnostic], path: str) -> list[Row | Diagnostic]:
    model = get_nested(log, "eval", "model")
    rows = [_read_sample(sample, model, path) if isinstance(sample, dict) else sample for sample in samples]
    if not rows:
        return [Diagnostic("this Inspect log holds no samples", "run the task without --no-log-samples", path)]
    return [*rows, *_never_run(log, rows, path)]


def _never_run(log: Row, rows: list[Row | Diagnostic], path: str) -> Iterator[Row | Diagnostic]:
    """An error row for each planned sample that a stopped run did not reach, so that it cannot look complete."""
    planned, epochs = get_nested(log, "eval", "dataset", "sample_ids"), get_nested(log, "eval", "config", "epochs")
    count = get_nested(log, "results", "total_samples")
    is_short = type(count) is int and len(rows) < count  # a drained run still ends as a success
    if log.get("status") in ("success", None) and not is_short:
        return
    if type(planned) is not list:
        if is_short or type(count) is not int:
            message = f"this Inspect run ended early, after {plural(len(rows), 'sample')}, and does not name the others"
            yield Diagnostic(message, "finish it with `inspect eval-retry`", path)
        return
    done = {(str(get_nested(row, "id")), str(get_nested(row, "repeat"))) for row in rows}
    if type(epochs) is not int:
        epochs = 1
    for repeat in range(min(epochs, _MAX_EPOCHS)):
        for id in planned:
            if (str(id), str(repeat)) not in done:
                yield {
                    "id": id,
                    "repeat": repeat,
                    "model": get_nested(log, "eval", "model"),
                    "error": "the run ended early",
                }


def _read_sample(sample: Row, model: Any, path: str) -> Row | Diagnostic:
    try:
        return _sample_row(sample, model)
    except UnreadableMessage as error:
        return Diagnostic(f"sample {sample.get('id')!r} cannot be read: {error}", UNREADABLE_HINT, path)


def _sample_row(sample: Row, model: Any) -> Row:
    used = {name: sample.get(name) for name in ("input", "messages", "output")}
    given, messages, output = _resolve_attachments(used, sample.get("attachments")).values()
    if type(given) is list:
        given = user_text(read_messages(given))
    repeat = sample.get("epoch", 1)
    if type(repeat) is int:
        repeat -= 1  # epochs count from 1
    row = {
        "id": sample.get("id"),
        "model": model,
        "repeat": repeat,
        "input": given,
        "expected": sample.get("target") or None,
        "choices": sample.get("choices") or None,
        "metadata": sample.get("metadata") or None,
        **_reply_fields(output, read_messages(messages or []), sample.get("error") or get_nested(output, "error")),
        "usage": _usage(get_nested(sample, "model_usage", str(model)) or get_nested(output, "usage")),
        "seconds": sample.get("total_time"),
    }
    return without_nulls(row)


def _reply_fields(output: Any, messages: list[Row], error: Any) -> Row:
    choice = next(iter(objects(get_nested(output, "choices"))), None)
    finish = finish_name(get_nested(choice, "stop_reason"))
    replies = read_messages([{"role": "assistant", **message} for message in objects([get_nested(choice, "message")])])
    text = get_nested(output, "completion") or (last_reply(replies) or {}).get("content", "")
    # A scorer's error leaves a finished answer, which is still worth grading.
    if (error and not (text and finish == "stop")) or not (choice or text):
        return {"error": error_text(error or "the sample has no output")}
    if last_reply(messages) is None:
        messages = messages + replies
    calls = tool_calls_in(messages) or tool_calls_in(replies)
    return {"output": text, "finish": finish, "tool_calls": calls or None, "messages": StoredMessages(messages) or None}


def _usage(usage: Any) -> dict[str, int] | None:
    cached, written = get_nested(usage, "input_tokens_cache_read"), get_nested(usage, "input_tokens_cache_write")
    input = total(get_nested(usage, "input_tokens"), cached, written)
    return usage_of(input, get_nested(usage, "output_tokens"), cached, written, get_nested(usage, "reasoning_tokens"))


def _resolve_attachments(value: Any, attachments: Any, depth: int = 12) -> Any:
    """The value with each `attachment://` reference replaced by its content."""
    if type(value) is str and value.startswith(_ATTACHMENT):
        return get_nested(attachments, value.removeprefix(_ATTACHMENT)) or value
    if type(value) is list and depth:
        return [_resolve_attachments(item, attachments, depth - 1) for item in value]
    if type(value) is dict and depth:
        return {name: _resolve_attachments(item, attachments, depth - 1) for name, item in value.items()}
    return value
