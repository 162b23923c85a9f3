"""Write a file so that a crash leaves either the old content or the new."""

import contextlib
import os
import stat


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
