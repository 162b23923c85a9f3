"""Print reports and faults."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence

from markscheme.diagnostics import Diagnostic, fault, plural
from markscheme.model.report import EXIT_CODES, Report, worst_verdict
from markscheme.report.formats import render
from markscheme.report.terminal import Style, log_text

_MAX_FAULTS = 50
_SUITE_FILES = (".checks", "grade.toml", "grade.lock", "ledger.jsonl", "cases.jsonl")


def deliver(reports: Sequence[Report], arguments: Namespace) -> int:
    """Show the reports as `--format` and `--output` ask, and give the exit code."""
    for report in reports:
        print_faults(report.faults)
    emit(arguments, render(arguments.format, reports, style_for(arguments)))
    return EXIT_CODES[worst_verdict(report.verdict for report in reports)]


def print_faults(faults: Sequence[Diagnostic], level: str = "error") -> None:
    for diagnostic in faults[:_MAX_FAULTS]:
        print(diagnostic.render(level), file=sys.stderr)
    if len(faults) > _MAX_FAULTS:
        print(f"… and {plural(len(faults) - _MAX_FAULTS, f'more {level}')}", file=sys.stderr)


def write(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` has seen enough. The exit code is still the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def style_for(arguments: Namespace) -> Style:
    return Style.of(sys.stdout) if arguments.output in (None, "-") else Style()


def emit(arguments: Namespace, text: str) -> None:
    """Print the text, or write it where `--output` says."""
    path = arguments.output
    if path in (None, "-"):
        write(text)
        return
    if _is_an_input(path, arguments):
        verb = "overwrite" if os.path.exists(path) else "make"
        raise fault(f"--output would {verb} a file that is graded or grades", "choose another name", path)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(text)


def _is_an_input(path: str, arguments: Namespace) -> bool:
    folder, name = os.path.split(os.path.realpath(path))
    if name.lower().endswith(_SUITE_FILES) or (folder.endswith("answers") and name.endswith(".jsonl")):
        return True
    if not os.path.isfile(path):
        return False
    from markscheme.cli.output_guard import is_an_input

    return is_an_input(path, arguments)


def section(label: str, lines: Iterable[str], suites: int, style: Style) -> str:
    """It has a heading only when there are several suites."""
    text = log_text(line for block in lines for line in block.split("\n"))
    return text if suites == 1 else f"{style.paint(f'━━ {label}', 'bold')}\n\n{text}\n"
