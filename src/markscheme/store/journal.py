"""Append-only files of JSON lines, where a line that was written survives a crash."""

from __future__ import annotations

import codecs
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.model.answer import Row
from markscheme.model.json_text import dumps, loads

_BLOCK = 1 << 16


class WriteFailed(MarkschemeError):
    """Rows could not be appended. No part of them is in the file."""


def now() -> str:
    """The current time in UTC, as stored in answers and the ledger."""
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _hidden_sibling(path: str, ending: str) -> str:
    """The name of a hidden file that belongs to `path`."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.{ending}")


@contextmanager
def exclusive(path: str, *, is_folder: bool = False) -> Iterator[None]:
    """Be the only process that writes to `path`. The system frees the lock when the process dies."""
    os.makedirs(path if is_folder else os.path.dirname(path) or ".", exist_ok=True)
    with ExitStack() as stack:
        try:
            if not _lock_in_place(path, is_folder, stack):
                from filelock import FileLock

                stack.enter_context(FileLock(_hidden_sibling(path, "lock"), blocking=False))
        except (BlockingIOError, TimeoutError):
            raise user_error("another run is writing to this suite", "let it finish, and try again", path) from None
        yield


def _lock_in_place(path: str, is_folder: bool, stack: ExitStack) -> bool:
    """Lock `path` itself, and return whether the system allows that. It leaves no lock file behind."""
    try:
        import fcntl

        descriptor = os.open(path, os.O_RDONLY) if is_folder else _open_to_append(path)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except (ImportError, OSError):
        return False
    return True


class Journal:
    """An append-only file of JSON lines. It is safe to share between threads; hold `exclusive` while it is open."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._descriptors: list[int] = []
        self._identity: os.stat_result | None = None
        self._size = 0
        self._closed = False

    def open(self) -> None:
        """Make sure that the file can be written, and that it ends with a whole line."""
        self.append([])

    def append(self, rows: Sequence[Row]) -> None:
        """Add the rows, and return once they are on disk. Raises WriteFailed if they cannot all be written."""
        data = "".join(f"{dumps(row)}\n" for row in rows).encode()
        try:
            with self._lock:
                descriptor = self._descriptor()
                _write_whole(descriptor, data, self._size)
                self._size += len(data)
            # Outside the lock, so that threads share the wait for the disk.
            os.fsync(descriptor)
        except OSError as error:
            hint = "check the disk's space and the file's permissions, and run again"
            raise WriteFailed(Diagnostic(f"cannot write: {error.strerror or error}", hint, self.path)) from None

    def close(self) -> None:
        """Close the file. Any later `append` fails."""
        with self._lock:
            self._closed = True
            while self._descriptors:
                os.close(self._descriptors.pop())

    def _descriptor(self) -> int:
        """The file's descriptor, reopened and repaired if something else has changed the file."""
        if self._closed:
            raise OSError("the run has ended")
        # An editor or git may put a new file in its place, and lines added to the old one would vanish.
        found = _status_of(self.path)
        if not (found and self._identity and os.path.samestat(found, self._identity)):
            os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
            self._descriptors.append(_open_to_append(self.path))
            self._identity, found = os.fstat(self._descriptors[-1]), None
        if found is None or found.st_size != self._size:
            _repair_last_line(self._descriptors[-1], self.path)
            self._size = os.fstat(self._descriptors[-1]).st_size
        return self._descriptors[-1]


def _status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _open_to_append(path: str) -> int:
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666)
    # A new file's name is durable only once its folder is synced, which not every system allows.
    with suppress(OSError):
        folder = os.open(os.path.dirname(path) or ".", os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return descriptor


def _write_whole(descriptor: int, data: bytes, size: int) -> None:
    """Add all of `data` to a file of `size` bytes, or none of it."""
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        with suppress(OSError):
            os.ftruncate(descriptor, size)
        raise


def _repair_last_line(descriptor: int, path: str) -> None:
    """Make the file end with a line feed. A half-written last line is moved to a file of its own, and kept."""
    size = os.fstat(descriptor).st_size
    tail = _read_last_line(descriptor, size)
    os.lseek(descriptor, 0, os.SEEK_SET)
    if (size and os.read(descriptor, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\r{" in tail:
        hint = "save it as UTF-8, with a line feed after each line"
        raise WriteFailed(Diagnostic("cannot add to this file as it was saved", hint, path))
    if not tail:
        return
    try:
        loads(tail.removeprefix(codecs.BOM_UTF8))
    except ValueError:
        aside = _open_to_append(_hidden_sibling(path, "torn"))
        try:
            _write_whole(aside, tail + b"\n", os.fstat(aside).st_size)
            os.fsync(aside)
        finally:
            os.close(aside)
        os.ftruncate(descriptor, size - len(tail))
    else:
        _write_whole(descriptor, b"\n", size)


def _read_last_line(descriptor: int, end: int) -> bytes:
    """The bytes after the last line feed."""
    blocks, length = [], 1
    while end > 0:
        start = os.lseek(descriptor, max(0, end - length), os.SEEK_SET)
        _, line_feed, rest = os.read(descriptor, end - start).rpartition(b"\n")
        blocks.append(rest)
        if line_feed:
            break
        end, length = start, _BLOCK
    return b"".join(reversed(blocks))
