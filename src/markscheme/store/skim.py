"""Find the blocks of a store's file that hold only sound, stale answers which later lines have replaced.

After a few edits to the prompt, that is most of the file. Each of their lines is parsed and checked here, a column
at a time, in half the time that reading them as answers would take. Any block in doubt is left to the reader.
"""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from operator import itemgetter
from typing import IO, NamedTuple

import orjson

from markscheme.limits import MAX_LINE_BYTES
from markscheme.model.answer import STORE_FORMAT, AnswerKey, Row
from markscheme.model.finish import BROKE_OFF, finish_name, is_finish_column

_BLOCK_BYTES = 2**15
_FIRST_BLOCK_BYTES = 2**17  # a whole batch, since some warnings are about a file's first batch
_COLUMNS = itemgetter("id", "arm", "repeat", "output", "format", "time", "request", "request_parts")

FreshHashes = Callable[[AnswerKey], Iterable[str]]
"""Gives hashes for an answer, such that a row is stale unless one of them is its `request` or its prompt's hash."""


class Block(NamedTuple):
    """Consecutive whole lines of a file."""

    start: int
    size: int | None
    """In bytes. None means the rest of the file."""
    line_count: int = 0
    is_replaced: bool = False
    first_time: str | None = None
    """The oldest `time` in a replaced block."""


WHOLE_FILE = (Block(0, None),)


class _Answers(NamedTuple):
    """What matters here of a block's answers."""

    keys: list[AnswerKey]
    hashes: list[str]
    """Each one's `request`, and each one's hash of its prompt."""
    first_time: str
    last_time: str


def skim(file: IO[bytes], case_ids: Collection[str], fresh_hashes: FreshHashes) -> Sequence[Block]:
    """The file's blocks, in order."""
    oldest = _plain_answers([file.readline(MAX_LINE_BYTES)])
    if oldest and _have_cases(oldest.keys, case_ids) and set(fresh_hashes(oldest.keys[0])).intersection(oldest.hashes):
        return WHOLE_FILE  # nothing has changed since the first answer
    blocks = []
    later_keys: set[AnswerKey] = set()
    later_time = ""  # each of `later_keys` has a later line that is no older than this
    fresh: set[str] = set()
    for start, size in reversed(_split(file)):
        file.seek(start)
        lines = io.BytesIO(file.read(size or 2 * _FIRST_BLOCK_BYTES)).readlines()
        answers = _plain_answers(lines)
        if answers and later_keys.issuperset(answers.keys):
            if start and answers.last_time <= later_time and fresh.isdisjoint(answers.hashes):
                blocks.append(Block(start, size, len(lines), True, answers.first_time))
                continue
        elif answers and _have_cases(answers.keys, case_ids):
            later_keys.update(answers.keys)
            later_time = min(later_time or answers.first_time, answers.first_time)
            for key in answers.keys:
                fresh.update(fresh_hashes(key))
        blocks.append(Block(start, size, len(lines)))
    return blocks[::-1]


def _split(file: IO[bytes]) -> list[tuple[int, int | None]]:
    """The start and size of each block. A line that is too long to read ends up in the last."""
    places: list[tuple[int, int | None]] = []
    start, end = 0, file.seek(0, os.SEEK_END)
    file.seek(_FIRST_BLOCK_BYTES - 1)
    while file.readline(MAX_LINE_BYTES - _FIRST_BLOCK_BYTES).endswith(b"\n") and file.tell() < end:
        places.append((start, file.tell() - start))
        start = file.tell()
        file.seek(start + _BLOCK_BYTES - 1)
    return [*places, (start, None)]


def _have_cases(keys: list[AnswerKey], case_ids: Collection[str]) -> bool:
    return all(id in case_ids and arm for id, arm, _ in keys)


def _plain_answers(lines: list[bytes]) -> _Answers | None:
    """The lines' answers, or None unless each line is an answer in text, with all the fields that are stored."""
    try:
        rows = list(map(orjson.loads, lines))
        ids, arms, repeats, outputs, formats, times, requests, parts = zip(*map(_COLUMNS, rows), strict=True)
        hashes = [*requests, *map(itemgetter("prompt"), parts)]
        "".join((*ids, *arms, *times, *hashes))  # the quickest test that all are strings
        if formats.count(STORE_FORMAT) < len(rows) or set(map(type, repeats)) != {int} or not all(outputs):
            return None
        if _needs_reader(rows) or not (first_time := min(times)):
            return None
    except (ValueError, KeyError, TypeError):
        return None
    return _Answers(list(zip(ids, arms, repeats, strict=True)), hashes, first_time, max(times))


def _needs_reader(rows: list[Row]) -> bool:
    """Whether any row may be a loop's attempt, a conversation or a call that broke off."""
    names = set().union(*rows)
    if "interim" in names or "messages" in names or any(map(is_finish_column, names - {"finish"})):
        return True
    return "finish" in names and BROKE_OFF in map(finish_name, {row.get("finish") for row in rows})
