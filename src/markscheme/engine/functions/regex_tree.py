"""What Python's own parse of a regex tells us: how long a search can take, and its spelling for `regex`.

`re` cannot be stopped, and the `regex` package, which can, reads some patterns differently. Writing
the pattern out again from `re`'s tree leaves nothing for the two to disagree on.
"""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import Any

Tree = Any  # a sequence of (operation, argument)

_MAX_STEPS = 5e7  # a fraction of a second
_LENGTHS = (2**24, 2**20, 2**17, 2**14, 4000, 2000, 1000, 250, 60, 12)
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
_UNBOUNDED = 2**31 - 1
_SPACE = r"\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_CLASSES = {"DIGIT": (r"\p{Nd}", "0-9"), "SPACE": (_SPACE, r"\t-\r\x20"), "WORD": (r"\p{L}\p{N}_", "0-9A-Za-z_")}
_LAST_CASED = 0x1E943


def parse(pattern: str) -> Tree:
    return import_module("re._parser").parse(pattern)


def safe_length(tree: Tree) -> int:
    """A length of text up to which a search is surely quick, however it backtracks."""
    for length in _LENGTHS:
        ways, steps = _effort(tree, length)
        if (ways + steps) * length <= _MAX_STEPS:
            return length
    return -1


def _effort(tree: Tree, length: int) -> tuple[float, float]:
    """Upper bounds on the ways that the tree can match at one place, and on the steps to try them all."""
    ways, steps = 1.0, 0.0
    for operation, argument in tree:
        own_ways, own_steps = _node_effort(operation.name, argument, length)
        steps = min(steps + ways * own_steps, _MAX_STEPS)
        ways = min(ways * own_ways, _MAX_STEPS)
    return ways, steps


def _node_effort(name: str, argument: Any, length: int) -> tuple[float, float]:
    if name in _REPEATS:
        least, most, body = argument
        ways, steps = _effort(body, length)
        rounds = min(most, least + length)
        paths = ways ** min(rounds, 30)  # past 30 rounds, two ways are already too many
        return (rounds - least + 1) * paths, (rounds + 1) * paths * (steps + 1)
    if name == "GROUPREF":
        return 1, length
    if name == "IN":
        return 1, 1 + len(argument) / 8
    efforts = [_effort(child, length) for child in _subtrees(name, argument)]
    return max(sum(ways for ways, _ in efforts), 1), 1 + sum(steps for _, steps in efforts)


def _subtrees(name: str, argument: Any) -> list[Tree]:
    if name == "BRANCH":
        return list(argument[1])
    if name == "GROUPREF_EXISTS":
        return [argument[1], argument[2] or []]
    if name == "ATOMIC_GROUP":
        return [argument]
    return [argument[-1]] if name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT", *_REPEATS) else []


def unrolled_size(tree: Tree) -> int:
    """The size of the tree once each `{n}` is written out, which is how `regex` compiles it."""
    size = 0
    for operation, argument in tree:
        copies = max(argument[0], 1) if operation.name in _REPEATS else 1
        size += 1 + copies * sum(map(unrolled_size, _subtrees(operation.name, argument)))
    return size


def respell(tree: Tree) -> str:
    """The same pattern for the `regex` package."""
    return "(?V1)" + _sequence(tree, tree.state.flags)


def _sequence(tree: Tree, flags: int) -> str:
    return "".join(_node(operation.name, argument, flags) for operation, argument in tree)


def _node(name: str, argument: Any, flags: int) -> str:
    if name in _REPEATS:
        least, most, body = argument
        return f"(?:{_sequence(body, flags)}){{{least},{'' if most >= _UNBOUNDED else most}}}{_REPEATS[name]}"
    match name:
        case "LITERAL":
            return _set([(name, argument)], flags) if flags & re.IGNORECASE else _char(argument)
        case "NOT_LITERAL":
            return _set([("NEGATE", None), ("LITERAL", argument)], flags)
        case "IN":
            return _set([(operation.name, item) for operation, item in argument], flags)
        case "ANY":
            return "(?s:.)" if flags & re.DOTALL else "."
        case "AT":
            return _anchor(argument.name, flags)
        case "BRANCH":
            return f"(?:{'|'.join(_sequence(branch, flags) for branch in argument[1])})"
        case "SUBPATTERN":
            group, added, removed, body = argument
            removed |= re.ASCII if added & re.UNICODE else 0
            return f"({'' if group else '?:'}{_sequence(body, (flags | added) & ~removed)})"
        case "ATOMIC_GROUP":
            return f"(?>{_sequence(argument, flags)})"
        case "ASSERT" | "ASSERT_NOT":
            direction, body = argument
            return f"(?{'<' if direction < 0 else ''}{'=' if name == 'ASSERT' else '!'}{_sequence(body, flags)})"
        case "GROUPREF":
            return f"(?i-f:\\g<{argument}>)" if flags & re.IGNORECASE else f"\\g<{argument}>"
        case "GROUPREF_EXISTS":
            group, present, absent = argument
            return f"(?({group}){_sequence(present, flags)}|{_sequence(absent or [], flags)})"
        case "FAILURE":
            return "(?!)"
    raise NotImplementedError(name)


def _char(code: int) -> str:
    return f"\\U{code:08x}"


def _set(items: list[tuple[str, Any]], flags: int) -> str:
    ranges = [(item, item) if name == "LITERAL" else item for name, item in items if name in ("LITERAL", "RANGE")]
    members = "".join(_char(low) if low == high else f"{_char(low)}-{_char(high)}" for low, high in ranges)
    if members and flags & re.IGNORECASE:
        # `re` itself says which letters the set takes, since the two packages fold case differently.
        twins = re.findall(f"[{members}]", _cased_letters(), flags & (re.IGNORECASE | re.ASCII))
        members += "".join(_char(code) for code in map(ord, twins) if not any(a <= code <= b for a, b in ranges))
    classes = {item.name for name, item in items if name == "CATEGORY"}
    negated = items[0][0] == "NEGATE"
    if any(name.replace("_", "_NOT_") in classes for name in classes):  # [\s\S]
        return "(?!)" if negated else "(?s:.)"
    return f"[{'^' if negated else ''}{members}{''.join(_class(name, flags) for name in sorted(classes))}]"


@cache
def _cased_letters() -> str:
    return "".join(char for char in map(chr, range(_LAST_CASED + 1)) if char.lower() != char or char.upper() != char)


def _class(name: str, flags: int) -> str:
    members = _CLASSES[name.rpartition("_")[2]][bool(flags & re.ASCII)]
    return f"[^{members}]" if "_NOT_" in name else f"[{members}]"


def _anchor(name: str, flags: int) -> str:
    word = _class("WORD", flags)
    return {
        "AT_BEGINNING": "(?m:^)" if flags & re.MULTILINE else r"\A",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END": "(?m:$)" if flags & re.MULTILINE else "$",
        "AT_END_STRING": r"\Z",
        "AT_BOUNDARY": f"(?(?<={word})(?!{word})|(?={word}))",
        "AT_NON_BOUNDARY": f"(?(?<={word})(?={word})|(?!{word}))",
    }[name]
