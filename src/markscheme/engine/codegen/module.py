"""A Python module under construction, and what every function in it needs.

User text enters it only as constants and as objects in its namespace; every identifier is made here.
"""

from __future__ import annotations

import ast
from time import monotonic
from typing import Any

from markscheme.engine.check.analysis import ANSWER, UNKNOWN, Analysis, Variable
from markscheme.engine.codegen import pyast as py
from markscheme.engine.functions.registry import BadArgument
from markscheme.engine.runtime.truncated import OPEN_LIST, OPEN_OBJECT, OpenList, OpenObject
from markscheme.engine.runtime.undecided import Operand, blame, refuse
from markscheme.engine.runtime.values import KIND_OF_TYPE, OBJECT, STRING
from markscheme.files.references import References
from markscheme.syntax import nodes as n

SUBJECT, FRAME, ERROR = py.name("subject"), py.name("frame"), py.name("error")

_KIND_OF_TYPE = {**KIND_OF_TYPE, OpenList: OPEN_LIST, OpenObject: OPEN_OBJECT}


class Module:
    def __init__(self, analysis: Analysis, references: References, traced: bool) -> None:
        self.analysis = analysis
        self.references = references
        self.traced = traced
        self.functions: list[py.Function] = []
        self.wanted_lets: list[tuple[n.Let, int, ast.Name]] = []
        self.constant_lets: dict[n.Let, Any] = {}
        self._namespace: dict[str, Any] = {"__builtins__": {}, "type": type}
        self._names: dict[Any, ast.Name] = {}

    def ref(self, value: Any) -> ast.Name:
        """A global that holds `value`."""
        if id(value) not in self._names:
            self._namespace[self._fresh(id(value), "k").id] = value
        return self._names[id(value)]

    def variable(self, variable: Variable) -> ast.Name:
        return self._names.get(variable) or self._fresh(variable, "v")

    def let(self, let: n.Let, from_answer: int) -> ast.Name:
        """The function for a `let`. Blame is settled while compiling, so each mix of arguments has its own."""
        if (let, from_answer) not in self._names:
            self.wanted_lets.append((let, from_answer, self._fresh((let, from_answer), "let")))
        return self._names[let, from_answer]

    def types(self, kinds: int) -> frozenset[type]:
        return frozenset(kind for kind, bit in _KIND_OF_TYPE.items() if bit & kinds)

    def load(self) -> dict[str, Any]:
        tree = ast.Module([function.tree for function in self.functions], [])
        exec(compile(tree, "<checks>", "exec"), self._namespace)
        return self._namespace

    def _fresh(self, key: Any, prefix: str) -> ast.Name:
        self._names[key] = py.name(f"{prefix}{len(self._names)}")
        return self._names[key]


class Writer:
    """Writes one function of a module."""

    def __init__(self, module: Module, name: str, parameters: list[ast.Name], from_answer: int = ANSWER) -> None:
        self.module = module
        self.analysis = module.analysis
        self.ref = module.ref
        self.from_answer = from_answer
        self.code = py.Function(name, [SUBJECT, *parameters])
        self.frame = FRAME if module.traced else py.constant(None)
        self.roots: dict[str, ast.Name] = {}
        """Locals that hold `output`, `input` or `expected` from their first use on."""
        module.functions.append(self.code)

    def depends_on_answer(self, node: n.Expr) -> bool:
        return bool(self.analysis.reads[node] & self.from_answer)

    def operand(self, node: n.Expr, wanted: int) -> Operand:
        return Operand(node, self.depends_on_answer(node), wanted)

    def run(self, function: Any, *arguments: py.Code) -> py.Code:
        return py.call(self.ref(function), *arguments)

    def has_type(self, value: py.Code, kinds: int) -> py.Code:
        types = self.module.types(kinds)
        if len(types) == 1:
            return py.compare(py.type_of(value), "is", self.ref(*types))
        among = py.compare(py.type_of(value), "in", self.ref(types))
        # Trying the likeliest type first saves a hash look-up.
        likeliest = STRING if kinds & STRING else OBJECT if kinds & OBJECT else 0
        return py.either(self.has_type(value, likeliest), among) if likeliest else among

    def insist(self, operand: Operand, value: py.Code, known: int = UNKNOWN) -> None:
        """Leave the condition undecided unless `value` is of a kind that its place takes."""
        if known & ~operand.wanted:
            with self.code.when(py.negation(self.has_type(value, operand.wanted))):
                self.code.throw(self.run(refuse, self.ref(operand), value, self.frame))

    def guarded(self, result: py.Code, operands: list[Operand], values: list[py.Code]) -> py.Code:
        """Evaluate a call that may refuse one of its arguments."""
        if not operands:
            return self.code.keep(result)
        with self.code.attempt():
            kept = self.code.keep(result)
        with self.code.catching(self.ref(BadArgument), ERROR):
            self.code.throw(self.run(blame, ERROR, self.ref(tuple(operands)), py.tuple_of(values), self.frame))
        return kept

    def record(self, key: Any, value: py.Code) -> None:
        if self.module.traced:
            self.code.assign(py.item(FRAME, self.ref(key)), value)

    def open_frame(self) -> None:
        if self.module.traced:
            self.code.assign(FRAME, py.dict_of([], []))

    def watch_the_clock(self) -> None:
        with self.code.when(py.compare(self.run(monotonic), ">", py.attribute(SUBJECT, "deadline"))):
            self.code.do(py.method(SUBJECT, "overdue"))
