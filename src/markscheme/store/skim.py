"""Find the blocks of a store's file that hold only sound, stale answers which later lines have replaced.

After a few edits to the prompt, that is most of the file. Each of their lines is parsed and checked here, a column
at a time, in half the time that reading them as answers would take. Any block in doubt is left to the reader.
The result is cached under a hash of every byte of the file, so a line is parsed again once anything has changed.
"""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import IO, NamedTuple

import orjson

from markscheme.limits import MAX_LINE_BYTES
from markscheme.model.answer import STORE_FORMAT, AnswerKey, Row
from markscheme.model.finish import BROKE_OFF, finish_name, is_finish_column
from markscheme.model.json_text import dumps
from markscheme.user_cache import cached, own_code

_BLOCK_BYTES = 2**15
_FIRST_BLOCK_BYTES = 2**17  # a whole batch, since some warnings are about a file's first batch
_COLUMNS = itemgetter("id", "arm", "repeat", "output", "format", "time", "request", "request_parts")

FreshHashes = Callable[[str, str], Iterable[str]]
"""Gives hashes for a case id and arm. A row is stale unless one of them is its `request` or its prompt's hash."""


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


def skim(file: io.BufferedReader, case_ids: Collection[str], fresh_hashes: FreshHashes) -> Sequence[Block]:
    """The file's blocks, in order. Only answers by the arm of its first line are ever found to be replaced."""
    oldest = _plain_answers([file.readline(MAX_LINE_BYTES)])
    if oldest is None or file.seek(0, os.SEEK_END) <= _FIRST_BLOCK_BYTES:
        return WHOLE_FILE
    [(oldest_id, arm, _)] = oldest.keys
    if oldest_id in case_ids and set(fresh_hashes(oldest_id, arm)).intersection(oldest.hashes):
        return WHOLE_FILE  # nothing has changed since the first answer
    fresh = [each for id in case_ids for each in fresh_hashes(id, arm)]
    file.seek(0)
    content = hashlib.file_digest(file, "sha256").digest()
    end = file.tell()

    def find() -> list[tuple[object, ...]]:
        return list(map(tuple, _merge(_find_blocks(file, end, arm, case_ids, set(fresh)))))

    inputs = [content, dumps([list(case_ids), fresh]).encode(), *own_code("store/skim.py", "model/finish.py")]
    return [Block(*fields) for fields in cached("store", inputs, find)]


def _find_blocks(file: IO[bytes], end: int, arm: str, case_ids: Collection[str], fresh: set[str]) -> list[Block]:
    """Go through the file's blocks from the last to the first, and mark those that are replaced."""
    blocks = []
    later_keys: set[AnswerKey] = set()
    later_time = ""  # each of `later_keys` has a later line that is no older than this
    for start, size in reversed(_split(file, end)):
        file.seek(start)
        lines = io.BytesIO(file.read(size or min(end - start, MAX_LINE_BYTES))).readlines()
        block, answers = Block(start, size, len(lines)), _plain_answers(lines)
        if answers and later_keys.issuperset(answers.keys):
            if start and answers.last_time <= later_time and fresh.isdisjoint(answers.hashes):
                block = Block(start, size, len(lines), is_replaced=True, first_time=answers.first_time)
        elif answers and all(id in case_ids and its_arm == arm for id, its_arm, _ in answers.keys):
            later_keys.update(answers.keys)
            later_time = min(later_time or answers.first_time, answers.first_time)
        blocks.append(block)
    return blocks[::-1]


def _split(file: IO[bytes], end: int) -> list[tuple[int, int | None]]:
    """The start and size of each block. A line that is too long to read ends up in the last."""
    places: list[tuple[int, int | None]] = []
    start = 0
    file.seek(_FIRST_BLOCK_BYTES - 1)
    while file.readline(MAX_LINE_BYTES - _FIRST_BLOCK_BYTES).endswith(b"\n") and file.tell() < end:
        places.append((start, file.tell() - start))
        start = file.tell()
        file.seek(start + _BLOCK_BYTES - 1)
    return [*places, (start, None)]


def _merge(blocks: list[Block]) -> Iterator[Block]:
    """Join the neighbours that are both replaced, or both not."""
    for is_replaced, group in groupby(blocks, key=lambda block: block.is_replaced):
        run = list(group)
        first, last = run[0], run[-1]
        size = last.size and last.start + last.size - first.start
        first_time = min((block.first_time for block in run if block.first_time), default=None)
        yield Block(first.start, size, sum(block.line_count for block in run), is_replaced, first_time)


def _plain_answers(lines: list[bytes]) -> _Answers | None:
    """The lines' answers, or None unless each line is an answer in text, with all the fields that are stored."""
    try:
        rows = list(map(orjson.loads, lines))
        ids, arms, repeats, outputs, formats, times, requests, parts = zip(*map(_COLUMNS, rows), strict=True)
        hashes = [*requests, *map(itemgetter("prompt"), parts)]
        "".join((*ids, *arms, *times, *hashes))  # the quickest test that all are strings
        if formats.count(STORE_FORMAT) < len(rows) or set(map(type, repeats)) != {int} or not all(outputs):
            return None
        if _needs_reader(rows) or not all(arms) or not (first_time := min(times)):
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
