"""The per-user folders where markscheme keeps files outside a suite."""

import os

_APPLICATION = "markscheme"


def cache_dir() -> str:
    """Return the folder for files that can be rebuilt at any time. It may not exist yet."""
    # Every command reads the cache, and importing platformdirs would add a tenth to its start-up.
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    return os.path.join(caches, _APPLICATION)


def state_dir() -> str:
    """Return the folder for files that must survive a cleared cache, such as paid answers. It may not exist yet."""
    from platformdirs import user_state_dir

    return user_state_dir(_APPLICATION, appauthor=False)
