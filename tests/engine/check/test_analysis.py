"""The types that make mypy report a forgotten class of node."""

from typing import get_args

from markscheme.engine.check.analysis import ConcreteExpr
from markscheme.syntax import nodes


def test_concrete_expr_lists_every_class_of_expression():
    assert set(get_args(ConcreteExpr)) == set(nodes.Expr.__subclasses__())
