"""Bytes on disk to text, with a clear fault when that fails."""

from __future__ import annotations

import codecs

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.files.options import ReadContext

FALLBACK = "cp1252"
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NAME_IT = "save the file as UTF-8, or name its encoding, as in --encoding shift_jis"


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


def wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, known by its byte-order mark or by the zero in every other byte."""
    if marked := next((name for mark, name in _MARKS.items() if start.startswith(mark)), None):
        return marked
    even, odd = start[0:1024:2], start[1:1024:2]
    for zeros, others, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > max(len(zeros) // 4, 8 * others.count(0)):
            return name
    return None


def guess_notice(path: str) -> Diagnostic:
    hint = f"if letters look wrong, name its encoding with --encoding; --encoding {FALLBACK} ends this notice"
    return Diagnostic("this file is not UTF-8, and was read as Windows-1252", hint, path)


def decode(data: bytes, path: str, context: ReadContext | None = None) -> str:
    """Without `hints` there is nowhere to note a guess, so none is made."""
    wide = wide_encoding(data)
    try:
        return _decode_as(wide or "utf-8", data, path)
    except MarkschemeError:
        if wide or context is None or data.startswith(codecs.BOM_UTF8):
            raise
        if context.options.encoding:
            return _decode_as(context.options.encoding, data, path)
        if _is_damaged_utf8(data):
            raise
    text = _decode_as(FALLBACK, data, path)
    context.warn(guess_notice(path))
    return text


def _decode_as(encoding: str, data: bytes, path: str) -> str:
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeError as error:
        at = getattr(error, "start", 0)
        name = "UTF-8 or Windows-1252" if encoding == FALLBACK else encoding.upper()
        raise fault(f"byte 0x{data[at]:02x} is not {name}", _NAME_IT, path, data.count(b"\n", 0, at) + 1) from None


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether another encoding would garble more letters than it saves."""
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - broken >= broken


def plain_line_ends(text: str) -> str:
    text = text.replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


def read_text(path: str, context: ReadContext | None = None) -> str:
    """A file that people edit. Line endings are made alike, so that a checkout's own never change a result."""
    return plain_line_ends(decode(read_bytes(path), path, context))
