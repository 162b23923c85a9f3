"""The keys of `grade.toml`. The docstrings and descriptions here also appear in `grade schema config`."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from markscheme.suite.escalation import RETRY_ON

HTTP_PROVIDERS = ("openai", "anthropic", "gemini")
MAX_ATTEMPTS = 100
MAX_JOBS = 1024
MAX_REPEATS = 10_000


class Section(BaseModel):
    """A table of the config. Unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


class Price(Section):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0, description="For input read from the provider's cache.")
    cache_write: float | None = Field(default=None, ge=0, description="For input written to the provider's cache.")
    cache_write_1h: float | None = Field(default=None, ge=0, description="For input that is cached for an hour.")


class Budget(Section):
    """The limit on spending."""

    cap: float | None = Field(default=None, ge=0, description="Dollars, over the ledger's whole life.")


class Arm(Section):
    """One way to get answers. With no provider, its answers come from elsewhere."""

    provider: Literal["openai", "anthropic", "gemini", "command", "python", "mock"] | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, description="The name of the variable that holds the key.")
    command: list[str] | str | None = Field(default=None, description="A program and its arguments. No shell runs.")
    function: str | None = Field(default=None, description='A Python function, as "module:function".')

    prompt: str | None = Field(default=None, description="This arm's own prompt: a file, or `app.py:NAME`.")
    system: str | None = Field(default=None, description="The system prompt's text.")
    system_file: str | None = Field(default=None, description="A file that holds the system prompt.")
    tools: list[dict[str, Any]] | str | None = Field(default=None, description="Tools, or a JSON file of them.")
    response_schema: dict[str, Any] | str | None = Field(default=None, description="A JSON Schema, or its file.")
    strict: bool = Field(default=False, description="Whether OpenAI is to enforce `response_schema`.")
    max_tokens: int | None = Field(default=None, gt=0)
    max_completion_tokens: int | None = Field(default=None, gt=0)
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, ge=0, le=1)
    seed: int | None = Field(default=None, description="The first repeat's seed; each later repeat adds one.")
    stop: list[str] | str | None = None
    parameters: dict[str, Any] = Field(default={}, description="Further fields for the request's body.")
    depends_on: list[str] | str = Field(
        default=[], description="Files, folders or patterns whose change makes this arm's answers stale."
    )

    attempts: int = Field(default=1, gt=0, le=MAX_ATTEMPTS, description="The most answers to try for each case.")
    escalate: str | None = Field(default=None, description="The arm that takes over when every attempt has failed.")
    retry_on: list[str] = Field(default=list(RETRY_ON), description="The grades that force another attempt.")

    price: Price | None = None
    timeout: float | None = Field(default=None, gt=0, le=86_400, description="Seconds for one call.")
    retries: int | None = Field(default=None, ge=0, le=100, description="Further tries after a call fails.")
    repeats: int | None = Field(default=None, gt=0, le=MAX_REPEATS, description="Answers for each case.")
    jobs: int | None = Field(default=None, gt=0, le=MAX_JOBS, description="The most calls at once to this arm.")
    gate: bool = Field(default=True, description="Whether this arm's verdict sets the exit code.")
    strongest: bool = Field(default=False, description="A pilot warns when this arm loses.")

    @property
    def loops(self) -> bool:
        """Whether the arm tries again when an answer fails its checks."""
        return self.attempts > 1 or self.escalate is not None

    @property
    def token_limit(self) -> int | None:
        """The most tokens that an answer may have, if set."""
        return self.max_tokens or self.max_completion_tokens

    def settings(self) -> dict[str, Any]:
        """Return the named sampling parameters that the user set."""
        names = ("max_tokens", "max_completion_tokens", "temperature", "top_p", "seed", "stop")
        return {name: value for name in names if (value := getattr(self, name)) is not None}


class Config(Section):
    """A suite's settings."""

    prompt: str | None = None
    cases: str | None = None
    checks: list[str] | None = None
    answers: str | None = None
    ledger: str | None = None
    functions: dict[str, str] = Field(
        default={}, description='Python functions for checks, as name = "module:function".'
    )
    function_timeout: float = Field(
        default=30, ge=0, le=86_400, description="Seconds for one call of a function in [functions]; 0 is no limit."
    )
    repeats: int = Field(default=1, gt=0, le=MAX_REPEATS, description="Answers for each case and arm.")
    jobs: int | None = Field(default=None, gt=0, le=MAX_JOBS, description="The most calls at once.")
    budget: Budget = Field(default_factory=Budget)
    arms: dict[str, Arm] = {}
