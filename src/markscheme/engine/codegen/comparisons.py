"""Comparisons to Python statements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markscheme.engine.check.constants import LateSchemas
from markscheme.engine.codegen import pyast as py
from markscheme.engine.functions.appears import appears_in
from markscheme.engine.functions.patterns import matches
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.truncated import OPEN_LIST, OPEN_OBJECT
from markscheme.engine.runtime.undecided import Operand
from markscheme.engine.runtime.values import ANY, BOOLEAN, LIST, NUMBER, OBJECT, STRING, equal
from markscheme.syntax import nodes as n

if TYPE_CHECKING:
    from markscheme.engine.codegen.expressions import ExpressionWriter

ORDERINGS = ("<", "<=", ">", ">=")

_CONTAINER = STRING | LIST | OBJECT | OPEN_LIST | OPEN_OBJECT
_WANTED = {
    "==": (ANY, ANY),
    "!=": (ANY, ANY),
    **dict.fromkeys(ORDERINGS, (NUMBER | STRING, NUMBER | STRING)),
    "in": (ANY, _CONTAINER),
    "not in": (ANY, _CONTAINER),
    "contains": (_CONTAINER, ANY),
    "appears in": (STRING | NUMBER, STRING),
    "matches": (STRING, STRING),
    "conforms to": (ANY, OBJECT | BOOLEAN | STRING),
    "conforms strictly to": (ANY, OBJECT | BOOLEAN | STRING),
}


def write_chain(writer: ExpressionWriter, node: n.Compare) -> py.Code:
    operands, values = writer.operands(node.operands[:2], _wanted(writer, node, 0))
    result = writer.code.keep(_link(writer, node, 0, operands, values))
    writer.record((node, 0), result)
    for at in range(1, len(node.operators)):
        with writer.code.when(result):
            pair, wanted = node.operands[at : at + 2], _wanted(writer, node, at)
            operands = list(map(writer.operand, pair, wanted))
            values = [values[1], writer.checked(pair[1], wanted[1])]
            writer.insist(operands[0], values[0], writer.analysis.kinds[pair[0]])
            writer.code.assign(result, _link(writer, node, at, operands, values))
            writer.record((node, at), result)
    return result


def _wanted(writer: ExpressionWriter, node: n.Compare, at: int) -> tuple[int, int]:
    left, right = _WANTED[node.operators[at]]
    if node.operators[at].startswith("conforms") and writer.depends_on_answer(node.operands[at + 1]):
        return left, right & ~STRING  # an answer never chooses a file
    return left, right


def _link(writer: ExpressionWriter, node: n.Compare, at: int, operands: list[Operand], pair: list[py.Code]) -> py.Code:
    operator = node.operators[at]
    if operator == "contains":
        operator, operands, pair = "in", operands[::-1], pair[::-1]
    a, b = pair
    kinds = [writer.analysis.kinds[operand.node] for operand in operands]
    if operator in ("==", "!="):
        # Python's `==` is JSON's whenever one side is a string.
        result = py.compare(a, "==", b)
        if STRING not in kinds:
            result = py.choice(writer.has_type(a, STRING), result, writer.run(equal, a, b))
    elif operator in ("in", "not in"):
        result = py.compare(a, "in", b)
        if kinds[0] != STRING:
            always_text = py.constant(kinds[1] & ANY == STRING)
            other = writer.run(operations.member, writer.ref(tuple(operands)), a, b, always_text, writer.frame)
            result = py.choice(writer.has_type(a, STRING), result, other)
    elif operator in ORDERINGS:
        sign = writer.run(operations.order, writer.ref(tuple(operands)), a, b, writer.frame)
        alike = py.compare(py.type_of(a), "is", py.type_of(b))
        result = py.choice(alike, py.compare(a, operator, b), py.compare(sign, operator, py.constant(0)))
    elif operator.startswith("conforms"):
        result = py.method(_schema(writer, operands[1].node, b, "strictly" in operator), "accepts", a)
    else:
        result = writer.guarded(writer.run(matches if operator == "matches" else appears_in, a, b), operands, pair)
    return py.negation(result) if operator in ("!=", "not in") else result


def _schema(writer: ExpressionWriter, node: n.Expr, value: py.Code, strict: bool) -> py.Code:
    schema: py.Code
    if prepared := writer.analysis.prepared.get(node):
        schema = writer.ref(prepared)
    else:
        schema = writer.code.keep(writer.run(LateSchemas(strict, node.span, writer.module.references), value))
    writer.record((node, "schema"), schema)
    return schema
