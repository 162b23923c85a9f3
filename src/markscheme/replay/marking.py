"""The loop that every answer passes through."""

from __future__ import annotations

from collections.abc import Iterable

import orjson

from markscheme.engine.events import ERROR, Mark, marks_of
from markscheme.engine.findings import Finding, SuiteError
from markscheme.engine.subject import UNSET, Subject
from markscheme.reading.strict import dumps, loads
from markscheme.records.answers import Answer
from markscheme.replay.holdout import concealed
from markscheme.replay.options import Options
from markscheme.replay.tally import SAMPLE_SIZE, Graded, Tally
from markscheme.suite.cases import is_marked, name_of
from markscheme.suite.loaded import LoadedSuite


class Marker:
    def __init__(self, suite: LoadedSuite, options: Options, sampling: bool = True) -> None:
        self.sampling = sampling
        self.program = suite.program
        self.options = options
        self.has_cases = suite.cases is not None
        self.tally = Tally(self.program.unapplied(), options.keep)

    def mark(self, answers: Iterable[Answer], small_integers: bool = False) -> None:
        run, tally, has_cases, keep_answers = self.program.run, self.tally, self.has_cases, self.options.keep_answers
        applied = tally.applied
        if self.sampling and len(tally.sample) < SAMPLE_SIZE:
            answers = list(answers)
            tally.sample += answers[: SAMPLE_SIZE - len(tally.sample)]
        parse = orjson.loads if small_integers else loads
        last_arm, last_group = None, None
        cell: dict[str, int] = {}
        answered: set[str] = set()
        subject = Subject({}, {}, parse)  # reused, since making one costs as much as a check
        for answer in answers:
            id, arm, _, row, case = answer
            group = case.get("group")
            if arm != last_arm or (group is not last_group and (group != last_group or type(group) is not str)):
                last_arm, last_group = arm, group
                cell = tally.cell(arm, "" if group is None else name_of(group) or dumps(group))
                answered = tally.answered.setdefault(arm, set())
            cell["answers"] += 1
            if has_cases:
                answered.add(id)
            subject.row = row
            subject.case = case
            subject.value = UNSET
            subject.parts = None
            run(subject, applied)
            if subject.events or subject.reading or keep_answers or ("finish" in row and row["finish"] != "stop"):
                self._look_closer(answer, subject, cell)
                subject = Subject(row, case, parse)

    def _look_closer(self, answer: Answer, subject: Subject, cell: dict[str, int]) -> None:
        tally, arm = self.tally, answer[1]
        if subject.reading and subject.reading.repaired:
            cell["repaired"] += 1
        marks = marks_of(subject, self.program.criteria.fixed_grades)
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

    def _explain(self, answer: Answer, marks: list[Mark]) -> list[tuple[str, str, str]]:
        id, arm, repeat, row, case = answer
        graded = Graded(*answer, self.program.judge(row, case, marks).about(id, arm, repeat))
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
