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
from markscheme.replay.report import EXIT_CODES
from markscheme.report.show import render
from markscheme.report.style import Style


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the case's id")
    flags.add_suites(parser)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    parser.add_argument("--repeat", type=int, metavar="N", help="only this repeat, counted from 0")
    flags.add_reveal(parser)


def run(arguments: Namespace) -> int:
    arguments.only = [arguments.id]
    report = grade_every_arm(flags.one_suite(arguments), flags.options(arguments))
    # That the id has no answer is a fault to `--rescore`. Here the gap itself is shown, with what to do.
    faults = [f for f in report.faults if not (report.unanswered and f.message.startswith("there is no answer with"))]
    answers = [graded for graded in report.graded if arguments.repeat in (None, graded.repeat)]
    if report.graded and not answers:
        repeats = ", ".join(map(str, sorted({graded.repeat for graded in report.graded})))
        raise fault(f"{arguments.id!r} has no repeat {arguments.repeat}", f"it has: {repeats}")
    print_faults(faults)
    write(render(report, answers, Style.of(sys.stdout)))
    if faults or report.errors:
        return EXIT_CODES["error"]
    return EXIT_CODES["incomplete"] if report.unanswered or report.stale else 0
