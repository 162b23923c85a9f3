"""Work on Python's parse tree of a regex: bound how long a search can take, and rewrite it for `regex`.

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
_LOOKAROUNDS = {("ASSERT", 1): "?=", ("ASSERT", -1): "?<=", ("ASSERT_NOT", 1): "?!", ("ASSERT_NOT", -1): "?<!"}
_UNBOUNDED = 2**31 - 1
_SPACE = r"\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
# The members of each class: in Unicode, and under the ASCII flag.
_CLASSES = {"DIGIT": (r"\p{Nd}", "0-9"), "SPACE": (_SPACE, r"\t-\r\x20"), "WORD": (r"\p{L}\p{N}_", "0-9A-Za-z_")}
_LAST_CASED = 0x1E943


def parse(pattern: str) -> Tree:
    """The tree that `re` makes of a pattern."""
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
        _, alternatives = argument
        return list(alternatives)
    if name == "GROUPREF_EXISTS":
        _, present, absent = argument
        return [present, absent or []]
    if name == "ATOMIC_GROUP":
        return [argument]
    if name in ("SUBPATTERN", "ASSERT", "ASSERT_NOT", *_REPEATS):
        *_, body = argument
        return [body]
    return []


def unrolled_size(tree: Tree) -> int:
    """The size of the tree once each `{n}` is written out, which is how `regex` compiles it."""
    size = 0
    for operation, argument in tree:
        copies = 1
        if operation.name in _REPEATS:
            least, _, _ = argument
            copies = max(least, 1)
        size += 1 + copies * sum(map(unrolled_size, _subtrees(operation.name, argument)))
    return size


def respell(tree: Tree) -> str:
    """The same pattern for the `regex` package."""
    return "(?V1)" + _format_sequence(tree, tree.state.flags)


def _format_sequence(tree: Tree, flags: int) -> str:
    return "".join(_format_node(operation.name, argument, flags) for operation, argument in tree)


def _format_node(name: str, argument: Any, flags: int) -> str:
    if name in _REPEATS:
        least, most, body = argument
        if most >= _UNBOUNDED:
            most = ""
        return f"(?:{_format_sequence(body, flags)}){{{least},{most}}}{_REPEATS[name]}"
    match name:
        case "LITERAL" if flags & re.IGNORECASE:
            return _format_set([(name, argument)], flags)
        case "LITERAL":
            return _format_char(argument)
        case "NOT_LITERAL":
            return _format_set([("NEGATE", None), ("LITERAL", argument)], flags)
        case "IN":
            return _format_set([(operation.name, item) for operation, item in argument], flags)
        case "ANY" if flags & re.DOTALL:
            return "(?s:.)"
        case "ANY":
            return "."
        case "AT":
            return _format_anchor(argument.name, flags)
        case "BRANCH":
            return f"(?:{'|'.join(_format_sequence(branch, flags) for branch in _subtrees(name, argument))})"
        case "SUBPATTERN":
            group, added, removed, body = argument
            if added & re.UNICODE:
                removed |= re.ASCII
            inner = _format_sequence(body, (flags | added) & ~removed)
            if group:
                return f"({inner})"
            return f"(?:{inner})"
        case "ATOMIC_GROUP":
            return f"(?>{_format_sequence(argument, flags)})"
        case "ASSERT" | "ASSERT_NOT":
            direction, body = argument
            return f"({_LOOKAROUNDS[name, direction]}{_format_sequence(body, flags)})"
        case "GROUPREF" if flags & re.IGNORECASE:
            return f"(?i-f:\\g<{argument}>)"
        case "GROUPREF":
            return f"\\g<{argument}>"
        case "GROUPREF_EXISTS":
            group, present, absent = argument
            return f"(?({group}){_format_sequence(present, flags)}|{_format_sequence(absent or [], flags)})"
        case "FAILURE":
            return "(?!)"
    raise NotImplementedError(name)


def _format_char(code: int) -> str:
    return f"\\U{code:08x}"


def _format_set(items: list[tuple[str, Any]], flags: int) -> str:
    ranges = []
    members = ""
    for name, item in items:
        if name == "LITERAL":
            ranges.append((item, item))
            members += _format_char(item)
        elif name == "RANGE":
            low, high = item
            ranges.append((low, high))
            members += f"{_format_char(low)}-{_format_char(high)}"
    if members and flags & re.IGNORECASE:
        # `re` itself says which letters the set takes, since the two packages fold case differently.
        other_cases = re.findall(f"[{members}]", _cased_letters(), flags & (re.IGNORECASE | re.ASCII))
        members += "".join(
            _format_char(code) for code in map(ord, other_cases) if not any(a <= code <= b for a, b in ranges)
        )
    classes = {item.name for name, item in items if name == "CATEGORY"}
    negated = any(name == "NEGATE" for name, _ in items)
    if any(name.replace("_", "_NOT_") in classes for name in classes):  # [\s\S]
        return "(?!)" if negated else "(?s:.)"
    members += "".join(_format_class(name, flags) for name in sorted(classes))
    if negated:
        return f"[^{members}]"
    return f"[{members}]"


@cache
def _cased_letters() -> str:
    return "".join(char for char in map(chr, range(_LAST_CASED + 1)) if char.lower() != char or char.upper() != char)


def _format_class(name: str, flags: int) -> str:
    members, ascii_members = _CLASSES[name.rpartition("_")[2]]
    if flags & re.ASCII:
        members = ascii_members
    if "_NOT_" in name:
        return f"[^{members}]"
    return f"[{members}]"


def _format_anchor(name: str, flags: int) -> str:
    word = _format_class("WORD", flags)
    anchors = {
        "AT_BEGINNING": r"\A",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END": "$",
        "AT_END_STRING": r"\Z",
        "AT_BOUNDARY": f"(?(?<={word})(?!{word})|(?={word}))",
        "AT_NON_BOUNDARY": f"(?(?<={word})(?={word})|(?!{word}))",
    }
    if flags & re.MULTILINE:
        anchors.update(AT_BEGINNING="(?m:^)", AT_END="(?m:$)")
    return anchors[name]
