"""A suite as the judge of a live answer: the checks that need no answer key, and their findings in words."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.engine.analysis import Analysis
from markscheme.engine.criteria import CUT_OFF, UNREADABLE, Criterion
from markscheme.engine.findings import Finding
from markscheme.files.documents import Row
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

RETRY_ON = ("fatal", "risky", "missed")
MOST_FINDINGS_TOLD = 20

# `case` counts, as a key may sit under any of its fields.
_KEY_ROOTS = ("expected", "case")


class Verification(NamedTuple):
    """With neither `accepted` nor `retry`, the answer has a fatal that the settings do not retry."""

    findings: tuple[Finding, ...]
    accepted: bool
    retry: bool


class Verifier:
    """Safe to share between threads. It is never given the answer key, so no finding can hold it."""

    def __init__(self, suite: LoadedSuite) -> None:
        program = suite.program
        usable = [check for check in program.checks if not _needs_key(check, program.analysis)]
        self.left_out = tuple(check.name for check in program.checks if check not in usable)
        if not usable:
            hint = "add a check that reads only the answer and `input`"
            raise fault("every check reads `expected` or `case`, so a loop can verify nothing", hint, suite.label)
        self._program = program.only(usable)

    def verify(self, answer: Row, given: Any, retry_on: Collection[str]) -> Verification:
        """Judge a stored answer to the input `given`. Raises MarkschemeError when the suite is at fault."""
        findings = self._findings(answer, {"input": given})
        grades = {finding.grade for finding in findings}
        retry = not grades.isdisjoint(retry_on)
        if "fatal" in grades:
            return Verification(findings, False, "fatal" in retry_on)
        return Verification(findings, not retry, retry)

    def _findings(self, answer: Row, case: Row) -> tuple[Finding, ...]:
        if not (marks := self._program.marks(answer, case)):
            return ()
        judgement = self._program.judge(answer, case, marks)
        if errors := judgement.errors:
            raise MarkschemeError(*(Diagnostic(f"{e.check}: {e.message}", "", e.file, e.line) for e in errors))
        return tuple(judgement.findings)


def feedback(findings: Sequence[Finding]) -> str:
    """What a retry is told. Never a check's `because`, which may quote the right answer to a real case."""
    lines = [f"- {finding.check}: {describe(finding)}" for finding in findings[:MOST_FINDINGS_TOLD]]
    if more := len(findings) - len(lines):
        lines.append(f"- and {more:,} more")
    return "\n".join(["Your previous answer failed these checks. Answer again in full, and put them right.", *lines])


def describe(finding: Finding) -> str:
    """What was wrong, with its values."""
    # The details of these two are advice for whoever writes the prompt.
    details = () if finding.check in (CUT_OFF, UNREADABLE) else finding.details
    return "; ".join((finding.message, *details))


def _needs_key(check: Criterion, analysis: Analysis) -> bool:
    """Whether any part of a check but its examples reaches the key, directly or through `let`s."""
    pending = [part for part in check.node.children() if not isinstance(part, n.Example)]
    seen: set[n.Let] = set()
    while pending:
        for name in _names(pending.pop()):
            if analysis.root(name) in _KEY_ROOTS:
                return True
            if isinstance(let := analysis.bindings.get(name), n.Let) and let not in seen:
                seen.add(let)
                pending.append(let.value)
    return False


def _names(node: n.Node) -> Iterable[n.Name]:
    return (part for part in node.walk() if isinstance(part, n.Name))
