"""`Loop`, the public class that guards a live call with a suite."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from markscheme.api import PathLike, Suite, load
from markscheme.diagnostics import user_error
from markscheme.loop.execution import Execution
from markscheme.loop.results import Outcome
from markscheme.loop.settings import LoopSettings
from markscheme.loop.stages import Assemble, Decide, Guardrail, Work, call_async, run_sync
from markscheme.suite.escalation import RETRY_ON
from markscheme.suite.verifier import Verifier


class Loop:
    """Calls `work` until `suite` accepts its answer or a cap is reached. One loop can serve many runs at once.

    Every stage is a plain callable, sync or async. Bad settings raise MarkschemeError here, before any run.

    work        Task -> the model's text, a JSON value or an Answer. It should propose, and not act.
    suite       the verifier: a loaded suite, or its path.
    assemble    the request -> the state, as JSON data. Once per run.
    decide      Task -> Decision, among `actions`. Before each attempt.
    escalate    Task -> Decision, when the first is outside `actions` or its confidence is under `threshold`.
    guardrails  each Task -> bool. Asked before the work, and about each tool call before it is accepted.
    attempts    the most calls of `work`.
    turns       the most calls of `decide`, `escalate` and `work` together.
    spend       dollars. No turn starts once that much is spent, so the last one may pass it.
    retry_on    the grades that force a retry. A fatal is never accepted, listed or not.
    """

    def __init__(
        self,
        work: Work,
        suite: Suite | PathLike,
        *,
        assemble: Assemble | None = None,
        decide: Decide | None = None,
        actions: Collection[str] = (),
        threshold: float | None = None,
        escalate: Decide | None = None,
        guardrails: Collection[Guardrail] = (),
        attempts: int = 3,
        turns: int | None = None,
        spend: float | None = None,
        retry_on: Collection[str] = RETRY_ON,
    ) -> None:
        self._settings = LoopSettings(
            work, assemble, decide, actions, threshold, escalate, guardrails, attempts, turns, spend, retry_on
        ).validated()
        if isinstance(suite, Suite):
            self._verifier = _cached_verifier(suite)
        elif isinstance(suite, str | os.PathLike):
            self._verifier = Verifier(load(suite)._loaded)
        else:
            raise user_error(f"`suite` is a {type(suite).__name__}", "pass a suite's path, or markscheme.load(path)")

    @property
    def left_out(self) -> tuple[str, ...]:
        """The checks that never run here, because they need the answer key."""
        return self._verifier.left_out

    def run(self, request: Any) -> Outcome:
        """Handle one request. What a stage throws comes back as `Failed`; only interrupts and exits pass through."""
        return run_sync(lambda call: Execution(self._settings, self._verifier, call).execute(request))

    async def run_async(self, request: Any) -> Outcome:
        """Handle one request as `run` does, for an async caller. Sync stages run in threads."""
        return await Execution(self._settings, self._verifier, call_async).execute(request)


@lru_cache(maxsize=32)
def _cached_verifier(suite: Suite) -> Verifier:
    """Return a suite's verifier. It is cached, so that a loop made for each request does not recompile the checks."""
    return Verifier(suite._loaded)
