"""What every provider is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row

if TYPE_CHECKING:
    from markscheme.suite.config import Arm
    from markscheme.suite.requests import Request

DEFAULT_TIMEOUT = 600.0

# What a provider adds to a request unseen: the roles' markers, and its own instructions for tools or a schema.
_FRAMING_TOKENS = 64
_INSTRUCTION_TOKENS = 1024


class ProviderRequest(NamedTuple):
    """One call's content. It holds no case, so the answer key cannot reach a provider."""

    id: str
    repeat: int
    input: Any
    request: Request
    feedback: str = ""
    """For a loop's later attempts, the findings in words."""

    @property
    def text(self) -> str:
        """The prompt, or with no prompt file, the input. Any feedback follows it."""
        text = self.request.prompt
        if text is None:
            text = self.input if type(self.input) is str else dumps(self.input)
        return f"{text}\n\n{self.feedback}" if self.feedback else text


class CallFailed(Exception):
    """A call gave no answer. It says nothing about the model."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        wait: float | None = None,
        billed: bool = False,
        stop: str = "",
        advice: str = "",
        kept: Row | None = None,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.wait = wait
        """The seconds that the provider asked for before another try."""
        self.billed = billed
        """Whether it may have been charged."""
        self.stop = stop
        """Set when no other call would fare better: what to do about it."""
        self.advice = advice
        """Set when the arm's address is the likely cause: what to check."""
        self.kept = kept or {}
        """What did arrive, for the ledger: `response` and `usage`."""


class Provider(ABC):
    """Makes exactly one attempt for each `ask`, from any thread. Retries and money are the caller's business."""

    retries = 0

    def __init__(self, arm: Arm, target: str) -> None:
        self.arm = arm
        self.target = target
        """Where calls go, as the ledger names it."""

    @abstractmethod
    def ask(self, question: ProviderRequest) -> Row:
        """The fields of a stored answer. Raises CallFailed."""

    def close(self) -> None:  # noqa: B027
        """Let go of connections and processes."""

    def settings(self, question: ProviderRequest) -> dict[str, Any]:
        settings = self.arm.settings()
        if "seed" in settings:
            # With one seed, every repeat would buy the same answer.
            settings["seed"] += question.repeat
        return settings


def request_bytes(arm: Arm, question: ProviderRequest) -> int:
    request = question.request
    extras = [dumps(part) for part in (request.tools, request.schema, arm.parameters) if part]
    return sum(len(text.encode(errors="replace")) for text in (question.text, request.system or "", *extras))


def most_input_tokens(arm: Arm, question: ProviderRequest) -> int:
    """No token is shorter than a byte."""
    has_instructions = question.request.tools or question.request.schema or "tools" in arm.parameters
    return request_bytes(arm, question) + _FRAMING_TOKENS + (_INSTRUCTION_TOKENS if has_instructions else 0)
