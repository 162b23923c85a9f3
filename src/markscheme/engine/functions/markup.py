"""The `tag` and `tags` functions, which read the loose XML that models write."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from markscheme.engine.functions.registry import BadArgument, builtin, format_value, lazy_regex
from markscheme.engine.values import ABSENT, LIST, MISSING, STRING, Missing

# A quoted value may hold `<` and `>`. The bounds keep the search linear.
_ATTRIBUTES = r"""(?:=\s*+"[^"\n]{0,2000}+"|=\s*+'[^'\n]{0,2000}+'|[^<>=]++|=){0,200}+"""
_tag_name = lazy_regex(r"[^\s<>/=]+")
_after_a_mention = lazy_regex(r"(?i)['\"]? (?:XML )?(?:tag|element|block)s?\b")


class Elements(NamedTuple):
    """The elements of one name in a text."""

    contents: list[slice]
    """Where each closed element's content is. An element inside another is part of that one's content."""
    unclosed: list[int]
    """Where each opening tag ends that no closing tag matches. A mention, as in "in <quote> tags", is none."""


def find_elements(text: str, name: str) -> Elements:
    """Return the elements called `name`, in any letter case."""
    contents: list[slice] = []
    opened: list[int] = []
    for found in _tag_pattern(name).finditer(text):
        if found["closing"]:
            if opened and found[0].endswith(">"):
                start = opened.pop()
                while contents and contents[-1].start > start:
                    contents.pop()
                contents.append(slice(start, found.start()))
        elif found[0].endswith("/>"):
            contents.append(slice(found.end(), found.end()))
        elif not (text.endswith("`", 0, found.start()) and text.startswith("`", found.end())):
            opened.append(found.end())
    _, bracket, last_letters = text[-len(name) :].rpartition("<")
    if bracket and name.lower().startswith(last_letters.lower()):
        opened.append(len(text))  # the text ends in the middle of the name
    return Elements(contents, [end for end in opened if not _after_a_mention().match(text, end)])


@lru_cache(maxsize=256)
def _tag_pattern(name: str) -> re.Pattern[str]:
    if not _tag_name().fullmatch(name):
        raise BadArgument(1, f'is {format_value(name)}, which is not the bare name of a tag, such as "answer"')
    return re.compile(rf"<(?P<closing>/)?{re.escape(name)}(?![^\s/>]){_ATTRIBUTES}(?:>|\Z)", re.IGNORECASE)


@builtin(STRING, STRING, returns=STRING | ABSENT)
def tag(s: str, name: str) -> str | Missing:
    """The content of the last `<name>` element. Missing if there is none, or if that one never closes."""
    contents, unclosed = find_elements(s, name)
    if not contents or (unclosed and unclosed[-1] > contents[-1].start):
        return MISSING
    return s[contents[-1]]


@builtin(STRING, STRING, returns=LIST)
def tags(s: str, name: str) -> list[str]:
    """The content of every `<name>` element. One that never closes is refused, as the list would lack it."""
    contents, unclosed = find_elements(s, name)
    if unclosed:
        raise BadArgument(0, f"has a <{name}> that never closes")
    return [s[content] for content in contents]
