"""The table of report formats behind `--format`.

To add a format, write a module in this package with `render(reports, style) -> str`, and give it a line in `FORMATS`.
The flag's choices, the choice by file ending and shell completion all come from that line.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from markscheme.model.report import Report
from markscheme.report.terminal import Style


class Format(NamedTuple):
    """A report format, and what grading has to keep for it."""

    module: str
    """Its module in this package, which is imported only when the format is used."""
    endings: tuple[str, ...] = ()
    """The endings of an `--output` file that choose this format."""
    max_findings: int | None = None
    """How many findings it shows for each grade, check and arm; None for all."""
    needs_answers: bool = False
    """Whether it lists every answer, and so reads `Report.graded`."""


FORMATS = {
    "text": Format("text", max_findings=3),
    "json": Format("json_report", (".json", ".jsonl")),
    "junit": Format("junit", (".xml",), needs_answers=True),
    "markdown": Format("markdown", (".md", ".markdown"), max_findings=5),
    "github": Format("github", max_findings=5),
    "csv": Format("csv_report", (".csv",), needs_answers=True),
    "html": Format("html_report", (".html", ".htm"), needs_answers=True),
}


def format_for_ending(ending: str) -> str:
    """The name of the format that a file ending such as `.html` stands for, or else `text`."""
    for name, report_format in FORMATS.items():
        if ending.lower() in report_format.endings:
            return name
    return "text"


def render(name: str, reports: Sequence[Report], style: Style) -> str:
    """The reports as one text in the named format."""
    text: str = import_module(f"markscheme.report.{FORMATS[name].module}").render(reports, style)
    return text
