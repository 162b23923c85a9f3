"""What an arm would be asked for a case today, and its fingerprint."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.extraction.strict import dumps
from markscheme.files.documents import read_json
from markscheme.files.text import decode, read_bytes, read_text
from markscheme.suite.digests import digest
from markscheme.suite.layout import CONFIG
from markscheme.suite.prompts import Prompt

if TYPE_CHECKING:
    from markscheme.suite.config import Arm
    from markscheme.suite.loaded import LoadedSuite

_INCLUDABLE = (".md", ".txt", ".j2", ".jinja", ".jinja2")


class Request(NamedTuple):
    prompt: str | None
    """None when the suite has no prompt file."""
    parts: dict[str, str]
    """A hash of each thing that shapes the answer, so that a report can say which one changed."""
    system: str | None = None
    tools: list[dict[str, Any]] | None = None
    schema: dict[str, Any] | None = None

    @property
    def fingerprint(self) -> str:
        return digest(self.parts)

    def stamp(self) -> dict[str, Any]:
        """The fields that tie a stored answer to this request."""
        return {"request": self.fingerprint, "request_parts": self.parts}


class _Setup(NamedTuple):
    """What is the same in all of an arm's requests."""

    prompt: Prompt | None
    system: Prompt | None
    fixed: Request
    reads_input: bool = False
    escalate: str | None = None


