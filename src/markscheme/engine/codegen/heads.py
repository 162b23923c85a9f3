"""Compiles what checks, rules and measures share: their `when`, `for` and `let` lines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import assert_never

from markscheme.engine.check.analysis import Analysis
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.expressions import ExpressionWriter
from markscheme.engine.codegen.writer import CONTEXT, EXCEPTION, FRAME
from markscheme.engine.runtime.context import UNSET
from markscheme.engine.runtime.undecided import Undecided
from markscheme.syntax import nodes as n

Skip = Callable[[], None]
"""Writes the jump past this answer, or this item of a loop."""


def uses_lets(analysis: Analysis, node: n.Node) -> bool:
    """Whether a statement defines a `let`, or names one."""
    for part in node.walk():
        if isinstance(part, n.Let) or (isinstance(part, n.Name) and isinstance(analysis.bindings.get(part), n.Let)):
            return True
    return False


class HeadWriter(ABC):
    """Writes the heads of one statement into a main function. A subclass writes what stands inside them."""

    def __init__(self, writer: ExpressionWriter) -> None:
        self.writer = writer
        self.code = writer.code
        self.traced = writer.module.traced
        self.open_loops: list[n.For] = []
        """The loops around the code that is being written."""

    @abstractmethod
    def write_body(self, skip: Skip) -> None:
        """Write what runs for each answer, or each item, that the heads let through."""

    @abstractmethod
    def write_undecided(self) -> None:
        """Write what follows when EXCEPTION has left an item of a loop undecided."""

    def write_start(self, node: n.Node) -> None:
        """Write what comes before the heads."""
        writer, code = self.writer, self.code
        code.recycle_temporaries()
        writer.open_frame()
        # Only loops and `let`s can make a statement slow, so the others have no time limit to start.
        if uses_lets(writer.analysis, node) or any(isinstance(part, n.For) for part in node.walk()):
            code.assign(py.attribute(CONTEXT, "cpu_deadline"), py.NONE)

    def write_heads(self, heads: Sequence[n.Head], skip: Skip) -> None:
        """Write the heads, and the body inside them."""
        for index, head in enumerate(heads):
            match head:
                case n.When():
                    with self.code.if_(py.not_(self.writer.condition(head.condition))):
                        skip()
                case n.Let():
                    self.forget(head)
                case n.For():
                    self._write_loop(head, heads[index + 1 :])
                    return
                case n.Because():
                    pass
                case _:
                    assert_never(head)
        self.write_body(skip)

    def forget(self, let: n.Let) -> None:
        """Forget the value that a `let` had for the loop's previous item."""
        self.code.assign(self.writer.module.memo_place(let), self.writer.ref(UNSET))

    def _write_loop(self, head: n.For, inner_heads: Sequence[n.Head]) -> None:
        writer, code = self.writer, self.code
        self.open_loops.append(head)
        with writer.loop(head):
            with code.try_():
                writer.skip_unless(head.conditions)
                self.write_heads(inner_heads, code.continue_)
            with code.except_(writer.ref(Undecided), EXCEPTION):
                self.write_undecided()
        self.open_loops.pop()
        if self.traced:
            code.evaluate(py.method(FRAME, "pop", writer.ref(head), py.NONE))
