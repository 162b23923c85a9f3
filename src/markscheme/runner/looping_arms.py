"""Run an arm that loops: verify each attempt, then retry or escalate with the findings as feedback.

Every attempt is stored. All but the last are marked `interim`: they are not graded, and a later run resumes from them.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from markscheme.diagnostics import MarkschemeError, plural
from markscheme.model.answer import AnswerKey, Row
from markscheme.runner.caller import Caller
from markscheme.runner.plan import Job, Plan
from markscheme.runner.providers.base import CallFailed, ProviderRequest
from markscheme.runner.spending_cap import round_dollars
from markscheme.runner.spool import append_to_spool
from markscheme.runner.unrecorded_calls import cost_of_call
from markscheme.store.journal import WriteFailed, now
from markscheme.store.ledger import is_amount
from markscheme.store.reader import stored_rows
from markscheme.store.writer import as_stored
from markscheme.suite.config import Arm
from markscheme.suite.escalation import attempt_arms
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.verifier import Verification, Verifier, checks_needing_key, format_feedback


def find_looping_arms(arms: Mapping[str, Arm], names: Iterable[str]) -> list[str]:
    """Return those of the named arms that loop, each once."""
    return [name for name in dict.fromkeys(names) if arms[name].loops]


def build_verifier(suite: LoadedSuite, jobs: Sequence[Job]) -> Verifier | None:
    """Return the verifier for the jobs that loop, or None if none does. Raises MarkschemeError if no check applies."""
    if find_looping_arms(suite.arms, (job.arm for job in jobs)):
        return Verifier(suite)
    return None


def build_attempt_request(suite: LoadedSuite, job: Job, arm: str, feedback_text: str) -> ProviderRequest:
    """Return the job's request for one arm of its loop, which may have a prompt of its own."""
    return job.request._replace(rendered=suite.requests.request(arm, job.request.input), feedback=feedback_text)


class LoopingCaller:
    """Answers jobs as a Caller does, with several attempts where the arm loops. Safe to share between threads."""

    def __init__(self, caller: Caller, verifier: Verifier) -> None:
        self._caller = caller
        self._verifier = verifier
        self._suite = caller.suite
        # By answer and request fingerprint, then by attempt number.
        self._interim_attempts: dict[tuple[AnswerKey, str], dict[int, Row]] = {}
        for row in stored_rows(self._suite):
            if row.get("interim") is True and type(row.get("attempt")) is int and type(row.get("repeat")) is int:
                key = (str(row.get("id")), str(row.get("arm")), row["repeat"])
                self._interim_attempts.setdefault((key, str(row.get("request"))), {})[row["attempt"]] = row

    def answer(self, job: Job) -> Row:
        """Get a job's final answer, storing every attempt on the way. Raises CallFailed or CallSkipped."""
        if not self._suite.arms[job.arm].loops:
            return self._caller.answer(job)
        arms = attempt_arms(self._suite.arms, job.arm)
        attempts = self._stored_attempts(job)
        while not attempts or attempts[-1].get("interim"):
            feedback_text = self._next_feedback(job, attempts, arms)
            if feedback_text is None:
                # The checks have changed since the last attempt was stored, and it now counts as the answer.
                return self._store_attempt(job, attempts[:-1], arms, {**attempts[-1], "time": now()})
            arm = arms[len(attempts)]
            request = build_attempt_request(self._suite, job, arm, feedback_text)
            save = partial(self._store_attempt, job, attempts, arms, feedback_text=feedback_text)
            attempts = [*attempts, self._caller.call(job, arm, request, save)]
        return attempts[-1]

    def _stored_attempts(self, job: Job) -> list[Row]:
        """Return the attempts that an earlier run stored for the job, up to the first gap."""
        by_number = self._interim_attempts.get((job.key, job.fingerprint), {})
        attempts: list[Row] = []
        while len(attempts) + 1 in by_number:
            attempts.append(by_number[len(attempts) + 1])
        return attempts

    def _next_feedback(self, job: Job, attempts: Sequence[Row], arms: Sequence[str]) -> str | None:
        """Return the feedback for the next attempt, or None if no attempt follows. A suite error raises CallFailed."""
        if not attempts:
            return ""
        if len(attempts) >= len(arms):
            return None
        try:
            verification = self._verify(job, attempts[-1], arms[len(attempts) - 1])
        except MarkschemeError as error:
            # The error's own message may quote a held-out case, so it goes with the failure, which can hide it.
            first = error.diagnostics[0]
            message = f"a suite error stopped the loop of `{job.arm}` on {job.case_id}"
            hint = "fix the check or the case, and run again: the loop goes on from its stored attempts"
            self._caller.record_stop("unverified", first._replace(message=message, hint=hint))
            raise CallFailed(f"suite error: {first.message}") from None
        if not verification.retry:
            return None
        return format_feedback(verification.findings)

    def _verify(self, job: Job, row: Row, arm: str) -> Verification:
        return self._verifier.verify(row, job.request.input, self._suite.arms[arm].retry_on)

    def _store_attempt(
        self, job: Job, earlier: Sequence[Row], arms: Sequence[str], row: Row, feedback_text: str = ""
    ) -> Row:
        """Store an attempt. The same line says whether it is the last, so a crash cannot separate the two facts."""
        arm, number = arms[len(earlier)], len(earlier) + 1
        row.pop("interim", None)
        row |= {"attempt": number, "via": arm}
        if feedback_text:
            row["feedback"] = feedback_text
        # The line depends on the checks, which may hang or crash. Until it is written, the spool keeps the answer.
        with suppress(WriteFailed):
            append_to_spool(self._suite, as_stored({**row, "interim": True}))
        try:
            verification = self._verify(job, row, arm)
            outcome = "accepted" if verification.accepted else "gave up"
            wants_retry = verification.retry
        except Exception:  # an error in the grader must not keep a paid answer from being stored
            outcome, wants_retry = "failed", True
        if wants_retry and number < len(arms):
            row["interim"] = True
        else:
            row |= {**_sum_attempts([*earlier, row]), "loop": {"outcome": outcome}}
        self._caller.store_answer(row)
        return row


def _sum_attempts(attempts: Sequence[Row]) -> Row:
    """Return the fields by which the last attempt carries the cost and time of its whole loop."""
    return {
        "attempt_cost": cost_of_call(attempts[-1]),
        "cost": round_dollars(math.fsum(cost_of_call(row) or 0 for row in attempts)),
        "seconds": round(math.fsum(row["seconds"] for row in attempts if is_amount(row.get("seconds"))), 3),
    }


def format_loop_notes(suite: LoadedSuite, plan: Plan) -> Iterator[str]:
    """Yield the report's notes on how many attempts each looping arm needed."""
    for arm in find_looping_arms(suite.arms, plan.arms):
        if rows := plan.fresh_rows(arm):
            attempts = sum(row["attempt"] if type(row.get("attempt")) is int else 1 for row in rows)
            escalated = sum(row.get("via", arm) != arm for row in rows)
            gave_up = sum(row.get("loop") == {"outcome": "gave up"} for row in rows)
            counts = f"{plural(len(rows), 'answer')} took {plural(attempts, 'attempt')}"
            yield f"{arm}: {counts}; {escalated:,} escalated, {gave_up:,} gave up."
    if left_out := checks_needing_key(suite):
        yield f"Loops do not retry on the checks that need the answer key: {', '.join(left_out)}."
