"""One change to a repository, judged suite by suite."""

from __future__ import annotations

import os
import posixpath
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from markscheme.diagnostics import MarkschemeError, fault, printable
from markscheme.files.references import repository_of
from markscheme.hook.affected import SuiteFiles, footprint_of, touched_suites
from markscheme.hook.earlier import asked_otherwise
from markscheme.hook.git import Changes, Git
from markscheme.hook.stash import stashed_files
from markscheme.hook.trees import Index, Tree, is_under, relative_to
from markscheme.hook.verify import Ruling, judge
from markscheme.lint.unloaded_files import unloaded_files
from markscheme.report.terminal import Style
from markscheme.suite.check_files import is_date
from markscheme.suite.layout import CHECKS, CONFIG
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

Refresh = Callable[[str, Sequence[str]], None]
"""Gets the missing answers of a suite's arms, in the current folder."""


def repository_here() -> Git:
    if root := repository_of(os.getcwd()):
        return Git(root)
    raise fault("this folder is in no git repository", "run `git init`, or name the changed files: grade hook FILE…")


class Change:
    """What is staged; or, with `files` or `since` and outside a commit, the files on disk."""

    def __init__(self, files: Sequence[str], since: str | None, style: Style) -> None:
        self.style = style
        self.git = repository_here() if since or not files or repository_of(os.getcwd()) else None
        self.root = self.git.root if self.git else os.getcwd()
        # Git sets this variable for its commit hooks.
        self.is_staged = "GIT_INDEX_FILE" in os.environ or not (files or since)
        self.base = _fork_point(self.git, since) if self.git and since else "HEAD"
        self.given = {_from_root(self.root, file) for file in files}
        self.since = since

    def rulings(self, refresh: Refresh | None) -> Iterator[Ruling]:
        tree = self._tree()
        changed = self._changed(tree)
        for footprint in touched_suites(tree, changed):
            ruling = self._judge(footprint)
            if refresh and ruling.curable:
                ruling = self._refreshed(footprint, ruling, refresh)
            elif ruling.verdict != "ship":
                ruling = self._with_advice(footprint, ruling)
            yield ruling._replace(lines=[*ruling.lines, *self._strays(footprint)])

    def _strays(self, footprint: SuiteFiles) -> list[str]:
        """Check files that nothing loads. They are looked for on disk, as a suite's copy leaves them out."""
        near = (path for path in footprint.tree.files if is_under(path, footprint.place.folder or "."))
        if not any(".ch" in posixpath.basename(path).lower() and not footprint.holds(path) for path in near):
            return []
        with Tree(self.root, ()).opened(()) as root, suppress(MarkschemeError):
            suite = LoadedSuite(SuiteSpec(footprint.layout_in(root)), heed_lock=False)
            return [warning.render("warning") for warning in unloaded_files(suite)]
        return []

    def _tree(self) -> Tree:
        return Index(self.git) if self.git and self.is_staged else Tree.on_disk(self.root, self.git)

    @cached_property
    def _changes(self) -> Changes:
        if self.git is None:
            return Changes(self.given, self.given)
        if self.is_staged:
            return self.git.changes("--cached", *[self.base] * bool(self.since))
        return self.git.changes(self.base) if self._has_base else Changes(set(), set())

    @cached_property
    def _has_base(self) -> bool:
        return bool(self.git and (self.since or self.git.run("rev-list", "-1", "--ignore-missing", self.base, "--")))

    def _changed(self, tree: Tree) -> set[str]:
        if self.is_staged or self.since:
            return self.given | self._changes.paths
        # pre-commit does not pass the deleted files.
        folders = [path for path in self.given if os.path.isdir(os.path.join(self.root, path))]
        below = {file for folder in folders for file in tree.files if is_under(file, folder)}
        return self.given | below | (self._changes.paths - tree.files)

    def _judge(self, footprint: SuiteFiles) -> Ruling:
        with footprint.tree.opened(footprint.needed) as root:
            ruling = judge(footprint.layout_in(root), partial(self._asks_anew, footprint), self.style)
        return ruling._replace(lines=[line.replace(root + os.sep, "") for line in ruling.lines])

    def _asks_anew(self, footprint: SuiteFiles, suite: LoadedSuite, arm: str) -> bool:
        prompt = suite.prompt_file(arm)
        if prompt and relative_to(os.getcwd(), prompt) in self._changes.edited:
            return True
        store = relative_to(os.getcwd(), suite.store or "")
        own = filter(footprint.holds, self._changes.paths)
        origins = self._origins(footprint, store)
        if not origins and all(path.endswith(CHECKS) or is_under(path, store) for path in own):
            return False
        git = self.git if self._has_base else None
        return bool(git and asked_otherwise(git, self.base, footprint.place, suite, arm, origins))

    def _origins(self, footprint: SuiteFiles, store: str) -> list[str]:
        """Where the answers were before a move; or, if git cannot trace them, where the suite's criteria were."""
        moved = {new: old for new, old in self._changes.moved.items() if not footprint.holds(old)}
        answers = [old for new, old in moved.items() if is_under(new, store)]
        folder = footprint.place.folder
        arrived = [new for new in moved if footprint.holds(new) and posixpath.dirname(new) == folder]
        is_new = all(path in self._changes.paths for path in footprint.tree.files if is_under(path, store))
        return answers or [moved[new] for new in arrived if is_new and new.endswith((CHECKS, CONFIG))]

    def _unstaged(self, footprint: SuiteFiles) -> list[str]:
        """The suite's files that are not on disk as they are staged."""
        if not isinstance(index := footprint.tree, Index):
            return []
        disk = footprint_of(Tree.on_disk(self.root, self.git), footprint.place)
        differing = index.unstaged | (disk.tree.files - index.files)
        return sorted(path for path in differing if footprint.holds(path) or disk.holds(path))

    def _with_advice(self, footprint: SuiteFiles, ruling: Ruling) -> Ruling:
        if loose := sorted({*self._unstaged(footprint), *filter(footprint.holds, self._stashed)}):
            return _adding(ruling, f"not staged, so not judged; to include them: {_add(loose)}")
        if ruling.curable and self.is_staged:
            return _adding(ruling, f"then stage the answers: {_add(ruling.records)}")
        return ruling

    @cached_property
    def _stashed(self) -> set[str]:
        return stashed_files(self.git) if self.git else set()

    def _refreshed(self, footprint: SuiteFiles, ruling: Ruling, refresh: Refresh) -> Ruling:
        def is_record(path: str) -> bool:
            return any(is_under(path, place) for place in ruling.records)

        # Appending to a stashed file makes pre-commit undo the change, and a stashed ledger hides what was spent.
        blockers = [*filter(is_record, sorted(self._stashed))]
        # Answers are bought for the files on disk, which must be the ones that are being committed.
        blockers += [path for path in self._unstaged(footprint) if not (is_record(path) or path.endswith(CHECKS))]
        if blockers:
            return _adding(ruling, f"nothing was run, since some changes are not staged: {_add(blockers)}")
        try:
            with Tree(self.root, ()).opened(()):
                refresh(ruling.label, ruling.curable)
        except MarkschemeError as error:
            return ruling._replace(verdict="error", lines=[*ruling.lines, str(error)])
        finally:
            staged = self._stage(ruling.records) if self.is_staged or self._stashed else []
        after = self._judge(footprint_of(self._tree(), footprint.place))
        # `git commit PATH` works on an index of its own, and the next commit would take the answers out again.
        if after.verdict == "ship" and staged and "next-index" in os.environ.get("GIT_INDEX_FILE", ""):
            advice = f"new answers were saved; run {_add(staged)}, and commit them too"
            return _adding(after._replace(verdict="incomplete"), advice)
        return _adding(after, f"ran {', '.join(ruling.curable)}, and staged {', '.join(staged)}") if staged else after

    def _stage(self, records: Sequence[str]) -> list[str]:
        """Staged answers also outlive pre-commit's rollback of a hook's changes."""
        assert self.git
        found = self.git.fields("ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", *records)
        paths = [path for path in found if path.endswith(".jsonl") or path in records]
        paths = [path for path in paths if os.path.isfile(os.path.join(self.root, path))]
        if paths:
            self.git.run("add", "--", *paths)
        return paths


