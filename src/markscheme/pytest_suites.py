"""Suites as pytest tests: one for each case, and one for what only the whole suite can fail."""

from __future__ import annotations

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from markscheme.diagnostics import MarkschemeError, printable
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer, rescore
from markscheme.model.report import Report
from markscheme.pytest_plugin import GradeWarning
from markscheme.report import wording
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.layout import CHECKS, CONFIG, Layout, find_suites, suites_with_data
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_WHOLE = "(suite)"


class Outcome:
    def __init__(self) -> None:
        self.failures: list[str] = []
        self.warnings: list[str] = []

    def add(self, text: str, blocks: bool) -> None:
        (self.failures if blocks else self.warnings).append(text)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "grade: a case of a markscheme suite")
    if config.args_source == pytest.Config.ArgsSource.ARGS or config.getoption("help"):
        return
    # `testpaths` seldom covers the prompts, and leaving them out would be a false green.
    try:
        anchors = [_anchor(layout) for layout in find_suites([])]
    except MarkschemeError as error:
        raise pytest.UsageError(f"--grade: {error.diagnostics[0].message}; start one with `grade init`") from None
    config.args += [anchor for anchor in anchors if anchor not in config.args]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
    if not file_path.name.lower().endswith((CONFIG, CHECKS)):
        return None
    names = [entry.name + "/" * entry.is_dir() for entry in file_path.parent.iterdir()]
    for layout in suites_with_data(str(file_path.parent), names):
        if _anchor(layout) == str(file_path):
            return SuiteFile.from_parent(parent, path=file_path, layout=layout)
    return None


def _anchor(layout: Layout) -> str:
    """The one file that stands for a suite in test ids."""
    config = layout.path(CONFIG)
    return config if os.path.exists(config) else layout.check_files()[0]


class SuiteFile(pytest.File):
    def __init__(self, *, layout: Layout, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layout = layout

    def collect(self) -> Iterator[Case]:
        options = GradingOptions(reveal=self.config.getoption("--grade-reveal"), workers=1)
        try:
            outcomes = _outcomes(LoadedSuite(SuiteSpec(self.layout)), options)
        except MarkschemeError as error:
            # A failing test, since an error in collection would stop the project's other tests.
            outcomes = [(_WHOLE, Outcome())]
            outcomes[0][1].failures.append(str(error))
        for name, outcome in outcomes:
            yield Case.from_parent(self, name=printable(name), outcome=outcome)


class Case(pytest.Item):
    def __init__(self, *, outcome: Outcome, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.outcome = outcome
        self.add_marker("grade")

    def runtest(self) -> None:
        if self.outcome.failures:
            pytest.fail("\n\n".join(self.outcome.failures + self.outcome.warnings), pytrace=False)
        with warnings.catch_warnings():
            # The suite says what blocks, also in a project that turns all warnings into errors.
            if not any("GradeWarning" in action for action in self._warning_filters()):
                warnings.simplefilter("always", GradeWarning)
            for text in self.outcome.warnings:
                warnings.warn_explicit(text, GradeWarning, str(self.path), 0)

    def _warning_filters(self) -> list[str]:
        return [*self.config.getini("filterwarnings"), *(self.config.getoption("pythonwarnings") or ())]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.name}: {self.name}"


def _outcomes(suite: LoadedSuite, options: GradingOptions) -> list[tuple[str, Outcome]]:
    report = rescore(suite, options)
    if report.faults:
        raise MarkschemeError(*report.faults)
    ids = suite.cases or [answer[0] for answer in each_answer(suite, options, ReadDiagnostics())]
    cases = defaultdict(Outcome, {id: Outcome() for id in ids})
    for id, text, blocks in _about_cases(report):
        cases[id].add(text, blocks)
    whole = Outcome()
    for text, blocks in _about_the_suite(report):
        whole.add(text, blocks)
    if report.exit_code and not any(outcome.failures for outcome in (whole, *cases.values())):
        whole.add(f"{wording.VERDICTS[report.verdict]}; `grade --rescore {report.suite}` says why", True)
    has_test = suite.program.criteria.gates or whole.failures or whole.warnings
    return [*cases.items(), *([(_WHOLE, whole)] if has_test else [])]


def _about_cases(report: Report) -> Iterator[tuple[str, str, bool]]:
    """A case's id, something to say about it, and whether that blocks."""
    for finding in report.findings:
        blocks = finding.grade == "fatal" and report.arms[finding.arm].gate
        yield finding.id, f"{finding}\n  in {printable(wording.answer_name(finding, True))}", blocks
    for error in report.errors:
        yield error.id, f"{error}\n  in {printable(wording.answer_name(error, True))}", report.arms[error.arm].gate
    nothing = report._replace(unanswered=(), stale=())
    alone = [(gap, nothing._replace(unanswered=[gap])) for gap in report.unanswered]
    for gap, only in alone + [(gap, nothing._replace(stale=[gap])) for gap in report.stale]:
        for title, what, advice in wording.gaps(only):
            yield gap.id, f"{title} · {printable(what)}\n  {printable(advice)}", report.arms[gap.arm].gate


def _about_the_suite(report: Report) -> Iterator[tuple[str, bool]]:
    for name, arm in report.arms.items():
        counts = " · ".join(f"{grade.upper()} {count:,}" for grade, count in arm.score.counts.items())
        for gate in arm.failed_gates:
            yield printable(f"BLOCKED · {name} does not meet {gate}") + f"\n  {counts}", arm.gate
    for warning in report.warnings:
        yield warning.render("warning"), False
