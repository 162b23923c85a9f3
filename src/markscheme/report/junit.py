"""`--format junit`: a test suite for each arm, and a test for each answer. Only what blocks shipping fails."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from markscheme.diagnostics import escape_unprintable
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Graded, Report
from markscheme.report import wording
from markscheme.report.blockers import Blocker, find_blockers_or_verdict, is_excused, is_gated
from markscheme.report.terminal import Style, printable_lines

_COUNTED_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NO_ARM = ""


def render(reports: Sequence[Report], style: Style) -> str:
    """The reports as one JUnit XML document."""
    root = Element("testsuites", name="markscheme")
    for report in reports:
        root.extend(_test_suites(report))
    for element in (root, *root):
        for attribute, tag in _COUNTED_TAGS.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    del root.attrib["skipped"]  # the schema that Jenkins applies, junit-10.xsd, forbids it there
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _test_suites(report: Report) -> list[Element]:
    suites = {arm: _TestSuite(report, arm) for arm in (_NO_ARM, *report.arms)}
    # A stale answer is reported in its own test. Every other blocker becomes a test.
    stale, others = {}, []
    for blocker in find_blockers_or_verdict(report, each_gap=True):
        if blocker.kind == "stale" and blocker.gap:
            stale[blocker.gap.key] = blocker
        else:
            others.append(blocker)
    for graded in report.graded:
        suites[graded.arm].add_answer(graded, stale.pop(graded.key, None))
    for blocker in (*others, *stale.values()):
        suites.get(blocker.arm, suites[_NO_ARM]).add_blocker(blocker)
    elements = [suite.element for suite in suites.values() if suite.tests_by_name]
    remarks = [warning._replace(excerpt="").render("warning") for warning in report.warnings]
    remarks += report.notes
    if report.changes and report.changes.past_description:
        remarks.append(wording.changes_summary(report))
    if remarks and elements:
        SubElement(elements[0], "system-out").text = printable_lines("\n".join(remarks))
    return elements


class _TestSuite:
    """The `<testsuite>` element of one arm, or of what belongs to no arm."""

    def __init__(self, report: Report, arm: str) -> None:
        name, verdict = report.suite, report.verdict
        if arm != _NO_ARM:
            name, verdict = f"{report.suite} [{arm}]", report.arms[arm].verdict
        self.report = report
        self.name = escape_unprintable(name)
        self.gated = is_gated(report, arm)
        self.tests_by_name: Counter[str] = Counter()
        self.element = Element("testsuite", name=self.name)
        properties = SubElement(self.element, "properties")
        for key, value in (("verdict", verdict), ("gate", str(self.gated).lower()), ("grader", report.grader)):
            SubElement(properties, "property", name=key, value=value)

    def add_answer(self, graded: Graded, stale: Blocker | None) -> None:
        """Add the test for one answer. Findings that do not block shipping go to its output."""
        test = self._add_test(wording.answer_name(graded, with_arm=False))
        items = wording.errors_and_findings(graded.judgement)
        lines = [self._describe(item) for item in items]
        if stale:
            lines += _blocker_lines(stale)
        grave = [item for item in items if wording.grade_of(item) in ("error", "fatal")]
        if first := next((item for item in grave if not is_excused(self.report, item)), None):
            self._fail(test, wording.grade_of(first), f"{first.check}: {first.message}", lines)
        elif stale:
            self._fail(test, stale.kind, stale.message, lines)
        elif grave:
            _skip(test, f"fatal, and not new: {grave[0].check}: {grave[0].message}", lines)
        elif lines:
            SubElement(test, "system-out").text = printable_lines("\n".join(lines))

    def add_blocker(self, blocker: Blocker) -> None:
        """Add a failing test for a blocker."""
        if blocker.gap:
            name = wording.answer_name(blocker.gap, with_arm=False)
        elif blocker.kind == "blocked":
            name = "(ship when)"
        else:
            name = f"({blocker.kind})"
        test = self._add_test(name)
        if self.gated and not blocker.gated:  # it is old, and only what is new fails
            _skip(test, blocker.message, _blocker_lines(blocker))
        else:
            self._fail(test, blocker.kind, blocker.message, _blocker_lines(blocker))

    def _describe(self, item: Finding | SuiteError) -> str:
        if self.report.changes and item in self.report.changes.new_set:
            return f"NEW {item}"
        return str(item)

    def _add_test(self, name: str) -> Element:
        # JUnit readers merge tests of one name, so a later pass could hide a failure.
        self.tests_by_name[name] += 1
        if self.tests_by_name[name] > 1:
            name += f" ({self.tests_by_name[name]})"
        return SubElement(self.element, "testcase", classname=self.name, name=escape_unprintable(name))

    def _fail(self, test: Element, kind: str, message: str, lines: Iterable[str]) -> None:
        """Mark a test as failed, or as skipped if the arm is not gated."""
        if not self.gated:
            _skip(test, f"{kind}, in an arm that is not gated: {message}", lines)
            return
        tag = "failure" if kind in ("fatal", "blocked") else "error"
        SubElement(test, tag, type=kind, message=escape_unprintable(message)).text = printable_lines("\n".join(lines))


def _skip(test: Element, message: str, lines: Iterable[str]) -> None:
    SubElement(test, "skipped", message=escape_unprintable(message)).text = printable_lines("\n".join(lines))


def _blocker_lines(blocker: Blocker) -> list[str]:
    heading = wording.join_parts(blocker.kind.upper(), blocker.place)
    return [heading, *(f"  {line}" for line in (blocker.message, blocker.advice) if line)]
