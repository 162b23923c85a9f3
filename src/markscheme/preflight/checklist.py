"""`grade preflight`: the checklist for a paid run. Nothing here calls a model or changes a file of the suite."""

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
from markscheme.preflight.drills import ChecklistItem, ok_or_failed
from markscheme.runner.caller import open_clients
from markscheme.runner.dry_run import format_spending, mean_cost
from markscheme.runner.pilot import choose_pilot_jobs
from markscheme.runner.plan import build_plan
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.ledger import dollars
from markscheme.suite.loaded import LoadedSuite

_DRILLS = (
    drills.run_with_mocks,
    drills.kill_and_resume,
    drills.survive_bad_case,
    drills.stop_at_cap,
    drills.regrade_raw_answers,
)
_MANUAL_ITEMS = (
    ("the pilot's raw answers were read", "`grade run --pilot` prints those behind each all-fail and all-pass"),
    ("the answer key and the prices are right", "check a few cases, and the provider's price list"),
    ("someone else has reviewed the harness", "`grade audit` prints the request for them"),
)


def run_checklist(suite: LoadedSuite) -> Iterator[ChecklistItem]:
    """Work through the checklist, yielding each item as it is done."""
    for drill in _DRILLS:
        with TemporaryDirectory(prefix="markscheme-preflight-") as scratch:
            yield drill(suite, scratch)
    yield _check_criteria_dates(suite)
    yield _check_arms_can_start(suite)
    yield _check_pilot_done(suite)
    yield from (ChecklistItem("open", *item) for item in _MANUAL_ITEMS)


def _check_criteria_dates(suite: LoadedSuite) -> ChecklistItem:
    title = "criteria dated before results"
    dates = {os.path.basename(file.tree.source.path): file.date or "" for file in suite.files if not file.used}
    if undated := [name for name, day in dates.items() if not day]:
        return ok_or_failed(title, False, f"no date in the name of {', '.join(undated)}; start it with YYYY-MM-DD")
    rows = _current_answers(suite)
    first_time = min((row["time"] for row in rows if type(row.get("time")) is str), default="")
    if first_time:
        day = _local_day(first_time)
        event = f"the first answer ({day})"
    else:
        day = date.today().isoformat()
        event = "today"
    if later := [name for name in dates if dates[name] > day]:
        return ok_or_failed(title, False, f"dated after {event}: {', '.join(later)}; `--as-of {day}` grades without")

    evidence = f"the newest check file is dated {max(dates.values())}"
    if first_time:
        evidence += f", no later than {event}"
    elif rows:
        return ChecklistItem("open", title, f"{evidence}, but no stored answer says when it came")
    else:
        evidence += ", and there are no answers yet"
    if not suite.lock:
        evidence += "; a name is only a claim until `grade lock`"
    return ok_or_failed(title, True, evidence)


def _current_answers(suite: LoadedSuite) -> list[Row]:
    """Return the stored answers without the stale ones, which the coming run will replace."""
    read_diagnostics = ReadDiagnostics()
    answers = list(each_answer(suite, GradingOptions(), read_diagnostics))
    stale = {gap.key for gap in read_diagnostics.stale}
    return [answer.row for answer in answers if answer.key not in stale]


def _local_day(time: str) -> str:
    """Return the later of a time's UTC and local dates, since check files are named by the author's calendar."""
    try:
        return max(time[:10], datetime.fromisoformat(time).astimezone().date().isoformat())
    except (ValueError, OverflowError, OSError):
        return time[:10]


def _check_arms_can_start(suite: LoadedSuite) -> ChecklistItem:
    title, live = "every arm can start", [name for name, arm in suite.arms.items() if arm.provider]
    if not live:
        return ChecklistItem("to do", title, "no arm has a provider; add one to grade.toml")
    try:
        open_clients(suite, live)
    except MarkschemeError as error:
        return ChecklistItem("to do", title, "; ".join(diagnostic.message for diagnostic in error.diagnostics))
    return ok_or_failed(title, True, f"nothing is missing for {', '.join(live)}. {format_spending(suite, 0)}")


def _check_pilot_done(suite: LoadedSuite) -> ChecklistItem:
    title, how = "a pilot done", f"run `grade run {suite.label} --pilot`"
    if not any(arm.provider for arm in suite.arms.values()):
        return ChecklistItem("to do", title, f"add an arm, then {how}")
    plan = build_plan(suite, Selection())
    jobs = choose_pilot_jobs(plan)
    if missing := plan.missing(jobs):
        return ChecklistItem(
            "to do", title, f"{len(missing)} of its {plural(len(jobs), 'call')} have no fresh answer; {how}"
        )
    rest = plan.missing()
    means = {arm: mean_cost(plan, arm) or 0.0 for arm in plan.arms}
    projected = dollars(sum(means[job.arm] for job in rest))
    evidence = f"{plural(len(jobs), 'fresh answer')}; {plural(len(rest), 'call')} to go, for about {projected}"
    return ok_or_failed(title, True, evidence)
