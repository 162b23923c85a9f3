"""`grade run`: get answers from the models, show the progress, and grade."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from tempfile import TemporaryDirectory
from time import monotonic

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import escape_unprintable, plural, user_error
from markscheme.model.answer import Gap
from markscheme.model.finding import GRADES
from markscheme.report.terminal import log_text
from markscheme.report.wording import answer_name
from markscheme.runner.plan import Job, Plan, build_plan
from markscheme.runner.pool import FailedJob, RunProgress
from markscheme.runner.run import INCOMPLETE_STOPS, RunResult, failure_message, grade_after_run, run_suite
from markscheme.runner.suite_overrides import with_mock_arms, with_repeats
from markscheme.store.ledger import dollars
from markscheme.suite.config import MAX_JOBS, MAX_REPEATS
from markscheme.suite.loaded import LoadedSuite

_MAX_FAILURE_CAUSES = 10
_MAX_IDS = 8
_LOG_INTERVAL_SECONDS = 10.0
_MOCK_NOTE = "These mock answers were in a scratch store, and nothing was kept."


def configure_run(parser: ArgumentParser) -> None:
    """Add the arguments of `grade run`."""
    flags.add_suites(parser, one=True)
    flags.add_arm(parser)
    flags.add_only(parser)
    parser.add_argument(
        "--repeats", type=_up_to(MAX_REPEATS), metavar="N", help="answers for each case (default: as stored, or 1)"
    )
    parser.add_argument("--jobs", type=_up_to(MAX_JOBS), metavar="N", help="calls at once (default: 4)")
    parser.add_argument("--mock", action="store_true", help="rehearse with synthetic answers in a scratch store")
    parser.add_argument("--pilot", action="store_true", help="run about 5%% of the work, and project the rest")
    parser.add_argument("--dry-run", action="store_true", help="show the calls and an estimate, and call nothing")
    flags.add_since(parser)
    flags.add_report(parser)


def _up_to(maximum: int) -> Callable[[str], int]:
    """A parser for a flag that takes a whole number from 1 to `maximum`."""

    def parse(text: str) -> int:
        number = flags.parse_positive(text)
        if number > maximum:
            raise ArgumentTypeError(f"{text} is more than {maximum:,}")
        return number

    return parse


def run_run(arguments: Namespace) -> int:
    """Ask the model for every answer that is missing or stale, then grade as --rescore does.

    Each answer is stored as it arrives. After a crash, Ctrl-C or the spending cap, run it again to go on.

    exit codes: 0 ship, 1 do not ship, 2 error, 3 incomplete (also at the cap), 130 interrupted

    examples:
      grade run prompts/triage --mock        rehearse offline, in a scratch store
      grade run prompts/triage --dry-run     the calls and an estimate
      grade run prompts/triage --pilot       about 5% of the work, with a projection
      grade run prompts/triage --arm small --repeats 3 --jobs 16
    """
    suite = flags.load_one_suite(arguments)
    if not arguments.mock:
        return _run_and_grade(with_repeats(suite, arguments.repeats), arguments)
    with TemporaryDirectory(prefix="markscheme-mock-") as scratch:
        mocked = with_mock_arms(suite, scratch, extra_arms=arguments.arm or ())
        return _run_and_grade(with_repeats(mocked, arguments.repeats), arguments)


def _run_and_grade(suite: LoadedSuite, arguments: Namespace) -> int:
    options = flags.grading_options(arguments)
    baseline = None
    if (since := flags.since_revision(arguments)) is not None:
        from markscheme.history.baseline import find_baseline

        # A mistyped revision must be found before anything is paid for.
        baseline = find_baseline(suite, since, bool(arguments.fail_on))

    def choose_jobs(plan: Plan) -> Sequence[Job]:
        if not arguments.pilot:
            return plan.jobs
        from markscheme.runner.pilot import choose_pilot_jobs

        return choose_pilot_jobs(plan)

    if arguments.dry_run:
        plan = build_plan(suite, options.selection)
        return _print_dry_run(suite, plan, plan.missing(choose_jobs(plan)), arguments)
    with output.ProgressBar() as bar:
        show_progress = _progress_printer(bar)
        result = run_suite(
            suite, options.selection, arguments.jobs, show_progress, choose_jobs, warn=output.print_warnings
        )
    _print_run_summary(result, arguments.reveal)
    if result.stop and result.stop.kind == "interrupted":
        return exit_codes.INTERRUPTED
    if arguments.pilot:
        from markscheme.runner.pilot import format_pilot_review

        review = log_text(format_pilot_review(suite, build_plan(suite, options.selection), arguments.reveal))
        if arguments.format == "text":
            output.write(review)
        else:
            sys.stderr.write(review)  # standard output is for the report alone
    report = grade_after_run(suite, result, options)
    if baseline:
        from markscheme.history.since import add_changes

        report = add_changes(report, suite, options, baseline)
    if arguments.mock:
        report = report._replace(notes=[*report.notes, _MOCK_NOTE])
    output.write_reports([report], arguments)
    return report.exit_code


def _print_dry_run(suite: LoadedSuite, plan: Plan, jobs: Sequence[Job], arguments: Namespace) -> int:
    from markscheme.runner.dry_run import dry_run, find_missing_keys

    if arguments.format != "text" or arguments.output:
        raise user_error(
            "--dry-run grades nothing, so it has no report to format or save", "drop --format and --output"
        )
    lines, errors = dry_run(suite, plan, jobs, arguments.reveal)
    output.print_warnings([*plan.warnings, *find_missing_keys(suite, jobs)])
    output.print_diagnostics(errors)
    output.write(log_text(lines))
    return exit_codes.choose(error=bool(errors))


def _progress_printer(bar: output.ProgressBar) -> Callable[[RunProgress], None]:
    """A callback that draws the bar on a terminal, and otherwise logs a line now and then."""
    is_terminal = sys.stderr.isatty()
    next_log_time = monotonic() + _LOG_INTERVAL_SECONDS

    def show(progress: RunProgress) -> None:
        nonlocal next_log_time
        if is_terminal:
            bar(progress.answered + len(progress.failures), progress.total, _format_progress(progress))
        elif monotonic() > next_log_time:
            next_log_time = monotonic() + _LOG_INTERVAL_SECONDS
            print(_format_progress(progress), file=sys.stderr, flush=True)

    return show


def _format_progress(progress: RunProgress) -> str:
    parts = [f"{progress.answered:,} of {progress.total:,} answered"]
    if progress.failures:
        parts.append(f"{len(progress.failures):,} failed")
    parts.append(dollars(progress.spent))
    for grade in ("error", *GRADES):
        if count := progress.worst[grade]:
            parts.append(f"{grade.upper()} {count:,}")
    return " · ".join(parts)


def _print_run_summary(result: RunResult, reveal: bool) -> None:
    """Print to standard error what was asked, what it cost, which calls failed and why the run stopped."""
    progress = result.progress
    totals = _format_progress(progress) if progress.total else "nothing to ask"
    if result.plan.fresh:
        totals += f" · {plural(len(result.plan.fresh), 'fresh answer')} reused"
    lines = [totals]
    if progress.failures:
        failures = sorted(progress.failures, key=lambda failure: failure.job.key)
        lines.append(f"{plural(len(failures), 'call')} failed, which the next run asks again:")
        lines += map(escape_unprintable, _failure_lines(failures, reveal))
    if result.stop and result.stop.kind in INCOMPLETE_STOPS:
        lines.append(result.stop.diagnostic.render("warning"))
    sys.stderr.write(log_text(lines))


def _failure_lines(failures: Sequence[FailedJob], reveal: bool) -> Iterator[str]:
    """A line for each arm and cause of failure, with its cases, and then each hint once."""
    names_by_cause: dict[str, list[str]] = {}
    for failure in failures:
        gap = Gap(*failure.job.key)
        cause = f"{gap.arm} · {failure_message(failure, reveal)}"
        names_by_cause.setdefault(cause, []).append(answer_name(gap, with_arm=False))
    causes = list(names_by_cause)
    for cause in causes[:_MAX_FAILURE_CAUSES]:
        names = names_by_cause[cause]
        if len(names) > _MAX_IDS:
            names = [*names[:_MAX_IDS], "…"]
        yield f"  {', '.join(names)} · {cause}"
    if left_out := sum(len(names_by_cause[cause]) for cause in causes[_MAX_FAILURE_CAUSES:]):
        yield f"  … and {left_out:,} more, which `grade ledger` lists"
    for hint in dict.fromkeys(failure.hint for failure in failures if failure.hint):
        yield f"  hint: {hint}"
