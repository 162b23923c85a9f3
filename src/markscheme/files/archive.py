"""Read zip files in memory, including members compressed with zstd."""

from __future__ import annotations

import io
import sys

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.files.opening import verify_size

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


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
            return self.zip.read(member)
        except Exception as error:  # each codec has errors of its own
            raise self._damage_error(error) from None

    def _damage_error(self, error: Exception) -> MarkschemeError:
        return fault(f"this zip file is cut off or damaged: {error}", "save or copy it again", self.path)
