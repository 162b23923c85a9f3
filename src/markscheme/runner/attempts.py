"""An arm that loops: verify each attempt, and retry or escalate with the findings.

Every attempt is stored. All but the last are `interim`, which is no answer, and from which a later run goes on.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from markscheme.diagnostics import MarkschemeError, plural
from markscheme.model.answer import Row
from markscheme.runner.budget import rounded
from markscheme.runner.client import Caller, cost_of_call
from markscheme.runner.plan import Job, Plan
from markscheme.runner.providers.base import CallFailed, ProviderRequest
from markscheme.store.journal import now
from markscheme.store.ledger import is_amount
from markscheme.store.reader import stored_rows
from markscheme.suite.escalation import attempt_arms
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.verifier import Verification, Verifier, feedback, keyed_checks

_Loop = tuple[str, str, int, str]
"""A job's key, and its request's fingerprint."""


def looping(suite: LoadedSuite, arms: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(arms) if suite.arms[name].loops]


def verifier_for(suite: LoadedSuite, work: Sequence[Job]) -> Verifier | None:
    """None if no job loops. Raises MarkschemeError if one does, and no check can verify it."""
    return Verifier(suite) if looping(suite, (job.arm for job in work)) else None


def question_for(suite: LoadedSuite, job: Job, arm: str, told: str) -> ProviderRequest:
    """The job as it is put to one of its loop's arms, which may have a prompt of its own."""
    return job.question._replace(request=suite.requests.request(arm, job.question.input), feedback=told)


class Loops:
    """Answers jobs as `Caller.answer` does, with a loop for those whose arm has one. Safe to share between threads."""

    def __init__(self, caller: Caller, verifier: Verifier) -> None:
        self._caller, self._verifier, self._suite = caller, verifier, caller.suite
        self._stored: dict[_Loop, dict[int, Row]] = {}
        for row in stored_rows(self._suite):
            if row.get("interim") is True and type(row.get("attempt")) is type(row.get("repeat")) is int:
                loop = (str(row.get("id")), str(row.get("arm")), row["repeat"], str(row.get("request")))
                self._stored.setdefault(loop, {})[row["attempt"]] = row

    def answer(self, job: Job) -> Row:
        if not self._suite.arms[job.arm].loops:
            return self._caller.answer(job)
        arms, rows = attempt_arms(self._suite.arms, job.arm), self._resumed(job)
        while not rows or rows[-1].get("interim"):
            told = self._feedback(job, rows, arms) if rows else ""
            if told is None:
                # Its checks have changed since, and the last attempt now stands.
                return self._keep(job, rows[:-1], arms, {**rows[-1], "time": now()})
            question = question_for(self._suite, job, arms[len(rows)], told)
            keep = partial(self._keep, job, rows, arms, told=told)
            rows = [*rows, self._caller.call(job, keep, arms[len(rows)], question)]
        return rows[-1]

    def _resumed(self, job: Job) -> list[Row]:
        stored = self._stored.get((*job.key, job.question.request.fingerprint), {})
        rows: list[Row] = []
        while len(rows) + 1 in stored:
            rows.append(stored[len(rows) + 1])
        return rows

    def _feedback(self, job: Job, rows: Sequence[Row], arms: Sequence[str]) -> str | None:
        """For the next attempt, or None if there is to be none. Raises CallFailed when the suite is at fault."""
        if len(rows) >= len(arms):
            return None
        try:
            verification = self._verify(job, rows[-1], arms[len(rows) - 1])
        except MarkschemeError as error:
            # The fault's own words may quote a held-out case, so they go with the failure, which can hide them.
            first = error.diagnostics[0]
            message = f"a suite error stopped the loop of `{job.arm}` on {job.question.id}"
            hint = "mend the check or the case, and run again: the loop goes on from its stored attempts"
            self._caller.note_stop("unverified", first._replace(message=message, hint=hint))
            raise CallFailed(f"suite error: {first.message}") from None
        return feedback(verification.findings) if verification.retry else None

    def _verify(self, job: Job, row: Row, arm: str) -> Verification:
        return self._verifier.verify(row, job.question.input, self._suite.arms[arm].retry_on)

    def _keep(self, job: Job, earlier: Sequence[Row], arms: Sequence[str], row: Row, told: str = "") -> Row:
        """Store an attempt. One line says both what it was and whether it is the last, so no crash can part the two."""
        arm = arms[len(earlier)]
        row.pop("interim", None)
        row |= {"attempt": len(earlier) + 1, "via": arm, **({"feedback": told} if told else {})}
        try:
            verification = self._verify(job, row, arm)
            outcome, goes_on = "accepted" if verification.accepted else "gave up", verification.retry
        except Exception:  # no fault of the grader may stand between a paid answer and the disk
            outcome, goes_on = "failed", True
        if goes_on and len(earlier) + 1 < len(arms):
            row["interim"] = True
        else:
            row |= {**_totals([*earlier, row]), "loop": {"outcome": outcome}}
        self._caller.keep(job, row)
        return row


def _totals(rows: Sequence[Row]) -> Row:
    """The answer stands for its whole loop."""
    return {
        "attempt_cost": cost_of_call(rows[-1]),
        "cost": rounded(math.fsum(cost_of_call(row) or 0 for row in rows)),
        "seconds": round(math.fsum(row["seconds"] for row in rows if is_amount(row.get("seconds"))), 3),
    }


def loop_notes(suite: LoadedSuite, plan: Plan) -> Iterator[str]:
    """How each looping arm's fresh answers came about."""
    for name in looping(suite, plan.arms):
        if rows := [row for key, row in plan.fresh.items() if key[1] == name]:
            attempts = sum(row["attempt"] if type(row.get("attempt")) is int else 1 for row in rows)
            escalated = sum(row.get("via", name) != name for row in rows)
            gave_up = sum(row.get("loop") == {"outcome": "gave up"} for row in rows)
            counts = f"{plural(len(rows), 'answer')} took {plural(attempts, 'attempt')}"
            yield f"{name}: {counts}; {escalated:,} escalated, {gave_up:,} gave up."
    if left_out := keyed_checks(suite):
        yield f"Loops do not retry on the checks that need the answer key: {', '.join(left_out)}."
