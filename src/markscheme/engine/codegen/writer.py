"""The generated Python module, and the base class that writes one function of it.

User text enters the module only as constants and as objects in its namespace. Every identifier is made here.
"""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any, NamedTuple

from markscheme.engine.check.analysis import LANGUAGE_FUNCTIONS, ON_ANSWER, UNKNOWN, Analysis, Variable
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.optimiser import Plan
from markscheme.engine.functions.registry import BadArgument, Builtin
from markscheme.engine.runtime.context import UNSET
from markscheme.engine.runtime.undecided import (
    OPEN_LIST,
    OPEN_OBJECT,
    OpenList,
    OpenObject,
    Operand,
    blame_argument,
    wrong_type,
)
from markscheme.engine.values import BOOLEAN, LIST, OBJECT, STRING, TYPE_BITS, identity
from markscheme.files.references import References
from markscheme.syntax import nodes as n

# Names in the generated code.
CONTEXT = py.name("context")
FRAME = py.name("frame")
EXCEPTION = py.name("exception")
MEMO = py.attribute(CONTEXT, "memo")

_TYPE_BITS = {**TYPE_BITS, OpenList: OPEN_LIST, OpenObject: OPEN_OBJECT}


class PendingLet(NamedTuple):
    """A `let` whose function is called, and is still to be written."""

    let: n.Let
    answer_bits: int
    """The dependency bits of the parameters whose arguments come from the answer."""
    name: ast.Name


class ModuleBuilder:
    """A Python module under construction: its functions, and the objects that they refer to."""

    def __init__(self, analysis: Analysis, references: References, traced: bool, plan: Plan | None = None) -> None:
        self.analysis = analysis
        self.references = references
        self.traced = traced
        self.plan = plan
        """The optimiser's plan, or None to build without one."""
        self.functions: list[py.Function] = []
        self.pending_lets: list[PendingLet] = []
        self.empty_memo: list[Any] = []
        """What the memo starts as for each answer: UNSET in each of its places."""
        self._memo_indexes: dict[Hashable, int] = {}
        self._constants: dict[Hashable, list[Any]] = {}
        self._namespace: dict[str, Any] = {"__builtins__": {}, "type": type}
        self._names: dict[Any, ast.Name] = {}

    def ref(self, value: Any) -> ast.Name:
        """Return the name of a global that holds `value`."""
        if id(value) not in self._names:
            self._namespace[self._new_name(id(value), "k").id] = value
        return self._names[id(value)]

    def variable(self, variable: Variable) -> ast.Name:
        """Return the Python name of a loop variable or a parameter."""
        return self._names.get(variable) or self._new_name(variable, "v")

    def let(self, let: n.Let, answer_bits: int) -> ast.Name:
        """Return the name of a `let`'s function.

        Blame is settled while compiling, so there is one function for each mix of the answer's and other arguments.
        """
        key = let, answer_bits
        if key not in self._names:
            self.pending_lets.append(PendingLet(let, answer_bits, self._new_name(key, "let")))
        return self._names[key]

    def memo_place(self, key: Hashable) -> ast.Subscript:
        """Return the place that holds a value, such as a `let`'s, for one answer."""
        if key not in self._memo_indexes:
            self._memo_indexes[key] = len(self.empty_memo)
            self.empty_memo.append(UNSET)
        return py.item(MEMO, py.constant(self._memo_indexes[key]))

    def constant_place(self, key: Hashable) -> ast.Subscript:
        """Return the place that holds a value for all answers. Two threads may both fill it, with equal values."""
        return py.item(self.ref(self._constants.setdefault(key, [UNSET])), py.constant(0))

    def load(self) -> dict[str, Any]:
        """Compile and run the module, and return its globals."""
        tree = ast.Module([function.tree for function in self.functions], [])
        exec(compile(tree, "<checks>", "exec"), self._namespace)
        return self._namespace

    def _new_name(self, key: Any, prefix: str) -> ast.Name:
        self._names[key] = py.name(f"{prefix}{len(self._names)}")
        return self._names[key]


