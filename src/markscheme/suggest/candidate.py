"""A candidate check: what it is, how it is printed, and how it is tried on answers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from markscheme.diagnostics import MarkschemeError, Source
from markscheme.engine.criteria import Criteria, DatedStatement
from markscheme.engine.program import Program
from markscheme.files.references import References
from markscheme.model.answer import Row
from markscheme.model.finding import GRADES
from markscheme.suggest.samples import Sample, is_container, write_json
from markscheme.syntax import nodes as n
from markscheme.syntax.formatter import format_source
from markscheme.syntax.parser import parse

TYPE_NAMES = {str: "string", int: "number", float: "number", bool: "boolean", list: "list", dict: "object"}
"""The word that follows `is` in a check, for each Python type of a JSON value but null."""

FILE_NAME = "suggested.checks"
"""The name under which candidates are parsed. No such file is written."""

_MAX_LINE_LENGTH = 100


class Candidate(NamedTuple):
    """A check that might be suggested. It is only a guess until it has been tried."""

    name: str
    heads: tuple[str, ...]
    """Its `when` and `for` lines."""
    conditions: tuple[str, ...]
    """What follows each `require`."""
    grade: str = "missed"
    because: str = ""
    catches: Row | None = None
    allows: Row | None = None

    def format(self, wrap_examples: bool = False) -> str:
        """The check as source text. With `wrap_examples`, a long example takes several lines."""
        format_example = format_wrapped if wrap_examples else format_literal
        lines = [f"check {format_literal(self.name)} {self.grade}"]
        if self.because:
            lines.append(f"because {format_literal(self.because)}")
        lines += self.heads
        lines += [f"require {condition}" for condition in self.conditions]
        if self.catches is not None:
            lines.append(f"catches {format_example(self.catches)}")
        if self.allows is not None:
            lines.append(f"allows {format_example(self.allows)}")
        return "\n  ".join(lines) + "\n"


def format_checks(candidates: Iterable[Candidate], wrap_examples: bool = False) -> str:
    """The candidates as `grade fmt` would lay them out. They must compile."""
    text = "\n".join(candidate.format(wrap_examples) for candidate in candidates)
    return format_source(Source(FILE_NAME, text))


def format_literal(value: Any) -> str:
    """A JSON value as a literal of the check language, on one line."""
    if type(value) is dict:
        return "{" + ", ".join(f"{_format_key(key)}: {format_literal(item)}" for key, item in value.items()) + "}"
    if type(value) is list:
        return "[" + ", ".join(map(format_literal, value)) + "]"
    text = write_json(value)
    if text.isprintable():
        return text
    return write_json(value, ensure_ascii=True)


def format_wrapped(value: Any, margin: str = "  ") -> str:
    """A JSON value as a literal, with a line for each item where one line would be too long."""
    line = format_literal(value)
    if len(margin + line) <= _MAX_LINE_LENGTH or not is_container(value):
        return line
    inner = margin + "  "
    if type(value) is list:
        items = [format_wrapped(item, inner) for item in value]
    else:
        items = [f"{_format_key(key)}: {format_wrapped(item, inner)}" for key, item in value.items()]
    opening, closing = line[0], line[-1]
    return f"{opening}\n" + ",\n".join(inner + item for item in items) + f"\n{margin}{closing}"


def _format_key(key: str) -> str:
    if key.isascii() and key.isidentifier():
        return key
    return format_literal(key)


def compile_candidates(
    candidates: Iterable[Candidate], beside: Program | None = None, path: str = FILE_NAME
) -> Program | None:
    """A program that runs only the candidates: see `compile_checks`."""
    return compile_checks("\n".join(candidate.format() for candidate in candidates), beside, path)


def compile_checks(text: str, beside: Program | None, path: str) -> Program | None:
    """A program that runs only the checks in `text`, or None if they do not load.

    With `beside`, they load as if `path` were that program's newest file, so they see its `let`s and functions.
    """
    record, references, functions = [], References([]), {}
    if beside:
        record, references, functions = beside.criteria.record, beside.references, dict(beside.functions)
    lets = [dated for dated in record if isinstance(dated.node, n.Let)]
    try:
        statements = parse(Source(path, text)).statements
        added = [DatedStatement(node, None, False, index) for index, node in enumerate(statements, len(record))]
        return Program(Criteria(lets + added), references, functions)
    except MarkschemeError:
        return None


def examples_hold(program: Program) -> bool:
    """Whether each compiled candidate finds its `catches` example and passes its `allows`."""
    try:
        examples = list(program.examples())
    except MarkschemeError:
        return False
    for example in examples:
        outcome = program.judge(example.row, example.row).outcomes[example.check]
        holds = outcome in GRADES if example.catches else outcome == "pass"
        if not holds:
            return False
    return True


class Trial(NamedTuple):
    """How compiled candidates did on answers that they should pass."""

    passed: int
    failed: list[Sample]
    flagged: list[Sample]
    """Answers that were known to be wrong and got a finding. They do not count as failed."""


def try_on(program: Program, good: Iterable[Sample], max_failed: int | None = None) -> Trial:
    """Grade answers that should pass.

    With `max_failed`, it gives up at the first error or after more failures than that, and counts none as passed.
    """
    passed = 0
    failed: list[Sample] = []
    flagged: list[Sample] = []
    for sample in good:
        results = sample.grade(program)
        if not results.not_passed:
            passed += 1
        elif sample.known_wrong and not results.erred:
            flagged.append(sample)
        else:
            failed.append(sample)
            if max_failed is not None and (results.erred or len(failed) > max_failed):
                return Trial(0, failed, flagged)
    return Trial(passed, failed, flagged)


def ids_of(samples: Iterable[Sample]) -> tuple[str, ...]:
    """The ids of some answers, in order and each once."""
    return tuple(dict.fromkeys(sample.id for sample in samples))
