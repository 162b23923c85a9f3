"""The two views of a repository that the hook can grade: the files on disk, and those in a git index."""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from markscheme.hook.git import Git
from markscheme.suite.dependencies import LINK_MODE, ListedTree
from markscheme.suite.layout import folders_below

_SUBMODULE_MODE = "160000"


def relative_to(root: str, path: str) -> str:
    """Return `path` from `root`, with forward slashes."""
    return os.path.relpath(path, root).replace(os.sep, "/")


class WorkTree(ListedTree):
    """A repository's files as they are on disk. `modes` gives git's mode of each one that has a special mode."""

    def __init__(self, root: str, files: Iterable[str], modes: Mapping[str, str]) -> None:
        super().__init__(root, files)
        self.links = {path: self._link_target(path) for path, mode in modes.items() if mode == LINK_MODE}
        self.submodules = {path for path, mode in modes.items() if mode == _SUBMODULE_MODE}

    @contextlib.contextmanager
    def checked_out(self, paths: Collection[str]) -> Iterator[str]:
        """Enter and yield a folder that holds at least `paths`, as this view has them."""
        with contextlib.chdir(self.root):
            yield self.root

    def _link_target(self, link: str) -> str:
        try:
            target = os.readlink(os.path.join(self.root, link))
        except OSError:
            return link
        return relative_to(self.root, os.path.join(self.root, posixpath.dirname(link), target))


def read_work_tree(root: str, git: Git | None) -> WorkTree:
    """List the files below `root`. In a git repository, ignored files are left out."""
    if git is None:
        paths = (os.path.join(folder, name) for folder, names in folders_below(root) for name in names)
        files = {relative_to(root, path) for path in paths if not path.endswith("/")}
        return WorkTree(root, files, {file: LINK_MODE for file in files if os.path.islink(os.path.join(root, file))})
    modes = git.index_modes()
    deleted = set(git.fields("ls-files", "-z", "--deleted"))
    untracked = git.fields("ls-files", "-z", "--others", "--exclude-standard")
    return WorkTree(root, {*modes, *untracked} - deleted, modes)


class IndexTree(WorkTree):
    """The files that a commit would hold. The user's own files are only read."""

    def __init__(self, git: Git) -> None:
        self.git = git
        modes = git.index_modes()
        super().__init__(git.root, modes, modes)

    @cached_property
    def unstaged(self) -> set[str]:
        """The files that differ on disk."""
        return set(self.git.fields("diff", "--name-only", "-z", "--no-renames", "--no-relative"))

    def read_bytes(self, path: str) -> bytes:
        """Return a file's staged content."""
        if path in self.files and path in self.unstaged and path not in self.links and path not in self.submodules:
            return os.fsencode(self.git.run("cat-file", "blob", f":0:{path}"))
        return super().read_bytes(path)

    @contextlib.contextmanager
    def checked_out(self, paths: Collection[str]) -> Iterator[str]:
        """Enter and yield a temporary folder that holds the staged `paths`."""
        import shutil
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="markscheme-") as scratch:
            folder = os.path.realpath(scratch)
            wanted = [path for path in paths if path in self.files]
            options = [f"--prefix={folder}/"]
            if not all(os.path.lexists(f"{self.root}/{path}") for path in wanted):
                options.append("--ignore-skip-worktree-bits")  # for a sparse checkout
            self.git.run("checkout-index", *options, "-z", "--stdin", paths=wanted)
            for module in self.submodules.intersection(wanted):
                source, copy = os.path.join(self.root, module), os.path.join(folder, module)
                shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
            # This marks the boundary of what a suite may read, as in the real repository.
            os.mkdir(os.path.join(folder, ".git"))
            with contextlib.chdir(folder):
                yield folder
