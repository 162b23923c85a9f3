"""The commands that test the checks themselves: `grade prove`, `grade lint` and `grade probe`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from markscheme import exit_codes
from markscheme.cli import flags, output
from markscheme.diagnostics import MarkschemeError
from markscheme.grading.options import GradingOptions
from markscheme.report.json_report import json_line
from markscheme.report.terminal import Style
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.loaded import LoadedSuite

if TYPE_CHECKING:
    from markscheme.lint.rules import LintResult
    from markscheme.prove.examples import Proof

_Result = TypeVar("_Result", "Proof", "LintResult")


def configure_prove(parser: ArgumentParser) -> None:
    """Add the arguments of `grade prove`."""
    _add_shared_flags(parser, strict_help="also fail when a check has no `catches`")


def run_prove(arguments: Namespace) -> int:
    """Run the checks' own examples. A `catches` must give a finding of its check, and an `allows` must pass it.

    exit codes: 0 every example holds, 1 one does not, 2 error

    examples:
      grade prove prompts/triage
      grade prove --strict
      grade prove --checks my.checks --format json
    """
    from markscheme.prove.examples import Proof, prove
    from markscheme.prove.render import proof_json, proof_lines

    return _run_on_each_suite(arguments, Proof, lambda suite: prove(suite, arguments.reveal), proof_lines, proof_json)


def configure_lint(parser: ArgumentParser) -> None:
    """Add the arguments of `grade lint`."""
    _add_shared_flags(parser, strict_help="fail on any warning")
    flags.add_sources(parser)


def run_lint(arguments: Namespace) -> int:
    """Find checks that load but cannot do their job, such as a misspelt path or a branch that nothing reaches.

    exit codes: 0 done, 1 there is a warning and --strict was given, 2 error

    examples:
      grade lint prompts/triage
      grade lint --strict
      grade lint --checks my.checks --answers saved.jsonl
    """
    from markscheme.lint.rules import LintResult
    from markscheme.report.lint_report import lint_json, lint_lines

    options = flags.grading_options(arguments)
    return _run_on_each_suite(arguments, LintResult, lambda suite: _lint_suite(suite, options), lint_lines, lint_json)


def _lint_suite(suite: LoadedSuite, options: GradingOptions) -> LintResult:
    """Lint a suite on the answers that the flags select, and add the errors met in reading them."""
    from markscheme.grading.holdout import concealed_faults
    from markscheme.grading.rescore import answer_reader
    from markscheme.lint.rules import lint

    read_diagnostics = ReadDiagnostics()
    result = lint(suite, answer_reader(suite, options, read_diagnostics), options.reveal)
    errors = list(dict.fromkeys(read_diagnostics.faults))
    if not options.reveal:
        errors = concealed_faults(suite, errors)
    return result._replace(errors=errors)


def _add_shared_flags(parser: ArgumentParser, strict_help: str) -> None:
    flags.add_suites(parser)
    flags.add_criteria(parser)
    parser.add_argument("--strict", action="store_true", help=strict_help)
    flags.add_format(parser, ("text", "json"))
    flags.add_reveal(parser)


def _run_on_each_suite(
    arguments: Namespace,
    result_type: type[_Result],
    examine: Callable[[LoadedSuite], _Result],
    as_lines: Callable[[_Result, bool, Style], Iterable[str]],
    as_json: Callable[[_Result, bool], dict[str, Any]],
) -> int:
    """Prove or lint each suite, write the results, and return the worst exit code."""
    specs = flags.specs(arguments, answers_optional=True)
    style = output.output_style(arguments)
    text, codes = "", []
    for spec in specs:
        try:
            result = examine(LoadedSuite(spec))
        except MarkschemeError as error:
            result = result_type(spec.label, errors=error.diagnostics)
        output.print_diagnostics(result.errors)
        if arguments.format == "json":
            text += json_line(as_json(result, arguments.strict))
        else:
            lines = as_lines(result, arguments.strict, style)
            text += output.format_suite_section(spec.label, lines, len(specs), style)
        codes.append(result.exit_code(arguments.strict))
    output.write_output(arguments, text)
    return exit_codes.worst(codes)


def configure_probe(parser: ArgumentParser) -> None:
    """Add the arguments of `grade probe`."""
    flags.add_suites(parser)
    flags.add_criteria(parser)
    flags.add_sources(parser)
    flags.add_arm(parser)
    flags.add_only(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of the random damage (default: 0)")
    flags.add_format(parser, ("text", "json"))
    flags.add_reveal(parser)


def run_probe(arguments: Namespace) -> int:
    """Test the checks by damaging clean answers and `allows` examples in the ways that models go wrong.

    Damage that gets no finding is a blind spot, and comes with a check to paste.
    A check whose verdict changes when the same JSON is written another way is brittle.
    No model is called and no file is changed.

    exit codes: 0 the checks hold, 1 a blind spot or a brittle check, 2 error

    examples:
      grade probe prompts/triage
      grade probe prompts/triage --as-of 2026-03-01
      grade probe --checks my.checks --answers saved.jsonl --seed 7 --format json
    """
    from markscheme.probe import json_report, text_report
    from markscheme.probe.run import probe

    options = flags.grading_options(arguments)
    results = [probe(spec, options, arguments.seed) for spec in flags.specs(arguments)]
    for result in results:
        output.print_diagnostics(result.errors)
    if arguments.format == "json":
        output.write_output(arguments, json_report.render(results))
    else:
        output.write_output(arguments, text_report.render(results, output.output_style(arguments)))
    verdicts = {result.verdict for result in results}
    return exit_codes.choose(error="error" in verdicts, failed="fail" in verdicts)
