"""Held-out cases count in the verdict, and show nothing of their content."""

from markscheme.files.documents import Row
from markscheme.replay.tally import Graded

HIDDEN = "held out; --reveal shows it"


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
