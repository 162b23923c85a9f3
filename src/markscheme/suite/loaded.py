"""A suite in memory: its program, cases and config."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, fault
from markscheme.engine.check.criteria import Criteria
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.program import Program
from markscheme.files.options import ReadContext, ReadOptions
from markscheme.files.references import References, boundary_of
from markscheme.files.text import read_text
from markscheme.lint.unloaded_files import unloaded_files
from markscheme.model.answer import Row
from markscheme.suite.cases import Cases, name_of, read_cases
from markscheme.suite.check_files import Loader, date_of, is_date
from markscheme.suite.digests import digest
from markscheme.suite.field_names import names_in_checks, names_in_prompt
from markscheme.suite.layout import CHECKS, CONFIG, Layout, find_suites, is_check_file
from markscheme.syntax.canonical import canonical
from markscheme.syntax.nodes import Use

if TYPE_CHECKING:
    from markscheme.suite.config import Arm, Config
    from markscheme.suite.lock import Lock
    from markscheme.suite.requests import Requests

LOCK = "grade.lock"


class SuiteSpec(NamedTuple):
    """All that it takes to load a suite, also in another process. With no layout, the suite is just `checks`."""

    layout: Layout | None = None
    checks: tuple[str, ...] = ()
    cases: str | None = None
    as_of: str | None = None
    columns: Mapping[str, str] = {}
    encoding: str | None = None
    sheets: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.layout.label if self.layout else display_path(os.path.abspath(self.checks[0]))


def specs_for(places: Sequence[str], base: SuiteSpec = SuiteSpec()) -> list[SuiteSpec]:  # noqa: B008
    """A recipe for each suite that the arguments name. A check file stands for itself, with its folder's data."""
    if not places:
        return [base._replace(layout=layout) for layout in find_suites([])]
    return [
        base._replace(layout=layout, checks=base.checks or ((place,) if place.endswith(CHECKS) else ()))
        for place in dict.fromkeys(places)
        for layout in find_suites([place])
    ]


