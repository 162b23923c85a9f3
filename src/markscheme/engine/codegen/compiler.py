"""Criteria to one Python function. The traced build is the same code, which also records each value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from markscheme.engine.check.analysis import ANSWER
from markscheme.engine.check.criteria import Criterion
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.expressions import CACHED_ROOTS, MEMO, ExpressionWriter
from markscheme.engine.codegen.module import ERROR, FRAME, SUBJECT, Module
from markscheme.engine.runtime.context import GRACE_SECONDS
from markscheme.engine.runtime.events import Event, add_doubt, restore, snapshot
from markscheme.engine.runtime.truncated import Undecided
from markscheme.syntax import nodes as n

APPLIED = py.name("applied")


def compile_checks(module: Module, checks: Sequence[Criterion]) -> Callable[..., None]:
    """Give `grade(subject, applied)`, which notes events on the subject and sets `applied[number]` for each check."""
    writer = ExpressionWriter(module, "grade", [APPLIED])
    uses_lets = any(_uses_lets(writer, check.node) for check in checks)
    if module.traced or uses_lets:
        writer.code.assign(MEMO, py.dict_of([], []))
    named = {module.analysis.root(part) for check in checks for part in check.node.walk() if isinstance(part, n.Name)}
    if module.traced or uses_lets:
        named.discard("output")  # a `let` may have read it already, and a message must be able to forget that it did
    for root in CACHED_ROOTS:
        if root in named:
            writer.roots[root] = py.name(f"the_{root}")
            writer.code.assign(writer.roots[root], writer.root_at_hand(root))
    for check in checks:
        _CheckWriter(writer, check).write()
    writer.code.give(py.constant(None))
    return _finish(module)


def compile_expression(module: Module, node: n.Expr, wanted: int, gate: n.ShipWhen | None = None) -> Callable[..., Any]:
    """Give `grade(subject, *counts)` for an expression that reads no answer."""
    counts = module.analysis.parameters[gate] if gate else []
    writer = ExpressionWriter(module, "grade", list(map(module.variable, counts)))
    writer.code.assign(MEMO, py.dict_of([], []))
    writer.code.give(writer.checked(node, wanted))
    return _finish(module)


def _finish(module: Module) -> Callable[..., Any]:
    while module.wanted_lets:
        let, from_answer, name = module.wanted_lets.pop()
        variables = [*module.analysis.head_variables.get(let, ()), *module.analysis.parameters[let]]
        writer = ExpressionWriter(module, name.id, list(map(module.variable, variables)), ANSWER | from_answer)
        writer.open_frame()
        if module.traced:
            writer.code.assign(py.item(py.attribute(SUBJECT, "frames"), module.ref(let)), FRAME)
        writer.watch_the_clock()
        writer.code.give(writer.value(let.value))
    function: Callable[..., Any] = module.load()["grade"]
    return function


def _uses_lets(writer: ExpressionWriter, node: n.Node) -> bool:
    bindings = writer.analysis.bindings
    return any(isinstance(bindings.get(part) if isinstance(part, n.Name) else part, n.Let) for part in node.walk())


class _CheckWriter:
    def __init__(self, writer: ExpressionWriter, check: Criterion) -> None:
        self.writer = writer
        self.code = writer.code
        self.check = check

    def write(self) -> None:
        writer, code, node = self.writer, self.code, self.check.node
        code.recycle_temporaries()
        writer.open_frame()
        if _uses_lets(writer, node) or any(isinstance(part, n.For) for part in node.walk()):
            code.assign(py.attribute(SUBJECT, "deadline"), py.total(writer.run(monotonic), py.constant(GRACE_SECONDS)))
            code.assign(py.attribute(SUBJECT, "cpu_deadline"), py.constant(None))
        with code.forever():
            with code.attempt():
                self._heads(node.heads, code.leave_loop)
            with code.catching(writer.ref(Exception), ERROR):
                self._note(cause=ERROR)
            code.leave_loop()

    def _heads(self, heads: Sequence[n.Head], skip: Callable[[], None]) -> None:
        writer, code = self.writer, self.code
        for at, head in enumerate(heads):
            if isinstance(head, n.When):
                with code.when(py.negation(writer.condition(head.condition))):
                    skip()
            elif isinstance(head, n.Let):
                code.do(py.method(MEMO, "pop", writer.ref(head), py.constant(None)))
            elif isinstance(head, n.For):
                with writer.loop(head):
                    with code.attempt():
                        writer.skip_unless(head.conditions)
                        self._heads(heads[at + 1 :], code.next_item)
                    with code.catching(writer.ref(Undecided), ERROR):
                        self._note(cause=ERROR)
                if writer.module.traced:
                    code.do(py.method(FRAME, "pop", writer.ref(head), py.constant(None)))
                return
        if not self.check.always_applies:
            code.assign(py.item(APPLIED, py.constant(self.check.number)), py.constant(True))
        if isinstance(self.check.node, n.Check):
            self._requires(self.check.node.requires, skip)
        else:
            self._arms(self.check.node.branches)

    def _requires(self, requires: Sequence[n.Require], skip: Callable[[], None]) -> None:
        for require in requires:
            with self.code.when(py.negation(self.writer.condition(require.condition))):
                if self.writer.module.traced:
                    self._note(self.writer.ref(require), said=self._message(require.message))
                else:
                    self.code.do(py.method(SUBJECT, "note", self.writer.ref(Event(self.check, require, None, ()))))
                skip()

    def _arms(self, arms: Sequence[n.Branch]) -> None:
        writer, code, nothing = self.writer, self.code, py.constant(None)
        chosen, said, doubts = code.keep(nothing), code.keep(nothing), code.keep(writer.ref(()))
        for arm in arms:
            with code.when(py.compare(chosen, "is", nothing)):
                with code.attempt(), code.when(writer.condition(arm.condition) if arm.condition else py.constant(True)):
                    code.assign(chosen, writer.ref(arm))
                    code.assign(said, self._message(arm.message))
                with code.catching(writer.ref(Undecided), ERROR):
                    code.assign(doubts, writer.run(add_doubt, doubts, writer.ref(arm), ERROR))
        failing = py.compare(chosen, "in", writer.ref(frozenset(arm for arm in arms if arm.grade)))
        with code.when(py.either(doubts, chosen if writer.module.traced else failing)):
            self._note(chosen, doubts=doubts, said=said)

    def _message(self, message: n.Message | None) -> py.Code:
        """A message's parts, each a value or the error that it met. Filling them in leaves no mark on the subject."""
        writer, code = self.writer, self.code
        if message is None or not writer.module.traced:
            return py.constant(None)
        parts = code.keep(py.list_of([]))
        saved = code.keep(writer.run(snapshot, SUBJECT))
        for part in message.parts:
            with code.attempt():
                code.do(py.method(parts, "append", py.constant(part) if isinstance(part, str) else writer.value(part)))
            with code.catching(writer.ref(Exception), ERROR):
                code.do(py.method(parts, "append", ERROR))
        code.do(writer.run(restore, SUBJECT, saved))
        return parts

    def _note(self, step: py.Code | None = None, **given: py.Code) -> None:
        writer, nothing = self.writer, py.constant(None)
        fields = step or nothing, given.get("cause", nothing), given.get("doubts", writer.ref(()))
        event = writer.run(Event, writer.ref(self.check), *fields)
        if writer.module.traced:
            from markscheme.engine.explain.conditions import explained

            event = writer.run(
                explained, event, given.get("said", nothing), SUBJECT, FRAME, writer.ref(writer.analysis)
            )
        self.code.do(py.method(SUBJECT, "note", event))
