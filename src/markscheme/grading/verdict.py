"""Turn a finished tally into a report. This is the only place that decides a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural
from markscheme.grading.holdout import cases_of_gaps, conceal_gaps, concealed_faults
from markscheme.grading.options import GradingOptions
from markscheme.grading.rates import Cases
from markscheme.grading.tally import COUNTED, Tally
from markscheme.limits import MAX_MEASURE_ROWS
from markscheme.lint.absent_paths import find_absent_paths
from markscheme.lint.misleading import find_reasoning_sought_in_text
from markscheme.lint.statements import find_idle_checks, find_unfinished_checks
from markscheme.lint.type_mismatches import find_type_mismatches
from markscheme.lint.unmarked_reasoning import find_unmarked_reasoning
from markscheme.model.answer import AnswerKey, Gap, Row
from markscheme.model.finding import GRADES, RANK, Finding, SuiteError
from markscheme.model.measures import OTHER
from markscheme.model.rates import Rate
from markscheme.model.report import ArmResult, Bucket, Changes, Report, Score, worst_verdict
from markscheme.store.reader import Note
from markscheme.store.sources import unread_answer_files
from markscheme.store.starter import STARTER_ID, is_starter
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite


class NoAnswers(Diagnostic):
    """The error that there is nothing to grade. It is left out when a run has already said why."""

    __slots__ = ()


class RunSummary(NamedTuple):
    """What a run that has just ended adds to the report of its answers."""

    failures: Mapping[AnswerKey, str] = {}
    """Why each failed call gave no answer."""
    warnings: Sequence[Diagnostic] = ()
    notes: Sequence[str] = ()
    stopped: bool = False
    """Whether the run ended before it had made every call."""
    cut_short: bool = False
    """Whether that makes the verdict `incomplete` at best."""
    error: Diagnostic | None = None
    """What stopped it, if that makes the verdict `error`."""


def build_report(
    suite: LoadedSuite,
    options: GradingOptions,
    tally: Tally,
    *,
    run: RunSummary = RunSummary(),  # noqa: B008
    case_errors: Sequence[Diagnostic] = (),
) -> Report:
    """The report of a finished tally, with its final verdict."""
    from_store = tally.from_store
    names = _arm_names(suite, options, tally, from_store)
    unanswered = _find_unanswered(suite, options, tally, names)
    if not options.reveal:
        unanswered = conceal_gaps(suite, unanswered)
    unanswered = [gap._replace(reason=run.failures.get(gap.key, gap.reason)) for gap in unanswered]
    unanswered_cases = {}
    if options.keep_answers:
        unanswered_cases = cases_of_gaps(suite, unanswered, tally.read_diagnostics.failed_rows, options.reveal)
    stale = tally.read_diagnostics.stale
    arms_with_gaps = {gap.arm for gap in (*unanswered, *stale)}

    faults = _read_errors(suite, options, tally, from_store)
    cases = tally.rates.cases_by_arm()
    arms = {}
    for name in names:
        is_gated = _is_gated(suite, options, name, from_store)
        arm = _judge_arm(suite, tally, name, is_gated, name in arms_with_gaps, faults)
        arms[name] = _add_figures(arm, suite, tally, name, cases.get(name))
    if not faults:
        faults = _nothing_to_judge(suite, options, tally, arms)

    buckets = sort_buckets(suite, tally.totals)
    kept = [item for bucket in buckets for item in tally.kept.get(bucket, ())]
    errors = [item for item in kept if isinstance(item, SuiteError)]
    verdict, faults = _decide_verdict(arms, [*case_errors, *faults], bool(errors), run)
    total = _score(tally.cells.values())
    return Report(
        suite.label,
        verdict,
        suite.grader,
        total.answers,
        total.clean,
        total.repaired,
        total.counts,
        findings=[item for item in kept if isinstance(item, Finding)],
        errors=errors,
        faults=faults,
        warnings=[*run.warnings, *_collect_warnings(suite, options, tally, total, arms)],
        unanswered=unanswered,
        unanswered_cases=unanswered_cases,
        stale=stale,
        arms=arms,
        totals={bucket: tally.totals[bucket] for bucket in buckets},
        meanings=suite.program.criteria.meanings,
        notes=[*_collect_notes(suite, tally, from_store), *run.notes],
        as_of=suite.spec.as_of,
        from_store=from_store,
        graded=tally.graded,
    )


def _decide_verdict(
    arms: Mapping[str, ArmResult], faults: list[Diagnostic], has_suite_errors: bool, run: RunSummary
) -> tuple[str, list[Diagnostic]]:
    """The report's verdict, and the errors to show with it."""
    is_error = bool(faults)
    if run.stopped or any(arm in arms and arms[arm].gate for _, arm, _ in run.failures):
        # The run has already said why it has no answers.
        faults = [each for each in faults if not isinstance(each, NoAnswers)]
        is_error = is_error and (bool(faults) or has_suite_errors)
    if run.error:
        return "error", [run.error, *faults]
    if is_error:
        return "error", faults
    verdicts = [arm.verdict for arm in arms.values() if arm.gate]
    if run.cut_short or not verdicts:
        verdicts.append("incomplete")
    return worst_verdict(verdicts), faults


