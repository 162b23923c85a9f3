"""Finding the data that ships with the package: the grammar and the standard packs of checks."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


def bundled(folder: str) -> str:
    """Return the path of the `grammar` or `checks` folder. A wheel holds a copy; an editable install uses the
    checkout.
    """
    packaged = os.path.join(_PACKAGE, "bundled", folder)
    if os.path.isdir(packaged):
        return packaged
    return os.path.normpath(os.path.join(_PACKAGE, "..", "..", folder))
