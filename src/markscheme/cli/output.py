"""What commands print: reports, diagnostics and the progress bar."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from time import monotonic

from markscheme.diagnostics import Diagnostic, escape_unprintable, plural, user_error
from markscheme.model.report import Report
from markscheme.report.formats import render
from markscheme.report.terminal import Style, log_text
from markscheme.suite.layout import LABELS

_MAX_DIAGNOSTICS = 50
_SUITE_FILES = (".checks", "grade.toml", "grade.lock", "ledger.jsonl", "cases.jsonl")
_BAR_DELAY_SECONDS = 0.5
_BAR_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24


def write(text: str) -> None:
    """Print text to standard output. A closed pipe is no error."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        # `| head` has seen enough. The exit code is still the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_lines(lines: Iterable[str]) -> None:
    """Print lines to standard output, with their control characters escaped."""
    write("".join(f"{escape_unprintable(line)}\n" for line in lines))


def print_diagnostics(diagnostics: Sequence[Diagnostic], level: str = "error") -> None:
    """Print the first diagnostics to standard error, and count the rest."""
    for diagnostic in diagnostics[:_MAX_DIAGNOSTICS]:
        print(diagnostic.render(level), file=sys.stderr)
    if len(diagnostics) > _MAX_DIAGNOSTICS:
        print(f"… and {plural(len(diagnostics) - _MAX_DIAGNOSTICS, f'more {level}')}", file=sys.stderr)


def print_warnings(warnings: Sequence[Diagnostic]) -> None:
    """Print warnings to standard error."""
    print_diagnostics(warnings, "warning")


def write_reports(reports: Sequence[Report], arguments: Namespace) -> None:
    """Write reports as `--format` and `--output` ask. Errors in files also go to standard error."""
    for report in reports:
        print_diagnostics(report.faults)
    write_output(arguments, render(arguments.format, reports, output_style(arguments)))


def output_style(arguments: Namespace) -> Style:
    """The style that `--output` and `--all` ask for. A file is never coloured."""
    style = Style.of(sys.stdout) if arguments.output in (None, "-") else Style()
    return style._replace(show_all=getattr(arguments, "all", False))


def write_output(arguments: Namespace, text: str) -> None:
    """Write text to the file that `--output` names, or else to standard output."""
    path = arguments.output
    if path in (None, "-"):
        write(text)
        return
    if _is_an_input(path, arguments):
        verb = "overwrite" if os.path.exists(path) else "make"
        raise user_error(f"--output would {verb} a file that is graded or grades", "choose another name", path)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write(text)


def _is_an_input(path: str, arguments: Namespace) -> bool:
    """Whether a suite reads this file, or would if it existed."""
    folder, name = os.path.split(os.path.realpath(path))
    if name.lower().endswith(_SUITE_FILES) or (folder.endswith("answers") and name.endswith(".jsonl")):
        return True
    if f".{name.lower()}".endswith(f".{LABELS}"):
        return True
    if not os.path.isfile(path):
        return False
    from markscheme.cli.output_guard import is_an_input

    return is_an_input(path, arguments)


def format_suite_section(label: str, lines: Iterable[str], suite_count: int, style: Style) -> str:
    """One suite's lines as text, under its label if there are several suites."""
    text = log_text(line for block in lines for line in block.split("\n"))
    if suite_count == 1:
        return text
    return f"{style.paint(f'━━ {label}', 'bold')}\n\n{text}\n"


class ProgressBar:
    """A progress bar on standard error. It appears only on a terminal, and only once the work takes a while."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._next_draw = monotonic() + _BAR_DELAY_SECONDS
        self._drawn = False

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, total: int, remark: str = "") -> None:
        if not self._is_terminal or monotonic() < self._next_draw:
            return
        self._next_draw = monotonic() + _BAR_REDRAW_SECONDS
        self._drawn = True
        share = min(1.0, done / total) if total else 0.0
        filled = round(share * _BAR_WIDTH)
        bar = "█" * filled + "░" * (_BAR_WIDTH - filled)
        print(f"\r{bar} {share:4.0%} {remark}\x1b[K", end="", file=sys.stderr, flush=True)
