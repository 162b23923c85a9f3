"""A file's bytes, whether it is on disk, piped in or compressed."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

from markscheme import limits
from markscheme.diagnostics import MarkschemeError, fault
from markscheme.files.text import unreadable

STDIN = "-"
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


def zstd() -> Any:
    from importlib import import_module

    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """The file, unpacked and seekable. Damage to a compressed file is raised after what came before it is read."""
    try:
        with io.BytesIO(_piped(sys.stdin)) if path == STDIN else open(path, "rb") as source:
            file = source if source.seekable() else io.BytesIO(source.read())
            magic = file.read(4)
            file.seek(0)
            if not magic.startswith((_GZIP, _ZSTD)):
                yield file
                return
            unpacked = _Unpacked(file, magic)
            try:
                yield io.BufferedReader(unpacked)
            except MarkschemeError:
                if not unpacked.damage:
                    raise
            if unpacked.damage:
                raise fault(f"this compressed file is cut off or damaged: {unpacked.damage}", "copy it again", path)
    except OSError as error:
        raise unreadable(path, error) from None


def read_whole(file: IO[bytes], path: str) -> bytes:
    whole = io.BytesIO()
    while chunk := file.read(2**20):
        whole.write(chunk)
        refuse_if_huge(whole.tell(), path)
    return whole.getvalue()


def refuse_if_huge(size: int, path: str) -> None:
    if size > limits.MAX_DOCUMENT_BYTES:
        message = f"this file's content is past the limit of {limits.MAX_DOCUMENT_BYTES // 2**20:,} MB"
        raise fault(message, "split it, or save it as JSON lines, which may be of any size", path)


@lru_cache(maxsize=1)
def _piped(stream: Any) -> bytes:
    """Kept, as a command may grade the same answers twice."""
    if stream is None or stream.isatty():
        raise fault("nothing is piped to standard input", "pipe a file in, or name it in place of -")
    return bytes(stream.buffer.read())


class _Unpacked(io.RawIOBase):
    def __init__(self, file: IO[bytes], magic: bytes) -> None:
        import gzip

        self.inner = gzip.GzipFile(fileobj=file) if magic.startswith(_GZIP) else zstd().ZstdFile(file)
        self.damage = ""

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.damage else int(self.inner.readinto1(buffer))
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
