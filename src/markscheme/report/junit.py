"""`--format junit`: a test suite for each arm, and a test for each answer. Only what blocks is a failure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from markscheme.diagnostics import printable
from markscheme.model.answer import Gap
from markscheme.model.finding import Finding, SuiteError
from markscheme.model.report import Report
from markscheme.report import wording
from markscheme.report.blockers import Blocker, blockers, is_gated
from markscheme.report.terminal import Style, printable_lines

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(reports: Sequence[Report], style: Style) -> str:
    root = Element("testsuites", name="markscheme")
    for report in reports:
        root.extend(_test_suites(report))
    for element in (root, *root):
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _test_suites(report: Report) -> list[Element]:
    suites = {arm: _TestSuite(report, arm) for arm in ("", *report.arms)}
    found = blockers(report, each_gap=True)
    stale = {(o.id, o.arm, o.repeat): o for o in found if o.kind == "stale"}
    for graded in report.graded:
        name = wording.answer_name(Gap(*graded[:3]), with_arm=False)
        items: list[Finding | SuiteError] = [*graded.judgement.errors, *graded.judgement.findings]
        suites[graded.arm].add_answer(name, items, stale.pop(graded[:3], None))
    for blocker in (*(o for o in found if o.kind != "stale"), *stale.values()):
        suites.get(blocker.arm, suites[""]).add_blocker(blocker)
    elements = [suite.element for suite in suites.values() if suite.names]
    read_diagnostics = [*(warning._replace(excerpt="").render("warning") for warning in report.warnings), *report.notes]
    if read_diagnostics and elements:
        SubElement(elements[0], "system-out").text = printable_lines("\n".join(read_diagnostics))
    return elements


class _TestSuite:
    def __init__(self, report: Report, arm: str) -> None:
        self.gated = is_gated(report, arm)
        self.name = printable(f"{report.suite} [{arm}]" if arm else report.suite)
        self.names: dict[str, int] = {}
        self.element = Element("testsuite", name=self.name)
        properties = SubElement(self.element, "properties")
        verdict = report.arms[arm].verdict if arm else report.verdict
        for name, value in (("verdict", verdict), ("gate", str(self.gated).lower()), ("grader", report.grader)):
            SubElement(properties, "property", name=name, value=value)

    def add_answer(self, name: str, items: Sequence[Finding | SuiteError], stale: Blocker | None) -> None:
        test = self._test(name)
        lines = [*map(str, items), *(_lines(stale) if stale else ())]
        grade = wording.grade_of(items[0]) if items else ""
        if grade in ("error", "fatal"):
            self._mark(test, grade, f"{items[0].check}: {items[0].message}", lines)
        elif stale:
            self._mark(test, stale.kind, stale.message, lines)
        elif lines:
            SubElement(test, "system-out").text = printable_lines("\n".join(lines))

    def add_blocker(self, blocker: Blocker) -> None:
        name = wording.answer_name(Gap(blocker.id, blocker.arm, blocker.repeat), with_arm=False)
        title = "ship when" if blocker.kind == "blocked" else blocker.kind
        self._mark(self._test(name or f"({title})"), blocker.kind, blocker.message, _lines(blocker))

    def _test(self, name: str) -> Element:
        # Readers merge tests of one name, and a later pass could hide a failure.
        self.names[name] = count = self.names.get(name, 0) + 1
        unique = printable(name if count == 1 else f"{name} ({count})")
        return SubElement(self.element, "testcase", classname=self.name, name=unique)

    def _mark(self, test: Element, kind: str, message: str, lines: Iterable[str]) -> None:
        if self.gated:
            tag = "failure" if kind in ("fatal", "blocked") else "error"
            result = SubElement(test, tag, type=kind, message=printable(message))
        else:
            result = SubElement(test, "skipped", message=printable(f"{kind}, in an arm that is not gated: {message}"))
        result.text = printable_lines("\n".join(lines))


def _lines(blocker: Blocker) -> list[str]:
    heading = " · ".join(filter(None, (blocker.kind.upper(), blocker.place)))
    return [heading, *(f"  {line}" for line in (blocker.message, blocker.advice) if line)]
