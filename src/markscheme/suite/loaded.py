"""A suite in memory: its program, cases and config."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from markscheme.diagnostics import MarkschemeError, display_path, fault
from markscheme.engine.criteria import Criteria
from markscheme.engine.program import Program
from markscheme.files.documents import Row
from markscheme.files.references import References, boundary_of
from markscheme.suite.cases import load_cases
from markscheme.suite.digests import digest
from markscheme.suite.layout import CHECKS, CONFIG, Layout, find_suites
from markscheme.suite.loading import Loader, is_date
from markscheme.syntax.canonical import canonical
from markscheme.syntax.nodes import Use

if TYPE_CHECKING:
    from markscheme.suite.config import Arm, Config
    from markscheme.suite.requests import Requests


class Recipe(NamedTuple):
    """All that it takes to load a suite, also in another process. With no layout, the suite is just `checks`."""

    layout: Layout | None = None
    checks: tuple[str, ...] = ()
    cases: str | None = None
    as_of: str | None = None
    columns: Mapping[str, str] = {}
    encoding: str | None = None

    @property
    def label(self) -> str:
        return self.layout.label if self.layout else display_path(os.path.abspath(self.checks[0]))


def recipes_for(places: Sequence[str], base: Recipe = Recipe()) -> list[Recipe]:  # noqa: B008
    """A recipe for each suite that the arguments name. A check file stands for itself, with its folder's data."""
    if not places:
        return [base._replace(layout=layout) for layout in find_suites([])]
    return [
        base._replace(layout=layout, checks=base.checks or ((place,) if place.endswith(CHECKS) else ()))
        for place in dict.fromkeys(places)
        for layout in find_suites([place])
    ]


class LoadedSuite:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.layout = recipe.layout
        self.label = recipe.label
        if recipe.as_of is not None and not is_date(recipe.as_of):
            raise fault(f"{recipe.as_of!r} is not a date", "write it as YYYY-MM-DD")
        self.config = self._load_config()
        self.arms: Mapping[str, Arm] = self.config.arms if self.config else {}
        self.check_files = self._check_files()
        folders = {self.layout.folder} if self.layout else set()
        folders |= {
            path if os.path.isdir(path) else os.path.dirname(path) for path in map(os.path.abspath, recipe.checks)
        }
        self.references = References([boundary_of(folder) for folder in folders], recipe.encoding)
        loader = Loader(self.references)
        loader.load(self.check_files, recipe.as_of)
        self.files = loader.files
        self.program = self._compile(loader)

    def resolve(self, relative: str) -> str:
        """A path from `grade.toml`."""
        assert self.layout
        return os.path.normpath(os.path.join(self.layout.folder, relative))

    def prompt_file(self, arm: str | None = None) -> str | None:
        own = self.arms[arm].prompt if arm in self.arms and arm is not None else None
        named = own or (self.config.prompt if self.config else None)
        return self.resolve(named) if named else self.layout.prompt_file() if self.layout else None

    @cached_property
    def store(self) -> str | None:
        """The folder of stored answers, which may not exist yet."""
        return self._path("answers", "answers")

    @cached_property
    def ledger(self) -> str | None:
        return self._path("ledger", "ledger.jsonl")

    @cached_property
    def cases_file(self) -> str | None:
        if self.recipe.cases or not self.layout:
            return self.recipe.cases
        return self.resolve(self.config.cases) if self.config and self.config.cases else self.layout.cases_file()

    @cached_property
    def cases(self) -> dict[str, Row] | None:
        """By id, in the file's order. None when each answer is its own case."""
        return (
            load_cases(self.cases_file, self.recipe.columns, self.recipe.encoding, self.references.notices)
            if self.cases_file
            else None
        )

    @cached_property
    def requests(self) -> Requests:
        from markscheme.suite.requests import Requests

        return Requests(self)

    @cached_property
    def grader(self) -> str:
        """The fingerprint of the criteria, the files that they read, and the answer key."""
        criteria = [canonical(file.tree) for file in self.files]
        return digest([criteria, self._reference_data, self.cases])

    def _path(self, key: str, default: str) -> str | None:
        named = getattr(self.config, key, None)
        return self.resolve(named) if named else self.layout.path(default) if self.layout else None

    def _load_config(self) -> Config | None:
        if not (self.layout and os.path.exists(self.layout.path(CONFIG))):
            return None
        from markscheme.suite.config_file import load_config

        return load_config(self.layout.path(CONFIG))

    def _check_files(self) -> list[str]:
        named = self.recipe.checks or [self.resolve(path) for path in getattr(self.config, "checks", None) or ()]
        if not named and self.layout:
            return self.layout.check_files()
        return [file for path in map(os.path.abspath, named) for file in _check_files_at(path)]

    def _compile(self, loader: Loader) -> Program:
        try:
            program = Program(Criteria(loader.record), self.references)
        except MarkschemeError as error:
            # A statement that did not parse defines nothing, so faults about the names it may have held are noise.
            sure = [
                fault for fault in error.diagnostics if not (loader.faults and _may_be_knock_on(fault.message, loader))
            ]
            raise MarkschemeError(*sorted(loader.faults + sure, key=lambda fault: (fault.path, fault.line))) from None
        if loader.faults:
            raise MarkschemeError(*loader.faults)
        if not program.checks:
            when = f" as of {self.recipe.as_of}" if self.recipe.as_of else ""
            hint = 'write one in a dated file, such as: check "has an issue" missed require output.issue is not empty'
            raise fault(f"there are no checks{when}, so nothing can pass", hint, self.label)
        self._reference_data = list(self.references.data.values())
        return program


def _check_files_at(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    return [os.path.join(path, name) for name in sorted(os.listdir(path)) if name.endswith(CHECKS) and name[0] != "."]


def _may_be_knock_on(message: str, loader: Loader) -> bool:
    if not message.startswith(("unknown ", "there is no earlier")):
        return False
    name = message.split("`")[1]
    if any(isinstance(statement.node, Use) for statement in loader.record):
        return True
    return any(f"let {name}" in file.tree.source.text or f'"{name}"' in file.tree.source.text for file in loader.files)
