"""Copy a suite's files, as they were at a git commit, to a scratch folder."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from markscheme.diagnostics import Diagnostic, user_error
from markscheme.files.references import is_inside
from markscheme.suite.dependencies import LINK_MODE, Dependencies, ListedTree, is_under, join
from markscheme.suite.git import try_git
from markscheme.suite.layout import Layout, is_check_file


def find_commit(repository: str, revision: str) -> str | None:
    """Return the commit that a branch, tag or other revision names, if any."""
    output = try_git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return (output or b"").decode().strip() or None


def find_last_commit(repository: str, date: str) -> str | None:
    """Return the last commit made on or before `date`, if any."""
    output = try_git(repository, "rev-list", "-1", "--first-parent", f"--until={date} 23:59:59", "HEAD")
    return (output or b"").decode().strip() or None


def is_shallow(repository: str) -> bool:
    """Whether the repository is a clone that lacks the older commits."""
    return (try_git(repository, "rev-parse", "--is-shallow-repository") or b"").strip() == b"true"


class Snapshot(ListedTree):
    """The files of one commit. Each is copied into the empty folder `scratch` when it is first needed.

    `work_tree` is the folder that holds today's files, if that is a copy of the repository.
    """

    def __init__(self, repository: str, commit: str, scratch: str, work_tree: str | None = None) -> None:
        self.repository = repository
        self.commit = commit
        self._work_tree = work_tree or repository
        self._moved: dict[str, str] = {}
        """The old name of each folder that has moved, by today's."""
        self._blobs: dict[str, str] = {}
        links = []
        for line in os.fsdecode(self._git("ls-tree", "-r", "-z", commit)).split("\0")[:-1]:
            description, _, name = line.partition("\t")
            mode, object_type, blob = description.split()
            if object_type == "blob":
                self._blobs[name] = blob
            if mode == LINK_MODE:
                links.append(name)
        super().__init__(os.path.realpath(scratch), self._blobs)
        targets = zip(links, map(os.fsdecode, self._read_blobs(links)), strict=True)
        self.links = {link: join(posixpath.dirname(link), target) for link, target in targets}
        self._uncopied = set(self.files)
        # This makes the scratch folder the boundary of what the old suite may read.
        os.mkdir(os.path.join(self.root, ".git"))

    def fetch(self, path: str) -> str | None:
        """Copy the old version of a file or folder of the work tree. Return the copy's path, or None if it is new."""
        name = self._name_of(path)
        self._copy(file for file in self._uncopied if is_under(file, name))
        copy = os.path.normpath(os.path.join(self.root, name))
        if is_inside(copy, self.root) and os.path.exists(copy):
            return copy
        return None

    def follow_move(self, folder: str, files: Sequence[str]) -> None:
        """If a folder of the work tree has moved since the commit, fetch its files from the old place from now on.

        The old place is the one that held most of `files` with the same content, and holds them no longer.
        """
        name = self._name_of(folder)
        files = [file for file in files if os.path.isfile(file) and is_under(self._name_of(file), name)]
        hashes = self._git("hash-object", "--", *map(os.path.abspath, files)).decode().split()
        endings = {
            blob: f"/{posixpath.relpath(self._name_of(file), name)}" for blob, file in zip(hashes, files, strict=True)
        }
        places: Counter[str] = Counter()
        for path, blob in self._blobs.items():
            is_match = blob in endings and f"/{path}".endswith(endings[blob])
            if is_match and not os.path.lexists(os.path.join(self.repository, path)):
                places[f"/{path}".removesuffix(endings[blob]).lstrip("/") or "."] += 1
        if places:
            self._moved[name] = max(places, key=places.__getitem__)

    def fetch_dependencies(self, layout: Layout | None, checks: Sequence[str]) -> None:
        """Copy the files that a suite of the work tree depended on. `checks` are files or folders named by flags."""
        names = [self._name_of(path) for path in checks]
        names += [join(folder, name) for folder in names for name in self.names_in(folder) if is_check_file(name)]
        layout = layout or Layout(os.path.dirname(os.path.abspath(checks[0])))
        dependencies = Dependencies(self, layout._replace(folder=self._name_of(layout.folder)), names)
        self._copy(filter(dependencies.includes, self._uncopied))

    def read_bytes(self, path: str) -> bytes:
        """Return a file's content at the commit."""
        self._copy([path])
        return super().read_bytes(path)

    def relabel(self, diagnostic: Diagnostic) -> Diagnostic:
        """Return the diagnostic with the commit's name in place of the scratch folder."""

        def relabel(text: str) -> str:
            return text.replace(self.root + os.sep, f"{self.commit[:8]}:").replace(self.root, self.commit[:8])

        return diagnostic._replace(path=relabel(diagnostic.path), message=relabel(diagnostic.message))

    def _name_of(self, path: str) -> str:
        """Return the name that a path of the work tree has at the commit."""
        name = os.path.relpath(os.path.realpath(path), self._work_tree).replace(os.sep, "/")
        for today, then in self._moved.items():
            if is_under(name, today):
                return posixpath.normpath(posixpath.join(then, posixpath.relpath(name, today)))
        return name

    def _copy(self, wanted: Iterable[str]) -> None:
        """Copy files, and whatever the links among them lead to."""
        names = sorted(self._uncopied.intersection(wanted))
        self._uncopied.difference_update(names)
        for name, content in zip(names, self._read_blobs(names), strict=True):
            path = os.path.join(self.root, name)
            if not is_inside(os.path.realpath(path), self.root):
                continue
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if name in self.links:
                with suppress(OSError):
                    os.symlink(os.fsdecode(content), path)
                self._copy(file for file in self._uncopied if is_under(file, self.links[name]))
            else:
                with open(path, "wb") as file:
                    file.write(content)

    def _read_blobs(self, names: list[str]) -> Iterator[bytes]:
        """Yield each file's content, from a single call of git."""
        if not names:
            return
        batch = self._git("cat-file", "--batch", stdin="".join(f"{self._blobs[name]}\n" for name in names).encode())
        header_start = 0
        for name in names:
            start = batch.index(b"\n", header_start) + 1
            size = batch[header_start:start].split()[-1]
            if not size.isdigit():
                raise user_error(f"this clone lacks {name} at {self.commit[:8]}", "fetch that revision in full")
            end = start + int(size)
            yield batch[start:end]
            header_start = end + 1

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        output = try_git(self.repository, *arguments, given=stdin)
        if output is None:
            raise user_error(
                f"git cannot read the revision {self.commit[:8]}", "in a shallow clone, fetch more history"
            )
        return output
