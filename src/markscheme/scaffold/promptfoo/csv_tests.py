"""Read promptfoo's tests from a CSV file, in which the columns that start with `__` are not variables."""

from __future__ import annotations

import os
import re

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural, user_error
from markscheme.files.delimited import split_delimited
from markscheme.files.headers import ColumnNames
from markscheme.files.options import ReadContext
from markscheme.files.text import read_text
from markscheme.model.answer import Row
from markscheme.scaffold.promptfoo.assertions import is_assertion_type
from markscheme.scaffold.promptfoo.config import FILE, Config, is_code

_ASSERTION = re.compile(r"(not-)?([a-z0-9-]+)(?:\(([0-9]+(?:\.[0-9]+)?)\))?(?::(.*))?", re.DOTALL)
_ALIASES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_DEFAULT_THRESHOLD = 0.75
_THRESHOLD_COLUMN = re.compile(r"__config:__expected([0-9]*):threshold")


def read_csv_tests(config: Config, path: str) -> list[Row]:
    """A test for each row, in the shape of a config's own tests."""
    context = ReadContext()
    names: list[str] = []
    tests = []
    for record in split_delimited(read_text(path), path, ColumnNames(context, has_fields=False), context):
        if isinstance(record, Diagnostic):
            raise MarkschemeError(record)
        if not names:
            names = [name.strip() for name in record.cells]
            continue
        if any(cell.startswith("__expected") for cell in record.cells):
            raise user_error("this row looks like the header", "remove the rows above it", path, record.line)
        if len(record.cells) != len(names):
            message = f"this row has {plural(len(record.cells), 'cell')}, and the header has {len(names)}"
            raise user_error(message, 'put a cell that holds a comma in "quotes"', path, record.line)
        try:
            tests.append(_test_of(dict(zip(names, record.cells, strict=True))))
        except ValueError as error:
            raise user_error(str(error), "write a threshold as a number, such as 0.5", path, record.line) from None
    for name in names:
        if name.startswith("_") and any(name in test["vars"] for test in tests):
            config.note(f"the column `{name}` is a variable; a column of assertions starts with `__expected`")
    for warning in context.warnings:
        config.note(f"line {warning.line} of {os.path.basename(path)}: {warning.message}")
    return tests


def _test_of(row: dict[str, str]) -> Row:
    test: Row = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    thresholds = {}
    for name, cell in row.items():
        if not (name or cell):  # after a separator that ends the line
            continue
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif not cell.strip():
            continue
        elif name.startswith("__expected"):
            test["assert"].append(_assertion_of(cell.strip()))
        elif name in ("__prefix", "__suffix"):
            test["options"][name[2:]] = cell
        elif name in ("__description", "__providerOutput"):
            test[name[2:]] = cell
        elif name == "__threshold":
            test["threshold"] = _number(cell)
        elif name.startswith("__metadata:"):
            test["metadata"][name.removeprefix("__metadata:")] = cell
        elif column := _THRESHOLD_COLUMN.fullmatch(name):
            thresholds[int(column[1] or 1)] = _number(cell)
        elif not name.startswith(("__metric", "__metadata", "__config:")):
            test["vars"][name] = cell
    for number, assertion in enumerate(test["assert"], 1):
        if number in thresholds:
            assertion["threshold"] = thresholds[number]
    return test


def _number(cell: str) -> float:
    if not re.fullmatch(r"[0-9]{0,15}\.?[0-9]+", cell.strip()):
        raise ValueError(f"{cell!r} is not a number")
    return float(cell)


def _assertion_of(cell: str) -> Row:
    """The assertion in an `__expected` cell: `type(threshold): value`, or else the text that the answer must equal."""
    if cell.startswith(FILE) and is_code(cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    found = _ASSERTION.fullmatch(cell)
    if not found:
        return {"type": "equals", "value": cell}
    negation, name, threshold, value = found.groups("")
    if ":" in cell:
        name = _ALIASES.get(name, name)
    if not is_assertion_type(name):
        return {"type": "equals", "value": cell}
    return {"type": negation + name, "value": value.strip(), "threshold": float(threshold or _DEFAULT_THRESHOLD)}
