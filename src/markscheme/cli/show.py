"""Show one case in full: its input and key, each raw answer, what was mended or cut, and every check's outcome.

exit codes: 0 shown, whatever the findings; 2 error; 3 an answer is missing or stale

examples:
  grade show t-17
  grade show t-17 prompts/triage --arm small --repeat 2
  grade show 7 --checks my.checks --answers saved.jsonl
"""

import sys
from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import print_faults, write
from markscheme.comparison.sides import grade_every_arm
from markscheme.diagnostics import fault
from markscheme.grading.verdict import NoAnswers
from markscheme.model.report import EXIT_CODES
from markscheme.report.show import render
from markscheme.report.terminal import Style
from markscheme.suite.cases import is_marked
from markscheme.suite.loaded import LoadedSuite


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the case's id")
    flags.add_suites(parser, one=True)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    parser.add_argument("--repeat", type=int, metavar="N", help="only this repeat, counted from 0")
    flags.add_reveal(parser)


def run(arguments: Namespace) -> int:
    flags.unswap(arguments, "id")
    arguments.only = [arguments.id]
    suite = _suite_of(arguments)
    report = grade_every_arm(suite, flags.options(arguments))
    case = (suite.cases or {}).get(arguments.id)
    answers = [graded for graded in report.graded if arguments.repeat in (None, graded.repeat)]
    if report.graded and not answers:
        repeats = ", ".join(map(str, sorted({graded.repeat for graded in report.graded})))
        raise fault(f"{arguments.id!r} has no repeat {arguments.repeat}", f"it has: {repeats}")
    # That the id has no answer is a fault to `--rescore`. Here the gap itself is shown, with what to do.
    is_known = bool(case or report.unanswered)
    faults = [f for f in report.faults if not (is_known and isinstance(f, NoAnswers))]
    print_faults(faults)
    hidden = case and is_marked(case, "holdout") and not arguments.reveal
    write(render(report, answers, {} if hidden else case, Style.of(sys.stdout)))
    if faults or report.errors:
        return EXIT_CODES["error"]
    return EXIT_CODES["incomplete"] if report.unanswered or report.stale or not answers else 0


def _suite_of(arguments: Namespace) -> LoadedSuite:
    """Of several suites, the one that has this case."""
    specs = flags.specs(arguments)
    holders = [suite for suite in map(LoadedSuite, specs if specs[1:] else ()) if arguments.id in (suite.cases or ())]
    return holders[0] if len(holders) == 1 else flags.one_suite(arguments)
