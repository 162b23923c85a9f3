"""The loop that every answer passes through."""

from __future__ import annotations

from collections import Counter
from itertools import count, islice, repeat
from typing import Any

import orjson

from markscheme.engine.check.analysis import ROOTS
from markscheme.engine.runtime.context import UNSET, EvalContext, parse_ahead
from markscheme.engine.runtime.events import ERROR, RawFinding, raw_findings
from markscheme.extraction.strict import dumps, loads
from markscheme.grading.holdout import concealed
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import SAMPLE_SIZE, Tally
from markscheme.model.answer import Answer
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Graded
from markscheme.store.join import Columns
from markscheme.suite.cases import is_marked, name_of
from markscheme.suite.loaded import LoadedSuite


def _group_name(group: Any) -> str:
    return group if type(group) is str else "" if group is None else name_of(group) or dumps(group)


class BatchGrader:
    def __init__(self, suite: LoadedSuite, options: GradingOptions, sampling: bool = True) -> None:
        self.program = suite.program
        self.options = options
        self.sampling = sampling
        self.has_cases = suite.cases is not None
        self.tally = Tally(self.program.unapplied(), options.keep)
        self.reads_output = ROOTS["output"] in self.program.analysis.bindings.values()

    def mark(self, answers: Columns, small_integers: bool = False) -> None:
        """`small_integers` says that plain orjson reads these answers exactly."""
        self._count(answers)
        rows, run, applied = answers.rows, self.program.run, self.tally.applied
        parse = orjson.loads if small_integers else loads
        values = parse_ahead(rows) if small_integers and self.reads_output else [UNSET] * len(rows)
        all_special = self.options.keep_answers
        may_be_cut = any(finish != "stop" for finish in filter(None, map(dict.get, rows, repeat("finish"))))
        subject = EvalContext({}, {}, parse)  # reused, since making one costs as much as a check
        for at, subject.row, subject.case, subject.value in zip(count(), rows, answers.cases, values):
            subject.parts = None
            run(subject, applied)
            if subject.events or subject.reading or all_special or (may_be_cut and subject.row.get("finish")):
                self._record_findings(
                    Answer(answers.ids[at], answers.arms[at], answers.repeats[at], rows[at], subject.case), subject
                )
                subject.events = subject.reading = None

    def _count(self, answers: Columns) -> None:
        tally, arms = self.tally, answers.arms
        if self.sampling and len(tally.sample) < SAMPLE_SIZE:
            tally.sample += islice(answers.answers(), SAMPLE_SIZE - len(tally.sample))
        groups = list(map(dict.get, answers.cases, repeat("group")))
        if arms and arms.count(arms[0]) == groups.count(None) == len(arms):
            tally.cell(arms[0], "")["answers"] += len(arms)
        else:
            for (arm, group), size in Counter(zip(arms, map(_group_name, groups), strict=True)).items():
                tally.cell(arm, group)["answers"] += size
        if self.has_cases:
            for id, arm in zip(answers.ids, arms, strict=True):
                tally.answered[arm].add(id)

    def _record_findings(self, answer: Answer, subject: EvalContext) -> None:
        tally, arm = self.tally, answer[1]
        cell = tally.cell(arm, _group_name(subject.case.get("group")))
        if subject.reading and subject.reading.repaired:
            cell["repaired"] += 1
        marks = raw_findings(subject, self.program.criteria.fixed_grades)
        buckets = []
        wanted = self.options.keep_answers
        for grade, check, events in marks:
            buckets.append((grade, check, arm))
            wanted = wanted or tally.has_room(buckets[-1])
            for event in events:
                tally.applied[event.check.number] = True
        if wanted:
            buckets = self._explain(answer, marks)
        if buckets:
            cell["flawed"] += 1
        for bucket in buckets:
            cell[bucket[0]] += 1
            tally.totals[bucket] = tally.totals.get(bucket, 0) + 1

    def _explain(self, answer: Answer, marks: list[RawFinding]) -> list[tuple[str, str, str]]:
        _, arm, _, row, case = answer
        graded = Graded(*answer, self.program.judge(row, case, marks).about(*answer[:3]))
        if is_marked(case, "holdout") and not self.options.reveal:
            graded = concealed(graded)
        if self.options.keep_answers:
            self.tally.graded.append(graded)
        items: list[Finding | SuiteError] = [*graded.judgement.findings, *graded.judgement.errors]
        buckets = [(item.grade if isinstance(item, Finding) else ERROR, item.check, arm) for item in items]
        for bucket, item in zip(buckets, items, strict=True):
            if self.tally.has_room(bucket):
                self.tally.kept.setdefault(bucket, []).append(item)
        return buckets
