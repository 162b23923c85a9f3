"""Finding the top-level values in fences and prose, in one pass."""

import re
from typing import NamedTuple

from markscheme.extraction import repairs
from markscheme.extraction.extent import BrokenExtents
from markscheme.extraction.reasoning import CLOSE_TAG, OPEN_TAG
from markscheme.extraction.strict import TooDeep
from markscheme.extraction.tolerant import Parsed, Parser
from markscheme.limits import MAX_NESTING

IN_CODE, IN_PROSE, IN_FENCE = range(3)

# `{x}` and `[x]` are taken whole, as prose. Each branch starts with a literal, which lets `re` skip ahead.
_TOKEN = re.compile(
    r"""\{(?:[\w ,.+*=^\\()-]++\})?|\[(?:(?!true|false|null|True|False|None)[^\W\d][\w -]*+\])?|\}|\]"""
    r"""|```++[\w+#-]*+|~~~++[\w+#-]*+|"[ ]?:|<think>"""
)
_OPENS_FENCE = re.compile(r"[ \t\r]*+[\n{\[]")
_FENCED_SCALAR = re.compile(r"""\s*+("(?:[^"\\\n]++|\\.)*+"|[\w.+-]++)\s*+(?=```|~~~|\Z)""")
_QUOTED_BRACKET = re.compile(r"""(["'`])[{\[]\1(?!\w)""")
# Braces that open like an object and not like a set, a formula or a template's slot.
_OPENS_OBJECT = re.compile(r"""\{\s*+(?:\\?["'“‘](?![^"'\n]{0,200}+["']\s*+[,}])|/[/*]|[^\W\d][\w ]*+:\s*+["'{\[])""")
_MORE_MEMBERS = re.compile(r"""\s*+,\s*+["'][^"'\n]*+(?:["']\s*+:|["']?\Z)""")
_CLOSES_LIST = re.compile(r"\s*+\]")
_AFTER_KEY = re.compile(r"""(?:^|[,\n])\s*+"[^"\n]*+"\s*+:\s*+\Z""")
_INTRODUCED = re.compile(r"(?:[:：=>]|\b(?:is|are|be|json))[\s*`]*+\Z", re.I)
_SOURCES = re.compile(r"(?:source|reference|citation)s?[\s*:]*+\Z", re.I)
_ENDS_LINE = re.compile(r"[ \t\r*`.]*+(?:\n|\Z)")
_INDEXED = re.compile(r"[A-Za-z0-9_)\]]\[")
_LATEX = re.compile(r"\\[a-zA-Z]*+\Z")
_BLANK = re.compile(r"\s*+")
_LOOK_BACK = 60


class Found(NamedTuple):
    """A value, or a broken attempt at one."""

    parsed: Parsed
    place: int
    runs_out: bool = False
    """Whether the text ends while it is still open."""


class _Bracket(NamedTuple):
    """An open bracket that starts no value. If it closes, what it holds are fragments."""

    start: int
    closer: str
    found_before: int
    attempt: bool = False
    """Whether it was meant as JSON, whatever it turns out to hold."""
    markup: bool = False
    """Whether it belongs to a LaTeX command or an index, and so leaves what it holds alone."""


