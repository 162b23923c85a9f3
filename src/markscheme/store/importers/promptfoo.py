"""Import promptfoo's results, as one JSON document or as JSON lines."""

from __future__ import annotations

from collections import Counter
from typing import Any

from markscheme.model.answer import Row
from markscheme.model.finish import finish_name
from markscheme.model.json_text import dumps
from markscheme.store.importers.base import Importer, without_nulls
from markscheme.store.importers.promptfoo_calls import output_and_calls
from markscheme.store.responses import error_text, get_nested, objects, usage_of


class PromptfooImporter(Importer):
    """One of promptfoo's results: a provider's answer to one prompt and test."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.results: list[Row] = []
        self._answers: list[Row] = []

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has a result's keys."""
        return {"provider", "prompt", "vars"} <= row.keys() and bool(row.keys() & {"success", "testIdx"})

    @staticmethod
    def unwrap(document: Row) -> list[Row]:
        """The results in the document that `promptfoo eval --output` writes."""
        results = objects(get_nested(document, "results", "results") or document.get("results"))
        if results and PromptfooImporter.recognises(results[0]):
            return results
        return []

    def convert(self, row: Row) -> list[Row]:
        """An empty row, which `finish` fills in, since its id, arm and repeat depend on the other results."""
        self.results.append(row)
        self._answers.append({})
        return [self._answers[-1]]

    def finish(self) -> None:
        """Fill in each answer. promptfoo numbers a test's repeats as separate tests, so they are matched by content."""
        results = self.results
        tests = [dumps([name_of_test(result), result.get("vars")], sort_keys=True) for result in results]
        order = sorted(range(len(results)), key=lambda index: str(results[index].get("testIdx", index)).zfill(12))
        ids = case_ids({tests[index]: name_of_test(results[index]) for index in order})
        arms = _arm_names(results)
        repeats: Counter[tuple[str, str]] = Counter()
        for index in order:
            test, arm = tests[index], arms[index]
            key = {"id": ids[test], "arm": arm, "repeat": repeats[test, arm]}
            self._answers[index].update(_answer_row(results[index], key))
            repeats[test, arm] += 1


def case_ids(names: dict[str, str | None]) -> dict[str, str | int]:
    """Each test's id: its name if no other test has that name, or else its number."""
    uses = Counter(names.values())
    ids: dict[str, str | int] = {}
    for number, (test, name) in enumerate(names.items(), 1):
        if name and uses[name] == 1:
            ids[test] = name
        elif uses[str(number)] == 1:  # another test is named so
            ids[test] = f"#{number}"
        else:
            ids[test] = number
    return ids


def name_of_test(result: Row) -> str | None:
    """The id or else the description that a result's test was given, if any."""
    given = (
        get_nested(result, "testCase", "metadata", "id"),
        get_nested(result, "vars", "id"),
        get_nested(result, "testCase", "description"),
    )
    return next((str(name) for name in given if name not in (None, "")), None)


def _arm_names(results: list[Row]) -> list[str]:
    """Each result's arm: its provider, with `#2` and so on where that provider answered several prompts."""
    pairs = []
    for result in results:
        provider = result.get("provider")
        label = get_nested(provider, "label") or get_nested(provider, "id") or provider
        prompt = result.get("promptIdx", get_nested(result, "prompt", "label"))
        pairs.append((str(label), str(prompt).zfill(9)))
    prompts: dict[str, list[str]] = {}
    for name, prompt in sorted(set(pairs)):
        prompts.setdefault(name, []).append(prompt)
    arms = []
    for name, prompt in pairs:
        if len(prompts[name]) > 1:
            arms.append(f"{name}#{prompts[name].index(prompt) + 1}")
        else:
            arms.append(name)
    return arms


def _answer_row(result: Row, key: Row) -> Row:
    response, milliseconds = result.get("response"), result.get("latencyMs")
    usage = get_nested(response, "tokenUsage")
    reasoning = get_nested(usage, "completionDetails", "reasoning")
    row = {
        **key,
        "input": result.get("vars"),
        "expected": get_nested(result, "vars", "expected"),
        "metadata": get_nested(result, "testCase", "metadata") or None,
        **_answer(response, result.get("error")),
        "finish": finish_name(get_nested(response, "finishReason")),
        "usage": usage_of(get_nested(usage, "prompt"), get_nested(usage, "completion"), reasoning=reasoning),
        "cost": result.get("cost"),
    }
    if isinstance(milliseconds, int | float) and milliseconds < 1e12:
        row["seconds"] = milliseconds / 1000
    return without_nulls(row)


def _answer(response: Any, any_error: Any) -> Row:
    """A result's output and tool calls, or its error. `any_error` may only say that an assertion failed."""
    output, provider_error = get_nested(response, "output"), get_nested(response, "error")
    if output is None or (provider_error and not output):
        return {"error": error_text(provider_error or any_error or "the result has no output")}
    return output_and_calls(response)
