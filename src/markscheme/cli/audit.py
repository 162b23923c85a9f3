"""Print a prompt for an independent reviewer, with the suite's config, criteria and ten stored answers.

It asks how the numbers could be quietly wrong. Nothing is sent anywhere: give it to a person or another model.

examples:
  grade audit prompts/triage > audit.md
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.output import write
from markscheme.preflight.audit import audit_prompt
from markscheme.report.terminal import log_text


def configure(parser: ArgumentParser) -> None:
    flags.add_suites(parser, one=True)
    flags.add_reveal(parser)


def run(arguments: Namespace) -> int:
    write(log_text(audit_prompt(flags.one_suite(arguments), arguments.reveal).rstrip().split("\n")))
    return 0
