"""Import the output of Amazon Bedrock's and Google Vertex AI's batch jobs."""

from __future__ import annotations

from typing import Any

from markscheme.conversation.messages import read_messages, user_text
from markscheme.conversation.parts import first_given
from markscheme.conversation.turns import transcript_fields
from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Row
from markscheme.model.conversation import UNREADABLE_HINT, UnreadableMessage
from markscheme.model.finish import finish_name, finish_reason_in
from markscheme.model.json_text import parsed
from markscheme.store.importers.apis import with_request
from markscheme.store.importers.base import Importer, without_nulls
from markscheme.store.responses import error_text, get_nested, objects, replies_of, total, usage_of

_TEXT_LISTS = {"results": "outputText", "outputs": "text", "generations": "text"}
"""Where Titan, Mistral and Cohere list their texts, and the key of each text."""
_TEXT_KEYS = ("generation", "completion", "text")
"""Where Llama, Claude's text completions and Cohere's chat put their one text."""


class BedrockBatchImporter(Importer):
    """A line of a `.jsonl.out` file, which holds a response in the model's own shape."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has a request, and a response or a record's id."""
        return "modelInput" in row and bool(row.keys() & {"modelOutput", "recordId", "error"})

    def convert(self, row: Row) -> list[Row | Diagnostic]:
        """The record's answers, or its error, under its `recordId`."""
        body = row.get("modelOutput")
        error = row.get("error") or get_nested(body, "errorMessage")
        if error or not body:
            error = get_nested(error, "errorMessage") or error or "the record has no output"
            return _rows([{"error": error_text(error)}], row.get("recordId"), row["modelInput"], row, self.path)
        return _read(body, row.get("recordId"), row["modelInput"], row, self.path)


class VertexBatchImporter(Importer):
    """A line of `predictions.jsonl`, or a row of the BigQuery table, which holds JSON as text."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has a model's request, and a `status` that is empty or an error."""
        request = parsed(row.get("request"))
        is_vertex = get_nested(request, "contents") or get_nested(request, "anthropic_version")
        return bool(is_vertex) and "status" in row and type(row["status"]) is not int

    def convert(self, row: Row) -> list[Row | Diagnostic]:
        """The request's answers, or its error, under its `key`, `custom_id` or `id`."""
        id, request = first_given(row, "custom_id", "id", "key"), parsed(row["request"])
        body = parsed(row.get("response"))
        if not body or (row["status"] and not replies_of(body)):
            return _rows(
                [{"error": error_text(row["status"] or "the request has no response")}], id, request, row, self.path
            )
        return _read(body, id, request, row, self.path)


def _read(body: Any, id: Any, request: Any, row: Row, path: str) -> list[Row | Diagnostic]:
    """The answers in a response, or an error if it cannot be read."""
    try:
        answers = [reply.row() for reply in replies_of(body)] or _converse_answers(body) or _text_answers(body)
        problem = "has no known shape"
    except UnreadableMessage as error:
        answers, problem = [], f"cannot be read: {error}"
    if not answers:
        hint = "name the path to its text, as in --map output=modelOutput.results.0.text"
        return [Diagnostic(f"the response to {id or 'a request'} {problem}", hint, path)]
    return _rows(answers, id, request, row, path)


def _rows(answers: list[Row], id: Any, request: Any, row: Row, path: str) -> list[Row | Diagnostic]:
    """The answers with their id, their request and the row's other columns. Several become repeats."""
    try:
        sent = _messages_sent(request)
    except UnreadableMessage as error:
        if "error" not in answers[0]:  # a request that was rejected is often malformed, and has nothing to grade
            return [Diagnostic(f"the request of {id or 'a row'} cannot be read: {error}", UNREADABLE_HINT, path)]
        sent = []
    answers = [with_request(answer, sent) for answer in answers]
    envelope = ("recordId", "modelInput", "modelOutput", "key", "custom_id", "request", "response", "status", "error")
    others = {name: value for name, value in row.items() if name not in envelope}
    fields = without_nulls({"input": user_text(sent) or None, **others, "id": id})
    if len(answers) == 1:
        return [{**answers[0], **fields}]
    return [{**answer, **fields, "repeat": repeat} for repeat, answer in enumerate(answers)]


def _messages_sent(request: Any) -> list[Row]:
    """A request's messages in the stored form. Raises UnreadableMessage."""
    for body in objects([parsed(request)]):
        if type(text := first_given(body, "prompt", "inputText", "message")) is str:
            return read_messages([*objects(body.get("chat_history")), {"role": "user", "content": text}])
        if (messages := first_given(body, "messages", "contents")) is not None:
            return read_messages(messages)
    raise UnreadableMessage("it has no `messages`, `contents`, `prompt`, `inputText` or `message`")


def _converse_answers(body: Any) -> list[Row]:
    """The answer in a response of the Converse API, which is also Nova's own shape."""
    message, usage = get_nested(body, "output", "message"), get_nested(body, "usage")
    if type(message) is not dict:
        return []
    cached, written = (
        total(get_nested(usage, f"cache{use}InputTokens"), get_nested(usage, f"cache{use}InputTokenCount"))
        for use in ("Read", "Write")
    )
    input = total(get_nested(usage, "inputTokens"), cached, written)
    fields = transcript_fields(read_messages({**message, "role": "assistant"}))
    answer = {
        "output": fields["output"],
        "tool_calls": fields.get("tool_calls"),
        "finish": finish_name(finish_reason_in(body)),
        "usage": usage_of(input, get_nested(usage, "outputTokens"), cached, written),
    }
    return [without_nulls(answer)]


def _text_answers(body: Any) -> list[Row]:
    """The answers of a model that returns bare text."""
    found = [(item, key) for name, key in _TEXT_LISTS.items() for item in objects(get_nested(body, name))]
    found = found or [(body, key) for key in _TEXT_KEYS if not get_nested(body, "tool_calls")]
    return [
        without_nulls({"output": item[key], "finish": finish_name(finish_reason_in(item))})
        for item, key in found
        if type(get_nested(item, key)) is str
    ]
