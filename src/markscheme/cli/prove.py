"""Run the checks' own examples. A `catches` must give a finding of that very check, and an `allows` must pass it.

exit codes: 0 every example holds, 1 one does not, 2 error

examples:
  grade prove prompts/triage
  grade prove --strict
  grade prove --checks my.checks --format json
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli.inspecting import add_flags, inspect_suites
from markscheme.prove.examples import Proof, prove
from markscheme.prove.render import proof_json, proof_lines


def configure(parser: ArgumentParser) -> None:
    add_flags(parser, strict="also fail when a check has no `catches`")


def run(arguments: Namespace) -> int:
    return inspect_suites(arguments, Proof, lambda suite: prove(suite, arguments.reveal), proof_lines, proof_json)
