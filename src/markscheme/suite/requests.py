"""What an arm would be asked for a case today, and its fingerprint."""

from __future__ import annotations

import os
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.documents import read_json
from markscheme.files.text import read_text
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.suite.chat_prompts import ChatPrompt, is_history, read_chat_prompt
from markscheme.suite.configured import ConfiguredSuite
from markscheme.suite.depends_on import content_hash, find_files
from markscheme.suite.digests import digest
from markscheme.suite.layout import CONFIG
from markscheme.suite.prompts import Prompt

if TYPE_CHECKING:
    from markscheme.suite.config import Arm

_INCLUDABLE = (".md", ".txt", ".j2", ".jinja", ".jinja2")


class Request(NamedTuple):
    """What an arm is asked for one case."""

    prompt: str | None
    """The prompt as text. It is JSON for a chat prompt, and None when the input itself is sent."""
    parts: dict[str, str]
    """A hash of each thing that shapes the answer, so that a report can say which one changed."""
    system: str | None = None
    tools: list[dict[str, Any]] | None = None
    schema: dict[str, Any] | None = None
    messages: list[Row] | None = None
    """What a chat prompt or a case's history gives, in place of one user message."""

    @property
    def fingerprint(self) -> str:
        """The hash of the whole request. An answer stored with another fingerprint is stale."""
        return digest(self.parts)

    def stamp(self) -> dict[str, Any]:
        """Return the fields that tie a stored answer to this request."""
        return {"request": self.fingerprint, "request_parts": self.parts}


class _ArmSetup(NamedTuple):
    """What is the same in all of an arm's requests."""

    prompt: Prompt | None
    system: Prompt | None
    fixed: Request
    reads_input: bool = False
    escalate: str | None = None
    chat: ChatPrompt | None = None
    """The messages in `prompt`, if it holds some."""
    chat_error: MarkschemeError | None = None
    """Why `prompt` does not hold the messages that it was meant to."""


