"""Ask git about the past. Nothing here changes a repository or opens a connection."""

import os

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def try_git(folder: str, *arguments: str, given: bytes = b"", seconds: float | None = None) -> bytes | None:
    """Return a git command's output, or None if git is missing, fails or times out. `given` is its input."""
    import subprocess

    env = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS} | {"GIT_NO_LAZY_FETCH": "1"}
    try:
        result = subprocess.run(
            ["git", "--literal-pathspecs", *arguments],
            cwd=folder,
            env=env,
            input=given,
            capture_output=True,
            timeout=seconds,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    if result.returncode:
        return None
    return result.stdout
