"""The `matches` operator and the regex functions. A pattern means what it does in Python, and has a time limit."""

from __future__ import annotations

import re as python_re
import warnings
from functools import lru_cache
from typing import Any

from markscheme import limits
from markscheme.engine.functions import regex_tree
from markscheme.engine.functions.registry import BadArgument, GraderError, builtin, format_value, require_size
from markscheme.engine.values import ABSENT, LIST, MISSING, STRING, Missing

_MAX_UNROLLED = 200_000
_TEMPLATE_PIECE = r"(?s)\\g<(?P<name>[^>]+)>|\\[0-7]{3}|\\0[0-7]?|\\(?P<number>[0-9]{1,2})|\\.|[^\\]+"


class _Pattern:
    """A compiled regex.

    `re` runs the texts on which it is sure to be quick. The `regex` package, which has a timeout, runs the rest.
    """

    __slots__ = ("_timed", "_tree", "group", "plain", "safe_length")

    def __init__(self, pattern: str) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):  # about what `[[` may mean one day
                self.plain = python_re.compile(pattern)
                self._tree = regex_tree.parse(pattern)
            self.safe_length = regex_tree.safe_length(self._tree)
        except (python_re.error, OverflowError, ValueError) as error:
            raise BadArgument(1, f"is not a valid regex: {error}") from None
        except RecursionError:
            raise BadArgument(1, "is not a valid regex: it is nested too deeply") from None
        self.group = min(self.plain.groups, 1)
        self._timed: Any = None

    def timed(self) -> Any:
        """The pattern as compiled by the `regex` package, on first use."""
        if self._timed is None:
            import regex

            name = format_value(self.plain.pattern)
            try:
                if regex_tree.unrolled_size(self._tree) > _MAX_UNROLLED:
                    raise GraderError(f"the regex {name} has a count too large to run under a time limit; use len()")
                self._timed = regex.compile(regex_tree.respell(self._tree), cache_pattern=False)
            except (regex.error, RecursionError, NotImplementedError) as error:
                raise GraderError(f"the regex {name} cannot be run under a time limit: {error}") from None
        return self._timed


_compiled = lru_cache(maxsize=1024)(_Pattern)


def _timeout_error(pattern: str, text: str) -> GraderError:
    return GraderError(
        f"the regex {format_value(pattern)} ran out of time ({limits.MAX_REGEX_SECONDS:g} s) on a text of "
        f"{len(text):,} characters; anchor it, or take out a repeat inside a repeat"
    )


def pattern_problem(pattern: str) -> str | None:
    """What is wrong with a regex, in Python's words, or None if it is valid."""
    try:
        _compiled(pattern)
    except BadArgument as error:
        return error.problem.partition(": ")[2]
    return None


def matches(text: str, pattern: str) -> bool:
    """Whether the pattern is found anywhere in the text."""
    return _search(_compiled(pattern), text) is not None


def _search(pattern: _Pattern, text: str) -> Any:
    if len(text) <= pattern.safe_length:
        return pattern.plain.search(text)
    try:
        return pattern.timed().search(text, timeout=limits.MAX_REGEX_SECONDS)
    except (TimeoutError, MemoryError):
        raise _timeout_error(pattern.plain.pattern, text) from None


@builtin(STRING, STRING, returns=STRING | ABSENT, regex=1)
def find(s: str, re: str) -> str | Missing:
    """The first match, or its first group if the pattern has groups. Missing if there is none."""
    pattern = _compiled(re)
    match = _search(pattern, s)
    if match is None or match[pattern.group] is None:
        return MISSING
    found: str = match[pattern.group]
    return found


@builtin(STRING, STRING, returns=LIST, regex=1)
def findall(s: str, re: str) -> list[str]:
    """Every match, or the first group of each if the pattern has groups."""
    pattern = _compiled(re)
    if len(s) <= pattern.safe_length:
        return [match[pattern.group] or "" for match in pattern.plain.finditer(s)]
    try:
        return _findall_timed(pattern, s)
    except (TimeoutError, MemoryError):
        raise _timeout_error(re, s) from None


def _findall_timed(pattern: _Pattern, text: str) -> list[str]:
    found, size = [], 0
    for match in pattern.timed().finditer(text, timeout=limits.MAX_REGEX_SECONDS):
        found.append(match[pattern.group] or "")
        size += len(found[-1])  # a group in a lookahead can take the same text many times
        require_size(size, "findall")
    return found


@builtin(STRING, STRING, STRING, returns=STRING, regex=1)
def sub(s: str, re: str, new: str) -> str:
    r"""The text with every match replaced by `new`, in which `\1` and `\g<name>` stand for groups."""
    pattern = _compiled(re)
    template = _template(re, new)
    size = len(s)

    def replacement(match: Any) -> str:
        nonlocal size
        pieces = [piece if type(piece) is str else match[piece] or "" for piece in template]
        size += sum(map(len, pieces)) - len(match[0])
        require_size(size, "sub")
        return "".join(pieces)

    if len(s) <= pattern.safe_length:
        return pattern.plain.sub(replacement, s)
    try:
        replaced: str = pattern.timed().sub(replacement, s, timeout=limits.MAX_REGEX_SECONDS)
    except (TimeoutError, MemoryError):
        raise _timeout_error(re, s) from None
    return replaced


@lru_cache(maxsize=256)
def _template(regex: str, new: str) -> list[str | int]:
    """A replacement as its texts and the numbers of its groups. The timed pattern has no names for its groups."""
    pattern = _compiled(regex).plain
    try:
        pattern.sub(new, "")
    except (python_re.error, IndexError) as error:
        raise BadArgument(2, f"is not a valid replacement: {error}") from None
    template: list[str | int] = []
    for piece in python_re.finditer(_TEMPLATE_PIECE, new):
        if group := piece["name"] or piece["number"]:
            template.append(pattern.groupindex.get(group) or int(group))
        else:
            template.append(python_re.sub("", piece[0], ""))  # which works out the escapes
    return template


@builtin(STRING, returns=STRING)
def escape(s: str) -> str:
    """A regex that matches exactly this text."""
    return python_re.escape(s)
