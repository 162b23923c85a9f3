"""Expressions to Python statements. The common kinds are handled in line, and the rest in `operations`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from markscheme.engine.check.analysis import BUILT_IN, UNKNOWN, NotLiteral, Root, Variable, literal
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.module import SUBJECT, Writer
from markscheme.engine.functions import arithmetic
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.context import UNSET
from markscheme.engine.runtime.truncated import OPEN_LIST, OPEN_OBJECT
from markscheme.engine.runtime.undecided import Operand
from markscheme.engine.runtime.values import ABSENT, ANY, BOOLEAN, LIST, MISSING, NULL, NUMBER, OBJECT, STRING
from markscheme.syntax import nodes as n

MEMO = py.attribute(SUBJECT, "memo")
CACHED_ROOTS = ("output", "input", "expected")

_ARITHMETIC = {"-": arithmetic.subtract, "*": arithmetic.multiply, "/": arithmetic.divide, "%": arithmetic.modulo}
_KINDS = {
    "missing": ABSENT,
    "null": NULL,
    "string": STRING,
    "number": NUMBER,
    "boolean": BOOLEAN,
    "list": LIST | OPEN_LIST,
    "object": OBJECT | OPEN_OBJECT,
}
_MAY_BE_DAMAGED = ("output", "arguments")


class ExpressionWriter(Writer):
    def value(self, node: n.Expr) -> py.Code:
        """Write what evaluates `node`, and give a name or a constant that then holds its value."""
        value = self._evaluate(node)
        if not isinstance(value, ast.Name | ast.Constant):
            value = self.code.keep(value)
        self.record(node, value)
        return value

    def checked(self, node: n.Expr, wanted: int) -> py.Code:
        value = self.value(node)
        operand = self.operand(node, wanted)
        if wanted == BOOLEAN and self._is_python_call(node):
            operand = operand._replace(
                from_answer=False
            )  # a function that forgot its `return` is not the model's fault
        self.insist(operand, value, self.analysis.kinds[node])
        return value

    def _is_python_call(self, node: n.Expr) -> bool:
        origin = self.analysis.origin(node)
        function = self.analysis.bindings[origin.function] if isinstance(origin, n.Call) else None
        if isinstance(function, n.Let):
            return self._is_python_call(function.value)
        return isinstance(function, Builtin) and function is not BUILT_IN.get(function.name)

    def condition(self, node: n.Expr) -> py.Code:
        return self.checked(node, BOOLEAN)

    def operands(self, nodes: Sequence[n.Expr], wanted: Sequence[int]) -> tuple[list[Operand], list[py.Code]]:
        """The suite's own operands go first, so that a fault in the answer cannot hide one of the suite's."""
        order = sorted(range(len(nodes)), key=lambda at: self.depends_on_answer(nodes[at]))
        values = {at: self.checked(nodes[at], wanted[at]) for at in order}
        return list(map(self.operand, nodes, wanted)), [values[at] for at in range(len(nodes))]

    @contextmanager
    def loop(self, clause: n.For) -> Iterator[None]:
        items = self.checked(clause.items, LIST | OPEN_LIST)
        variable = self.module.variable(self.analysis.loop_variables[clause])
        with self.code.each(variable, items):
            self.watch_the_clock()
            self.record(clause, variable)
            yield

    def skip_unless(self, conditions: Sequence[n.Expr]) -> None:
        for condition in conditions:
            with self.code.when(py.negation(self.condition(condition))):
                self.code.next_item()

    @contextmanager
    def loops(self, clauses: Sequence[n.For]) -> Iterator[None]:
        with ExitStack() as stack:
            for clause in clauses:
                stack.enter_context(self.loop(clause))
                self.skip_unless(clause.conditions)
            yield

    def let_function(self, let: n.Let, from_answer: Sequence[bool] = ()) -> list[py.Code]:
        """The function for a `let`, and the arguments that come before the user's."""
        parameters = zip(self.analysis.parameters[let], from_answer, strict=True)
        function = self.module.let(let, sum(parameter.reads for parameter, tainted in parameters if tainted))
        return [function, SUBJECT, *map(self.module.variable, self.analysis.head_variables.get(let, ()))]

    def _evaluate(self, node: n.Expr) -> py.Code:
        from markscheme.engine.codegen import calls as invocations
        from markscheme.engine.codegen import comparisons

        try:
            known = literal(node)
            return self.ref(known) if type(known) in (list, dict) else py.constant(known)
        except NotLiteral:
            pass
        if (name := self.analysis.answer_field(node)) is not None:
            return py.method(SUBJECT, "answer_field", py.constant(name))
        match node:
            case n.Name():
                return self._name(node)
            case n.Field():
                return self._field(node.base, node.name)
            case n.Index(index=n.Literal(value=str() as key)):
                return self._field(node.base, key)
            case n.Index():
                operands, values = self.operands([node.base, node.index], [UNKNOWN, NUMBER | STRING])
                operands[0] = operands[0]._replace(wanted=LIST | OBJECT)
                return self.run(operations.index, self.ref(tuple(operands)), *values, self.frame)
            case n.Slice():
                return self._slice(node)
            case n.Call():
                return invocations.write_call(self, node)
            case n.Compare():
                return comparisons.write_chain(self, node)
            case n.Is():
                test = self._is(self.value(node.operand), node.kind)
                return py.negation(test) if node.negated else test
            case n.Not():
                return py.negation(self.condition(node.operand))
            case n.Negate():
                return py.minus(self.checked(node.operand, NUMBER))
            case n.Arithmetic():
                return self._arithmetic(node)
            case n.Logic() | n.Default() | n.Conditional():
                return self._branches(node)
        return self._container(node)

    def _name(self, node: n.Name) -> py.Code:
        binding = self.analysis.bindings[node]
        if isinstance(binding, Variable):
            return self.module.variable(binding)
        if isinstance(binding, Root):
            return self._root(binding.name)
        assert isinstance(binding, n.Let)
        memo = MEMO if self.analysis.reads[node] else self.ref(self.module.constant_lets)
        value = self.code.keep(py.method(memo, "get", self.ref(binding), self.ref(UNSET)))
        with self.code.when(py.compare(value, "is", self.ref(UNSET))):
            self.code.assign(value, py.call(*self.let_function(binding)))
            self.code.assign(py.item(memo, self.ref(binding)), value)
        return value

    def _root(self, name: str) -> py.Code:
        if name not in CACHED_ROOTS:
            return py.method(SUBJECT, "whole_case" if name == "case" else name)
        value = self.roots.get(name) or self.code.keep(self.root_at_hand(name))
        with self.code.when(py.compare(value, "is", self.ref(UNSET))):
            self.code.assign(value, py.method(SUBJECT, name))
        return value

    def root_at_hand(self, name: str) -> py.Code:
        """`output`, `input` or `expected` if that takes no work, or else UNSET."""
        if name == "output":
            return py.attribute(SUBJECT, "value")
        return py.method(py.attribute(SUBJECT, "case"), "get", py.constant(name), self.ref(UNSET))

    def _field(self, node: n.Expr, name: str) -> py.Code:
        base, key = self.value(node), py.constant(name)
        absent = py.method(SUBJECT, "damaged", base) if name in _MAY_BE_DAMAGED else self.ref(MISSING)
        other = self.run(operations.field, self.ref(self.operand(node, OBJECT)), base, key, self.frame)
        return py.choice(self.has_type(base, OBJECT), py.method(base, "get", key, absent), other)

    def _slice(self, node: n.Slice) -> py.Code:
        bounds = (node.start, node.stop, node.step)
        given = [bound for bound in bounds if bound]
        operands, values = self.operands([node.base, *given], [STRING | LIST | OPEN_LIST, *[NUMBER] * len(given)])
        wholes = {
            operand.node: self.run(operations.whole, self.ref(operand), value, self.frame)
            for operand, value in zip(operands[1:], values[1:], strict=True)
        }
        arguments = [wholes[bound] if bound else py.constant(None) for bound in bounds]
        return self.guarded(self.run(operations.sliced, values[0], *arguments), operands, values)

    def _is(self, value: py.Code, kind: str) -> py.Code:
        if kind == "empty":
            blank = py.negation(py.method(value, "strip"))
            return py.choice(self.has_type(value, STRING), blank, self.run(operations.empty, value))
        return self.run(operations.integral, value) if kind == "integer" else self.has_type(value, _KINDS[kind])

    def _arithmetic(self, node: n.Arithmetic) -> py.Code:
        wanted = NUMBER | STRING | LIST if node.operator == "+" else NUMBER
        operands, values = self.operands([node.left, node.right], [wanted, wanted])
        if node.operator == "+":
            result = self.run(operations.plus, self.ref(tuple(operands)), *values, self.frame)
        else:
            result = self.run(_ARITHMETIC[node.operator], *values)
        return self.guarded(result, operands, values)

    def _branches(self, node: n.Logic | n.Default | n.Conditional) -> py.Code:
        code = self.code
        if isinstance(node, n.Logic):
            result = code.keep(self.condition(node.operands[0]))
            for operand in node.operands[1:]:
                with code.when(result if node.operator == "and" else py.negation(result)):
                    code.assign(result, self.condition(operand))
        elif isinstance(node, n.Default):
            result = code.keep(self.value(node.left))
            with code.when(self.has_type(result, NULL | ABSENT)):
                code.assign(result, self.value(node.right))
        else:
            result = code.temporary()
            with code.when(self.condition(node.condition)):
                code.assign(result, self.value(node.then))
            with code.otherwise():
                code.assign(result, self.value(node.otherwise))
        return result

    def _container(self, node: n.Expr) -> py.Code:
        if isinstance(node, n.ListOf):
            return self.run(operations.weigh, py.list_of(self.operands(node.items, [ANY] * len(node.items))[1]))
        if isinstance(node, n.ObjectOf):
            _, values = self.operands([entry.value for entry in node.entries], [ANY] * len(node.entries))
            return self.run(operations.weigh, py.dict_of([entry.name for entry in node.entries], values))
        assert isinstance(node, n.Comprehension)
        items = self.code.keep(py.list_of([]))
        with self.loops(node.clauses):
            self.code.do(py.method(items, "append", self.checked(node.element, ANY)))
        only_filters = len(node.clauses) == 1 and getattr(node.element, "name", None) == node.clauses[0].name
        return items if only_filters and isinstance(node.element, n.Name) else self.run(operations.weigh, items)
