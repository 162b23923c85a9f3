"""A raw answer in pieces, so that a report can mark the offending values and the cut."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from markscheme.engine.check.criteria import CUT_OFF
from markscheme.engine.runtime.context import raw_of, read_output
from markscheme.extraction.read import read
from markscheme.model.finding import RANK
from markscheme.model.paths import JsonPath, spell_path
from markscheme.model.reading import Reading
from markscheme.model.report import Graded

CUT, ASIDE = "cut", "aside"
_MAX_MARKS = 200
_TOKEN = re.compile(
    r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|//[^\n]*+|/\*.*?(?:\*/|\Z)|[{}\[\]]|[\w$.+-]++""", re.DOTALL
)

Span = tuple[int, int]


class Piece(NamedTuple):
    text: str
    mark: str = ""
    """A grade; `cut` for what was unfinished, which may be empty; `aside` for text around the value; or nothing."""


def pieces(graded: Graded) -> list[Piece]:
    """Joined, they are the raw answer."""
    raw, findings = raw_of(graded.row.get("output")), graded.judgement.findings
    wanted = {path for finding in findings for path in finding.paths}
    reading = graded.judgement.reading or (read_output(graded.row) if wanted else None)
    was_cut = any(finding.check == CUT_OFF for finding in findings)
    if not (reading and reading.span):
        return [Piece(raw), *[Piece("", CUT)] * was_cut]
    places = dict(_places(raw, reading, wanted)) if wanted else {}
    marks = [(0, len(raw), ASIDE), (*reading.span, "")]
    for finding in findings:
        spans = [places[path] for path in finding.paths if path in places]
        marks += [(*span, CUT if finding.check == CUT_OFF else finding.grade) for span in _innermost(spans)]
    split = _split(raw, marks[:_MAX_MARKS])
    if was_cut and all(piece.mark != CUT for piece in split):
        split.insert(len(split) - bool(reading.cut and raw[reading.span[1] :]), Piece("", CUT))
    return split


def _innermost(spans: list[Span]) -> list[Span]:
    return [a for a in spans if not any(a != b and a[0] <= b[0] and b[1] <= a[1] for b in spans)]


def _split(raw: str, marks: list[tuple[int, int, str]]) -> list[Piece]:
    """Where marks overlap, the narrowest shows, and of those the worst."""
    marks.sort(key=lambda mark: (mark[1] - mark[0], mark[2] == ASIDE, not mark[2], RANK.get(mark[2], -1)))
    edges = sorted({edge for mark in marks for edge in mark[:2]})
    return [Piece(raw[a:b], next(m[2] for m in marks if m[0] <= a and b <= m[1])) for a, b in pairwise(edges)]


def _places(raw: str, reading: Reading, wanted: Collection[str]) -> Iterator[tuple[str, Span]]:
    assert reading.span
    for path, (start, end) in _values(raw, *reading.span):
        # The scan is rougher than the reader, so a place counts only if it holds the value that was graded.
        if (name := spell_path(path)) in wanted and (
            end == reading.span[1] if name in reading.cut else _holds(raw[start:end], reading.value, path)
        ):
            yield name, (start, end)


def _holds(text: str, value: Any, path: JsonPath) -> bool:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return False
    return bool(read(f"[{text}]").value == [value])


def _values(raw: str, start: int, end: int) -> Iterator[tuple[JsonPath, Span]]:
    """The path and place of each finished list and object, and of each scalar."""
    steps: list[str | int | None] = []  # for each open container: its index, its key, or None before a key
    starts: list[int] = []
    for token in _TOKEN.finditer(raw, start, end):
        text = token[0]
        if text[0] == "/":
            continue
        if text in ("{", "["):
            steps.append(None if text == "{" else 0)
            starts.append(token.start())
            continue
        begin = token.start()
        if text in ("}", "]") and steps:
            steps.pop()
            begin = starts.pop()
        elif steps and steps[-1] is None:
            steps[-1] = _key(text)
            continue
        yield tuple("" if step is None else step for step in steps), (begin, token.end())
        if steps:
            steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else None


def _key(token: str) -> str:
    if token[0] not in "\"'":
        return token
    decoded = read(f"[{token}]").value if "\\" in token else None
    return str(decoded[0]) if decoded else token[1:-1]
