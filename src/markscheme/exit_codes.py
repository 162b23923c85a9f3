"""The exit codes of `grade`, and how one is chosen. Every command takes its code from here."""

from collections.abc import Iterable

OK = 0
FAILED = 1
"""What was checked is wrong: the answers cannot ship, an example does not hold, or a file needs formatting."""
ERROR = 2
"""A file, a flag or markscheme itself is wrong, so the result cannot be trusted."""
INCOMPLETE = 3
"""Nothing failed, but answers are missing or stale, or something is still to do."""
INTERRUPTED = 130

BY_VERDICT = {"error": ERROR, "block": FAILED, "incomplete": INCOMPLETE, "ship": OK}
"""The exit code of each verdict, worst first. `grading/verdict.py` decides the verdict."""

RESULT_NAMES = {OK: "pass", FAILED: "fail", ERROR: "error"}
"""What the JSON of `grade lint` and `grade prove` gives as `verdict`, for each exit code."""


def choose(*, error: bool = False, failed: bool = False, incomplete: bool = False) -> int:
    """The exit code for what a command found. An error outranks a failure, which outranks being incomplete."""
    if error:
        return ERROR
    if failed:
        return FAILED
    if incomplete:
        return INCOMPLETE
    return OK


def worst(codes: Iterable[int]) -> int:
    """The worst of several suites' exit codes."""
    return min(codes, key=list(BY_VERDICT.values()).index)


def for_verdicts(verdicts: Iterable[str]) -> int:
    """The exit code for the verdicts of one or more suites, which is that of the worst."""
    return worst(BY_VERDICT[verdict] for verdict in verdicts)
