"""Ask git. Paths here are relative to the repository's root, with forward slashes."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from markscheme.diagnostics import fault


class Git(NamedTuple):
    root: str
    index_file: str | None = None
    """Another index file than the one that git would take."""

    def run(self, *words: str, paths: Iterable[str] = ()) -> str:
        """`paths` go to standard input, each ended by a NUL."""
        env = {**os.environ, "GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"}
        env |= {"GIT_INDEX_FILE": self.index_file} if self.index_file else {}
        given = os.fsencode("".join(f"{path}\0" for path in paths))
        try:
            done = subprocess.run(["git", *words], cwd=self.root, env=env, input=given, capture_output=True)
        except FileNotFoundError:
            raise fault("git was not found", "install it, or put it on the PATH") from None
        if done.returncode:
            raise fault(f"`git {words[0]}` failed", done.stderr.decode(errors="replace").strip())
        return os.fsdecode(done.stdout)

    def fields(self, *words: str) -> list[str]:
        """The output of a command that was given -z."""
        return self.run(*words).split("\0")[:-1]

    def changes(self, *against: str) -> Changes:
        fields = iter(self.fields("diff", "--name-status", "-z", "-M", "--no-relative", *against, "--"))
        paths, edited, moved = set(), set(), {}
        for status in fields:
            named = [next(fields) for _ in range(2 if status[0] in "RC" else 1)]
            paths.update(named)
            if status[0] == "R":
                moved[named[1]] = named[0]
            if status not in ("A", "D", "R100", "C100"):
                edited.add(named[-1])
        return Changes(paths, edited, moved)


class Changes(NamedTuple):
    paths: set[str]
    """Added, edited or deleted. A move counts under both names."""
    edited: set[str]
    """Those that were there before with other content, if under another name."""
    moved: Mapping[str, str] = {}
    """The earlier name of each file that has a new one."""


def entries_of(git: Git) -> Mapping[str, str]:
    """The index: each path with its mode."""
    return {line.partition("\t")[2]: line[:6] for line in git.fields("ls-files", "--stage", "-z")}
