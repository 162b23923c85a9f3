"""Compiles measures to a function of their own, so that what they read cannot change a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from markscheme.engine.check.analysis import Variable
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.compiler import finish_module, open_main_function
from markscheme.engine.codegen.expressions import ExpressionWriter
from markscheme.engine.codegen.heads import HeadWriter, Skip
from markscheme.engine.codegen.writer import CONTEXT, EXCEPTION, ModuleBuilder
from markscheme.engine.criteria import Measure
from markscheme.engine.runtime.measuring import MeasureError
from markscheme.engine.runtime.undecided import BadOperand, Undecided, is_suite_error
from markscheme.engine.values import ANY, BOOLEAN, NUMBER
from markscheme.limits import MAX_MEAN_VALUE
from markscheme.model.measures import UNDECIDED
from markscheme.syntax import nodes as n

SAMPLES = py.name("samples")


def compile_measures(module: ModuleBuilder, measures: Sequence[Measure]) -> Callable[..., None]:
    """Return a function of a context and samples. It adds values to the samples, and suite errors to the context."""
    writer = open_main_function(module, [measure.node for measure in measures], [SAMPLES])
    for measure in measures:
        _MeasureWriter(writer, measure).write()
    writer.code.return_(py.NONE)
    return finish_module(module)


class _MeasureWriter(HeadWriter):
    """Writes the code of one measure into the main function."""

    def __init__(self, writer: ExpressionWriter, measure: Measure) -> None:
        super().__init__(writer)
        self.measure = measure
        self.summary = measure.node.summary

    def write(self) -> None:
        """Write the measure. A suite error ends it, and the next measure still runs."""
        writer, code = self.writer, self.code
        self.write_start(self.measure.node)
        with code.while_true():
            with code.try_():
                with code.try_():
                    self.write_heads(self.measure.node.heads, code.break_)
                with code.except_(writer.ref(Undecided), EXCEPTION):
                    self.write_undecided()
            with code.except_(writer.ref(Exception), EXCEPTION):
                self._write_error()
            code.break_()

    def write_body(self, skip: Skip) -> None:
        by = self.code.store(py.NONE)
        if self.summary.by:
            with self.code.try_():
                self.code.assign(by, self._write_identity(self.summary.by))
            with self.code.except_(self.writer.ref(Undecided), EXCEPTION):
                self._raise_if_suite_error()
                self.code.assign(by, py.constant(UNDECIDED))
        if self.summary.kind == "mean":
            self._write_sample(by, self._write_number(self.summary.value))
        else:
            self._write_sample(by, self._write_identity(self.summary.value))

    def write_undecided(self) -> None:
        """Write an undecided value, in its own split if that can still be worked out."""
        self._raise_if_suite_error()
        by = self.code.store(py.NONE)
        if self.summary.by:
            self.code.assign(by, py.constant(UNDECIDED))
        if self.summary.by and self._can_evaluate_here(self.summary.by):
            for head in self.measure.node.heads:
                if isinstance(head, n.Let):
                    self.forget(head)
            with self.code.try_():
                self.code.assign(by, self._write_identity(self.summary.by))
            # Not even the suite is to blame here: a `when` that was never reached may have guarded the split.
            with self.code.except_(self.writer.ref(Undecided), EXCEPTION):
                self.code.assign(by, py.constant(UNDECIDED))
        self._write_sample(by, py.constant(UNDECIDED))

    def _can_evaluate_here(self, node: n.Expr) -> bool:
        """Whether every loop variable that an expression needs has a value at this point."""
        analysis = self.writer.analysis
        needed: list[Variable] = []
        for part in node.walk():
            binding = analysis.bindings[part] if isinstance(part, n.Name) else None
            if isinstance(binding, Variable):
                needed.append(binding)
            elif isinstance(binding, n.Let):
                needed += analysis.head_variables.get(binding, ())
        unopened = set(self.measure.node.heads).difference(self.open_loops)
        return not any(variable.loop in unopened for variable in needed)

    def _write_identity(self, node: n.Expr) -> py.Code:
        return self.writer.identity_of(self.writer.typed_value(node, ANY))

    def _write_number(self, node: n.Expr) -> py.Code:
        writer = self.writer
        value = writer.typed_value(node, NUMBER | BOOLEAN)
        if writer.analysis.types[node] != BOOLEAN:
            with self.code.if_(py.compare(writer.call(abs, value), ">", py.constant(MAX_MEAN_VALUE))):
                operand, problem = writer.ref(writer.operand(node, NUMBER)), py.constant("is too large for a mean")
                self.code.raise_(writer.call(BadOperand, operand, value, writer.frame, problem))
        return value

    def _write_sample(self, by: py.Code, value: py.Code) -> None:
        values = py.item(py.item(SAMPLES, py.constant(self.measure.number)), by)
        self.code.evaluate(py.method(values, "append", value))

    def _raise_if_suite_error(self) -> None:
        with self.code.if_(self.writer.call(is_suite_error, EXCEPTION)):
            self.code.raise_(EXCEPTION)

    def _write_error(self) -> None:
        writer = self.writer
        message = py.constant("")
        if self.traced:
            from markscheme.engine.explain.conditions import describe_cause

            message = writer.call(describe_cause, EXCEPTION, CONTEXT, writer.ref(writer.analysis))
        error = writer.call(MeasureError, writer.ref(self.measure), message)
        self.code.evaluate(py.method(CONTEXT, "add_event", error))
