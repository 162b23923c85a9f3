"""The JSON Schemas that `grade schema` prints. These models describe the files; nothing is parsed through them."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt
from pydantic.json_schema import GenerateJsonSchema

from markscheme.suite.config import Config

Verdict = Literal["ship", "block", "incomplete", "error"]
Name = str | int | float | None
Figure = Annotated[float, Field(ge=0)] | str | None


class Open(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Counts(Open):
    """Findings by grade."""

    fatal: NonNegativeInt
    risky: NonNegativeInt
    missed: NonNegativeInt
    harmless: NonNegativeInt


class About(Open):
    id: str
    arm: str
    repeat: int


class Placed(Open):
    message: str
    file: str
    line: NonNegativeInt
    """From 1; 0 when unknown."""


class Finding(About, Placed):
    grade: Literal["fatal", "risky", "missed", "harmless"]
    check: str
    because: str
    condition: str
    """The source text of what did not hold."""
    details: list[str]
    paths: list[str]
    """The places in `output` that it is about."""


class Error(About, Placed):
    """A suite error, or a fault in a file, which has an empty `check` and `id`."""

    check: str
    hint: str = ""


class Notice(Placed):
    hint: str


class Gap(About):
    reason: str


class Totals(Open):
    answers: NonNegativeInt
    clean: NonNegativeInt
    """Answers with no finding and no error."""
    repaired: NonNegativeInt
    counts: Counts


class Score(Totals):
    errors: NonNegativeInt


class ArmResult(Score):
    verdict: Verdict
    gate: bool
    """Whether its verdict counts towards the suite's."""
    unverified: NonNegativeInt
    failed_gates: list[str]
    """Each `ship when` that does not hold."""
    groups: dict[str, Score]


class Since(Open):
    given: str
    then: str
    """What was graded as "then"."""
    compared: NonNegativeInt
    new: NonNegativeInt
    gone: NonNegativeInt


class Flip(About):
    then: str
    """The worst grade, `clean` or `error`."""
    now: str
    causes: list[Literal["rules", "key", "answer"]]
    check: str
    message: str


class Report(Totals):
    """One line of `--format json`. Later releases may add fields."""

    format: Literal[1]
    suite: str
    verdict: Verdict
    grader: str
    """The fingerprint of the criteria and the answer key."""
    as_of: str | None
    findings: list[Finding]
    """Worst first."""
    errors: list[Error]
    warnings: list[Notice]
    notes: list[str]
    unanswered: list[Gap]
    stale: list[Gap]
    arms: dict[str, ArmResult]
    since: Since | None = None
    """Only with `--since`, as is `flips`."""
    flips: list[Flip] = []


class ToolCall(Open):
    name: str | None = None
    arguments: Any = None
    """JSON text, or the parsed value."""
    result: Any = None


class Step(Open):
    name: str | None = None
    input: Any = None
    output: Any = None


class Answer(Open):
    """One line of a file of answers. Other fields are kept."""

    model_config = ConfigDict(
        json_schema_extra={"anyOf": [{"required": [name]} for name in ("output", "tool_calls", "error")]}
    )

    format: Literal[1] = 1
    id: Name = None
    """The case that it answers. By default, the row's number."""
    arm: Name = None
    model: Name = None
    repeat: NonNegativeInt | Annotated[str, Field(pattern=r"^\d*$")] | None = 0
    output: Any = None
    """The raw text. Null is empty text, and any other value counts as already parsed."""
    error: Any = None
    """With no output, the case is unanswered."""
    finish: str | None = None
    """Why the model stopped: `stop`, or `length` when it was cut off."""
    tool_calls: list[ToolCall] | None = None
    steps: list[Step] | None = None
    input: Any = None
    """Read when there is no cases file."""
    expected: Any = None
    """Read when there is no cases file."""
    usage: dict[str, Any] | None = None
    cost: Figure = None
    """Dollars, for all the attempts that it took."""
    seconds: Figure = None
    time: str | None = None
    """When it was stored, in ISO 8601."""
    request: str | None = None
    """The fingerprint of the request that it answered. Without one, the answer is unverified."""
    request_parts: dict[str, str] | None = None
    """A fingerprint for each part of the request, to say what changed."""
    refusal: str | None = None
    """The provider's words, when the model declined."""
    call: str | None = None
    """The id of its lines in the ledger."""
    worst: str | None = None
    """Its worst grade when it was stored. A rescore never reads this."""
    grader: str | None = None
    """The fingerprint of the criteria that gave `worst`."""
    code: dict[str, str] | None = None
    """A digest of each file behind a `command` or `function`, by its path."""
    imported: dict[str, Any] | None = None
    """Where `grade import` found it."""
    attempt: int | None = None
    """Which attempt of a looping arm it is, from 1."""
    attempt_cost: float | None = None
    """Dollars, for this attempt alone."""
    via: str | None = None
    """The arm whose model made this attempt."""
    feedback: str | None = None
    """What the model was told of the attempt before."""
    interim: bool | None = None
    """True for an attempt that is not the answer."""
    loop: dict[str, Any] | None = None
    """How the loop ended."""


def schema_of(name: str) -> dict[str, Any]:
    models: dict[str, type[BaseModel]] = {"report": Report, "answer": Answer, "config": Config}
    return {"$schema": GenerateJsonSchema.schema_dialect, **models[name].model_json_schema()}
