"""The stages of a loop: what each is given, what it may return, and how it is called.

What a stage returns is copied into plain JSON data, so that the stage cannot change it afterwards.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from inspect import isawaitable, iscoroutinefunction
from numbers import Real
from typing import Any, TypeVar

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.model.answer import Row
from markscheme.suite.plain import to_json_data


@dataclass(frozen=True)
class Task:
    """The argument of a stage. Every call gets a copy of its own."""

    input: Any
    """The assembled state, which the checks read as `input`."""
    attempt: int = 1
    feedback: str = ""
    """The last attempt's findings in words, to add to the prompt. Empty on the first attempt."""
    previous: Any = None
    """The last attempt's output, as the work returned it."""
    action: str | None = None
    """The decided action. None while deciding, and in a loop that has no `decide`."""
    arguments: Any = None
    budget: float | None = None
    """Dollars left under the spend cap."""


@dataclass(frozen=True)
class Decision:
    """What `decide` and `escalate` return. `confidence` runs from 0 to 1, and `cost` is in dollars."""

    action: str
    confidence: float
    _: KW_ONLY
    arguments: Any = None
    cost: float | None = None


@dataclass(frozen=True)
class Answer:
    """What `work` returns when it has more to tell than its output. The fields are those of a stored answer."""

    output: Any
    _: KW_ONLY
    cost: float | None = None
    finish: str | None = None
    tool_calls: Sequence[Mapping[str, Any]] = ()
    steps: Sequence[Mapping[str, Any]] = ()
    usage: Mapping[str, Any] | None = None


Assemble = Callable[[Any], Any]
Decide = Callable[[Task], Decision | Awaitable[Decision]]
Guardrail = Callable[[Task], bool | Awaitable[bool]]
Work = Callable[[Task], Any]


def as_number(value: object, low: float, high: float = math.inf) -> float | None:
    """Return `value` as a float if it is a finite number within the bounds, or else None."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return None
    try:
        number = float(value)
    except (OverflowError, ValueError):
        return None
    if math.isfinite(number) and low <= number <= high:
        return number
    return None


def reported_cost(returned: object) -> float | None:
    """Return the dollars that a stage's result reports, if any. Raises MarkschemeError for an invalid amount."""
    if not isinstance(returned, Answer | Decision) or returned.cost is None:
        return None
    dollars = as_number(returned.cost, 0)
    if dollars is None:
        raise user_error(f"its cost is {returned.cost!r}", "give dollars, as a number from 0 up")
    return dollars


def parse_decision(returned: object) -> Row:
    """Return a Decision as JSON data. A confidence outside 0 to 1 becomes null, which passes no threshold."""
    if not isinstance(returned, Decision):
        raise _wrong_return_error(returned, "return Decision(action, confidence)")
    decision = {"action": to_json_data(returned.action), "confidence": as_number(returned.confidence, 0, 1)}
    if returned.arguments is not None:
        decision["arguments"] = to_json_data(returned.arguments)
    return decision


def parse_permission(returned: object) -> bool:
    """Return what a guardrail returned. Raises MarkschemeError unless it is True or False."""
    if type(returned) is not bool:
        raise _wrong_return_error(returned, "return True to allow the action, or False to block it")
    return returned


def parse_answer(returned: object) -> Row:
    """Return what `work` returned as the fields of a stored answer. Raises MarkschemeError if it is unusable."""
    if returned is None or isinstance(returned, Decision | BaseException):
        raise _wrong_return_error(returned, "return the model's text, a JSON value or an Answer")
    answer = returned if isinstance(returned, Answer) else Answer(returned)
    row = {"output": to_json_data(answer.output)}
    hint = "shape it as in a stored answer"
    for name, expected_type in (("finish", str), ("usage", dict)):
        value = to_json_data(getattr(answer, name))
        if value is None:
            continue
        if type(value) is not expected_type:
            raise user_error(f"its answer's `{name}` is not a {expected_type.__name__}", hint)
        row[name] = value
    for name in ("tool_calls", "steps"):
        items = to_json_data(getattr(answer, name))
        if items is None or items == []:
            continue
        if type(items) is not list or any(type(item) is not dict for item in items):
            raise user_error(f"its answer's `{name}` is not a list of dicts", hint)
        row[name] = items
    return row


def _wrong_return_error(returned: object, hint: str) -> MarkschemeError:
    if returned is None:
        return user_error("it returned None", hint)
    return user_error(f"it returned a {type(returned).__name__}", hint)


T = TypeVar("T")
Stage = Callable[[Any], Any]
StageCaller = Callable[[Stage, Any], Awaitable[Any]]


async def call_async(stage: Stage, argument: Any) -> Any:
    """Call a stage from async code. A sync stage runs in a thread, so that it does not block the event loop."""
    if iscoroutinefunction(stage):
        returned = stage(argument)
    else:
        returned = await asyncio.to_thread(_call_stage, stage, argument)
    return await _await_if_needed(returned)


def run_sync(main: Callable[[StageCaller], Coroutine[Any, Any, T]]) -> T:
    """Run the coroutine that `main` makes to its end, from sync code. It may await nothing but stages.

    Sync stages run in the caller's thread, and async ones share one event loop.
    """
    runner: asyncio.Runner | None = None

    async def call(stage: Stage, argument: Any) -> Any:
        nonlocal runner
        returned = _call_stage(stage, argument)
        if not isawaitable(returned):
            return returned
        # With a factory, the runner leaves the thread's current event loop as it is.
        runner = runner or asyncio.Runner(loop_factory=asyncio.new_event_loop)
        return _outside_event_loop(lambda: runner.run(_await_if_needed(returned)))

    try:
        main(call).send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    finally:
        if runner:
            _outside_event_loop(runner.close)
    raise AssertionError("the coroutine waited for something other than a stage")


def _call_stage(stage: Stage, argument: Any) -> Any:
    try:
        return stage(argument)
    except StopIteration as error:  # which neither a future nor a coroutine can carry
        raise RuntimeError("StopIteration was raised") from error


async def _await_if_needed(returned: Any) -> Any:
    if isawaitable(returned):
        return await returned
    return returned


def _outside_event_loop(action: Callable[[], T]) -> T:
    """Call `action`, in another thread if this one is running an event loop, as it is in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, action).result()
    return action()