class Requests:
    """Each file is read once, so an edit shows only in a suite that is loaded anew."""

    def __init__(self, suite: LoadedSuite) -> None:
        self.suite = suite
        self._setup = cache(self._setup_of)
        self._prompt = cache(self._prompt_at)
        self.code = cache(self._code_of)
        self.asked_repeats: int | None = None
        """What `--repeats` says."""

    def request(self, arm: str, given: Any) -> Request:
        """The request for a case whose input is `given`."""
        setup = self._setup(arm)
        prompt = setup.prompt.render(given) if setup.prompt else None
        system = setup.system.render(given) if setup.system else None
        parts = {"prompt": _digest(given if prompt is None else prompt), **setup.fixed.parts}
        if system is not None:
            parts["system prompt"] = _digest(system)
        if setup.reads_input and prompt is not None:
            parts["input"] = _digest(given)
        if setup.escalate is not None:
            parts["escalation"] = self.request(setup.escalate, given).fingerprint
        return setup.fixed._replace(prompt=prompt, system=system, parts=parts)

    def repeats(self, arm: str) -> int:
        """How many answers each case is to have, at the least."""
        is_live = arm in self.suite.arms and self.suite.arms[arm].provider
        return (self.asked_repeats if is_live else None) or self._set_repeats(arm) or 1

    def is_surplus(self, arm: str, repeat: int) -> bool:
        """Whether grade.toml says in so many words that this repeat is not wanted."""
        most = self._set_repeats(arm)
        return most is not None and repeat >= max(most, self.repeats(arm))

    def files(self) -> list[str]:
        """Every file or folder that the config and the prompts name, also if it is not there."""
        suite, config = self.suite, self.suite.config
        named = [config.cases, config.answers, config.ledger, *(config.checks or ())] if config else []
        prompts = [suite.prompt_file(arm) for arm in (None, *suite.arms)]
        found: list[str] = []
        for arm in suite.arms.values():
            prompts.append(arm.system_file and suite.resolve(arm.system_file))
            named += (value for value in (arm.tools, arm.response_schema) if isinstance(value, str))
            named += _listed(arm.depends_on)
            found += (path for pattern in _listed(arm.depends_on) for path in self._matches(pattern))
            found += self._inline_system(arm.system).included() if arm.system else ()
        for path in dict.fromkeys(filter(None, prompts)):
            found.append(path)
            with suppress(MarkschemeError):
                found += self._prompt(path).included()
        return list(dict.fromkeys([*found, *(suite.resolve(path) for path in named if path)]))

    def _set_repeats(self, arm: str) -> int | None:
        listed, config = self.suite.arms.get(arm), self.suite.config
        if listed is None or config is None:
            return None
        return listed.repeats or (config.repeats if listed.provider and "repeats" in config.model_fields_set else None)

    def _code_of(self, name: str) -> dict[str, str]:
        arm = self.suite.arms.get(name)
        if arm is None or arm.provider not in ("command", "python"):
            return {}
        from markscheme.suite.arm_code import code_digests

        return code_digests(self.suite, arm)

    def _setup_of(self, name: str) -> _Setup:
        path, arm = self.suite.prompt_file(name), self.suite.arms.get(name)
        prompt = self._prompt(path) if path else None
        if arm is None:
            return _Setup(prompt, None, Request(None, {}))
        system = self._inline_system(arm.system) if arm.system else None
        system = self._prompt(self.suite.resolve(arm.system_file)) if arm.system_file else system
        tools, schema = self._tools(arm), self._schema(arm)
        model = {key: value for key in ("provider", "model", "command", "function") if (value := getattr(arm, key))}
        parts = {
            "model": model,
            "parameters": {**arm.parameters, **arm.settings()},
            # The order of a schema's fields is the order in which a model writes them.
            "tools": tools and dumps(tools),
            "response schema": schema and dumps(schema),
            "loop": arm.loops and [arm.attempts, sorted(set(arm.retry_on))],
            "files": [_content_hash(path) for path in self._dependencies(name, arm)],
        }
        fixed = Request(None, {part: digest(value) for part, value in parts.items() if value}, None, tools, schema)
        return _Setup(prompt, system, fixed, reads_input=arm.provider == "python", escalate=arm.escalate)

    @property
    def _config_file(self) -> str:
        assert self.suite.layout
        return self.suite.layout.path(CONFIG)

    def _confined(self, relative: str) -> str:
        return self.suite.references.confine(self.suite.resolve(relative))

    def _inline_system(self, text: str) -> Prompt:
        return Prompt(text, self._config_file, self._included)

    def _prompt_at(self, path: str) -> Prompt:
        return Prompt(self._text_without_key(path), path, self._included)

    def _included(self, path: str) -> str:
        if not (self.suite.references.admits(path) and os.path.realpath(path).lower().endswith(_INCLUDABLE)):
            hint = f"a prompt includes only {', '.join(_INCLUDABLE)} files inside the repository"
            raise fault("a prompt cannot include this file", hint, path)
        return self._text_without_key(path)

    def _text_without_key(self, path: str) -> str:
        cases = self.suite.cases_file
        if cases and os.path.realpath(path) == os.path.realpath(cases):
            raise fault("the cases file cannot be part of a prompt", "it holds the answer key", path)
        return read_text(self.suite.references.confine(path), self.suite.references.read_context)

    def _tools(self, arm: Arm) -> list[dict[str, Any]] | None:
        if not isinstance(arm.tools, str):
            return arm.tools
        tools = read_json(path := self._confined(arm.tools), self.suite.references.read_context)
        if type(tools) is not list or any(type(tool) is not dict for tool in tools):
            raise fault("this is not a list of tools", 'write [{"name": …, "description": …, "parameters": …}]', path)
        return tools

    def _schema(self, arm: Arm) -> dict[str, Any] | None:
        if not isinstance(arm.response_schema, str):
            return arm.response_schema
        schema = read_json(path := self._confined(arm.response_schema), self.suite.references.read_context)
        if type(schema) is not dict:
            raise fault("this is not a JSON Schema", 'write {"type": "object", "properties": …}', path)
        return schema

    def _dependencies(self, name: str, arm: Arm) -> Iterator[str]:
        for pattern in _listed(arm.depends_on):
            if not (paths := self._matches(pattern)):
                message = f"the arm `{name}` depends on {pattern!r}, and there is no such file"
                raise fault(message, f"paths in `depends_on` are relative to {CONFIG}", self._config_file)
            yield from map(self.suite.references.confine, paths)

    def _matches(self, pattern: str) -> list[str]:
        path = self.suite.resolve(pattern)
        if os.path.isfile(path):
            return [path]
        from glob import escape, glob

        pattern = os.path.join(escape(pattern), "**") if os.path.isdir(path) else pattern
        found = {self.suite.resolve(name) for name in glob(pattern, root_dir=self.suite.resolve("."), recursive=True)}
        # What a run itself writes would make its own answers stale.
        written = (f"{self.suite.store}{os.sep}", f"{self.suite.ledger}")
        kept = (path for path in found if os.path.isfile(path) and not path.startswith(written))
        return sorted((path for path in kept if "__pycache__" not in path), key=lambda path: path.split(os.sep))


def _listed(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def _digest(value: Any) -> str:
    """A checkout's line endings reach a value through a table's cell, and must not change its hash."""
    return digest(_with_line_feeds(value))


def _with_line_feeds(value: Any) -> Any:
    if type(value) is str:
        return value.replace("\r\n", "\n")
    if type(value) is list:
        return list(map(_with_line_feeds, value))
    return {key: _with_line_feeds(item) for key, item in value.items()} if type(value) is dict else value


def _content_hash(path: str) -> str:
    content = read_bytes(path)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(MarkschemeError):
            content = decode(content, path).encode()
    return sha256(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()
