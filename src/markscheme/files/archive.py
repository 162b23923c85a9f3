"""Zip files, with members packed by zstd too. Nothing is ever unpacked to disk."""

from __future__ import annotations

import io
import struct
import zipfile

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.files.opening import refuse_if_huge, zstd

_ZSTD_METHOD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


class Archive:
    def __init__(self, data: bytes, path: str) -> None:
        self.data, self.path = data, path
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise self._damaged(error) from None
        self.names = list(dict.fromkeys(self.zip.namelist()))

    def read(self, name: str) -> bytes:
        """The member of that name that was written last."""
        member = self.zip.getinfo(name)
        refuse_if_huge(member.file_size, self.path)
        try:
            return self._zstd(member) if member.compress_type == _ZSTD_METHOD else self.zip.read(member)
        except Exception as error:  # each codec has errors of its own
            raise self._damaged(error) from None

    def _zstd(self, member: zipfile.ZipInfo) -> bytes:
        from zlib import crc32

        start = (
            member.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(self.data, member.header_offset))
        )
        packed = io.BytesIO(self.data[start : start + member.compress_size])
        content: bytes = zstd().ZstdFile(packed).read(member.file_size)
        if crc32(content) != member.CRC:
            raise zipfile.BadZipFile(f"bad checksum for {member.filename}")
        return content

    def _damaged(self, error: Exception) -> MarkschemeError:
        return fault(f"this zip file is cut off or damaged: {error}", "save or copy it again", self.path)
