"""Writes the code for the optimiser's plan, and inline code for plain values.

Nothing is evaluated earlier than it would be without a plan, and only values are saved, never exceptions. So the same
operand is blamed, and the same error is given, on every answer.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from markscheme.engine.check.analysis import ON_ANSWER, UNKNOWN
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.comparisons import operand_types, write_one_comparison
from markscheme.engine.codegen.expressions import ExpressionWriter
from markscheme.engine.codegen.optimiser import SHORT_LIST, Lookup
from markscheme.engine.codegen.writer import CONTEXT, EXCEPTION, FRAME, ModuleBuilder
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.context import UNSET
from markscheme.engine.runtime.undecided import OPEN_LIST, Undecided
from markscheme.engine.values import ABSENT, ANY, BOOLEAN, LIST, NULL, OBJECT, STRING, equal
from markscheme.syntax import nodes as n

_NO_SUCH_FIELD = (KeyError, TypeError)  # what `base[name]` raises unless the base is a whole object with that field


class ConstantsWriter(ExpressionWriter):
    """Writes code that works out each constant once. The traced build needs every other value, so it stops at this."""

    def __init__(
        self, module: ModuleBuilder, name: str, parameters: list[ast.Name], answer_bits: int = ON_ANSWER
    ) -> None:
        super().__init__(module, name, parameters, answer_bits)
        assert module.plan
        self.plan = module.plan
        self._recorded_keys: list[Any] = []

    def value(self, node: n.Expr) -> py.Code:
        if node not in self.plan.constants:
            return super().value(node)
        place = self.module.constant_place(node)
        if not self.module.traced:
            return self.once(place, lambda: ExpressionWriter.value(self, node))
        self.code.evaluate(py.method(FRAME, "update", self.once(place, lambda: self._write_records(node))))
        return self.code.store(py.item(FRAME, self.ref(node)))

    def record(self, key: Any, value: py.Code) -> None:
        self._recorded_keys.append(key)
        super().record(key, value)

    def write_expression(self, expression: n.Expr) -> py.Code:
        if isinstance(expression, n.Compare) and expression in self.plan.constant_containers:
            return self._write_membership(expression)
        return super().write_expression(expression)

    def _write_records(self, node: n.Expr) -> py.Code:
        """Evaluate an expression, and return the code for all that it has recorded in the frame."""
        start = len(self._recorded_keys)
        super().value(node)
        return self.call(operations.select_keys, FRAME, self.ref(self._recorded_keys[start:]))

    def _write_membership(self, node: n.Compare) -> py.Code:
        """Write a search of a constant, which is a look-up in a set if the constant is a list."""
        operands, values = self.operands(node.operands, operand_types(self, node, 0))
        item, container = values
        container_node = node.operands[1]
        if node.operators == ("contains",):
            container, item = values
            container_node = node.operands[0]
        is_list = self.has_type(container, LIST)
        if self.analysis.types[container_node] == LIST:
            is_list = py.constant(True)
        with self.code.if_(is_list):
            members = self.once(
                self.module.constant_place((node, "members")), lambda: self.call(operations.identities, container)
            )
            operator = "not in" if node.operators == ("not in",) else "in"
            result = self.code.store(py.compare(self.identity_of(item), operator, members))
        with self.code.else_():
            self.code.assign(result, write_one_comparison(self, node, 0, operands, values))
        self.record((node, 0), result)
        return result


class OptimisedWriter(ConstantsWriter):
    """Writes one function of the fast build, with the whole plan."""

    def __init__(
        self, module: ModuleBuilder, name: str, parameters: list[ast.Name], answer_bits: int = ON_ANSWER
    ) -> None:
        super().__init__(module, name, parameters, answer_bits)
        self._invariants: dict[n.Expr, ast.Name] = {}
        """The local for each invariant of the open loops, which holds UNSET until its first use."""

    def value(self, node: n.Expr) -> py.Code:
        if key := self.plan.shared_calls.get(node):
            return self.once(self.module.memo_place(key), lambda: ExpressionWriter.value(self, node))
        if node not in self._invariants:
            return super().value(node)
        saved = self._invariants[node]
        with self.code.if_(py.compare(saved, "is", self.ref(UNSET))):
            self.code.assign(saved, super().value(node))
        return saved

    def condition(self, node: n.Expr) -> py.Code:
        """A comparison is not stored, since Python is much quicker at one that stands in the `if` itself."""
        if isinstance(node, n.Compare | n.Is | n.Not):
            return self.write_expression(node)
        return super().condition(node)

    def typed_value(self, node: n.Expr, wanted: int) -> py.Code:
        """A field that must be there is read with no test, since `try` costs nothing until it fails."""
        if not isinstance(node, n.Field) or wanted & ABSENT or self.analysis.answer_field(node):
            return super().typed_value(node, wanted)
        base, operand = self.value(node.base), self.operand(node, wanted)
        if isinstance(base, ast.Constant):
            base = self.code.store(base)  # or else Python warns that it has no fields
        with self.code.try_():
            value = self.code.store(py.item(base, py.constant(node.name)))
        with self.code.except_(self.ref(_NO_SUCH_FIELD), EXCEPTION):
            self.code.assign(value, self.field_of(node.base, base, node.name))
            self.require_type(operand, value)
        self.require_type(operand, value, ANY)
        return value

    def write_expression(self, expression: n.Expr) -> py.Code:
        match expression:
            case n.Compare(operators=["==" | "!="]):
                return self._write_equality(expression)
            case n.Compare(operators=[_]) if expression not in self.plan.constant_containers:
                operands, values = self.operands(expression.operands, operand_types(self, expression, 0))
                return write_one_comparison(self, expression, 0, operands, values)
            case n.Is(kind="integer", negated=False):
                value = self.value(expression.operand)
                return py.or_(self._is_int(value), self.call(operations.is_integer, value))
            case n.Is(kind="empty") if self.analysis.types[expression.operand] in (LIST, OBJECT):
                is_empty = py.not_(self.value(expression.operand))
                return py.not_(is_empty) if expression.negated else is_empty
            case n.Call():
                function = self.analysis.bindings[expression.function]
                arguments = [argument for argument in self.analysis.arguments[expression] if argument]
                if isinstance(function, n.Let) and function in self.plan.inlined:
                    return self._write_inlined(function, arguments)
                if function is BUILTINS["len"]:
                    return self.call(len, self.typed_value(arguments[0], BUILTINS["len"].kinds[0]))
                if function is BUILTINS["sum"]:
                    return self._write_sum(arguments)
        return super().write_expression(expression)

    @contextmanager
    def loop(self, clause: n.For) -> Iterator[None]:
        items = self.code.store(self.value(clause.items))  # a copy, as it may be narrowed or wrapped
        operand = self.operand(clause.items, LIST | OPEN_LIST)
        if clause in self.plan.lookups:
            self.require_type(operand, items)
            self._write_lookup(clause, self.plan.lookups[clause], items)
        is_short = py.compare(self.call(len, items), "<=", py.constant(SHORT_LIST))
        is_quick = py.and_(py.constant(clause in self.plan.quick), self.has_type(items, LIST), is_short)
        with self.code.if_(py.not_(is_quick)):
            self.require_type(operand, items)
            self.code.assign(items, py.method(CONTEXT, "within_time_limit", items))
        outer_invariants = self._invariants
        self._invariants = outer_invariants | {
            node: self.code.store(self.ref(UNSET)) for node in self.plan.invariants.get(clause, ())
        }
        with self.code.for_(self.module.variable(self.analysis.loop_variables[clause]), items):
            yield
        self._invariants = outer_invariants

    def _write_lookup(self, clause: n.For, lookup: Lookup, items: ast.Name) -> None:
        """Narrow `items` to those with the wanted key. The loop still tests its conditions on each of them.

        If a key or the wanted value cannot be had, the loop takes all the items, and meets that problem in its turn.
        """
        index = self.once(
            self.module.constant_place((clause, "index")), lambda: self._write_index(clause, lookup, items)
        )
        with self.code.if_(index):
            with self.code.try_():
                wanted = self.identity_of(self.typed_value(lookup.wanted, ANY))
                self.code.assign(items, py.method(index, "get", wanted, self.ref([])))
            with self.code.except_(self.ref(Undecided), EXCEPTION):
                pass

    def _write_index(self, clause: n.For, lookup: Lookup, items: py.Code) -> py.Code:
        """Write the code that groups the items by their key, or gives None if that fails for any of them."""
        item = self.module.variable(self.analysis.loop_variables[clause])
        index = self.code.store(py.dict_of([], []))
        with self.code.try_(), self.code.for_(item, py.method(CONTEXT, "within_time_limit", items)):
            self.skip_unless(lookup.filters)
            key = self.identity_of(self.typed_value(lookup.key, ANY))
            self.code.evaluate(py.method(py.method(index, "setdefault", key, py.list_of([])), "append", item))
        with self.code.except_(self.ref(Exception), EXCEPTION):
            self.code.assign(index, py.NONE)
        return index

    def _write_equality(self, node: n.Compare) -> py.Code:
        operands, values = self.operands(node.operands, [ANY, ANY])
        types = [self.analysis.types[operand] for operand in node.operands]
        if STRING in types:
            return write_one_comparison(self, node, 0, operands, values)
        a, b = (self.code.store(value) if isinstance(value, ast.Constant) else value for value in values)
        is_negated = node.operators == ("!=",)
        if NULL in types or BOOLEAN in types:
            return py.compare(a, "is not" if is_negated else "is", b)
        # Python's `==` is JSON's for a string with anything, and for two integers.
        are_integers = py.and_(self._is_int(a), self._is_int(b))
        return py.if_else(
            py.or_(self.has_type(a, STRING), are_integers),
            py.compare(a, node.operators[0], b),
            py.compare(self.call(equal, a, b), "is", py.constant(not is_negated)),
        )

    def _write_sum(self, arguments: Sequence[n.Expr]) -> py.Code:
        """Add up integers in place, and leave a list with anything else to the function."""
        operands, [items] = self.operands(arguments, [LIST])
        total, item = self.code.store(py.constant(0)), self.code.temporary()
        with self.code.for_(item, items):
            with self.code.if_(py.not_(self._is_int(item))):
                self.code.assign(total, self.guarded(self.call(BUILTINS["sum"].run, items), operands, [items]))
                self.code.break_()
            self.code.assign(total, py.add(total, item))
        return total

    def _is_int(self, value: py.Code) -> py.Code:
        return py.compare(py.type_of(value), "is", self.ref(int))

    def _write_inlined(self, let: n.Let, arguments: Sequence[n.Expr]) -> py.Code:
        _, values = self.operands(arguments, [UNKNOWN] * len(arguments))
        for parameter, value in zip(self.analysis.parameters[let], values, strict=True):
            self.code.assign(self.module.variable(parameter), value)
        outer_bits = self.answer_bits
        self.answer_bits = ON_ANSWER | self.parameter_bits(let, list(map(self.depends_on_answer, arguments)))
        result = self.code.store(self.value(let.value))  # a copy, since the next call sets the parameters again
        self.answer_bits = outer_bits
        return result
