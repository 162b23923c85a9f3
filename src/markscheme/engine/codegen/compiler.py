"""Compiles criteria to one Python function. The traced build is the same code, which also records each value."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any, assert_never

from markscheme.engine.check.analysis import ON_ANSWER
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.expressions import CACHED_ROOTS, ExpressionWriter
from markscheme.engine.codegen.heads import HeadWriter, Skip, uses_lets
from markscheme.engine.codegen.optimised_writer import ConstantsWriter, OptimisedWriter
from markscheme.engine.codegen.writer import CONTEXT, EXCEPTION, FRAME, MEMO, ModuleBuilder
from markscheme.engine.criteria import Criterion
from markscheme.engine.runtime.events import CheckEvent, add_undecided
from markscheme.engine.runtime.undecided import Undecided
from markscheme.syntax import nodes as n

APPLIED = py.name("applied")


def compile_checks(module: ModuleBuilder, checks: Sequence[Criterion]) -> Callable[..., int]:
    """Return `grade(context)`, which adds events to the context, and returns a bit for each check that applied."""
    writer = open_main_function(module, [check.node for check in checks], [])
    writer.code.assign(APPLIED, py.constant(sum(1 << check.number for check in checks if check.always_applies)))
    for check in checks:
        _CheckWriter(writer, check).write()
    writer.code.return_(APPLIED)
    return finish_module(module)


def open_main_function(
    module: ModuleBuilder, statements: Sequence[n.Node], parameters: list[ast.Name]
) -> ExpressionWriter:
    """Start the function that will run these statements on one answer."""
    writer = _writer_class(module)(module, "grade", parameters)
    has_lets = any(uses_lets(module.analysis, node) for node in statements)
    if module.traced or has_lets:
        writer.code.assign(MEMO, py.method(module.ref(module.empty_memo), "copy"))
    roots_used = {module.analysis.root(part) for node in statements for part in node.walk() if isinstance(part, n.Name)}
    if module.traced or has_lets:
        # A `let` may have read it already, and a message must be able to forget that it did.
        roots_used.discard("output")
    for root in CACHED_ROOTS:
        if root in roots_used:
            writer.roots[root] = py.name(f"the_{root}")
            writer.code.assign(writer.roots[root], writer.cached_root(root))
    return writer


def compile_expression(
    module: ModuleBuilder, node: n.Expr, wanted: int, gate: n.ShipWhen | None = None
) -> Callable[..., Any]:
    """Return `grade(context, *counts)`, which evaluates an expression that reads no answer."""
    counts = []
    if gate:
        counts = module.analysis.parameters[gate]
    writer = _writer_class(module)(module, "grade", list(map(module.variable, counts)))
    writer.code.assign(MEMO, py.method(module.ref(module.empty_memo), "copy"))
    writer.code.return_(writer.typed_value(node, wanted))
    return finish_module(module)


def finish_module(module: ModuleBuilder) -> Callable[..., Any]:
    """Write the function of each `let` that is used, load the module, and return its main function."""
    while module.pending_lets:
        let, answer_bits, name = module.pending_lets.pop()
        variables = [*module.analysis.head_variables.get(let, ()), *module.analysis.parameters[let]]
        writer = _writer_class(module)(module, name.id, list(map(module.variable, variables)), ON_ANSWER | answer_bits)
        writer.open_frame()
        if module.traced:
            writer.code.assign(py.item(py.attribute(CONTEXT, "frames"), module.ref(let)), FRAME)
        if module.traced or not (module.plan and let in module.plan.quick):
            writer.check_time_limit()
        writer.code.return_(writer.value(let.value))
    function: Callable[..., Any] = module.load()["grade"]
    return function


def _writer_class(module: ModuleBuilder) -> type[ExpressionWriter]:
    if module.plan is None:
        return ExpressionWriter
    if module.traced:
        return ConstantsWriter
    return OptimisedWriter


class _CheckWriter(HeadWriter):
    """Writes the code of one check or rule into the main function."""

    def __init__(self, writer: ExpressionWriter, check: Criterion) -> None:
        super().__init__(writer)
        self.check = check

    def write(self) -> None:
        """Write the check. Whatever it raises becomes an event, and the next check still runs."""
        code = self.code
        self.write_start(self.check.node)
        with code.while_true():
            with code.try_():
                self.write_heads(self.check.node.heads, code.break_)
            with code.except_(self.writer.ref(Exception), EXCEPTION):
                self._write_event(cause=EXCEPTION)
            code.break_()

    def write_body(self, skip: Skip) -> None:
        if not self.check.always_applies:
            self.code.assign(APPLIED, py.union(APPLIED, py.constant(1 << self.check.number)))
        match node := self.check.node:
            case n.Check():
                self._write_requires(node.requires, skip)
            case n.Rule():
                self._write_branches(node.branches, skip)
            case _:
                assert_never(node)

    def write_undecided(self) -> None:
        self._write_event(cause=EXCEPTION)

    def _write_requires(self, requires: Sequence[n.Require], skip: Skip) -> None:
        writer, code = self.writer, self.code
        for require in requires:
            with code.if_(py.not_(writer.condition(require.condition))):
                if self.traced:
                    self._write_event(writer.ref(require), message=self._write_message(require.message))
                else:
                    event = CheckEvent(self.check, require, None, ())  # the same for every answer, so made once
                    code.evaluate(py.method(CONTEXT, "add_event", writer.ref(event)))
                skip()

    def _write_branches(self, branches: Sequence[n.Branch], skip: Skip) -> None:
        writer, code = self.writer, self.code
        chosen = code.store(py.NONE)
        message = code.store(py.NONE)
        undecided = code.store(writer.ref(()))
        for branch in branches:
            with code.if_(py.compare(chosen, "is", py.NONE)):
                with code.try_():
                    holds = writer.condition(branch.condition) if branch.condition else py.constant(True)
                    with code.if_(holds):
                        if not (self.traced or branch.grade):
                            with code.if_(py.not_(undecided)):
                                skip()  # a plain pass, with nothing to report
                        code.assign(chosen, writer.ref(branch))
                        code.assign(message, self._write_message(branch.message))
                with code.except_(writer.ref(Undecided), EXCEPTION):
                    code.assign(undecided, writer.call(add_undecided, undecided, writer.ref(branch), EXCEPTION))
        # The traced build reports a `pass` branch too, so that lint can tell which branches are reached.
        is_reported: py.Code = chosen
        if not self.traced:
            is_reported = py.compare(chosen, "in", writer.ref(frozenset(branch for branch in branches if branch.grade)))
        with code.if_(py.or_(undecided, is_reported)):
            self._write_event(chosen, undecided=undecided, message=message)

    def _write_message(self, message: n.Message | None) -> py.Code:
        """Write the list of a message's parts, each a value or the exception that it raised.

        The context is restored afterwards, so that what a message reads cannot change the verdict.
        """
        writer, code = self.writer, self.code
        if message is None or not self.traced:
            return py.NONE
        parts = code.store(py.list_of([]))
        saved = code.store(py.method(CONTEXT, "save"))
        for part in message.parts:
            with code.try_():
                value = py.constant(part) if isinstance(part, str) else writer.value(part)
                code.evaluate(py.method(parts, "append", value))
            with code.except_(writer.ref(Exception), EXCEPTION):
                code.evaluate(py.method(parts, "append", EXCEPTION))
        code.evaluate(py.method(CONTEXT, "restore", saved))
        return parts

    def _write_event(
        self,
        clause: py.Code = py.NONE,
        cause: py.Code = py.NONE,
        undecided: py.Code | None = None,
        message: py.Code = py.NONE,
    ) -> None:
        writer = self.writer
        event = writer.call(CheckEvent, writer.ref(self.check), clause, cause, undecided or writer.ref(()))
        if self.traced:
            from markscheme.engine.explain.conditions import explain_event

            event = writer.call(explain_event, event, message, CONTEXT, FRAME, writer.ref(writer.analysis))
        self.code.evaluate(py.method(CONTEXT, "add_event", event))
