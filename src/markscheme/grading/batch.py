"""Grade batches of answers into a tally. This is the hot loop that every answer passes through."""

from __future__ import annotations

from collections import Counter
from itertools import islice, repeat
from typing import Any

import orjson

from markscheme.engine.check.analysis import ROOTS
from markscheme.engine.runtime.context import UNSET, EvalContext, parse_ahead
from markscheme.engine.runtime.events import ERROR, RawFinding, collect_findings
from markscheme.grading.holdout import conceal_answer
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import SAMPLE_SIZE, Tally
from markscheme.model.answer import Answer
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.json_text import dumps, loads
from markscheme.model.report import Bucket, Graded
from markscheme.store.join import Columns
from markscheme.suite.cases import has_flag, name_as_text
from markscheme.suite.loaded import LoadedSuite


def _group_name(group: Any) -> str:
    """A case's `group` as text, which is empty when it has none."""
    if type(group) is str:
        return group
    if group is None:
        return ""
    return name_as_text(group) or dumps(group)


class BatchGrader:
    """Grades batches of answers, and adds them up in `tally`."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, sampling: bool = True) -> None:
        self.program = suite.program
        self.options = options
        self.sampling = sampling
        self.has_cases = suite.cases is not None
        self.tally = Tally(self.program.new_applied_flags(), options.keep)
        self.reads_output = ROOTS["output"] in self.program.analysis.bindings.values()

    def grade(self, answers: Columns, small_integers: bool = False) -> None:
        """Run every check on every answer, and add the results to the tally.

        `small_integers` says that no answer holds an integer too long for orjson, the faster parser.
        """
        self._count(answers)
        rows = answers.rows
        context = EvalContext({}, {}, orjson.loads if small_integers else loads)
        values = [UNSET] * len(rows)
        if small_integers and self.reads_output:
            values = parse_ahead(rows)
        finishes = filter(None, map(dict.get, rows, repeat("finish")))
        may_be_cut = any(finish != "stop" for finish in finishes)

        # The hot loop. Making an object costs about as much as running a check, so the answers stay in columns,
        # one context serves them all, and an `Answer` is made only when there is something to record.
        run_checks, applied, keep_answers = self.program.run, self.tally.applied, self.options.keep_answers
        for index, row, case, value in zip(range(len(rows)), rows, answers.cases, values, strict=True):
            context.row = row
            context.case = case
            context.value = value
            context.parts = None
            run_checks(context, applied)
            if context.events or context.reading or keep_answers or (may_be_cut and row.get("finish")):
                answer = Answer(answers.ids[index], answers.arms[index], answers.repeats[index], row, case)
                self._record_findings(answer, context)
                context.events = context.reading = None

    def _count(self, answers: Columns) -> None:
        """Count the answers by arm and group, and note which cases they answer."""
        tally, arms = self.tally, answers.arms
        if self.sampling and len(tally.sample) < SAMPLE_SIZE:
            tally.sample += islice(answers.answers(), SAMPLE_SIZE - len(tally.sample))
        if self.options.keep_results:
            tally.answers += answers.answers()
        groups = list(map(dict.get, answers.cases, repeat("group")))
        is_one_cell = bool(arms) and arms.count(arms[0]) == groups.count(None) == len(arms)
        if is_one_cell:  # the usual case, which needs no Python code for each answer
            tally.cell(arms[0], "")["answers"] += len(arms)
        else:
            for (arm, group), size in Counter(zip(arms, map(_group_name, groups), strict=True)).items():
                tally.cell(arm, group)["answers"] += size
        if self.has_cases:
            for id, arm in zip(answers.ids, arms, strict=True):
                tally.answered[arm].add(id)

    def _record_findings(self, answer: Answer, context: EvalContext) -> None:
        """Count an answer's findings. Explaining is slow, so it is done only for those that will be kept."""
        tally = self.tally
        cell = tally.cell(answer.arm, _group_name(answer.case.get("group")))
        if context.reading and context.reading.repaired:
            cell["repaired"] += 1
        findings = collect_findings(context, self.program.criteria.fixed_grades)
        if findings and self.options.keep_results:
            tally.raw_findings[id(answer.row)] = findings
        buckets = []
        should_explain = self.options.keep_answers
        for grade, check, events in findings:
            bucket = Bucket(grade, check, answer.arm)
            buckets.append(bucket)
            should_explain = should_explain or tally.has_room(bucket)
            for event in events:
                tally.applied[event.check.number] = True
        if should_explain:
            buckets = self._explain(answer, findings)
        if buckets:
            cell["flawed"] += 1
        for bucket in buckets:
            cell[bucket.grade] += 1
            tally.totals[bucket] = tally.totals.get(bucket, 0) + 1

    def _explain(self, answer: Answer, findings: list[RawFinding]) -> list[Bucket]:
        """Explain an answer's findings, keep those that there is room for, and return the bucket of each."""
        judgement = self.program.judge(answer.row, answer.case, findings).about(*answer.key)
        graded = Graded(*answer, judgement)
        if has_flag(answer.case, "holdout") and not self.options.reveal:
            graded = conceal_answer(graded)
        if self.options.keep_answers:
            self.tally.graded.append(graded)
        items: list[Finding | SuiteError] = [*graded.judgement.findings, *graded.judgement.errors]
        buckets = []
        for item in items:
            bucket = Bucket(item.grade if isinstance(item, Finding) else ERROR, item.check, answer.arm)
            buckets.append(bucket)
            if self.tally.has_room(bucket):
                self.tally.kept.setdefault(bucket, []).append(item)
        return buckets
