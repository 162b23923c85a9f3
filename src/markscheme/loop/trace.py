"""The record of one request's way through a loop, to read or to store as an answer with steps."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

from markscheme.diagnostics import escape_unprintable, plural, user_error
from markscheme.engine.explain.display import show
from markscheme.model.answer import STORE_FORMAT, Row
from markscheme.model.json_text import dumps
from markscheme.store.ledger import dollars
from markscheme.suite.plain import to_json_data

_INDENT = " " * 14
_MAX_UNQUOTED_LENGTH = 100


class Trace:
    """The stages that ran for one request. `str(trace)` is for a person to read, and all data is returned as copies."""

    def __init__(self, given: Any, steps: Sequence[Row], answers: Sequence[Row], ending: Row) -> None:
        self._input = given
        self._steps = steps
        self._answers = answers
        self._ending = ending

    @property
    def steps(self) -> list[dict[str, Any]]:
        """Each stage that ran: its `name`, `attempt` and `seconds`, and any `input`, `output`, `cost` or `error`."""
        return [to_json_data(step) for step in self._steps]

    @property
    def attempts(self) -> int:
        """How many times the work was called."""
        return sum(step["name"] == "work" for step in self._steps)

    @property
    def cost(self) -> float | None:
        """The dollars that the stages reported, or None if none did."""
        return total_cost(self._steps)

    def row(self, *, id: str | None = None, attempt: int | None = None) -> dict[str, Any]:
        """Return the trace as a stored answer, with the output of `attempt` or else of the last to give one."""
        if attempt is not None and attempt not in range(1, len(self._answers) + 1):
            raise user_error(
                f"attempt {attempt!r} gave no answer", f"this run has {plural(len(self._answers), 'answer')}"
            )
        answer: Row = {"output": None}
        if attempt is not None:
            answer = self._answers[attempt - 1]
        elif self._answers:
            answer = self._answers[-1]
        row: Row = {"format": STORE_FORMAT}
        if id is not None:
            row["id"] = id
        row |= {"input": self._input, **answer}
        if not self._answers:
            row["error"] = self._ending["reason"]
        if attempt is None and self.cost is not None:
            row["cost"] = self.cost
        # The work's own steps come first, so that `step("name")` finds on replay what it found live.
        row["steps"] = [*answer.get("steps", ()), *self._steps]
        row["loop"] = self._ending
        return dict(to_json_data(row))

    def save(self, path: str | os.PathLike[str], *, id: str | None = None, attempt: int | None = None) -> None:
        """Add `row()` to a `.jsonl` file, or write it as a new file of any other name. Nothing is overwritten."""
        row = self.row(id=id, attempt=attempt)
        is_jsonl = os.fspath(path).endswith(".jsonl")
        try:
            os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
            with open(path, "a+b" if is_jsonl else "xb") as file:
                data = dumps(row, indent=not is_jsonl).encode() + b"\n"
                if is_jsonl and _lacks_final_newline(file):
                    data = b"\n" + data
                file.write(data)
        except OSError as error:
            hint = "choose a new name, or a `.jsonl` file to add to"
            raise user_error(f"cannot save the trace: {error.strerror or error}", hint, path) from None

    def __str__(self) -> str:
        lines = [f"   {'input':<10} {show(self._input)}"]
        for step in self._steps:
            first, *rest = _describe_step(step)
            cost = _cost_suffix(step.get("cost"))
            lines.append(f"{step['attempt']:<2} {step['name']:<10} {first}{cost}")
            lines += [_INDENT + line for line in rest]
        if left_out := self._ending["left_out"]:
            lines.append(f"left out, as they need the answer key: {', '.join(left_out)}")
        lines.append(self._ending["reason"] + _cost_suffix(self.cost))
        return "\n".join(map(escape_unprintable, lines))

    def __repr__(self) -> str:
        return f"<Trace: {plural(len(self._steps), 'step')}, {self._ending['reason']}>"


def total_cost(steps: Sequence[Row]) -> float | None:
    """Return the sum of the steps' costs, or None if no step has one."""
    costs = [step["cost"] for step in steps if "cost" in step]
    if not costs:
        return None
    # Rounded, so that 0.1 and 0.7 reach a cap of 0.8.
    return round(sum(costs), 12)


def _cost_suffix(cost: float | None) -> str:
    return f" · {dollars(cost)}" if cost else ""


def _lacks_final_newline(file: Any) -> bool:
    if not file.tell():
        return False
    file.seek(-1, os.SEEK_END)
    return bool(file.read(1) != b"\n")


def _describe_step(step: Row) -> Iterator[str]:
    output: Any = step.get("output")
    if "error" in step:
        yield f"error: {step['error']}"
    elif step["name"] in ("decide", "escalate"):
        confidence = "unusable" if output["confidence"] is None else f"{output['confidence']:g}"
        yield f"{_describe_proposal(output)}, confidence {confidence}"
    elif step["name"] == "guardrail":
        yield f"{step['input']['guardrail']} {'allows' if output else 'blocks'} {_describe_proposal(step['input'])}"
    elif step["name"] == "verify":
        yield "passed" if output["passed"] else "failed"
        yield from (
            f"{finding['grade'].upper()} · {finding['check']}: {finding['message']}" for finding in output["findings"]
        )
    elif step["name"] == "assemble":
        yield "done"
    else:
        calls = "".join(f", calls {show(call)}" for call in step.get("tool_calls", ()))
        yield _describe_output(output) + calls


def _describe_output(output: Any) -> str:
    """Return short text as it is, on one line, and anything else as a quoted value."""
    if type(output) is str:
        text = " ".join(output.split())
        if 0 < len(text) <= _MAX_UNQUOTED_LENGTH:
            return text
    return show(output)


def _describe_proposal(proposal: Row) -> str:
    text: str = proposal.get("action", "the work")
    if type(text) is not str:
        text = show(text)
    if "arguments" in proposal:
        text += f" {show(proposal['arguments'])}"
    return text
