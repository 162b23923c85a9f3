"""Paths to values inside JSON data."""

JsonPath = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""


def spell_path(path: JsonPath, root: str = "output") -> str:
    """A path as a check would write it."""
    return root + "".join(_spell_step(step) for step in path)


def _spell_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if step.isidentifier():
        return f".{step}"
    import json

    return f"[{json.dumps(step, ensure_ascii=False)}]"
