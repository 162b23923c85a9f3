"""An imported answer's own columns: those in which its row differed from the case that it shares with others.

In a file with no cases, each row is its own case. A suite has one case for each id, so the differences are stored with
the answer, as `imported.own`:

    {COLUMN: {"value"?: the row's value, "instead_of"?: a hash of the case's value}}

An own value holds for as long as the case has the value that it stood in for, so an edit to the case wins.

`imported.shared` names the user's columns in which the row equalled a case that was there before the import.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from markscheme.model.answer import Answer, Row, input_of
from markscheme.model.fields import LABEL_FIELDS
from markscheme.suite.digests import digest


def differing_columns(carried: Row, case: Row, names: Iterable[str]) -> Row:
    """The stored form of the differences, among the columns `names`, between a row's own case and the shared one."""
    own = {}
    for name in names:
        if name == "id" or _hash_of(carried, name) == _hash_of(case, name):
            continue
        column: dict[str, Any] = {}
        if name in carried:
            column["value"] = carried[name]
        if name in case:
            column["instead_of"] = _hash_of(case, name)
        own[name] = column
    return own


def with_own_columns(answer: Answer) -> Answer:
    """The stored answer, with its case as its own row had it."""
    origin = answer.row.get("imported")
    if type(origin) is not dict or answer.case is answer.row:
        return answer
    may_need_input = "made_case" in origin and ("input" not in answer.case or "messages" in answer.row)
    if not ("own" in origin or may_need_input):
        return answer
    case = dict(answer.case)
    if "input" in case and "messages" in answer.row:
        case.setdefault("messages", answer.row["messages"])
    for name, column in _part_of(origin, "own", dict).items():
        if type(column) is dict and column.get("instead_of") == _hash_of(answer.case, name):
            case.pop(name, None)
            if "value" in column:
                case[name] = column["value"]
    if "input" not in case and case.keys() & set(LABEL_FIELDS):
        case["input"] = input_of(case, is_answer=True)  # or else the labels would count as input
    return answer._replace(case=case)


def imported_columns(answer: Answer) -> Row:
    """The columns that a stored answer's row had in the file that it was imported from, beside those stored in it."""
    origin = answer.row.get("imported")
    if type(origin) is not dict:
        return {}
    columns = {name: answer.case[name] for name in _part_of(origin, "shared", list) if name in answer.case}
    if "made_case" in origin:
        columns = dict(answer.case)
    for name, column in _part_of(origin, "own", dict).items():
        columns.pop(name, None)
        if type(column) is dict and "value" in column:
            columns[name] = column["value"]
    return {**columns, **_part_of(origin, "fields", dict)}


def _part_of(origin: Row, name: str, kind: type) -> Any:
    """One part of an answer's `imported`. It is empty if it is missing or of another type."""
    if type(origin.get(name)) is kind:
        return origin[name]
    return kind()


def _hash_of(case: Row, name: str) -> str | None:
    if name not in case:
        return None
    return digest(case[name])
