"""Bytes on disk to text, with a clear fault when that fails."""

import codecs

from markscheme.diagnostics import MarkschemeError, fault


def unreadable(path: str, error: OSError) -> MarkschemeError:
    if isinstance(error, FileNotFoundError):
        return fault("there is no such file", "check the path", path)
    return fault(f"cannot read this file: {error.strerror or error}", "check the path and its permissions", path)


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise unreadable(path, error) from None


def decode(data: bytes, path: str) -> str:
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise fault(f"byte 0x{data[error.start]:02x} is not UTF-8", "save the file as UTF-8", path, line) from None


def read_text(path: str) -> str:
    """A file that people edit. Line endings are made alike, so that a checkout's own never change a result."""
    return decode(read_bytes(path), path).replace("\r\n", "\n")
