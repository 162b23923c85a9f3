"""Compiles calls: of `let`s, of built-in and Python functions, and of the special forms."""

from __future__ import annotations

import ast

from markscheme.engine.check.analysis import BY_RESULTS, SPECIAL_FORMS, UNKNOWN
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.formats import FORMAT_FUNCTIONS, write_format_call
from markscheme.engine.codegen.writer import CONTEXT, FunctionWriter
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime import operations
from markscheme.engine.runtime.undecided import OPEN_LIST, Operand
from markscheme.engine.values import LIST, STRING
from markscheme.syntax import nodes as n


def write_call(writer: FunctionWriter, node: n.Call) -> py.Code:
    """Write a call, and return the code for its result."""
    function = writer.analysis.bindings[node.function]
    arguments = writer.analysis.arguments[node]
    given = [argument for argument in arguments if argument]
    if isinstance(function, n.Let):
        _, values = writer.operands(given, [UNKNOWN] * len(given))
        start = writer.let_function(function, [writer.depends_on_answer(argument) for argument in given])
        result = writer.code.store(py.call(*start, *values))
        writer.record((node, "frame"), py.item(py.attribute(CONTEXT, "frames"), writer.ref(function)))
        return result
    assert isinstance(function, Builtin)
    if function in FORMAT_FUNCTIONS:
        return write_format_call(writer, node, function)
    if function is SPECIAL_FORMS["table"]:
        return writer.ref(writer.analysis.prepared[node])
    if function is SPECIAL_FORMS["rate"]:
        check, group = (writer.typed_value(argument, STRING) if argument else py.NONE for argument in arguments)
        return py.call(writer.module.variable(writer.analysis.prepared[node]), check, group)
    if function is SPECIAL_FORMS["step"]:
        return py.method(CONTEXT, "step", writer.typed_value(given[0], STRING))
    if function is SPECIAL_FORMS["any"] or function is SPECIAL_FORMS["all"]:
        return _write_any_or_all(writer, given[0], stop_at=function.name == "any")
    if function is BUILTINS["first"]:
        # The first item of a cut list is known.
        operands, values = writer.operands(given, [function.kinds[0] | OPEN_LIST])
        return writer.call(
            operations.get_item, writer.ref(tuple(operands * 2)), values[0], py.constant(0), writer.frame
        )
    return _write_builtin_call(writer, function, arguments)


def _write_builtin_call(writer: FunctionWriter, function: Builtin, arguments: list[n.Expr | None]) -> py.Code:
    by = None
    if function in BY_RESULTS:
        _, _, by = arguments
    given = {index: argument for index, argument in enumerate(arguments) if argument and argument is not by}
    last_parameter = len(function.kinds) - 1  # a variadic one takes all further arguments
    wanted = [function.kinds[min(index, last_parameter)] for index in given]
    given_operands, given_values = writer.operands(list(given.values()), wanted)
    evaluated = zip(given_operands, given_values, strict=True)
    operands, values = [], []
    for index, argument in enumerate(arguments):
        if index in given:
            operand, value = next(evaluated)
            operands.append(operand)
        elif argument is None:
            value = writer.ref(function.defaults[index - len(arguments)])
            operands += operands[-1:]  # if a default is refused, the argument before it is blamed
        else:
            value = _write_by(writer, argument, operands, BY_RESULTS[function])
        values.append(value)
    return writer.guarded(writer.call(function.run, *values), operands, values)


def _write_by(writer: FunctionWriter, by: n.Expr, lists: list[Operand], results: int) -> py.Code:
    """Write the function for the `by` argument of `without` or `pairs`, which may give the types `results`."""
    assert isinstance(by, n.Name)
    let = writer.analysis.bindings[by]
    assert isinstance(let, n.Let)
    from_answer = [operand.from_answer for operand in lists]
    result = Operand(let.value, any(from_answer) or writer.depends_on_answer(by), results)
    return writer.code.store(
        writer.call(operations.make_by, writer.ref(result), *writer.let_function(let, from_answer))
    )


def _write_any_or_all(writer: FunctionWriter, items: n.Expr, stop_at: bool) -> py.Code:
    """Write `any` or `all`, which stop at the first item that equals `stop_at`."""
    if not (isinstance(items, n.Comprehension) and items.is_generator):
        (operand,), (value,) = writer.operands([items], [LIST | OPEN_LIST])
        return writer.call(operations.any_or_all, writer.ref(operand), value, py.constant(stop_at), writer.frame)
    result = writer.code.store(py.constant(not stop_at))
    _write_search(writer, items, items.clauses, result, stop_at)
    return result


def _write_search(
    writer: FunctionWriter, node: n.Comprehension, clauses: tuple[n.For, ...], result: ast.Name, stop_at: bool
) -> None:
    """Write the nested loops of a generator, each of which ends once `result` equals `stop_at`."""
    outer, *inner = clauses
    with writer.loops([outer]):
        if inner:
            _write_search(writer, node, tuple(inner), result, stop_at)
        else:
            writer.code.assign(result, writer.condition(node.element))
        with writer.code.if_(result if stop_at else py.not_(result)):
            writer.code.break_()
