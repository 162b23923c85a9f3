"""Check files to one record of statements: in date order, with each `use` brought in once."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from markscheme.bundle import bundled
from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, did_you_mean, fault
from markscheme.engine.check.criteria import DatedStatement
from markscheme.files.references import References, is_inside
from markscheme.files.text import read_text
from markscheme.limits import MAX_CHECK_FILE_BYTES
from markscheme.suite.layout import CHECKS
from markscheme.syntax import nodes as n
from markscheme.syntax.parser import parse_leniently

_DATE = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")
_PACK_PREFIX = "std/"


class CheckFile(NamedTuple):
    tree: n.File
    date: str | None
    """A used file has the date of the file that uses it."""
    used: bool
    in_pack: bool


def is_date(text: str) -> bool:
    from datetime import date

    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def date_of(path: str) -> str | None:
    found = _DATE.search(os.path.basename(path))
    if found and not is_date(found[0]):
        raise fault(f"{found[0]} in this file's name is not a date", "write it as YYYY-MM-DD", path)
    return found[0] if found else None


def pack_names() -> list[str]:
    return sorted(_PACK_PREFIX + f.removesuffix(CHECKS) for f in os.listdir(bundled("checks")) if f.endswith(CHECKS))


class Loader:
    def __init__(self, references: References) -> None:
        self.references = references
        self.files: list[CheckFile] = []
        self.record: list[DatedStatement] = []
        self.faults: list[Diagnostic] = []
        self._seen: set[str] = set()

    def load(self, paths: Sequence[str], as_of: str | None) -> None:
        for date, _, path in sorted((date_of(path) or "", os.path.basename(path), path) for path in paths):
            if as_of is None or date <= as_of:
                self._file(path, date or None, used=False)

    def _file(self, path: str, date: str | None, used: bool) -> None:
        real = os.path.realpath(path)
        if real in self._seen:
            return
        self._seen.add(real)
        try:
            tree, faults = parse_leniently(Source(path, self._text(path)))
        except MarkschemeError as error:
            self.faults += error.diagnostics
            return
        in_pack = is_inside(real, os.path.realpath(bundled("checks")))
        self.faults += faults
        self.files.append(CheckFile(tree, date, used, in_pack))
        for statement in tree.statements:
            self.record.append(DatedStatement(statement, date, in_pack, len(self.record)))
            if isinstance(statement, n.Use):
                self._use(statement, date)

    def _text(self, path: str) -> str:
        if not self.references.admits(path):
            raise fault("this link leads outside the repository", "keep check files in the repository", path)
        if os.path.isfile(path) and os.path.getsize(path) > MAX_CHECK_FILE_BYTES:
            raise fault(f"this file is past the limit of {MAX_CHECK_FILE_BYTES // 2**20} MB", "split it", path)
        return read_text(path, self.references.read_context)

    def _use(self, use: n.Use, date: str | None) -> None:
        try:
            self._file(self._used_path(use), date, used=True)
        except MarkschemeError as error:
            self.faults += error.diagnostics
        except RecursionError:
            self.faults.append(Diagnostic.at(use.span, "too many files use each other in a row", "shorten the chain"))

    def _used_path(self, use: n.Use) -> str:
        if use.target.startswith(_PACK_PREFIX):
            packs, name = pack_names(), use.target.removesuffix(CHECKS)
            if name in packs:
                return os.path.join(bundled("checks"), name.removeprefix(_PACK_PREFIX) + CHECKS)
            if name == use.target:
                hint = f"{did_you_mean(name, packs)} The packs are {', '.join(packs)}".strip()
                raise MarkschemeError(Diagnostic.at(use.span, f"there is no pack {use.target!r}", hint))
        path = self.references.locate(use.target, use.span)
        if not path.lower().endswith(CHECKS):
            raise MarkschemeError(Diagnostic.at(use.span, f"`use` takes a {CHECKS} file", "for data, write table(…)"))
        return path
