"""Which cases are held out. Their findings count in the verdict, and no command shows their content."""

from markscheme.model.answer import Row
from markscheme.suite.cases import has_flag, name_as_text
from markscheme.suite.loaded import LoadedSuite

HIDDEN = "held out; --reveal shows it"
"""What is shown in place of a held-out case's content."""


def is_held_out(suite: LoadedSuite, row: Row | None, case: Row) -> bool:
    """Whether the case is held out. So is a row that is its own case and has the id of a held-out one."""
    if has_flag(case, "holdout"):
        return True
    if row is not case or not suite.cases:
        return False
    id = name_as_text(case.get("id"))
    return bool(id and has_flag(suite.cases.get(id, {}), "holdout"))
