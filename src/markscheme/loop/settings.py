"""A loop's stages and caps, validated before anything is spent."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from markscheme.diagnostics import did_you_mean, user_error
from markscheme.loop.stages import Assemble, Decide, Guardrail, Work, as_number
from markscheme.model.finding import GRADES


class LoopSettings(NamedTuple):
    """The arguments of `Loop`, whose docstring describes each."""

    work: Work
    assemble: Assemble | None
    decide: Decide | None
    actions: Collection[str]
    threshold: float | None
    escalate: Decide | None
    guardrails: Collection[Guardrail]
    attempts: int
    turns: int | None
    spend: float | None
    retry_on: Collection[str]

    def validated(self) -> LoopSettings:
        """Return a copy that later changes to the caller's lists cannot affect. Raises MarkschemeError if invalid."""
        settings = self._replace(
            actions=_to_tuple("actions", self.actions),
            guardrails=_to_tuple("guardrails", self.guardrails),
            retry_on=_to_tuple("retry_on", self.retry_on),
            threshold=_optional_number("threshold", self.threshold, "a confidence from 0 to 1", high=1),
            spend=_optional_number("spend", self.spend, "dollars, from 0 up"),
        )
        settings._verify_stages()
        settings._verify_decision()
        settings._verify_limits()
        return settings

    def _verify_stages(self) -> None:
        optional = {"assemble": self.assemble, "decide": self.decide, "escalate": self.escalate}
        stages: list[tuple[str, object]] = [("work", self.work)]
        stages += [(name, stage) for name, stage in optional.items() if stage is not None]
        stages += [("guardrails", guardrail) for guardrail in self.guardrails]
        for name, stage in stages:
            if not callable(stage):
                raise user_error(f"`{name}` was given {stage!r}, which cannot be called", "pass a function")

    def _verify_decision(self) -> None:
        if self.decide is None:
            if self.actions or self.threshold is not None or self.escalate is not None:
                raise user_error(
                    "`actions`, `threshold` and `escalate` do nothing without `decide`", "pass `decide` too"
                )
        elif not self.actions or not all(isinstance(action, str) for action in self.actions):
            raise user_error(
                "`decide` needs the names of the actions to choose from", 'pass actions=["reply", "refund"]'
            )
        elif self.escalate is not None and self.threshold is None:
            raise user_error(
                "`escalate` needs a `threshold`", "pass the least confidence to act on, such as threshold=0.8"
            )

    def _verify_limits(self) -> None:
        caps = {"attempts": self.attempts}
        if self.turns is not None:
            caps["turns"] = self.turns
        for name, cap in caps.items():
            if type(cap) is not int or cap < 1:
                raise user_error(f"`{name}` is {cap!r}", "pass a whole number from 1 up")
        for grade in self.retry_on:
            if grade not in GRADES:
                hint = did_you_mean(str(grade), GRADES, f"the grades are {', '.join(GRADES)}")
                raise user_error(f"`retry_on` holds {grade!r}, which is not a grade", hint)


def _to_tuple(name: str, values: object) -> tuple[Any, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise user_error(f"`{name}` is {values!r}, not a list", "put it in brackets")
    return tuple(values)


def _optional_number(name: str, value: object, wanted: str, high: float = float("inf")) -> float | None:
    number = as_number(value, 0, high)
    if value is not None and number is None:
        raise user_error(f"`{name}` is {value!r}", f"pass {wanted}")
    return number
