"""Read whole JSON documents, and explain JSON errors and merge conflicts."""

from __future__ import annotations

import re
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.files.options import ReadContext
from markscheme.files.text import read_text
from markscheme.limits import MAX_NESTING
from markscheme.model.json_text import loads

MAX_ROW_NESTING = 4 * MAX_NESTING  # an `output` between the two limits is an unreadable answer, not a broken row
_CONFLICT_MARKER = r"(?m)^(?:[<>|]{7}(?: .*)?|={7})\r?$"


def conflict_error(line: str, path: str, number: int) -> Diagnostic | None:
    """An error if the line is a Git merge-conflict marker, and otherwise None."""
    if line[:7] not in ("<<<<<<<", "=======", ">>>>>>>", "|||||||") or not re.match(_CONFLICT_MARKER, line):
        return None
    hint = "keep the lines of both sides and delete the markers; `merge=union` in .gitattributes does so for you"
    return Diagnostic("this is a merge-conflict marker", hint, path, number, 1, line.rstrip(), 7)


def find_conflict(text: str, path: str) -> Diagnostic | None:
    """An error at the first merge-conflict marker in the text, or None."""
    found = re.search(_CONFLICT_MARKER, text)
    if not found:
        return None
    return conflict_error(found[0], path, text.count("\n", 0, found.start()) + 1)


def json_error(error: ValueError, text: str, path: str, first_line: int = 1) -> Diagnostic:
    """A JSON parser's error as a diagnostic, where `text` starts on `first_line` of the file."""
    line, column = getattr(error, "lineno", 1), getattr(error, "colno", 1)
    lines = text.split("\n", line)
    excerpt = lines[min(line, len(lines)) - 1].rstrip("\r")
    message = f"this is not valid JSON: {getattr(error, 'msg', error)}"
    return Diagnostic(message, _json_hint(excerpt, column), path, first_line + line - 1, column, excerpt)


def _json_hint(line: str, column: int) -> str:
    before, rest = line[: column - 1], line[column - 1 :]
    if before.endswith("\r") or rest.startswith("\r"):
        return "these lines end in a carriage return alone; save the file with line feeds"
    if rest.startswith(("//", "/*", "#", "```")):
        return "JSON has no comments or code fences; remove it"
    if rest.startswith(("'", "\u201c", "\u201d", "True", "False", "None", "NaN")):
        return 'JSON takes straight "double quotes", true, false and null'
    if before.rstrip().endswith(",") or rest.strip() == ",":
        return "look for a comma with nothing after it"
    return "fix the line or remove it"


def read_json(path: str, context: ReadContext | None = None) -> Any:
    """The one JSON value in a file."""
    text = read_text(path, context)
    try:
        return loads(text)
    except ValueError as error:
        raise MarkschemeError(find_conflict(text, path) or json_error(error, text, path)) from None


def parse_json_values(text: str, path: str) -> list[Any]:
    """The JSON values in a text: one, or several indented ones in a row, as `jq` prints them."""
    try:
        return [loads(text, MAX_ROW_NESTING)]
    except ValueError as error:
        problem = find_conflict(text, path) or json_error(error, text, path)
    try:
        return [loads(part, MAX_ROW_NESTING) for part in re.split(r"(?<=\n[}\]])\s*\n(?=[{\[])", text)]
    except ValueError:
        raise MarkschemeError(problem) from None


def flatten_documents(documents: list[Any]) -> list[Any]:
    """The would-be rows of a file: the items of each document that is a list, and each other document itself."""
    items = []
    for document in documents:
        if type(document) is list:
            items += document
        else:
            items.append(document)
    return items
