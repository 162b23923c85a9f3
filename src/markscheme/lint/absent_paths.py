"""The lint rule for paths that checks read and that nothing has: `output.replly is missing` always passes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, closest_match
from markscheme.engine.check.reads import NamedStep, ReadPath, Segment, find_suite_reads, spell_read_path
from markscheme.engine.functions.registry import GraderError
from markscheme.engine.runtime.context import EvalContext
from markscheme.model.answer import Answer, Row, nest
from markscheme.model.paths import ANY_INDEX
from markscheme.suite.holdout import is_held_out
from markscheme.suite.loaded import LoadedSuite

_CASE_ROOTS = ("input", "expected", "case")
_MAX_NAMES = 200
_MAX_NAMES_SHOWN = 8
_MAX_NAME_LENGTH = 40


def find_absent_paths(suite: LoadedSuite, answers: Iterable[Answer], reveal: bool = False) -> list[Diagnostic]:
    """A warning for each path that no answer, example or case has. It stops reading once all have been seen."""
    fields = find_suite_reads(suite.program.criteria, suite.program.analysis).fields
    unseen = {path for paths in fields.values() for path in paths}
    if not unseen:
        return []
    sibling_names: dict[ReadPath, set[str]] = {}
    for values in read_values(suite, answers):
        may_show = reveal or not is_held_out(suite, values.row, values.case)
        for path in list(unseen):
            if values.at(path):
                unseen.remove(path)
            elif parents := values.at(path[:-1]):
                names = sibling_names.setdefault(path, set())
                if may_show and len(names) < _MAX_NAMES:
                    names.update(name for parent in parents for name in _names_in(parent, path[-1]))
        if not unseen:
            return []
    warnings: dict[ReadPath, Diagnostic] = {}
    for node, paths in fields.items():
        # A path whose parent is absent too gets no warning of its own.
        if paths <= unseen and (with_parent := paths.intersection(sibling_names)):
            path = min(with_parent, key=spell_read_path)
            message = f"no answer, case or trace has `{spell_read_path(path)}`"
            warnings.setdefault(path, Diagnostic.at(node.span, message, _hint(path, sibling_names[path])))
    return sorted(warnings.values(), key=lambda warning: (warning.path, warning.line, warning.column))


def _hint(path: ReadPath, sibling_names: set[str]) -> str:
    last = path[-1]
    meant: Segment | None = None
    if not isinstance(last, NamedStep):
        meant = closest_match(str(last), sibling_names)
    elif step_name := closest_match(last.name, sibling_names):
        meant = NamedStep(step_name)
    if meant:
        return f"did you mean `{spell_read_path((*path[:-1], meant))}`?"
    hint = "if it rightly never occurs, give the check an example that has it"
    if 0 < len(sibling_names) <= _MAX_NAMES_SHOWN:
        return f"there is only {', '.join(name[:_MAX_NAME_LENGTH] for name in sorted(sibling_names))}; {hint}"
    return hint


def _names_in(parent: Any, segment: Segment) -> Iterable[str]:
    """The names that could stand in place of `segment`: those of a trace's steps, or an object's keys."""
    if isinstance(segment, NamedStep):
        return (step["name"] for step in parent if type(step.get("name")) is str)
    if type(parent) is dict:
        return parent
    return ()


class PathValues:
    """Looks up what one answer and its case hold at the paths that checks read. With no row, there is only the case."""

    def __init__(self, row: Row | None, case: Row, tables: Mapping[Segment, Any] = {}) -> None:
        self.row = row
        self.case = case
        self._context = EvalContext({} if row is None else row, case)
        self._tables = tables
        self._cache: dict[ReadPath, list[Any]] = {(root,): [rows] for root, rows in tables.items()}

    def is_table(self, path: ReadPath) -> bool:
        """Whether a path leads into one of the tables."""
        return path[0] in self._tables

    def at(self, path: ReadPath) -> list[Any]:
        """All the values at a path."""
        if path not in self._cache:
            if len(path) == 1:
                self._cache[path] = self._at_root(path[0])
            else:
                self._cache[path] = [value for parent in self.at(path[:-1]) for value in _children(parent, path[-1])]
        return self._cache[path]

    def _at_root(self, root: Segment) -> list[Any]:
        if self.row is None and root not in _CASE_ROOTS:
            return []
        if root == "output":
            reading = self._context.read()
            return [reading.value] if reading.readable else []
        if root == "case":
            return [nest(self._context.whole_case())]
        try:
            return [getattr(self._context, str(root))()]
        except GraderError:
            return []


def read_values(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[PathValues]:
    """The values of each answer, then of each of the suite's own examples, and then of each case."""
    for answer in answers:
        yield PathValues(answer.row, answer.case)
    for check in suite.program.checks:
        if check.statement.in_pack:
            continue
        for example in check.node.examples:
            with suppress(MarkschemeError):  # `grade prove` reports a bad example
                row = suite.program.example_row(example)
                yield PathValues(row, suite.case_for(row))
    for case in (suite.cases or {}).values():
        yield PathValues(None, case)


def _children(parent: Any, segment: Segment) -> Iterable[Any]:
    """The values that one segment of a path leads to."""
    if isinstance(segment, NamedStep):
        return [step for step in parent if step.get("name") == segment.name]
    if segment == ANY_INDEX and type(parent) is list:
        return parent
    if segment == ANY_INDEX and type(parent) is dict:
        return parent.values()
    if type(parent) is dict and segment in parent:
        return [parent[segment]]
    return ()
