"""One request's way through the stages. This is all of the loop's logic."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from markscheme.diagnostics import MarkschemeError, fault, plural
from markscheme.engine.explain.display import show
from markscheme.engine.runtime.context import EvalContext
from markscheme.loop.results import Accepted, Blocked, Failed, GaveUp, Outcome
from markscheme.loop.settings import Settings
from markscheme.loop.stages import Call, Stage, Task, answer_row, cost_of, decision_row, number_in, permission
from markscheme.loop.trace import Trace, total_cost
from markscheme.model.answer import Row
from markscheme.model.finding import Finding
from markscheme.store.ledger import dollars
from markscheme.suite.plain import plain
from markscheme.suite.verifier import Verification, Verifier, describe, feedback

_OUTCOMES = {Accepted: "accepted", GaveUp: "gave up", Blocked: "blocked", Failed: "failed"}


class _End(Exception):
    def __init__(self, kind: type[Outcome], reason: str, **fields: Any) -> None:
        self.kind, self.reason, self.fields = kind, reason, fields


class Run:
    """Stages get copies of what is held here, and what they return is copied before it is held."""

    def __init__(self, settings: Settings, verifier: Verifier, call: Call) -> None:
        self.settings, self.verifier, self.call = settings, verifier, call
        self.input: Any = None
        self.attempt = 1
        self.turns = 0
        self.decision: Row = {}
        self.answers: list[Row] = []
        self.findings: tuple[Finding, ...] = ()
        self.steps: list[Row] = []

    async def to_the_end(self, request: Any) -> Outcome:
        try:
            await self._assemble(request)
            end = await self._attempts()
        except _End as early:
            end = early
        left_out = self.verifier.left_out
        ending = {"outcome": _OUTCOMES[end.kind], "reason": end.reason, "left_out": list(left_out)}
        trace = Trace(self.input, self.steps, self.answers, ending)
        return end.kind(reason=end.reason, findings=self.findings, left_out=left_out, trace=trace, **end.fields)

    async def _attempts(self) -> _End:
        for attempt in range(1, self.settings.attempts + 1):
            self.attempt = attempt
            await self._decide()
            await self._guard(self.decision)
            answer = await self._work()
            verification = self._verify(answer)
            if verification.accepted:
                return await self._accept(answer)
            if not verification.retry:
                return self._give_up("a fatal finding is not retried")
        return self._give_up()

    async def _assemble(self, request: Any) -> None:
        assemble = self.settings.assemble
        with self._step("assemble"):
            self.input = plain(request if assemble is None else await self.call(assemble, request))
        if assemble is None:
            self.steps.pop()

    async def _decide(self) -> None:
        self.decision, doubt = {}, ""
        for name, stage in (("decide", self.settings.decide), ("escalate", self.settings.escalate)):
            if stage is not None:
                decision = await self._turn(name, stage, lambda returned: {"output": decision_row(returned)})
                if not (doubt := self._doubt(decision["output"])):
                    self.decision = decision["output"]
                    return
        if doubt:
            raise self._give_up(doubt)

    def _doubt(self, decision: Row) -> str:
        action, confidence, threshold = decision["action"], decision["confidence"], self.settings.threshold or 0
        if action not in self.settings.actions:
            return f"{show(action)} is not one of the actions"
        if confidence is None:
            return "the confidence is not a number from 0 to 1"
        return f"confidence {confidence:g} is under {threshold:g}" if confidence < threshold else ""

    async def _guard(self, proposal: Row) -> None:
        action = proposal.get("action")
        for number, guardrail in enumerate(self.settings.guardrails, 1):
            name = str(getattr(guardrail, "__name__", ""))
            name = name if name.isidentifier() else f"guardrail {number}"
            with self._step("guardrail", input={"guardrail": name, **proposal}) as step:
                step["output"] = permission(await self.call(guardrail, self._task(proposal)))
            if not step["output"]:
                raise _End(Blocked, f"{name} blocked {action or 'the work'}", guardrail=name, action=action)

    async def _work(self) -> Row:
        told = {"input": feedback(self.findings)} if self.findings else {}
        step = await self._turn("work", self.settings.work, answer_row, **told)
        self.answers.append({name: value for name, value in step.items() if name not in ("name", "attempt", "input")})
        return self.answers[-1]

    def _verify(self, answer: Row) -> Verification:
        with self._step("verify") as step:
            verification = self.verifier.verify(answer, self.input, self.settings.retry_on)
            self.findings = verification.findings
            found = [{"grade": f.grade, "check": f.check, "message": describe(f)} for f in self.findings]
            step["output"] = {"passed": verification.accepted, "findings": found}
        return verification

    async def _turn(self, name: str, stage: Stage, vet: Callable[[object], Row], **fields: Any) -> Row:
        """Call a stage that may cost money, if the caps allow it, and return its step."""
        if self.settings.turns is not None and self.turns >= self.settings.turns:
            raise self._give_up(f"the cap of {plural(self.turns, 'turn')} is reached")
        if self.settings.spend is not None and not self._budget():
            raise self._give_up(f"the spend cap of {dollars(self.settings.spend)} is reached")
        self.turns += 1
        with self._step(name, **fields) as step:
            returned = await self.call(stage, self._task(self.decision))
            try:
                step.update(vet(returned))
            finally:
                self._charge(step, cost_of(returned))
            if "cost" not in step and self.settings.spend is not None:
                kind = "Answer" if name == "work" else "Decision"
                raise fault("it gave no cost, so the spend cap cannot hold", f"return {kind}(…, cost=dollars), or 0")
        return step

    def _charge(self, step: Row, cost: float | None) -> None:
        if cost is not None:
            if number_in(cost + (total_cost(self.steps) or 0), 0) is None:
                raise fault(f"its cost is {cost!r}, which is too large to add up", "give dollars")
            step["cost"] = cost

    @contextmanager
    def _step(self, name: str, **fields: Any) -> Iterator[Row]:
        """Trace a stage. Whatever goes wrong in it ends the run."""
        step = {"name": name, "attempt": self.attempt, **fields}
        self.steps.append(step)
        start = perf_counter()
        try:
            yield step
        except Exception as error:
            step["error"] = _words(error)
            raise _End(Failed, f"failed in {name}: {step['error']}", stage=name, error=error) from error
        finally:
            step["seconds"] = round(perf_counter() - start, 6)

    def _task(self, proposal: Row) -> Task:
        return Task(
            input=plain(self.input),
            attempt=self.attempt,
            feedback=feedback(self.findings) if self.findings else "",
            previous=plain(self.answers[-1]["output"]) if self.answers else None,
            action=plain(proposal.get("action")),
            arguments=plain(proposal.get("arguments")),
            budget=self._budget(),
        )

    def _budget(self) -> float | None:
        cap = self.settings.spend
        return None if cap is None else max(0.0, round(cap - (total_cost(self.steps) or 0), 12))

    async def _accept(self, answer: Row) -> _End:
        seen = EvalContext(answer, {})
        # A tool call is an action too, and need not be the one that was decided.
        for call in seen.answer_field("tool_calls"):
            await self._guard({"action": call.get("name"), "arguments": call.get("arguments")})
        return _End(
            Accepted,
            f"accepted on attempt {self.attempt}",
            output=plain(seen.read().value) if seen.read().readable else None,
            text=seen.text(),
            tool_calls=plain(seen.answer_field("tool_calls")),
            action=self.decision.get("action"),
            arguments=plain(self.decision.get("arguments")),
        )

    def _give_up(self, why: str = "") -> _End:
        when = f"after {plural(len(self.answers), 'attempt')}" if self.answers else "before any attempt"
        return _End(GaveUp, f"gave up {when}: {why}" if why else f"gave up {when}")


def _words(error: Exception) -> str:
    if isinstance(error, MarkschemeError):
        faults = (
            (f"{d.place}: " if d.place else "") + d.message + (d.hint and f"; {d.hint}") for d in error.diagnostics
        )
        return " / ".join(faults)
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        return type(error).__name__
