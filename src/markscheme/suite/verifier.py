"""A suite as the judge of a live answer: the checks that need no answer key, and their findings in words."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.engine.check.criteria import CUT_OFF, UNREADABLE
from markscheme.engine.check.reads import find_check_reads
from markscheme.model.answer import Row
from markscheme.model.finding import Finding
from markscheme.suite.loaded import LoadedSuite

MAX_FEEDBACK_BYTES = 8000

_MAX_FINDINGS_TOLD = 20
_LONGEST_LINE = 1000


class Verification(NamedTuple):
    """With neither `accepted` nor `retry`, the answer has a fatal that the settings do not retry."""

    findings: tuple[Finding, ...]
    accepted: bool
    retry: bool


class Verifier:
    """Safe to share between threads. It is never given the answer key, so no finding can hold it."""

    def __init__(self, suite: LoadedSuite) -> None:
        program = suite.program
        self.left_out = keyed_checks(suite)
        usable = [check for check in program.checks if check.name not in self.left_out]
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


def keyed_checks(suite: LoadedSuite) -> tuple[str, ...]:
    """The names of the checks that need the answer key."""
    program = suite.program
    return tuple(
        check.name
        for check in program.checks
        if find_check_reads(check.node, program.analysis, with_messages=True).needs_answer_key
    )


def feedback(findings: Sequence[Finding]) -> str:
    """What a retry is told. Never a check's `because`, which may quote the right answer to a real case."""
    text = "Your previous answer failed these checks. Answer again in full, and put them right."
    for told, finding in enumerate(findings):
        line = f"\n- {finding.check}: {describe(finding)}"[:_LONGEST_LINE]
        rest = f"\n- and {len(findings) - told:,} more"
        if told == _MAX_FINDINGS_TOLD or len((text + line + rest).encode(errors="replace")) > MAX_FEEDBACK_BYTES:
            return text + rest
        text += line
    return text


def describe(finding: Finding) -> str:
    """What was wrong, with its values."""
    # The details of these two are advice for whoever writes the prompt.
    details = () if finding.check in (CUT_OFF, UNREADABLE) else finding.details
    return "; ".join((finding.message, *details))
