"""Load what `--since` compares with: the rules, the answer key and the answers at a date or a revision."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.history.baseline import Baseline
from markscheme.history.revisions import Snapshot
from markscheme.model.answer import Answer, Row
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.store.reader import store_files
from markscheme.suite.layout import CONFIG, Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


class PastSuite(NamedTuple):
    """A suite as it was."""

    description: str
    """Which parts are from the past, in words."""
    answers: Sequence[Answer] = ()
    """The answers that were committed."""
    stand_ins: Sequence[Answer] | None = ()
    """For flips only, today's answers in files that were not committed. None means all of today's answers."""
    rules: LoadedSuite | None = None
    """The suite with the checks of then. None if there were none, or they were not loaded."""
    cases: Mapping[str, Row] | None = None
    warnings: Sequence[Diagnostic] = ()


def load_past(suite: LoadedSuite, options: GradingOptions, baseline: Baseline) -> PastSuite:
    """Return the suite as it was at the baseline.

    What was broken then is an error. With `--fail-on new` it is a warning, or the commit that mends it would fail.
    """
    past = None
    if baseline.repository and baseline.commit:
        with TemporaryDirectory(prefix="markscheme-") as scratch:
            snapshot = Snapshot(baseline.repository, baseline.commit, scratch, baseline.work_tree)
            past = _CommitLoader(suite, options, baseline, snapshot).load()
    if past:
        return past
    if baseline.is_date and baseline.with_flips:
        try:
            rules = LoadedSuite(suite.spec._replace(as_of=baseline.since), heed_lock=False, code_of=suite)
        except MarkschemeError:
            if not baseline.fail_on_new:
                raise
        else:
            description = f"the rules as of {baseline.since}, with today's key and answers"
            return PastSuite(description, stand_ins=None, rules=rules)
    return PastSuite(f"nothing, as this suite had not been committed at {baseline.since}")


class _CommitLoader:
    """Loads a suite from the files of one commit."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions, baseline: Baseline, snapshot: Snapshot) -> None:
        self.suite = suite
        self.options = options
        self.baseline = baseline
        self.snapshot = snapshot
        self.commit = snapshot.commit[:8]
        self.warnings: list[Diagnostic] = []

    def load(self) -> PastSuite | None:
        """Return the suite at the commit, or None if its folder did not exist."""
        try:
            spec = self._copy_files()
            if spec is None:
                return None
            return self._load(spec)
        except MarkschemeError as error:
            self._tolerate(error.diagnostics, "so every finding counts as new")
            return PastSuite(f"nothing, as the suite did not load at commit {self.commit}", warnings=self.warnings)

    def _tolerate(self, errors: Sequence[Diagnostic], consequence: str) -> None:
        """Warn of errors in the old files if `--fail-on new` was given, and otherwise raise them."""
        errors = [self.snapshot.relabel(error) for error in errors]
        if not self.baseline.fail_on_new:
            raise MarkschemeError(*errors) from None
        hint = f"this was at {self.baseline.since}, {consequence}"
        self.warnings.append(errors[0]._replace(hint=hint, excerpt=""))

    def _copy_files(self) -> SuiteSpec | None:
        """Copy the suite's old files, and return a spec that loads them. None means that its folder did not exist."""
        spec, layout, snapshot = self.suite.spec, self.suite.layout, self.snapshot
        if layout:
            folder = snapshot.fetch(layout.folder)
            if not (folder and _holds_criteria(layout._replace(folder=folder))):
                own_files = [*self.suite.check_files, self.suite.cases_file, *store_files(self.suite.store)]
                snapshot.follow_move(layout.folder, list(filter(None, own_files)))
                folder = snapshot.fetch(layout.folder)
            if not folder:
                return None
            layout = layout._replace(folder=folder)
        snapshot.fetch_dependencies(self.suite.layout, spec.checks)
        checks = tuple(filter(None, map(snapshot.fetch, spec.checks)))
        cases = spec.cases and (snapshot.fetch(spec.cases) or spec.cases)
        return spec._replace(layout=layout, checks=checks, cases=cases, as_of=None)

    def _load(self, spec: SuiteSpec) -> PastSuite:
        suite = self.suite
        rules = self._load_rules(spec)
        # Without the old checks, today's serve to read the old answers.
        then = rules or self._load_suite(spec._replace(checks=tuple(suite.check_files), as_of=suite.spec.as_of))
        # What was never committed is taken to have been as it is today.
        from_today = []
        if then.cases is None and suite.cases is not None:
            then.cases = suite.cases
            from_today.append("key")
        answers, stand_ins = self._read_answers(then)
        if not rules:
            description = f"the answers at commit {self.commit}"
            return PastSuite(description, answers, cases=then.cases, warnings=self.warnings)
        _hold_databases(rules)
        if not answers:
            from_today.append("answers")
        if suite.program.functions:
            from_today.append("Python functions")
        description = f"everything at commit {self.commit}"
        if self.baseline.is_date:
            description = f"the rules as of {self.baseline.since}, and the rest at commit {self.commit}"
        if from_today:
            description += f", but today's {' and '.join(from_today)}"
        return PastSuite(description, answers, stand_ins, rules, then.cases, self.warnings)

    def _load_rules(self, spec: SuiteSpec) -> LoadedSuite | None:
        """Return the suite with the checks of then, or None if it had none or they are not wanted."""
        if not self.baseline.with_flips:
            return None
        if self.baseline.is_date:
            spec = spec._replace(checks=tuple(self.suite.check_files), as_of=self.baseline.since)
        elif not self._had_checks(spec):
            return None
        try:
            return self._load_suite(spec)
        except MarkschemeError as error:
            self._tolerate(error.diagnostics, "so no flips are listed")
            return None

    def _had_checks(self, spec: SuiteSpec) -> bool:
        if self.suite.spec.checks or not spec.layout:
            return bool(spec.checks)
        return _holds_criteria(spec.layout)

    def _load_suite(self, spec: SuiteSpec) -> LoadedSuite:
        return LoadedSuite(spec, heed_lock=False, code_of=self.suite)

    def _read_answers(self, then: LoadedSuite) -> tuple[list[Answer], list[Answer] | None]:
        """Return `PastSuite.answers` and `PastSuite.stand_ins`."""
        copies = {path: self.snapshot.fetch(path) for path in self.options.answers}
        committed = tuple(filter(None, copies.values()))
        answers = []
        if committed or not copies:
            diagnostics = ReadDiagnostics()
            # An arm that is selected today may have had another name.
            every_arm = Selection(ids=self.options.selection.ids)
            answers = list(each_answer(then, GradingOptions(committed, every_arm), diagnostics))
            if diagnostics.faults:
                errors = [error._replace(excerpt="") for error in diagnostics.faults]
                self._tolerate(errors, "so the answers that could not be read count as having had no finding")
        if not answers:
            return [], None
        if uncommitted := tuple(path for path, copy in copies.items() if not copy):
            return answers, list(each_answer(then, self.options._replace(answers=uncommitted), ReadDiagnostics()))
        return answers, []


def _hold_databases(suite: LoadedSuite) -> None:
    """Read an old suite's databases into memory, as it grades after its files are gone."""
    constants = [path for kind, path in suite.data if kind == "database"]
    for path in (*constants, *suite.case_databases):
        with suppress(MarkschemeError):  # a suite error then, for each answer that needs it
            suite.references.databases[path].hold_in_memory()


def _holds_criteria(layout: Layout) -> bool:
    return bool(layout.check_files()) or os.path.exists(layout.path(CONFIG))
