"""The Python API: load a suite, then grade one answer or rescore the stored ones."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from markscheme.conversation.messages import user_text
from markscheme.conversation.transcripts import with_conversation
from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, user_error
from markscheme.engine.runtime.context import UNSET
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import rescore
from markscheme.model.answer import Row
from markscheme.model.conversation import UNREADABLE_HINT, UnreadableMessage
from markscheme.model.fields import FIELDS
from markscheme.model.finding import Finding
from markscheme.model.report import Report
from markscheme.store.join import Selection
from markscheme.suite.loaded import LoadedSuite, SuiteSpec, specs_for
from markscheme.suite.plain import to_json_data

PathLike = str | os.PathLike[str]


class Result(NamedTuple):
    """One answer's findings, worst first."""

    findings: list[Finding]

    @property
    def worst(self) -> str | None:
        """The worst grade, or None when the answer is clean."""
        if not self.findings:
            return None
        return self.findings[0].grade

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false; ask result.worst is None")

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "clean"


class Suite:
    """A loaded suite, which grades answers by its checks. One suite is safe to share between threads."""

    def __init__(self, loaded: LoadedSuite) -> None:
        self._loaded = loaded

    def __repr__(self) -> str:
        return f"Suite({self._loaded.label!r})"

    def grade(
        self,
        output: Any = UNSET,
        input: Any = UNSET,
        expected: Any = UNSET,
        *,
        case: Mapping[str, Any] | str | int | None = None,
        messages: Sequence[Any] | None = None,
        finish: str | None = None,
        tool_calls: Sequence[Mapping[str, Any]] = (),
        steps: Sequence[Mapping[str, Any]] = (),
        usage: Mapping[str, Any] | None = None,
        cost: float | None = None,
        seconds: float | None = None,
    ) -> Result:
        """Grade one answer: raw text, or a value that is already parsed. `case` is a whole case, or its id.

        With `messages`, in any vendor's form, the answer is that conversation, and needs no `output`. Its last call
        may be one that has not run yet.

        Raises MarkschemeError on an error of the suite itself, so that such an error is never taken for a clean answer.
        """
        given_fields = {
            "finish": finish,
            "tool_calls": tool_calls or None,
            "steps": steps or None,
            "usage": usage,
            "cost": cost,
            "seconds": seconds,
        }
        row: Row = {name: to_json_data(value) for name, value in given_fields.items() if value is not None}
        for name, value in row.items():
            _verify_field(name, value)
        if output is not UNSET:
            row["output"] = to_json_data(output)
        elif messages is None:
            raise user_error("there is nothing to grade", "pass an output, or messages=")
        case_row = self._find_case(case)
        if messages is not None:
            row = _add_conversation(row, messages)
            if case is None or isinstance(case, Mapping):
                case_row.setdefault("input", user_text(row["messages"]))
        for name, value in (("input", input), ("expected", expected)):
            if value is not UNSET:
                case_row[name] = to_json_data(value)
        program = self._loaded.program
        if not (marks := program.raw_findings(row, case_row)):
            return Result([])
        judgement = program.judge(row, case_row, marks)
        if judgement.errors:
            raise MarkschemeError(
                *(
                    Diagnostic(f"{error.check}: {error.message}", "", error.file, error.line)
                    for error in judgement.errors
                )
            )
        return Result(judgement.findings)

    def _find_case(self, given: object) -> Row:
        """A copy of the case that was given, whole or by its id."""
        if given is None:
            return {}
        case = to_json_data(given)
        if type(case) is dict:
            return case
        if type(case) not in (str, int):
            raise _type_error("case", "a dict, or the id of one of the suite's cases", given)
        cases, id = self._loaded.cases or {}, str(case)
        if id not in cases:
            hint = "it has no cases file; pass input and expected"
            if cases:
                hint = did_you_mean(id, cases, "check the id")
            raise user_error(f"the suite has no case {id!r}", hint, self._loaded.label)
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
        if isinstance(answers, str) or not isinstance(answers, Iterable):
            answers = [answers]
        paths = tuple(_as_path("answers", path) for path in answers)
        for name, value in (("arm", arm), ("only", only)):
            if not isinstance(value, str | int | None):
                raise _type_error(name, "a string", value)
        arms = () if arm is None else (arm,)
        ids = () if only is None else (str(only),)
        return rescore(self._loaded, GradingOptions(paths, Selection(arms, ids), reveal=reveal, workers=1))


def _add_conversation(row: Row, messages: object) -> Row:
    data = to_json_data(messages)
    if type(data) is not list:
        raise _type_error("messages", "a list of messages", messages)
    try:
        return with_conversation({**row, "messages": data})
    except UnreadableMessage as error:
        raise user_error(f"the conversation cannot be read: {error}", UNREADABLE_HINT) from None


def _verify_field(name: str, value: Any) -> None:
    """Raise if `value` has the wrong type for this field of an answer."""
    field = FIELDS[name]
    if type(value) not in field.types:
        raise _type_error(name, field.description, value)
    if type(value) is list:
        for item in value:
            if type(item) is not dict:
                raise _type_error(f"each of {name}", "a dict", item)


def _as_path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise _type_error(name, "a path", value)
    return os.fspath(value)


def _type_error(name: str, wanted: str, value: object) -> MarkschemeError:
    return user_error(f"{name} has the type {type(value).__name__}", f"pass {wanted}")


def load(path: PathLike, *, cases: PathLike | None = None, as_of: str | None = None) -> Suite:
    """Load a suite's folder, a `NAME.grade.toml`, or one check file. Raises MarkschemeError with every error."""
    base = SuiteSpec()
    if cases is not None:
        base = base._replace(cases=_as_path("cases", cases))
    if as_of is not None:
        base = base._replace(as_of=str(as_of))
    found = specs_for([_as_path("path", path)], base)
    if len(found) > 1:
        raise user_error(f"there are {len(found)} suites here", f"name one, such as {found[0].label}", path)
    return Suite(LoadedSuite(found[0]))
