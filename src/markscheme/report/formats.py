"""The formats behind `--format`. Each is a module here with `render(reports, style) -> str`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from markscheme.model.report import Report
from markscheme.report.terminal import Style


class Format(NamedTuple):
    module: str
    keep: int | None = None
    """How many findings it shows for each grade, check and arm; None for all."""
    keep_answers: bool = False


FORMATS = {
    "text": Format("text", keep=3),
    "json": Format("json_report"),
    "junit": Format("junit", keep_answers=True),
    "markdown": Format("markdown", keep=5),
    "github": Format("github", keep=5),
    "csv": Format("csv_report", keep_answers=True),
    "html": Format("html_report", keep_answers=True),
}


def render(name: str, reports: Sequence[Report], style: Style) -> str:
    text: str = import_module(f"markscheme.report.{FORMATS[name].module}").render(reports, style)
    return text
