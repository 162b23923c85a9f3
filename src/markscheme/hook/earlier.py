"""What an arm was asked before this change. Answers with no fingerprint cannot say."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import Any

from markscheme.diagnostics import MarkschemeError
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.hook.affected import SuiteFiles, footprint_of, touched_suites
from markscheme.hook.git import Git
from markscheme.hook.trees import Index
from markscheme.model.answer import input_of
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.suite.layout import Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

Parts = dict[str, dict[str, str]]
"""The parts of each case's request."""


def asked_otherwise(
    git: Git, revision: str, place: Layout, suite: LoadedSuite, arm: str, moved_from: Collection[str]
) -> bool:
    """`moved_from` holds earlier paths that lead to the suite, if it or its answers have moved."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="markscheme-") as scratch:
        old = git._replace(index_file=os.path.join(scratch, "index"))
        old.run("read-tree", revision)
        tree = Index(old)
        tree.unstaged = git.changes(revision).paths  # a new index would make git read every file to learn this
        if moved_from and (origins := touched_suites(tree, moved_from)):
            # The arm may have a new name too.
            return any(_differs(origin, suite, arm, Selection()) for origin in origins)
        return _differs(footprint_of(tree, place), suite, arm, Selection((arm,)))


def _differs(earlier: SuiteFiles, suite: LoadedSuite, arm: str, among: Selection) -> bool:
    with earlier.tree.opened(earlier.needed) as root:
        try:
            before = LoadedSuite(SuiteSpec(earlier.layout_in(root)))
            then = _requests(before, arm, among)
        except (MarkschemeError, OSError):
            return False  # there was no working suite to compare with
    # Writing down a model where none was named is no change of model.
    was_named = before.can_run(arm)
    return any(
        then[id].get(part) != now.get(part)
        for id, now in _requests(suite, arm, Selection((arm,))).items()
        if id in then
        for part in ({*then[id], *now} if was_named else then[id])
    )


def _requests(suite: LoadedSuite, arm: str, among: Selection) -> Parts:
    answers = each_answer(suite, GradingOptions(selection=among), ReadDiagnostics())
    inputs: dict[str, Any] = {id: input_of(case, is_answer=case is row) for id, _, _, row, case in answers}
    return {id: suite.requests.request(arm, given).parts for id, given in inputs.items()}
