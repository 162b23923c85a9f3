"""Compiles expressions. The generated code handles the commonest types itself, and calls `operations` for the rest."""

from __future__ import annotations

import ast
from typing import assert_never

from markscheme.engine.check.analysis import UNKNOWN, Root, Variable, concrete, is_literal, literal
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.calls import write_call
from markscheme.engine.codegen.comparisons import write_comparison
from markscheme.engine.codegen.optimiser import is_constant_let
from markscheme.engine.codegen.writer import CONTEXT, FunctionWriter
from markscheme.engine.functions import arithmetic
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.context import UNSET
from markscheme.engine.runtime.undecided import OPEN_LIST, OPEN_OBJECT
from markscheme.engine.values import ABSENT, ANY, BOOLEAN, LIST, MISSING, NULL, NUMBER, OBJECT, STRING
from markscheme.syntax import nodes as n

CACHED_ROOTS = ("output", "input", "expected")
"""The roots that the main function keeps in locals."""

_ARITHMETIC = {"-": arithmetic.subtract, "*": arithmetic.multiply, "/": arithmetic.divide, "%": arithmetic.modulo}
_TYPE_TESTS = {
    "missing": ABSENT,
    "null": NULL,
    "string": STRING,
    "number": NUMBER,
    "boolean": BOOLEAN,
    "list": LIST | OPEN_LIST,
    "object": OBJECT | OPEN_OBJECT,
}
_ADDABLE = NUMBER | STRING | LIST
_MAY_BE_DAMAGED = ("output", "arguments")  # of a step and of a tool call, which hold JSON of their own


