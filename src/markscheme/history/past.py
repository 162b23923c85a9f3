"""What `--since` means by "then": the rules, the answer key and the answers at a date or a revision."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from tempfile import TemporaryDirectory
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.engine.program import Program
from markscheme.files.references import repository_of
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.history.revisions import Snapshot, commit_named, last_commit_by
from markscheme.model.answer import Answer, Row
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.loaded import LoadedSuite

_LIKE_A_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}")

Key = tuple[str, str, int, int]
"""id, arm, repeat, and how many earlier rows had the same three."""


class Past(NamedTuple):
    program: Program
    answers: Mapping[Key, tuple[Row, Row]] | None
    """Each row with its case. None stands for today's."""
    cases: Mapping[str, Row] | None
    meaning: str


def keyed(answers: Iterator[Answer]) -> Iterator[tuple[Key, tuple[Row, Row]]]:
    seen: dict[tuple[str, str, int], int] = {}
    for id, arm, repeat, row, case in answers:
        earlier = seen[id, arm, repeat] = seen.get((id, arm, repeat), -1) + 1
        yield (id, arm, repeat, earlier), (row, case)


def past_of(suite: LoadedSuite, options: GradingOptions, since: str) -> Past:
    root = repository_of(suite.layout.folder if suite.layout else os.path.dirname(suite.check_files[0]))
    is_date = bool(_LIKE_A_DATE.fullmatch(since))
    if is_date:
        rules = LoadedSuite(suite.spec._replace(as_of=since), heed_lock=False, code_of=suite).program
        commit = root and last_commit_by(root, since)
    else:
        commit = root and commit_named(root, since)
    if root and commit:
        with TemporaryDirectory(prefix="markscheme-") as scratch:
            snapshot = Snapshot(root, commit, scratch)
            try:
                if past := _at_commit(suite, options, snapshot, since if is_date else None):
                    return past
            except MarkschemeError as error:
                raise MarkschemeError(*map(snapshot.relabelled, error.diagnostics)) from None
    if is_date:
        return Past(rules, None, None, f"the rules as of {since}, with today's key and answers")
    if commit:
        raise fault(f"this suite did not exist at {since}", "choose a later revision", suite.label)
    hint = "give a date as YYYY-MM-DD" + (", or a commit, branch or tag" if root else "; this is no git repository")
    raise fault(f"{since!r} is neither a date nor a git revision", hint)


def _at_commit(suite: LoadedSuite, options: GradingOptions, snapshot: Snapshot, date: str | None) -> Past | None:
    spec = suite.spec
    folder = suite.layout and snapshot.fetch(suite.layout.folder)
    checks = tuple(suite.check_files if date else filter(None, map(snapshot.fetch, spec.checks)))
    if (suite.layout and not folder) or (spec.checks and not checks):
        return None
    old = spec._replace(
        layout=suite.layout._replace(folder=folder) if suite.layout and folder else None,
        checks=checks,
        cases=spec.cases and (snapshot.fetch(spec.cases) or spec.cases),
        as_of=date,
    )
    then = LoadedSuite(old, heed_lock=False, code_of=suite)
    # What was never committed is taken to have been as it is today.
    todays = ["key"] if then.cases is None and suite.cases is not None else []
    then.cases = suite.cases if todays else then.cases
    paths = [snapshot.fetch(path) for path in options.answers]
    read_diagnostics = ReadDiagnostics()
    named = tuple(old or new for old, new in zip(paths, options.answers, strict=True))
    found = each_answer(then, options._replace(answers=named), read_diagnostics)
    answers = dict(keyed(found)) if any(paths) or not paths else {}
    if read_diagnostics.faults:
        raise MarkschemeError(*(fault._replace(excerpt="") for fault in read_diagnostics.faults))
    todays += ["answers"] * (not answers) + ["Python functions"] * bool(suite.program.functions)
    commit = f"commit {snapshot.commit[:8]}"
    meaning = f"the rules as of {date}, and the rest at {commit}" if date else f"everything at {commit}"
    meaning += f", but today's {' and '.join(todays)}" if todays else ""
    return Past(then.program, answers or None, then.cases, meaning)
