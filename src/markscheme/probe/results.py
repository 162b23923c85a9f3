"""What a probe found, with nothing in it that a report may not show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic
from markscheme.engine.runtime.values import MISSING

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2}


class Change(NamedTuple):
    """One kind of change, how often it mattered, and one answer that shows it."""

    kind: str
    times: int
    id: str
    arm: str
    held_out: bool
    path: str = ""
    before: Any = MISSING
    after: Any = MISSING
    item: Any = MISSING


class Unnoticed(NamedTuple):
    change: Change
    tried: int
    erred: tuple[str, ...]


class Suggestion(NamedTuple):
    text: str
    catches: int
    passes: int
    """Clean stored answers, or examples if there are none."""
    flags: tuple[str, ...]
    """Answers that it fails, all of which are clean only under the older criteria that were asked for."""


class Suspicion(NamedTuple):
    """A condition that nearly every clean answer meets. The few that do not may be wrong."""

    condition: str
    passes: int
    ids: tuple[str, ...]


class BlindSpot(NamedTuple):
    path: str
    role: str
    tried: int
    missed: int
    damage: list[Unnoticed]
    suggestion: Suggestion | None
    suspicion: Suspicion | None
    uncaught: tuple[str, ...]
    """The kinds of damage that the suggestion does not always catch."""
    exempt: str
    """The line to paste if the rest does not matter; empty when nothing is left."""
    searched: bool


class Flipped(NamedTuple):
    """A check whose verdict a rewrite or a respelling changed."""

    check: str
    file: str
    line: int
    change: Change
    was: str
    now: str


class Coverage(NamedTuple):
    path: str
    tried: int
    noticed: int
    checks: list[str]


class Probe(NamedTuple):
    suite: str
    seed: int
    as_of: str | None = None
    answers: int = 0
    clean: int = 0
    probed: int = 0
    examples: int = 0
    undecided: int = 0
    rewrites: int = 0
    blind_spots: Sequence[BlindSpot] = ()
    brittle: Sequence[Flipped] = ()
    advice: Sequence[Flipped] = ()
    coverage: Sequence[Coverage] = ()
    exempt: Sequence[tuple[str, str]] = ()
    wording_checks: Sequence[str] = ()
    warnings: Sequence[Diagnostic] = ()
    faults: Sequence[Diagnostic] = ()

    @property
    def damaged(self) -> int:
        return sum(row.tried for row in self.coverage)

    @property
    def noticed(self) -> int:
        return sum(row.noticed for row in self.coverage)

    @property
    def verdict(self) -> str:
        return "error" if self.faults else "fail" if self.blind_spots or self.brittle else "pass"
