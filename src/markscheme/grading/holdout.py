"""Held-out cases count in the verdict, and show nothing of their content."""

from collections.abc import Sequence

from markscheme.diagnostics import Diagnostic
from markscheme.model.answer import Gap, Row
from markscheme.model.report import Graded
from markscheme.suite.cases import is_marked
from markscheme.suite.holdout import HIDDEN, is_held_out  # noqa: F401
from markscheme.suite.loaded import LoadedSuite


def concealed_gaps(suite: LoadedSuite, gaps: Sequence[Gap]) -> list[Gap]:
    """A provider's error can quote the request."""
    cases = suite.cases or {}
    return [
        gap._replace(reason=HIDDEN) if gap.reason and is_marked(cases.get(gap.id, {}), "holdout") else gap
        for gap in gaps
    ]


def concealed_faults(suite: LoadedSuite, faults: Sequence[Diagnostic]) -> list[Diagnostic]:
    """A broken line cannot say whose answer it is, so none is quoted where it might be a held-out one."""
    if not any(fault.excerpt for fault in faults):
        return list(faults)
    any_held_out = any(is_marked(case, "holdout") for case in (suite.cases or {}).values())
    return [fault._replace(excerpt="") if any_held_out or "holdout" in fault.excerpt else fault for fault in faults]


def concealed(graded: Graded) -> Graded:
    judgement = graded.judgement._replace(
        findings=[f._replace(message=HIDDEN, details=(), paths=()) for f in graded.judgement.findings],
        errors=[error._replace(message=HIDDEN) for error in graded.judgement.errors],
        reading=None,
    )
    row: Row = {name: graded.row[name] for name in ("cost", "seconds", "usage", "finish") if name in graded.row}
    case: Row = {
        name: graded.case[name] for name in ("id", "group", "holdout", "rule_decidable") if name in graded.case
    }
    return graded._replace(row=row, case=case, judgement=judgement, held_out=True)
