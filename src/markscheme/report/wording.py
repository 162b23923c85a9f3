"""Words that several formats share."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import plural
from markscheme.model.answer import Gap
from markscheme.model.finding import GRADES, Finding, SuiteError
from markscheme.model.report import ArmResult, Report, Score

VERDICTS = {
    "ship": "ship",
    "block": "do not ship",
    "incomplete": "incomplete, do not ship yet",
    "error": "error, this grading cannot be trusted",
}
_MEANINGS = {
    "fatal": "cannot be undone",
    "risky": "committed to something ambiguous",
    "missed": "dropped something that a person can mend",
    "harmless": "only slower",
}
_MAX_IDS = 8


def meaning(report: Report, grade: str) -> str:
    return report.meanings.get(grade) or _MEANINGS[grade]


def answer_name(item: Finding | SuiteError | Gap, with_arm: bool) -> str:
    return item.id + (f" #{item.repeat}" if item.repeat else "") + (f" [{item.arm}]" if with_arm else "")


def short_verdict(verdict: str) -> str:
    return VERDICTS[verdict].split(",")[0]


def arm_verdict(arm: ArmResult) -> str:
    return short_verdict(arm.verdict) + ("" if arm.gate else " (not gated)")


def shipping(reports: Sequence[Report]) -> str:
    return f"{sum(report.verdict == 'ship' for report in reports)} of {plural(len(reports), 'suite')} can ship"


def figures(score: Score) -> list[int]:
    """A row under the headings `answers`, `clean` and the grades."""
    return [score.answers, score.clean, *(score.counts[grade] for grade in GRADES)]


def total(report: Report, grade: str, check: str) -> int:
    return sum(count for bucket, count in report.totals.items() if bucket[:2] == (grade, check))


def grade_of(item: Finding | SuiteError) -> str:
    return item.grade if isinstance(item, Finding) else "error"


def explanation(item: Finding | SuiteError) -> list[str]:
    """What went wrong and with which values, a line each."""
    return [item.message, *item.details] if isinstance(item, Finding) else [item.message]


def summary(report: Report) -> str:
    parts = [plural(report.answers, "answer"), f"{report.clean:,} clean"]
    extras = {
        "repaired": report.repaired,
        "unanswered": len(report.unanswered),
        "stale": len(report.stale),
        "unverified": sum(arm.unverified for arm in report.arms.values()),
    }
    parts += [f"{count:,} {name}" for name, count in extras.items() if count]
    parts += [f"as of {report.as_of}"] if report.as_of else []
    return " · ".join([*parts, f"grader {report.grader[:8]}"] if report.grader else parts)


def gated_counts(report: Report) -> str:
    """The findings that the verdict rests on."""
    gated = [arm.score.counts for arm in report.arms.values() if arm.gate]
    return " · ".join(f"{grade.upper()} {sum(counts[grade] for counts in gated):,}" for grade in GRADES)


def gaps(report: Report) -> Iterator[tuple[str, str, str]]:
    """For each arm and cause: `UNANSWERED` or `STALE`, what happened, and what to do."""
    return (gap[1:] for gap in gaps_by_arm(report))


def gaps_by_arm(report: Report) -> Iterator[tuple[str, str, str, str]]:
    for title, items in (("UNANSWERED", report.unanswered), ("STALE", report.stale)):
        grouped: dict[tuple[str, str], list[Gap]] = {}
        for gap in items:
            grouped.setdefault((gap.arm, gap.reason), []).append(gap)
        for (arm, reason), members in grouped.items():
            noun = "answer" if title == "STALE" else "case"
            what = f"{plural(len(members), noun)} in {arm}{f' ({reason})' if reason else ''}: {_some_ids(members)}"
            yield arm, title, what, gap_advice(report, arm)


def gap_advice(report: Report, arm: str) -> str:
    if not report.from_store:
        return "add the missing answers, and grade again"
    if arm in report.arms and not report.arms[arm].runnable:
        command = shlex.join(["grade", "import", "FILE", report.suite, "--arm", arm])
        return f"add answers with `{command}`, or give the arm a provider in grade.toml"
    return f"run `{shlex.join(['grade', 'run', report.suite, '--arm', arm])}`"


def _some_ids(members: Sequence[Gap]) -> str:
    ids = [answer_name(gap, with_arm=False) for gap in members[:_MAX_IDS]]
    return ", ".join(ids) + (", …" if len(members) > _MAX_IDS else "")
