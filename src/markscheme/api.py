"""Suites from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.engine.findings import Finding
from markscheme.engine.subject import UNSET
from markscheme.files.documents import Row
from markscheme.records.answers import Selection
from markscheme.replay.options import Options
from markscheme.replay.report import Report
from markscheme.replay.rescore import rescore
from markscheme.suite.loaded import LoadedSuite, Recipe, recipes_for
from markscheme.suite.plain import plain

PathLike = str | os.PathLike[str]


class Result(NamedTuple):
    """One answer's findings, worst first."""

    findings: list[Finding]

    @property
    def worst(self) -> str | None:
        """The worst grade, or None when the answer is clean."""
        return self.findings[0].grade if self.findings else None

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "clean"


class Suite:
    """Loaded criteria. One suite is safe to share between threads."""

    def __init__(self, loaded: LoadedSuite) -> None:
        self._loaded = loaded

    def __repr__(self) -> str:
        return f"Suite({self._loaded.label!r})"

    def grade(
        self,
        output: Any,
        input: Any = UNSET,
        expected: Any = UNSET,
        *,
        case: Mapping[str, Any] | None = None,
        finish: str | None = None,
        tool_calls: Sequence[Mapping[str, Any]] = (),
        steps: Sequence[Mapping[str, Any]] = (),
        usage: Mapping[str, Any] | None = None,
        cost: float | None = None,
        seconds: float | None = None,
    ) -> Result:
        """Grade one answer: raw text, or a value that is already parsed.

        Raises MarkschemeError when the suite is at fault, so that a fault is never taken for a clean answer.
        """
        stored = {
            "finish": finish,
            "tool_calls": tool_calls or None,
            "steps": steps or None,
            "usage": usage,
            "cost": cost,
            "seconds": seconds,
        }
        row: Row = {name: plain(value) for name, value in stored.items() if value is not None}
        row["output"] = plain(output)
        whole: Row = plain(case) if case else {}
        for name, value in (("input", input), ("expected", expected)):
            if value is not UNSET:
                whole[name] = plain(value)
        program = self._loaded.program
        if not (marks := program.marks(row, whole)):
            return Result([])
        judgement = program.judge(row, whole, marks)
        if judgement.errors:
            raise MarkschemeError(
                *(Diagnostic(f"{e.check}: {e.message}", "", e.file, e.line) for e in judgement.errors)
            )
        return Result(judgement.findings)

    def rescore(
        self,
        answers: PathLike | Iterable[PathLike] = (),
        *,
        arm: str | None = None,
        only: str | None = None,
        reveal: bool = False,
    ) -> Report:
        """Grade the suite's stored answers, or those in the given files, as `grade --rescore` does."""
        paths = [answers] if isinstance(answers, str | os.PathLike) else answers
        selection = Selection(() if arm is None else (arm,), () if only is None else (str(only),))
        return rescore(
            self._loaded, Options(tuple(os.fspath(path) for path in paths), selection, reveal=reveal, workers=1)
        )


def load(path: PathLike, *, cases: PathLike | None = None, as_of: str | None = None) -> Suite:
    """Load a suite's folder, a `NAME.grade.toml`, or one check file. Raises MarkschemeError with every fault."""
    base = Recipe(cases=None if cases is None else os.fspath(cases), as_of=None if as_of is None else str(as_of))
    found = recipes_for([os.fspath(path)], base)
    if found[1:]:
        raise fault(f"there are {len(found)} suites here", f"name one, such as {found[0].label}", path)
    return Suite(LoadedSuite(found[0]))
