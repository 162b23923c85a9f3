"""What a stage is given, what it may return, and how that becomes data which the stage no longer holds."""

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

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.model.answer import Row
from markscheme.suite.plain import plain


@dataclass(frozen=True)
class Task:
    """What a stage is asked. Every call gets a copy of its own."""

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


def number_in(value: object, low: float, high: float = math.inf) -> float | None:
    """`value` as a float, if it is a finite number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return None
    try:
        number = float(value)
    except (OverflowError, ValueError):
        return None
    return number if math.isfinite(number) and low <= number <= high else None


def cost_of(returned: object) -> float | None:
    cost = returned.cost if isinstance(returned, Answer | Decision) else None
    if cost is not None and (dollars := number_in(cost, 0)) is None:
        raise fault(f"its cost is {cost!r}", "give dollars, as a number from 0 up")
    return None if cost is None else dollars


def decision_row(returned: object) -> Row:
    """A confidence that is no number from 0 to 1 becomes null, which passes no threshold."""
    if not isinstance(returned, Decision):
        raise _wrong(returned, "return Decision(action, confidence)")
    arguments = {} if returned.arguments is None else {"arguments": plain(returned.arguments)}
    return {"action": plain(returned.action), "confidence": number_in(returned.confidence, 0, 1), **arguments}


def permission(returned: object) -> bool:
    if type(returned) is not bool:
        raise _wrong(returned, "return True to allow the action, or False to block it")
    return returned


def answer_row(returned: object) -> Row:
    if returned is None or isinstance(returned, Decision | BaseException):
        raise _wrong(returned, "return the model's text, a JSON value or an Answer")
    answer = returned if isinstance(returned, Answer) else Answer(returned)
    row = {"output": plain(answer.output)}
    for name, kind in (("finish", str), ("usage", dict), ("tool_calls", list), ("steps", list)):
        value = plain(getattr(answer, name))
        if value is None or (kind is list and value == []):
            continue
        if type(value) is not kind or (kind is list and any(type(item) is not dict for item in value)):
            wanted = "a list of dicts" if kind is list else f"a {kind.__name__}"
            raise fault(f"its answer's `{name}` is not {wanted}", "shape it as in a stored answer")
        row[name] = value
    return row


def _wrong(returned: object, hint: str) -> MarkschemeError:
    return fault(f"it returned {'None' if returned is None else f'a {type(returned).__name__}'}", hint)


T = TypeVar("T")
Stage = Callable[[Any], Any]
Call = Callable[[Stage, Any], Awaitable[Any]]


async def call_async(stage: Stage, argument: Any) -> Any:
    """A sync stage runs in a thread, so that a slow model does not hold up the event loop."""
    returned = stage(argument) if iscoroutinefunction(stage) else await asyncio.to_thread(_call, stage, argument)
    return await _awaited(returned)


def run_sync(logic: Callable[[Call], Coroutine[Any, Any, T]]) -> T:
    """Sync stages run in the caller's thread, and async ones share one event loop for the run."""
    runner: asyncio.Runner | None = None

    async def call(stage: Stage, argument: Any) -> Any:
        nonlocal runner
        returned = _call(stage, argument)
        if not isawaitable(returned):
            return returned
        # With a factory, the runner leaves the thread's current event loop as it is.
        runner = runner or asyncio.Runner(loop_factory=asyncio.new_event_loop)
        return _outside_event_loop(lambda: runner.run(_awaited(returned)))

    try:
        logic(call).send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    finally:
        if runner:
            _outside_event_loop(runner.close)
    raise AssertionError("the logic waited for something other than a stage")


def _call(stage: Stage, argument: Any) -> Any:
    try:
        return stage(argument)
    except StopIteration as error:  # which neither a future nor a coroutine can carry
        raise RuntimeError("StopIteration was raised") from error


async def _awaited(returned: Any) -> Any:
    return await returned if isawaitable(returned) else returned


def _outside_event_loop(action: Callable[[], T]) -> T:
    """A notebook's cell is sync code in a running event loop, and one thread cannot run two."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, action).result()
    return action()
