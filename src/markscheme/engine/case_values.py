"""Evaluates one expression of a program for each case, with no answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from markscheme.engine.codegen.compiler import compile_expression
from markscheme.engine.codegen.writer import ModuleBuilder
from markscheme.engine.functions.registry import GraderError
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.undecided import Undecided
from markscheme.engine.values import STRING
from markscheme.model.answer import Row
from markscheme.syntax import nodes as n


def strings_for_cases(program: Program, node: n.Expr, cases: Iterable[Row]) -> Iterator[str]:
    """Yield the expression's value for each case for which it is a string. It must read no variable."""
    evaluate = compile_expression(ModuleBuilder(program.analysis, program.references, traced=False), node, STRING)
    for case in cases:
        with suppress(Undecided, GraderError):
            yield evaluate(EvalContext({}, case))
