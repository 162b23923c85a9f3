"""Grade batches of answers into a tally. This is the hot loop that every answer passes through."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice, repeat
from typing import Any

import orjson

from markscheme.engine.check.analysis import ROOTS
from markscheme.engine.criteria import Measure
from markscheme.engine.runtime.context import TOO_SHORT_TO_NEST, UNSET, EvalContext
from markscheme.engine.runtime.events import ERROR, RawFinding, collect_findings
from markscheme.engine.runtime.measuring import Samples, new_samples
from markscheme.grading.holdout import conceal_answer
from markscheme.grading.options import GradingOptions
from markscheme.grading.rates import Outcome
from markscheme.grading.tally import SAMPLE_SIZE, Tally
from markscheme.model.answer import Answer
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.json_text import loads
from markscheme.model.report import Bucket, Graded
from markscheme.store.join import Columns
from markscheme.suite.cases import group_name, has_flag
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite


class BatchGrader:
    """Grades batches of answers, and adds them up in `tally`."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, sampling: bool = True) -> None:
        self.program = suite.program
        self.options = options
        self.sampling = sampling
        self.has_cases = suite.cases is not None
        self.tally = Tally(len(self.program.criteria.checks), options)
        self.reads_output = ROOTS["output"] in self.program.analysis.bindings.values()

    def grade(self, answers: Columns, small_integers: bool = False) -> None:
        """Run every check on every answer, and add the results to the tally.

        `small_integers` says that no answer holds an integer too long for orjson, the faster parser.
        """
        rows = answers.rows
        if not rows:
            return
        self._note_answers(answers)
        parse: Callable[[str], Any] = orjson.loads if small_integers else loads
        context = EvalContext({}, {}, parse)
        finishes = filter(None, map(dict.get, rows, repeat("finish")))
        may_be_cut = answers.may_have_finishes and any(finish != "stop" for finish in finishes)

        # The hot loop. Making an object costs about as much as running a check, so the answers stay in columns,
        # one context serves them all, and an `Answer` is made only when there is something to record.
        run_checks, keep_answers = self.program.run, self.options.keep_answers
        max_length = TOO_SHORT_TO_NEST if self.reads_output else 0
        has_measures = self.program.run_measures is not None
        outcomes: list[Outcome] = []
        values = []
        for row, case in zip(rows, answers.cases, strict=True):
            # A short JSON object is parsed here, which saves a call. The context reads every other answer.
            try:
                raw = row["output"]
                value = parse(raw) if len(raw) < max_length else UNSET
            except (KeyError, TypeError, ValueError):
                value = UNSET
            context.row = row
            context.case = case
            context.value = value if type(value) is dict else UNSET
            context.parts = None
            outcome = run_checks(context)
            if context.events or context.reading or keep_answers or (may_be_cut and row.get("finish")):
                index = len(outcomes)
                answer = Answer(answers.ids[index], answers.arms[index], answers.repeats[index], row, case)
                outcome = self._record_findings(answer, context, outcome)
                context.events = context.reading = None
            outcomes.append(outcome)
            if has_measures:
                values.append(context.value)  # so that they need not read it again
        if has_measures:
            self._measure(answers, context, values, outcomes)
        self._count(answers, outcomes)

    def _note_answers(self, answers: Columns) -> None:
        """Keep the answers that are needed later, and note which cases they answer."""
        tally, arms = self.tally, answers.arms
        if self.sampling and len(tally.sample) < SAMPLE_SIZE:
            tally.sample += islice(answers.answers(), SAMPLE_SIZE - len(tally.sample))
        if self.options.keep_results:
            tally.answers += answers.answers()
        if self.has_cases:
            for id, arm in zip(answers.ids, arms, strict=True):
                tally.answered[arm].add(id)

    def _count(self, answers: Columns, outcomes: list[Outcome]) -> None:
        """Count the answers and their outcomes, by arm and group."""
        tally, arms = self.tally, answers.arms
        groups = [None] * len(arms)
        if answers.may_have_groups:
            groups = list(map(dict.get, answers.cases, repeat("group")))
        is_one_cell = arms.count(arms[0]) == groups.count(None) == len(arms)
        if is_one_cell:  # the usual case, which needs no Python code for each answer
            sizes = {(arms[0], "", outcome): size for outcome, size in Counter(outcomes).items()}
        else:
            sizes = Counter(zip(arms, map(group_name, groups), outcomes, strict=True))
        for (arm, group, outcome), size in sizes.items():
            cell = tally.cell(arm, group)
            cell["answers"] += size
            if outcome & tally.rates.flawed_bit:
                cell["flawed"] += size
            tally.rates.count(arm, group, outcome, size)
        tally.rates.note_cases(answers, outcomes)

    def _record_findings(self, answer: Answer, context: EvalContext, outcome: Outcome) -> Outcome:
        """Count an answer's findings, and return its outcome with them in it.

        Explaining is slow, so it is done only for the findings that will be kept.
        """
        tally = self.tally
        cell = tally.cell(answer.arm, group_name(answer.case.get("group")))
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
                outcome |= tally.rates.failure_bits[event.check.number]
        if should_explain:
            buckets = self._explain(answer, findings)
        for bucket in buckets:
            outcome |= tally.rates.flawed_bit
            cell[bucket.grade] += 1
            tally.totals[bucket] = tally.totals.get(bucket, 0) + 1
        for grade, _, events in findings:
            if grade == ERROR:  # a suite error is not the model's failure, so it is left out of the check's rate
                outcome &= ~tally.rates.failure_bits[events[0].check.number]
        return outcome

    def _measure(self, answers: Columns, context: EvalContext, values: list[Any], outcomes: list[Outcome]) -> None:
        """Run the measures on answers that have just been graded. A suite error makes an answer flawed."""
        measures, run_measures = self.program.criteria.measures, self.program.run_measures
        assert run_measures
        held_out = [False] * len(outcomes)
        if not self.options.reveal and any(map(dict.get, answers.cases, repeat("holdout"))):
            held_out = [has_flag(case, "holdout") for case in answers.cases]
        samples: defaultdict[tuple[str, bool], Samples] = defaultdict(lambda: new_samples(measures))
        destinations: Iterator[Samples] = map(samples.__getitem__, zip(answers.arms, held_out, strict=True))
        if answers.arms.count(answers.arms[0]) == held_out.count(False) == len(outcomes):  # the usual case
            destinations = repeat(samples[answers.arms[0], False])
        for index, row, case, value, its_samples in zip(count(), answers.rows, answers.cases, values, destinations):
            context.row = row
            context.case = case
            context.value = value
            context.parts = context.reading = None
            run_measures(context, its_samples)
            if context.events:
                answer = Answer(answers.ids[index], answers.arms[index], answers.repeats[index], row, case)
                for error in context.events:
                    self._record_measure_error(answer, error.measure, index - len(outcomes), held_out[index])
                outcomes[index] |= self.tally.rates.flawed_bit
                context.events = None
        for (arm, is_held_out), taken in samples.items():
            for measure, splits in zip(measures, taken, strict=True):
                self.tally.measures[arm, measure.name].add(measure.node.summary.kind, splits, is_held_out)
        if self.options.keep_answers:
            graded = self.tally.graded
            for position in range(-len(outcomes), 0):
                if not (answer_kept := graded[position]).held_out:
                    measured = self.program.measured(answer_kept.row, answer_kept.case)
                    graded[position] = answer_kept._replace(measured=measured)

    def _record_measure_error(self, answer: Answer, measure: Measure, position: int, held_out: bool) -> None:
        """Count a measure's suite error. `position` is the answer's place among those kept, from the end."""
        tally = self.tally
        bucket = Bucket(ERROR, measure.name, answer.arm)
        tally.cell(answer.arm, group_name(answer.case.get("group")))[ERROR] += 1
        tally.totals[bucket] = tally.totals.get(bucket, 0) + 1
        if not (tally.has_room(bucket) or self.options.keep_answers):
            return
        error = self.program.explain_measure_error(answer.row, answer.case, measure)
        error = error._replace(id=answer.id, arm=answer.arm, repeat=answer.repeat)
        if held_out:
            error = error._replace(message=HIDDEN)
        if tally.has_room(bucket):
            tally.kept.setdefault(bucket, []).append(error)
        if self.options.keep_answers:
            tally.graded[position].judgement.errors.append(error)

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
