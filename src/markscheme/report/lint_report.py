"""What `grade lint` prints, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from markscheme import exit_codes
from markscheme.diagnostics import plural
from markscheme.lint.rules import LintResult
from markscheme.report.json_report import diagnostic_json
from markscheme.report.terminal import Style

_FORMAT = 1


def lint_lines(result: LintResult, strict: bool, style: Style) -> Iterator[str]:
    """The lines for a terminal: the warnings, and how many there are."""
    for warning in result.warnings:
        yield warning.render("warning")
        yield ""
    if result.errors:
        yield f"{plural(len(result.errors), 'fault')} in the files → {style.paint('error', 'error')}"
        return
    if not result.has_answers:
        yield style.paint("there are no answers yet, so only the cases and examples were tried", "dim")
    if result.warnings:
        yield style.paint(plural(len(result.warnings), "warning"), "risky")
    else:
        yield style.paint("no warnings", "ship")


def lint_json(result: LintResult, strict: bool) -> dict[str, Any]:
    """The object for `--format json`."""
    return {
        "format": _FORMAT,
        "suite": result.suite,
        "verdict": exit_codes.RESULT_NAMES[result.exit_code(strict)],
        "warnings": [{"kind": kind, **diagnostic_json(warning)} for kind, warning in result.violations],
        "errors": list(map(diagnostic_json, result.errors)),
    }
