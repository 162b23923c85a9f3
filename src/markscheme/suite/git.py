"""Ask git about the past. Nothing here changes a repository or opens a connection."""

import os

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def ask_git(folder: str, *words: str, given: bytes = b"", seconds: float | None = None) -> bytes | None:
    """Its output, or None if there is no git, no answer, or none in time."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS} | {"GIT_NO_LAZY_FETCH": "1"}
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *words],
            cwd=folder,
            env=env,
            input=given,
            capture_output=True,
            timeout=seconds,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout
