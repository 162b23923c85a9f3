"""Keep values that are slow to build in the user's cache folder."""

import marshal
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from markscheme.user_dirs import cache_dir
from markscheme.version import __version__


def cached(kind: str, inputs: Iterable[bytes], build: Callable[[], Any]) -> Any:
    """Return what `build` gave for the same inputs, or call it if the cache has no intact copy.

    `inputs` must hold all that the value depends on, but for the versions of Python and markscheme.
    The value must be made of built-in types, and not be None.
    """
    folder = _private_folder()
    if folder is None:
        return build()
    key = b"".join(sha256(each).digest() for each in (sys.version.encode(), __version__.encode(), *inputs))
    path = os.path.join(folder, f"{kind}-{sha256(key).hexdigest()[:16]}")
    value = _read(path, key)
    if value is None:
        value = build()
        _write(path, key, value)
    return value


def own_code(*names: str) -> list[bytes]:
    """Return the text of these files of the package, as inputs for `cached`. A checkout changes them at any time."""
    texts = []
    for name in names:
        with suppress(FileNotFoundError), open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
            texts.append(file.read())
    return texts


def _private_folder() -> str | None:
    """Return the cache folder, or None if it cannot be made or other users can reach it."""
    folder = cache_dir()
    if not os.path.isabs(folder):
        return None
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return None
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        return None
    return folder


def _checksum(key: bytes, body: bytes) -> bytes:
    return sha256(key + body).hexdigest().encode()


def _read(path: str, key: bytes) -> Any:
    with suppress(OSError), open(path, "rb") as file:
        checksum, _, body = file.read().partition(b"\n")
        if checksum == _checksum(key, body):
            return marshal.loads(body)
    return None


def _write(path: str, key: bytes, value: Any) -> None:
    body = marshal.dumps(value)
    temporary = f"{path}.{os.urandom(6).hex()}"
    try:
        with open(temporary, "xb") as file:
            file.write(_checksum(key, body) + b"\n" + body)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.unlink(temporary)
