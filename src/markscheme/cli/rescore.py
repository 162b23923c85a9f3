"""Grade saved answers. No model is called and no file of the suite is changed.

exit codes: 0 ship, 1 do not ship, 2 error, 3 incomplete

examples:
  grade --rescore prompts/triage
  grade --rescore prompts/triage --arm small --only t-17
  grade --rescore prompts/triage --as-of 2026-03-01
  grade --rescore prompts/triage --since main
  grade --rescore --checks my.checks --answers saved.jsonl --map output=response
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import deliver
from markscheme.cli.progress import ProgressBar
from markscheme.grading.rescore import report_on


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser)
    flags.add_criteria(parser)
    parser.add_argument("--since", metavar="DATE|REV", help="list only the verdicts that flipped since then, and why")
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    flags.add_report(parser)
    flags.add_workers(parser)


def run(arguments: Namespace) -> int:
    if arguments.since is not None:
        from markscheme.cli.since import run_since

        return run_since(arguments)
    options = flags.options(arguments)
    with ProgressBar() as progress:
        reports = [report_on(spec, options, progress) for spec in flags.specs(arguments)]
    return deliver(reports, arguments)
