"""One suite's part of a command's text."""

from collections.abc import Iterable

from markscheme.report.style import Style, log_text


def section(label: str, lines: Iterable[str], suites: int, style: Style) -> str:
    """It has a heading only when there are several suites."""
    text = log_text(line for block in lines for line in block.split("\n"))
    return text if suites == 1 else f"{style.paint(f'━━ {label}', 'bold')}\n\n{text}\n"
