"""The run that the kill drill kills: `python -m markscheme.preflight.crash_test_child SUITE SCRATCH ANSWERS ID…`.

After that many answers, it says so in the middle of the next call, and waits.
"""

import sys
from itertools import count

from markscheme.model.answer import Row
from markscheme.runner.providers.base import ProviderRequest
from markscheme.runner.providers.mock import Mock
from markscheme.runner.rehearsal import rehearsal
from markscheme.runner.run import run_suite
from markscheme.store.join import Selection
from markscheme.suite.loaded import LoadedSuite, specs_for

IN_FLIGHT = "a call is in flight"


def main(place: str, scratch: str, answers: str, *ids: str) -> None:
    calls, parent = count(), sys.stdout

    class Stalling(Mock):
        def ask(self, question: ProviderRequest) -> Row:
            if next(calls) == int(answers):
                print(IN_FLIGHT, file=parent, flush=True)
                # It ends when the drill's end of the pipe does, so this process never outlives the drill.
                sys.stdin.read()
            return super().ask(question)

    suite = rehearsal(LoadedSuite(specs_for([place])[0]), scratch, repeats=2)
    run_suite(suite, Selection(ids=ids), jobs=1, opener=Stalling)


if __name__ == "__main__":
    main(*sys.argv[1:])
