"""Find the calls that stored answers record and the ledger lacks, so that a lost ledger does not reset the cap."""

from __future__ import annotations

import re
from collections.abc import Collection

from markscheme.diagnostics import Diagnostic, plural
from markscheme.model.answer import Row
from markscheme.store.ledger import LedgerEntry, dollars, is_amount, total
from markscheme.store.reader import stored_chunks, stored_rows
from markscheme.suite.loaded import LoadedSuite

_CALL = re.compile(r'"call"(?::"(\w+)")?')  # the id is left out unless it is spelt as markscheme writes it


def cost_of_call(row: Row) -> float | None:
    """Return what a stored row's own call cost, without any earlier attempts of its loop."""
    cost = row.get("attempt_cost", row.get("cost"))
    return cost if is_amount(cost) else None


def was_fetched(row: Row) -> bool:
    """Whether `grade run` got this stored answer, so that its call belongs in the suite's ledger."""
    return "call" in row and "imported" not in row


def find_unrecorded_calls(
    suite: LoadedSuite, recorded: Collection[str], warnings: list[Diagnostic]
) -> list[LedgerEntry]:
    """Return an entry for each paid answer whose call id is not in `recorded`, and warn if there is any."""
    # Searching the text is many times quicker than parsing it, and nearly always finds every call recorded.
    if all(call in recorded for lines in stored_chunks(suite) for call in _CALL.findall(lines.decode("latin-1"))):
        return []
    found = {}
    for row in filter(was_fetched, stored_rows(suite)):
        if str(row["call"]) not in recorded and (cost := cost_of_call(row)):
            found[str(row["call"])] = LedgerEntry({"cost": cost})
    if found:
        message = f"the ledger lacks the calls of {plural(len(found), 'stored answer')}"
        hint = f"their {dollars(total(found.values()))} still counts against the cap; restore the ledger if you can"
        warnings.append(Diagnostic(message, hint, suite.ledger or ""))
    return list(found.values())
