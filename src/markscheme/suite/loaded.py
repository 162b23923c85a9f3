"""A suite in memory: its config, compiled checks, cases and lock."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.engine.criteria import Criteria
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.program import Program
from markscheme.files.options import ReadContext
from markscheme.files.text import read_text
from markscheme.model.answer import Row
from markscheme.suite.cases import name_as_text, read_cases
from markscheme.suite.check_files import CheckFileLoader, date_of, is_date
from markscheme.suite.configured import ConfiguredSuite, SuiteSpec, specs_for
from markscheme.suite.digests import digest
from markscheme.suite.field_names import names_in_checks, names_in_prompt
from markscheme.suite.layout import CONFIG, LOCK
from markscheme.suite.unloaded_files import find_unloaded_files
from markscheme.syntax.canonical import canonical
from markscheme.syntax.nodes import Use

if TYPE_CHECKING:
    from markscheme.suite.lock import Lock
    from markscheme.suite.requests import Requests

__all__ = ["LoadedSuite", "SuiteSpec", "specs_for"]


class LoadedSuite(ConfiguredSuite):
    """A suite whose checks are compiled and verified against its lock. The cases are read on first use.

    With `code_of`, that suite's Python functions stand in for this one's, which are then never imported.
    Raises MarkschemeError with every mistake in the config and the checks.
    """

    def __init__(self, spec: SuiteSpec, *, heed_lock: bool = True, code_of: LoadedSuite | None = None) -> None:
        if spec.as_of is not None and not is_date(spec.as_of):
            raise user_error(f"{spec.as_of!r} is not a date", "write it as YYYY-MM-DD")
        super().__init__(spec, self._names_in_use)
        self.mapped_in_cases: set[str] = set()
        """The fields of `--map` that the cases have, and so the answers need not."""

        loader = CheckFileLoader(self.references)
        loader.load(self.check_files, spec.as_of)
        self.files = loader.files
        """The parsed check files, with those that they `use`."""
        self.lock = self._read_lock() if heed_lock else None
        if self.lock and not loader.errors:
            self.lock.verify_files(self.files, as_of=spec.as_of, named_by_flag=bool(spec.checks))

        self.code: dict[str, str] = {}
        """The hash of each Python file behind the functions, by its path."""
        self.function_data: dict[str, str] = {}
        """The hash of each file that `depends_on` names for the functions, by its path."""
        functions = code_of.program.functions if code_of else self._load_functions()
        self.program: Program = self._compile(loader, functions)
        if not self.program.checks:
            raise MarkschemeError(self._no_checks_error(), *self.find_unloaded_files())
        self.data = dict(self.references.data)
        """The tables, schemas and databases that the checks name, by kind and path."""
        if self.lock:
            self.lock.verify_data(self._criteria_hashes(self.lock.folder))

    @cached_property
    def cases(self) -> dict[str, Row] | None:
        """The cases by id, in the file's order. None when each answer is its own case."""
        cases, _ = self._load_cases(allow_duplicates=False, allow_broken=False)
        return cases

    def tolerate_bad_cases(self, *, broken: bool) -> list[Diagnostic]:
        """Load the cases despite duplicate ids and, if `broken`, unreadable rows. Return an error for each."""
        self.cases, errors = self._load_cases(allow_duplicates=True, allow_broken=broken)
        return errors

    def case_for(self, example: Row) -> Row:
        """Return an example's case. That is the example itself, unless it has no input and a case has its id."""
        if "input" in example:
            return example
        id = name_as_text(example.get("id"))
        if not (id and self.cases and id in self.cases):
            return example
        if "expected" in example:
            return {**self.cases[id], "expected": example["expected"]}
        return self.cases[id]

    @cached_property
    def requests(self) -> Requests:
        """What each arm would be asked today."""
        from markscheme.suite.requests import Requests

        return Requests(self)

    @cached_property
    def grader(self) -> str:
        """The fingerprint of the criteria, the files and functions that they use, and the answer key."""
        parts: list[object] = [[canonical(file.tree) for file in self.files], list(self.data.values()), self.cases]
        if self.config and self.config.functions:
            parts += [self.config.functions, list(self.code.values())]
        if self.function_data or self.case_databases:
            parts += [self.hashes_by_name({**self.function_data, **self.case_databases})]
        return digest(parts)

    @cached_property
    def case_databases(self) -> dict[str, str]:
        """The hash of each database that the cases name, by its path."""
        if not self.program.analysis.case_databases:
            return {}
        return self._hash_case_databases(self.cases)

    def hashes_by_name(self, hashes: Mapping[str, str]) -> dict[str, str]:
        """Return hashes of files by their paths from the suite's folder, as a lock names them."""
        from markscheme.suite.lock import relative_name

        return {relative_name(path, self.references.suite_folder): value[:16] for path, value in hashes.items()}

    def data_hashes(self, folder: str) -> dict[str, str]:
        """Return a hash of each pack, data file and function in use, named as in a lock in `folder`."""
        return {**self._criteria_hashes(folder), **self.hashes_by_name(self.case_databases)}

    def _criteria_hashes(self, folder: str) -> dict[str, str]:
        """Return the part of `data_hashes` that is known without the cases."""
        from markscheme.suite.lock import file_hash, relative_name

        hashes = {f"std/{os.path.basename(f.tree.source.path)}": file_hash(f) for f in self.files if f.in_pack}
        for (_, path), value in self.data.items():
            hashes[relative_name(path, folder)] = digest(value)
        for path in filter(self.references.admits, self.code):
            hashes[relative_name(path, folder)] = self.code[path]
        if self.config:
            for name, reference in self.config.functions.items():
                hashes[f"{name}()"] = digest(reference)
        if function_data := self.hashes_by_name(self.function_data):
            hashes.update(function_data)
            hashes["depends_on"] = digest(sorted(function_data))  # so that a file which comes or goes counts too
        return hashes

    def _hash_case_databases(self, cases: Mapping[str, Row] | None) -> dict[str, str]:
        from markscheme.suite.databases import hash_case_databases

        return hash_case_databases(self.program, cases)

    def _verify_case_databases(self, cases: Mapping[str, Row] | None) -> None:
        if self.lock and self.program.analysis.case_databases:
            self.lock.verify_data(self.hashes_by_name(self._hash_case_databases(cases)))

    def find_unloaded_files(self) -> list[Diagnostic]:
        """Return a warning for each file that was meant as one of the check files, and is not loaded."""
        return find_unloaded_files(self, [*self.check_files, *self.references.named])

    def _names_in_use(self) -> list[str]:
        """Return the field names that the prompts and the suite's own checks use, without repeats."""
        names: list[str] = []
        for path, constant in dict.fromkeys(
            (self.prompt_file(arm), self.prompt_constant(arm)) for arm in (None, *self.arms)
        ):
            if not (path and os.path.isfile(path)):
                continue
            if constant:
                from markscheme.suite.code_prompts import CodePrompt

                names += CodePrompt(path, constant).names()
            else:
                names += names_in_prompt(read_text(path, ReadContext(self.references.read_context.options)))
        for file in self.files:
            if not file.in_pack:
                names += names_in_checks(file.tree)
        return list(dict.fromkeys(names))

    def _load_cases(self, allow_duplicates: bool, allow_broken: bool) -> tuple[dict[str, Row] | None, list[Diagnostic]]:
        path, read_context = self.cases_file, self.references.read_context
        if not path:
            if self.lock and self.has_own_key:
                self.lock.verify_key({}, None)
            self._verify_case_databases(None)
            return None, []
        cases = read_cases(path, self.spec.columns, read_context)
        self.mapped_in_cases |= cases.mapped_fields
        errors = sorted(cases.broken + cases.duplicates, key=lambda error: error.line)
        can_skip_broken = allow_broken and cases.by_id and not self.lock
        if (cases.broken and not can_skip_broken) or (cases.duplicates and not allow_duplicates):
            raise MarkschemeError(*errors)
        if self.lock and self.has_own_key:
            # The lock holds the cases as they are written, before any `--map`.
            as_written = read_cases(path, {}, read_context) if self.spec.columns else cases
            self.lock.verify_key(as_written.by_id, path)
        self._verify_case_databases(cases.by_id)
        return cases.by_id, errors

    def _read_lock(self) -> Lock | None:
        if not (self.layout and os.path.lexists(self.layout.path(LOCK))):
            return None
        from markscheme.suite.lock import read_lock

        return read_lock(self.references.confine(self.layout.path(LOCK)))

    def _load_functions(self) -> dict[str, Builtin]:
        if self.config and self.config.depends_on:
            from markscheme.suite.depends_on import hash_function_data

            self.function_data = hash_function_data(self)
        if not (self.layout and self.config and self.config.functions):
            return {}
        from markscheme.suite.functions import load_functions
        from markscheme.suite.user_code import source_digest, source_files

        folder, config_path = self.layout.folder, self.layout.path(CONFIG)
        functions = load_functions(self.config.functions, folder, config_path, self.config.function_timeout)
        for _, reference in sorted(self.config.functions.items()):
            for file in source_files(reference, folder, config_path):
                self.code[file] = source_digest(file)
        self.references.named += filter(self.references.admits, self.code)
        return functions

    def _compile(self, loader: CheckFileLoader, functions: Mapping[str, Builtin]) -> Program:
        try:
            program = Program(Criteria(loader.statements), self.references, functions)
        except MarkschemeError as failure:
            errors = [error for error in failure.diagnostics if not _may_follow_from_syntax_error(error, loader)]
            errors = sorted(loader.errors + errors, key=lambda error: (error.path, error.line))
            raise MarkschemeError(*errors) from None
        if loader.errors:
            raise MarkschemeError(*loader.errors)
        return program

    def _no_checks_error(self) -> Diagnostic:
        as_of = self.spec.as_of
        hint = 'write one in a dated file, such as: check "has an issue" missed require output.issue is not empty'
        if not as_of:
            return Diagnostic("there are no checks, so nothing can pass", hint, self.label)
        if later := [date for date in map(date_of, self.check_files) if date and date > as_of]:
            hint = f"the next check file is dated {min(later)}; choose that day or a later one"
        return Diagnostic(f"there are no checks as of {as_of}, so nothing can pass", hint, self.label)


def _may_follow_from_syntax_error(error: Diagnostic, loader: CheckFileLoader) -> bool:
    """Whether `error` is about a name that a statement which did not parse may have defined."""
    if not (loader.errors and error.message.startswith(("unknown ", "there is no earlier"))):
        return False
    if any(isinstance(statement.node, Use) for statement in loader.statements):
        return True
    name = error.message.split("`")[1]
    texts = (file.tree.source.text for file in loader.files)
    return any(f"let {name}" in text or f'"{name}"' in text for text in texts)
