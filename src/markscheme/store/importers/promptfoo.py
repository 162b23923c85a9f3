"""promptfoo's results, as one JSON document or as JSON lines."""

from __future__ import annotations

from collections import Counter
from typing import Any

from markscheme.extraction.strict import dumps
from markscheme.model.answer import Row
from markscheme.store.responses import error_text, finish_name, get_nested, message_reply, objects, usage_of


def is_result(row: Row) -> bool:
    return {"provider", "prompt", "vars"} <= row.keys() and bool(row.keys() & {"success", "testIdx"})


def results_in(document: Row) -> list[Row]:
    results = objects(get_nested(document, "results", "results") or document.get("results"))
    return results if results and is_result(results[0]) else []


def result_rows(results: list[Row]) -> list[Row]:
    """A row for each result. promptfoo numbers a test's repeats as tests of their own, so they are told by content."""
    tests = [dumps([_name(result), result.get("vars")], sort_keys=True) for result in results]
    order = sorted(range(len(results)), key=lambda at: str(results[at].get("testIdx", at)).zfill(12))
    names = {tests[at]: _name(results[at]) for at in order}
    uses = Counter(names.values())
    ids = {test: name if name and uses[name] == 1 else at for at, (test, name) in enumerate(names.items(), 1)}
    arms = _arms(results)
    seen: Counter[tuple[str, str]] = Counter()
    rows = {}
    for at in order:
        rows[at] = _row(results[at], {"id": ids[tests[at]], "arm": arms[at], "repeat": seen[tests[at], arms[at]]})
        seen[tests[at], arms[at]] += 1
    return [rows[at] for at in range(len(results))]


def _name(result: Row) -> str | None:
    given = (
        get_nested(result, "testCase", "metadata", "id"),
        get_nested(result, "vars", "id"),
        get_nested(result, "testCase", "description"),
    )
    return next((str(name) for name in given if name not in (None, "")), None)


def _arms(results: list[Row]) -> list[str]:
    """The provider, and where it answered several prompts, which of them."""
    pairs = [
        (
            str(
                get_nested(result, "provider", "label")
                or get_nested(result, "provider", "id")
                or result.get("provider")
            ),
            str(result.get("promptIdx", get_nested(result, "prompt", "label"))).zfill(9),
        )
        for result in results
    ]
    prompts: dict[str, list[str]] = {}
    for provider, prompt in sorted(set(pairs)):
        prompts.setdefault(provider, []).append(prompt)
    return [f"{name}#{prompts[name].index(prompt) + 1}" if prompts[name][1:] else name for name, prompt in pairs]


def _row(result: Row, key: Row) -> Row:
    response, milliseconds = result.get("response"), result.get("latencyMs")
    usage = get_nested(response, "tokenUsage")
    reasoning = get_nested(usage, "completionDetails", "reasoning")
    row = {
        **key,
        "input": result.get("vars"),
        "expected": get_nested(result, "vars", "expected"),
        "metadata": get_nested(result, "testCase", "metadata") or None,
        **_answer(get_nested(response, "output"), get_nested(response, "error"), result.get("error")),
        "finish": finish_name(get_nested(response, "finishReason")),
        "usage": usage_of(get_nested(usage, "prompt"), get_nested(usage, "completion"), reasoning=reasoning),
        "cost": result.get("cost"),
        "seconds": milliseconds / 1000 if isinstance(milliseconds, int | float) and milliseconds < 1e12 else None,
    }
    return {name: value for name, value in row.items() if value is not None}


def _answer(output: Any, provider_error: Any, any_error: Any) -> Row:
    """A result's own `error` may only say that an assertion failed."""
    if output is None or (provider_error and not output):
        return {"error": error_text(provider_error or any_error or "the result has no output")}
    items = objects(output)
    if items and all(item.get("type") == "function" and "function" in item for item in items):
        return message_reply({"tool_calls": items}).row()
    if any(item.get("type") == "tool_use" for item in objects([output]) + items):
        return message_reply({"content": items or [output]}).row()
    if get_nested(output, "role") == "assistant" and get_nested(output, "tool_calls"):
        return message_reply(output).row()
    return {"output": output}
