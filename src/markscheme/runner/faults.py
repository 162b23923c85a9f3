"""Faults of an arm that show only when it is to run."""

from markscheme.diagnostics import MarkschemeError
from markscheme.suite.config_file import config_fault
from markscheme.suite.config_rules import Problem
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite


def config_path(suite: LoadedSuite) -> str:
    assert suite.layout
    return suite.layout.path(CONFIG)


def arm_fault(suite: LoadedSuite, name: str, message: str, hint: str, key: str = "") -> MarkschemeError:
    problem = Problem(("arms", name, *key.split()), f"the arm `{name}` {message}", hint)
    return MarkschemeError(config_fault(config_path(suite), problem, suite.references.read_context))
