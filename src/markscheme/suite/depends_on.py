"""The files that a `depends_on` in `grade.toml` names, and their hashes."""

from __future__ import annotations

import codecs
import os
from contextlib import suppress
from hashlib import sha256

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.text import decode, read_bytes
from markscheme.suite.configured import ConfiguredSuite
from markscheme.suite.layout import CONFIG, LOCK


def find_files(suite: ConfiguredSuite, depends_on: list[str] | str, owner: str) -> list[str]:
    """Return the files that `depends_on` names. `owner` says whose it is, in the error for a name that has none."""
    assert suite.layout
    if isinstance(depends_on, str):
        depends_on = [depends_on]
    files: list[str] = []
    for pattern in depends_on:
        if not (paths := _expand_pattern(suite, pattern)):
            message = f"{owner} depends on {pattern!r}, and there is no such file"
            raise user_error(message, f"paths in `depends_on` are relative to {CONFIG}", suite.layout.path(CONFIG))
        files += map(suite.references.confine, paths)
    return files


def hash_function_data(suite: ConfiguredSuite) -> dict[str, str]:
    """Return the hash of each file that the suite's Python functions read, by its path."""
    assert suite.layout and suite.config
    if not suite.config.functions:
        message = "`depends_on` at the top names the data of [functions], and there are none"
        hint = "to make an arm's answers stale when a file changes, move it under [arms.NAME]"
        raise user_error(message, hint, suite.layout.path(CONFIG))
    written = (suite.layout.path(LOCK), suite.labels_file)
    files = find_files(suite, suite.config.depends_on, "[functions]")
    return {path: content_hash(path) for path in files if path not in written}


def content_hash(path: str) -> str:
    """Return the hash of a file, whatever its line endings and byte-order mark."""
    content = read_bytes(path)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(MarkschemeError):
            content = decode(content, path).encode()
    return sha256(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()


def _expand_pattern(suite: ConfiguredSuite, pattern: str) -> list[str]:
    path = suite.resolve(pattern)
    if os.path.isfile(path):
        return [path]
    from glob import escape, glob

    if os.path.isdir(path):
        pattern = os.path.join(escape(pattern), "**")
    found = {suite.resolve(name) for name in glob(pattern, root_dir=suite.resolve("."), recursive=True)}
    # What a run itself writes would make its own answers stale.
    written = (f"{suite.store}{os.sep}", f"{suite.ledger}")
    kept = (path for path in found if os.path.isfile(path) and not path.startswith(written))
    return sorted((path for path in kept if "__pycache__" not in path), key=lambda path: path.split(os.sep))
