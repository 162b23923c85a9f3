"""The dated history of the criteria: what was added, replaced, retired, locked and amended, and why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.diagnostics import display_path, plural
from markscheme.engine.check.criteria import DatedStatement, worst
from markscheme.engine.explain.display import source
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.lock import Lock, LockEntry, list_some
from markscheme.syntax import nodes as n


class Event(NamedTuple):
    date: str | None
    action: str
    """added, replaced, retired, locked or amended"""
    what: str
    why: str
    file: str
    line: int


def history(suite: LoadedSuite, lock: Lock | None) -> list[Event]:
    """Oldest first. A pack stands as its `use`."""
    events = [_statement_event(placed) for placed in suite.program.criteria.record if not placed.in_pack]
    events += _lock_events(lock) if lock else ()
    as_of = suite.spec.as_of
    return sorted((e for e in events if not as_of or (e.date or "") <= as_of), key=lambda event: event.date or "")


def _statement_event(placed: DatedStatement) -> Event:
    action, what, why = "added", source(placed.node), ""
    match node := placed.node:
        case n.Check() | n.Rule():
            grade = node.grade if isinstance(node, n.Check) else worst(arm.grade for arm in node.branches)
            what = f'{type(node).__name__.lower()} "{node.name}" {grade or ""}'.rstrip()
            why = " ".join(head.reason for head in node.heads if isinstance(head, n.Because))
        case n.Let():
            what = f"let {node.name}"
        case n.Retire():
            action, what, why = "retired", f'"{node.name}"', node.reason
        case n.Exempt():
            what, why = f"exempt {node.path}", node.reason
        case n.Meaning():
            what = f'grade {node.grade} "{node.meaning}"'
    action = "replaced" if getattr(node, "replaces", False) else action
    return Event(placed.date, action, what, why, display_path(node.span.source.path), node.span.line)


def _lock_events(lock: Lock) -> Iterator[Event]:
    before = Lock(lock.path)
    for line, entry in enumerate(lock.entries, 1):
        action = "amended" if entry.reason else "locked"
        yield Event(entry.time[:10], action, describe(entry, before), entry.reason, display_path(lock.path), line)
        before.add(entry)


def describe(entry: LockEntry, before: Lock) -> str:
    """What an entry adds to the lock as it was."""
    late = [name for name in entry.files if entry.reason and before.entries]
    new_cases = sum(id not in before.cases for id in entry.cases)
    new_data = sum(name not in before.data for name in entry.data)
    counts = (len(entry.files) - len(late), "check file"), (new_data, "reference"), (new_cases, "case")
    named: dict[str, Sequence[str]] = {
        "changed the key of": [id for id in entry.cases if id in before.cases],
        "removed from the key": entry.removed,
        "changed": [name for name in entry.data if name in before.data],
        "let in": late,
    }
    parts = [f"{what} {list_some(names)}" for what, names in named.items() if names]
    return " · ".join(parts + [plural(count, noun) for count, noun in counts if count])
