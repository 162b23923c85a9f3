"""Suites as pytest tests: one for each case, and one for what only the whole suite can fail."""

from __future__ import annotations

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from markscheme.diagnostics import MarkschemeError, escape_unprintable
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer, rescore
from markscheme.model.report import Report
from markscheme.pytest_plugin import GradeWarning
from markscheme.report import wording
from markscheme.report.blockers import Blocker, blocks_shipping, find_blockers, group_gaps
from markscheme.report.terminal import Style
from markscheme.report.text import format_blockers
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.layout import CHECKS, CONFIG, Layout, find_suites, suites_with_data
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_SUITE_TEST = "(suite)"
_REQUIRED_SUITES = pytest.StashKey[list[Layout]]()


class Messages:
    """What one test has to say: failures, which block shipping, and warnings, which do not."""

    def __init__(self) -> None:
        self.failures: list[str] = []
        self.warnings: list[str] = []

    def add(self, text: str, blocks: bool) -> None:
        """Add a failure if it blocks shipping, and otherwise a warning."""
        if blocks:
            self.failures.append(text)
        else:
            self.warnings.append(text)


def pytest_configure(config: pytest.Config) -> None:
    """Register the `grade` marker and, if no path was given, find the suites that must be collected."""
    config.addinivalue_line("markers", "grade: a case of a markscheme suite")
    if config.args_source == pytest.Config.ArgsSource.ARGS or config.getoption("help"):
        return
    try:
        config.stash[_REQUIRED_SUITES] = list(find_suites([]))
    except MarkschemeError as error:
        raise pytest.UsageError(f"--grade: {error.diagnostics[0].message}; start one with `grade init`") from None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    """Add the suites that pytest did not reach. `testpaths` seldom covers them, and a run without them looks green.

    They cannot be added as arguments: given a folder and a file inside it, pytest 8 drops the rest of the folder.
    """
    collected = {item.path for item in items if isinstance(item, Case)}
    for layout in config.stash.get(_REQUIRED_SUITES, []):
        path = Path(_collected_file(layout))
        if path not in collected and not _is_ignored(path, config):
            items += session.genitems(SuiteFile.from_parent(session, path=path, layout=layout))


def _is_ignored(path: Path, config: pytest.Config) -> bool:
    """Whether `--ignore` or `--ignore-glob` names the file or a folder above it."""
    if any(path.is_relative_to(os.path.abspath(ignored)) for ignored in config.getoption("ignore") or ()):
        return True
    patterns = [os.path.abspath(pattern) for pattern in config.getoption("ignore_glob") or ()]
    return any(fnmatch(str(place), pattern) for place in (path, *path.parents) for pattern in patterns)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
    """The collector of the suite that this file stands for, if there is one."""
    if not file_path.name.lower().endswith((CONFIG, CHECKS)):
        return None
    names = [f"{entry.name}/" if entry.is_dir() else entry.name for entry in file_path.parent.iterdir()]
    for layout in suites_with_data(str(file_path.parent), names):
        if _collected_file(layout) == str(file_path):
            return SuiteFile.from_parent(parent, path=file_path, layout=layout)
    return None


def _collected_file(layout: Layout) -> str:
    """The one file that stands for a suite in test ids: its config, or else its first check file."""
    config = layout.path(CONFIG)
    if os.path.exists(config):
        return config
    return layout.check_files()[0]


class SuiteFile(pytest.File):
    """The collector of one suite, which grades it."""

    def __init__(self, *, layout: Layout, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layout = layout

    def collect(self) -> Iterator[Case]:
        """Grade the suite, and give its tests."""
        options = GradingOptions(reveal=self.config.getoption("--grade-reveal"), workers=1)
        try:
            tests = _grade_suite(LoadedSuite(SuiteSpec(self.layout)), options)
        except MarkschemeError as error:
            # A failing test, since an error in collection would stop the project's other tests.
            messages = Messages()
            messages.add(str(error), blocks=True)
            tests = [(_SUITE_TEST, messages)]
        for name, messages in tests:
            yield Case.from_parent(self, name=escape_unprintable(name), messages=messages)


class Case(pytest.Item):
    """The test of one case, or of the whole suite. It was graded when it was collected."""

    def __init__(self, *, messages: Messages, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.messages = messages
        self.add_marker("grade")

    def runtest(self) -> None:
        """Fail if anything blocks shipping, and warn of the rest."""
        if self.messages.failures:
            pytest.fail("\n\n".join(self.messages.failures + self.messages.warnings), pytrace=False)
        with warnings.catch_warnings():
            # The suite decides what blocks, even in a project that turns all warnings into errors.
            if not any("GradeWarning" in action for action in self._warning_filters()):
                warnings.simplefilter("always", GradeWarning)
            for text in self.messages.warnings:
                warnings.warn_explicit(text, GradeWarning, str(self.path), 0)

    def _warning_filters(self) -> list[str]:
        return [*self.config.getini("filterwarnings"), *(self.config.getoption("pythonwarnings") or ())]

    def reportinfo(self) -> tuple[Path, int, str]:
        """The file, line and title that pytest shows for this test."""
        return self.path, 0, f"{self.path.parent.name}: {self.name}"


def _grade_suite(suite: LoadedSuite, options: GradingOptions) -> list[tuple[str, Messages]]:
    """Each test's name and messages."""
    report = rescore(suite, options)
    if report.faults:
        raise MarkschemeError(*report.faults)
    ids = suite.cases or [answer.id for answer in each_answer(suite, options, ReadDiagnostics())]
    by_case = defaultdict(Messages, {id: Messages() for id in ids})
    for_suite = Messages()
    for items in (report.findings, report.errors):
        for item in items:
            name = escape_unprintable(wording.answer_name(item, with_arm=True))
            by_case[item.id].add(f"{item}\n  in {name}", blocks_shipping(report, item))
    for blocker in find_blockers(report, each_gap=True):
        messages = by_case[blocker.gap.id] if blocker.gap else for_suite
        messages.add(_describe_blocker(report, blocker), blocker.gated)
    for warning in report.warnings:
        for_suite.add(warning.render("warning"), blocks=False)

    tests = list(by_case.items())
    if report.verdict != "ship" and not any(messages.failures for messages in (for_suite, *by_case.values())):
        for_suite.add(f"{wording.VERDICTS[report.verdict]}; `grade --rescore {report.suite}` says why", blocks=True)
    if suite.program.criteria.gates or for_suite.failures or for_suite.warnings:
        tests.append((_SUITE_TEST, for_suite))
    return tests


def _describe_blocker(report: Report, blocker: Blocker) -> str:
    if blocker.gap:
        # A group's message also names the arm and the case.
        blocker = next(group_gaps(report, blocker.kind, [blocker.gap]))
    lines = list(format_blockers([blocker], Style()))
    if blocker.kind == "blocked":
        counts = report.arms[blocker.arm].score.counts
        lines.append("  " + " · ".join(f"{grade.upper()} {count:,}" for grade, count in counts.items()))
    return "\n".join(lines)