def _judge_arm(
    suite: LoadedSuite, tally: Tally, name: str, is_gated: bool, has_gaps: bool, faults: list[Diagnostic]
) -> ArmResult:
    """One arm's verdict and counts. If a `ship when` cannot be evaluated, its error is added to `faults`."""
    cells = {group: cell for (arm, group), cell in tally.cells.items() if arm == name}
    score = _score(cells.values())
    numbers = {check.name: check.number for check in suite.program.checks}

    def find_rate(check: str, group: str | None) -> Rate:
        return tally.rates.counts(numbers[check], name, group)

    failures = []
    has_error = bool(score.errors)
    if score.answers:
        try:
            counts = {**score.counts, "clean": score.clean, "answers": score.answers}
            failures = suite.program.failed_gates(counts, cells, find_rate)
        except MarkschemeError as error:
            has_error = True
            faults += (each for each in error.diagnostics if each not in faults)

    if has_error:
        verdict = "error"
    elif score.counts["fatal"] or failures:
        verdict = "block"
    elif has_gaps or not score.answers:
        verdict = "incomplete"
    else:
        verdict = "ship"

    groups = {}
    if any(cells):  # cases with no group are under ""
        groups = {group: _score([cells[group]]) for group in sorted(cells)}
    unverified = tally.read_diagnostics.unverified.get(name, 0)
    return ArmResult(verdict, is_gated, score, groups, failures, unverified, suite.can_run(name))


def _add_figures(arm: ArmResult, suite: LoadedSuite, tally: Tally, name: str, cases: Cases | None) -> ArmResult:
    """An arm's result with its rates, measures and pass^k."""
    criteria, analysis = suite.program.criteria, suite.program.analysis
    return arm._replace(
        checks={check.name: tally.rates.rate(check.number, name, cases) for check in criteria.checks},
        measures={
            measure.name: tally.measures[name, measure.name].result(measure, analysis) for measure in criteria.measures
        },
        pass_k=tally.rates.pass_k(cases),
    )


def _read_errors(suite: LoadedSuite, options: GradingOptions, tally: Tally, from_store: bool) -> list[Diagnostic]:
    """The errors about rows and files of answers that could not be graded."""
    errors = list(tally.read_diagnostics.faults)
    if not options.reveal:
        errors = concealed_faults(suite, errors)
    if more := tally.read_diagnostics.fault_count - len(errors):
        errors.append(Diagnostic(f"{plural(more, 'more row')} could not be graded"))
    # Stored answers that are read as any other file would never go stale.
    if not options.answers and (from_store or any("request_parts" in answer.row for answer in tally.sample)):
        errors += unread_answer_files(suite)
    return errors


def sort_buckets(suite: LoadedSuite, buckets: Iterable[Bucket]) -> list[Bucket]:
    """The buckets in a report's order: errors first, then by grade, by the checks' order in their files, and by arm."""
    numbers = {check.name: check.number for check in suite.program.criteria.checks}

    def order(bucket: Bucket) -> tuple[int, int, str, str]:
        return RANK.get(bucket.grade, -1), numbers.get(bucket.check, len(numbers)), bucket.check, bucket.arm

    return sorted(buckets, key=order)


