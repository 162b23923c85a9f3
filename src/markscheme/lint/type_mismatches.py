"""Lint rules for comparisons whose result never varies, because of the types of their sides: `12 == "12"`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from markscheme.diagnostics import Diagnostic
from markscheme.engine.check.analysis import Analysis, NotLiteral, literal
from markscheme.engine.check.reads import COLLECTED, COMPUTED, Comparison, ReadPaths, find_suite_reads
from markscheme.engine.explain.display import source
from markscheme.engine.values import ABSENT, NULL, NUMBER, OBJECT, STRING, TYPE_BITS
from markscheme.lint.absent_paths import PathValues, read_values
from markscheme.model.answer import Answer
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n

_MEMBERSHIP = ("in", "not in")
_OUTPUT = ("output",)


def find_type_mismatches(suite: LoadedSuite, answers: Iterable[Answer]) -> list[Diagnostic]:
    """A warning for each comparison of what is always a number with what is always a string.

    It stops at the first answer that clears them all, which is usually the first.
    """
    analysis = suite.program.analysis
    reads = find_suite_reads(suite.program.criteria, analysis)
    tables = PathValues(None, {}, reads.tables)
    suspects = {}
    for comparison in reads.comparisons:
        left = _Side(comparison.left, comparison.left_paths, False, analysis, tables)
        right = _Side(comparison.right, comparison.right_paths, comparison.operator in _MEMBERSHIP, analysis, tables)
        if _may_mismatch(left, right):
            suspects[comparison] = left, right
    if not suspects:
        return []
    for values in _read_answers_or_else_examples(suite, answers):
        for comparison, (left, right) in list(suspects.items()):
            left.observe(values)
            right.observe(values)
            if not _may_mismatch(left, right):
                del suspects[comparison]
        if not suspects:
            return []
    warnings = (
        _describe_mismatch(comparison, left_is_number=left.types == NUMBER)
        for comparison, (left, right) in suspects.items()
        if left.types and right.types
    )
    return list(dict.fromkeys(warnings))


def find_words_sought_in_keys(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[Diagnostic]:
    """A warning for each test like `"word" not in output`, which seems to search the answer but sees only keys."""
    analysis = suite.program.analysis
    suspects = {}
    for comparison in find_suite_reads(suite.program.criteria, analysis).comparisons:
        if comparison.operator in _MEMBERSHIP and comparison.right_paths == {_OUTPUT}:
            left = analysis.origin(comparison.left)
            if isinstance(left, n.Literal) and type(left.value) is str:
                suspects[comparison] = left.value
    if not suspects:
        return
    saw_object = False
    for values in read_values(suite, answers):
        for output in values.at(_OUTPUT):
            if type(output) is dict:
                saw_object = True
            if type(output) in (dict, list):
                suspects = {comparison: word for comparison, word in suspects.items() if word not in output}
        if not suspects:
            return
    if not saw_object:
        return
    for comparison in suspects:
        key = source(comparison.left)
        message = f"this tests only the keys of `{source(comparison.right)}`, and no answer or trace has the key {key}"
        search = f"{key} {comparison.operator} text"
        hint = f"to search the answer, write `{search}`; if a key is meant, add an example with it"
        yield Diagnostic.at(comparison.node.span, message, hint)


class _Side:
    """The JSON types that one side of a comparison has had so far, or with `by_item`, that its items have had.

    `types` is a bit mask. OBJECT also stands for a type that cannot be known, which rules out a warning.
    """

    def __init__(self, node: n.Expr, paths: ReadPaths, by_item: bool, analysis: Analysis, tables: PathValues) -> None:
        self.by_item = by_item
        self.paths: ReadPaths = frozenset()
        self.types = 0
        static_types = analysis.types.get(node, 0) & ~(ABSENT | NULL)
        try:
            self._add([literal(analysis.origin(node))], by_item)
        except NotLiteral:
            if static_types in (NUMBER, STRING) and not by_item:
                self.types = static_types
            elif not paths or COMPUTED in paths:
                self.types = OBJECT
            else:
                # A table is the same for every answer, so it is looked at only once.
                self.paths = paths
                self.observe(tables)
                self.paths = frozenset(path for path in paths if not tables.is_table(path))

    def observe(self, values: PathValues) -> None:
        """Add the types that this side has in one answer."""
        for path in self.paths:
            if path[-1] == COLLECTED:
                self._add([values.at(path[:-1])], self.by_item)
            else:
                self._add(values.at(path), self.by_item)

    def _add(self, values: list[Any], by_item: bool) -> None:
        for value in values:
            if value is None or value == "":  # an empty cell says nothing about its column
                continue
            if not by_item:
                self.types |= TYPE_BITS.get(type(value), OBJECT) & ~ABSENT
            elif type(value) is list:
                self._add(value, by_item=False)
            else:
                self.types |= OBJECT


def _may_mismatch(left: _Side, right: _Side) -> bool:
    return {left.types, right.types} <= {0, NUMBER, STRING} and not left.types & right.types


def _read_answers_or_else_examples(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[PathValues]:
    """The values of the answers, or with none, of the examples and cases, which may be written to fit the check."""
    has_answers = False
    for answer in answers:
        has_answers = True
        yield PathValues(answer.row, answer.case)
    if not has_answers:
        yield from read_values(suite, ())


def _describe_mismatch(comparison: Comparison, left_is_number: bool) -> Diagnostic:
    left, right = source(comparison.left), source(comparison.right)
    if comparison.operator not in _MEMBERSHIP:
        number, string = (left, right) if left_is_number else (right, left)
        message = f"`{number}` is always a number and `{string}` always a string, so they are never equal"
        fix = f"number({string})"
    elif left_is_number:
        message = f"`{left}` is always a number and `{right}` holds only strings, so it is never among them"
        fix = f"[number(x) for x in {right}]"
    else:
        message = f"`{left}` is always a string and `{right}` holds only numbers, so it is never among them"
        fix = f"number({left})"
    return Diagnostic.at(comparison.node.span, message, f"to compare them as numbers, write `{fix}`")
