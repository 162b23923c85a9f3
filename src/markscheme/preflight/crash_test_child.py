"""The child process that the crash drill kills in the middle of a call.

Usage: `python -m markscheme.preflight.crash_test_child SUITE SCRATCH ANSWERS ID…`
"""

import sys
from itertools import count

from markscheme.model.answer import Row
from markscheme.runner.providers.base import ProviderRequest
from markscheme.runner.providers.mock import MockProvider
from markscheme.runner.run import run_suite
from markscheme.runner.suite_overrides import with_mock_arms
from markscheme.store.join import Selection
from markscheme.suite.loaded import LoadedSuite, specs_for

IN_FLIGHT_MESSAGE = "a call is in flight"


def main(suite_path: str, scratch: str, answers: str, *ids: str) -> None:
    """Run the suite with mock arms. After `answers` calls, announce the next one and wait to be killed."""
    calls, parent_pipe = count(), sys.stdout

    class StallingProvider(MockProvider):
        """A mock that blocks on one call."""

        def send(self, request: ProviderRequest) -> Row:
            """Answer as the mock does, once any wait is over."""
            if next(calls) == int(answers):
                print(IN_FLIGHT_MESSAGE, file=parent_pipe, flush=True)
                # It ends when the drill's end of the pipe does, so this process never outlives the drill.
                sys.stdin.read()
            return super().send(request)

    suite = with_mock_arms(LoadedSuite(specs_for([suite_path])[0]), scratch, repeats=2)
    run_suite(suite, Selection(ids=ids), jobs=1, provider_factory=StallingProvider)


if __name__ == "__main__":
    main(*sys.argv[1:])
