"""Grade one change to a repository, suite by suite."""

from __future__ import annotations

import contextlib
import os
import posixpath
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from markscheme.diagnostics import MarkschemeError, escape_unprintable
from markscheme.files.references import repository_of
from markscheme.history.baseline import Baseline
from markscheme.history.revisions import find_commit
from markscheme.hook.affected import SuiteFiles, find_affected_suites
from markscheme.hook.changed_requests import requests_differ
from markscheme.hook.git import ChangedFiles, current_repository, find_fork_point, find_stashed_files
from markscheme.hook.trees import IndexTree, WorkTree, read_work_tree, relative_to
from markscheme.hook.verify import HookResult, verify_suite
from markscheme.report.terminal import Style
from markscheme.suite.dependencies import is_under
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

RunArms = Callable[[str, Sequence[str]], None]
"""Gets the missing answers of the named suite and arms, in the current folder."""


class Change:
    """The change that the hook grades.

    This is what is staged. With `files` or `since`, and outside a commit, it is the files on disk.
    """

    def __init__(self, files: Sequence[str], since: str | None, style: Style, fail_on_new: bool = False) -> None:
        self.since = since
        self.style = style
        self.fail_on_new = fail_on_new
        self.git = None
        self.root = os.getcwd()
        self.base = "HEAD"
        if since or fail_on_new or not files or repository_of(os.getcwd()):
            self.git = current_repository()
            self.root = self.git.root
            if since:
                self.base = find_fork_point(self.git, since)
        # Git sets this variable for its commit hooks.
        self.is_staged = "GIT_INDEX_FILE" in os.environ or not (files or since)
        self.named_files = {_path_from_root(self.root, file) for file in files}

    def verify(self, run_arms: RunArms | None) -> Iterator[HookResult]:
        """Yield the result of each affected suite. With `run_arms`, stale and missing answers are fetched first."""
        tree = self._read_tree()
        for files in find_affected_suites(tree, self._changed_paths(tree)):
            result = self._verify_suite(files)
            if run_arms and result.arms_to_run:
                result = self._run_and_verify(files, result, run_arms)
            elif result.verdict != "ship":
                result = self._with_staging_advice(files, result)
            yield result._replace(lines=[*result.lines, *self._unloaded_file_warnings(files)])

    def _read_tree(self) -> WorkTree:
        if self.git and self.is_staged:
            return IndexTree(self.git)
        return read_work_tree(self.root, self.git)

    @cached_property
    def _diff(self) -> ChangedFiles:
        if self.git is None:
            return ChangedFiles(self.named_files, self.named_files)
        if self.is_staged and self.since:
            return self.git.diff("--cached", self.base)
        if self.is_staged:
            return self.git.diff("--cached")
        if self._has_base:
            return self.git.diff(self.base)
        return ChangedFiles(set(), set())

    @cached_property
    def _has_base(self) -> bool:
        """Whether there is a commit to compare with. A new repository has none."""
        if self.git is None:
            return False
        return bool(self.since or self.git.run("rev-list", "-1", "--ignore-missing", self.base, "--"))

    @cached_property
    def _stashed(self) -> set[str]:
        if self.git is None:
            return set()
        return find_stashed_files(self.git)

    def _changed_paths(self, tree: WorkTree) -> set[str]:
        if self.is_staged or self.since:
            return self.named_files | self._diff.paths
        folders = [path for path in self.named_files if os.path.isdir(os.path.join(self.root, path))]
        in_folders = {file for folder in folders for file in tree.files if is_under(file, folder)}
        deleted = self._diff.paths - tree.files  # pre-commit does not name these
        return self.named_files | in_folders | deleted

    def _verify_suite(self, files: SuiteFiles) -> HookResult:
        with files.tree.checked_out(files.files_to_copy()) as root:
            changes_requests = partial(self._changes_requests, files)
            result = verify_suite(files.layout_in(root), changes_requests, self._baseline(root), self.style)
        return result._replace(lines=[line.replace(root + os.sep, "") for line in result.lines])

    def _baseline(self, work_tree: str) -> Baseline | None:
        """Return what `--fail-on new` compares with, if it was given. `work_tree` holds the files to grade."""
        if not self.fail_on_new:
            return None
        commit = find_commit(self.root, self.base)
        return Baseline(
            self.since or "HEAD", self.root, commit, fail_on_new=True, with_flips=False, work_tree=work_tree
        )

    def _changes_requests(self, files: SuiteFiles, suite: LoadedSuite, arm: str) -> bool:
        """Whether this change alters what an arm is asked."""
        prompt = suite.prompt_file(arm)
        is_whole_file = not suite.prompt_constant(arm)
        if prompt and is_whole_file and relative_to(os.getcwd(), prompt) in self._diff.edited:
            return True
        store = relative_to(os.getcwd(), suite.store or "")
        moved_from = self._paths_before_move(files, store)
        changed = filter(files.includes, self._diff.paths)
        if not moved_from and all(path.endswith(CHECKS) or is_under(path, store) for path in changed):
            return False
        if not (self.git and self._has_base):
            return False
        return requests_differ(self.git, self.base, files.layout, suite, arm, moved_from)

    def _paths_before_move(self, files: SuiteFiles, store: str) -> list[str]:
        """Return where the answers were before a move or, if git cannot trace them, where the criteria were."""
        moved = {new: old for new, old in self._diff.moved.items() if not files.includes(old)}
        if answers := [old for new, old in moved.items() if is_under(new, store)]:
            return answers
        if not all(path in self._diff.paths for path in files.tree.files if is_under(path, store)):
            return []
        arrived = [new for new in moved if files.includes(new) and posixpath.dirname(new) == files.layout.folder]
        return [moved[new] for new in arrived if new.endswith((CHECKS, CONFIG))]

    def _unloaded_file_warnings(self, files: SuiteFiles) -> list[str]:
        """Warn of check files that nothing loads. This looks on disk, as a suite's copy leaves them out."""
        nearby = (path for path in files.tree.files if is_under(path, files.layout.folder or "."))
        if not any(".ch" in posixpath.basename(path).lower() and not files.includes(path) for path in nearby):
            return []
        with contextlib.chdir(self.root), contextlib.suppress(MarkschemeError):
            suite = LoadedSuite(SuiteSpec(files.layout_in(self.root)), heed_lock=False)
            return [warning.render("warning") for warning in suite.find_unloaded_files()]
        return []

    def _unstaged_paths(self, staged: SuiteFiles) -> list[str]:
        """Return the suite's files that are not on disk as they are staged."""
        index = staged.tree
        if not isinstance(index, IndexTree):
            return []
        on_disk = SuiteFiles(read_work_tree(self.root, self.git), staged.layout)
        differing = index.unstaged | (on_disk.tree.files - index.files)
        return sorted(path for path in differing if staged.includes(path) or on_disk.includes(path))

    def _with_staging_advice(self, files: SuiteFiles, result: HookResult) -> HookResult:
        if unstaged := sorted({*self._unstaged_paths(files), *filter(files.includes, self._stashed)}):
            return _with_line(result, f"not staged, so not judged; to include them: {_git_add(unstaged)}")
        if result.arms_to_run and self.is_staged:
            return _with_line(result, f"then stage the answers: {_git_add(result.run_outputs)}")
        return result

    def _run_and_verify(self, files: SuiteFiles, result: HookResult, run_arms: RunArms) -> HookResult:
        """Get the answers that the suite lacks, stage them, and grade it again."""
        if to_stage := self._paths_to_stage_before_run(files, result):
            return _with_line(result, f"nothing was run, since some changes are not staged: {_git_add(to_stage)}")
        staged = []
        try:
            with contextlib.chdir(self.root):
                run_arms(result.label, result.arms_to_run)
        except MarkschemeError as error:
            return result._replace(verdict="error", lines=[*result.lines, str(error)])
        finally:
            if self.is_staged or self._stashed:
                staged = self._stage(result.run_outputs)
        after = self._verify_suite(SuiteFiles(self._read_tree(), files.layout))
        if not staged:
            return after
        if after.verdict == "ship" and _commit_ignores_staging():
            advice = f"new answers were saved; run {_git_add(staged)}, and commit them too"
            return _with_line(after._replace(verdict="incomplete"), advice)
        return _with_line(after, f"ran {', '.join(result.arms_to_run)}, and staged {', '.join(staged)}")

    def _paths_to_stage_before_run(self, files: SuiteFiles, result: HookResult) -> list[str]:
        """Return the unstaged files that could make a run waste or lose an answer."""

        def is_run_output(path: str) -> bool:
            return any(is_under(path, output) for output in result.run_outputs)

        # Appending to a stashed file makes pre-commit undo the change, and a stashed ledger hides what was spent.
        paths = sorted(filter(is_run_output, self._stashed))
        # Answers are bought for the files on disk, which must be the ones that are being committed.
        paths += [path for path in self._unstaged_paths(files) if not (is_run_output(path) or path.endswith(CHECKS))]
        return paths

    def _stage(self, outputs: Sequence[str]) -> list[str]:
        """Stage what a run wrote, and return the paths. Staged answers survive pre-commit's rollback."""
        assert self.git
        changed = self.git.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", *outputs)
        paths = [path for path in changed if path.endswith(".jsonl") or path in outputs]
        paths = [path for path in paths if os.path.isfile(os.path.join(self.root, path))]
        if paths:
            self.git.run("add", "--", *paths)
        return paths


def _commit_ignores_staging() -> bool:
    """Whether the commit that git is making would leave out what the hook stages.

    `git commit PATH` works on an index of its own, and `git merge` has written its tree before the hook runs.
    """
    is_merge = any(name.startswith("GITHEAD_") for name in os.environ)
    return is_merge or "next-index" in os.environ.get("GIT_INDEX_FILE", "")


def _path_from_root(root: str, file: str) -> str:
    folder, name = os.path.split(os.path.abspath(file))
    return relative_to(root, os.path.join(os.path.realpath(folder), name))


def _with_line(result: HookResult, line: str) -> HookResult:
    return result._replace(lines=[*result.lines, escape_unprintable(line)])


def _git_add(paths: Sequence[str]) -> str:
    if any(path.startswith("-") for path in paths):
        paths = ["--", *paths]
    return f"`{shlex.join(['git', 'add', *paths])}`"
