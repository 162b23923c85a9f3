"""Calls to Python statements: the user's functions, the built-in ones, and those written out in line."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from markscheme.engine.check.analysis import SPECIAL_FORMS, UNKNOWN
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.module import SUBJECT
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.truncated import OPEN_LIST
from markscheme.engine.runtime.undecided import BadOperand, Frame, Operand, refuse
from markscheme.engine.runtime.values import BOOLEAN, LIST, STRING
from markscheme.syntax import nodes as n

if TYPE_CHECKING:
    from markscheme.engine.codegen.expressions import ExpressionWriter


def write_call(writer: ExpressionWriter, node: n.Call) -> py.Code:
    function = writer.analysis.bindings[node.function]
    arguments = writer.analysis.arguments[node]
    given = [argument for argument in arguments if argument]
    if isinstance(function, n.Let):
        _, values = writer.operands(given, [UNKNOWN] * len(given))
        start = writer.let_function(function, [writer.depends_on_answer(argument) for argument in given])
        result = writer.code.keep(py.call(*start, *values))
        writer.record((node, "frame"), py.item(py.attribute(SUBJECT, "frames"), writer.ref(function)))
        return result
    assert isinstance(function, Builtin)
    if function is SPECIAL_FORMS["table"]:
        return writer.ref(writer.analysis.prepared[node])
    if function is SPECIAL_FORMS["step"]:
        return py.method(SUBJECT, "step", writer.checked(given[0], STRING))
    if function is SPECIAL_FORMS["any"] or function is SPECIAL_FORMS["all"]:
        return _quantifier(writer, given[0], decisive=function.name == "any")
    if function is BUILTINS["first"]:
        # The first item of a cut list is known.
        operands, values = writer.operands(given, [function.kinds[0] | OPEN_LIST])
        return writer.run(operations.index, writer.ref(tuple(operands * 2)), values[0], py.constant(0), writer.frame)
    return _builtin(writer, function, arguments)


def _builtin(writer: ExpressionWriter, function: Builtin, arguments: list[n.Expr | None]) -> py.Code:
    by = arguments[2] if function is BUILTINS["without"] else None
    given = {at: argument for at, argument in enumerate(arguments) if argument and argument is not by}
    wanted = [function.kinds[min(at, len(function.kinds) - 1)] for at in given]
    checked = dict(zip(given, zip(*writer.operands(list(given.values()), wanted), strict=True), strict=True))
    operands, values = [], []
    for at, argument in enumerate(arguments):
        if at in checked:
            operand, value = checked[at]
            operands.append(operand)
        elif argument is None:
            value = writer.ref(function.defaults[at - len(arguments)])
            operands += operands[-1:]
        else:
            value = _pairing(writer, argument, operands)
        values.append(value)
    return writer.guarded(writer.run(function.run, *values), operands, values)


def _pairing(writer: ExpressionWriter, by: n.Expr, lists: list[Operand]) -> py.Code:
    assert isinstance(by, n.Name)
    let = writer.analysis.bindings[by]
    assert isinstance(let, n.Let)
    sides = [operand.from_answer for operand in lists]
    result = Operand(let.value, any(sides) or writer.depends_on_answer(by), BOOLEAN)
    return writer.code.keep(writer.run(_predicate, writer.ref(result), *writer.let_function(let, sides)))


def _predicate(result: Operand, function: Callable[..., Any], *context: Any) -> Callable[[Any, Any], bool]:
    def holds(a: Any, b: Any) -> bool:
        value = function(*context, a, b)
        if not isinstance(value, bool):
            raise refuse(result, value, None)
        return value

    return holds


def _quantifier(writer: ExpressionWriter, items: n.Expr, decisive: bool) -> py.Code:
    """`any` or `all`, which stop at the first item that is `decisive`."""
    if not (isinstance(items, n.Comprehension) and items.is_generator):
        (operand,), (value,) = writer.operands([items], [LIST | OPEN_LIST])
        return writer.run(_scan, writer.ref(operand), value, py.constant(decisive), writer.frame)
    result = writer.code.keep(py.constant(not decisive))
    _search(writer, items, items.clauses, result, decisive)
    return result


def _search(
    writer: ExpressionWriter, node: n.Comprehension, clauses: tuple[n.For, ...], result: Any, decisive: bool
) -> None:
    with writer.loops(clauses[:1]):
        if clauses[1:]:
            _search(writer, node, clauses[1:], result, decisive)
        else:
            writer.code.assign(result, writer.condition(node.element))
        with writer.code.when(result if decisive else py.negation(result)):
            writer.code.leave_loop()


def _scan(operand: Operand, items: Any, decisive: bool, frame: Frame | None) -> bool:
    for item in items:
        if type(item) is not bool:
            raise BadOperand(operand, items, frame, "holds an item that is not true or false")
        if item == decisive:
            return decisive
    return not decisive
