"""Set a suite's arms, or files of answers, side by side. They rank by irreversibility, never by a mean.

exit codes: 0 compared, whatever the verdicts; 2 error; 3 some answers are missing or stale

examples:
  grade compare prompts/triage
  grade compare prompts/triage --arm small --arm large --format markdown
  grade compare prompts/triage before.jsonl after.jsonl
  grade compare --checks my.checks --answers before.jsonl --answers after.jsonl
"""

import os
from argparse import ArgumentParser, Namespace

from markscheme import exit_codes
from markscheme.cli import flags
from markscheme.cli.output import emit, print_faults, style_for
from markscheme.cli.progress import ProgressBar
from markscheme.comparison.ranking import compare
from markscheme.comparison.render import render
from markscheme.comparison.sides import grade_sides
from markscheme.suite.layout import CHECKS, CONFIG


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("suites", nargs="*", metavar="PATH", help="a suite, and any files of answers")
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    flags.add_format(parser, ("text", "json", "markdown"))
    parser.add_argument("--all", action="store_true", help="list every case, not the worst 30")
    flags.add_reveal(parser)


def run(arguments: Namespace) -> int:
    files = [path for path in arguments.suites if _names_answers(path)]
    arguments.suites = [path for path in arguments.suites if path not in files]
    arguments.answers = [*files, *(arguments.answers or ())]
    suite = flags.one_suite(arguments)
    with ProgressBar() as progress:
        sides = grade_sides(suite, flags.options(arguments), progress)
    print_faults(list(dict.fromkeys(warning for side in sides for warning in side.report.warnings)), "warning")
    comparison = compare(sides, suite.cases or ())
    emit(arguments, render(arguments.format, comparison, style_for(arguments), arguments.all))
    return exit_codes.choose(error=comparison.status == "error", incomplete=comparison.status == "incomplete")


def _names_answers(path: str) -> bool:
    if os.path.isdir(path) or path.endswith((CHECKS, CONFIG, ".md")):
        return False
    return os.path.exists(path) or bool(os.path.splitext(path)[1])