class ExpressionWriter(FunctionWriter):
    """Writes one function of a module, with the code for every class of expression."""

    def value(self, node: n.Expr) -> py.Code:
        """Write the code that evaluates `node`, and return a name or a constant that then holds its value."""
        value = self.write_expression(node)
        if not isinstance(value, ast.Name | ast.Constant):
            value = self.code.store(value)
        self.record(node, value)
        return value

    def write_expression(self, expression: n.Expr) -> py.Code:
        """Write the statements that an expression needs, and return the code for its value."""
        if is_literal(expression):
            constant = literal(expression)
            if type(constant) in (list, dict):
                return self.ref(constant)
            return py.constant(constant)
        if (name := self.analysis.answer_field(expression)) is not None:
            return py.method(CONTEXT, "answer_field", py.constant(name))
        match node := concrete(expression):
            case n.Literal():
                raise AssertionError("a literal is handled above")
            case n.Name():
                return self._write_name(node)
            case n.Field(name=key) | n.Index(index=n.Literal(value=str(key))):
                return self.field_of(node.base, self.value(node.base), key)
            case n.Index():
                (base, index), values = self.operands([node.base, node.index], [UNKNOWN, NUMBER | STRING])
                operands = base._replace(wanted=LIST | OBJECT), index
                return self.call(operations.get_item, self.ref(operands), *values, self.frame)
            case n.Slice():
                return self._write_slice(node)
            case n.Call():
                return write_call(self, node)
            case n.Compare():
                return write_comparison(self, node)
            case n.Is():
                test = self._write_type_test(self.value(node.operand), node.kind)
                return py.not_(test) if node.negated else test
            case n.Not():
                return py.not_(self.condition(node.operand))
            case n.Negate():
                return py.negate(self.typed_value(node.operand, NUMBER))
            case n.Arithmetic():
                return self._write_arithmetic(node)
            case n.Logic():
                return self._write_logic(node)
            case n.Default():
                return self._write_default(node)
            case n.Conditional():
                return self._write_conditional(node)
            case n.ListOf():
                _, values = self.operands(node.items, [ANY] * len(node.items))
                return self.call(operations.limit_size, py.list_of(values))
            case n.ObjectOf():
                _, values = self.operands([entry.value for entry in node.entries], [ANY] * len(node.entries))
                return self.call(operations.limit_size, py.dict_of([entry.name for entry in node.entries], values))
            case n.Comprehension():
                return self._write_comprehension(node)
            case _:
                assert_never(node)

    def _write_name(self, node: n.Name) -> py.Code:
        binding = self.analysis.bindings[node]
        if isinstance(binding, Variable):
            return self.module.variable(binding)
        if isinstance(binding, Root):
            return self._write_root(binding.name)
        assert isinstance(binding, n.Let)
        # A `let` is evaluated on first use, once for each answer, or just once if it is a constant.
        place = self.module.memo_place(binding)
        if is_constant_let(self.analysis, binding):
            place = self.module.constant_place(binding)
        return self.once(place, lambda: py.call(*self.let_function(binding)))

    def _write_root(self, name: str) -> py.Code:
        if name == "case":
            return py.method(CONTEXT, "whole_case")
        if name not in CACHED_ROOTS:
            return py.method(CONTEXT, name)
        value = self.roots.get(name) or self.code.store(self.cached_root(name))
        with self.code.if_(py.compare(value, "is", self.ref(UNSET))):
            self.code.assign(value, py.method(CONTEXT, name))
        return value

    def cached_root(self, name: str) -> py.Code:
        """Return the code for `output`, `input` or `expected` if it is already known, which gives UNSET otherwise."""
        if name == "output":
            return py.attribute(CONTEXT, "value")
        return py.method(py.attribute(CONTEXT, "case"), "get", py.constant(name), self.ref(UNSET))

    def field_of(self, node: n.Expr, base: py.Code, name: str) -> py.Code:
        """Return the code for a field of `base`, which is the value of `node`."""
        key = py.constant(name)
        absent: py.Code = self.ref(MISSING)
        if name in _MAY_BE_DAMAGED:
            absent = py.method(CONTEXT, "damaged_json", base, key)
        other = self.call(operations.get_field, self.ref(self.operand(node, OBJECT)), base, key, self.frame)
        return py.if_else(self.has_type(base, OBJECT), py.method(base, "get", key, absent), other)

    def _write_slice(self, node: n.Slice) -> py.Code:
        bounds = (node.start, node.stop, node.step)
        given = [bound for bound in bounds if bound]
        operands, values = self.operands([node.base, *given], [STRING | LIST | OPEN_LIST, *[NUMBER] * len(given)])
        base, *bound_values = values
        integers: dict[n.Expr | None, py.Code] = {None: py.NONE}
        for bound, value in zip(given, bound_values, strict=True):
            integers[bound] = self.call(operations.to_integer, self.ref(self.operand(bound, NUMBER)), value, self.frame)
        result = self.call(operations.get_slice, base, *(integers[bound] for bound in bounds))
        return self.guarded(result, operands, values)

    def _write_type_test(self, value: py.Code, type_name: str) -> py.Code:
        if type_name == "empty":
            blank = py.not_(py.method(value, "strip"))
            return py.if_else(self.has_type(value, STRING), blank, self.call(operations.is_empty, value))
        if type_name == "integer":
            return self.call(operations.is_integer, value)
        return self.has_type(value, _TYPE_TESTS[type_name])

    def _write_arithmetic(self, node: n.Arithmetic) -> py.Code:
        if node.operator == "+":
            operands, values = self.operands([node.left, node.right], [_ADDABLE, _ADDABLE])
            result = self.call(operations.add, self.ref(tuple(operands)), *values, self.frame)
        else:
            operands, values = self.operands([node.left, node.right], [NUMBER, NUMBER])
            result = self.call(_ARITHMETIC[node.operator], *values)
        return self.guarded(result, operands, values)

    def _write_logic(self, node: n.Logic) -> py.Code:
        first, *rest = node.operands
        result = self.code.store(self.condition(first))
        goes_on = result if node.operator == "and" else py.not_(result)
        for operand in rest:
            with self.code.if_(goes_on):
                self.code.assign(result, self.condition(operand))
        return result

    def _write_default(self, node: n.Default) -> py.Code:
        result = self.code.store(self.value(node.left))
        with self.code.if_(self.has_type(result, NULL | ABSENT)):
            self.code.assign(result, self.value(node.right))
        return result

    def _write_conditional(self, node: n.Conditional) -> py.Code:
        result = self.code.temporary()
        with self.code.if_(self.condition(node.condition)):
            self.code.assign(result, self.value(node.then))
        with self.code.else_():
            self.code.assign(result, self.value(node.otherwise))
        return result

    def _write_comprehension(self, node: n.Comprehension) -> py.Code:
        items = self.code.store(py.list_of([]))
        with self.loops(node.clauses):
            self.code.evaluate(py.method(items, "append", self.typed_value(node.element, ANY)))
        element = node.element
        while isinstance(element, n.Field):
            element = element.base
        if isinstance(element, n.Name) and [element.name] == [clause.name for clause in node.clauses]:
            return items  # it holds only items of one list, or fields of them, so it is no larger than that list
        return self.call(operations.limit_size, items)
