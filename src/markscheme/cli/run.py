"""Get an answer for everything that has no fresh one, then report as --rescore does.

Each answer is stored as it arrives. After a crash, Ctrl-C or the cap, run it again to go on.

exit codes: 0 ship, 1 do not ship, 2 error, 3 incomplete (also at the cap), 130 interrupted

examples:
  grade run prompts/triage --mock        rehearse offline, in a scratch store
  grade run prompts/triage --dry-run     the calls and an estimate
  grade run prompts/triage --pilot       about 5% of the work, with a projection
  grade run prompts/triage --arm small --repeats 3 --jobs 16
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from tempfile import TemporaryDirectory
from time import monotonic

from markscheme.cli import flags
from markscheme.cli.output import deliver, print_faults, write
from markscheme.cli.progress import ProgressBar
from markscheme.diagnostics import Diagnostic, fault, plural, printable
from markscheme.model.finding import GRADES
from markscheme.report.terminal import log_text
from markscheme.runner.dry_run import dry_run, find_missing_keys
from markscheme.runner.pilot import choose_pilot_jobs, format_pilot_review
from markscheme.runner.plan import Job, Plan, build_plan
from markscheme.runner.pool import FailedJob, RunProgress
from markscheme.runner.run import INCOMPLETE_STOPS, RunResult, failure_message, grade_after_run, run_suite
from markscheme.runner.suite_overrides import with_mock_arms, with_repeats
from markscheme.store.ledger import dollars
from markscheme.suite.config import MAX_JOBS, MAX_REPEATS
from markscheme.suite.loaded import LoadedSuite

_INTERRUPTED = 130
_MAX_FAILURES = 10
_LOG_SECONDS = 10.0
_MAX_IDS = 8
_MOCK_NOTE = "These mock answers were in a scratch store, and nothing was kept."


def configure(parser: ArgumentParser) -> None:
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
    flags.add_report(parser)


def _up_to(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if flags.positive(text) > most:
            raise ArgumentTypeError(f"{text} is more than {most:,}")
        return int(text)

    return number


def run(arguments: Namespace) -> int:
    suite = flags.one_suite(arguments)
    if not arguments.mock:
        return _run(with_repeats(suite, arguments.repeats), arguments)
    with TemporaryDirectory(prefix="markscheme-mock-") as scratch:
        mocked = with_mock_arms(suite, scratch, extra_arms=arguments.arm or ())
        return _run(with_repeats(mocked, arguments.repeats), arguments)


def _run(suite: LoadedSuite, arguments: Namespace) -> int:
    options = flags.options(arguments)
    choose: Callable[[Plan], Sequence[Job]] = choose_pilot_jobs if arguments.pilot else lambda plan: plan.jobs
    if arguments.dry_run:
        plan = build_plan(suite, options.selection)
        return _dry_run(suite, plan, plan.missing(choose(plan)), arguments)
    with ProgressBar() as bar:
        done = run_suite(suite, options.selection, arguments.jobs, _watcher(bar), choose, warn=_warn)
    _tell(done, arguments.reveal)
    if done.stop and done.stop.kind == "interrupted":
        return _INTERRUPTED
    if arguments.pilot:
        text = log_text(format_pilot_review(suite, build_plan(suite, options.selection), arguments.reveal))
        (write if arguments.format == "text" else sys.stderr.write)(text)
    report = grade_after_run(suite, done, options)
    return deliver([report._replace(notes=[*report.notes, *([_MOCK_NOTE] if arguments.mock else [])])], arguments)


def _dry_run(suite: LoadedSuite, plan: Plan, work: Sequence[Job], arguments: Namespace) -> int:
    if arguments.format != "text" or arguments.output:
        raise fault("--dry-run grades nothing, so it has no report to format or save", "drop --format and --output")
    lines, faults = dry_run(suite, plan, work, arguments.reveal)
    _warn([*plan.warnings, *find_missing_keys(suite, work)])
    print_faults(faults)
    write(log_text(lines))
    return 2 if faults else 0


def _warn(warnings: Sequence[Diagnostic]) -> None:
    print_faults(list(warnings), "warning")


def _watcher(bar: ProgressBar) -> Callable[[RunProgress], None]:
    """A bar on a terminal, and now and then a line in a log."""
    next_line = float("inf") if sys.stderr.isatty() else monotonic() + _LOG_SECONDS

    def watch(progress: RunProgress) -> None:
        nonlocal next_line
        bar(progress.answered + len(progress.failures), progress.total, _progress(progress))
        if monotonic() > next_line:
            next_line = monotonic() + _LOG_SECONDS
            print(_progress(progress), file=sys.stderr, flush=True)

    return watch


def _progress(progress: RunProgress) -> str:
    failed = [f"{len(progress.failures):,} failed"] if progress.failures else []
    found = [f"{grade.upper()} {count:,}" for grade in ("error", *GRADES) if (count := progress.worst[grade])]
    return " · ".join(
        [f"{progress.answered:,} of {progress.total:,} answered", *failed, dollars(progress.spent), *found]
    )


def _failure_lines(failures: Sequence[FailedJob], reveal: bool) -> Iterator[str]:
    """Each cause once, with its cases."""
    causes: dict[tuple[str, str], list[str]] = {}
    for failure in failures:
        id, arm, repeat = failure.job.key
        causes.setdefault((arm, failure_message(failure, reveal)), []).append(f"{id} #{repeat}" if repeat else id)
    for (arm, reason), ids in list(causes.items())[:_MAX_FAILURES]:
        yield f"  {', '.join(ids[:_MAX_IDS])}{', …' if ids[_MAX_IDS:] else ''} · {arm} · {reason}"
    if more := sum(map(len, list(causes.values())[_MAX_FAILURES:])):
        yield f"  … and {more:,} more, which `grade ledger` lists"
    yield from (f"  hint: {advice}" for advice in dict.fromkeys(failure.hint for failure in failures) if advice)


def _tell(done: RunResult, reveal: bool) -> None:
    progress, failures = done.progress, sorted(done.progress.failures, key=lambda failure: failure.job.key)
    reused = f" · {plural(len(done.plan.fresh), 'fresh answer')} reused" if done.plan.fresh else ""
    lines = [(_progress(progress) if progress.total else "nothing to ask") + reused]
    if failures:
        lines.append(f"{plural(len(failures), 'call')} failed, which the next run asks again:")
    lines += map(printable, _failure_lines(failures, reveal))
    if done.stop and done.stop.kind in INCOMPLETE_STOPS:
        lines.append(done.stop.diagnostic.render("warning"))
    sys.stderr.write(log_text(lines))
