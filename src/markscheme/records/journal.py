"""Append-only files of JSON lines, where a line that was written survives a crash."""

from __future__ import annotations

import codecs
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.files.documents import Row
from markscheme.reading.strict import dumps, loads

_BLOCK = 1 << 16


class WriteFailed(MarkschemeError):
    """Nothing of the rows is in the file."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def beside(path: str, ending: str) -> str:
    """The name of a hidden file that belongs to `path`."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.{ending}")


@contextmanager
def exclusive(path: str) -> Iterator[None]:
    """Be the only process that writes to `path`. The system frees the lock when the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(beside(os.path.realpath(path), "lock"), blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise fault("another run is writing to this suite", "let it finish, or stop it, and try again", path) from None
    try:
        yield
    finally:
        lock.release()


class Journal:
    """Safe to share between threads. Hold `exclusive` while one is open."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._descriptor: int | None = None
        self._closed = False

    def open(self) -> None:
        """Make sure that the file can be written, and that it ends with a whole line."""
        self.append([])

    def append(self, rows: Sequence[Row]) -> None:
        data = "".join(f"{dumps(row)}\n" for row in rows).encode()
        try:
            with self._lock:
                descriptor = self._opened()
                _write_whole(descriptor, data)
            # Outside the lock, so that threads share the wait for the disk.
            os.fsync(descriptor)
        except OSError as error:
            hint = "check the disk's space and the file's permissions, and run again"
            raise WriteFailed(Diagnostic(f"cannot write: {error.strerror or error}", hint, self.path)) from None

    def close(self) -> None:
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
            self._descriptor, self._closed = None, True

    def _opened(self) -> int:
        if self._closed:
            raise OSError("the run has ended")
        if self._descriptor is None:
            os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
            self._descriptor = _open_to_append(self.path)
        # Also after a failed write that could not be undone.
        _mend(self._descriptor, self.path)
        return self._descriptor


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


def _write_whole(descriptor: int, data: bytes) -> None:
    size = os.fstat(descriptor).st_size
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        with suppress(OSError):
            os.ftruncate(descriptor, size)
        raise


def _mend(descriptor: int, path: str) -> None:
    """End a whole last line. Move a torn one to a file of its own, where its bytes are kept."""
    size = os.fstat(descriptor).st_size
    if not (tail := _open_line(descriptor, size)):
        return
    try:
        loads(tail.removeprefix(codecs.BOM_UTF8))
    except ValueError:
        aside = _open_to_append(beside(path, "torn"))
        try:
            _write_whole(aside, tail + b"\n")
            os.fsync(aside)
        finally:
            os.close(aside)
        os.ftruncate(descriptor, size - len(tail))
    else:
        _write_whole(descriptor, b"\n")


def _open_line(descriptor: int, end: int) -> bytes:
    """What follows the last line feed."""
    blocks, length = [], 1
    while end > 0:
        start = os.lseek(descriptor, max(0, end - length), os.SEEK_SET)
        _, line_feed, rest = os.read(descriptor, end - start).rpartition(b"\n")
        blocks.append(rest)
        if line_feed:
            break
        end, length = start, _BLOCK
    return b"".join(reversed(blocks))
