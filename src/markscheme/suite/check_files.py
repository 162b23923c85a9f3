"""Load check files into one list of statements, in date order, with each `use` brought in once."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from markscheme.bundle import bundled
from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, did_you_mean, user_error
from markscheme.engine.criteria import DatedStatement
from markscheme.files.references import References, is_inside
from markscheme.files.text import read_text
from markscheme.limits import MAX_CHECK_FILE_BYTES
from markscheme.suite.layout import CHECKS
from markscheme.syntax import nodes as n
from markscheme.syntax.parser import parse_leniently

_DATE = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")
_PACK_PREFIX = "std/"


class CheckFile(NamedTuple):
    """A parsed check file. `used` says that a `use` brought it in, and `in_pack` that it ships with markscheme."""

    tree: n.File
    date: str | None
    """A used file has the date of the file that uses it."""
    used: bool
    in_pack: bool


def is_date(text: str) -> bool:
    """Whether `text` is a real date, written as YYYY-MM-DD."""
    from datetime import date

    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def date_of(path: str) -> str | None:
    """Return the date in a file's name, if any."""
    match = _DATE.search(os.path.basename(path))
    if not match:
        return None
    if not is_date(match[0]):
        raise user_error(f"{match[0]} in this file's name is not a date", "write it as YYYY-MM-DD", path)
    return match[0]


def pack_names() -> list[str]:
    """Return the names of the bundled packs, as `use` takes them."""
    return sorted(_PACK_PREFIX + f.removesuffix(CHECKS) for f in os.listdir(bundled("checks")) if f.endswith(CHECKS))


class CheckFileLoader:
    """Parses check files and those that they `use`. It collects errors, and does not raise them."""

    def __init__(self, references: References) -> None:
        self.references = references
        self.files: list[CheckFile] = []
        self.statements: list[DatedStatement] = []
        self.errors: list[Diagnostic] = []
        self._seen: set[str] = set()

    def load(self, paths: Sequence[str], as_of: str | None) -> None:
        """Load the files by date and then by name, leaving out those dated after `as_of`."""
        for date, _, path in sorted((date_of(path) or "", os.path.basename(path), path) for path in paths):
            if as_of is None or date <= as_of:
                self._load_file(path, date or None, used=False)

    def _load_file(self, path: str, date: str | None, used: bool) -> None:
        real = os.path.realpath(path)
        if real in self._seen:
            return
        self._seen.add(real)
        try:
            tree, errors = parse_leniently(Source(path, self._read(path)))
        except MarkschemeError as error:
            self.errors += error.diagnostics
            return
        in_pack = is_inside(real, os.path.realpath(bundled("checks")))
        self.errors += errors
        self.files.append(CheckFile(tree, date, used, in_pack))
        for statement in tree.statements:
            self.statements.append(DatedStatement(statement, date, in_pack, len(self.statements)))
            if isinstance(statement, n.Use):
                self._load_used_file(statement, date)

    def _read(self, path: str) -> str:
        if not self.references.admits(path):
            raise user_error("this link leads outside the repository", "keep check files in the repository", path)
        if os.path.isfile(path) and os.path.getsize(path) > MAX_CHECK_FILE_BYTES:
            raise user_error(f"this file is past the limit of {MAX_CHECK_FILE_BYTES // 2**20} MB", "split it", path)
        return read_text(path, self.references.read_context)

    def _load_used_file(self, use: n.Use, date: str | None) -> None:
        try:
            self._load_file(self._used_path(use), date, used=True)
        except MarkschemeError as error:
            self.errors += error.diagnostics
        except RecursionError:
            self.errors.append(Diagnostic.at(use.span, "too many files use each other in a row", "shorten the chain"))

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
