"""Read zip files in memory, including members compressed with zstd."""

from __future__ import annotations

import copy
import io
import zipfile
import zlib

from markscheme.diagnostics import MarkschemeError, user_error
from markscheme.files.opening import verify_size, zstd

_ZIP_ZSTANDARD = 93


class Archive:
    """A zip file. Nothing is ever unpacked to disk."""

    def __init__(self, data: bytes, path: str) -> None:
        self.data = data
        self.path = path
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise self._damage_error(error) from None
        self.names: list[str] = list(dict.fromkeys(self.zip.namelist()))

    def read(self, name: str) -> bytes:
        """The content of a member. Of several with that name, it is the one written last."""
        member = self.zip.getinfo(name)
        verify_size(member.file_size, self.path)
        try:
            if member.compress_type == _ZIP_ZSTANDARD:
                return self._read_zstd(member)
            return self.zip.read(member)
        except Exception as error:  # each codec has errors of its own
            raise self._damage_error(error) from None

    def _read_zstd(self, member: zipfile.ZipInfo) -> bytes:
        """A zstd member, read as raw bytes and then decompressed.

        `zipfile` stops after the first zstd frame, and Inspect splits a large member into several.
        """
        raw = copy.copy(member)
        raw.compress_type = zipfile.ZIP_STORED
        raw.file_size = member.compress_size
        del raw.CRC  # it is the checksum of the decompressed bytes
        with self.zip.open(raw) as compressed:
            content: bytes = zstd().ZstdFile(compressed).read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile(f"bad checksum for {member.filename}")
        return content

    def _damage_error(self, error: Exception) -> MarkschemeError:
        return user_error(f"this zip file is cut off or damaged: {error}", "save or copy it again", self.path)
