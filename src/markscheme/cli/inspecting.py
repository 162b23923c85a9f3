"""What `grade prove` and `grade lint` share: their flags, and going through the suites."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from markscheme.cli import flags
from markscheme.cli.output import emit, print_faults, section, style_for
from markscheme.diagnostics import MarkschemeError
from markscheme.lint.rules import LintResult
from markscheme.prove.examples import Proof
from markscheme.report.json_report import json_line
from markscheme.report.terminal import Style
from markscheme.suite.loaded import LoadedSuite

Result = TypeVar("Result", Proof, LintResult)


def add_flags(parser: ArgumentParser, strict: str) -> None:
    flags.add_suites(parser)
    flags.add_criteria(parser)
    parser.add_argument("--strict", action="store_true", help=strict)
    flags.add_format(parser, ("text", "json"))
    flags.add_reveal(parser)


def inspect_suites(
    arguments: Namespace,
    kind: type[Result],
    inspect: Callable[[LoadedSuite], Result],
    as_lines: Callable[[Result, bool, Style], Iterable[str]],
    as_json: Callable[[Result, bool], dict[str, Any]],
) -> int:
    style, code, text = style_for(arguments), 0, ""
    # Loose check files need no answers here.
    loose = arguments.checks and not getattr(arguments, "answers", None)
    specs = flags.specs(Namespace(**{k: v for k, v in vars(arguments).items() if not (loose and k == "answers")}))
    for spec in specs:
        try:
            result = inspect(LoadedSuite(spec))
        except MarkschemeError as error:
            result = kind(spec.label, errors=error.diagnostics)
        print_faults(result.errors)
        if arguments.format == "json":
            text += json_line(as_json(result, arguments.strict))
        else:
            text += section(spec.label, as_lines(result, arguments.strict, style), len(specs), style)
        code = max(code, result.exit_code(arguments.strict))
    emit(arguments, text)
    return code
