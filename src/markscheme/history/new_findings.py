"""Find the findings that are new or fixed, by grading the answers of then with today's rules and key."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from markscheme.engine.runtime.events import ERROR, RawFinding
from markscheme.grading.holdout import conceal_finding
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import Tally
from markscheme.grading.verdict import sort_buckets
from markscheme.history.pairing import is_same, separate_case, with_todays_key
from markscheme.model.answer import Answer
from markscheme.model.finding import RANK, Finding
from markscheme.model.report import Bucket, FindingList, Report
from markscheme.suite.cases import has_flag
from markscheme.suite.loaded import LoadedSuite

_INDEX = re.compile(r"\[\d+\]")

# The ways in which a finding can be like another of its check, closest first.
_LIKENESSES: Sequence[Callable[[Finding], object]] = (
    lambda finding: (finding.repeat, finding.message, finding.details),
    lambda finding: _INDEX.sub("[]", "\n".join((finding.message, *finding.details))),
    lambda finding: (finding.repeat, finding.paths),
    lambda finding: finding.repeat,
)


class _Result(NamedTuple):
    """An answer, and what today's rules find in it."""

    answer: Answer
    findings: Sequence[RawFinding]


def find_new_and_fixed(
    suite: LoadedSuite, options: GradingOptions, report: Report, today: Tally, then: Sequence[Answer]
) -> tuple[FindingList, FindingList]:
    """Return the new findings and the fixed ones. All the repeats of a case and arm are compared as one."""
    new, fixed = _Collector(suite, options), _Collector(suite, options)
    answers_then = _by_case_and_arm(then)
    with_gaps = {(gap.id, gap.arm) for gap in (*report.unanswered, *report.stale)}
    for case_and_arm, answers in _by_case_and_arm(today.answers).items():
        old_answers = answers_then.get(case_and_arm, [])
        if _have_same_rows(old_answers, answers):
            continue
        case = separate_case(answers[0])
        with_key = [with_todays_key(old, case) for old in old_answers]
        old_findings = [suite.program.raw_findings(old.row, old.case) for old in with_key]
        findings = list(map(today.findings_of, answers))
        if not (any(old_findings) or any(findings)):
            continue
        before, now = list(map(_Result, with_key, old_findings)), list(map(_Result, answers, findings))
        is_held_out = has_flag(answers[0].case, "holdout")
        new.add(_find_worse(now, before), now, before, is_held_out)

        # Losing an answer fixes nothing, and neither does an answer that a check can no longer judge.
        repeats = {answer.repeat for answer in answers}
        before = [result for result in before if result.answer.repeat in repeats]
        if case_and_arm in with_gaps or len(before) > len(now):
            continue
        stopped = set(_stopped_checks(now))
        counts = {bucket: count for bucket, count in _find_worse(before, now).items() if bucket.check not in stopped}
        fixed.add(counts, before, now, is_held_out or any(has_flag(old.case, "holdout") for old in old_answers))
    return new.finish(), fixed.finish()


def _by_case_and_arm(answers: Iterable[Answer]) -> dict[tuple[str, str], list[Answer]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.id, answer.arm].append(answer)
    return groups


def _have_same_rows(one: Sequence[Answer], other: Sequence[Answer]) -> bool:
    return is_same([answer.row for answer in one], [answer.row for answer in other])


def _stopped_checks(results: Iterable[_Result]) -> Iterator[str]:
    """Yield the checks that met a suite error, or that an unreadable or cut answer blocked."""
    for result in results:
        for finding in result.findings:
            for event in finding.events:
                if finding.grade == ERROR or finding.check != event.check.name:
                    yield event.check.name


def _count(results: Iterable[_Result]) -> Counter[Bucket]:
    return Counter(
        Bucket(finding.grade, finding.check, result.answer.arm)
        for result in results
        for finding in result.findings
        if finding.grade != ERROR
    )


def _find_worse(ours: Sequence[_Result], theirs: Sequence[_Result]) -> Mapping[Bucket, int]:
    """Count the findings of `ours` that are additional to those of `theirs`, or graver, check by check."""
    our_counts, their_counts = _count(ours), _count(theirs)
    # Findings of equal grade cancel out. The rest are paired within each check, worst with worst.
    their_ranks = defaultdict(list)
    for bucket in sorted((their_counts - our_counts).elements(), key=_rank, reverse=True):
        their_ranks[bucket.check].append(_rank(bucket))
    worse: Counter[Bucket] = Counter()
    for bucket in sorted((our_counts - their_counts).elements(), key=_rank):
        ranks = their_ranks[bucket.check]
        if not ranks or _rank(bucket) < ranks.pop():
            worse[bucket] += 1
    return worse


def _rank(bucket: Bucket) -> int:
    return RANK[bucket.grade]


class _Collector:
    """Counts findings, and explains those that the report has room for."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions) -> None:
        self.suite = suite
        self.options = options
        self.totals: Counter[Bucket] = Counter()
        self.kept: defaultdict[Bucket, list[Finding]] = defaultdict(list)

    def add(
        self, counts: Mapping[Bucket, int], ours: Sequence[_Result], theirs: Sequence[_Result], is_held_out: bool
    ) -> None:
        """Add as many of our findings as `counts` says, choosing those that are least like any of theirs."""
        keep = self.options.keep
        self.totals.update(counts)
        with_room = [bucket for bucket in counts if keep is None or len(self.kept[bucket]) < keep]
        if not with_room:
            return
        our_findings, their_findings = self._explain(ours), self._explain(theirs)
        for bucket in with_room:
            candidates = [each for each in our_findings if (each.grade, each.check) == (bucket.grade, bucket.check)]
            others = [each for each in their_findings if each.check == bucket.check]
            chosen = _least_alike(candidates, others, counts[bucket])
            if is_held_out and not self.options.reveal:
                chosen = list(map(conceal_finding, chosen))
            self.kept[bucket] += chosen

    def finish(self) -> FindingList:
        """Return what was collected, in a report's order."""
        buckets = sort_buckets(self.suite, self.totals)
        findings = [finding for bucket in buckets for finding in self.kept[bucket][: self.options.keep]]
        return FindingList(findings, {bucket: self.totals[bucket] for bucket in buckets})

    def _explain(self, results: Iterable[_Result]) -> list[Finding]:
        findings = []
        for answer, raw in results:
            if raw:
                findings += self.suite.program.judge(answer.row, answer.case, list(raw)).about(*answer.key).findings
        return findings


def _least_alike(candidates: list[Finding], others: list[Finding], count: int) -> list[Finding]:
    """Return `count` of the candidates, having set aside those that are most like one of the others."""
    for likeness in _LIKENESSES:
        spare = len(candidates) - count
        unpaired = defaultdict(list)
        for other in others:
            unpaired[likeness(other)].append(other)
        left = []
        for candidate in candidates:
            if spare > 0 and unpaired[likeness(candidate)]:
                unpaired[likeness(candidate)].pop()
                spare -= 1
            else:
                left.append(candidate)
        candidates, others = left, [other for group in unpaired.values() for other in group]
    return candidates[-count:]