def _fork_point(git: Git, since: str) -> str:
    """For a date that names no branch or tag, the last commit before that day, or else the empty tree."""
    try:
        git.run("rev-parse", "--verify", "--end-of-options", f"{since}^{{commit}}")
    except MarkschemeError:
        if not is_date(since):
            hint = "name a branch, a commit or a date as YYYY-MM-DD; in CI, fetch the whole history"
            raise fault(f"{since!r} names no commit here", hint) from None
        last = git.run("rev-list", "-1", "--first-parent", f"--before={since} 00:00:00", "HEAD", "--")
        return (last or git.run("hash-object", "-t", "tree", "--stdin")).strip()
    try:
        return git.run("merge-base", "--end-of-options", since, "HEAD").strip()
    except MarkschemeError:
        raise fault(f"{since!r} shares no history with HEAD", "fetch the whole history") from None


def _from_root(root: str, file: str) -> str:
    folder, name = os.path.split(os.path.abspath(file))
    return relative_to(root, os.path.join(os.path.realpath(folder), name))


def _adding(ruling: Ruling, line: str) -> Ruling:
    return ruling._replace(lines=[*ruling.lines, printable(line)])


def _add(paths: Sequence[str]) -> str:
    return f"`{shlex.join(['git', 'add', *paths])}`"
