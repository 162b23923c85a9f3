"""Find checks that load, and still cannot do their job: a misspelt path, a branch that nothing reaches, and so on.

exit codes: 0 done, 1 there is a warning and --strict was given, 2 error

examples:
  grade lint prompts/triage
  grade lint --strict
  grade lint --checks my.checks --answers saved.jsonl
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli import flags
from markscheme.cli.inspecting import add_flags, inspect_suites
from markscheme.grading.holdout import concealed_faults
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.lint.rules import LintResult, lint
from markscheme.report.lint_report import lint_json, lint_lines
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.loaded import LoadedSuite


def configure(parser: ArgumentParser) -> None:
    add_flags(parser, strict="fail on any warning")
    flags.add_sources(parser)


def run(arguments: Namespace) -> int:
    options = flags.options(arguments)
    return inspect_suites(arguments, LintResult, lambda suite: _lint_suite(suite, options), lint_lines, lint_json)


def _lint_suite(suite: LoadedSuite, options: GradingOptions) -> LintResult:
    """Lint a suite on the answers that the flags select, and add the errors met in reading them."""
    read_diagnostics = ReadDiagnostics()
    result = lint(suite, lambda: each_answer(suite, options, read_diagnostics), options.reveal)
    errors = list(dict.fromkeys(read_diagnostics.faults))
    if not options.reveal:
        errors = concealed_faults(suite, errors)
    return result._replace(errors=errors)
