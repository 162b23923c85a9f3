"""The interface of a provider: the request that it is given, and the errors that it raises."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps
from markscheme.suite.config import Arm
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.requests import Request

DEFAULT_TIMEOUT = 600.0
BYTES_PER_TOKEN = 4
"""A rough average, for estimates and mock answers."""

# What a provider adds to a request unseen: the roles' markers, and its own instructions for tools or a schema.
_FRAMING_TOKENS = 64
_INSTRUCTION_TOKENS = 1024


class ProviderRequest(NamedTuple):
    """The content of one call. It holds no case, so the answer key cannot reach a provider."""

    id: str
    repeat: int
    input: Any
    rendered: Request
    """The arm's prompts, filled in with `input`, and its tools and schema."""
    feedback: str = ""
    """The findings of a loop's previous attempt, in words."""

    @property
    def text(self) -> str:
        """The text to send: the prompt, or with no prompt file the input, followed by any feedback."""
        if self.rendered.prompt is not None:
            text = self.rendered.prompt
        elif type(self.input) is str:
            text = self.input
        else:
            text = dumps(self.input)
        if self.feedback:
            text += f"\n\n{self.feedback}"
        return text

    @property
    def messages(self) -> list[Row]:
        """The messages to send, in OpenAI's chat format: any system prompt, the prompt, and any feedback."""
        messages = []
        if self.rendered.system:
            messages.append({"role": "system", "content": self.rendered.system})
        if self.rendered.messages is None:
            return [*messages, {"role": "user", "content": self.text}]
        messages += self.rendered.messages
        if self.feedback:
            messages.append({"role": "user", "content": self.feedback})
        return messages


class CallFailed(Exception):
    """A call gave no answer. It says nothing about the model's quality."""

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        billed: bool = False,
        stop_hint: str = "",
        address_hint: str = "",
        received: Row | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        """The seconds that the provider asked us to wait before a retry."""
        self.billed = billed
        """Whether the call may have been charged."""
        self.stop_hint = stop_hint
        """What to do, when every other call would fail too. Setting it stops the run."""
        self.address_hint = address_hint
        """What to check, when the arm's address is the likely cause."""
        self.received = received or {}
        """What did arrive, for the ledger: `response` and `usage`."""


class Provider(ABC):
    """A source of answers for one arm. Retries and costs are left to the Caller."""

    default_retries = 0

    def __init__(self, arm: Arm, target: str) -> None:
        self.arm = arm
        self.target = target
        """Where calls go, as the ledger names it."""

    @property
    def max_retries(self) -> int:
        """How many times a failed call may be sent again."""
        if self.arm.retries is None:
            return self.default_retries
        return self.arm.retries

    @abstractmethod
    def send(self, request: ProviderRequest) -> Row:
        """Make exactly one call, from any thread, and return the fields of a stored answer. Raises CallFailed."""

    def close(self) -> None:  # noqa: B027
        """Release connections and processes."""

    def settings(self, request: ProviderRequest) -> dict[str, Any]:
        """Return the arm's sampling settings for one request."""
        settings = self.arm.settings()
        if "seed" in settings:
            # With one seed, every repeat would buy the same answer.
            settings["seed"] += request.repeat
        return settings


def request_bytes(arm: Arm, request: ProviderRequest) -> int:
    """Return the size of all that a request sends: its prompts, tools, schema and parameters."""
    rendered = request.rendered
    extras = [dumps(part) for part in (rendered.tools, rendered.schema, arm.parameters) if part]
    return sum(len(text.encode(errors="replace")) for text in (request.text, rendered.system or "", *extras))


def max_input_tokens(arm: Arm, request: ProviderRequest) -> int:
    """Return an upper bound on a request's input tokens, given that no token is shorter than a byte."""
    tokens = request_bytes(arm, request) + _FRAMING_TOKENS
    if request.rendered.tools or request.rendered.schema or "tools" in arm.parameters:
        tokens += _INSTRUCTION_TOKENS
    return tokens


def config_path(suite: LoadedSuite) -> str:
    """Return the path of the suite's grade.toml."""
    assert suite.layout
    return suite.layout.path(CONFIG)


def arm_error(suite: LoadedSuite, name: str, message: str, hint: str, key: str = "") -> MarkschemeError:
    """Return the error for an arm that cannot run. It points at the arm's table in grade.toml, or at `key` in it."""
    from markscheme.suite.config_file import ConfigProblem, config_error

    problem = ConfigProblem(("arms", name, *key.split()), f"the arm `{name}` {message}", hint)
    return MarkschemeError(config_error(config_path(suite), problem, suite.references.read_context))
