"""The user's own Python function or pipeline as a model."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from copy import deepcopy
from typing import Any

from markscheme.diagnostics import MarkschemeError, display_path
from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row
from markscheme.runner.faults import arm_fault, config_path
from markscheme.runner.providers.base import CallFailed, Provider, ProviderRequest
from markscheme.store.ledger import is_amount
from markscheme.store.responses import finish_name, get_nested, reply_of, usage_of
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.plain import plain
from markscheme.suite.user_code import describe, import_function, place_of

_OFFERED = ("prompt", "input", "system", "tools", "schema", "model", "parameters", "id", "repeat", "feedback")
_ANSWER_FIELDS = {"output", "steps", "tool_calls", "finish", "usage", "cost"}


class Function(Provider):
    def __init__(self, suite: LoadedSuite, name: str) -> None:
        arm = suite.arms[name]
        super().__init__(arm, arm.function or "")
        self._folder = suite.resolve(".")
        self._function = import_function(self.target, self._folder, config_path(suite))
        self._positional, self._named = _wanted_by(self._function)
        if unknown := [wanted for wanted in (*self._positional, *self._named) if wanted not in ("", *_OFFERED)]:
            message = f"has a function with a parameter `{unknown[0]}`, which nothing fills"
            raise arm_fault(suite, name, message, f"it may take: {', '.join(_OFFERED)}", "function")

    def ask(self, question: ProviderRequest) -> Row:
        if self.arm.timeout is None:
            return self._call(question)
        # Python cannot stop a function, so a late one is left to end by itself.
        future: Future[Row] = Future()
        threading.Thread(target=self._call_into, args=(question, future), daemon=True).start()
        if not wait([future], self.arm.timeout).done:
            raise CallFailed(f"timed out after {self.arm.timeout:g} seconds", retry=True, billed=True)
        return future.result()

    def _call_into(self, question: ProviderRequest, future: Future[Row]) -> None:
        try:
            future.set_result(self._call(question))
        except Exception as error:
            future.set_exception(error)

    def _call(self, question: ProviderRequest) -> Row:
        request, parameters = question.request, {**self.arm.parameters, **self.settings(question)}
        values = (question.text, question.input, request.system, request.tools, request.schema, self.arm.model)
        about = (parameters, question.id, question.repeat, question.feedback)
        offered = dict(zip(_OFFERED, (*values, *about), strict=True))
        offered[""] = question.input if request.prompt is None and type(question.input) is not str else question.text
        # Copies, since the checks read the same input afterwards.
        positional = [deepcopy(offered[name]) for name in self._positional]
        try:
            result = self._function(*positional, **{name: deepcopy(offered[name]) for name in self._named})
            if inspect.isawaitable(result):
                result = _awaited(result)
        except BaseException as error:
            path, line = place_of(error, self._folder)
            where = f" ({display_path(path)}:{line})" if path else ""
            raise CallFailed(describe(error) + where, retry=True, billed=True) from None
        return _answer_of(result)


def _wanted_by(function: Callable[..., Any]) -> tuple[list[str], list[str]]:
    """What to pass by position and by name. A first parameter of any other name gets the prompt, shown as ""."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return [""], []
    positional: list[str] = []
    named: list[str] = []
    for at, parameter in enumerate(parameters):
        name, kind = parameter.name, parameter.kind
        if at == 0 and name not in _OFFERED and kind <= parameter.VAR_POSITIONAL:
            positional.append("")
        elif kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        elif name in _OFFERED or parameter.default is parameter.empty:
            (positional if kind == parameter.POSITIONAL_ONLY else named).append(name)
    return positional, named


_loop_lock = threading.Lock()
_loops: list[Any] = []


def _awaited(awaitable: Awaitable[Any]) -> Any:
    """All calls share one event loop, because an async client is tied to the loop that first used it."""
    import asyncio

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except BaseException as error:
            return None, error

    with _loop_lock:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, daemon=True).start()
    result, error = asyncio.run_coroutine_threadsafe(outcome(), _loops[0]).result()
    if error:
        raise error
    return result


def _answer_of(result: Any) -> Row:
    if result is None:
        raise CallFailed("the function returned None; return the answer's text", billed=True)
    try:
        value = plain(result)
    except MarkschemeError as error:
        raise _unusable(error.diagnostics[0].message, repr(result)) from None
    if (reply := reply_of(value)) and not reply.error:
        return reply.row()
    is_whole_answer = type(value) is dict and value.keys() & {"output", "tool_calls"} and value.keys() <= _ANSWER_FIELDS
    if not is_whole_answer:
        return {"output": value}
    row = {"output": "", **{name: item for name, item in value.items() if item is not None}}
    for name in ("steps", "tool_calls"):
        if type(items := row.get(name, [])) is not list or any(type(item) is not dict for item in items):
            raise _unusable(f"`{name}` is not a list of dicts", dumps(value))
    if not is_amount(row.get("cost", 0)):
        raise _unusable("`cost` is not a number of dollars", dumps(value))
    if finish := finish_name(row.get("finish")):
        row["finish"] = finish
    if usage := usage_of(get_nested(row, "usage", "prompt_tokens"), get_nested(row, "usage", "completion_tokens")):
        row["usage"] = usage
    return row


def _unusable(problem: str, response: str) -> CallFailed:
    return CallFailed(f"the function's result cannot be stored: {problem}", billed=True, kept={"response": response})
