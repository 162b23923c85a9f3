"""The words and phrases that several report formats share."""

from __future__ import annotations

from collections.abc import Sequence

from markscheme.diagnostics import plural
from markscheme.model.answer import Gap
from markscheme.model.finding import GRADES, Finding, Judgement, SuiteError
from markscheme.model.report import ArmResult, Bucket, Graded, Report, Score

VERDICTS = {
    "ship": "ship",
    "block": "do not ship",
    "incomplete": "incomplete, do not ship yet",
    "error": "error, this grading cannot be trusted",
}
NOTHING_GRADED = "nothing was graded"
SCORE_HEADINGS = ("answers", "clean", *GRADES)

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


def answer_name(item: Finding | SuiteError | Gap | Graded, with_arm: bool) -> str:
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
