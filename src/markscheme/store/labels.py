"""Labels: what people think of answers, kept in the append-only `labels.jsonl`.

A line either gives a label or undoes one. Each label has an `entry` id and a time, and nothing rests on the order of
the lines, so the files of two branches merge as a union.
"""

from __future__ import annotations

import getpass
import io
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, user_error
from markscheme.files.jsonl import jsonl_batches
from markscheme.files.text import read_text
from markscheme.model.answer import Answer, AnswerKey, Row, input_of, nest, raw_of, refusal_of
from markscheme.model.fields import FIELDS, REPLY_FIELDS
from markscheme.model.finding import GRADES
from markscheme.model.report import Graded
from markscheme.store.journal import Journal, exclusive, now
from markscheme.suite.digests import digest
from markscheme.suite.git import try_git

LABELS_FORMAT = 1

CLEAN = "clean"
KEY_IS_WRONG = "key-wrong"
LABEL_WORDS = (CLEAN, *GRADES, KEY_IS_WRONG)

_CONTENT_FIELDS = ["messages", *(name for name in REPLY_FIELDS if not FIELDS[name].is_metadata)]
_RESTORE_HINT = "restore the line from version control, or delete it and label the answer again with `grade review`"


class Label(NamedTuple):
    """One person's opinion of one answer. The fields are those of its line."""

    entry: str
    """A random id, by which a later line can undo this one."""
    id: str
    arm: str
    repeat: int
    content: str
    """The `content_hash` of the answer that the person saw."""
    expected: str
    """The hash of the answer key that the person saw."""
    label: str
    """One of `LABEL_WORDS`."""
    note: str
    by: str
    time: str

    @property
    def key(self) -> AnswerKey:
        """The case id, arm and repeat."""
        return self.id, self.arm, self.repeat


class Labels:
    """The labels that stand: each person's latest for each answer, less those that were undone."""

    def __init__(self, labels: Sequence[Label] = (), errors: Sequence[Diagnostic] = ()) -> None:
        self.errors = list(errors)
        """One for each line that could not be read."""
        self.by_key: dict[AnswerKey, list[Label]] = {}
        """Every label that was not undone, oldest first, whatever content it was given to."""
        for label in sorted(labels, key=lambda label: datetime.fromisoformat(label.time).timestamp()):
            self.by_key.setdefault(label.key, []).append(label)

    def of(self, answer: Answer | Graded) -> list[Label]:
        """The labels of exactly this answer, at most one by each person. A concealed answer has none.

        "The key is wrong" stands only until the key is changed.
        """
        candidates = self.by_key.get(answer.key)
        if not candidates:
            return []
        content = content_hash(answer)
        latest = {label.by: label for label in candidates if label.content == content}
        return [
            label for label in latest.values() if label.label != KEY_IS_WRONG or label.expected == _key_hash(answer)
        ]


def content_hash(answer: Answer | Graded) -> str:
    """A hash of what was asked and what the model gave. The cost, the time and the answer key play no part."""
    reply = {name: answer.row[name] for name in _CONTENT_FIELDS if answer.row.get(name)}
    reply["output"] = raw_of(answer.row.get("output"))
    if refusal := refusal_of(answer.row):
        reply["refusal"] = refusal
    return digest([input_of(answer.case, is_answer=answer.case is answer.row), reply])


def _key_hash(answer: Answer | Graded) -> str:
    return digest(nest(answer.case).get("expected"))


def read_labels(path: str | None) -> Labels:
    """The labels in a file, which need not exist. What cannot be read is listed in their `errors`."""
    if not (path and os.path.lexists(path)) or holds_other_rows(path):
        return Labels()
    labels: dict[str, Label] = {}
    undone, errors = set(), []
    for line, row in _read_lines(path):
        if isinstance(row, Diagnostic):
            errors.append(row)
        elif error := _find_error(row, path, line):
            errors.append(error)
        elif "undo" in row:
            undone.add(row["undo"])
        else:
            labels[row["entry"]] = Label(*(row[name] for name in Label._fields))
    return Labels([label for entry, label in labels.items() if entry not in undone], errors)


def holds_other_rows(path: str) -> bool:
    """Whether a file has the labels' name by chance, and holds the user's own rows, such as cases."""
    rows = (row for _, row in _read_lines(path) if isinstance(row, dict))
    first = next(rows, None)
    return first is not None and not any("format" in row and "by" in row for row in chain([first], rows))


def _read_lines(path: str) -> Iterator[tuple[int, Row | Diagnostic]]:
    try:
        text = read_text(path)
    except MarkschemeError as error:
        yield 0, error.diagnostics[0]
        return
    for batch in jsonl_batches(io.BytesIO(text.encode()), path):
        yield from zip(batch.lines, batch.rows, strict=True)


def _find_error(row: Row, path: str, line: int) -> Diagnostic | None:
    """The error in a line that neither gives a label nor undoes one, if there is one."""
    if type(version := row.get("format")) is int and version > LABELS_FORMAT:
        return Diagnostic(f"this label has format {version}", "upgrade markscheme", path, line)
    names = ("undo",) if "undo" in row else Label._fields
    for name in names:
        if type(row.get(name)) is not (int if name == "repeat" else str):
            return Diagnostic(f"this line has no valid `{name}`", _RESTORE_HINT, path, line)
    if "undo" in row:
        return None
    if row["label"] not in LABEL_WORDS:
        return _unknown_label(row["label"]).diagnostics[0]._replace(path=path, line=line)
    try:
        datetime.fromisoformat(row["time"]).timestamp()
    except (ValueError, OverflowError, OSError):
        return Diagnostic("this line has no valid `time`", _RESTORE_HINT, path, line)
    return None


def _unknown_label(word: str) -> MarkschemeError:
    return user_error(f"{word!r} is not a label", did_you_mean(word, LABEL_WORDS, f"use {', '.join(LABEL_WORDS)}"))


def add_label(path: str, answer: Answer | Graded, word: str, by: str, note: str = "") -> Label:
    """Append a label, and return it once it is on disk. Raises MarkschemeError if it cannot be saved."""
    if word not in LABEL_WORDS:
        raise _unknown_label(word)
    label = Label(uuid.uuid4().hex[:16], *answer.key, content_hash(answer), _key_hash(answer), word, note, by, now())
    _append(path, label._asdict())
    return label


def undo_label(path: str, entry: str, by: str) -> None:
    """Append a line that takes back a label. The same person's earlier label of that answer then stands again."""
    _append(path, {"undo": entry, "by": by, "time": now()})


def _append(path: str, fields: Row) -> None:
    if holds_other_rows(path):
        raise user_error("this file holds rows that are not labels", "rename it, so that labels can go here", path)
    with exclusive(path), closing(Journal(path)) as journal:
        journal.append([{"format": LABELS_FORMAT, **fields}])


def current_person(folder: str) -> str:
    """The name to sign labels with: git's `user.name` in that folder, or else the login name."""
    name = (try_git(folder, "config", "user.name") or b"").decode(errors="replace").strip()
    try:
        return name or getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
