"""Suites from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, fault
from markscheme.engine.runtime.context import UNSET
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.model.answer import Row
from markscheme.model.finding import Finding
from markscheme.model.report import Report
from markscheme.store.join import Selection
from markscheme.suite.loaded import LoadedSuite, SuiteSpec, specs_for
from markscheme.suite.plain import plain

PathLike = str | os.PathLike[str]

_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "finish": ((str,), 'a string, such as "stop" or "length"'),
    "tool_calls": ((list,), "a list of dicts, each with a name and arguments"),
    "steps": ((list,), "a list of dicts, each with a name and an output"),
    "usage": ((dict,), "a dict"),
    "cost": ((int, float), "a number of dollars"),
    "seconds": ((int, float), "a number"),
}


class Result(NamedTuple):
    """One answer's findings, worst first."""

    findings: list[Finding]

    @property
    def worst(self) -> str | None:
        """The worst grade, or None when the answer is clean."""
        return self.findings[0].grade if self.findings else None

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false; ask result.worst is None")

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
        case: Mapping[str, Any] | str | int | None = None,
        finish: str | None = None,
        tool_calls: Sequence[Mapping[str, Any]] = (),
        steps: Sequence[Mapping[str, Any]] = (),
        usage: Mapping[str, Any] | None = None,
        cost: float | None = None,
        seconds: float | None = None,
    ) -> Result:
        """Grade one answer: raw text, or a value that is already parsed. `case` is a whole case, or its id.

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
        for name, value in row.items():
            _verify_kind(name, value)
        row["output"] = plain(output)
        whole = self._case(case)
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

    def _case(self, given: object) -> Row:
        case = {} if given is None else plain(given)
        if type(case) is dict:
            return case
        if type(case) not in (str, int):
            raise _wrong_kind("case", "a dict, or the id of one of the suite's cases", given)
        cases, id = self._loaded.cases or {}, str(case)
        if id not in cases:
            hint = did_you_mean(id, cases, "check the id" if cases else "it has no cases file; pass input and expected")
            raise fault(f"the suite has no case {id!r}", hint, self._loaded.label)
        return dict(cases[id])

    def rescore(
        self,
        answers: PathLike | Iterable[PathLike] = (),
        *,
        arm: str | None = None,
        only: str | None = None,
        reveal: bool = False,
    ) -> Report:
        """Grade the suite's stored answers, or those in the given files, as `grade --rescore` does."""
        given = answers if isinstance(answers, Iterable) and not isinstance(answers, str) else [answers]
        paths = tuple(_path("answers", path) for path in given)
        for name, value in (("arm", arm), ("only", only)):
            if not isinstance(value, str | int | None):
                raise _wrong_kind(name, "a string", value)
        selection = Selection(() if arm is None else (arm,), () if only is None else (str(only),))
        return rescore(self._loaded, GradingOptions(paths, selection, reveal=reveal, workers=1))


def _verify_kind(name: str, value: Any) -> None:
    types, wanted = _KINDS[name]
    if type(value) not in types:
        raise _wrong_kind(name, wanted, value)
    for item in value if type(value) is list else ():
        if type(item) is not dict:
            raise _wrong_kind(f"each of {name}", "a dict", item)


def _path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise _wrong_kind(name, "a path", value)
    return os.fspath(value)


def _wrong_kind(name: str, wanted: str, value: object) -> MarkschemeError:
    return fault(f"{name} has the type {type(value).__name__}", f"pass {wanted}")


def load(path: PathLike, *, cases: PathLike | None = None, as_of: str | None = None) -> Suite:
    """Load a suite's folder, a `NAME.grade.toml`, or one check file. Raises MarkschemeError with every fault."""
    base = SuiteSpec(
        cases=None if cases is None else _path("cases", cases), as_of=None if as_of is None else str(as_of)
    )
    found = specs_for([_path("path", path)], base)
    if found[1:]:
        raise fault(f"there are {len(found)} suites here", f"name one, such as {found[0].label}", path)
    return Suite(LoadedSuite(found[0]))
