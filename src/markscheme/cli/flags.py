"""The flags that several commands share: adding them to a parser, and reading them into suites and options."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.grading.options import GradingOptions
from markscheme.report.formats import FORMATS, format_for_ending
from markscheme.store.join import Selection
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite, SuiteSpec, specs_for

_MAX_SUITES_IN_HINT = 8


# Adding flags


def parse_positive(text: str) -> int:
    """A flag's value as a whole number above 0."""
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _parse_mapping(text: str) -> tuple[str, str]:
    field, _, column = text.partition("=")
    if not (field and column):
        raise ArgumentTypeError(f"{text!r} is not FIELD=COLUMN, as in output=response")
    return field, column


def add_suites(parser: ArgumentParser, one: bool = False) -> None:
    """Add the SUITE arguments. `one` is for a command that works on a single suite."""
    default = "the only one" if one else "all"
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"a suite's folder (default: {default} below this one)"
    )


def add_criteria(parser: ArgumentParser) -> None:
    """Add `--checks` and `--as-of`, which choose the check files."""
    parser.add_argument(
        "--checks", action="append", metavar="PATH", help="a check file or a folder of them; repeatable"
    )
    parser.add_argument("--as-of", metavar="DATE", help="use only the check files dated up to DATE")


def add_sources(parser: ArgumentParser) -> None:
    """Add `--answers` and `--cases`, and the flags that say how to read them."""
    parser.add_argument("--answers", action="append", metavar="PATH", help="a file or a folder of answers; repeatable")
    parser.add_argument("--cases", metavar="PATH", help="a file of cases, matched to the answers by id")
    add_columns(parser)


def add_columns(parser: ArgumentParser) -> None:
    """Add `--map`, `--sheet` and `--encoding`, which say how to read a file."""
    parser.add_argument(
        "--map",
        action="append",
        type=_parse_mapping,
        metavar="FIELD=COLUMN",
        help="read a field from a column; repeatable",
    )
    parser.add_argument(
        "--sheet", action="append", metavar="NAME", help="the sheet to read from a workbook; repeatable"
    )
    parser.add_argument("--encoding", metavar="NAME", help="the encoding of text files that are not UTF-8 or UTF-16")


def add_arm(parser: ArgumentParser) -> None:
    """Add `--arm`, which selects arms."""
    parser.add_argument("--arm", action="append", metavar="NAME", help="only this arm; repeatable")


def add_only(parser: ArgumentParser) -> None:
    """Add `--only`, which selects cases."""
    parser.add_argument("--only", action="append", metavar="ID", help="only this case; repeatable")


def add_reveal(parser: ArgumentParser) -> None:
    """Add `--reveal`, which shows held-out cases."""
    parser.add_argument("--reveal", action="store_true", help="show the content of held-out cases")


def add_since(parser: ArgumentParser) -> None:
    """Add `--since` and `--fail-on`, which compare the answers with those of an earlier commit."""
    parser.add_argument("--since", metavar="DATE|REV", help="list the findings that are new or fixed since then")
    add_fail_on(parser)


def add_fail_on(parser: ArgumentParser) -> None:
    """Add `--fail-on`, which lets old findings pass."""
    parser.add_argument(
        "--fail-on", choices=["new"], help="fail only on what is new since HEAD or --since, not on old findings"
    )


def add_workers(parser: ArgumentParser) -> None:
    """Add `--workers` and `--cluster`, which say where grading runs."""
    parser.add_argument(
        "--workers", type=parse_positive, metavar="N", help="processes to use (default: by the amount of work)"
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="grade --answers on this Dask cluster; they may be URLs")


def add_format(parser: ArgumentParser, formats: Collection[str]) -> None:
    """Add `--format` and `--output`. The default format depends on the output, so it is resolved after parsing."""

    def resolve_format(arguments: Namespace) -> None:
        ending = os.path.splitext(arguments.output or "")[1]
        arguments.format = arguments.format or format_for_ending(ending)
        if arguments.format not in formats:
            message = f"{ending} stands for the {arguments.format} format, which `{parser.prog}` does not have"
            raise user_error(message, f"choose another ending, or pass --format with one of {', '.join(formats)}")

    parser.add_argument("--format", choices=formats, help="the report's format (default: by FILE's ending, or text)")
    parser.add_argument("--output", metavar="FILE", help="write the report to FILE")
    parser.set_defaults(resolve_format=resolve_format)


