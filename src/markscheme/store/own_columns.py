"""An imported answer's own columns: those in which its row differed from the case that it shares with others.

In a file with no cases, each row is its own case. A suite has one case for each id, so the differences are stored with
the answer, as `imported.own`:

    {COLUMN: {"value"?: the row's value, "instead_of"?: a hash of the case's value}}

An own value holds for as long as the case has the value that it stood in for, so an edit to the case wins.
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
    if type(origin) is not dict or not origin.keys() & {"own", "made_case"} or answer.case is answer.row:
        return answer
    case = dict(answer.case)
    if "input" in case and "messages" in answer.row:
        case.setdefault("messages", answer.row["messages"])
    own = origin.get("own")
    if type(own) is not dict:
        own = {}
    for name, column in own.items():
        if type(column) is dict and column.get("instead_of") == _hash_of(answer.case, name):
            case.pop(name, None)
            if "value" in column:
                case[name] = column["value"]
    if "input" not in case and case.keys() & set(LABEL_FIELDS):
        case["input"] = input_of(case, is_answer=True)  # or else the labels would count as input
    return answer._replace(case=case)


def _hash_of(case: Row, name: str) -> str | None:
    if name not in case:
        return None
    return digest(case[name])
