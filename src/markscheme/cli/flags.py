"""Flags that several commands share, so that each is spelled and read in one way."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection

from markscheme.diagnostics import fault
from markscheme.grading.options import GradingOptions
from markscheme.report.formats import FORMATS
from markscheme.store.join import Selection
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite, SuiteSpec, specs_for

_FORMAT_OF_ENDING = {
    **dict.fromkeys([".html", ".htm"], "html"),
    **dict.fromkeys([".json", ".jsonl"], "json"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    ".xml": "junit",
    ".csv": "csv",
}


def positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _column(text: str) -> tuple[str, str]:
    field, _, column = text.partition("=")
    if not (field and column):
        raise ArgumentTypeError(f"{text!r} is not FIELD=COLUMN, as in output=response")
    return field, column


def add_suites(parser: ArgumentParser, one: bool = False) -> None:
    default = "the only one" if one else "all"
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"a suite's folder (default: {default} below this one)"
    )


def add_criteria(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--checks", action="append", metavar="PATH", help="a check file or a folder of them; repeatable"
    )
    parser.add_argument("--as-of", metavar="DATE", help="use only the check files dated up to DATE")


def add_sources(parser: ArgumentParser) -> None:
    parser.add_argument("--answers", action="append", metavar="PATH", help="a file or a folder of answers; repeatable")
    parser.add_argument("--cases", metavar="PATH", help="the cases that the answers join by id")
    add_columns(parser)


def add_columns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map", action="append", type=_column, metavar="FIELD=COLUMN", help="read a field from a column; repeatable"
    )
    parser.add_argument(
        "--sheet", action="append", metavar="NAME", help="the sheet to read from a workbook; repeatable"
    )
    parser.add_argument("--encoding", metavar="NAME", help="the encoding of text files that are not UTF-8 or UTF-16")


def add_arm(parser: ArgumentParser) -> None:
    parser.add_argument("--arm", action="append", metavar="NAME", help="only this arm; repeatable")


def add_only(parser: ArgumentParser) -> None:
    parser.add_argument("--only", action="append", metavar="ID", help="only this case; repeatable")


def add_reveal(parser: ArgumentParser) -> None:
    parser.add_argument("--reveal", action="store_true", help="show the content of held-out cases")


def add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=positive, metavar="N", help="processes to use (default: as many as pay)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="grade --answers on this Dask cluster; they may be URLs")


def add_format(parser: ArgumentParser, formats: Collection[str]) -> None:
    def settle(arguments: Namespace) -> None:
        ending = os.path.splitext(arguments.output or "")[1]
        arguments.format = arguments.format or _FORMAT_OF_ENDING.get(ending.lower(), "text")
        if arguments.format not in formats:
            message = f"{ending} stands for the {arguments.format} format, which `{parser.prog}` does not have"
            raise fault(message, f"choose another ending, or pass --format with one of {', '.join(formats)}")

    parser.add_argument("--format", choices=formats, help="the report's format (default: by FILE's ending, or text)")
    parser.add_argument("--output", metavar="FILE", help="write the report to FILE")
    parser.set_defaults(settle=settle)


def add_report(parser: ArgumentParser) -> None:
    add_format(parser, FORMATS)
    parser.add_argument("--all", action="store_true", help="show every finding, not a few for each check")
    add_reveal(parser)


def unswap(arguments: Namespace, name: str) -> None:
    """Take `SUITE THING` for `THING SUITE`, since most commands name the suite first."""
    first, rest = getattr(arguments, name), arguments.suites
    if rest and _is_suite(first) and not _is_suite(rest[-1]):
        setattr(arguments, name, rest[-1])
        arguments.suites = [first, *rest[:-1]]


def _is_suite(place: str) -> bool:
    return os.path.isdir(place) or os.path.isfile(place if place.endswith((CHECKS, CONFIG)) else f"{place}.{CONFIG}")


def specs(arguments: Namespace) -> list[SuiteSpec]:
    """The suites that the arguments name, with whichever of the flags above the command has."""
    given = vars(arguments)
    base = SuiteSpec(
        checks=tuple(given.get("checks") or ()),
        cases=given.get("cases"),
        as_of=given.get("as_of"),
        columns=dict(given.get("map") or ()),
        encoding=given.get("encoding"),
        sheets=tuple(given.get("sheet") or ()),
    )
    places = given.get("suites") or []
    if base.checks and not places and (given.get("answers") or "answers" not in given):
        return [base]
    found = specs_for(places, base)
    if found[1:] and not places and (base.checks or base.cases or given.get("answers")):
        raise _choose_one(found)
    return found


def one_suite(arguments: Namespace) -> LoadedSuite:
    found = specs(arguments)
    if found[1:]:
        raise _choose_one(found)
    return LoadedSuite(found[0])


def options(arguments: Namespace) -> GradingOptions:
    given = vars(arguments)
    format = FORMATS.get(given.get("format", ""))
    return GradingOptions(
        answers=tuple(given.get("answers") or ()),
        selection=Selection(tuple(given.get("arm") or ()), tuple(given.get("only") or ())),
        keep=format.max_findings if format and not given.get("all") else None,
        keep_answers=bool(format and format.needs_answers),
        reveal=given.get("reveal", False),
        workers=given.get("workers"),
        cluster=given.get("cluster"),
    )


def _choose_one(found: list[SuiteSpec]) -> Exception:
    return fault(f"there are {len(found)} suites here", f"name one: {', '.join(spec.label for spec in found[:8])}")
