"""The unstaged changes that pre-commit has set aside while the hooks run."""

import os
import re
import time

from markscheme.hook.git import Git

_LONGEST_RUN_SECONDS = 3600


def stashed_files(git: Git) -> set[str]:
    if not os.environ.get("PRE_COMMIT"):
        return set()
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = os.environ.get("PRE_COMMIT_HOME") or os.path.join(cache, "pre-commit")
    patches = [os.path.join(home, name) for name in (os.listdir(home) if os.path.isdir(home) else ()) if _is_live(name)]
    lines = (line for patch in patches for line in git.fields("apply", "--numstat", "-z", patch))
    return {line.split("\t", 2)[-1] for line in lines}


def _is_live(name: str) -> bool:
    """pre-commit keeps old patches, and names each by its time and process."""
    found = re.fullmatch(r"patch(\d+)-(\d+)", name)
    if not found or time.time() - int(found[1]) > _LONGEST_RUN_SECONDS:
        return False
    try:
        if os.name == "posix":
            os.getpgid(int(found[2]))
    except ProcessLookupError:
        return False
    return True