class Finder:
    def __init__(self, text: str, finish: str | None) -> None:
        self._text = text
        self._parser, self._extents = Parser(text, finish), BrokenExtents(text)
        self._found: list[Found] = []
        self._brackets: list[_Bracket] = []
        self._language: str | None = None  # of the open fence
        self._section = 0  # where the open fence's content, or the prose, began
        self._may_close_think = True

    def find(self, position: int) -> list[Found]:
        """Raises `TooDeep` and `NumberTooLong`."""
        text, self._section = self._text, position
        while token := _TOKEN.search(text, position):
            start, first = token.start(), token[0][0]
            if self._brackets and text.find("\n\n", position, start) >= 0 and not self._brackets[-1].attempt:
                self._brackets.clear()
            position = token.end()
            if token[0] in "{[":
                position = self._at_opener(start)
            elif token[0] in "}]":
                self._at_closer(start)
            elif first in "`~":
                position = self._at_fence(token)
            elif first == '"':
                self._at_stray_key(start)
            elif token[0] == OPEN_TAG and self._may_close_think:
                tag = text.find(CLOSE_TAG, position)
                self._may_close_think, position = tag >= 0, max(position, tag)
        return self._found

    def _before(self, position: int) -> str:
        return self._text[max(self._section, position - _LOOK_BACK) : position]

    def _starts_line(self, position: int) -> bool:
        return self._before(position).rstrip(" \t*`\ufeff")[-1:] in ("", "\n")

    def _at_fence(self, token: re.Match[str]) -> int:
        text, end = self._text, token.end()
        language, starts_line = token[0].lstrip("`~").lower(), self._starts_line(token.start())
        opens = _OPENS_FENCE.match(text, end)
        if self._language is not None and not (language and opens):
            self._language = None
        elif opens or starts_line or language == "json":
            self._language = language
        else:
            return end
        self._section = end
        self._brackets.clear()
        if self._language == "json" and self._found and _BLANK.fullmatch(text, end):
            self._add(Parsed({}, end, end, [], 1, "a value"), len(text))
        if self._language in ("", "json") and (scalar := _FENCED_SCALAR.match(text, end)):
            parsed = self._parser.parse_scalar(*scalar.span(1))
            if parsed:
                self._found.append(Found(parsed, IN_FENCE))
                return scalar.end()
        return end

    def _at_opener(self, start: int) -> int:
        text = self._text
        if start > self._section and _QUOTED_BRACKET.match(text, start - 1):
            return start + 2
        if start > self._section and _INDEXED.match(text, start - 1) and not self._follows_value(start):
            self._open(_Bracket(start, "]", len(self._found), markup=True))
            return start + 1
        parsed = self._parser.parse(start)
        if parsed.fault:
            return self._at_broken(parsed)
        ran_over_quotes = parsed.lost is not None and repairs.BARE_QUOTE in parsed.repairs
        if ran_over_quotes and self._language is not None and (end := self._extents.abandoned_at(parsed)):
            self._add(parsed._replace(end=end, fault="a closing quote", lost=None))
            return end
        if self._is_member(parsed):
            self._add(parsed._replace(fault="a list or object around this value and its neighbours"))
        elif not self._is_incidental(parsed):
            self._add(parsed)
        return parsed.end

    def _follows_value(self, start: int) -> bool:
        """True in `[1, 2][3, 4]` and `json[1, 2]`, where the bracket is no index."""
        if self._text[start - 1] == "]":
            return bool(self._found) and self._found[-1].parsed.end == start
        return self._text.startswith(("{", '"'), start + 1) and self._before(start).lower() == "json"

    def _at_broken(self, parsed: Parsed) -> int:
        text, start = self._text, parsed.start
        read, before = text[start : parsed.end], self._before(start)
        is_object = read[0] == "{"
        shaped = ":" in read if is_object else "," in read or "'" in read or "{" in read
        is_put_forward = self._starts_line(start) or bool(_INTRODUCED.search(before))
        attempt = (shaped and is_put_forward) or (self._language == "json" and not text.startswith("{{", start))
        quotes = '"' in read and (":" in read or not is_object)
        if quotes or (is_object and (attempt or _OPENS_OBJECT.match(text, start))):
            end = self._extents.end_of(parsed)
            self._add(parsed, end)
            return end
        if not before.endswith("\\"):
            markup = bool(_LATEX.search(before))
            bracket = _Bracket(start, "}" if is_object else "]", len(self._found), attempt, markup)
            self._open(*[bracket] * parsed.unclosed)
        if attempt:
            self._add(parsed)
        return parsed.end

    def _open(self, *brackets: _Bracket) -> None:
        self._brackets += brackets
        if len(self._brackets) > MAX_NESTING:
            raise TooDeep

    def _at_stray_key(self, start: int) -> None:
        """A key outside any value: if a brace follows, it closes an object that we failed to read whole."""
        if self._brackets and self._brackets[-1].closer == "}":
            self._brackets[-1] = self._brackets[-1]._replace(attempt=True)
        else:
            self._open(_Bracket(start, "}", len(self._found), True))

    def _at_closer(self, position: int) -> None:
        text = self._text
        if not self._brackets or self._brackets[-1].closer != text[position] or text[position - 1] == "\\":
            return
        start, closer, found_before, attempt, markup = self._brackets.pop()
        if markup:
            return
        inside = self._found[found_before:]
        if (not inside and not attempt) or (len(inside) == 1 and self._only_wraps(start, inside[0].parsed, position)):
            return
        del self._found[found_before:]
        if inside and inside[0].parsed.start == start and inside[0].parsed.fault:
            self._found.append(inside[0])
            return
        self._add(Parsed({} if closer == "}" else [], start, start, [], fault="a well-formed list or object"))

    def _only_wraps(self, start: int, inner: Parsed, end: int) -> bool:
        """True for the doubled braces of `{{"a": 1}}`."""
        return bool(
            _BLANK.fullmatch(self._text, start + 1, inner.start) and _BLANK.fullmatch(self._text, inner.end, end)
        )

    def _is_member(self, parsed: Parsed) -> bool:
        """Whether the value stands among keys or items that belong to something larger."""
        if _MORE_MEMBERS.match(self._text, parsed.end):
            return True
        before = self._before(parsed.start)
        if self._brackets and _AFTER_KEY.search(before):
            return True
        if not before.rstrip().endswith(","):
            return False
        if self._brackets and self._brackets[-1].closer == "]":
            return True
        follows_broken = self._found and self._found[-1].parsed.fault and before.rstrip().endswith(("},", "],"))
        return bool(follows_broken or _CLOSES_LIST.match(self._text, parsed.end))

    def _is_incidental(self, parsed: Parsed) -> bool:
        """True for a citation's `[1]`, a checkbox's `[ ]` and a passing `{}`, unless they are put as the answer."""
        text, value, start = self._text, parsed.value, parsed.start
        is_citation = type(value) is list and len(value) == 1 and type(value[0]) is int
        if (value and not is_citation) or self._language == "json":
            return False
        before = self._before(start)
        if parsed.lost is not None and not value:
            rest = text[start + 1 : parsed.end].strip()
            if '"' in rest or "'" in rest or ":" in rest:
                return False
            if rest[:1].isalpha() and not self._starts_line(start) and not before.rstrip().endswith(":"):
                return True
            if type(value) is dict:
                return bool(_LATEX.search(before))
        if self._starts_line(start):
            return not _ENDS_LINE.match(text, parsed.end)
        return not _INTRODUCED.search(before) or bool(_SOURCES.search(before)) or text.startswith("(", parsed.end)

    def _add(self, parsed: Parsed, end: int | None = None) -> None:
        runs_out = parsed.unclosed > 0 and (end or parsed.end) == len(self._text)
        self._found.append(Found(parsed, self._place(parsed), runs_out))

    def _place(self, parsed: Parsed) -> int:
        if self._language is None:
            return IN_PROSE
        if self._language.startswith("json"):
            return IN_FENCE
        if not self._language:
            return IN_FENCE if self._starts_line(parsed.start) else IN_PROSE
        opens_fence = _BLANK.fullmatch(self._before(parsed.start))
        return IN_FENCE if opens_fence and type(parsed.value) is dict else IN_CODE
