"""Use the user's own Python function or pipeline as a model."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Awaitable, Callable
from copy import deepcopy
from functools import partial
from typing import Any

from markscheme.conversation.messages import is_conversation
from markscheme.conversation.transcripts import with_conversation
from markscheme.diagnostics import MarkschemeError, display_path
from markscheme.model.answer import Row
from markscheme.model.conversation import UnreadableMessage
from markscheme.model.fields import REPLY_FIELDS
from markscheme.model.finish import BROKE_OFF, finish_name, finish_reason_in, is_finish_column
from markscheme.model.json_text import dumps
from markscheme.runner.providers.base import CallFailed, Provider, ProviderRequest, arm_error, config_path
from markscheme.store.ledger import is_amount
from markscheme.store.responses import openai_usage, reply_of
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.plain import to_json_data
from markscheme.suite.time_limit import TimeLimitPassed, call_in_thread
from markscheme.suite.user_code import describe_exception, import_function, locate_exception

_ARGUMENT_NAMES = (
    "prompt",
    "input",
    "system",
    "tools",
    "schema",
    "model",
    "parameters",
    "id",
    "repeat",
    "feedback",
    "messages",
)
# Stands for a first parameter with any other name. It gets the prompt, or with no prompt file, the input.
_FIRST_PARAMETER = ""
# The runner times a call itself, and a function reports an error by raising it.
_ANSWER_FIELDS = {*REPLY_FIELDS, "messages"} - {"seconds", "error"}


class FunctionProvider(Provider):
    """Calls a function for each request, passing the arguments that its signature names."""

    def __init__(self, suite: LoadedSuite, name: str) -> None:
        arm = suite.arms[name]
        super().__init__(arm, arm.function or "")
        self._folder = suite.resolve(".")
        self._function = import_function(self.target, self._folder, config_path(suite))
        self._positional, self._named = _find_parameters(self._function)
        self._starts_with_messages = [*self._positional, *self._named][:1] == ["messages"]
        for parameter in (*self._positional, *self._named):
            if parameter in (_FIRST_PARAMETER, *_ARGUMENT_NAMES):
                continue
            message = f"has a function with a parameter `{parameter}`, which nothing fills"
            raise arm_error(suite, name, message, f"it may take: {', '.join(_ARGUMENT_NAMES)}", "function")

    def send(self, request: ProviderRequest) -> Row:
        """Call the function once, and return its result as an answer."""
        if self.arm.timeout is None:
            return self._call(request)
        # Python cannot stop a function, so a late one is left to end by itself.
        try:
            return call_in_thread(partial(self._call, request), self.arm.timeout)
        except TimeLimitPassed:
            raise CallFailed(f"timed out after {self.arm.timeout:g} seconds", retryable=True, billed=True) from None

    def _available_arguments(self, request: ProviderRequest) -> dict[str, Any]:
        arguments = {
            _FIRST_PARAMETER: request.text,
            "prompt": request.text,
            "input": request.input,
            "system": request.rendered.system,
            "tools": request.rendered.tools,
            "schema": request.rendered.schema,
            "model": self.arm.model,
            "parameters": {**self.arm.parameters, **self.settings(request)},
            "id": request.id,
            "repeat": request.repeat,
            "feedback": request.feedback,
            "messages": request.messages,
        }
        if request.rendered.prompt is None and type(request.input) is not str:
            arguments[_FIRST_PARAMETER] = request.input
        if self._starts_with_messages and request.rendered.messages is None:
            # Such a function has always been given a prompt of plain text as text.
            arguments["messages"] = arguments[_FIRST_PARAMETER]
        return arguments

    def _call(self, request: ProviderRequest) -> Row:
        arguments = self._available_arguments(request)
        # Copies, since the checks read the same input afterwards.
        positional = [deepcopy(arguments[name]) for name in self._positional]
        try:
            result = self._function(*positional, **{name: deepcopy(arguments[name]) for name in self._named})
            if inspect.isawaitable(result):
                result = _await_in_shared_loop(result)
        except BaseException as error:
            path, line = locate_exception(error, self._folder)
            message = describe_exception(error)
            if path:
                message += f" ({display_path(path)}:{line})"
            raise CallFailed(message, retryable=True, billed=True) from None
        return _parse_result(result)


def _find_parameters(function: Callable[..., Any]) -> tuple[list[str], list[str]]:
    """Return the names of the arguments to pass by position, and of those to pass by keyword."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return [_FIRST_PARAMETER], []
    positional: list[str] = []
    named: list[str] = []
    for index, parameter in enumerate(parameters):
        name, kind = parameter.name, parameter.kind
        if index == 0 and name not in _ARGUMENT_NAMES and kind <= parameter.VAR_POSITIONAL:
            positional.append(_FIRST_PARAMETER)
        elif kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        elif name in _ARGUMENT_NAMES or parameter.default is parameter.empty:
            if kind == parameter.POSITIONAL_ONLY:
                positional.append(name)
            else:
                named.append(name)
    return positional, named


