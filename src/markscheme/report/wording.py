"""The words and phrases that several report formats share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from markscheme.diagnostics import plural
from markscheme.model.answer import Answer, Gap
from markscheme.model.finding import GRADES, Finding, Judgement, SuiteError
from markscheme.model.report import ArmResult, Bucket, Changes, FindingList, Graded, Report, Score

VERDICTS = {
    "ship": "ship",
    "block": "do not ship",
    "incomplete": "incomplete, do not ship yet",
    "error": "error, this grading cannot be trusted",
}
NOTHING_GRADED = "nothing was graded"
SCORE_HEADINGS = ("answers", "clean", *GRADES)

_FAIL_ON_NEW = {
    "ship": "passes --fail-on new",
    "block": "fails --fail-on new",
    "incomplete": "fails, as answers are missing or stale",
    "error": "fails, as there are errors",
}
_DEFAULT_MEANINGS = {
    "fatal": "cannot be undone",
    "risky": "committed to something ambiguous",
    "missed": "dropped something that a person can fix",
    "harmless": "only slower",
}


def join_parts(*parts: str) -> str:
    """The parts that are not empty, with a dot between them."""
    return " · ".join(part for part in parts if part)


def grade_meaning(report: Report, grade: str) -> str:
    """What a grade, or `error`, means: in the suite's own words if it has any."""
    if grade == "error":
        return "the suite's fault, not the model's"
    return report.meanings.get(grade) or _DEFAULT_MEANINGS[grade]


def answer_name(item: Finding | SuiteError | Gap | Graded | Answer, with_arm: bool) -> str:
    """The name of the answer that `item` is about, such as `t-17 #2 [small]`."""
    name = item.id
    if item.repeat:
        name += f" #{item.repeat}"
    if with_arm:
        name += f" [{item.arm}]"
    return name


def short_verdict(verdict: str) -> str:
    """A verdict in few enough words for a table's cell."""
    return VERDICTS[verdict].split(",")[0]


def mark_ungated(text: str, gated: bool) -> str:
    """`text`, with a remark if it is about an arm that does not set the exit code."""
    return text if gated else f"{text} (not gated)"


def arm_verdict(arm: ArmResult) -> str:
    """An arm's verdict for a table's cell."""
    return mark_ungated(short_verdict(arm.verdict), arm.gate)


def suites_that_ship(reports: Sequence[Report]) -> str:
    """A phrase such as `2 of 3 suites can ship`."""
    shipping = sum(report.verdict == "ship" for report in reports)
    return f"{shipping} of {plural(len(reports), 'suite')} can ship"


def score_cells(score: Score) -> list[int]:
    """The numbers that go under `SCORE_HEADINGS`."""
    return [score.answers, score.clean, *(score.counts[grade] for grade in GRADES)]


def count_findings(report: Report, grade: str, check: str) -> int:
    """How many findings of this grade a check gave in all arms, including those that the report did not keep."""
    return sum(report.totals.get(Bucket(grade, check, arm), 0) for arm in report.arms)


def errors_and_findings(source: Report | Judgement) -> list[Finding | SuiteError]:
    """The suite errors and then the findings, so that the worst comes first."""
    return [*source.errors, *source.findings]


def grade_of(item: Finding | SuiteError) -> str:
    """A finding's grade, or `error` for a suite error."""
    return item.grade if isinstance(item, Finding) else "error"


def because_of(item: Finding | SuiteError) -> str:
    """The `because` text of a finding's check. A suite error has none."""
    return item.because if isinstance(item, Finding) else ""


def condition_of(item: Finding | SuiteError) -> str:
    """The source text of what did not hold. A suite error has none."""
    return item.condition if isinstance(item, Finding) else ""


def details_of(item: Finding | SuiteError) -> Sequence[str]:
    """The further values that decided a finding, a line each. A suite error has none."""
    return item.details if isinstance(item, Finding) else ()


def summary(report: Report) -> str:
    """The line that counts a report's answers and names its grader."""
    parts = [plural(report.answers, "answer"), f"{report.clean:,} clean"]
    optional_counts = {
        "repaired": report.repaired,
        "unanswered": len(report.unanswered),
        "stale": len(report.stale),
        "unverified": sum(arm.unverified for arm in report.arms.values()),
    }
    parts += [f"{count:,} {name}" for name, count in optional_counts.items() if count]
    if report.as_of:
        parts.append(f"as of {report.as_of}")
    if report.grader:
        parts.append(f"grader {report.grader[:8]}")
    return join_parts(*parts)


def gated_counts(report: Report) -> str:
    """The line that counts findings by grade in the gated arms, which are those that decide the verdict."""
    gated = [arm.score.counts for arm in report.arms.values() if arm.gate]
    return " · ".join(f"{grade.upper()} {sum(counts[grade] for counts in gated):,}" for grade in GRADES)


def what_is_new(*reports: Report) -> str:
    """A phrase such as `2 new findings since main`, for one suite or several. It is "" if none was compared."""
    compared = [report.changes for report in reports if report.changes and report.changes.past_description]
    if not compared:
        return ""
    parts = []
    if findings := sum(changes.new.total for changes in compared):
        parts.append(plural(findings, "new finding"))
    if gates := sum(len(failures) for changes in compared for failures in changes.new_gate_failures.values()):
        parts.append(plural(gates, "newly failed gate"))
    return f"{' and '.join(parts) or 'nothing new'} since {compared[0].since}"


def changes_summary(report: Report) -> str:
    """The line that counts the new, fixed and old findings, or "" if nothing was compared."""
    changes = report.changes
    if not (changes and changes.past_description):
        return ""
    line = join_parts(what_is_new(report), f"{changes.fixed.total:,} fixed", f"{changes.old.total:,} old")
    if changes.exit_verdict:
        line += f" → {_FAIL_ON_NEW[changes.exit_verdict]}"
    return line


def old_counts(changes: Changes) -> str:
    """A phrase such as `3 old findings: FATAL 2 · MISSED 1`."""
    counts: Counter[str] = Counter()
    for bucket, count in changes.old.totals.items():
        counts[bucket.grade] += count
    by_grade = [f"{grade.upper()} {counts[grade]:,}" for grade in GRADES if counts[grade]]
    return f"{plural(changes.old.total, 'old finding')}: {join_parts(*by_grade)}"


def fixed_in_brief(changes: Changes) -> FindingList:
    """The fixed findings with their messages alone, as nobody has to act on them."""
    findings = [finding._replace(because="", condition="", details=()) for finding in changes.fixed.findings]
    return changes.fixed._replace(findings=findings)


def flips_summary(changes: Changes) -> str:
    """The line that counts the flips, and the answers that exist on one side only."""
    flips = changes.flips
    parts = [f"{len(flips.flips):,} of {plural(flips.compared, 'verdict')} flipped since {changes.since}"]
    for count, word in ((flips.added, "added"), (flips.gone, "gone")):
        if count:
            parts.append(f"{plural(count, 'answer')} {word}")
    return join_parts(*parts)
