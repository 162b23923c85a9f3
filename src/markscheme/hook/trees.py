"""The two views of a repository that the hook can judge: the files on disk, and those in an index."""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from markscheme.hook.git import Git, entries_of
from markscheme.suite.layout import folders_below

_LINK, _SUBMODULE = "120000", "160000"


def is_under(path: str, place: str) -> bool:
    return place in (".", path) or path.startswith(f"{place}/")


def relative_to(root: str, path: str) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")


class Tree:
    """The files on disk. Paths are relative to `root`, with forward slashes."""

    def __init__(self, root: str, files: Iterable[str], links: Iterable[str] = ()) -> None:
        self.root = root
        self.files = set(files)
        self.links = {link: self._target(link) for link in links}

    @classmethod
    def on_disk(cls, root: str, git: Git | None) -> Tree:
        if git is None:
            found = (os.path.join(folder, name) for folder, names in folders_below(root) for name in names)
            files = {relative_to(root, path) for path in found if not path.endswith("/")}
            return Tree(root, files, (file for file in files if os.path.islink(os.path.join(root, file))))
        entries, gone = entries_of(git), set(git.fields("ls-files", "-z", "--deleted"))
        untracked = git.fields("ls-files", "-z", "--others", "--exclude-standard")
        links = (path for path, mode in entries.items() if mode == _LINK)
        return Tree(root, {*entries, *untracked} - gone, links)

    def text(self, path: str) -> str:
        """Good enough to look for paths in. What is wrong with a file is said when its suite loads."""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                data = file.read()
        except OSError:
            return ""
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")

    @contextlib.contextmanager
    def opened(self, paths: Collection[str]) -> Iterator[str]:
        """A folder that holds at least `paths` as this view has them. It is the current folder meanwhile."""
        with contextlib.chdir(self.root):
            yield self.root

    def _target(self, link: str) -> str:
        try:
            target = os.path.join(self.root, posixpath.dirname(link), os.readlink(os.path.join(self.root, link)))
        except OSError:
            return link
        return relative_to(self.root, target)


class Index(Tree):
    """What a commit would hold. The user's files are only read."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._entries = entries_of(git)
        super().__init__(git.root, self._entries, (path for path, mode in self._entries.items() if mode == _LINK))

    @cached_property
    def unstaged(self) -> set[str]:
        """The files that differ on disk."""
        return set(self.git.fields("diff", "--name-only", "-z", "--no-renames", "--no-relative"))

    @cached_property
    def submodules(self) -> list[str]:
        return [path for path, mode in self._entries.items() if mode == _SUBMODULE]

    def text(self, path: str) -> str:
        if path in self.unstaged and path not in self.links and path not in self.submodules:
            return self.git.run("cat-file", "blob", f":0:{path}").removeprefix("\ufeff")
        return super().text(path)

    @contextlib.contextmanager
    def opened(self, paths: Collection[str]) -> Iterator[str]:
        import shutil
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="markscheme-") as scratch:
            folder = os.path.realpath(scratch)
            wanted = [path for path in paths if path in self.files]
            options = ("--ignore-skip-worktree-bits",) * any(not os.path.lexists(f"{self.root}/{p}") for p in wanted)
            self.git.run("checkout-index", f"--prefix={folder}/", *options, "-z", "--stdin", paths=wanted)
            for module in set(self.submodules).intersection(wanted):
                source, copy = os.path.join(self.root, module), os.path.join(folder, module)
                shutil.copytree(source, copy, True, shutil.ignore_patterns(".git"), dirs_exist_ok=True)
            # Marks the edge of what a suite may read, as in the real repository.
            os.mkdir(os.path.join(folder, ".git"))
            with contextlib.chdir(folder):
                yield folder