_shared_loop_lock = threading.Lock()
_shared_loop: list[Any] = []


def _await_in_shared_loop(awaitable: Awaitable[Any]) -> Any:
    """Await on the event loop that all calls share, since an async client is tied to the loop that first used it."""
    import asyncio

    async def capture() -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except BaseException as error:
            return None, error

    with _shared_loop_lock:
        if not _shared_loop:
            _shared_loop.append(asyncio.new_event_loop())
            threading.Thread(target=_shared_loop[0].run_forever, daemon=True).start()
    result, error = asyncio.run_coroutine_threadsafe(capture(), _shared_loop[0]).result()
    if error:
        raise error
    return result


def _parse_result(result: Any) -> Row:
    """Turn a function's result into an answer. It may be an API response, an answer's fields or the output."""
    if result is None:
        raise CallFailed("the function returned None; return the answer's text", billed=True)
    try:
        value = to_json_data(result)
    except MarkschemeError as error:
        raise _unusable_result(error.diagnostics[0].message, repr(result)) from None
    if (reply := reply_of(value)) and not reply.error:
        return reply.stored_row()
    if reply and (reply.finish or reply.usage or reply.model):  # an error alone may be the model's own JSON
        raise _broken_result(reply.error or "", value, reply.usage)
    if type(value) is dict and "finish" not in value and any(map(is_finish_column, value)):
        fields = {name: item for name, item in value.items() if not is_finish_column(name)}
        if "output" in fields and fields.keys() <= _ANSWER_FIELDS:
            value = {**fields, "finish": finish_reason_in(value)}
    if not _is_whole_answer(value):
        return {"output": value}
    row = {name: item for name, item in value.items() if item is not None}
    for name in ("steps", "tool_calls"):
        if type(items := row.get(name, [])) is not list or any(type(item) is not dict for item in items):
            raise _unusable_result(f"`{name}` is not a list of dicts", dumps(value))
    if not is_amount(row.get("cost", 0)):
        raise _unusable_result("`cost` is not a number of dollars", dumps(value))
    if usage := openai_usage(row.get("usage")):
        row["usage"] = usage
    if finish := finish_name(row.get("finish")):
        if finish == BROKE_OFF:
            raise _broken_result(f"the provider broke off, with the finish {row['finish']!r}", value, row.get("usage"))
        row["finish"] = finish
    if "messages" not in row:
        return {"output": "", **row}
    try:
        return with_conversation(row)
    except UnreadableMessage:
        return row  # kept as it came, since it was paid for; reading it back reports the part


def _is_whole_answer(value: Any) -> bool:
    """Whether a function's result is an answer's fields. If not, it is the model's own JSON."""
    if type(value) is not dict or not value.keys() <= _ANSWER_FIELDS:
        return False
    if value.get("messages") is not None:
        return is_conversation(value["messages"])
    return bool(value.keys() & {"output", "tool_calls"})


def _broken_result(message: str, result: Any, usage: Row | None) -> CallFailed:
    return CallFailed(message, retryable=True, billed=True, received={"response": dumps(result), "usage": usage})


def _unusable_result(problem: str, response: str) -> CallFailed:
    return CallFailed(
        f"the function's result cannot be stored: {problem}", billed=True, received={"response": response}
    )
