"""Run git for the hook. Paths here are relative to the repository's root, with forward slashes."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.references import repository_of
from markscheme.suite.check_files import is_date

_MAX_HOOK_SECONDS = 3600


class ChangedFiles(NamedTuple):
    """The files that differ between two states of a repository."""

    paths: set[str]
    """Added, edited or deleted. A move counts under both names."""
    edited: set[str]
    """Those that existed before with other content, perhaps under another name."""
    moved: Mapping[str, str] = {}
    """The earlier name of each file that has a new one."""


class Git(NamedTuple):
    """A git repository."""

    root: str
    index_file: str | None = None
    """An index file to use in place of git's own."""

    def run(self, *arguments: str, paths: Iterable[str] = ()) -> str:
        """Run a git command and return its output. `paths` go to standard input, each ended by a NUL."""
        env = {**os.environ, "GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"}
        if self.index_file:
            env["GIT_INDEX_FILE"] = self.index_file
        stdin = os.fsencode("".join(f"{path}\0" for path in paths))
        try:
            result = subprocess.run(["git", *arguments], cwd=self.root, env=env, input=stdin, capture_output=True)
        except FileNotFoundError:
            raise user_error("git was not found", "install it, or put it on the PATH") from None
        if result.returncode:
            raise user_error(f"`git {arguments[0]}` failed", result.stderr.decode(errors="replace").strip())
        return os.fsdecode(result.stdout)

    def fields(self, *arguments: str) -> list[str]:
        """Run a git command that has -z, and return the fields of its output."""
        return self.run(*arguments).split("\0")[:-1]

    def index_modes(self) -> dict[str, str]:
        """Return each path in the index with its mode."""
        return {line.partition("\t")[2]: line.partition(" ")[0] for line in self.fields("ls-files", "--stage", "-z")}

    def diff(self, *against: str) -> ChangedFiles:
        """Return the files that `git diff` lists for these arguments."""
        fields = iter(self.fields("diff", "--name-status", "-z", "-M", "--no-relative", *against, "--"))
        paths: set[str] = set()
        edited, moved = set(), {}
        for status in fields:
            old = new = next(fields)
            if status.startswith(("R", "C")):
                new = next(fields)
            paths.update((old, new))
            if status.startswith("R"):
                moved[new] = old
            if status not in ("A", "D", "R100", "C100"):
                edited.add(new)
        return ChangedFiles(paths, edited, moved)


def current_repository() -> Git:
    """Return the repository that holds the current folder, or raise MarkschemeError."""
    if root := repository_of(os.getcwd()):
        return Git(root)
    raise user_error(
        "this folder is in no git repository", "run `git init`, or name the changed files: grade hook FILE…"
    )


def find_fork_point(git: Git, since: str) -> str:
    """Return the commit at which HEAD left the revision `since`.

    For a date that names no branch or tag, return the last commit before that day, or else the empty tree.
    """
    try:
        git.run("rev-parse", "--verify", "--end-of-options", f"{since}^{{commit}}")
    except MarkschemeError:
        if not is_date(since):
            hint = "name a branch, a commit or a date as YYYY-MM-DD; in CI, fetch the whole history"
            raise user_error(f"{since!r} names no commit here", hint) from None
        last = git.run("rev-list", "-1", "--first-parent", f"--before={since} 00:00:00", "HEAD", "--")
        return (last or git.run("hash-object", "-t", "tree", "--stdin")).strip()
    try:
        return git.run("merge-base", "--end-of-options", since, "HEAD").strip()
    except MarkschemeError:
        raise user_error(f"{since!r} shares no history with HEAD", "fetch the whole history") from None


def find_stashed_files(git: Git) -> set[str]:
    """Return the files whose unstaged changes the pre-commit program has set aside while its hooks run."""
    if not os.environ.get("PRE_COMMIT"):
        return set()
    # This is pre-commit's own rule for its folder, on every platform.
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = os.environ.get("PRE_COMMIT_HOME") or os.path.join(cache, "pre-commit")
    if not os.path.isdir(home):
        return set()
    patches = [os.path.join(home, name) for name in os.listdir(home) if _is_current_patch(name)]
    lines = (line for patch in patches for line in git.fields("apply", "--numstat", "-z", patch))
    return {line.split("\t", 2)[-1] for line in lines}


def _is_current_patch(name: str) -> bool:
    """Whether a running pre-commit wrote this patch. It keeps old ones, and names each by its time and process."""
    match = re.fullmatch(r"patch(?P<time>\d+)-(?P<process>\d+)", name)
    if not match or time.time() - int(match["time"]) > _MAX_HOOK_SECONDS:
        return False
    try:
        if os.name == "posix":
            os.getpgid(int(match["process"]))
    except ProcessLookupError:
        return False
    return True