def add_text_or_json(parser: ArgumentParser) -> None:
    """Add `--format` for a command that prints text or JSON, and has no `--output`."""
    parser.add_argument("--format", choices=("text", "json"), default="text", help="the format (default: text)")


def add_report(parser: ArgumentParser, formats: Collection[str] = FORMATS) -> None:
    """Add the flags of a command that ends in a report on answers."""
    add_format(parser, formats)
    parser.add_argument("--all", action="store_true", help="show every row of each list and table, not the worst few")
    add_reveal(parser)


# Reading flags. A flag that the command does not have counts as not given.


def accept_suite_first(arguments: Namespace, name: str) -> None:
    """Let a command whose arguments are `THING SUITE` also take `SUITE THING`. `name` is THING's attribute."""
    first, rest = getattr(arguments, name), arguments.suites
    if rest and _is_suite(first) and not _is_suite(rest[-1]):
        setattr(arguments, name, rest[-1])
        arguments.suites = [first, *rest[:-1]]


def _is_suite(path: str) -> bool:
    if os.path.isdir(path):
        return True
    if path.endswith((CHECKS, CONFIG)):
        return os.path.isfile(path)
    return os.path.isfile(f"{path}.{CONFIG}")


def since_revision(arguments: Namespace) -> str | None:
    """The revision or date to compare with, if any. `--fail-on new` alone compares with HEAD."""
    since: str | None = arguments.since
    if since is None and arguments.fail_on:
        return "HEAD"
    return since


def base_spec(arguments: Namespace) -> SuiteSpec:
    """What the flags say about checks, cases and reading files, for no suite in particular."""
    given = vars(arguments)
    return SuiteSpec(
        checks=tuple(given.get("checks") or ()),
        cases=given.get("cases"),
        as_of=given.get("as_of"),
        columns=dict(given.get("map") or ()),
        encoding=given.get("encoding"),
        sheets=tuple(given.get("sheet") or ()),
    )


def specs(arguments: Namespace, answers_optional: bool = False) -> list[SuiteSpec]:
    """The suites that the arguments name, or else those below the current folder.

    `--checks` with no SUITE is a suite by itself, unless the command needs answers and `--answers` gives none.
    """
    base = base_spec(arguments)
    paths = getattr(arguments, "suites", None) or []
    answers = getattr(arguments, "answers", None)
    needs_answers = "answers" in arguments and not answers_optional
    if base.checks and not paths and (answers or not needs_answers):
        return [base]
    found = specs_for(paths, base)
    if len(found) > 1 and not paths and (base.checks or base.cases or answers):
        raise _several_suites_error(found)
    return found


def load_one_suite(arguments: Namespace) -> LoadedSuite:
    """Load the one suite that the arguments name."""
    return LoadedSuite(one_spec(arguments))


def one_spec(arguments: Namespace) -> SuiteSpec:
    """The one suite that the arguments name. Raises MarkschemeError if there are several."""
    found = specs(arguments)
    if len(found) > 1:
        raise _several_suites_error(found)
    return found[0]


def _several_suites_error(found: list[SuiteSpec]) -> MarkschemeError:
    labels = ", ".join(spec.label for spec in found[:_MAX_SUITES_IN_HINT])
    return user_error(f"there are {len(found)} suites here", f"name one: {labels}")


def grading_options(arguments: Namespace) -> GradingOptions:
    """Which answers to grade and where, and how much of the result the chosen format needs."""
    given = vars(arguments)
    max_findings, needs_answers = None, False
    if report_format := FORMATS.get(given.get("format", "")):
        needs_answers = report_format.needs_answers
        if not given.get("all"):
            max_findings = report_format.max_findings
    return GradingOptions(
        answers=tuple(given.get("answers") or ()),
        selection=Selection(tuple(given.get("arm") or ()), tuple(given.get("only") or ())),
        keep=max_findings,
        keep_answers=needs_answers,
        reveal=given.get("reveal", False),
        workers=given.get("workers"),
        cluster=given.get("cluster"),
    )