def _collect_warnings(
    suite: LoadedSuite, options: GradingOptions, tally: Tally, total: Score, arms: Mapping[str, ArmResult]
) -> list[Diagnostic]:
    warnings = [
        *suite.find_unloaded_files(),
        *suite.references.notices,
        *(warning for warning in tally.read_diagnostics.warnings if not isinstance(warning, Note)),
        *find_unfinished_checks(suite.program),
        *find_reasoning_sought_in_text(suite.program),
        *find_unmarked_reasoning(tally.sample),
    ]
    if total.answers and not options.selection.ids:
        used = {bucket.check for bucket in tally.totals}
        used.update(name for arm in arms.values() for name, rate in arm.checks.items() if rate.applied)
        warnings += find_idle_checks(suite.program, [check.name in used for check in suite.program.checks])
        warnings += _measure_warnings(suite, tally)
    if _saw_all(options, tally, total):
        warnings += find_absent_paths(suite, tally.sample, options.reveal)
    if tally.sample:
        warnings += find_type_mismatches(suite, tally.sample)
    return warnings


def _measure_warnings(suite: LoadedSuite, tally: Tally) -> Iterator[Diagnostic]:
    """A warning for each measure that applied to no answer, or that has more rows than a report holds."""
    for measure in suite.program.criteria.measures:
        tallies = [each for (_, name), each in tally.measures.items() if name == measure.name]
        path, line = measure.node.span.source.path, measure.node.span.line
        if any(each.past_limit.n for each in tallies):
            message = (
                f"the measure {measure.name!r} passed its limit of {MAX_MEASURE_ROWS:,} rows; the rest are {OTHER}"
            )
            yield Diagnostic(message, "count and split by labels, and not by ids or free text", path, line)
        elif not any(each.rows for each in tallies) and not any(
            bucket.check == measure.name for bucket in tally.totals
        ):
            message = f"the measure {measure.name!r} applied to no answer"
            yield Diagnostic(message, "add a case that meets its `when` or `for`", path, line)


def _collect_notes(suite: LoadedSuite, tally: Tally, from_store: bool) -> list[str]:
    notes = _mock_notes(suite, tally, from_store)
    notes += (note.message for note in tally.read_diagnostics.warnings if isinstance(note, Note))
    if count := tally.read_diagnostics.ended_on_user:
        ends = "conversations end" if count > 1 else "conversation ends"
        notes.append(f"{count:,} {ends} on the user's turn; the answer is the assistant's last message before it")
    first_time = tally.read_diagnostics.first_time
    if suite.lock or first_time:
        from markscheme.grading.provenance import provenance_notes

        notes += provenance_notes(suite, first_time)
    return notes


def _mock_notes(suite: LoadedSuite, tally: Tally, from_store: bool) -> list[str]:
    """A note that names the arms whose answers a mock made up, if there are any."""
    listed = (arm for arm, _ in tally.cells if from_store and arm in suite.arms and suite.arms[arm].provider == "mock")
    # The answers outlive their arm's entry in grade.toml.
    mock = digest({"provider": "mock"})
    stamped = (answer.arm for answer in tally.sample if _model_part(answer.row) == mock)
    arms = ", ".join(sorted({*listed, *stamped}))
    if not arms:
        return []
    return [f"the answers in {arms} are a mock's: they are made up, and say nothing about a model"]


def _model_part(row: Row) -> object:
    parts = row.get("request_parts")
    return parts.get("model") if type(parts) is dict else None


def _saw_all(options: GradingOptions, tally: Tally, total: Score) -> bool:
    """Whether the tally's sample holds every answer that the suite has."""
    return 0 < total.answers == len(tally.sample) and not (options.selection.ids or tally.read_diagnostics.other_arms)


def _arm_names(suite: LoadedSuite, options: GradingOptions, tally: Tally, from_store: bool) -> list[str]:
    """The arms to report: those of grade.toml in its order, then any others that have answers."""
    seen = {arm for arm, _ in tally.cells} | {gap.arm for gap in tally.read_diagnostics.unanswered}
    listed = suite.arms if from_store and not options.answers else ()
    named = options.selection.arms
    return [name for name in dict.fromkeys((*listed, *sorted(seen))) if not named or name in named]


