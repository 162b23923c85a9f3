"""Open a file as bytes, whether it is on disk, piped in or compressed."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

from markscheme import limits
from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.text import read_error

STDIN = "-"
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


def zstd() -> Any:
    """The zstd module: the standard library's, or its backport before Python 3.14."""
    from importlib import import_module

    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """Open a file or standard input as a seekable stream, decompressing gzip and zstd.

    Damage to a compressed file is raised on leaving the block, so what comes before the damage can be read.
    """
    try:
        with _open_seekable(path) as file:
            magic = file.read(4)
            file.seek(0)
            if not magic.startswith((_GZIP, _ZSTD)):
                yield file
                return
            decompressor = _Decompressor(file, magic)
            try:
                yield io.BufferedReader(decompressor)
            except MarkschemeError:
                if not decompressor.damage:
                    raise
            if decompressor.damage:
                raise user_error(
                    f"this compressed file is cut off or damaged: {decompressor.damage}", "copy it again", path
                )
    except OSError as error:
        raise read_error(path, error) from None


@contextmanager
def _open_seekable(path: str) -> Iterator[IO[bytes]]:
    if path == STDIN:
        yield io.BytesIO(_read_stdin(sys.stdin))
        return
    with open(path, "rb") as file:
        if file.seekable():
            yield file
        else:
            yield io.BytesIO(file.read())


def read_whole(file: IO[bytes], path: str) -> bytes:
    """The rest of the file. Raises if it is past the size limit."""
    whole = io.BytesIO()
    while chunk := file.read(2**20):
        whole.write(chunk)
        verify_size(whole.tell(), path)
    return whole.getvalue()


def verify_size(size: int, path: str) -> None:
    """Raise if a file of `size` bytes is too large to read whole."""
    if size > limits.MAX_DOCUMENT_BYTES:
        message = f"this file's content is past the limit of {limits.MAX_DOCUMENT_BYTES // 2**20:,} MB"
        raise user_error(message, "split it, or save it as JSON lines, which may be of any size", path)


@lru_cache(maxsize=1)
def _read_stdin(stream: Any) -> bytes:
    """All of standard input. It is cached, as a command may grade the same answers twice."""
    if stream is None or stream.isatty():
        raise user_error("nothing is piped to standard input", "pipe a file in, or name it in place of -")
    return bytes(stream.buffer.read())


class _Decompressor(io.RawIOBase):
    """A gzip or zstd stream that ends at any damage, and keeps the reason in `damage`."""

    def __init__(self, file: IO[bytes], magic: bytes) -> None:
        import gzip

        self.inner: Any
        if magic.startswith(_GZIP):
            self.inner = gzip.GzipFile(fileobj=file)
        else:
            self.inner = zstd().ZstdFile(file)
        self.damage = ""

    def readinto(self, buffer: Any) -> int:
        if self.damage:
            return 0
        try:
            return int(self.inner.readinto1(buffer))
        except Exception as error:  # each codec has errors of its own
            self.damage = str(error)
            return 0

    def seek(self, offset: int, whence: int = 0) -> int:
        if (offset, whence) == (0, 0):
            self.damage = ""
        return int(self.inner.seek(offset, whence))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
