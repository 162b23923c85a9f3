"""Call a sync or async stage from a sync or async caller.

The loop's logic is one coroutine. A sync caller gives it a way of calling that never suspends, and steps it by hand.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from inspect import isawaitable, iscoroutinefunction
from typing import Any, TypeVar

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
