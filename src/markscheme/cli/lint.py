"""Find checks that load, and still cannot do their job: a misspelt path, a rule arm that nothing reaches, and so on.

exit codes: 0 done, 1 there is a warning and --strict was given, 2 error

examples:
  grade lint prompts/triage
  grade lint --strict
  grade lint --checks my.checks --answers saved.jsonl
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.inspecting import add_flags, inspect_suites
from markscheme.lint.rules import Lint, lint
from markscheme.prove.render import lint_json, lint_lines


def configure(parser: ArgumentParser) -> None:
    add_flags(parser, strict="fail on any warning")
    flags.add_sources(parser)


def run(arguments: Namespace) -> int:
    options = flags.options(arguments)
    return inspect_suites(arguments, Lint, lambda suite: lint(suite, options), lint_lines, lint_json)
