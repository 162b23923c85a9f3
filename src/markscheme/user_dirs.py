"""The per-user folders where markscheme keeps files outside a suite.

platformdirs is imported on first use, so that a command which needs neither folder starts sooner.
"""

_APPLICATION = "markscheme"


def cache_dir() -> str:
    """Return the folder for files that can be rebuilt at any time. It may not exist yet."""
    from platformdirs import user_cache_dir

    return user_cache_dir(_APPLICATION, appauthor=False)


def state_dir() -> str:
    """Return the folder for files that must survive a cleared cache, such as paid answers. It may not exist yet."""
    from platformdirs import user_state_dir

    return user_state_dir(_APPLICATION, appauthor=False)
