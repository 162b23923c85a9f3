"""What `grade prove` and `grade lint` share: their flags, and going through the suites."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from markscheme.cli import flags
from markscheme.cli.output import emit, print_faults, style_for
from markscheme.cli.sections import section
from markscheme.diagnostics import MarkschemeError
from markscheme.proof.lint import Lint
from markscheme.proof.prove import Proof
from markscheme.report.json_report import json_line
from markscheme.report.style import Style
from markscheme.suite.loaded import LoadedSuite

Result = TypeVar("Result", Proof, Lint)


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
    recipes = flags.recipes(Namespace(**{k: v for k, v in vars(arguments).items() if not (loose and k == "answers")}))
    for recipe in recipes:
        try:
            result = inspect(LoadedSuite(recipe))
        except MarkschemeError as error:
            result = kind(recipe.label, faults=error.diagnostics)
        print_faults(result.faults)
        if arguments.format == "json":
            text += json_line(as_json(result, arguments.strict))
        else:
            text += section(recipe.label, as_lines(result, arguments.strict, style), len(recipes), style)
        code = max(code, result.exit_code(arguments.strict))
    emit(arguments, text)
    return code
