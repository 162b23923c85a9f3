"""Print reports and faults."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from markscheme.diagnostics import Diagnostic, fault, plural
from markscheme.replay.report import EXIT_CODES, Report, gravest
from markscheme.report.formats import render
from markscheme.report.style import Style

_MOST_FAULTS = 50
_SUITE_FILES = (".checks", "grade.toml", "grade.lock", "ledger.jsonl", "cases.jsonl")


def deliver(reports: Sequence[Report], arguments: Namespace) -> int:
    """Show the reports as `--format` and `--output` ask, and give the exit code."""
    for report in reports:
        print_faults(report.faults)
    if arguments.output in (None, "-"):
        write(render(arguments.format, reports, Style.of(sys.stdout)))
    else:
        save(arguments, render(arguments.format, reports, Style()))
    return EXIT_CODES[gravest(report.verdict for report in reports)]


def print_faults(faults: Sequence[Diagnostic], level: str = "error") -> None:
    for diagnostic in faults[:_MOST_FAULTS]:
        print(diagnostic.render(level), file=sys.stderr)
    if len(faults) > _MOST_FAULTS:
        print(f"… and {plural(len(faults) - _MOST_FAULTS, f'more {level}')}", file=sys.stderr)


def write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` has seen enough. The exit code is still the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def save(arguments: Namespace, text: str) -> None:
    path = arguments.output
    if os.path.isfile(path) and _is_an_input(path, arguments):
        raise fault("--output would overwrite a file that is graded or grades", "choose another name", path)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(text)


def _is_an_input(path: str, arguments: Namespace) -> bool:
    given = vars(arguments)
    named = [*(given.get("answers") or ()), *(given.get("checks") or ()), given.get("cases") or ""]
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    in_store = folder.endswith("answers") and name.endswith(".jsonl")
    is_named = any(other and os.path.realpath(other) in (real, folder) for other in named)
    return is_named or in_store or name.endswith(_SUITE_FILES) or name.startswith(("cases.", "prompt."))
