"""The fields of the JSON report, and the JSON Schemas that `grade schema` prints.

The typed dicts here are the one definition of the report. `json_report.py` builds them, which the type checker
verifies, and the schema is derived from them. Only `grade schema` imports this module, because pydantic loads slowly.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter, create_model, with_config
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from markscheme import exit_codes
from markscheme.model.fields import FIELDS
from markscheme.model.finding import GRADES
from markscheme.suite.config_models import config_model

Verdict = Annotated[str, Field(json_schema_extra={"enum": [*exit_codes.BY_VERDICT]})]
Grade = Annotated[str, Field(json_schema_extra={"enum": [*GRADES]})]
LineNumber = Annotated[int, Field(ge=0, description="From 1; 0 when unknown.")]
Share = Annotated[float, Field(ge=0, le=1)]
CleanCount = Annotated[int, Field(ge=0, description="Answers with no finding and no error.")]

_DOCSTRINGS_AS_DESCRIPTIONS = ConfigDict(use_attribute_docstrings=True)


# The JSON report


class Counts(TypedDict):
    """Findings by grade."""

    fatal: NonNegativeInt
    risky: NonNegativeInt
    missed: NonNegativeInt
    harmless: NonNegativeInt


class AboutAnswer(TypedDict):
    """The fields that name an answer."""

    id: str
    arm: str
    repeat: int


class PlacedMessage(TypedDict):
    """A message, and the place in a file that it is about."""

    message: str
    file: str
    line: LineNumber


class Finding(AboutAnswer, PlacedMessage):
    """Something wrong with an answer."""

    grade: Grade
    check: str
    because: str
    condition: str
    """The source text of what did not hold."""
    details: Sequence[str]
    paths: Sequence[str]
    """The places in `output` that it is about."""


class Error(AboutAnswer, PlacedMessage):
    """A suite error, or an error in a file, which has an empty `check` and `id`."""

    check: str
    hint: NotRequired[str]


class Notice(PlacedMessage):
    """A warning about a file."""

    hint: str


class Gap(AboutAnswer):
    """An answer that is missing or stale."""

    reason: str


class Totals(TypedDict):
    """The counts of a set of answers."""

    answers: NonNegativeInt
    clean: CleanCount
    repaired: NonNegativeInt
    counts: Counts


class Score(Totals):
    """The counts of an arm, or of a group of its cases."""

    errors: NonNegativeInt


class Rate(TypedDict):
    """The answers that a check applied to, and those of them that passed."""

    applied: NonNegativeInt
    passed: NonNegativeInt


class Mean(TypedDict):
    """One split of a `mean`."""

    by: Any
    """Null when the measure has no `by`."""
    mean: float
    n: NonNegativeInt
    undecided: NonNegativeInt
    """How many of the `n` values the answers left undecided. Each adds 0."""


class Count(TypedDict):
    """How often one value came in one split of a `count`."""

    by: Any
    """Null when the measure has no `by`."""
    value: Any
    count: NonNegativeInt


class ArmResult(Score):
    """One arm's verdict and counts."""

    verdict: Verdict
    gate: bool
    """Whether its verdict counts towards the suite's."""
    unverified: NonNegativeInt
    failed_gates: list[str]
    """Each `ship when` that does not hold."""
    groups: dict[str, Score]
    checks: dict[str, Rate]
    intervals: dict[str, Annotated[list[Share], Field(min_length=2, max_length=2)]]
    """The 95% interval of each check's pass rate, with the case as the unit. A check that never applied has none."""
    measures: dict[str, list[Mean | Count]]
    pass_k: NotRequired[list[Share]]
    """With repeats: for k from 1 to the fewest repeats, the chance that k answers to a case are all clean."""


class Since(TypedDict):
    """What `--since` compared."""

    given: str
    then: str
    """What was graded as "then"."""
    compared: NonNegativeInt
    new: NonNegativeInt
    """How many answers exist only today."""
    gone: NonNegativeInt
    old_findings: NonNegativeInt
    """How many of today's findings are not new."""
    new_failed_gates: dict[str, list[str]]
    """By arm, each `ship when` that fails and did not fail then."""


class Flip(AboutAnswer):
    """An answer whose result has changed since then."""

    then: str
    """The worst grade, `clean` or `error`."""
    now: str
    causes: Sequence[Annotated[str, Field(json_schema_extra={"enum": ["rules", "key", "answer"]})]]
    check: str
    message: str


