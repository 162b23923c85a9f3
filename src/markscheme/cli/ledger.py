"""Sum the ledger by arm and day, list the failed calls, and reconcile it with the stored answers.

exit codes: 0 it reconciles, 1 it does not, 2 error

examples:
  grade ledger prompts/triage
  grade ledger prompts/triage --arm small --format json
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import print_faults, write
from markscheme.diagnostics import printable
from markscheme.report.json_report import json_line
from markscheme.report.terminal import log_text
from markscheme.runner.ledger_summary import format_ledger, ledger_to_json, summarise_ledger
from markscheme.suite.loaded import LoadedSuite


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser)
    flags.add_arm(parser)
    flags.add_reveal(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="the format (default: text)")


def run(arguments: Namespace) -> int:
    specs, reconciles = flags.specs(arguments), True
    for spec in specs:
        accounts = summarise_ledger(LoadedSuite(spec, heed_lock=False), arguments.arm or (), arguments.reveal)
        print_faults(accounts.warnings, "warning")
        if arguments.format == "json":
            write(json_line(ledger_to_json(spec.label, accounts)))
        else:
            lines = list(format_ledger(accounts))
            write(log_text([printable(spec.label), *lines, ""] if specs[1:] else lines))
        reconciles &= not accounts.mismatches
    return 0 if reconciles else 1
