"""Call a function with a limit on how long it may take."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from time import monotonic
from typing import TypeVar

_Result = TypeVar("_Result")

_REPEAT_SECONDS = 1.0  # in case the function catches the interruption and goes on


class TimeLimitPassed(BaseException):
    """A call took too long. It is no Exception, so that the function's own `except Exception` does not catch it."""


def call_with_time_limit(call: Callable[[], _Result], seconds: float) -> _Result:
    """Return the result of `call`, or interrupt it and raise TimeLimitPassed.

    In the main thread it stays in that thread, as a database connection that its module opened may require.
    """
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        return _call_with_alarm(call, seconds)
    return call_in_thread(call, seconds, interrupt=True)


def call_in_thread(call: Callable[[], _Result], seconds: float, *, interrupt: bool = False) -> _Result:
    """Return the result of `call`, which runs in a thread of its own, or raise TimeLimitPassed.

    A late call is left to end by itself. With `interrupt`, it ends as soon as it next runs Python code.
    """
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            if not future.done():
                future.set_exception(error)

    # A daemon, so that a call that never returns cannot hold the process.
    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    if wait([future], seconds).done:
        return future.result()
    if interrupt:
        import ctypes

        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
    raise TimeLimitPassed


def _call_with_alarm(call: Callable[[], _Result], seconds: float) -> _Result:
    is_running, is_late = True, False

    def interrupt(*_: object) -> None:
        nonlocal is_late
        if is_running:
            is_late = True
            raise TimeLimitPassed

    started = monotonic()
    previous_handler = signal.signal(signal.SIGALRM, interrupt)
    previous_delay, previous_interval = signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        result = call()
    finally:
        is_running = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler or signal.SIG_DFL)
        if previous_delay:  # the program around us has an alarm of its own
            signal.setitimer(signal.ITIMER_REAL, max(previous_delay - (monotonic() - started), 1e-6), previous_interval)
    if is_late:  # it caught the interruption, so its result is not the one that it would have given
        raise TimeLimitPassed
    return result
