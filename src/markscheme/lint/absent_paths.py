"""Paths that the checks read and that no answer, case or trace has: `output.replly is missing` passes for ever."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, nearest
from markscheme.engine.check.reads import NamedStep, ReadPath, Segment, find_suite_reads, spell_read_path
from markscheme.engine.functions.registry import GraderFault
from markscheme.engine.runtime.context import EvalContext
from markscheme.model.answer import Answer, Row, nest
from markscheme.model.paths import ANY_INDEX
from markscheme.suite.holdout import is_held_out
from markscheme.suite.loaded import LoadedSuite

_OF_THE_CASE = ("input", "expected", "case")
_MAX_NAMES = 200


def absent_paths(suite: LoadedSuite, answers: Iterable[Answer], reveal: bool = False) -> list[Diagnostic]:
    """A warning for each such path. Reads only as many answers as it takes to find them all."""
    fields = find_suite_reads(suite.program.criteria, suite.program.analysis).fields
    unseen = {path for paths in fields.values() for path in paths}
    beside: dict[ReadPath, set[str]] = {}
    for row, case in evidence(suite, answers) if unseen else ():
        values, hidden = Values(row, case), not reveal and is_held_out(suite, row, case)
        for path in list(unseen):
            if values.at(path):
                unseen.remove(path)
            elif owners := values.at(path[:-1]):
                names = beside.setdefault(path, set())
                if not hidden and len(names) < _MAX_NAMES:
                    names.update(name for owner in owners for name in _names_in(owner, path[-1]))
        if not unseen:
            return []
    warnings: dict[ReadPath, Diagnostic] = {}
    for node, paths in fields.items():
        # Below a path that is absent itself, there is nothing to look in and nothing more to say.
        if paths <= unseen and (sought := paths.intersection(beside)):
            path = min(sought, key=spell_read_path)
            message = f"no answer, case or trace has `{spell_read_path(path)}`"
            warnings.setdefault(path, Diagnostic.at(node.span, message, _hint(path, beside[path])))
    return sorted(warnings.values(), key=lambda warning: (warning.path, warning.line, warning.column))


def evidence(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[tuple[Row | None, Row]]:
    yield from (answer[3:] for answer in answers)
    for check in suite.program.checks:
        for example in () if check.placed.in_pack else check.node.examples:
            with suppress(MarkschemeError):  # `grade prove` reports a bad trace
                row = suite.program.example_row(example)
                yield row, suite.case_for(row)
    yield from ((None, case) for case in (suite.cases or {}).values())


def _hint(path: ReadPath, names: set[str]) -> str:
    last = path[-1]
    if close := nearest(last.name if isinstance(last, NamedStep) else str(last), names):
        segment = NamedStep(close) if isinstance(last, NamedStep) else close
        return f"did you mean `{spell_read_path((*path[:-1], segment))}`?"
    there = f"there is only {', '.join(name[:40] for name in sorted(names)[:8])}; " if 0 < len(names) <= 8 else ""
    return f"{there}if it rightly never occurs, give the check an example that has it"


def _names_in(owner: Any, step: Segment) -> Iterable[str]:
    if isinstance(step, NamedStep):
        return (item["name"] for item in owner if type(item.get("name")) is str)
    return owner if type(owner) is dict else ()


class Values:
    """What one answer and its case hold at a path. With no row, there is only the case."""

    def __init__(self, row: Row | None, case: Row, tables: Mapping[Segment, Any] = {}) -> None:
        self.subject = EvalContext({} if row is None else row, case)
        self.has_answer = row is not None
        self._known: dict[ReadPath, list[Any]] = {(root,): [rows] for root, rows in tables.items()}
        self._tables = tables

    def is_table(self, path: ReadPath) -> bool:
        return path[0] in self._tables

    def at(self, path: ReadPath) -> list[Any]:
        if path not in self._known:
            if path[1:]:
                self._known[path] = [value for owner in self.at(path[:-1]) for value in _below(owner, path[-1])]
            else:
                self._known[path] = self._root(path[0]) if self.has_answer or path[0] in _OF_THE_CASE else []
        return self._known[path]

    def _root(self, name: Segment) -> list[Any]:
        subject = self.subject
        if name == "output":
            return [subject.read().value] if subject.read().readable else []
        if name == "case":
            return [nest(subject.whole_case())]
        try:
            return [getattr(subject, str(name))()]
        except GraderFault:
            return []


def _below(owner: Any, step: Segment) -> Iterable[Any]:
    if isinstance(step, NamedStep):
        return [item for item in owner if item.get("name") == step.name]
    if step == ANY_INDEX:
        return owner if type(owner) is list else owner.values() if type(owner) is dict else ()
    return [owner[step]] if type(owner) is dict and step in owner else ()
