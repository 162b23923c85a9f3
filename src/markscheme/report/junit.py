"""`--format junit`: a test suite for each arm, and a test for each answer. Only what blocks is a failure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from markscheme.diagnostics import printable
from markscheme.engine.findings import Finding, SuiteError
from markscheme.records.answers import Gap
from markscheme.replay.report import Report
from markscheme.report import wording
from markscheme.report.obstacles import Obstacle, is_gated, obstacles
from markscheme.report.style import Style, printable_lines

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
    found = obstacles(report, each_gap=True)
    stale = {(o.id, o.arm, o.repeat): o for o in found if o.kind == "stale"}
    for graded in report.graded:
        name = wording.answer_name(Gap(*graded[:3]), with_arm=False)
        items: list[Finding | SuiteError] = [*graded.judgement.errors, *graded.judgement.findings]
        suites[graded.arm].add_answer(name, items, stale.pop(graded[:3], None))
    for obstacle in (*(o for o in found if o.kind != "stale"), *stale.values()):
        suites.get(obstacle.arm, suites[""]).add_obstacle(obstacle)
    elements = [suite.element for suite in suites.values() if suite.names]
    remarks = [*(warning._replace(excerpt="").render("warning") for warning in report.warnings), *report.notes]
    if remarks and elements:
        SubElement(elements[0], "system-out").text = printable_lines("\n".join(remarks))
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

    def add_answer(self, name: str, items: Sequence[Finding | SuiteError], stale: Obstacle | None) -> None:
        test = self._test(name)
        lines = [*map(str, items), *(_lines(stale) if stale else ())]
        grade = wording.grade_of(items[0]) if items else ""
        if grade in ("error", "fatal"):
            self._mark(test, grade, f"{items[0].check}: {items[0].message}", lines)
        elif stale:
            self._mark(test, stale.kind, stale.message, lines)
        elif lines:
            SubElement(test, "system-out").text = printable_lines("\n".join(lines))

    def add_obstacle(self, obstacle: Obstacle) -> None:
        name = wording.answer_name(Gap(obstacle.id, obstacle.arm, obstacle.repeat), with_arm=False)
        title = "ship when" if obstacle.kind == "blocked" else obstacle.kind
        self._mark(self._test(name or f"({title})"), obstacle.kind, obstacle.message, _lines(obstacle))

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


def _lines(obstacle: Obstacle) -> list[str]:
    heading = " · ".join(filter(None, (obstacle.kind.upper(), obstacle.place)))
    return [heading, *(f"  {line}" for line in (obstacle.message, obstacle.advice) if line)]
