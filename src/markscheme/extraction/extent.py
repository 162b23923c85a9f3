"""How far a broken value reaches, so that nothing inside it is taken for the answer."""

import re

from markscheme.extraction.tolerant import Parsed

# A string is followed only to the end of its line, so one stray quote cannot turn the rest inside out.
_TOKEN = re.compile(
    r"""(?P<open>[{\[])|(?P<close>[}\]])|(?P<fence>\n[ \t]*+(?:```|~~~))"""
    r"""|"(?:[^"\\\n]++|\\.)*+"?|(?<!\w)'(?:[^'"\\\n]++|\\.)*+'?"""
)
# A new attempt: at the margin, after a blank line or after prose that ends in a colon or a full stop.
_FRESH_START = re.compile(r"""(?:[^\s,\[{:][ \t\r]*+\n|\s\w++[:.])[ \t\r]*+\n\s*+(?<=\n)(?=\{)""")
_NEXT_FENCE = re.compile(r"\n```[ \t\r]*+\n[^`]*+```(?:json)?+\s*+[{\[]")


class BrokenExtents:
    def __init__(self, text: str) -> None:
        self._text = text
        # Each fresh start has the rest of the text searched again, so there are only so many.
        self._fresh_starts_left = 8

    def abandoned_at(self, cut: Parsed) -> int | None:
        """Where the fence closes around a string left open, if a new fenced attempt follows."""
        closing = self._text.find("\n```", cut.start, cut.end)
        if closing < 0 or not self._fresh_starts_left or not _NEXT_FENCE.match(self._text, closing):
            return None
        self._fresh_starts_left -= 1
        return closing

    def end_of(self, broken: Parsed) -> int:
        """Past its closing bracket. If it has none: at its fence's end, a new attempt, or the end of the text."""
        text, depth, end = self._text, broken.unclosed, len(self._text)
        for token in _TOKEN.finditer(text, broken.end):
            if token.lastgroup == "open":
                depth += 1
            elif token.lastgroup == "close":
                depth -= 1
                if not depth:
                    return token.end()
            elif token.lastgroup == "fence":
                return token.start()
        if self._fresh_starts_left and text[broken.start] == "{":
            fresh = _FRESH_START.search(text, broken.start + len(text[broken.start : broken.end].rstrip()) - 1)
            if fresh:
                self._fresh_starts_left -= 1
                return fresh.end()
        return end
