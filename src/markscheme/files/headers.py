"""Turn column names as people write them into the names that a suite reads."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import pairwise

from markscheme.diagnostics import user_error
from markscheme.files.options import ReadContext
from markscheme.model.fields import COLUMN_FIELDS

ESSENTIAL_FIELDS = ("id", "input", "expected", "output")
_MAX_NAME_CHARS = 200


def fold_name(name: str) -> str:
    """A name without its case, spaces, underscores and hyphens, for comparing."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold())


class ColumnNames:
    """Decides what each column of a table is called.

    `Order ID` becomes `orderId` if a check or a prompt spells it so, and otherwise `order_id`.
    In a reference table (`has_fields` is false), a column that nothing names stays as it is typed,
    since a check may look it up by a value.
    """

    def __init__(self, context: ReadContext, has_fields: bool) -> None:
        self.has_fields = has_fields
        self.columns: Mapping[str, str] = {}
        if has_fields:
            self.columns = context.options.columns
        # The three tables below are keyed by folded name.
        self.mapped = {fold_name(column): column for column in self.columns.values()}
        self.fields = {fold_name(field): field for field in COLUMN_FIELDS if has_fields}
        self.spellings: dict[str, list[str]] = {}
        for name in context.options.names_in_use():
            if key := fold_name(name):
                self.spellings.setdefault(key, []).append(name)

    def count_known(self, cells: Sequence[str]) -> int:
        """How many different cells name a field, a mapped column or something that the suite reads."""
        keys = [fold_name(cell) for cell in set(cells) if len(cell) <= _MAX_NAME_CHARS]
        return sum(key in self.mapped or key in self.spellings or key.partition(".")[0] in self.fields for key in keys)

    def field_of(self, name: str) -> str:
        """The field that a column fills, such as `input` for `input.ticket`."""
        return next((field for field, column in self.columns.items() if column == name), name).partition(".")[0]

    def resolve_header(self, cells: Sequence[str], path: str, line: int) -> list[str]:
        """The name of each column in a header. Raises if two columns would share one."""
        typed = [cell.strip().strip("\ufeff\u200b") or f"column_{number}" for number, cell in enumerate(cells, 1)]
        wanted = [self._resolve(cell) for cell in typed]
        # Names that differ only in their spelling are different columns, unless the name is a field.
        clashing = _repeated(wanted) - set(self.fields.values())
        names = [cell if name in clashing else name for cell, name in zip(typed, wanted, strict=True)]
        if repeated := _repeated(names):
            places = " and ".join(str(number) for number, name in enumerate(names, 1) if name == min(repeated))
            raise user_error(f"columns {places} are both named `{min(repeated)}`", "rename or remove one", path, line)
        return names

    def _resolve(self, cell: str) -> str:
        key = fold_name(cell)
        if cell in self.columns.values() or (cell in self.spellings.get(key, ()) and key not in ESSENTIAL_FIELDS):
            return cell
        if known := self.mapped.get(key) or self.fields.get(key) or self._spelling(cell):
            return known
        if not self.has_fields:
            return cell
        owner, _, member = cell.partition(" ")
        if owner.lower() in ("input", "expected") and (spelled := self._spelling(member)):
            return f"{owner.lower()}.{spelled}"
        first, *rest = (part.strip() for part in cell.split("."))
        # After an exact field such as `expected.`, a capital is kept: the name may have to equal a key of the output.
        keeps_case = first in COLUMN_FIELDS
        parts = [self.fields.get(fold_name(first)) or self._spelling(first) or _snake_case(first)]
        for part in rest:
            if spelled := self._spelling(part):
                parts.append(spelled)
            elif keeps_case and " " not in part:
                parts.append(part)
            else:
                parts.append(_snake_case(part))
        return ".".join(parts)

    def _spelling(self, name: str) -> str | None:
        """How the checks and prompts spell this name, if they use it."""
        spellings = self.spellings.get(fold_name(name), [])
        if name in spellings:
            return name
        return next(iter(spellings), None)


def _snake_case(name: str) -> str:
    """The name in snake case. One word that starts in lower case, such as `orderId`, is left alone."""
    name = unicodedata.normalize("NFC", name)
    words = name.split()
    if len(words) == 1 and name[0].islower():
        return name
    return "_".join(words).lower()


def _repeated(names: Sequence[str]) -> set[str]:
    ordered = sorted(names)
    return {name for name, following in pairwise(ordered) if name == following}
