"""Zip members that are compressed with zstd."""

import io
import struct
import zipfile
import zlib

import pytest

from markscheme.diagnostics import MarkschemeError
from markscheme.files.archive import Archive
from markscheme.files.opening import zstd


def archive_of(frames, checksum):
    """`zipfile` writes only one frame, so a stored member is relabelled."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("member", b"".join(map(zstd().compress, frames)))
        member = archive.getinfo("member")
        member.compress_type, member.file_size, member.CRC = 93, sum(map(len, frames)), checksum
        struct.pack_into("<H", buffer.getbuffer(), member.header_offset + 8, 93)
    return Archive(buffer.getvalue(), "log.eval")


def test_a_member_of_several_frames_is_read_whole():
    assert archive_of([b"first ", b"second"], zlib.crc32(b"first second")).read("member") == b"first second"


def test_a_wrong_checksum_is_an_error():
    with pytest.raises(MarkschemeError, match="bad checksum"):
        archive_of([b"first"], zlib.crc32(b"other")).read("member")