class FunctionWriter(ABC):
    """Writes one function of a module: its type tests, loops and tracing. A subclass writes the expressions."""

    def __init__(
        self, module: ModuleBuilder, name: str, parameters: list[ast.Name], answer_bits: int = ON_ANSWER
    ) -> None:
        self.module = module
        self.analysis = module.analysis
        self.ref = module.ref
        self.answer_bits = answer_bits
        self.code = py.Function(name, [CONTEXT, *parameters])
        self.frame = FRAME if module.traced else py.NONE
        self.roots: dict[str, ast.Name] = {}
        """The locals that hold `output`, `input` or `expected` from their first use on."""
        module.functions.append(self.code)

    @abstractmethod
    def value(self, node: n.Expr) -> py.Code:
        """Write the code that evaluates `node`, and return a name or a constant that then holds its value."""

    def typed_value(self, node: n.Expr, wanted: int) -> py.Code:
        """Like `value`, and leave the condition undecided unless the value has one of the `wanted` types."""
        value = self.value(node)
        operand = self.operand(node, wanted)
        if wanted == BOOLEAN and self._is_python_call(node):
            # The model is not to blame for a Python function that forgot its `return`.
            operand = operand._replace(from_answer=False)
        self.require_type(operand, value, self.analysis.types[node])
        return value

    def condition(self, node: n.Expr) -> py.Code:
        """Like `value`, for an expression that must be true or false."""
        return self.typed_value(node, BOOLEAN)

    def operands(self, nodes: Sequence[n.Expr], wanted: Sequence[int]) -> tuple[list[Operand], list[py.Code]]:
        """Evaluate several expressions, and return their operands and their values, in the order given.

        The suite's own are evaluated first, so that a bad value in the answer cannot hide one of the suite's.
        """
        indexes = range(len(nodes))
        order = sorted(indexes, key=lambda index: self.depends_on_answer(nodes[index]))
        values = {index: self.typed_value(nodes[index], wanted[index]) for index in order}
        return list(map(self.operand, nodes, wanted)), [values[index] for index in indexes]

    def operand(self, node: n.Expr, wanted: int) -> Operand:
        """Return the record that the runtime needs to blame this expression."""
        return Operand(node, self.depends_on_answer(node), wanted)

    def depends_on_answer(self, node: n.Expr) -> bool:
        """Whether an expression's value depends on the answer, within this function."""
        return bool(self.analysis.depends_on[node] & self.answer_bits)

    def call(self, function: Any, *arguments: py.Code) -> py.Code:
        """Return the code for a call of a Python function."""
        return py.call(self.ref(function), *arguments)

    def once(self, place: ast.Subscript, write: Callable[[], py.Code]) -> ast.Name:
        """Return the name of the value in `place`, after writing the code that fills it if it is UNSET."""
        value = self.code.store(place)
        with self.code.if_(py.compare(value, "is", self.ref(UNSET))):
            self.code.assign(value, write())
            self.code.assign(place, value)
        return value

    def guarded(self, call: py.Code, operands: list[Operand], values: list[py.Code]) -> py.Code:
        """Evaluate a call that may refuse one of its arguments, and blame that argument if it does."""
        if not operands:
            return self.code.store(call)
        with self.code.try_():
            result = self.code.store(call)
        with self.code.except_(self.ref(BadArgument), EXCEPTION):
            blame = self.call(blame_argument, EXCEPTION, self.ref(tuple(operands)), py.tuple_of(values), self.frame)
            self.code.raise_(blame)
        return result

    def has_type(self, value: py.Code, types: int) -> py.Code:
        """Return the code that tests whether a value has one of these types."""
        classes = frozenset(cls for cls, bit in _TYPE_BITS.items() if bit & types)
        if len(classes) == 1:
            return py.compare(py.type_of(value), "is", self.ref(*classes))
        among = py.compare(py.type_of(value), "in", self.ref(classes))
        # Trying the likeliest type first saves a hash look-up.
        for likeliest in (STRING, OBJECT, LIST):
            if types & likeliest:
                return py.or_(self.has_type(value, likeliest), among)
        return among

    def identity_of(self, value: py.Code) -> py.Code:
        """Return the code for a value's `identity`."""
        return py.if_else(self.has_type(value, STRING), value, self.call(identity, value))

    def require_type(self, operand: Operand, value: py.Code, possible: int = UNKNOWN) -> None:
        """Leave the condition undecided unless `value` has a type that its place takes."""
        if possible & ~operand.wanted:
            with self.code.if_(py.not_(self.has_type(value, operand.wanted))):
                self.code.raise_(self.call(wrong_type, self.ref(operand), value, self.frame))

    @contextmanager
    def loop(self, clause: n.For) -> Iterator[None]:
        """Open the loop of a `for`, without its conditions."""
        items = self.typed_value(clause.items, LIST | OPEN_LIST)
        variable = self.module.variable(self.analysis.loop_variables[clause])
        with self.code.for_(variable, items):
            self.check_time_limit()
            self.record(clause, variable)
            yield

    def skip_unless(self, conditions: Sequence[n.Expr]) -> None:
        """Go on to the loop's next item unless all the conditions hold."""
        for condition in conditions:
            with self.code.if_(py.not_(self.condition(condition))):
                self.code.continue_()

    @contextmanager
    def loops(self, clauses: Sequence[n.For]) -> Iterator[None]:
        """Open nested loops, each with its conditions."""
        with ExitStack() as stack:
            for clause in clauses:
                stack.enter_context(self.loop(clause))
                self.skip_unless(clause.conditions)
            yield

    def let_function(self, let: n.Let, from_answer: Sequence[bool] = ()) -> list[py.Code]:
        """Return a `let`'s function, and then the arguments that come before the user's."""
        answer_bits = self.parameter_bits(let, from_answer)
        loop_variables = self.analysis.head_variables.get(let, ())
        return [self.module.let(let, answer_bits), CONTEXT, *map(self.module.variable, loop_variables)]

    def parameter_bits(self, let: n.Let, from_answer: Sequence[bool]) -> int:
        """Return the dependency bits of those parameters of a `let` whose arguments come from the answer."""
        parameters = zip(self.analysis.parameters[let], from_answer, strict=True)
        return sum(parameter.depends_on for parameter, is_from_answer in parameters if is_from_answer)

    def open_frame(self) -> None:
        """In the traced build, start a new record of values."""
        if self.module.traced:
            self.code.assign(FRAME, py.dict_of([], []))

    def record(self, key: Any, value: py.Code) -> None:
        """In the traced build, keep a value for the explanation."""
        if self.module.traced:
            self.code.assign(py.item(FRAME, self.ref(key)), value)

    def check_time_limit(self) -> None:
        """Stop the check here if it has run for too long."""
        with self.code.if_(py.compare(self.call(monotonic), ">", py.attribute(CONTEXT, "deadline"))):
            self.code.evaluate(py.method(CONTEXT, "check_time_limit"))

    def _is_python_call(self, node: n.Expr) -> bool:
        """Whether the value is what one of the suite's own Python functions returns."""
        origin = self.analysis.origin(node)
        if not isinstance(origin, n.Call):
            return False
        function = self.analysis.bindings[origin.function]
        if isinstance(function, n.Let):
            return self._is_python_call(function.value)
        return isinstance(function, Builtin) and function is not LANGUAGE_FUNCTIONS.get(function.name)
