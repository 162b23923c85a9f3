"""The ways to get an answer. Each is imported only when an arm uses it."""

from __future__ import annotations

from markscheme.runner.providers.base import Provider
from markscheme.suite.loaded import LoadedSuite


def open_provider(suite: LoadedSuite, name: str) -> Provider:
    """Raises MarkschemeError if the arm could make no call. It makes none itself."""
    match suite.arms[name].provider:
        case "mock":
            from markscheme.runner.providers.mock import Mock

            return Mock(suite, name)
        case "command":
            from markscheme.runner.providers.command import Command

            return Command(suite, name)
        case "python":
            from markscheme.runner.providers.function import Function

            return Function(suite, name)
        case _:
            from markscheme.runner.providers.http import Http

            return Http(suite, name)
