"""Write files so that a failure leaves either the old content or the new."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator


def replace_file(path: str, data: bytes, mode: int | None = None) -> None:
    """Write `data` to a temporary file, then move that over `path`.

    A link stays a link. Without `mode`, the file must exist, and keeps its permissions.
    """
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    temporary = os.path.join(folder, f".{name}.{os.getpid()}.tmp")
    try:
        with open(temporary, "wb") as file:
            if mode is None:
                mode = stat.S_IMODE(os.stat(real).st_mode)
            os.chmod(temporary, mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(temporary)


@contextlib.contextmanager
def all_or_nothing(paths: Iterable[str]) -> Iterator[None]:
    """Undo the block's writes to `paths` if it fails or is interrupted. It may only create them or append to them.

    Undoing needs no free space, so it works on a full disk.
    """
    files = [os.path.realpath(path) for path in paths]
    sizes = {file: os.path.getsize(file) for file in files if os.path.exists(file)}
    try:
        yield
    except BaseException:
        for file in files:
            with contextlib.suppress(OSError):
                if file not in sizes:
                    os.remove(file)
                elif os.path.getsize(file) > sizes[file]:
                    os.truncate(file, sizes[file])
        raise


def append_text(path: str, text: str) -> None:
    """Append lines with the file's own line ending, after ending an unfinished last line.

    The file and its folder are created if need be. Any OSError names the file.
    """
    content = text.encode(errors="backslashreplace")
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "ab+") as file:
            file.seek(0)
            has_crlf = file.readline().endswith(b"\r\n")
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            if file.read() not in (b"", b"\n"):
                content = b"\n" + content
            if has_crlf:
                content = content.replace(b"\n", b"\r\n")
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, error.filename or path) from None
