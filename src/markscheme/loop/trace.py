"""The record of one run: to read, and to store as an answer with steps."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

from markscheme.diagnostics import fault, plural, printable
from markscheme.engine.explain.display import show
from markscheme.extraction.strict import dumps
from markscheme.model.answer import STORE_FORMAT, Row
from markscheme.store.ledger import dollars
from markscheme.suite.plain import plain

_INDENT = " " * 14


class Trace:
    """`str(trace)` is for a person. Whatever it hands out is a copy."""

    def __init__(self, given: Any, steps: Sequence[Row], answers: Sequence[Row], ending: Row) -> None:
        self._given, self._steps, self._answers, self._ending = given, steps, answers, ending

    @property
    def steps(self) -> list[dict[str, Any]]:
        """Each stage that ran: its `name`, `attempt` and `seconds`, and any `input`, `output`, `cost` or `error`."""
        return [plain(step) for step in self._steps]

    @property
    def attempts(self) -> int:
        """How many times the work was called."""
        return sum(step["name"] == "work" for step in self._steps)

    @property
    def cost(self) -> float | None:
        """The dollars that the stages reported, or None if none did."""
        return total_cost(self._steps)

    def row(self, *, id: str | None = None, attempt: int | None = None) -> dict[str, Any]:
        """The run as a stored answer, whose output is that of the last attempt to give one, or of `attempt`."""
        if attempt is not None and attempt not in range(1, len(self._answers) + 1):
            raise fault(f"attempt {attempt!r} gave no answer", f"this run has {plural(len(self._answers), 'answer')}")
        answer: Row = self._answers[(attempt or 0) - 1] if self._answers else {"output": None}
        row = {"format": STORE_FORMAT, **({} if id is None else {"id": id}), "input": self._given, **answer}
        if not self._answers:
            row["error"] = self._ending["reason"]
        if attempt is None and self.cost is not None:
            row["cost"] = self.cost
        # The work's own steps come first, so that `step("name")` finds on replay what it found live.
        row["steps"] = [*answer.get("steps", ()), *self._steps]
        row["loop"] = self._ending
        return dict(plain(row))

    def save(self, path: str | os.PathLike[str], *, id: str | None = None, attempt: int | None = None) -> None:
        """Add `row()` to a `.jsonl` file, or write it as a new file of any other name. Nothing is overwritten."""
        row, lines = self.row(id=id, attempt=attempt), os.fspath(path).endswith(".jsonl")
        try:
            os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
            with open(path, "a+b" if lines else "xb") as file:
                start = b"\n" if lines and _ends_open(file) else b""
                file.write(start + dumps(row, indent=not lines).encode() + b"\n")
        except OSError as error:
            hint = "choose a new name, or a `.jsonl` file to add to"
            raise fault(f"cannot save the trace: {error.strerror or error}", hint, path) from None

    def __str__(self) -> str:
        lines = [f"   {'input':<10} {show(self._given)}"]
        for step in self._steps:
            first, *rest = _told(step)
            cost = f" · {dollars(step['cost'])}" if step.get("cost") else ""
            lines.append(f"{step['attempt']:<2} {step['name']:<10} {first}{cost}")
            lines += [_INDENT + line for line in rest]
        if left_out := self._ending["left_out"]:
            lines.append(f"left out, as they need the answer key: {', '.join(left_out)}")
        lines.append(self._ending["reason"] + (f" · {dollars(self.cost)}" if self.cost else ""))
        return "\n".join(map(printable, lines))

    def __repr__(self) -> str:
        return f"<Trace: {plural(len(self._steps), 'step')}, {self._ending['reason']}>"


def total_cost(steps: Sequence[Row]) -> float | None:
    costs = [step["cost"] for step in steps if "cost" in step]
    # Rounded, so that 0.1 and 0.7 reach a cap of 0.8.
    return round(sum(costs), 12) if costs else None


def _ends_open(file: Any) -> bool:
    if not file.tell():
        return False
    file.seek(-1, os.SEEK_END)
    return bool(file.read(1) != b"\n")


def _told(step: Row) -> Iterator[str]:
    output: Any = step.get("output")
    if "error" in step:
        yield f"error: {step['error']}"
    elif step["name"] in ("decide", "escalate"):
        confidence = "unusable" if output["confidence"] is None else f"{output['confidence']:g}"
        yield f"{_proposal(output)}, confidence {confidence}"
    elif step["name"] == "guardrail":
        yield f"{step['input']['guardrail']} {'allows' if output else 'blocks'} {_proposal(step['input'])}"
    elif step["name"] == "verify":
        yield "passed" if output["passed"] else "failed"
        yield from (f"{found['grade'].upper()} · {found['check']}: {found['message']}" for found in output["findings"])
    elif step["name"] == "assemble":
        yield "done"
    else:
        text = " ".join(output.split()) if type(output) is str else ""
        calls = "".join(f", calls {show(call)}" for call in step.get("tool_calls", ()))
        yield (text if 0 < len(text) <= 100 else show(output)) + calls


def _proposal(proposed: Row) -> str:
    action = proposed.get("action", "the work")
    arguments = f" {show(proposed['arguments'])}" if "arguments" in proposed else ""
    return (action if type(action) is str else show(action)) + arguments
