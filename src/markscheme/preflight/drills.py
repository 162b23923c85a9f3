"""Each drill puts the suite's own cases, prompts and checks through a real run, with mock arms, in `scratch`."""

from __future__ import annotations

import subprocess
import sys
from collections import Counter
from itertools import islice
from typing import Any, Literal, NamedTuple

from markscheme.diagnostics import plural
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.model.answer import Row
from markscheme.preflight.crash_test_child import IN_FLIGHT
from markscheme.runner.ledger_summary import summarise_ledger
from markscheme.runner.plan import plan_for
from markscheme.runner.pricing import pricing_of
from markscheme.runner.providers.base import ProviderRequest
from markscheme.runner.providers.mock import Mock
from markscheme.runner.rehearsal import rehearsal
from markscheme.runner.run import report_after, run_suite
from markscheme.store.join import Selection
from markscheme.store.ledger import dollars, read_ledger, total
from markscheme.store.reader import stored_rows
from markscheme.store.writer import StoreWriter
from markscheme.suite.config import Price
from markscheme.suite.loaded import LoadedSuite

State = Literal["ok", "FAILED", "to do", "open"]
"""`open` is for what only a person can confirm."""


class Item(NamedTuple):
    state: State
    title: str
    evidence: str


def judged(title: str, holds: object, evidence: str) -> Item:
    return Item("ok" if holds else "FAILED", title, evidence)


_DRILLED_CASES = 12
_GARBAGE = '\x00\x1b[2J\ud800 {"a": [1, "' + "[" * 5000


def _few(suite: LoadedSuite) -> Selection:
    return Selection(ids=tuple(islice(suite.cases or (), _DRILLED_CASES)))


def _stored_calls(suite: LoadedSuite) -> int:
    return sum(1 for _ in stored_rows(suite))


def _stored_answers(suite: LoadedSuite) -> list[Row]:
    """Without a loop's earlier attempts."""
    return [row for row in stored_rows(suite) if not row.get("interim")]


def mock_chain(real: LoadedSuite, scratch: str) -> Item:
    suite = rehearsal(real, scratch)
    run = run_suite(suite)
    report = report_after(suite, run, GradingOptions(keep=1))
    wanted, accounts = len(run.plan.jobs), summarise_ledger(suite)
    evidence = f"{plural(wanted, 'request')} rendered; {report.answers:,} graded; {accounts.matched:,} in the ledger"
    problems = [fault.message for fault in report.faults] + [f"{e.check}: {e.message}" for e in report.errors]
    holds = wanted == report.answers and accounts.matched == _stored_calls(suite) and not problems
    return judged("the mock chain", holds, evidence + "".join(f"; {problem}" for problem in problems[:2]))


