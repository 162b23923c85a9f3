"""The first step of loading a suite: its config, and the paths that the config leads to."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from markscheme.diagnostics import display_path
from markscheme.files.options import ReadOptions
from markscheme.files.references import References, boundary_of
from markscheme.suite.layout import CHECKS, CONFIG, LABELS, Layout, check_files_at, find_suites, split_prompt

if TYPE_CHECKING:
    from markscheme.suite.config import Arm, Config


class SuiteSpec(NamedTuple):
    """All that it takes to load a suite, even in another process. With no layout, the suite is just `checks`."""

    layout: Layout | None = None
    checks: tuple[str, ...] = ()
    cases: str | None = None
    as_of: str | None = None
    columns: Mapping[str, str] = {}
    encoding: str | None = None
    sheets: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The suite's name in reports."""
        if self.layout:
            return self.layout.label
        return display_path(os.path.abspath(self.checks[0]))

    @property
    def labels_file(self) -> str:
        """Where the labels go: in the suite's folder or, with no suite, beside the first checks."""
        if self.layout:
            return self.layout.path(LABELS)
        folder = os.path.abspath(self.checks[0])
        if not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        return os.path.join(folder, LABELS)


def specs_for(places: Sequence[str], base: SuiteSpec = SuiteSpec()) -> list[SuiteSpec]:  # noqa: B008
    """Return a spec for each suite that the arguments name. A check file stands for itself, with its folder's data."""
    if not places:
        return [base._replace(layout=layout) for layout in find_suites([])]
    specs = []
    for place in dict.fromkeys(places):
        checks = base.checks
        if not checks and place.endswith(CHECKS):
            checks = (place,)
        specs += [base._replace(layout=layout, checks=checks) for layout in find_suites([place])]
    return specs


class ConfiguredSuite:
    """A suite's config and the paths of its files, without its checks or cases.

    `names_in_use` gives the field names whose spelling a table's columns take.
    """

    def __init__(self, spec: SuiteSpec, names_in_use: Callable[[], list[str]]) -> None:
        self.spec = spec
        self.layout = spec.layout
        self.label = spec.label
        options = ReadOptions(spec.encoding, spec.columns, spec.sheets, names_in_use)
        boundaries = [boundary_of(folder) for folder in _own_folders(spec)]
        self.references = References(boundaries, options, os.path.abspath(os.path.dirname(spec.labels_file)))
        self.config = self._load_config()
        self.arms: Mapping[str, Arm] = {}
        if self.config:
            self.arms = self.config.arms
        self.check_files = self._find_check_files()
        """The paths of the check files, without those that they `use`."""

    def resolve(self, relative: str) -> str:
        """Return the full path for a path written in `grade.toml`."""
        assert self.layout
        return os.path.normpath(os.path.join(self.layout.folder, relative))

    def can_run(self, arm: str) -> bool:
        """Whether the arm has a provider to get answers from."""
        return arm in self.arms and self.arms[arm].provider is not None

    def prompt_file(self, arm: str | None = None) -> str | None:
        """Return the path of the file that holds the arm's own prompt, or else the suite's."""
        path, _ = split_prompt(self._prompt_reference(arm))
        return self._confined(path or None)

    def prompt_constant(self, arm: str | None = None) -> str:
        """Return the NAME of a prompt that is given as `app.py:NAME`, or else an empty string."""
        return split_prompt(self._prompt_reference(arm))[1]

    def _prompt_reference(self, arm: str | None) -> str:
        if arm is not None and arm in self.arms and (own := self.arms[arm].prompt):
            return self.resolve(own)
        if not self.layout:
            return ""
        return self._configured_path("prompt") or self.layout.prompt_file() or ""

    @cached_property
    def store(self) -> str | None:
        """The folder of stored answers, which may not exist yet."""
        return self._path_or_default("answers", "answers")

    @cached_property
    def ledger(self) -> str | None:
        """The path of the ledger, which may not exist yet."""
        return self._path_or_default("ledger", "ledger.jsonl")

    @cached_property
    def labels_file(self) -> str:
        """The path of the labels, which may not exist yet."""
        return self.references.confine(self.spec.labels_file)

    @cached_property
    def cases_file(self) -> str | None:
        """The path of the cases: the one that a flag names, or else the suite's own."""
        return self.spec.cases or self._confined(self._own_cases_file())

    @property
    def has_own_key(self) -> bool:
        """Whether the cases are the suite's own, and not others that a flag names in their place."""
        named = self.spec.cases
        return not named or os.path.realpath(named) == os.path.realpath(self._own_cases_file() or "")

    def _own_cases_file(self) -> str | None:
        if not self.layout:
            return None
        return self._configured_path("cases") or self.layout.cases_file()

    def _path_or_default(self, key: str, default: str) -> str | None:
        if not self.layout:
            return None
        return self._confined(self._configured_path(key) or self.layout.path(default))

    def _configured_path(self, key: str) -> str | None:
        if relative := getattr(self.config, key, None):
            return self.resolve(relative)
        return None

    def _confined(self, path: str | None) -> str | None:
        return path and self.references.confine(path)

    def _load_config(self) -> Config | None:
        if not (self.layout and os.path.exists(self.layout.path(CONFIG))):
            return None
        from markscheme.suite.config_cache import load_config

        return load_config(self.references.confine(self.layout.path(CONFIG)), self.references.read_context)

    def _find_check_files(self) -> list[str]:
        named = list(self.spec.checks)
        if not named and self.config and self.config.checks:
            named = [self.resolve(path) for path in self.config.checks]
        if not named and self.layout:
            return self.layout.check_files()
        return [file for path in named for file in check_files_at(os.path.abspath(path))]


def _own_folders(spec: SuiteSpec) -> set[str]:
    """Return the suite's folder, and those of the check files that flags name."""
    folders = set()
    if spec.layout:
        folders.add(spec.layout.folder)
    for path in map(os.path.abspath, spec.checks):
        folders.add(path if os.path.isdir(path) else os.path.dirname(path))
    return folders
