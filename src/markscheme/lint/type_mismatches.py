"""Comparisons that cannot do their job, as their sides are never of a kind: `12 == "12"` is false for ever."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.engine.check.analysis import Analysis, NotLiteral, literal
from markscheme.engine.check.reads import COLLECTED, COMPUTED, Comparison, ReadPaths, find_suite_reads
from markscheme.engine.explain.display import source
from markscheme.engine.runtime.values import ABSENT, KIND_OF_TYPE, NULL, NUMBER, OBJECT, STRING
from markscheme.lint.absent_paths import Values, evidence
from markscheme.model.answer import Answer
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

_MEMBERSHIP = ("in", "not in")
_OUTPUT = frozenset([("output",)])


def mismatched_kinds(suite: LoadedSuite, answers: Iterable[Answer]) -> list[Diagnostic]:
    """A warning for each comparison of what is always a number with what is always a string.

    It stops at the first answer that clears them all, which is usually the first.
    """
    traced, analysis = find_suite_reads(suite.program.criteria, suite.program.analysis), suite.program.analysis
    tables = Values(None, {}, traced.tables)
    watched = {}
    for link in traced.comparisons:
        left = _Side(link.left, link.left_paths, False, analysis, tables)
        right = _Side(link.right, link.right_paths, link.operator in _MEMBERSHIP, analysis, tables)
        if _may_mismatch(left, right):
            watched[link] = left, right
    for row, case in _answers_or_else_examples(suite, answers) if watched else ():
        values = Values(row, case)
        for link, (left, right) in list(watched.items()):
            left.see(values)
            right.see(values)
            if not _may_mismatch(left, right):
                del watched[link]
        if not watched:
            break
    found = (_mismatch(link, left.kinds) for link, (left, right) in watched.items() if left.kinds and right.kinds)
    return list(dict.fromkeys(found))


def words_sought_in_keys(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[Diagnostic]:
    """`"word" not in output` looks like a search of the answer, and passes for ever."""
    origin = suite.program.analysis.origin
    sought = {
        link: word.value
        for link in find_suite_reads(suite.program.criteria, suite.program.analysis).comparisons
        if link.operator in _MEMBERSHIP and link.right_paths == _OUTPUT
        if isinstance(word := origin(link.left), n.Literal) and type(word.value) is str
    }
    saw_object = False
    for row, case in evidence(suite, answers) if sought else ():
        for output in Values(row, case).at(("output",)):
            saw_object = saw_object or type(output) is dict
            if type(output) in (dict, list):
                sought = {link: word for link, word in sought.items() if word not in output}
        if not sought:
            break
    for link in sought if saw_object else ():
        key = source(link.left)
        message = f"this tests only the keys of `{source(link.right)}`, and no answer or trace has the key {key}"
        hint = f"to search the answer, write `{key} {link.operator} text`; if a key is meant, add an example with it"
        yield Diagnostic.at(link.node.span, message, hint)


class _Side:
    """The kinds that one side has had so far. On the right of `in`, those of its items."""

    def __init__(self, node: n.Expr, paths: ReadPaths, by_item: bool, analysis: Analysis, tables: Values) -> None:
        self.by_item = by_item
        self.paths: ReadPaths = frozenset()
        self.kinds = 0
        known = analysis.kinds.get(node, 0) & ~(ABSENT | NULL)
        try:
            self._note([literal(analysis.origin(node))], by_item)
        except NotLiteral:
            if known in (NUMBER, STRING) and not by_item:
                self.kinds = known
            elif not paths or COMPUTED in paths:
                self.kinds = OBJECT
            else:
                self.paths = paths
                self.see(tables)
                self.paths = frozenset(path for path in paths if not tables.is_table(path))

    def see(self, values: Values) -> None:
        for path in self.paths:
            if path[-1] != COLLECTED:
                self._note(values.at(path), self.by_item)
            else:
                self._note([values.at(path[:-1])], self.by_item)

    def _note(self, values: list[Any], by_item: bool) -> None:
        for value in values:
            if by_item and type(value) is list:
                self._note(value, False)
            elif value is not None and value != "":  # an empty cell says nothing about its column
                self.kinds |= OBJECT if by_item else KIND_OF_TYPE.get(type(value), OBJECT) & ~ABSENT


def _may_mismatch(left: _Side, right: _Side) -> bool:
    return {left.kinds, right.kinds} <= {0, NUMBER, STRING} and not left.kinds & right.kinds


def _answers_or_else_examples(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[tuple[Any, Any]]:
    """An example may be written to fit the check, and so hide what real answers meet."""
    answer = None
    for answer in answers:
        yield answer[3:]
    yield from evidence(suite, ()) if answer is None else ()


def _mismatch(link: Comparison, left_kinds: int) -> Diagnostic:
    left, right = source(link.left), source(link.right)
    if link.operator in _MEMBERSHIP:
        kind, items = ("number", "strings") if left_kinds == NUMBER else ("string", "numbers")
        message = f"`{left}` is always a {kind} and `{right}` holds only {items}, so it is never among them"
        mended = f"[number(x) for x in {right}]" if left_kinds == NUMBER else f"number({left})"
    else:
        number, string = (left, right) if left_kinds == NUMBER else (right, left)
        message = f"`{number}` is always a number and `{string}` always a string, so they are never equal"
        mended = f"number({string})"
    return Diagnostic.at(link.node.span, message, f"to compare them as numbers, write `{mended}`")
