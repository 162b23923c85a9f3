"""The checklist for a paid run. Nothing here calls a model or changes a file of the suite."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date, datetime
from tempfile import TemporaryDirectory

from markscheme.diagnostics import MarkschemeError, plural
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.model.answer import Row
from markscheme.preflight import drills
from markscheme.preflight.drills import Item, judged
from markscheme.runner.client import open_clients
from markscheme.runner.estimate import budget_line, mean_cost
from markscheme.runner.pilot import pilot_jobs
from markscheme.runner.plan import plan_for
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.ledger import dollars
from markscheme.suite.loaded import LoadedSuite

_DRILLS = (
    drills.mock_chain,
    drills.kill_and_resume,
    drills.poisoned_case,
    drills.cap_near_zero,
    drills.replay_from_raw,
)
_FOR_A_PERSON = (
    ("the pilot's raw answers were read", "`grade run --pilot` prints those behind each all-fail and all-pass"),
    ("the answer key and the prices are right", "check a few cases, and the provider's price list"),
    ("someone else has reviewed the harness", "`grade audit` prints the request for them"),
)


def checklist(suite: LoadedSuite) -> Iterator[Item]:
    for drill in _DRILLS:
        with TemporaryDirectory(prefix="markscheme-preflight-") as scratch:
            yield drill(suite, scratch)
    yield _criteria_first(suite)
    yield _arms_can_start(suite)
    yield _pilot_done(suite)
    yield from (Item("open", *item) for item in _FOR_A_PERSON)


def _criteria_first(suite: LoadedSuite) -> Item:
    title = "criteria dated before results"
    dates = {os.path.basename(file.tree.source.path): file.date or "" for file in suite.files if not file.used}
    if undated := [name for name, day in dates.items() if not day]:
        return judged(title, False, f"no date in the name of {', '.join(undated)}; start it with YYYY-MM-DD")
    rows = _results(suite)
    first = min((row["time"] for row in rows if type(row.get("time")) is str), default="")
    newest, day = max(dates.values()), _local_day(first) if first else date.today().isoformat()
    event = f"the first answer ({day})" if first else "today"
    if later := [name for name in dates if dates[name] > day]:
        return judged(title, False, f"dated after {event}: {', '.join(later)}; `--as-of {day}` grades without")
    if rows and not first:
        return Item("open", title, f"the newest check file is dated {newest}, but no stored answer says when it came")
    locked = "" if suite.lock else "; a name is only a claim until `grade lock`"
    when = f"no later than {event}" if first else "and there are no answers yet"
    return judged(title, True, f"the newest check file is dated {newest}, {when}{locked}")


def _results(suite: LoadedSuite) -> list[Row]:
    """Stale answers are left out: the run to come replaces them, after today's criteria."""
    read_diagnostics = ReadDiagnostics()
    answers = list(each_answer(suite, GradingOptions(), read_diagnostics))
    stale = {gap[:3] for gap in read_diagnostics.stale}
    return [answer[3] for answer in answers if answer[:3] not in stale]


def _local_day(time: str) -> str:
    """Files are named by the author's calendar, and answers by UTC."""
    try:
        return max(time[:10], datetime.fromisoformat(time).astimezone().date().isoformat())
    except (ValueError, OverflowError, OSError):
        return time[:10]


def _arms_can_start(suite: LoadedSuite) -> Item:
    title, live = "every arm can start", [name for name, arm in suite.arms.items() if arm.provider]
    if not live:
        return Item("to do", title, "no arm has a provider; add one to grade.toml")
    try:
        open_clients(suite, live)
    except MarkschemeError as error:
        return Item("to do", title, "; ".join(diagnostic.message for diagnostic in error.diagnostics))
    return judged(title, True, f"nothing is missing for {', '.join(live)}. {budget_line(suite, 0)}")


def _pilot_done(suite: LoadedSuite) -> Item:
    title, how = "a pilot done", f"run `grade run {suite.label} --pilot`"
    if not any(arm.provider for arm in suite.arms.values()):
        return Item("to do", title, f"add an arm, then {how}")
    plan = plan_for(suite, Selection())
    jobs = pilot_jobs(plan)
    if missing := plan.missing(jobs):
        return Item("to do", title, f"{len(missing)} of its {plural(len(jobs), 'call')} have no fresh answer; {how}")
    rest = plan.missing()
    means = {arm: mean_cost(plan, arm) or 0.0 for arm in plan.arms}
    projected = dollars(sum(means[job.arm] for job in rest))
    evidence = f"{plural(len(jobs), 'fresh answer')}; {plural(len(rest), 'call')} to go, for about {projected}"
    return judged(title, True, evidence)
