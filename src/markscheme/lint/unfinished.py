"""Checks that can never fail, as `grade add` leaves them."""

from collections.abc import Iterator

from markscheme.diagnostics import Diagnostic
from markscheme.engine.program import Program
from markscheme.syntax import nodes as n


def unfinished_checks(program: Program) -> Iterator[Diagnostic]:
    for check in program.checks:
        requires = check.node.requires if isinstance(check.node, n.Check) else ()
        if requires and all(isinstance(r.condition, n.Literal) and r.condition.value is True for r in requires):
            hint = "put what a right answer must do in place of `true`"
            yield Diagnostic.at(requires[0].span, f"{check.name!r} is unfinished, and passes every answer", hint)
