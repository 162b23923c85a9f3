"""The keys of `grade.toml`. The docstrings and descriptions here also appear in `grade schema config`.

Only `config_models.py` evaluates the annotations, so these records can be used without importing pydantic.
"""

# ruff: noqa: RUF012 - the records are never changed, so they can share their defaults

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from markscheme.suite.escalation import RETRY_ON

if TYPE_CHECKING:
    from pydantic import Field

HTTP_PROVIDERS = ("openai", "anthropic", "gemini")
MAX_ATTEMPTS = 100
MAX_JOBS = 1024
MAX_REPEATS = 10_000


class Price(NamedTuple):
    """Dollars per million tokens."""

    input: Annotated[float, Field(ge=0)]
    output: Annotated[float, Field(ge=0)]
    cached_input: Annotated[float | None, Field(ge=0, description="For input read from the provider's cache.")] = None
    cache_write: Annotated[float | None, Field(ge=0, description="For input written to the provider's cache.")] = None
    cache_write_1h: Annotated[float | None, Field(ge=0, description="For input that is cached for an hour.")] = None


class Budget(NamedTuple):
    """The limit on spending."""

    cap: Annotated[float | None, Field(ge=0, description="Dollars, over the ledger's whole life.")] = None


class Arm(NamedTuple):
    """One way to get answers. With no provider, its answers come from elsewhere."""

    provider: Literal["openai", "anthropic", "gemini", "command", "python", "mock"] | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: Annotated[str | None, Field(description="The name of the variable that holds the key.")] = None
    command: Annotated[list[str] | str | None, Field(description="A program and its arguments. No shell runs.")] = None
    function: Annotated[str | None, Field(description='A Python function, as "module:function".')] = None

    prompt: Annotated[str | None, Field(description="This arm's own prompt: a file, or `app.py:NAME`.")] = None
    system: Annotated[str | None, Field(description="The system prompt's text.")] = None
    system_file: Annotated[str | None, Field(description="A file that holds the system prompt.")] = None
    tools: Annotated[list[dict[str, Any]] | str | None, Field(description="Tools, or a JSON file of them.")] = None
    response_schema: Annotated[dict[str, Any] | str | None, Field(description="A JSON Schema, or its file.")] = None
    strict: Annotated[bool, Field(description="Whether OpenAI is to enforce `response_schema`.")] = False
    max_tokens: Annotated[int | None, Field(gt=0)] = None
    max_completion_tokens: Annotated[int | None, Field(gt=0)] = None
    temperature: Annotated[float | None, Field(ge=0)] = None
    top_p: Annotated[float | None, Field(ge=0, le=1)] = None
    seed: Annotated[int | None, Field(description="The first repeat's seed; each later repeat adds one.")] = None
    stop: list[str] | str | None = None
    parameters: Annotated[dict[str, Any], Field(description="Further fields for the request's body.")] = {}
    depends_on: Annotated[
        list[str] | str, Field(description="Files, folders or patterns whose change makes this arm's answers stale.")
    ] = []

    attempts: Annotated[int, Field(gt=0, le=MAX_ATTEMPTS, description="The most answers to try for each case.")] = 1
    escalate: Annotated[str | None, Field(description="The arm that takes over when every attempt has failed.")] = None
    retry_on: Annotated[list[str], Field(description="The grades that force another attempt.")] = list(RETRY_ON)

    price: Price | None = None
    timeout: Annotated[float | None, Field(gt=0, le=86_400, description="Seconds for one call.")] = None
    retries: Annotated[int | None, Field(ge=0, le=100, description="Further tries after a call fails.")] = None
    repeats: Annotated[int | None, Field(gt=0, le=MAX_REPEATS, description="Answers for each case.")] = None
    jobs: Annotated[int | None, Field(gt=0, le=MAX_JOBS, description="The most calls at once to this arm.")] = None
    gate: Annotated[bool, Field(description="Whether this arm's verdict sets the exit code.")] = True
    strongest: Annotated[bool, Field(description="A pilot warns when this arm loses.")] = False

    @classmethod
    def of(cls, values: dict[str, Any]) -> Arm:
        """Return the arm that has these validated values."""
        if "price" in values:
            values = {**values, "price": Price(**values["price"])}
        return cls(**values)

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


class Config(NamedTuple):
    """A suite's settings."""

    prompt: str | None = None
    cases: str | None = None
    checks: list[str] | None = None
    answers: str | None = None
    ledger: str | None = None
    functions: Annotated[
        dict[str, str], Field(description='Python functions for checks, as name = "module:function".')
    ] = {}
    depends_on: Annotated[
        list[str] | str, Field(description="Files, folders or patterns that the functions in [functions] read.")
    ] = []
    function_timeout: Annotated[
        float, Field(ge=0, le=86_400, description="Seconds for one call of a function in [functions]; 0 is no limit.")
    ] = 30
    repeats: Annotated[
        int | None, Field(gt=0, le=MAX_REPEATS, description="Answers for each case and arm; 1 if not set.")
    ] = None
    jobs: Annotated[int | None, Field(gt=0, le=MAX_JOBS, description="The most calls at once.")] = None
    budget: Budget = Budget()
    arms: dict[str, Arm] = {}

    @classmethod
    def of(cls, values: dict[str, Any]) -> Config:
        """Return the config that has these validated values."""
        budget = Budget(**values.get("budget", {}))
        arms = {name: Arm.of(arm) for name, arm in values.get("arms", {}).items()}
        return cls(**{**values, "budget": budget, "arms": arms})
