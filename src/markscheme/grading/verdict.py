"""A finished tally to a report and its verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural
from markscheme.engine.explain.display import source
from markscheme.grading.holdout import concealed_faults, concealed_gaps
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import COUNTED, Tally
from markscheme.lint.absent_paths import absent_paths
from markscheme.lint.unfinished import unfinished_checks
from markscheme.model.answer import AnswerKey, Gap, Row
from markscheme.model.finding import GRADES, RANK, Finding, SuiteError
from markscheme.model.report import ArmResult, FailedGate, Report, Score, worst_verdict
from markscheme.store.reader import Note
from markscheme.store.starter import STARTER_ID, is_starter
from markscheme.store.unread_files import unread_answer_files
from markscheme.suite.digests import digest
from markscheme.suite.loaded import LoadedSuite


class NoAnswers(Diagnostic):
    """The fault that there is nothing to grade. A command that can say why may leave it out."""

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


def _decide_verdict(
    arms: Mapping[str, ArmResult], faults: list[Diagnostic], has_suite_errors: bool, run: RunSummary
) -> tuple[str, list[Diagnostic]]:
    """The report's verdict, and the faults to show with it."""
    verdicts = [arm.verdict for arm in arms.values() if arm.gate]
    is_error = bool(faults)
    if run.stopped or any(arm in arms and arms[arm].gate for _, arm, _ in run.failures):
        # The run has already said why it has no answers.
        faults = [fault for fault in faults if not isinstance(fault, NoAnswers)]
        is_error = is_error and (bool(faults) or has_suite_errors)
    if run.error:
        return "error", [run.error, *faults]
    if is_error:
        return "error", faults
    if run.cut_short or not verdicts:
        verdicts.append("incomplete")
    return worst_verdict(verdicts), faults


def build_report(
    suite: LoadedSuite,
    options: GradingOptions,
    tally: Tally,
    from_store: bool,
    run: RunSummary,
    case_errors: Sequence[Diagnostic],
) -> Report:
    read_diagnostics, criteria = tally.read_diagnostics, suite.program.criteria
    names = _arm_names(suite, options, tally, from_store)
    unanswered = _unanswered(suite, options, tally, names)
    faults = list(read_diagnostics.faults)
    if not options.reveal:
        unanswered, faults = concealed_gaps(suite, unanswered), concealed_faults(suite, faults)
    if more := read_diagnostics.fault_count - len(faults):
        faults.append(Diagnostic(f"{plural(more, 'more row')} could not be graded"))
    # Stored answers that are read as any other file would never go stale.
    if not options.answers and (from_store or any("request_parts" in answer[3] for answer in tally.sample)):
        faults += unread_answer_files(suite)
    open_arms = {gap.arm for gap in (*unanswered, *read_diagnostics.stale)}
    arms = {
        name: _arm(suite, tally, name, _gates(suite, options, name, from_store), name in open_arms, faults)
        for name in names
    }
    faults += _nothing_to_judge(suite, options, tally, arms) if not faults else []
    order = {check.name: check.number for check in criteria.checks}
    buckets = sorted(tally.totals, key=lambda b: (RANK.get(b[0], -1), order.get(b[1], len(order)), b[1], b[2]))
    kept = [item for bucket in buckets for item in tally.kept.get(bucket, ())]
    total = _score(tally.cells.values())
    errors = [item for item in kept if isinstance(item, SuiteError)]
    verdict, faults = _decide_verdict(arms, [*case_errors, *faults], bool(errors), run)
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
        warnings=[
            *suite.references.notices,
            *(warning for warning in read_diagnostics.warnings if not isinstance(warning, Note)),
            *unfinished_checks(suite.program),
            *(_idle_checks(suite, tally) if total.answers and not options.selection.ids else ()),
            *(absent_paths(suite, tally.sample, options.reveal) if _saw_all(options, tally, total) else ()),
        ],
        unanswered=[gap._replace(reason=run.failures.get(gap.key, gap.reason)) for gap in unanswered],
        stale=read_diagnostics.stale,
        arms=arms,
        totals={bucket: tally.totals[bucket] for bucket in buckets},
        meanings=criteria.meanings,
        notes=[
            *_mock_notes(suite, tally, from_store),
            *(note.message for note in read_diagnostics.warnings if isinstance(note, Note)),
            *_precedence_notes(suite, read_diagnostics.first_time),
            *run.notes,
        ],
        as_of=suite.spec.as_of,
        from_store=from_store,
        graded=tally.graded,
    )


