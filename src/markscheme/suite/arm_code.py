"""The suite's own files behind a `command` or a `function`. They are not in a request's fingerprint."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING

from markscheme.diagnostics import MarkschemeError
from markscheme.suite.user_code import source_digest, source_files

if TYPE_CHECKING:
    from markscheme.suite.config import Arm
    from markscheme.suite.loaded import LoadedSuite

# Any other file that a command names may be one that it writes.
_SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".r", ".lua", ".go", ".ps1")


def code_digests(suite: LoadedSuite, arm: Arm) -> dict[str, str]:
    """By the path from the suite's folder. Empty when they cannot be found, which a run then explains."""
    folder = suite.resolve(".")
    try:
        files = source_files(arm.function, folder) if arm.function else _scripts(suite, arm.command or [])
        own = filter(suite.references.admits, files)
        return {os.path.relpath(file, folder).replace(os.sep, "/"): source_digest(file) for file in own}
    except (MarkschemeError, OSError, ValueError):
        return {}


def command_words(command: list[str] | str) -> list[str]:
    return shlex.split(command, posix=os.name == "posix") if isinstance(command, str) else command


def _scripts(suite: LoadedSuite, command: list[str] | str) -> list[str]:
    paths = filter(os.path.isfile, map(suite.resolve, command_words(command)))
    return [path for path in paths if suite.references.admits(path) and _is_script(path)]


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return path.lower().endswith(_SCRIPTS) or file.read(2) == b"#!"
