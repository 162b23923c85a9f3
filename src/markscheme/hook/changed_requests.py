"""Compare an arm's requests with those at an earlier commit, for answers that have no fingerprint to compare."""

from __future__ import annotations

import os
from collections.abc import Collection

from markscheme.diagnostics import MarkschemeError
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.hook.affected import SuiteFiles, find_affected_suites
from markscheme.hook.git import Git
from markscheme.hook.trees import IndexTree
from markscheme.model.answer import input_of
from markscheme.store.join import ReadDiagnostics, Selection
from markscheme.suite.layout import Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


def requests_differ(
    git: Git, revision: str, layout: Layout, suite: LoadedSuite, arm: str, moved_from: Collection[str]
) -> bool:
    """Whether the arm is asked anything other than it was at `revision`.

    `moved_from` holds earlier paths that lead to the suite, if it or its answers have moved.
    """
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="markscheme-") as scratch:
        old = git._replace(index_file=os.path.join(scratch, "index"))
        old.run("read-tree", revision)
        tree = IndexTree(old)
        tree.unstaged = git.diff(revision).paths  # a new index would make git read every file to learn this
        if moved_from and (origins := find_affected_suites(tree, moved_from)):
            # The arm may have a new name too.
            return any(_differs(origin, suite, arm, Selection()) for origin in origins)
        return _differs(SuiteFiles(tree, layout), suite, arm, Selection((arm,)))


def _differs(earlier: SuiteFiles, suite: LoadedSuite, arm: str, selection: Selection) -> bool:
    with earlier.tree.checked_out(earlier.files_to_copy()) as root:
        try:
            before = LoadedSuite(SuiteSpec(earlier.layout_in(root)))
            then = _request_parts(before, arm, selection)
        except (MarkschemeError, OSError):
            return False  # there was no working suite to compare with
    for id, now in _request_parts(suite, arm, Selection((arm,))).items():
        if id not in then:
            continue
        parts = set(then[id])
        # Naming a model where none was named before is no change of model.
        if before.can_run(arm):
            parts.update(now)
        if any(then[id].get(part) != now.get(part) for part in parts):
            return True
    return False


def _request_parts(suite: LoadedSuite, arm: str, selection: Selection) -> dict[str, dict[str, str]]:
    """Return the hashed parts of the arm's request for each case that has an answer, by the case's id."""
    inputs = {}
    for answer in each_answer(suite, GradingOptions(selection=selection), ReadDiagnostics()):
        inputs[answer.id] = input_of(answer.case, is_answer=answer.case is answer.row)
    return {id: suite.requests.request(arm, case_input).parts for id, case_input in inputs.items()}