class Requests:
    """Builds a suite's requests. Each file is read once, so an edit shows only after the suite is loaded again."""

    def __init__(self, suite: ConfiguredSuite) -> None:
        self.suite = suite
        self._setup = cache(self._build_setup)
        self._prompt = cache(self._read_prompt)
        self.code = cache(self._hash_code)
        """Returns the hashes of the source behind an arm's command or function."""
        self.asked_repeats: int | None = None
        """What `--repeats` says."""

    def request(self, arm: str, case_input: Any, *, as_text: bool = False) -> Request:
        """Return the arm's request for a case with this input.

        With `as_text`, a prompt is always one message, whatever it or the input holds.
        """
        setup = self._setup(arm)
        prompt = system = messages = None
        asked = case_input
        if not as_text and is_history(case_input) and not (setup.prompt and setup.prompt.reads_whole_input):
            messages = case_input
        elif setup.chat and not as_text:
            messages = asked = setup.chat.render(case_input)
            prompt = setup.chat.as_json(messages)
        elif setup.prompt:
            prompt = asked = setup.prompt.render(case_input)
        parts = {"prompt": _digest_input(asked), **setup.fixed.parts}
        if setup.system:
            system = setup.system.render(case_input)
            parts["system prompt"] = _digest_input(system)
        if setup.reads_input and prompt is not None:
            parts["input"] = _digest_input(case_input)
        if setup.escalate is not None:
            parts["escalation"] = self.request(setup.escalate, case_input, as_text=as_text).fingerprint
        return Request(prompt, parts, system, setup.fixed.tools, setup.fixed.schema, messages)

    def text_request(self, arm: str, case_input: Any) -> Request | None:
        """Return the request with a chat prompt's source as one message, or None if there is no such other form.

        Version 0.1 sent chat prompts so, and an upgrade must not make its answers stale.
        """
        setup = self._setup(arm)
        if not (setup.chat or setup.escalate or is_history(case_input)):
            return None
        try:
            return self.request(arm, case_input, as_text=True)
        except MarkschemeError:
            return None

    def prompt(self, arm: str | None) -> Prompt | None:
        """Return the arm's prompt, or else the suite's, before it is filled in."""
        path = self.suite.prompt_file(arm)
        if path is None:
            return None
        return self._prompt(path, self.suite.prompt_constant(arm))

    def chat_prompt(self, arm: str) -> ChatPrompt | None:
        """Return the arm's chat prompt, if it has one. Raises MarkschemeError if its messages cannot be read."""
        setup = self._setup(arm)
        if setup.chat_error:
            raise setup.chat_error
        return setup.chat

    def repeats(self, arm: str) -> int:
        """Return how many answers each case needs from the arm."""
        if self.asked_repeats and self.suite.can_run(arm):
            return self.asked_repeats
        return self._configured_repeats(arm) or 1

    def is_surplus(self, arm: str, repeat: int) -> bool:
        """Whether this repeat is beyond a number that grade.toml sets explicitly."""
        configured = self._configured_repeats(arm)
        return configured is not None and repeat >= max(configured, self.repeats(arm))

    def _configured_repeats(self, arm: str) -> int | None:
        listed, config = self.suite.arms.get(arm), self.suite.config
        if listed is None or config is None:
            return None
        if listed.repeats:
            return listed.repeats
        if listed.provider:
            return config.repeats
        return None

    def _hash_code(self, name: str) -> dict[str, str]:
        arm = self.suite.arms.get(name)
        if arm is None or arm.provider not in ("command", "python"):
            return {}
        from markscheme.suite.user_code import code_digests

        return code_digests(self.suite, arm)

    def _build_setup(self, name: str) -> _ArmSetup:
        prompt, arm = self.prompt(name), self.suite.arms.get(name)
        setup = _ArmSetup(prompt, None, Request(None, {}))
        if prompt:
            try:
                setup = setup._replace(chat=read_chat_prompt(prompt, self._read_include))
            except MarkschemeError as error:
                # Stored answers can still be graded, so this is raised only before a call.
                setup = setup._replace(chat_error=error)
        if arm is None:
            return setup
        system = self._system_prompt(arm)
        tools, schema = self._tools(arm), self._schema(arm)
        model = {key: value for key in ("provider", "model", "command", "function") if (value := getattr(arm, key))}
        parts = {
            "model": model,
            "parameters": {**arm.parameters, **arm.settings()},
            # The order of a schema's fields is the order in which a model writes them.
            "tools": tools and dumps(tools),
            "response schema": schema and dumps(schema),
            "strictness": arm.strict,
            "loop": arm.loops and [arm.attempts, sorted(set(arm.retry_on))],
            "files": [content_hash(path) for path in find_files(self.suite, arm.depends_on, f"the arm `{name}`")],
        }
        fixed = Request(None, {part: digest(value) for part, value in parts.items() if value}, None, tools, schema)
        return setup._replace(system=system, fixed=fixed, reads_input=arm.provider == "python", escalate=arm.escalate)

    @property
    def _config_file(self) -> str:
        assert self.suite.layout
        return self.suite.layout.path(CONFIG)

    def _confined(self, relative: str) -> str:
        return self.suite.references.confine(self.suite.resolve(relative))

    def _system_prompt(self, arm: Arm) -> Prompt | None:
        if arm.system_file:
            return self._prompt(self.suite.resolve(arm.system_file))
        if arm.system:
            return Prompt(arm.system, self._config_file, self._read_include)
        return None

    def _read_prompt(self, path: str, constant: str = "") -> Prompt:
        if constant:
            from markscheme.suite.code_prompts import CodePrompt

            return CodePrompt(path, constant)
        return Prompt(self._read_prompt_text(path), path, self._read_include)

    def _read_include(self, path: str) -> str:
        if not (self.suite.references.admits(path) and os.path.realpath(path).lower().endswith(_INCLUDABLE)):
            hint = f"a prompt includes only {', '.join(_INCLUDABLE)} files inside the repository"
            raise user_error("a prompt cannot include this file", hint, path)
        return self._read_prompt_text(path)

    def _read_prompt_text(self, path: str) -> str:
        cases = self.suite.cases_file
        if cases and os.path.realpath(path) == os.path.realpath(cases):
            raise user_error("the cases file cannot be part of a prompt", "it holds the answer key", path)
        return read_text(self.suite.references.confine(path), self.suite.references.read_context)

    def _tools(self, arm: Arm) -> list[dict[str, Any]] | None:
        if not isinstance(arm.tools, str):
            return arm.tools
        tools = read_json(path := self._confined(arm.tools), self.suite.references.read_context)
        if type(tools) is not list or any(type(tool) is not dict for tool in tools):
            raise user_error(
                "this is not a list of tools", 'write [{"name": …, "description": …, "parameters": …}]', path
            )
        return tools

    def _schema(self, arm: Arm) -> dict[str, Any] | None:
        if not isinstance(arm.response_schema, str):
            return arm.response_schema
        schema = read_json(path := self._confined(arm.response_schema), self.suite.references.read_context)
        if type(schema) is not dict:
            raise user_error("this is not a JSON Schema", 'write {"type": "object", "properties": …}', path)
        return schema


def _digest_input(value: Any) -> str:
    """Hash a value regardless of line endings, which a checkout may change inside a table's cell."""
    if type(value) is str:
        return _digest_text(value)
    return digest(_with_line_feeds(value))


@lru_cache(maxsize=16)  # arms often share a prompt, and cases a system prompt
def _digest_text(text: str) -> str:
    return digest(_with_line_feeds(text))


def _with_line_feeds(value: Any) -> Any:
    if type(value) is str:
        return value.replace("\r\n", "\n")
    if type(value) is list:
        return list(map(_with_line_feeds, value))
    if type(value) is dict:
        return {key: _with_line_feeds(item) for key, item in value.items()}
    return value
