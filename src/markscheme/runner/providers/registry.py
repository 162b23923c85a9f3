"""Choose an arm's provider. Each is imported only when an arm uses it, since the HTTP client is slow to import."""

from __future__ import annotations

from markscheme.runner.providers.base import Provider
from markscheme.suite.loaded import LoadedSuite


def open_provider(suite: LoadedSuite, name: str) -> Provider:
    """Return the provider of the arm `name`, without calling it. Raises MarkschemeError if it could make no call."""
    match suite.arms[name].provider:
        case "mock":
            from markscheme.runner.providers.mock import MockProvider

            return MockProvider(suite, name)
        case "command":
            from markscheme.runner.providers.command import CommandProvider

            return CommandProvider(suite, name)
        case "python":
            from markscheme.runner.providers.function import FunctionProvider

            return FunctionProvider(suite, name)
        case _:
            from markscheme.runner.providers.http import HttpProvider

            return HttpProvider(suite, name)
