"""The result of a probe. It holds nothing that a report may not show, and its field names are the JSON report's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic
from markscheme.engine.values import MISSING
from markscheme.suggest.suggester import Suggestion, Suspicion


class Change(NamedTuple):
    """One kind of change, how often it mattered, and one answer that shows it."""

    kind: str
    times: int
    id: str
    arm: str
    held_out: bool
    """Whether the answer may not be shown. If so, the fields below are left empty."""
    path: str = ""
    before: Any = MISSING
    after: Any = MISSING
    item: Any = MISSING
    """The item that a list gained or lost."""


class Unnoticed(NamedTuple):
    """One kind of damage that got no finding, out of `tried` times, and the checks that it made err."""

    change: Change
    tried: int
    erred: tuple[str, ...]


class BlindSpot(NamedTuple):
    """A field where some damage got no finding."""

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
    """The line to paste if the uncaught damage does not matter."""
    searched: bool
    """Whether a suggestion was looked for. That is done only for the worst blind spots."""


class FlippedCheck(NamedTuple):
    """A check whose verdict a rewrite or a respelling changed."""

    check: str
    file: str
    line: int
    change: Change
    was: str
    now: str


class Coverage(NamedTuple):
    """How much of the damage to one field was noticed, and by which checks, the most frequent first."""

    path: str
    tried: int
    noticed: int
    checks: list[str]


class ProbeResult(NamedTuple):
    """All that probing one suite found."""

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
    brittle: Sequence[FlippedCheck] = ()
    """The checks that a rewrite flipped. They fail the probe."""
    advice: Sequence[FlippedCheck] = ()
    """The checks that a respelling flipped. They do not fail the probe."""
    coverage: Sequence[Coverage] = ()
    exempt: Sequence[tuple[str, str]] = ()
    """The path and the reason of each `exempt` that covered something."""
    wording_checks: Sequence[str] = ()
    """The checks that read how an answer is written, and so are not tried on rewrites."""
    warnings: Sequence[Diagnostic] = ()
    errors: Sequence[Diagnostic] = ()

    @property
    def damaged(self) -> int:
        """The number of damaged answers that were either noticed or missed."""
        return sum(row.tried for row in self.coverage)

    @property
    def noticed(self) -> int:
        """The number of damaged answers that got a finding."""
        return sum(row.noticed for row in self.coverage)

    @property
    def verdict(self) -> str:
        """`pass`, `fail` or `error`."""
        if self.errors:
            return "error"
        if self.blind_spots or self.brittle:
            return "fail"
        return "pass"
