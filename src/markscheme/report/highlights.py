"""Split a raw answer into pieces, so that a report can highlight the offending values and where it was cut off."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from markscheme.engine.criteria import CUT_OFF
from markscheme.engine.runtime.context import read_output
from markscheme.extraction.read import read
from markscheme.model.answer import raw_of
from markscheme.model.finding import RANK
from markscheme.model.paths import JsonPath, spell_path
from markscheme.model.reading import Reading
from markscheme.model.report import Graded

CUT = "cut"
"""The mark of a value that was cut off. Its piece may be empty."""
ASIDE = "aside"
"""The mark of text before and after the JSON value."""
UNMARKED = ""

_MAX_HIGHLIGHTS = 200
# A string in either kind of quotes, a comment, a bracket, or a bare word or number.
_TOKEN = re.compile(
    r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|//[^\n]*+|/\*.*?(?:\*/|\Z)|[{}\[\]]|[\w$.+-]++""", re.DOTALL
)


class Piece(NamedTuple):
    """A stretch of the raw answer with one mark: a grade, `CUT`, `ASIDE` or `UNMARKED`."""

    text: str
    mark: str = UNMARKED
    findings: tuple[int, ...] = ()
    """The indexes of the answer's findings that are about it."""


class _Range(NamedTuple):
    """Characters `start` up to `end` of the raw answer, and their mark."""

    start: int
    end: int
    mark: str = UNMARKED
    finding: int | None = None

    def covers(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end


def split_answer(graded: Graded) -> list[Piece]:
    """The raw answer in marked pieces. Joined, they are the whole raw answer."""
    raw = raw_of(graded.row.get("output"))
    findings = graded.judgement.findings
    paths = {path for finding in findings for path in finding.paths}
    reading = graded.judgement.reading
    if reading is None and paths:
        reading = read_output(graded.row)
    cut = Piece("", CUT, tuple(index for index, finding in enumerate(findings) if finding.check == CUT_OFF))
    if reading is None or reading.span is None:
        if cut.findings:
            return [Piece(raw), cut]
        return [Piece(raw)]

    value = _Range(*reading.span)
    places = _locate_paths(raw, value, reading, paths)
    highlights = [_Range(0, len(raw), ASIDE), value]
    for index, finding in enumerate(findings):
        mark = CUT if finding.check == CUT_OFF else finding.grade
        paths_at = {places[path]: path for path in finding.paths if path in places}
        for place in _innermost(list(paths_at)):
            parts = _parts_to_mark(raw, place, paths_at[place])
            highlights += [part._replace(mark=mark, finding=index) for part in parts]
    pieces = _split(raw, highlights[:_MAX_HIGHLIGHTS])
    if cut.findings and all(piece.mark != CUT for piece in pieces):
        if reading.cut and value.end < len(raw):
            pieces.insert(-1, cut)  # before the text that follows the value
        else:
            pieces.append(cut)
    return pieces


def _parts_to_mark(raw: str, place: _Range, path: str) -> list[_Range]:
    """A value whole, or only the brackets of a list or an object, whose members may all be right.

    An object that is an item of a list is one thing, so it is marked whole.
    """
    opening = raw[place.start]
    if opening == "[" or (opening == "{" and not path.endswith("]")):
        return [_Range(place.start, place.start + 1), _Range(place.end - 1, place.end)]
    return [place]


def _innermost(ranges: list[_Range]) -> list[_Range]:
    """The ranges that hold none of the others."""
    return [
        outer
        for outer in ranges
        if not any(outer != inner and outer.covers(inner.start, inner.end) for inner in ranges)
    ]


def _split(raw: str, highlights: list[_Range]) -> list[Piece]:
    """Cut `raw` at every edge of a highlight."""
    highlights = sorted(highlights, key=_precedence)
    edges = sorted({edge for highlight in highlights for edge in (highlight.start, highlight.end)})
    pieces = []
    for start, end in pairwise(edges):
        covering = [highlight for highlight in highlights if highlight.covers(start, end)]
        findings = {highlight.finding for highlight in covering if highlight.finding is not None}
        pieces.append(Piece(raw[start:end], covering[0].mark, tuple(sorted(findings))))
    return pieces


def _precedence(highlight: _Range) -> tuple[int, bool, bool, int]:
    """A sort key. Where highlights overlap, the narrowest shows, and among equals the worst."""
    mark = highlight.mark
    return highlight.end - highlight.start, mark == ASIDE, mark == UNMARKED, RANK.get(mark, -1)


def _locate_paths(raw: str, value: _Range, reading: Reading, paths: Collection[str]) -> dict[str, _Range]:
    """Where each of `paths` stands in the raw answer, if it can be found."""
    places: dict[str, _Range] = {}
    if not paths:
        return places
    for path, place in _scan_values(raw, value):
        name = spell_path(path)
        if name not in paths:
            continue
        # The scan is rougher than the reader, so a place counts only if it holds the value that was graded.
        if name in reading.cut:
            matches = place.end == value.end
        else:
            matches = _equals_value_at(raw[place.start : place.end], reading.value, path)
        if matches:
            places[name] = place
    return places


def _equals_value_at(text: str, value: Any, path: JsonPath) -> bool:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return False
    return bool(read(f"[{text}]").value == [value])


def _scan_values(raw: str, within: _Range) -> Iterator[tuple[JsonPath, _Range]]:
    """The path and place of each scalar, and of each list and object that was finished."""
    steps: list[str | int | None] = []  # for each open container: its index, its key, or None before a key
    starts: list[int] = []
    for token in _TOKEN.finditer(raw, within.start, within.end):
        text, start = token[0], token.start()
        if text.startswith("/"):
            continue
        if text in ("{", "["):
            steps.append(None if text == "{" else 0)
            starts.append(start)
            continue
        if text in ("}", "]") and steps:
            steps.pop()
            start = starts.pop()
        elif steps and steps[-1] is None:
            steps[-1] = _decode_key(text)
            continue
        yield tuple("" if step is None else step for step in steps), _Range(start, token.end())
        if steps and isinstance(steps[-1], int):
            steps[-1] += 1
        elif steps:
            steps[-1] = None


def _decode_key(token: str) -> str:
    if not token.startswith(('"', "'")):
        return token
    if "\\" in token and (decoded := read(f"[{token}]").value):
        return str(decoded[0])
    return token[1:-1]
