"""Remove the content of held-out cases from a report. Their findings still count in the verdict."""

from collections.abc import Mapping, Sequence

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import AnswerKey, Gap, Row
from markscheme.model.fields import CASE_FIELDS, FIELDS, REPLY_FIELDS
from markscheme.model.finding import Finding
from markscheme.model.report import Graded
from markscheme.suite.cases import has_flag
from markscheme.suite.holdout import HIDDEN
from markscheme.suite.loaded import LoadedSuite

_SHOWN_OF_ANSWER = [name for name in REPLY_FIELDS if FIELDS[name].is_metadata]
_SHOWN_OF_CASE = [*(name for name in CASE_FIELDS if FIELDS[name].is_metadata), "rule_decidable"]


def conceal_gaps(suite: LoadedSuite, gaps: Sequence[Gap]) -> list[Gap]:
    """The gaps, less the reasons of held-out cases, since a provider's error can quote the request."""
    cases = suite.cases or {}
    concealed = []
    for gap in gaps:
        if gap.reason and has_flag(cases.get(gap.id, {}), "holdout"):
            gap = gap._replace(reason=HIDDEN)
        concealed.append(gap)
    return concealed


def cases_of_gaps(
    suite: LoadedSuite, gaps: Sequence[Gap], failed_rows: Mapping[AnswerKey, Row], reveal: bool
) -> dict[AnswerKey, Row | None]:
    """The case of each gap, as far as it is known, or None where it is held out."""
    cases: dict[AnswerKey, Row | None] = {}
    for gap in gaps:
        case = (suite.cases or {}).get(gap.id) or failed_rows.get(gap.key, {})
        cases[gap.key] = None if has_flag(case, "holdout") and not reveal else case
    return cases


def concealed_faults(suite: LoadedSuite, faults: Sequence[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics, less any quoted line that might be a held-out answer.

    A broken line cannot say whose answer it is, so none is quoted if any case is held out.
    """
    if not any(fault.excerpt for fault in faults):
        return list(faults)
    any_held_out = any(has_flag(case, "holdout") for case in (suite.cases or {}).values())
    return [fault._replace(excerpt="") if any_held_out or "holdout" in fault.excerpt else fault for fault in faults]


def conceal_finding(finding: Finding) -> Finding:
    """A finding about a held-out answer, without its values."""
    return finding._replace(message=HIDDEN, details=(), paths=())


def conceal_answer(graded: Graded) -> Graded:
    """A held-out answer with its grades and metadata, and without its text, its case or any message."""
    judgement = graded.judgement._replace(
        findings=[conceal_finding(finding) for finding in graded.judgement.findings],
        errors=[error._replace(message=HIDDEN) for error in graded.judgement.errors],
        reading=None,
    )
    row = {name: graded.row[name] for name in _SHOWN_OF_ANSWER if name in graded.row}
    case = {name: graded.case[name] for name in _SHOWN_OF_CASE if name in graded.case}
    return graded._replace(row=row, case=case, judgement=judgement, held_out=True)
