"""Hash the source behind an arm's `command` or `function`. These hashes are not in a request's fingerprint."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING

from markscheme.diagnostics import MarkschemeError
from markscheme.suite.configured import ConfiguredSuite
from markscheme.suite.user_code import source_digest, source_files

if TYPE_CHECKING:
    from markscheme.suite.config import Arm

# Any other file that a command names may be one that it writes.
_SCRIPT_ENDINGS = (
    ".py",
    ".sh",
    ".bash",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".php",
    ".r",
    ".lua",
    ".go",
    ".ps1",
)


def code_digests(suite: ConfiguredSuite, arm: Arm) -> dict[str, str]:
    """Return the hash of each of the arm's source files, by its path from the suite's folder.

    The result is empty if the files cannot be found, which a run then explains.
    """
    folder = suite.resolve(".")
    try:
        files = source_files(arm.function, folder) if arm.function else _find_scripts(suite, arm.command or [])
        own = filter(suite.references.admits, files)
        return {os.path.relpath(file, folder).replace(os.sep, "/"): source_digest(file) for file in own}
    except (MarkschemeError, OSError, ValueError):
        return {}


def command_words(command: list[str] | str) -> list[str]:
    """Return an arm's `command` as a program and its arguments."""
    if isinstance(command, str):
        return shlex.split(command, posix=os.name == "posix")
    return command


def _find_scripts(suite: ConfiguredSuite, command: list[str] | str) -> list[str]:
    paths = filter(os.path.isfile, map(suite.resolve, command_words(command)))
    return [path for path in paths if suite.references.admits(path) and _is_script(path)]


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return path.lower().endswith(_SCRIPT_ENDINGS) or file.read(2) == b"#!"
