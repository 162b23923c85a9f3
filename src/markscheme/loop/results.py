"""The four outcomes of a loop. Only `Accepted` holds an answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

from markscheme.loop.trace import Trace
from markscheme.model.finding import Finding


@dataclass(frozen=True, kw_only=True)
class _BaseOutcome:
    """The fields that every outcome has."""

    reason: str
    findings: tuple[Finding, ...]
    """The findings of the last answer that was verified, worst first."""
    left_out: tuple[str, ...]
    """The checks that did not run, because they need the answer key."""
    trace: Trace

    def __str__(self) -> str:
        return self.reason

    def __bool__(self) -> NoReturn:
        raise TypeError("a loop's result is neither true nor false; ask isinstance(result, Accepted)")


@dataclass(frozen=True, kw_only=True)
class Accepted(_BaseOutcome):
    """An answer passed verification. `output`, `text` and `tool_calls` are what the checks read by those names."""

    output: Any
    """The answer's JSON value, or None if it holds none."""
    text: str
    tool_calls: list[dict[str, Any]]
    action: str | None
    arguments: Any


@dataclass(frozen=True, kw_only=True)
class GaveUp(_BaseOutcome):
    """A cap was reached, no decision was sure enough, or a fatal was not to be retried."""


@dataclass(frozen=True, kw_only=True)
class Blocked(_BaseOutcome):
    """A guardrail refused the decided action, or a tool call in an answer that had passed."""

    guardrail: str
    action: str | None


@dataclass(frozen=True, kw_only=True)
class Failed(_BaseOutcome):
    """A stage raised or returned something unusable, or the suite has an error. It says nothing about the model."""

    stage: str
    error: Exception


Outcome = Accepted | GaveUp | Blocked | Failed
