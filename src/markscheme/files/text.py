"""Read files as bytes or as text, with a clear error when that fails."""

from __future__ import annotations

import codecs

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.files.options import ReadContext

_FALLBACK = "cp1252"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ENCODING_HINT = "save the file as UTF-8, or name its encoding, as in --encoding shift_jis"


def read_error(path: str, error: OSError) -> MarkschemeError:
    """The error to raise for a file that the system could not read."""
    if isinstance(error, FileNotFoundError):
        return user_error("there is no such file", "check the path", path)
    return user_error(f"cannot read this file: {error.strerror or error}", "check the path and its permissions", path)


def read_bytes(path: str) -> bytes:
    """A file's bytes."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise read_error(path, error) from None


def wide_encoding(start: bytes) -> str | None:
    """The name of the UTF-16 or UTF-32 encoding that a file starts in, or None.

    Only a byte-order mark, or a zero in every other byte, counts. A statistical detector
    would take short texts, such as "café" in Windows-1252, for Chinese in UTF-16.
    """
    for mark, name in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return name
    even, odd = start[0:1024:2], start[1:1024:2]
    for high_bytes, low_bytes, name in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high_bytes.count(0) > max(len(high_bytes) // 4, 8 * low_bytes.count(0)):
            return name
    return None


def _fallback_warning(path: str) -> Diagnostic:
    hint = f"if letters look wrong, name its encoding with --encoding; --encoding {_FALLBACK} ends this notice"
    return Diagnostic("this file is not UTF-8, and was read as Windows-1252", hint, path)


def decode(data: bytes, path: str, context: ReadContext | None = None) -> str:
    """The bytes as text: Unicode if they are, or else in the `--encoding`, or else Windows-1252 with a warning.

    Without a `context` there is nowhere to put the warning, so only Unicode is accepted.
    """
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
    text = _decode_as(_FALLBACK, data, path)
    context.warn(_fallback_warning(path))
    return text


def _decode_as(encoding: str, data: bytes, path: str) -> str:
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeError as error:
        index = getattr(error, "start", 0)
        name = encoding.upper()
        if encoding == _FALLBACK:
            name = "UTF-8 or Windows-1252"
        raise user_error(
            f"byte 0x{data[index]:02x} is not {name}", _ENCODING_HINT, path, data.count(b"\n", 0, index) + 1
        ) from None


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether another encoding would garble more letters than it saves."""
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    valid_non_ascii = len(text) - len(text.encode("ascii", "ignore")) - broken
    return valid_non_ascii >= broken


def normalize_line_ends(text: str) -> str:
    """The text with line feeds for line ends. A lone carriage return counts only if there is no line feed."""
    text = text.replace("\r\n", "\n")
    if "\n" in text:
        return text
    return text.replace("\r", "\n")


def read_text(path: str, context: ReadContext | None = None) -> str:
    """A file's text, with line ends normalized so that a checkout's own never change a result."""
    return normalize_line_ends(decode(read_bytes(path), path, context))
