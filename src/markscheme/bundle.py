"""Where the grammar and the standard packs are."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


def bundled(folder: str) -> str:
    """The path of `grammar` or `checks`. A wheel holds a copy; an editable install reads the checkout."""
    packaged = os.path.join(_PACKAGE, "bundled", folder)
    return packaged if os.path.isdir(packaged) else os.path.normpath(os.path.join(_PACKAGE, "..", "..", folder))
