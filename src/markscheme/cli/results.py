"""The commands that grade saved answers: `grade --rescore`, `grade show` and `grade compare`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import user_error
from markscheme.grading.rescore import report_on
from markscheme.grading.verdict import NoAnswers
from markscheme.report.terminal import Style
from markscheme.suite.cases import has_flag
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite


def configure_rescore(parser: ArgumentParser) -> None:
    """Add the arguments of `grade --rescore`."""
    flags.add_suites(parser)
    flags.add_criteria(parser)
    flags.add_since(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    flags.add_report(parser)
    flags.add_workers(parser)


def run_rescore(arguments: Namespace) -> int:
    """Grade saved answers. No model is called and no file of the suite is changed.

    exit codes: 0 ship, 1 do not ship, 2 error, 3 incomplete

    examples:
      grade --rescore prompts/triage
      grade --rescore prompts/triage --arm small --only t-17
      grade --rescore prompts/triage --as-of 2026-03-01
      grade --rescore prompts/triage --since main --fail-on new
      grade --rescore --checks my.checks --answers saved.jsonl --map output=response
    """
    options = flags.grading_options(arguments)._replace(check_labels=True)
    since = flags.since_revision(arguments)
    with output.ProgressBar() as progress:
        if since is None:
            reports = [report_on(spec, options, progress) for spec in flags.specs(arguments)]
        else:
            from markscheme.history.since import report_since

            fail_on_new = bool(arguments.fail_on)
            reports = [report_since(spec, options, since, fail_on_new, progress) for spec in flags.specs(arguments)]
    output.write_reports(reports, arguments)
    return exit_codes.worst(report.exit_code for report in reports)


def configure_show(parser: ArgumentParser) -> None:
    """Add the arguments of `grade show`."""
    parser.add_argument("id", metavar="ID", help="the case's id")
    flags.add_suites(parser, one=True)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    parser.add_argument("--repeat", type=int, metavar="N", help="only this repeat, counted from 0")
    flags.add_reveal(parser)


def run_show(arguments: Namespace) -> int:
    """Show one case: its input and key, each raw answer, what was repaired or cut off, and every check's outcome.

    exit codes: 0 shown, whatever the findings; 2 error; 3 an answer is missing or stale

    examples:
      grade show t-17
      grade show t-17 prompts/triage --arm small --repeat 2
      grade show 7 --checks my.checks --answers saved.jsonl
    """
    from markscheme.comparison.sides import grade_every_arm
    from markscheme.report.show import render

    flags.accept_suite_first(arguments, "id")
    arguments.only = [arguments.id]
    suite = _find_suite_with_case(arguments)
    report = grade_every_arm(suite, flags.grading_options(arguments))
    case = (suite.cases or {}).get(arguments.id)
    answers = [graded for graded in report.graded if arguments.repeat in (None, graded.repeat)]
    if report.graded and not answers:
        repeats = ", ".join(map(str, sorted({graded.repeat for graded in report.graded})))
        raise user_error(f"{arguments.id!r} has no repeat {arguments.repeat}", f"it has: {repeats}")
    errors = report.faults
    if case or report.unanswered:
        # To `--rescore`, having no answers is an error. Here the case is shown as unanswered, with what to do.
        errors = [error for error in errors if not isinstance(error, NoAnswers)]
    output.print_diagnostics(errors)
    if case and has_flag(case, "holdout") and not arguments.reveal:
        case = {}
    output.write(render(report, answers, case, Style.of(sys.stdout)))
    return exit_codes.choose(
        error=bool(errors or report.errors), incomplete=bool(report.unanswered or report.stale or not answers)
    )


def _find_suite_with_case(arguments: Namespace) -> LoadedSuite:
    """The only suite, or the only one of several that has this case."""
    specs = flags.specs(arguments)
    if len(specs) > 1:
        matches = [suite for suite in map(LoadedSuite, specs) if arguments.id in (suite.cases or ())]
        if len(matches) == 1:
            return matches[0]
    return flags.load_one_suite(arguments)


def configure_compare(parser: ArgumentParser) -> None:
    """Add the arguments of `grade compare`."""
    parser.add_argument("suites", nargs="*", metavar="PATH", help="a suite, and any files of answers")
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    parser.add_argument("--since", metavar="DATE|REV", help="compare each arm with what it answered then")
    flags.add_report(parser, ("text", "json", "markdown"))


def run_compare(arguments: Namespace) -> int:
    """Compare arms, revisions or files of answers. They are ranked by their worst findings, not by an average.

    exit codes: 0 compared, whatever the verdicts; 2 error; 3 some answers are missing or stale

    examples:
      grade compare prompts/triage
      grade compare prompts/triage --arm small --arm large --format markdown
      grade compare prompts/triage --since main
      grade compare prompts/triage before.jsonl after.jsonl
      grade compare --checks my.checks --answers before.jsonl --answers after.jsonl
    """
    from markscheme.comparison.ranking import compare
    from markscheme.comparison.render import render
    from markscheme.comparison.sides import grade_revisions, grade_sides

    files = [path for path in arguments.suites if _is_answers_file(path)]
    arguments.suites = [path for path in arguments.suites if path not in files]
    arguments.answers = [*files, *(arguments.answers or ())]
    suite = flags.load_one_suite(arguments)
    options = flags.grading_options(arguments)
    if arguments.since is None:
        with output.ProgressBar() as progress:
            lineup = grade_sides(suite, options, progress)
    else:
        from markscheme.history.since import past_answers, refuse_pipes

        refuse_pipes(suite.spec, options)
        lineup = grade_revisions(
            suite, options, arguments.since, partial(past_answers, suite, options, arguments.since)
        )
    output.print_warnings(list(dict.fromkeys(warning for side in lineup.sides for warning in side.report.warnings)))
    comparison = compare(suite, lineup, options.reveal)
    output.write_output(arguments, render(arguments.format, comparison, output.output_style(arguments)))
    return exit_codes.choose(error=comparison.status == "error", incomplete=comparison.status == "incomplete")


def _is_answers_file(path: str) -> bool:
    """Whether a PATH argument names answers and not a suite. A missing path does if it has a file ending."""
    if os.path.isdir(path) or path.endswith((CHECKS, CONFIG, ".md")):
        return False
    return os.path.exists(path) or bool(os.path.splitext(path)[1])
