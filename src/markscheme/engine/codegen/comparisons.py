"""Compiles comparisons, such as `==`, `in`, `matches` and `conforms to`."""

from __future__ import annotations

from markscheme.engine.check.constants import CaseSchemas
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.writer import FunctionWriter
from markscheme.engine.functions.appears import appears_in
from markscheme.engine.functions.patterns import matches
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.undecided import OPEN_LIST, OPEN_OBJECT, Operand
from markscheme.engine.values import ANY, BOOLEAN, LIST, NUMBER, OBJECT, STRING, equal
from markscheme.syntax import nodes as n

_ORDERINGS = ("<", "<=", ">", ">=")

_CONTAINER = STRING | LIST | OBJECT | OPEN_LIST | OPEN_OBJECT
_OPERAND_TYPES = {
    "==": (ANY, ANY),
    "!=": (ANY, ANY),
    **dict.fromkeys(_ORDERINGS, (NUMBER | STRING, NUMBER | STRING)),
    "in": (ANY, _CONTAINER),
    "not in": (ANY, _CONTAINER),
    "contains": (_CONTAINER, ANY),
    "appears in": (STRING | NUMBER, STRING),
    "matches": (STRING, STRING),
    "conforms to": (ANY, OBJECT | BOOLEAN | STRING),
    "conforms strictly to": (ANY, OBJECT | BOOLEAN | STRING),
}


def write_comparison(writer: FunctionWriter, node: n.Compare) -> py.Code:
    """Write a comparison or a chain such as `1 <= n <= 5`, which stops at the first part that is false."""
    operands, values = writer.operands(node.operands[:2], operand_types(writer, node, 0))
    result = writer.code.store(write_one_comparison(writer, node, 0, operands, values))
    writer.record((node, 0), result)
    for index in range(1, len(node.operators)):
        with writer.code.if_(result):
            left, right = node.operands[index : index + 2]
            left_types, right_types = operand_types(writer, node, index)
            left_operand = writer.operand(left, left_types)
            _, left_value = values  # the right side of the comparison before
            operands = [left_operand, writer.operand(right, right_types)]
            values = [left_value, writer.typed_value(right, right_types)]
            writer.require_type(left_operand, left_value, writer.analysis.types[left])
            writer.code.assign(result, write_one_comparison(writer, node, index, operands, values))
            writer.record((node, index), result)
    return result


def operand_types(writer: FunctionWriter, node: n.Compare, index: int) -> tuple[int, int]:
    """Return the types that one operator of a chain takes on its left and on its right."""
    left, right = _OPERAND_TYPES[node.operators[index]]
    if node.operators[index].startswith("conforms") and writer.depends_on_answer(node.operands[index + 1]):
        return left, right & ~STRING  # an answer never chooses a file
    return left, right


def write_one_comparison(
    writer: FunctionWriter, node: n.Compare, index: int, operands: list[Operand], pair: list[py.Code]
) -> py.Code:
    """Return the code for one operator of a chain, whose two operands have been evaluated."""
    operator = node.operators[index]
    if operator == "contains":
        operator, operands, pair = "in", operands[::-1], pair[::-1]
    a, b = pair
    left, right = (operand.node for operand in operands)
    left_types, right_types = writer.analysis.types[left], writer.analysis.types[right]
    if operator in ("==", "!="):
        # Python's `==` is JSON's whenever one side is a string.
        result = py.compare(a, "==", b)
        if STRING not in (left_types, right_types):
            result = py.if_else(writer.has_type(a, STRING), result, writer.call(equal, a, b))
    elif operator in ("in", "not in"):
        result = py.compare(a, "in", b)
        if left_types != STRING:
            always_text = py.constant((right_types & ANY) == STRING)
            other = writer.call(operations.is_member, writer.ref(tuple(operands)), a, b, always_text, writer.frame)
            result = py.if_else(writer.has_type(a, STRING), result, other)
    elif operator in _ORDERINGS:
        sign = writer.call(operations.compare_mixed, writer.ref(tuple(operands)), a, b, writer.frame)
        same_class = py.compare(py.type_of(a), "is", py.type_of(b))
        result = py.if_else(same_class, py.compare(a, operator, b), py.compare(sign, operator, py.constant(0)))
    elif operator.startswith("conforms"):
        result = py.method(_write_schema(writer, right, b, "strictly" in operator), "accepts", a)
    elif operator == "matches":
        result = writer.guarded(writer.call(matches, a, b), operands, pair)
    else:
        result = writer.guarded(writer.call(appears_in, a, b), operands, pair)
    if operator in ("!=", "not in"):
        return py.not_(result)
    return result


def _write_schema(writer: FunctionWriter, node: n.Expr, value: py.Code, strict: bool) -> py.Code:
    schema: py.Code
    if prepared := writer.analysis.prepared.get(node):
        schema = writer.ref(prepared)
    else:
        schema = writer.code.store(writer.call(CaseSchemas(strict, node.span, writer.module.references), value))
    writer.record((node, "schema"), schema)
    return schema
