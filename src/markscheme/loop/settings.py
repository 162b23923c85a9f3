"""A loop's stages and caps, checked before anything is spent."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from markscheme.diagnostics import did_you_mean, fault
from markscheme.loop.stages import Assemble, Decide, Guardrail, Work, number_in
from markscheme.model.finding import GRADES


class Settings(NamedTuple):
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

    def checked(self) -> Settings:
        """A copy that the caller's lists can no longer change. Raises MarkschemeError."""
        own = self._replace(
            actions=_listed("actions", self.actions),
            guardrails=_listed("guardrails", self.guardrails),
            retry_on=_listed("retry_on", self.retry_on),
            threshold=_number("threshold", self.threshold, "a confidence from 0 to 1", high=1),
            spend=_number("spend", self.spend, "dollars, from 0 up"),
        )
        own._check_stages()
        own._check_decision()
        own._check_limits()
        return own

    def _check_stages(self) -> None:
        optional = [(name, getattr(self, name)) for name in ("assemble", "decide", "escalate")]
        stages = [("work", self.work), *(pair for pair in optional if pair[1] is not None)]
        for name, stage in (*stages, *(("guardrails", guardrail) for guardrail in self.guardrails)):
            if not callable(stage):
                raise fault(f"`{name}` was given {stage!r}, which cannot be called", "pass a function")

    def _check_decision(self) -> None:
        if self.decide is None:
            if self.actions or self.threshold is not None or self.escalate is not None:
                raise fault("`actions`, `threshold` and `escalate` do nothing without `decide`", "pass `decide` too")
        elif not self.actions or not all(isinstance(action, str) for action in self.actions):
            raise fault("`decide` needs the names of the actions to choose from", 'pass actions=["reply", "refund"]')
        elif self.escalate is not None and self.threshold is None:
            raise fault("`escalate` needs a `threshold`", "pass the least confidence to act on, such as threshold=0.8")

    def _check_limits(self) -> None:
        for name, cap in (("attempts", self.attempts), ("turns", 1 if self.turns is None else self.turns)):
            if type(cap) is not int or cap < 1:
                raise fault(f"`{name}` is {cap!r}", "pass a whole number from 1 up")
        for grade in self.retry_on:
            if grade not in GRADES:
                hint = did_you_mean(str(grade), GRADES, f"the grades are {', '.join(GRADES)}")
                raise fault(f"`retry_on` holds {grade!r}, which is not a grade", hint)


def _listed(name: str, values: object) -> tuple[Any, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise fault(f"`{name}` is {values!r}, not a list", "put it in brackets")
    return tuple(values)


def _number(name: str, value: object, wanted: str, high: float = float("inf")) -> float | None:
    number = number_in(value, 0, high)
    if value is not None and number is None:
        raise fault(f"`{name}` is {value!r}", f"pass {wanted}")
    return number