@with_config(_DOCSTRINGS_AS_DESCRIPTIONS)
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
    since: NotRequired[Since | None]
    """Only with `--since`, as are `flips`, `new` and `fixed`."""
    flips: NotRequired[list[Flip]]
    new: NotRequired[list[Finding]]
    """The findings that the answers of then did not have, by today's rules and key."""
    fixed: NotRequired[list[Finding]]
    """The findings that the answers of then had, and today's do not."""


# A stored answer. Its fields and their types are those of `model/fields.py`.


class ToolCall(BaseModel):
    """A tool that the model called."""

    model_config = _DOCSTRINGS_AS_DESCRIPTIONS

    name: str | None = None
    arguments: Any = None
    """JSON text, or the parsed value."""
    result: Any = None


class Step(BaseModel):
    """A step on the way to the answer."""

    name: str | None = None
    input: Any = None
    output: Any = None


_Name = str | int | float | None
_Amount = Annotated[float, Field(ge=0)] | str | None

# Where the table's Python types do not say enough: a file may hold a number as text or a name as a number, and
# some lists and objects have items of a known shape.
_TYPES_IN_FILES: dict[str, Any] = {
    "format": Literal[1],
    "id": _Name,
    "group": Any,
    "arm": _Name,
    "model": _Name,
    "repeat": NonNegativeInt | Annotated[str, Field(pattern=r"^\d*$")] | None,
    "error": Any,
    "tool_calls": list[ToolCall] | None,
    "steps": list[Step] | None,
    "cost": _Amount,
    "seconds": _Amount,
    "request_parts": dict[str, str] | None,
    "code": dict[str, str] | None,
}
_DEFAULTS = {"format": 1, "repeat": 0}
_DESCRIPTIONS = {
    "id": "The case that it answers. By default, the row's number.",
    "input": "Read when there is no cases file.",
    "expected": "Read when there is no cases file.",
    "output": "The raw text. Null is empty text, and any other value counts as already parsed.",
    "messages": "The conversation, in any vendor's form. With no output, the answer is the assistant's last message.",
    "error": "With no output, the case is unanswered.",
    "finish": "Why the model stopped: `stop`, `tool_calls`, `length`, `content_filter`, `refusal` or `error`.",
    "cost": "Dollars, for all the attempts that it took.",
    "request": "The fingerprint of the request that it answered. Without one, the answer is unverified.",
    "request_parts": "A fingerprint for each part of the request, to say what changed.",
    "time": "When it was stored, in ISO 8601.",
    "refusal": "The provider's words, when the model declined.",
    "call": "The id of its lines in the ledger.",
    "code": "A digest of each file behind a `command` or `function`, by its path.",
    "worst": "Its worst grade, as the first release stored it. A rescore never reads this.",
    "grader": "The fingerprint of the criteria when it was stored.",
    "imported": "Where `grade import` found it.",
    "attempt": "Which attempt of a looping arm it is, from 1.",
    "attempt_cost": "Dollars, for this attempt alone.",
    "via": "The arm whose model made this attempt.",
    "feedback": "What the model was told of the attempt before.",
    "interim": "True for an attempt that is not the answer.",
    "loop": "How the loop ended.",
}


def _answer_model() -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (_field_type(name), Field(_DEFAULTS.get(name), description=_DESCRIPTIONS.get(name))) for name in FIELDS
    }
    one_is_required: dict[str, Any] = {
        "anyOf": [{"required": [name]} for name in ("output", "tool_calls", "messages", "error")]
    }
    return create_model(
        "Answer",
        __doc__="One line of a file of answers. Other fields are kept.",
        __config__=ConfigDict(json_schema_extra=one_is_required),
        **fields,
    )


def _field_type(name: str) -> Any:
    if name in _TYPES_IN_FILES:
        return _TYPES_IN_FILES[name]
    if not FIELDS[name].types:
        return Any
    union: Any = None
    for python_type in FIELDS[name].types:
        union = python_type | union
    return union


def build_schema(name: str) -> dict[str, Any]:
    """The JSON Schema of `report`, `answer` or `config`."""
    described: dict[str, Any] = {"report": Report, "answer": _answer_model(), "config": config_model()}
    return {"$schema": GenerateJsonSchema.schema_dialect, **TypeAdapter(described[name]).json_schema()}
