"""Load what `--since` compares with: the rules, the answer key and the answers at a date or a revision."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from tempfile import TemporaryDirectory
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.engine.program import Program
from markscheme.files.references import repository_of
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.history.revisions import Snapshot, find_commit, find_last_commit
from markscheme.model.answer import Answer, Row
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_LIKE_A_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}")


class UniqueKey(NamedTuple):
    """What pairs a past answer with a present one."""

    id: str
    arm: str
    repeat: int
    occurrence: int
    """How many earlier answers have the same id, arm and repeat."""


class PastSuite(NamedTuple):
    """A suite as it was. Where `answers` or `cases` is None, today's stand in."""

    program: Program
    answers: Mapping[UniqueKey, Answer] | None
    cases: Mapping[str, Row] | None
    description: str
    """Which parts are from the past, in words."""


def with_unique_keys(answers: Iterable[Answer]) -> Iterator[tuple[UniqueKey, Answer]]:
    """Yield each answer with a key that no other answer has."""
    seen: Counter[object] = Counter()
    for answer in answers:
        yield UniqueKey(answer.id, answer.arm, answer.repeat, seen[answer.key]), answer
        seen[answer.key] += 1


def load_past(suite: LoadedSuite, options: GradingOptions, since: str) -> PastSuite:
    """Return the suite as it was at `since`, which is a date or a git revision."""
    repository = repository_of(suite.layout.folder if suite.layout else os.path.dirname(suite.check_files[0]))
    if _LIKE_A_DATE.fullmatch(since):
        rules = LoadedSuite(suite.spec._replace(as_of=since), heed_lock=False, code_of=suite).program
        past = None
        if repository and (commit := find_last_commit(repository, since)):
            past = _load_commit(suite, options, repository, commit, since)
        return past or PastSuite(rules, None, None, f"the rules as of {since}, with today's key and answers")
    message = f"{since!r} is neither a date nor a git revision"
    if not repository:
        raise user_error(message, "give a date as YYYY-MM-DD; this is no git repository")
    commit = find_commit(repository, since)
    if not commit:
        raise user_error(message, "give a date as YYYY-MM-DD, or a commit, branch or tag")
    past = _load_commit(suite, options, repository, commit, None)
    if not past:
        raise user_error(f"this suite did not exist at {since}", "choose a later revision", suite.label)
    return past


def _load_commit(
    suite: LoadedSuite, options: GradingOptions, repository: str, commit: str, date: str | None
) -> PastSuite | None:
    """Return the suite at a commit, or None if it did not exist. With `date`, the rules are today's as of that day."""
    with TemporaryDirectory(prefix="markscheme-") as scratch:
        snapshot = Snapshot(repository, commit, scratch)
        try:
            spec = _past_spec(suite, snapshot, date)
            if spec is None:
                return None
            then = LoadedSuite(spec, heed_lock=False, code_of=suite)
            # What was never committed is taken to have been as it is today.
            from_today = []
            if then.cases is None and suite.cases is not None:
                then.cases = suite.cases
                from_today.append("key")
            answers = _past_answers(then, options, snapshot)
        except MarkschemeError as error:
            raise MarkschemeError(*map(snapshot.relabel, error.diagnostics)) from None
    if not answers:
        from_today.append("answers")
    if suite.program.functions:
        from_today.append("Python functions")
    description = f"everything at commit {commit[:8]}"
    if date:
        description = f"the rules as of {date}, and the rest at commit {commit[:8]}"
    if from_today:
        description += f", but today's {' and '.join(from_today)}"
    return PastSuite(then.program, answers or None, then.cases, description)


def _past_spec(suite: LoadedSuite, snapshot: Snapshot, date: str | None) -> SuiteSpec | None:
    """Copy the suite's old files, and return a spec that loads them. None means that the suite did not exist."""
    spec, layout = suite.spec, suite.layout
    if layout:
        folder = snapshot.fetch(layout.folder)
        if not folder:
            return None
        layout = layout._replace(folder=folder)
    checks = tuple(suite.check_files)
    if not date:
        checks = tuple(filter(None, map(snapshot.fetch, spec.checks)))
    if spec.checks and not checks:
        return None
    snapshot.fetch_dependencies(suite.layout, spec.checks)
    cases = spec.cases and (snapshot.fetch(spec.cases) or spec.cases)
    return spec._replace(layout=layout, checks=checks, cases=cases, as_of=date)


def _past_answers(then: LoadedSuite, options: GradingOptions, snapshot: Snapshot) -> dict[UniqueKey, Answer]:
    copies = [snapshot.fetch(path) for path in options.answers]
    if copies and not any(copies):
        return {}
    paths = tuple(copy or path for copy, path in zip(copies, options.answers, strict=True))
    diagnostics = ReadDiagnostics()
    answers = dict(with_unique_keys(each_answer(then, options._replace(answers=paths), diagnostics)))
    if diagnostics.faults:
        raise MarkschemeError(*(error._replace(excerpt="") for error in diagnostics.faults))
    return answers
