"""Column names as people write them, to the names that the suite reads."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from markscheme.diagnostics import fault
from markscheme.files.options import ReadContext

FIELDS = (
    *("id", "input", "expected", "group", "holdout", "arm", "model", "repeat", "output", "finish"),
    *("tool_calls", "steps", "usage", "cost", "seconds", "error"),
)
ESSENTIAL = ("id", "input", "expected", "output")


def folded(name: str) -> str:
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold())


class Names:
    """`Order ID` becomes `orderId` if a check or a prompt spells it so, and otherwise `order_id`.

    In a reference table (`has_fields` is false), a column that nothing names stays as it is typed,
    since a check may look it up by a value.
    """

    def __init__(self, context: ReadContext, has_fields: bool) -> None:
        self.has_fields = has_fields
        self.columns = context.options.columns if has_fields else {}
        self.mapped = {folded(column): column for column in self.columns.values()}
        self.fields = {folded(field): field for field in FIELDS if has_fields}
        self.spellings: dict[str, list[str]] = {}
        for name in context.options.names_in_use():
            if key := folded(name):
                self.spellings.setdefault(key, []).append(name)

    def knows(self, cell: str) -> bool:
        if len(cell) > 200:
            return False
        key = folded(cell)
        return key in self.mapped or key in self.spellings or key.partition(".")[0] in self.fields

    def field_of(self, name: str) -> str:
        """The field that a column fills, such as `input` for `input.ticket`."""
        return next((field for field, column in self.columns.items() if column == name), name).partition(".")[0]

    def header(self, cells: Sequence[str], path: str, line: int) -> list[str]:
        typed = [cell.strip().strip("\ufeff\u200b") or f"column_{at}" for at, cell in enumerate(cells, 1)]
        wanted = [self._name(cell) for cell in typed]
        # Names that differ only in their spelling are different columns, unless the name is one of ours.
        clashing = _repeated(wanted) - set(self.fields.values())
        names = [cell if name in clashing else name for cell, name in zip(typed, wanted, strict=True)]
        if repeated := _repeated(names):
            places = " and ".join(str(at) for at, name in enumerate(names, 1) if name == min(repeated))
            raise fault(f"columns {places} are both named `{min(repeated)}`", "rename or remove one", path, line)
        return names

    def _name(self, cell: str) -> str:
        key = folded(cell)
        if cell in self.columns.values() or (cell in self.spellings.get(key, ()) and key not in ESSENTIAL):
            return cell
        if known := self.mapped.get(key) or self.fields.get(key) or self._spelling(cell):
            return known
        if not self.has_fields:
            return cell
        owner, _, member = cell.partition(" ")
        if owner.lower() in ("input", "expected") and (spelled := self._spelling(member)):
            return f"{owner.lower()}.{spelled}"
        first, *rest = (part.strip() for part in cell.split("."))
        # After a clean `expected.`, a capital is meant: it may have to equal a key of the output.
        is_meant = first in FIELDS
        start = self.fields.get(folded(first)) or self._spelling(first) or _plain(first)
        return ".".join([start, *(self._spelling(p) or (p if is_meant and " " not in p else _plain(p)) for p in rest)])

    def _spelling(self, name: str) -> str | None:
        spellings = self.spellings.get(folded(name), [])
        return name if name in spellings else next(iter(spellings), None)


def _plain(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    words = name.split()
    return name if len(words) == 1 and name[0].islower() else "_".join(words).lower()


def _repeated(names: Sequence[str]) -> set[str]:
    ordered = sorted(names)
    return {name for name, following in pairwise(ordered) if name == following}
