"""A suite's files as they were at a git revision, copied to a scratch folder."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from markscheme.diagnostics import Diagnostic, fault
from markscheme.files.references import is_inside
from markscheme.suite.git import ask_git

_QUOTED = re.compile(r"""(?=["']([^"'\n#]{1,300})["'#])""")
_REFERENCE = re.compile(r'"\$ref"\s*:\s*"([^"#]+)')
_LINK = "120000"


def commit_named(root: str, revision: str) -> str | None:
    words = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    return (ask_git(root, *words) or b"").decode().strip() or None


def last_commit_by(root: str, date: str) -> str | None:
    words = "rev-list", "-1", "--first-parent", f"--until={date} 23:59:59", "HEAD"
    return (ask_git(root, *words) or b"").decode().strip() or None


class Snapshot:
    def __init__(self, root: str, commit: str, scratch: str) -> None:
        self.root, self.commit, self.scratch = root, commit, os.path.realpath(scratch)
        entries = (line.split(None, 3) for line in os.fsdecode(self._git("ls-tree", "-r", "-z", commit)).split("\0"))
        self._uncopied = {entry[3]: (entry[0], entry[2]) for entry in entries if entry and entry[1] == "blob"}
        # This makes the scratch folder the boundary of what the old suite may read.
        os.mkdir(os.path.join(self.scratch, ".git"))

    def fetch(self, path: str) -> str | None:
        """The old copy of a file or folder of the work tree, with all that it refers to. None if there was none."""
        name = os.path.relpath(os.path.realpath(path), self.root).replace(os.sep, "/")
        wanted = {name}
        while names := self._take(wanted):
            wanted = {other for copied, data in self._copy(names) for other in _referred_to(copied, data)}
        copy = os.path.normpath(os.path.join(self.scratch, name))
        return copy if is_inside(copy, self.scratch) and os.path.exists(copy) else None

    def relabelled(self, diagnostic: Diagnostic) -> Diagnostic:
        def label(text: str) -> str:
            return text.replace(self.scratch + os.sep, f"{self.commit[:8]}:").replace(self.scratch, self.commit[:8])

        return diagnostic._replace(path=label(diagnostic.path), message=label(diagnostic.message))

    def _take(self, wanted: set[str]) -> list[str]:
        folders = tuple("" if name == "." else f"{name}/" for name in wanted)
        return [name for name in self._uncopied if name in wanted or name.startswith(folders)]

    def _copy(self, names: list[str]) -> Iterator[tuple[str, bytes | str]]:
        """Each file with its content, or a link with its target."""
        entries = [(name, *self._uncopied.pop(name)) for name in names]
        batch = self._git("cat-file", "--batch", given="".join(f"{blob}\n" for *_, blob in entries).encode())
        at = 0
        for name, mode, _ in entries:
            start = batch.index(b"\n", at) + 1
            size = batch[at:start].split()[-1]
            if not size.isdigit():
                raise fault(f"this clone lacks {name} at {self.commit[:8]}", "fetch that revision in full")
            data, at = batch[start : start + int(size)], start + int(size) + 1
            path = os.path.join(self.scratch, name)
            if not is_inside(os.path.realpath(path), self.scratch):
                continue
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if mode == _LINK:
                with suppress(OSError):
                    os.symlink(os.fsdecode(data), path)
                yield name, os.fsdecode(data)
            else:
                with open(path, "wb") as file:
                    file.write(data)
                yield name, data

    def _git(self, *words: str, given: bytes = b"") -> bytes:
        output = ask_git(self.root, *words, given=given)
        if output is None:
            raise fault(f"git cannot read the revision {self.commit[:8]}", "in a shallow clone, fetch more history")
        return output


def _referred_to(name: str, content: bytes | str) -> set[str]:
    """Any string may be a path. One that is none costs nothing."""
    targets: Iterable[str] = ()
    if isinstance(content, str):
        targets = [content]
    elif name.endswith((".checks", ".toml", ".json")):
        targets = (_REFERENCE if name.endswith(".json") else _QUOTED).findall(content.decode(errors="replace"))
    folder = posixpath.dirname(name)
    return {posixpath.normpath(posixpath.join(folder, target.replace("\\", "/"))) for target in targets}
