"""Compiles calls of `code`, `yaml` and `sql`, whose result also depends on how the answer ended."""

from __future__ import annotations

from markscheme.engine.check.analysis import SPECIAL_FORMS
from markscheme.engine.codegen import pyast as py
from markscheme.engine.codegen.writer import CONTEXT, FunctionWriter
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.code_blocks import last_code_block
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.truncation import is_known_whole, require_uncut
from markscheme.syntax import nodes as n

FORMAT_FUNCTIONS = (BUILTINS["code"], BUILTINS["yaml"], SPECIAL_FORMS["sql"])


def write_format_call(writer: FunctionWriter, node: n.Call, function: Builtin) -> py.Code:
    """Write a call of one of FORMAT_FUNCTIONS, and return the code for its result."""
    given = [argument for argument in writer.analysis.arguments[node] if argument]
    operands, values = writer.operands(given, function.kinds[: len(given)])
    if function is BUILTINS["code"]:
        text, language, *_ = (*values, py.NONE)
        is_whole: py.Code = py.constant(False)
        if operands[0].from_answer:
            is_whole = writer.call(is_known_whole, CONTEXT)
        return writer.code.store(writer.call(last_code_block, text, language, is_whole))
    if function is BUILTINS["yaml"]:
        text_index, call = 0, writer.call(function.run, *values)
    else:
        text_index, call = 1, writer.call(writer.analysis.prepared[node], CONTEXT, *values)
    if operands[text_index].from_answer:
        writer.code.evaluate(writer.call(require_uncut, CONTEXT, values[text_index]))
    return writer.guarded(call, operands, values)