class LoadedSuite:
    def __init__(self, spec: SuiteSpec, *, heed_lock: bool = True, code_of: LoadedSuite | None = None) -> None:
        """With `code_of`, that suite's Python functions stand in for this one's, which are then never imported."""
        self.spec = spec
        self.layout = spec.layout
        self.label = spec.label
        if spec.as_of is not None and not is_date(spec.as_of):
            raise fault(f"{spec.as_of!r} is not a date", "write it as YYYY-MM-DD")
        folders = {self.layout.folder} if self.layout else set()
        folders |= {
            path if os.path.isdir(path) else os.path.dirname(path) for path in map(os.path.abspath, spec.checks)
        }
        options = ReadOptions(spec.encoding, spec.columns, spec.sheets, self._names_in_use)
        self.references = References([boundary_of(folder) for folder in folders], options)
        self.mapped_in_cases: set[str] = set()
        """The fields of `--map` that the cases have, and so the answers need not."""
        self.config = self._load_config()
        self.arms: Mapping[str, Arm] = self.config.arms if self.config else {}
        self.check_files = self._check_files()
        loader = Loader(self.references)
        loader.load(self.check_files, spec.as_of)
        self.files = loader.files
        self.lock = self._read_lock() if heed_lock else None
        if self.lock and not loader.faults:
            self.lock.verify_files(self.files, whole=not (spec.as_of or spec.checks), chosen=bool(spec.checks))
        self.code: dict[str, str] = {}
        """The hash of each Python file behind the functions, by its path."""
        self.program: Program = self._compile(loader, code_of.program.functions if code_of else self._functions())
        self.data = dict(self.references.data)
        """The tables and schemas that the checks name, by kind and path."""
        if self.lock:
            self.lock.verify_data(self)

    def resolve(self, relative: str) -> str:
        """A path from `grade.toml`."""
        assert self.layout
        return os.path.normpath(os.path.join(self.layout.folder, relative))

    def can_run(self, arm: str) -> bool:
        return arm in self.arms and self.arms[arm].provider is not None

    def prompt_file(self, arm: str | None = None) -> str | None:
        own = self.arms[arm].prompt if arm in self.arms and arm is not None else None
        named = own or (self.config.prompt if self.config else None)
        return self._confined(self.resolve(named) if named else self.layout.prompt_file() if self.layout else None)

    def case_for(self, example: Row) -> Row:
        """An example is its own case, unless it has no input and names one of the suite's by its id."""
        id = None if "input" in example else name_of(example.get("id"))
        case = self.cases.get(id) if id and self.cases else None
        if case is None:
            return example
        return {**case, "expected": example["expected"]} if "expected" in example else case

    @cached_property
    def store(self) -> str | None:
        """The folder of stored answers, which may not exist yet."""
        return self._path("answers", "answers")

    @cached_property
    def ledger(self) -> str | None:
        return self._path("ledger", "ledger.jsonl")

    @cached_property
    def cases_file(self) -> str | None:
        return self.spec.cases or self._confined(self._own_cases_file())

    @cached_property
    def cases(self) -> dict[str, Row] | None:
        """By id, in the file's order. None when each answer is its own case."""
        return self._load_cases()[0]

    def tolerate_bad_cases(self, *, broken: bool) -> list[Diagnostic]:
        """Load the cases in spite of duplicate ids, and of `broken` rows. Gives a diagnostic for each."""
        self.cases, faults = self._load_cases(duplicates=True, broken=broken)
        return faults

    @property
    def has_own_key(self) -> bool:
        """Whether the cases are the suite's own, and not some that a flag names in their place."""
        given = self.spec.cases
        return not given or os.path.realpath(given) == os.path.realpath(self._own_cases_file() or "")

    @cached_property
    def requests(self) -> Requests:
        from markscheme.suite.requests import Requests

        return Requests(self)

    @cached_property
    def grader(self) -> str:
        """The fingerprint of the criteria, the files and functions that they use, and the answer key."""
        criteria = [canonical(file.tree) for file in self.files]
        code = [self.config.functions, list(self.code.values())] if self.config and self.config.functions else []
        return digest([criteria, list(self.data.values()), self.cases, *code])

    def _names_in_use(self) -> list[str]:
        """The field names that the prompts and the suite's own checks use, without repeats."""
        names: list[str] = []
        for path in dict.fromkeys(map(self.prompt_file, (None, *self.arms))):
            if path and os.path.isfile(path):
                names += names_in_prompt(read_text(path, ReadContext(self.references.read_context.options)))
        for file in self.files:
            if not file.in_pack:
                names += names_in_checks(file.tree)
        return list(dict.fromkeys(names))

    def _own_cases_file(self) -> str | None:
        named = self.config.cases if self.config else None
        return self.resolve(named) if named else self.layout.cases_file() if self.layout else None

    def _load_cases(
        self, duplicates: bool = False, broken: bool = False
    ) -> tuple[dict[str, Row] | None, list[Diagnostic]]:
        path, read_context = self.cases_file, self.references.read_context
        cases = read_cases(path, self.spec.columns, read_context) if path else Cases({}, [], [], set())
        self.mapped_in_cases |= cases.mapped_fields
        faults = sorted(cases.broken + cases.duplicates, key=lambda fault: fault.line)
        may_go_on = broken and cases.by_id and not self.lock
        if (cases.broken and not may_go_on) or (cases.duplicates and not duplicates):
            raise MarkschemeError(*faults)
        if self.lock and self.has_own_key:
            as_written = read_cases(path, {}, read_context) if path and self.spec.columns else cases
            self.lock.verify_key(as_written.by_id, path)
        return cases.by_id if path else None, faults

    def _confined(self, path: str | None) -> str | None:
        return path and self.references.confine(path)

    def _read_lock(self) -> Lock | None:
        if not (self.layout and os.path.lexists(self.layout.path(LOCK))):
            return None
        from markscheme.suite.lock import read_lock

        return read_lock(self.references.confine(self.layout.path(LOCK)))

    def _functions(self) -> dict[str, Builtin]:
        if not (self.layout and self.config and self.config.functions):
            return {}
        from markscheme.suite.functions import load_functions
        from markscheme.suite.user_code import source_digest, source_files

        folder, config = self.layout.folder, self.layout.path(CONFIG)
        functions = load_functions(self.config.functions, folder, config)
        for _, reference in sorted(self.config.functions.items()):
            self.code.update((file, source_digest(file)) for file in source_files(reference, folder, config))
        self.references.named += filter(self.references.admits, self.code)
        return functions

    def _path(self, key: str, default: str) -> str | None:
        named = getattr(self.config, key, None)
        return self._confined(self.resolve(named) if named else self.layout.path(default) if self.layout else None)

    def _load_config(self) -> Config | None:
        if not (self.layout and os.path.exists(self.layout.path(CONFIG))):
            return None
        from markscheme.suite.config_file import load_config

        return load_config(self.references.confine(self.layout.path(CONFIG)), self.references.read_context)

    def _check_files(self) -> list[str]:
        named = self.spec.checks or [self.resolve(path) for path in getattr(self.config, "checks", None) or ()]
        if not named and self.layout:
            return self.layout.check_files()
        return [file for path in map(os.path.abspath, named) for file in check_files_at(path)]

    def _compile(self, loader: Loader, functions: Mapping[str, Builtin]) -> Program:
        try:
            program = Program(Criteria(loader.record), self.references, functions)
        except MarkschemeError as error:
            # A statement that did not parse defines nothing, so faults about the names it may have held are noise.
            sure = [
                fault for fault in error.diagnostics if not (loader.faults and _may_be_knock_on(fault.message, loader))
            ]
            raise MarkschemeError(*sorted(loader.faults + sure, key=lambda fault: (fault.path, fault.line))) from None
        if loader.faults:
            raise MarkschemeError(*loader.faults)
        if not program.checks:
            when = f" as of {self.spec.as_of}" if self.spec.as_of else ""
            hint = 'write one in a dated file, such as: check "has an issue" missed require output.issue is not empty'
            dates, as_of = filter(None, map(date_of, self.check_files)), self.spec.as_of
            if later := [date for date in dates if as_of and date > as_of]:
                hint = f"the next check file is dated {min(later)}; choose that day or a later one"
            none = Diagnostic(f"there are no checks{when}, so nothing can pass", hint, self.label)
            raise MarkschemeError(none, *unloaded_files(self))
        return program


def check_files_at(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    return [os.path.join(path, name) for name in sorted(os.listdir(path)) if is_check_file(name)]


def _may_be_knock_on(message: str, loader: Loader) -> bool:
    if not message.startswith(("unknown ", "there is no earlier")):
        return False
    name = message.split("`")[1]
    if any(isinstance(statement.node, Use) for statement in loader.record):
        return True
    return any(f"let {name}" in file.tree.source.text or f'"{name}"' in file.tree.source.text for file in loader.files)
