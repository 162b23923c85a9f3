"""Paths to values inside JSON data, and patterns that stand for many paths."""

from typing import Final

JsonPath = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

ANY_INDEX: Final = -1
"""In a pattern, the step that stands for every index. It is written `[*]`."""


def spell_path(path: JsonPath, root: str = "output") -> str:
    """Return a path as a check would write it, such as `output.lines[0].sku`."""
    return root + "".join(_spell_step(step) for step in path)


def pattern_of(path: JsonPath) -> JsonPath:
    """Return the path with ANY_INDEX in place of each index."""
    return tuple(ANY_INDEX if type(step) is int else step for step in path)


def spell_pattern(pattern: JsonPath) -> str:
    """Return a path or pattern whose first step is its root as text, such as `output.lines[*].sku`."""
    text = str(pattern[0])
    for step in pattern[1:]:
        if step == ANY_INDEX:
            text += "[*]"
        else:
            text += _spell_step(step)
    return text


def _spell_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if step.isidentifier():
        return f".{step}"
    import json

    return f"[{json.dumps(step, ensure_ascii=False)}]"
