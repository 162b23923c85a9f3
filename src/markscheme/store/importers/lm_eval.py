"""lm-evaluation-harness: the `samples_TASK_TIME.jsonl` files that `--log_samples` writes."""

from __future__ import annotations

import os
from typing import Any

from markscheme.diagnostics import MarkschemeError, fault
from markscheme.files.documents import read_json
from markscheme.model.answer import Row
from markscheme.store.responses import get_nested


def is_sample(row: Row) -> bool:
    return "doc_id" in row and type(row.get("resps")) is list


def is_summary(row: Row) -> bool:
    return {"results", "configs", "n-shot"} <= row.keys()


class Samples:
    def __init__(self, path: str) -> None:
        self.path = path
        self.model = _model_beside(path)
        self.filters: dict[str, Any] = {}

    def rows(self, sample: Row) -> list[Row]:
        """The model's own texts, before any filter. Each filter logs them again, and they count once."""
        if self.filters.setdefault(str(sample["doc_id"]), sample.get("filter")) != sample.get("filter"):
            return []
        texts = [text for request in sample["resps"] for text in (request if type(request) is list else [request])]
        if any(type(text) is not str for text in texts) or _is_scored_only(sample):
            message = "these samples hold log-likelihoods, and no text that the model wrote"
            raise fault(message, "grade a task whose output_type is generate_until", self.path)
        case = {
            "id": sample["doc_id"],
            "model": self.model,
            "input": sample.get("doc"),
            "expected": sample.get("target"),
        }
        case = {name: value for name, value in case.items() if value is not None}
        rows = [{**case, "repeat": repeat, "output": text} for repeat, text in enumerate(texts)]
        return rows or [{**case, "error": "the sample has no response"}]


def _is_scored_only(sample: Row) -> bool:
    """A request for text has its settings as the second argument, and one for a score has text or nothing."""
    request = get_nested(sample, "arguments", "gen_args_0")
    return type(request) is dict and type(request.get("arg_1")) is not dict


def _model_beside(path: str) -> str | None:
    """Samples do not name their model, but the summary with the same time in its name does."""
    folder, name = os.path.split(path)
    summary = os.path.join(folder, f"results_{name.rpartition('_')[2].partition('.jsonl')[0]}.json")
    try:
        model = (
            get_nested(read_json(summary), "model_name")
            if os.path.isfile(summary) and not os.path.islink(summary)
            else None
        )
    except MarkschemeError:
        return None
    return model if type(model) is str else None