def _is_gated(suite: LoadedSuite, options: GradingOptions, name: str, from_store: bool) -> bool:
    """Whether the arm's verdict counts towards the report's."""
    if name in options.selection.arms:
        return True
    if name in suite.arms:
        return suite.arms[name].gate
    # Where grade.toml lists arms, a stored arm that it leaves out does not count.
    return not (suite.arms and from_store)


def _find_unanswered(suite: LoadedSuite, options: GradingOptions, tally: Tally, arms: list[str]) -> list[Gap]:
    """The calls that failed, and then each case that an arm has not answered."""
    gaps = list(tally.read_diagnostics.unanswered)
    failed = {(gap.id, gap.arm) for gap in gaps}
    cases = suite.cases or {}
    wanted = list(cases)
    if options.selection.ids:
        wanted = [id for id in cases if id in options.selection.ids]
    elif len(cases) > 1 and is_starter(cases.get(STARTER_ID, {})):
        wanted.remove(STARTER_ID)
    for arm in arms:
        answered = tally.answered.get(arm, set())
        gaps += (Gap(id, arm) for id in wanted if id not in answered and (id, arm) not in failed)
    return gaps


def _score(cells: Iterable[dict[str, int]]) -> Score:
    """The sum of some of a tally's cells."""
    sums = dict.fromkeys(COUNTED, 0)
    for cell in cells:
        for name in COUNTED:
            sums[name] += cell[name]
    counts = {grade: sums[grade] for grade in GRADES}
    return Score(sums["answers"], sums["answers"] - sums["flawed"], sums["repaired"], sums["error"], counts)


def _nothing_to_judge(
    suite: LoadedSuite, options: GradingOptions, tally: Tally, arms: dict[str, ArmResult]
) -> list[Diagnostic]:
    """An error if no answer counts towards the verdict, so that an empty suite cannot pass."""
    known = sorted({*arms, *tally.read_diagnostics.other_arms, *suite.arms})
    if unknown := [name for name in options.selection.arms if name not in arms]:
        hint = did_you_mean(unknown[0], set(known) - {unknown[0]}, f"the arms are: {', '.join(known) or 'none yet'}")
        return [Diagnostic(f"there are no answers for the arm {unknown[0]!r}", hint, suite.label)]
    if any(arm.gate and arm.score.answers for arm in arms.values()):
        return []
    if tally.cells and not any(arm.gate for arm in arms.values()):
        hint = "choose one with --arm, or list one in grade.toml without `gate = false`"
        return [Diagnostic("no arm counts towards the verdict", hint, suite.label)]
    hint = _how_to_get_answers(suite, [name for name, arm in arms.items() if arm.gate])
    if options.selection.ids:
        id = next(iter(options.selection.ids))
        if id not in (suite.cases or ()):
            hint = did_you_mean(id, suite.cases or (), "check the id")
        return [NoAnswers(f"there is no answer with the id {id!r}", hint, suite.label)]
    if options.answers:
        return [NoAnswers("there are no answers here, so nothing can pass", "check the path", options.answers[0])]
    where = " in the arms that count" if tally.cells else ""
    return [NoAnswers(f"there are no answers{where}, so nothing can pass", hint, suite.label)]


def _how_to_get_answers(suite: LoadedSuite, arms: list[str]) -> str:
    if arms and not any(suite.can_run(name) for name in arms):
        return f"add some with `grade import FILE {suite.label}`, or pass saved ones with --answers"
    return f"get some with `grade run {suite.label}`, or pass saved ones with --answers"


def verdict_on_new(report: Report, changes: Changes) -> str:
    """The verdict that the report would have without its old findings, and the `ship when`s that failed before."""
    if report.verdict != "block":
        return report.verdict
    gated = {name: arm for name, arm in report.arms.items() if arm.gate}
    with_new_fatals = {bucket.arm for bucket in changes.new.totals if bucket.grade == "fatal"}
    if any(name in with_new_fatals or name in changes.new_gate_failures for name in gated):
        return "block"
    with_gaps = {gap.arm for gap in (*report.unanswered, *report.stale)}
    if any(name in with_gaps or not arm.score.answers for name, arm in gated.items()):
        return "incomplete"
    return "ship"
