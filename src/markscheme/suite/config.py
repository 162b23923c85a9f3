"""What `grade.toml` may hold."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Price(Section):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Budget(Section):
    cap: float | None = Field(default=None, ge=0, description="Dollars, over the ledger's whole life.")


class Arm(Section):
    """One way to get answers. With no provider, its answers come from elsewhere."""

    provider: Literal["openai", "anthropic", "gemini", "command", "python", "mock"] | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    prompt: str | None = Field(default=None, description="This arm's own prompt file.")
    max_tokens: int | None = Field(default=None, gt=0)
    max_completion_tokens: int | None = Field(default=None, gt=0)
    parameters: dict[str, Any] = {}
    depends_on: list[str] = Field(default=[], description="Files whose change makes this arm's answers stale.")
    price: Price | None = None
    gate: bool = Field(default=True, description="Whether this arm's verdict sets the exit code.")


class Config(Section):
    prompt: str | None = None
    cases: str | None = None
    checks: list[str] | None = None
    answers: str | None = None
    ledger: str | None = None
    functions: dict[str, str] = Field(
        default={}, description='Python functions for checks, as name = "module:function".'
    )
    budget: Budget = Budget()
    arms: dict[str, Arm] = {}
