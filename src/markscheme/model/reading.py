"""The result of extracting a JSON value from an answer's raw text."""

from typing import Any, NamedTuple

from markscheme.model.paths import JsonPath


class Reading(NamedTuple):
    """The JSON value in a raw answer, and how it was obtained."""

    value: Any
    """Plain JSON data that holds only what arrived whole. None when the answer is not readable."""
    readable: bool
    repairs: list[str]
    """The name of each repair. Empty exactly when the raw text is valid JSON, or is not readable."""
    cut: list[str]
    """The paths that were lost, such as `output.lines[2].qty`. Empty when nothing was."""
    values: list[Any]
    """Every top-level value found, in order."""
    span: tuple[int, int] | None = None
    """Where the value stands in the raw text."""
    open_path: JsonPath | None = None
    """When content was lost, the innermost container of `value` still open. Those around it are open too."""
    problem: str = ""
    """Why the answer is not readable, or where it was cut."""

    @property
    def repaired(self) -> bool:
        """Whether the text needed any repair to give its value."""
        return bool(self.repairs)


def unreadable(problem: str, finish: str | None = None) -> Reading:
    """The reading of an answer with no value. If the model ran out of tokens, the whole value is what was lost."""
    return Reading(None, False, [], ["output"] if finish == "length" else [], [], problem=problem)
