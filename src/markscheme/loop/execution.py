"""Take one request through a loop's stages: assemble, decide, guardrails, work and verify."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, user_error
from markscheme.engine.explain.display import show
from markscheme.engine.runtime.context import EvalContext
from markscheme.loop.results import Accepted, Blocked, Failed, GaveUp, Outcome
from markscheme.loop.settings import LoopSettings
from markscheme.loop.stages import (
    Stage,
    StageCaller,
    Task,
    as_number,
    parse_answer,
    parse_decision,
    parse_permission,
    reported_cost,
)
from markscheme.loop.trace import Trace, total_cost
from markscheme.model.answer import Row
from markscheme.model.finding import Finding
from markscheme.store.ledger import dollars
from markscheme.suite.plain import to_json_data
from markscheme.suite.verifier import Verification, Verifier, describe_finding, format_feedback

_OUTCOME_NAMES = {Accepted: "accepted", GaveUp: "gave up", Blocked: "blocked", Failed: "failed"}


class _Finished(Exception):
    """Ends an execution from any depth. It holds the outcome's type and that type's own fields."""

    def __init__(self, outcome_type: type[Outcome], reason: str, **fields: Any) -> None:
        self.outcome_type, self.reason, self.fields = outcome_type, reason, fields


class Execution:
    """The state of one request in a loop. Stages get copies of it, and what they return is copied into it."""

    def __init__(self, settings: LoopSettings, verifier: Verifier, call_stage: StageCaller) -> None:
        self.settings, self.verifier, self.call_stage = settings, verifier, call_stage
        self.input: Any = None
        self.attempt = 1
        self.turns = 0
        self.decision: Row = {}
        self.answers: list[Row] = []
        self.findings: tuple[Finding, ...] = ()
        self.steps: list[Row] = []

    async def execute(self, request: Any) -> Outcome:
        """Run the stages until an answer is accepted or the loop stops, and return the outcome."""
        try:
            await self._assemble(request)
            finished = await self._run_attempts()
        except _Finished as stopped_early:
            finished = stopped_early
        left_out = self.verifier.left_out
        ending = {
            "outcome": _OUTCOME_NAMES[finished.outcome_type],
            "reason": finished.reason,
            "left_out": list(left_out),
        }
        trace = Trace(self.input, self.steps, self.answers, ending)
        return finished.outcome_type(
            reason=finished.reason, findings=self.findings, left_out=left_out, trace=trace, **finished.fields
        )

    async def _run_attempts(self) -> _Finished:
        for attempt in range(1, self.settings.attempts + 1):
            self.attempt = attempt
            await self._decide()
            await self._ask_guardrails(self.decision)
            answer = await self._work()
            verification = self._verify(answer)
            if verification.accepted:
                return await self._accept(answer)
            if not verification.retry:
                return self._give_up("a fatal finding is not retried")
        return self._give_up()

    async def _assemble(self, request: Any) -> None:
        assemble = self.settings.assemble
        with self._traced_step("assemble"):
            if assemble is None:
                self.input = to_json_data(request)
                # Without the stage, the step is in the trace only if the request is not JSON data.
                self.steps.pop()
            else:
                self.input = to_json_data(await self.call_stage(assemble, request))

    async def _decide(self) -> None:
        """Set `decision` from `decide`, or failing that from `escalate`. Give up if neither can be acted on."""
        self.decision = {}
        problem = None
        for name, stage in (("decide", self.settings.decide), ("escalate", self.settings.escalate)):
            if stage is None:
                continue
            step = await self._take_turn(name, stage, lambda returned: {"output": parse_decision(returned)})
            problem = self._find_decision_problem(step["output"])
            if problem is None:
                self.decision = step["output"]
                return
        if problem:
            raise self._give_up(problem)

    def _find_decision_problem(self, decision: Row) -> str | None:
        action, confidence = decision["action"], decision["confidence"]
        threshold = self.settings.threshold or 0
        if action not in self.settings.actions:
            return f"{show(action)} is not one of the actions"
        if confidence is None:
            return "the confidence is not a number from 0 to 1"
        if confidence < threshold:
            return f"confidence {confidence:g} is under {threshold:g}"
        return None

    async def _ask_guardrails(self, proposal: Row) -> None:
        """Ask each guardrail about a proposed action, and end as Blocked at the first that refuses."""
        action = proposal.get("action")
        for number, guardrail in enumerate(self.settings.guardrails, 1):
            name = str(getattr(guardrail, "__name__", ""))
            if not name.isidentifier():
                name = f"guardrail {number}"
            with self._traced_step("guardrail", input={"guardrail": name, **proposal}) as step:
                step["output"] = parse_permission(await self.call_stage(guardrail, self._build_task(proposal)))
            if not step["output"]:
                raise _Finished(Blocked, f"{name} blocked {action or 'the work'}", guardrail=name, action=action)

    async def _work(self) -> Row:
        fields = {}
        if self.findings:
            fields["input"] = format_feedback(self.findings)
        step = await self._take_turn("work", self.settings.work, parse_answer, **fields)
        self.answers.append({name: value for name, value in step.items() if name not in ("name", "attempt", "input")})
        return self.answers[-1]

    def _verify(self, answer: Row) -> Verification:
        with self._traced_step("verify") as step:
            verification = self.verifier.verify(answer, self.input, self.settings.retry_on)
            self.findings = verification.findings
            findings = [
                {"grade": finding.grade, "check": finding.check, "message": describe_finding(finding)}
                for finding in self.findings
            ]
            step["output"] = {"passed": verification.accepted, "findings": findings}
        return verification

    async def _take_turn(self, name: str, stage: Stage, parse: Callable[[object], Row], **fields: Any) -> Row:
        """Call a stage that may cost money, if the caps allow it, and return its step."""
        if self.settings.turns is not None and self.turns >= self.settings.turns:
            raise self._give_up(f"the cap of {plural(self.turns, 'turn')} is reached")
        if self.settings.spend is not None and not self._remaining_budget():
            raise self._give_up(f"the spend cap of {dollars(self.settings.spend)} is reached")
        self.turns += 1
        with self._traced_step(name, **fields) as step:
            returned = await self.call_stage(stage, self._build_task(self.decision))
            try:
                step.update(parse(returned))
            finally:
                self._record_cost(step, reported_cost(returned))
            if "cost" not in step and self.settings.spend is not None:
                result_type = "Answer" if name == "work" else "Decision"
                hint = f"return {result_type}(…, cost=dollars), or 0"
                raise user_error("it gave no cost, so the spend cap cannot hold", hint)
        return step

    def _record_cost(self, step: Row, cost: float | None) -> None:
        if cost is not None:
            if as_number(cost + (total_cost(self.steps) or 0), 0) is None:
                raise user_error(f"its cost is {cost!r}, which is too large to add up", "give dollars")
            step["cost"] = cost

    @contextmanager
    def _traced_step(self, name: str, **fields: Any) -> Iterator[Row]:
        """Record a stage in the trace. Any exception in it ends the execution as Failed."""
        step = {"name": name, "attempt": self.attempt, **fields}
        self.steps.append(step)
        start = perf_counter()
        try:
            yield step
        except Exception as error:
            step["error"] = _describe_error(error)
            raise _Finished(Failed, f"failed in {name}: {step['error']}", stage=name, error=error) from error
        finally:
            step["seconds"] = round(perf_counter() - start, 6)

    def _build_task(self, proposal: Row) -> Task:
        return Task(
            input=to_json_data(self.input),
            attempt=self.attempt,
            feedback=format_feedback(self.findings) if self.findings else "",
            previous=to_json_data(self.answers[-1]["output"]) if self.answers else None,
            action=to_json_data(proposal.get("action")),
            arguments=to_json_data(proposal.get("arguments")),
            budget=self._remaining_budget(),
        )

    def _remaining_budget(self) -> float | None:
        cap = self.settings.spend
        if cap is None:
            return None
        return max(0.0, round(cap - (total_cost(self.steps) or 0), 12))

    async def _accept(self, answer: Row) -> _Finished:
        context = EvalContext(answer, {})
        # A tool call is an action too, and need not be the one that was decided.
        for call in context.answer_field("tool_calls"):
            await self._ask_guardrails({"action": call.get("name"), "arguments": call.get("arguments")})
        return _Finished(
            Accepted,
            f"accepted on attempt {self.attempt}",
            output=to_json_data(context.read().value) if context.read().readable else None,
            text=context.text(),
            tool_calls=to_json_data(context.answer_field("tool_calls")),
            action=self.decision.get("action"),
            arguments=to_json_data(self.decision.get("arguments")),
        )

    def _give_up(self, why: str = "") -> _Finished:
        reason = "gave up before any attempt"
        if self.answers:
            reason = f"gave up after {plural(len(self.answers), 'attempt')}"
        if why:
            reason += f": {why}"
        return _Finished(GaveUp, reason)


def _describe_error(error: Exception) -> str:
    if isinstance(error, MarkschemeError):
        return " / ".join(map(_describe_diagnostic, error.diagnostics))
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:  # the exception's own __str__ may raise
        return type(error).__name__


def _describe_diagnostic(diagnostic: Diagnostic) -> str:
    text = diagnostic.message
    if diagnostic.place:
        text = f"{diagnostic.place}: {text}"
    if diagnostic.hint:
        text += f"; {diagnostic.hint}"
    return text
