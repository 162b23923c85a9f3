"""Finding YAML outside a code fence, so that a `{…}` or `[…]` inside it is not taken for the answer."""

import re
from bisect import bisect
from typing import NamedTuple

from markscheme.extraction import repairs
from markscheme.extraction.cut_or_broken import ParsedValue

_KEY = r"[^\W\d][\w.-]*+:(?=\s)"
_BLOCK = re.compile(rf"^(?:- )?{_KEY}.*+(?:\n(?:{_KEY}|[ \t#]|- |(?=\r?\n)).*+)++", re.M)
_ENTRY = re.compile(rf"^[ \t]*+(?:- |{_KEY})", re.M)


class _Block(NamedTuple):
    """A run of lines that has the shape of YAML, with two or more keys or items."""

    start: int
    end: int
    second_entry: int
    last_entry: int
    has_lower_case_key: bool


class YamlBlocks:
    """The runs of YAML lines in one text, found on first use."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._blocks: list[_Block] | None = None

    def holds(self, parsed: ParsedValue) -> bool:
        """Return whether the value stands in YAML that has another key or item than the value's own."""
        if self._text[parsed.start - 1] not in " \t":
            return False
        if self._blocks is None:
            self._blocks = self._find()
        index = bisect(self._blocks, parsed.start, key=lambda block: block.start)
        if not index:
            return False
        block = self._blocks[index - 1]
        if parsed.start >= block.end or (block.second_entry > parsed.start and block.last_entry < parsed.end):
            return False
        # Capitalised keys are usually the labels of prose, as in "Thought: …" and then "Answer: {…}".
        is_empty_object = parsed.value == {} and not parsed.unclosed
        return block.has_lower_case_key or is_empty_object or repairs.UNQUOTED_KEY in parsed.repairs

    def _find(self) -> list[_Block]:
        blocks = []
        for block in _BLOCK.finditer(self._text):
            entries = [entry.start() for entry in _ENTRY.finditer(self._text, *block.span())]
            if len(entries) > 1:
                is_lower_case = block[0].removeprefix("- ")[0].islower()
                blocks.append(_Block(*block.span(), entries[1], entries[-1], is_lower_case))
        return blocks
