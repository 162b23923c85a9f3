"""The point in a repository's history that `--since` names."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from markscheme.diagnostics import user_error
from markscheme.files.references import repository_of
from markscheme.history.revisions import find_commit, find_last_commit, is_shallow
from markscheme.suite.check_files import is_date
from markscheme.suite.loaded import LoadedSuite

_LIKE_A_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}")
_FETCH_HINT = "this clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"


class Baseline(NamedTuple):
    """What today's answers are compared with, and how."""

    since: str
    """The revision or date, as it was given."""
    repository: str | None
    commit: str | None
    """None if nothing had been committed by then."""
    is_date: bool = False
    fail_on_new: bool = False
    with_flips: bool = True
    """Whether to grade by the rules of then as well."""
    work_tree: str | None = None
    """The folder that holds today's files, if that is a copy of the repository."""


def find_baseline(suite: LoadedSuite, since: str, fail_on_new: bool = False) -> Baseline:
    """Return the baseline that a date or a git revision names. Raises MarkschemeError if it names none."""
    repository = repository_of(suite.layout.folder if suite.layout else os.path.dirname(suite.check_files[0]))
    if fail_on_new and not repository:
        hint = "commit the suite and its answers, or drop --fail-on"
        raise user_error("--fail-on new compares with a commit, and this is no git repository", hint, suite.label)
    if _LIKE_A_DATE.fullmatch(since):
        if not is_date(since):
            raise user_error(f"{since!r} is not a date", "write it as YYYY-MM-DD")
        commit = None
        if repository:
            commit = find_last_commit(repository, since)
            if fail_on_new and not commit and is_shallow(repository):
                raise user_error(f"there is no commit up to {since} here", _FETCH_HINT)
        return Baseline(since, repository, commit, is_date=True, fail_on_new=fail_on_new)

    message = f"{since!r} is neither a date nor a git revision"
    if not repository:
        raise user_error(message, "give a date as YYYY-MM-DD; this is no git repository")
    commit = find_commit(repository, since)
    # In a new repository, HEAD names no commit yet.
    if commit or since == "HEAD":
        return Baseline(since, repository, commit, fail_on_new=fail_on_new)
    if find_commit(repository, f"origin/{since}"):
        raise user_error(message, f"did you mean origin/{since}?")
    if is_shallow(repository):
        raise user_error(message, _FETCH_HINT)
    raise user_error(message, "give a date as YYYY-MM-DD, or a commit, branch or tag")