def _mock_notes(suite: LoadedSuite, tally: Tally, from_store: bool) -> list[str]:
    listed = (arm for arm, _ in tally.cells if from_store and arm in suite.arms and suite.arms[arm].provider == "mock")
    # The answers outlive their arm's entry in grade.toml.
    mock = digest({"provider": "mock"})
    stamped = (arm for _, arm, _, row, _ in tally.sample if _model_part(row) == mock)
    arms = ", ".join(sorted({*listed, *stamped}))
    return [f"the answers in {arms} are a mock's: they are made up, and say nothing about a model"] if arms else []


def _model_part(row: Row) -> object:
    parts = row.get("request_parts")
    return parts.get("model") if type(parts) is dict else None


def _precedence_notes(suite: LoadedSuite, first_time: str | None) -> list[str]:
    if not (suite.lock or first_time):
        return []
    from markscheme.grading.provenance import precedence_notes

    return list(precedence_notes(suite, first_time))


def _saw_all(options: GradingOptions, tally: Tally, total: Score) -> bool:
    return 0 < total.answers == len(tally.sample) and not (options.selection.ids or tally.read_diagnostics.other_arms)


def _arm_names(suite: LoadedSuite, options: GradingOptions, tally: Tally, from_store: bool) -> list[str]:
    seen = {arm for arm, _ in tally.cells} | {gap.arm for gap in tally.read_diagnostics.unanswered}
    listed = suite.arms if from_store and not options.answers else ()
    named = options.selection.arms
    return [name for name in dict.fromkeys((*listed, *sorted(seen))) if not named or name in named]


def _gates(suite: LoadedSuite, options: GradingOptions, name: str, from_store: bool) -> bool:
    if name in options.selection.arms:
        return True
    return suite.arms[name].gate if name in suite.arms else not (suite.arms and from_store)


def _unanswered(suite: LoadedSuite, options: GradingOptions, tally: Tally, arms: list[str]) -> list[Gap]:
    gaps = list(tally.read_diagnostics.unanswered)
    failed = {gap[:2] for gap in gaps}
    only, cases = options.selection.ids, suite.cases or {}
    spared = STARTER_ID if len(cases) > 1 and not only and is_starter(cases.get(STARTER_ID, {})) else None
    for arm in arms:
        answered = tally.answered.get(arm, set())
        absent = (id for id in cases if id not in answered and id != spared and (not only or id in only))
        gaps += (Gap(id, arm) for id in absent if (id, arm) not in failed)
    return gaps


def _score(cells: Iterable[dict[str, int]]) -> Score:
    sums = dict.fromkeys(COUNTED, 0)
    for cell in cells:
        for name in COUNTED:
            sums[name] += cell[name]
    counts = {grade: sums[grade] for grade in GRADES}
    return Score(sums["answers"], sums["answers"] - sums["flawed"], sums["repaired"], sums["error"], counts)


def _arm(
    suite: LoadedSuite, tally: Tally, name: str, gate: bool, has_gaps: bool, faults: list[Diagnostic]
) -> ArmResult:
    cells = {group: cell for (arm, group), cell in tally.cells.items() if arm == name}
    score = _score(cells.values())
    failed, erred = [], bool(score.errors)
    if score.answers:
        try:
            gates = suite.program.failed_gates({**score.counts, "clean": score.clean, "answers": score.answers})
            failed = [FailedGate(source(gate.condition), gate.span.source.path, gate.span.line) for gate in gates]
        except MarkschemeError as error:
            erred = True
            faults += (fault for fault in error.diagnostics if fault not in faults)
    blocked = score.counts["fatal"] or failed
    verdict = "error" if erred else "block" if blocked else "incomplete" if has_gaps or not score.answers else "ship"
    groups = {group: _score([cells[group]]) for group in sorted(cells)} if any(cells) else {}
    unverified = tally.read_diagnostics.unverified.get(name, 0)
    return ArmResult(verdict, gate, score, groups, failed, unverified, suite.can_run(name))


def _nothing_to_judge(
    suite: LoadedSuite, options: GradingOptions, tally: Tally, arms: dict[str, ArmResult]
) -> list[Diagnostic]:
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


def _idle_checks(suite: LoadedSuite, tally: Tally) -> list[Diagnostic]:
    return [
        Diagnostic(
            f"{check.name!r} applied to no answer",
            "add a case that meets its `when` or `for`",
            check.node.span.source.path,
            check.node.span.line,
        )
        for check in suite.program.checks
        if not tally.applied[check.number]
    ]
