"""Prompts that are a list of messages: a `.yaml` or `.json` file with `messages`, or a case's own history."""

from __future__ import annotations

import re
from typing import Any

from markscheme.diagnostics import MarkschemeError, did_you_mean, user_error
from markscheme.files.documents import parse_json_values
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.suite.plain import strings_in
from markscheme.suite.prompts import Prompt, ReadInclude

_ENDINGS = (".yaml", ".yml", ".json")
_ROLES = ("system", "developer", "user", "assistant", "model", "tool")
_CONTENT_KEYS = ("content", "parts", "tool_calls")
_DESCRIPTIVE_KEYS = ("messages", "name", "description")
_LOOKS_LIKE_CHAT = re.compile(r"""^[\s{]*["']?messages["']?\s*:|^[\s\[{-]*["']?role["']?\s*:""", re.MULTILINE)
_NAMES_A_ROLE = re.compile(
    r"""(?imx) \brole["']?\s*:\s*["']?(system|user|human)\b
    | (^[\s-]*|[{\[]\s*["'])(system|user|human)(_prompt)?["']?\s*[:,]"""
)


def is_history(case_input: Any) -> bool:
    """Whether a case's input is a list of messages."""
    return type(case_input) is list and bool(case_input) and all(map(_is_message, case_input))


def has_unread_messages(prompt: Prompt) -> bool:
    """Whether a YAML or JSON prompt that is sent as text seems to hold messages, in some other layout."""
    endings = prompt.path.lower().rpartition("/")[2].split(".")[1:]
    return any(f".{ending}" in _ENDINGS for ending in endings) and _NAMES_A_ROLE.search(prompt.text) is not None


def _is_message(value: Any) -> bool:
    return type(value) is dict and value.get("role") in _ROLES and any(key in value for key in _CONTENT_KEYS)


class ChatPrompt:
    """A prompt file's messages. Each string in them is a template, so no input can add a message or change a role."""

    def __init__(self, document: Row | list[Any], source: Prompt, read_include: ReadInclude) -> None:
        self.document = document
        self._source = source
        self._messages = document["messages"] if isinstance(document, dict) else document
        _verify_messages(self._messages, source.path)
        if isinstance(document, dict) and isinstance(document.get("system"), str | list):  # as Anthropic's API takes it
            self._messages = [{"role": "system", "content": document["system"]}, *self._messages]
            self.document = {key: value for key, value in document.items() if key != "system"}
        self.templates = {text: Prompt(text, source.path, read_include) for text in strings_in(self._messages)}

    def render(self, case_input: Any) -> list[Row]:
        """Return the messages, filled in from a case's input."""
        messages: list[Row] = self._fill(self._messages, case_input)
        return messages

    def as_json(self, messages: list[Row]) -> str:
        """Return the file's content as JSON text, with these messages in place of its templates."""
        if isinstance(self.document, list):
            return dumps(messages)
        return dumps({**self.document, "messages": messages})

    def unsent_keys(self) -> list[str]:
        """Return the file's other keys, such as `temperature`, which play no part in a request."""
        if isinstance(self.document, list):
            return []
        return [key for key in self.document if key not in _DESCRIPTIVE_KEYS]

    def _fill(self, value: Any, case_input: Any) -> Any:
        if type(value) is dict:
            return {key: self._fill(item, case_input) for key, item in value.items()}
        if type(value) is list:
            return [self._fill(item, case_input) for item in value]
        if type(value) is not str:
            return value
        try:
            return self.templates[value].render(case_input)
        except MarkschemeError as error:
            raise self._source.relocate(error) from None


def read_chat_prompt(source: Prompt, read_include: ReadInclude) -> ChatPrompt | None:
    """Return the messages in a prompt's file, or None if it is a prompt of plain text.

    Raises MarkschemeError for a file that was meant to hold messages, and does not.
    """
    if not source.path.lower().endswith(_ENDINGS):
        return None
    try:
        documents = _parse(source)
    except MarkschemeError as error:
        if not _LOOKS_LIKE_CHAT.search(source.text):
            return None
        first = error.diagnostics[0]
        if "{{" in first.excerpt or not first.excerpt:
            first = first._replace(hint='put each template in quotes: content: "{{ ticket }}"')
        raise MarkschemeError(first) from None
    for document in documents:
        has_messages = type(document) is dict and "messages" in document
        is_bare_list = type(document) is list and any(type(item) is dict and "role" in item for item in document)
        if not (has_messages or is_bare_list):
            continue
        if len(documents) > 1:
            raise user_error("this prompt holds several documents", "keep one, with its `messages`", source.path)
        return ChatPrompt(document, source, read_include)
    return None


def _parse(source: Prompt) -> list[Any]:
    if source.path.lower().endswith(".json"):
        return parse_json_values(source.text, source.path)
    from markscheme.files.yaml_rows import parse_yaml

    return parse_yaml(source.text, source.path)


def _verify_messages(messages: Any, path: str) -> None:
    example = 'write each as {role: user, content: "{{ ticket }}"}'
    if type(messages) is not list or not messages:
        raise user_error("`messages` is not a list of messages", example, path)
    for number, message in enumerate(messages, 1):
        if type(message) is not dict or "role" not in message:
            raise user_error(f"message {number} has no `role`", example, path)
        if message["role"] not in _ROLES:
            hint = did_you_mean(str(message["role"]), _ROLES, "the roles are system, user, assistant and tool")
            raise user_error(f"message {number} has the unknown role {message['role']!r}", hint, path)
        if not any(message.get(key) is not None for key in _CONTENT_KEYS):
            raise user_error(f"message {number} has no `content`", example, path)
        if not isinstance(message.get("content"), str | list | None):
            raise user_error(f"the `content` of message {number} is not text", "put it in quotes", path)
