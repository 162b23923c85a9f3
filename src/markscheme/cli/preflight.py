"""Perform the checklist for a paid run, with mock arms and a scratch store. No model is called.

What only a person can confirm is shown as open, and does not set the exit code.

exit codes: 0 ready, 1 an item failed, 2 error, 3 something is still to do

examples:
  grade preflight prompts/triage
"""

from argparse import ArgumentParser, Namespace
from collections import Counter

from markscheme.cli import flags
from markscheme.cli.output import write
from markscheme.diagnostics import printable
from markscheme.preflight.checklist import run_checklist
from markscheme.report.terminal import log_text


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser, one=True)


def run(arguments: Namespace) -> int:
    states: Counter[str] = Counter()
    for item in run_checklist(flags.one_suite(arguments)):
        states[item.state] += 1
        write(log_text([f"{item.state:<8}{item.title}", f"{'':<8}{printable(item.evidence)}"]))
    counts = f"{states['ok']} ok · {states['FAILED']} failed · {states['to do']} to do · {states['open']} open"
    write(f"\n{counts}\n")
    return 1 if states["FAILED"] else 3 if states["to do"] else 0
