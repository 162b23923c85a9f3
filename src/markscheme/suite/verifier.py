"""Grade a live answer with the checks that need no answer key, and word the feedback for a retry."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.engine.check.reads import find_check_reads
from markscheme.engine.criteria import CUT_OFF, UNREADABLE
from markscheme.model.answer import Row
from markscheme.model.finding import Finding
from markscheme.suite.loaded import LoadedSuite

MAX_FEEDBACK_BYTES = 8000

_MAX_FEEDBACK_FINDINGS = 20
_MAX_LINE_CHARACTERS = 1000


class Verification(NamedTuple):
    """The result of verifying one answer.

    With neither `accepted` nor `retry`, the answer has a fatal finding that the settings do not retry.
    """

    findings: tuple[Finding, ...]
    accepted: bool
    retry: bool


class Verifier:
    """Grades answers with a suite's checks that need no answer key.

    It is never given the key, so no finding can reveal it. It is safe to share between threads.
    """

    def __init__(self, suite: LoadedSuite) -> None:
        program = suite.program
        self.left_out = checks_needing_key(suite)
        usable = [check for check in program.checks if check.name not in self.left_out]
        if not usable:
            hint = "add a check that reads only the answer and `input`"
            raise user_error("every check reads `expected` or `case`, so a loop can verify nothing", hint, suite.label)
        self._program = program.only(usable)

    def verify(self, answer: Row, case_input: Any, retry_on: Collection[str]) -> Verification:
        """Grade a stored answer to `case_input`. Raises MarkschemeError if a check itself fails to run."""
        findings = self._findings(answer, {"input": case_input})
        grades = {finding.grade for finding in findings}
        retry = not grades.isdisjoint(retry_on)
        if "fatal" in grades:
            return Verification(findings, False, "fatal" in retry_on)
        return Verification(findings, not retry, retry)

    def _findings(self, answer: Row, case: Row) -> tuple[Finding, ...]:
        if not (marks := self._program.raw_findings(answer, case)):
            return ()
        judgement = self._program.judge(answer, case, marks)
        if errors := judgement.errors:
            raise MarkschemeError(*(Diagnostic(f"{e.check}: {e.message}", "", e.file, e.line) for e in errors))
        return tuple(judgement.findings)


def checks_needing_key(suite: LoadedSuite) -> tuple[str, ...]:
    """Return the names of the checks that need the answer key."""
    program = suite.program
    return tuple(
        check.name
        for check in program.checks
        if find_check_reads(check.node, program.analysis, with_messages=True).needs_answer_key
    )


def format_feedback(findings: Sequence[Finding]) -> str:
    """Return the message that asks for a retry. It leaves out each `because`, which may quote a right answer."""
    text = "Your previous answer failed these checks. Answer again in full, and put them right."
    for index, finding in enumerate(findings):
        line = f"\n- {finding.check}: {describe_finding(finding)}"[:_MAX_LINE_CHARACTERS]
        rest = f"\n- and {len(findings) - index:,} more"
        if index == _MAX_FEEDBACK_FINDINGS or len((text + line + rest).encode(errors="replace")) > MAX_FEEDBACK_BYTES:
            return text + rest
        text += line
    return text


def describe_finding(finding: Finding) -> str:
    """Return a finding's message and values on one line."""
    if finding.check in (CUT_OFF, UNREADABLE):
        return finding.message  # their details are advice for the prompt's author
    return "; ".join((finding.message, *finding.details))
