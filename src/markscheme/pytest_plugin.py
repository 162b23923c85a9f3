"""`pytest --grade`. Every pytest run loads this file, so it imports nothing of ours until the flag is given."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add `--grade` and `--grade-reveal`."""
    group = parser.getgroup("markscheme")
    group.addoption("--grade", action="store_true", help="also collect markscheme suites, with a test per case")
    group.addoption("--grade-reveal", action="store_true", help="show the content of held-out cases")


def pytest_configure(config: pytest.Config) -> None:
    """Load the collector of suites if `--grade` was given."""
    if config.getoption("--grade"):
        config.pluginmanager.import_plugin("markscheme.pytest_suites")


class GradeWarning(UserWarning):
    """The warning for a finding or a notice that does not block shipping."""