def kill_and_resume(real: LoadedSuite, scratch: str) -> Item:
    title, suite, few = "a kill and resume", rehearsal(real, scratch, repeats=2), _few(real)
    wanted = len(plan_for(suite, few).jobs)
    command = [
        sys.executable,
        "-P",
        "-m",
        "markscheme.preflight.crash_test_child",
        real.label,
        scratch,
        str(wanted // 2),
        *few.ids,
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as victim:
        said = b""
        while victim.stdout and IN_FLIGHT.encode() not in said and (line := victim.stdout.readline()):
            said = line
        victim.kill()
    if IN_FLIGHT.encode() not in said:
        return judged(title, False, f"the run ended before it could be killed: {said.decode(errors='replace').strip()}")
    calls, before = _stored_calls(suite), len(_stored_answers(suite))
    asked = run_suite(suite, few).standing.answered
    keys = {(row["id"], row["arm"], row["repeat"]) for row in _stored_answers(suite)}
    attempts = Counter((row["id"], row["arm"], row["repeat"], row.get("attempt")) for row in stored_rows(suite))
    twice, unsettled = attempts.total() - len(attempts), sum(one.unsettled for one in summarise_ledger(suite).sums)
    evidence = (
        f"killed mid-call with {before} of {wanted} stored; the rerun asked for {asked}; "
        f"{wanted - len(keys)} lost, {twice} twice; {plural(unsettled, 'open reservation')} still counted"
    )
    return judged(
        title, (calls, asked, len(keys), twice, unsettled) == (wanted // 2, wanted - before, wanted, 0, 1), evidence
    )


def poisoned_case(real: LoadedSuite, scratch: str) -> Item:
    suite, few = rehearsal(real, scratch, repeats=2, retries=0), _few(real)
    victim = next(iter(few.ids))

    class Poisoned(Mock):
        def ask(self, question: ProviderRequest) -> Row:
            if (question.id, question.repeat) == (victim, 0):
                raise RuntimeError("poisoned")
            return {**super().ask(question), **({"output": _GARBAGE} if question.id == victim else {})}

    run = run_suite(suite, few, opener=Poisoned)
    report = report_after(suite, run, GradingOptions(selection=few))
    failed, arms = len(run.standing.failures), len(run.plan.arms)
    blamed = [finding for finding in report.findings if (finding.id, finding.repeat) == (victim, 0)]
    errors = [f"; garbage breaks {error.check!r}" for error in report.errors if error.id == victim][:1]
    retried = run_suite(suite, few).standing.answered
    evidence = (
        f"{victim} was made to fail, and to return garbage; {run.standing.answered} of {run.standing.total} were "
        f"stored; {len(report.unanswered)} unanswered, with {plural(len(blamed), 'finding')}; "
        f"the next run asked for {retried}"
    )
    holds = failed == len(report.unanswered) == retried == arms == run.standing.total - run.standing.answered
    return judged("a poisoned case", holds and not (blamed or errors), evidence + "".join(errors))


def cap_near_zero(real: LoadedSuite, scratch: str) -> Item:
    few = _few(real)
    priced: dict[str, Any] = {
        "price": Price(input=1, output=1),
        "max_tokens": 16,
        "max_completion_tokens": None,
        "repeats": 1,
    }
    draft = rehearsal(real, scratch, None, **priced)
    # Room for two of the dearest call, while every call is asked for many times over.
    cap = round(2 * max(pricing_of(draft, job.arm).worst_case(job.question) for job in plan_for(draft, few).jobs), 12)
    suite = rehearsal(real, scratch, cap, **{**priced, "repeats": 1000 // len(few.ids)})
    run = run_suite(suite, few, jobs=32)
    entries, kept = read_ledger(suite.ledger, []).values(), _stored_calls(suite)
    spent, paid = total(entries), sum(entry.answered for entry in entries)
    stopped = run.stop is not None and run.stop.kind == "cap"
    evidence = (
        f"with 32 jobs and a cap of {dollars(cap)}, it {'stopped' if stopped else 'did not stop'} after "
        f"{plural(paid, 'call')}, spent {dollars(spent)} and kept {kept}"
    )
    return judged("a cap near zero", stopped and spent <= cap + 1e-12 and 0 < kept == paid, evidence)


def replay_from_raw(real: LoadedSuite, scratch: str) -> Item:
    live, copy, few = rehearsal(real, f"{scratch}/live"), rehearsal(real, f"{scratch}/copy"), _few(real)
    run_suite(live, few)
    rows = list(stored_rows(live))
    then = {(row["id"], row["arm"], row["repeat"]): row["worst"] for row in rows}
    with StoreWriter(copy) as store:
        store.extend({name: value for name, value in row.items() if name not in ("worst", "grader")} for row in rows)
    graded = rescore(copy, GradingOptions(selection=few, keep_answers=True)).graded
    now = {(g.id, g.arm, g.repeat): "error" if g.judgement.errors else g.judgement.worst for g in graded}
    same = sum(key in now and now[key] == worst for key, worst in then.items())
    evidence = f"with the stored grades removed, {same} of {len(then)} answers got the same grade again"
    return judged("a replay from raw text", 0 < same == len(then), evidence)
