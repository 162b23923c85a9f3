"""Finds the values that a text answer marks with a tag, a fenced block or a box."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from markscheme.engine.functions.code_blocks import find_code_blocks
from markscheme.engine.functions.latex import boxed
from markscheme.engine.functions.markup import find_elements
from markscheme.probe.text_edits import NUMERAL, find_key_words, numerals_of_key
from markscheme.suggest.samples import Sample

_CLOSING_TAG = re.compile(r"</([\w.:-]+)\s*>")
_QUERY = re.compile(r"(?:^|>)[ \t]*+(?:select|SELECT)\s(?s:.{1,2000}?)\s(?:from|FROM)\s", re.MULTILINE)
_MAX_TAG_NAMES = 10
_MAX_WORDS = 5  # more than this in a tag is taken for reasoning or free text
_BLOCK, _BOX = "a block", "a box"


class MarkedValue(NamedTuple):
    """The content of a tag, a block or a box, with the text around it."""

    mark: str
    """Where it stands, as reports name it."""
    before: str
    value: str
    after: str

    def replaced_by(self, value: str) -> str:
        """The whole text, with another value in this place."""
        return self.before + value + self.after


def has_query(text: str) -> bool:
    """Whether a text holds SQL, in which another number often selects the same rows."""
    return _QUERY.search(text) is not None


def find_marked_values(sample: Sample, text: str) -> list[MarkedValue]:
    """The marked values that a check should guard: those with a part of the answer key, if the text has any."""
    marked = [*_in_tags(text), *_in_block(text), *_in_box(text)]
    if not _holds_key(sample, text):
        return marked
    # A block or a box that the text goes on to conclude from is only working.
    return [
        each
        for each in marked
        if _holds_key(sample, each.value) and not (each.mark in (_BLOCK, _BOX) and _holds_key(sample, each.after))
    ]


def _holds_key(sample: Sample, text: str) -> bool:
    return bool(find_key_words(sample, text) or numerals_of_key(sample, NUMERAL.findall(text)))


def _in_tags(text: str) -> Iterator[MarkedValue]:
    for name in list(dict.fromkeys(_CLOSING_TAG.findall(text)))[:_MAX_TAG_NAMES]:
        for content in find_elements(text, name).contents[-1:]:
            value = text[content].strip()
            if "</" not in value and (len(value.split()) <= _MAX_WORDS or has_query(value)):
                yield from _at_last(f"<{name}>", value, text, content.stop)


def _in_block(text: str) -> Iterator[MarkedValue]:
    for block in find_code_blocks(text)[-1:]:
        yield from _at_last(_BLOCK, block.content, text, max(text.rfind("```"), text.rfind("~~~")))


def _in_box(text: str) -> Iterator[MarkedValue]:
    if isinstance(value := boxed(text), str):
        opening = text.find("{", text.rfind(r"\boxed"))
        yield from _at_last(_BOX, value, text, text.find(value, opening) + len(value))


def _at_last(mark: str, value: str, text: str, end: int) -> Iterator[MarkedValue]:
    """The value where it last stands before `end`. A block whose lines lost their indentation stands nowhere."""
    start = text.rfind(value, 0, end)
    if value.strip() and start >= 0:
        yield MarkedValue(mark, text[:start], value, text[start + len(value) :])
