"""Finding the candidate JSON values among an answer's code fences and prose, in one pass."""

import re
from typing import NamedTuple

from markscheme.extraction import repairs
from markscheme.extraction.cut_or_broken import ParsedValue, TolerantParser, empty_container
from markscheme.extraction.reasoning import inner_block_end
from markscheme.extraction.reasoning_forms import ReasoningForm, any_mark, may_hold_reasoning
from markscheme.extraction.yaml_blocks import YamlBlocks
from markscheme.limits import MAX_NESTING
from markscheme.model.json_text import TooDeep

# Where a candidate stands, from the least likely place for the answer to the most likely.
IN_CODE, IN_PROSE, IN_FENCE = range(3)

# `{x}` and `[x]` are taken whole, as prose. Each alternative starts with a literal, which lets `re` skip ahead.
_TOKEN = re.compile(
    r"""\{(?:[\w ,.+*=^\\()-]++\})?|\[(?:(?!true|false|null|True|False|None)[^\W\d][\w -]*+\])?|\}|\]"""
    r"""|```++[\w+#-]*+|~~~++[\w+#-]*+|"[ ]?:|<[^\W\d]|<\||◁"""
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
_LOOK_BACK = 60  # how many characters before a value are examined

# A string is followed only to the end of its line, so one stray quote cannot turn the rest inside out.
_TOKEN_IN_BROKEN_VALUE = re.compile(
    r"""(?P<open>[{\[])|(?P<close>[}\]])|(?P<fence>\n[ \t]*+(?:```|~~~))"""
    r"""|"(?:[^"\\\n]++|\\.)*+"?|(?<!\w)'(?:[^'"\\\n]++|\\.)*+'?"""
)
# A new attempt: at the margin, after a blank line or after prose that ends in a colon or a full stop.
_NEW_ATTEMPT = re.compile(r"""(?:[^\s,\[{:][ \t\r]*+\n|\s\w++[:.])[ \t\r]*+\n\s*+(?<=\n)(?=\{)""")
_NEXT_FENCE = re.compile(r"\n```[ \t\r]*+\n[^`]*+```(?:json)?+\s*+[{\[]")


class Candidate(NamedTuple):
    """A value that may be the answer, or a broken attempt at one."""

    parsed: ParsedValue
    location: int
    """IN_CODE, IN_PROSE or IN_FENCE."""
    open_at_end: bool = False
    """Whether the text ends while it is still open."""


class _Bracket(NamedTuple):
    """An open bracket that starts no readable value. If it closes, the values inside it are only fragments."""

    start: int
    closer: str
    candidates_before: int
    """How many candidates had been found when it opened."""
    is_attempt: bool = False
    """Whether it was meant as JSON, whatever it turns out to hold."""
    is_markup: bool = False
    """Whether it belongs to a LaTeX command or an index, and so leaves what it holds alone."""


class _BrokenValueEnds:
    """Finds where a broken value ends, so that nothing inside it is taken for the answer."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Each new attempt has the rest of the text searched again, so their number is limited.
        self._new_attempts_left = 8

    def abandoned_at(self, cut: ParsedValue) -> int | None:
        """Return where the fence closes around an unclosed string, if a new fenced attempt follows."""
        closing = self._text.find("\n```", cut.start, cut.end)
        if closing < 0 or not self._new_attempts_left or not _NEXT_FENCE.match(self._text, closing):
            return None
        self._new_attempts_left -= 1
        return closing

    def end_of(self, broken: ParsedValue) -> int:
        """Return the position after a broken value's closing bracket.

        Without one, the value ends with its fence, at a new attempt, or at the end of the text.
        """
        text, depth = self._text, broken.unclosed
        for token in _TOKEN_IN_BROKEN_VALUE.finditer(text, broken.end):
            if token.lastgroup == "open":
                depth += 1
            elif token.lastgroup == "close":
                depth -= 1
                if not depth:
                    return token.end()
            elif token.lastgroup == "fence":
                return token.start()
        if self._new_attempts_left and text[broken.start] == "{":
            new_attempt = _NEW_ATTEMPT.search(text, broken.start + len(text[broken.start : broken.end].rstrip()) - 1)
            if new_attempt:
                self._new_attempts_left -= 1
                return new_attempt.end()
        return len(text)


class CandidateFinder:
    """Scans one text for top-level values, keeping track of the open code fence and of stray brackets."""

    def __init__(self, text: str, finish: str | None) -> None:
        self._text = text
        self._parser, self._broken_ends = TolerantParser(text, finish), _BrokenValueEnds(text)
        self._candidates: list[Candidate] = []
        self._brackets: list[_Bracket] = []
        self._language: str | None = None  # of the open fence
        self._section_start = 0  # where the open fence's content, or the prose, began
        self._may_hold_reasoning = may_hold_reasoning(text)
        self._unclosed_reasoning: set[ReasoningForm] = set()
        self._yaml = YamlBlocks(text)

    def find(self, position: int) -> list[Candidate]:
        """Return the candidates from `position` on, in order. Raises `TooDeep` and `NumberTooLong`."""
        text, self._section_start = self._text, position
        while token := _TOKEN.search(text, position):
            start, first = token.start(), token[0][0]
            if self._brackets and text.find("\n\n", position, start) >= 0 and not self._brackets[-1].is_attempt:
                self._brackets.clear()
            position = token.end()
            if token[0] in "{[":
                position = self._on_opener(start)
            elif token[0] in "}]":
                self._on_closer(start)
            elif first in "`~":
                position = self._on_fence(token)
            elif first == '"':
                self._on_stray_key(start)
            elif first != "{" and self._may_hold_reasoning and any_mark().match(text, start):
                position = max(position, inner_block_end(text, start, self._unclosed_reasoning))
        return self._candidates

    def _text_before(self, position: int) -> str:
        return self._text[max(self._section_start, position - _LOOK_BACK) : position]

    def _starts_line(self, position: int) -> bool:
        return self._text_before(position).rstrip(" \t*`\ufeff")[-1:] in ("", "\n")

    def _on_fence(self, token: re.Match[str]) -> int:
        """Open or close a code fence. Return the position at which to go on scanning."""
        text, end = self._text, token.end()
        language, starts_line = token[0].lstrip("`~").lower(), self._starts_line(token.start())
        opens = _OPENS_FENCE.match(text, end)
        if self._language is not None and not (language and opens):
            self._language = None
        elif opens or starts_line or language == "json":
            self._language = language
        else:
            return end
        self._section_start = end
        self._brackets.clear()
        if self._language == "json" and self._candidates and _BLANK.fullmatch(text, end):
            self._add(ParsedValue({}, end, end, [], unclosed=1, error="a value"), len(text))
        if self._language in ("", "json") and (scalar := _FENCED_SCALAR.match(text, end)):
            parsed = self._parser.parse_scalar(*scalar.span(1))
            if parsed:
                self._candidates.append(Candidate(parsed, IN_FENCE))
                return scalar.end()
        return end

    def _on_opener(self, start: int) -> int:
        """Parse the value that may start at an opening bracket. Return the position at which to go on scanning."""
        text = self._text
        if start > self._section_start and _QUOTED_BRACKET.match(text, start - 1):
            return start + 2
        if start > self._section_start and _INDEXED.match(text, start - 1) and not self._follows_value(start):
            self._push_brackets(_Bracket(start, "]", len(self._candidates), is_markup=True))
            return start + 1
        parsed = self._parser.parse(start)
        if self._is_part_of_yaml(parsed):
            return parsed.end
        if parsed.error:
            return self._on_broken_value(parsed)
        ran_over_quotes = parsed.cut_path is not None and repairs.BARE_QUOTE in parsed.repairs
        if ran_over_quotes and self._language is not None and (end := self._broken_ends.abandoned_at(parsed)):
            self._add(parsed._replace(end=end, error="a closing quote", cut_path=None))
            return end
        if self._is_member(parsed):
            self._add(parsed._replace(error="a list or object around this value and its neighbours"))
        elif not self._is_incidental(parsed):
            self._add(parsed)
        return parsed.end

    def _is_part_of_yaml(self, parsed: ParsedValue) -> bool:
        """Return whether the value is only one of the values of a YAML document."""
        if self._language in ("yaml", "yml"):
            return not _BLANK.fullmatch(self._text_before(parsed.start))
        return parsed.start > self._section_start and self._yaml.holds(parsed)

    def _follows_value(self, start: int) -> bool:
        """Return whether a bracket that looks like an index starts a value, as in `[1, 2][3, 4]`."""
        if self._text[start - 1] == "]":
            return bool(self._candidates) and self._candidates[-1].parsed.end == start
        return self._text.startswith(("{", '"'), start + 1) and self._text_before(start).lower() == "json"

    def _on_broken_value(self, parsed: ParsedValue) -> int:
        """Record text that failed to parse, if it was meant as JSON. Return the position at which to go on."""
        text, start = self._text, parsed.start
        consumed, before = text[start : parsed.end], self._text_before(start)
        is_object = consumed[0] == "{"
        if is_object:
            closer, looks_like_json = "}", ":" in consumed
        else:
            closer, looks_like_json = "]", any(mark in consumed for mark in ",'{")
        is_presented = self._starts_line(start) or bool(_INTRODUCED.search(before))
        is_attempt = (looks_like_json and is_presented) or (
            self._language == "json" and not text.startswith("{{", start)
        )
        has_quotes = '"' in consumed and (":" in consumed or not is_object)
        if has_quotes or (is_object and (is_attempt or _OPENS_OBJECT.match(text, start))):
            end = self._broken_ends.end_of(parsed)
            self._add(parsed, end)
            return end
        if not before.endswith("\\"):
            is_markup = bool(_LATEX.search(before))
            bracket = _Bracket(start, closer, len(self._candidates), is_attempt, is_markup)
            self._push_brackets(*[bracket] * parsed.unclosed)
        if is_attempt:
            self._add(parsed)
        return parsed.end

    def _push_brackets(self, *brackets: _Bracket) -> None:
        self._brackets += brackets
        if len(self._brackets) > MAX_NESTING:
            raise TooDeep

    def _on_stray_key(self, start: int) -> None:
        """Record a key outside any value. If a `}` follows, it closes an object that could not be read whole."""
        if self._brackets and self._brackets[-1].closer == "}":
            self._brackets[-1] = self._brackets[-1]._replace(is_attempt=True)
        else:
            self._push_brackets(_Bracket(start, "}", len(self._candidates), is_attempt=True))

    def _on_closer(self, position: int) -> None:
        """Close a stray bracket, and replace the fragments inside it with one broken candidate."""
        text = self._text
        if not self._brackets or self._brackets[-1].closer != text[position] or text[position - 1] == "\\":
            return
        start, closer, candidates_before, is_attempt, is_markup = self._brackets.pop()
        if is_markup:
            return
        inside = self._candidates[candidates_before:]
        if (not inside and not is_attempt) or (
            len(inside) == 1 and self._only_wraps(start, inside[0].parsed, position)
        ):
            return
        del self._candidates[candidates_before:]
        if inside and inside[0].parsed.start == start and inside[0].parsed.error:
            self._candidates.append(inside[0])
            return
        self._add(ParsedValue(empty_container(closer), start, start, [], error="a well-formed list or object"))

    def _only_wraps(self, start: int, inner: ParsedValue, end: int) -> bool:
        """Return whether brackets hold `inner` and nothing else, as the outer braces of `{{"a": 1}}` do."""
        return bool(
            _BLANK.fullmatch(self._text, start + 1, inner.start) and _BLANK.fullmatch(self._text, inner.end, end)
        )

    def _is_member(self, parsed: ParsedValue) -> bool:
        """Return whether the value stands among keys or items that belong to something larger."""
        if _MORE_MEMBERS.match(self._text, parsed.end):
            return True
        before = self._text_before(parsed.start)
        if self._brackets and _AFTER_KEY.search(before):
            return True
        if not before.rstrip().endswith(","):
            return False
        if self._brackets and self._brackets[-1].closer == "]":
            return True
        follows_broken = (
            self._candidates and self._candidates[-1].parsed.error and before.rstrip().endswith(("},", "],"))
        )
        return bool(follows_broken or _CLOSES_LIST.match(self._text, parsed.end))

    def _is_incidental(self, parsed: ParsedValue) -> bool:
        """Return whether the value is part of the prose, like a citation's `[1]` or a checkbox's `[ ]`."""
        text, value, start = self._text, parsed.value, parsed.start
        is_citation = type(value) is list and len(value) == 1 and type(value[0]) is int
        if (value and not is_citation) or self._language == "json":
            return False
        before = self._text_before(start)
        if parsed.cut_path is not None and not value:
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

    def _add(self, parsed: ParsedValue, end: int | None = None) -> None:
        open_at_end = parsed.unclosed > 0 and (end or parsed.end) == len(self._text)
        self._candidates.append(Candidate(parsed, self._locate(parsed), open_at_end))

    def _locate(self, parsed: ParsedValue) -> int:
        if self._language is None:
            return IN_PROSE
        if self._language.startswith("json"):
            return IN_FENCE
        if not self._language:
            if self._starts_line(parsed.start):
                return IN_FENCE
            return IN_PROSE
        # In another language's fence, only an object at the very start is likely to be the answer.
        if type(parsed.value) is dict and _BLANK.fullmatch(self._text_before(parsed.start)):
            return IN_FENCE
        return IN_CODE
