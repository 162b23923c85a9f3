"""The dated history of the criteria: what was added, replaced, retired, locked and amended, and why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from markscheme.diagnostics import display_path, plural
from markscheme.engine.criteria import DatedStatement, because_of, worst_grade
from markscheme.engine.explain.display import source
from markscheme.suite.loaded import LoadedSuite
from markscheme.suite.lock import Lock, LockEntry, format_some
from markscheme.syntax import nodes as n


class LogItem(NamedTuple):
    """One line of `grade log`. The fields are those of its JSON."""

    date: str | None
    action: str
    """added, replaced, retired, locked or amended"""
    what: str
    why: str
    file: str
    line: int


def build_log(suite: LoadedSuite, lock: Lock | None) -> list[LogItem]:
    """Return the suite's history, oldest first. A pack appears only as its `use`."""
    items = [_statement_item(statement) for statement in suite.program.criteria.record if not statement.in_pack]
    if lock:
        items += _lock_items(lock)
    if as_of := suite.spec.as_of:
        items = [item for item in items if (item.date or "") <= as_of]
    return sorted(items, key=lambda item: item.date or "")


def _statement_item(statement: DatedStatement) -> LogItem:
    action, what, why = "added", source(statement.node), ""
    match node := statement.node:
        case n.Check():
            what, why = f'check "{node.name}" {node.grade}', because_of(node)
        case n.Rule():
            grade = worst_grade(branch.grade for branch in node.branches)
            what, why = f'rule "{node.name}" {grade or ""}'.rstrip(), because_of(node)
        case n.Measure():
            what, why = f'measure "{node.name}"', because_of(node)
        case n.Let():
            what = f"let {node.name}"
        case n.Retire():
            action, what, why = "retired", f'"{node.name}"', node.reason
        case n.RetireGate():
            action, what, why = "retired", f"ship when {source(node.condition)}", node.reason
        case n.Exempt():
            what, why = f"exempt {node.path}", node.reason
        case n.Meaning():
            what = f'grade {node.grade} "{node.meaning}"'
        case n.Use() | n.ShipWhen() | n.On():
            pass  # shown as they are written
        case _:
            assert_never(node)
    if isinstance(node, n.Check | n.Rule | n.Measure | n.Let) and node.replaces:
        action = "replaced"
    return LogItem(statement.date, action, what, why, display_path(node.span.source.path), node.span.line)


def _lock_items(lock: Lock) -> Iterator[LogItem]:
    before = Lock(lock.path)
    for line, entry in enumerate(lock.entries, 1):
        action = "amended" if entry.reason else "locked"
        yield LogItem(
            entry.time[:10], action, describe_lock_entry(entry, before), entry.reason, display_path(lock.path), line
        )
        before.add(entry)


def describe_lock_entry(entry: LockEntry, before: Lock) -> str:
    """Return, in words, what an entry adds to the lock as it was `before`."""
    late = []
    if entry.reason and before.entries:
        late = list(entry.files)
    new_cases = sum(id not in before.cases for id in entry.cases)
    new_data = sum(name not in before.data for name in entry.data)
    counts = (len(entry.files) - len(late), "check file"), (new_data, "reference"), (new_cases, "case")
    # Without an amendment, only a corrected pack can differ from what was locked.
    changed = "changed" if entry.reason else "the corrected"
    named: dict[str, Sequence[str]] = {
        "changed the key of": [id for id in entry.cases if id in before.cases],
        "removed from the key": entry.removed,
        changed: [name for name in entry.data if name in before.data],
        "let in": late,
    }
    parts = [f"{what} {format_some(names)}" for what, names in named.items() if names]
    return " · ".join(parts + [plural(count, noun) for count, noun in counts if count])
