"""Import the `samples_TASK_TIME.jsonl` files that lm-evaluation-harness writes with `--log_samples`."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.files.documents import read_json
from markscheme.model.answer import Row
from markscheme.store.importers.base import Importer, without_nulls
from markscheme.store.responses import get_nested


class SummaryImporter(Importer):
    """The harness's summary, which is recognised only to say that it is the wrong file."""

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has a summary's keys."""
        return {"results", "configs", "n-shot"} <= row.keys()

    def convert(self, row: Row) -> list[Diagnostic]:
        """An error that names the right file."""
        message = "this is lm-evaluation-harness's summary, which holds no answers"
        return [Diagnostic(message, "name the samples_….jsonl file that --log_samples writes beside it", self.path)]


class SampleImporter(Importer):
    """A line of a samples file."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._first_filters: dict[str, Any] = {}

    @staticmethod
    def recognises(row: Row) -> bool:
        """Whether the row has a document's id and its responses."""
        return "doc_id" in row and type(row.get("resps")) is list

    def convert(self, row: Row) -> list[Row]:
        """The model's own texts, before any filter. Each filter logs them again, and they count once."""
        first_filter = self._first_filters.setdefault(str(row["doc_id"]), row.get("filter"))
        if row.get("filter") != first_filter:
            return []
        texts = []
        for response in row["resps"]:
            texts += response if type(response) is list else [response]
        if any(type(text) is not str for text in texts) or _is_scored_only(row):
            message = "these samples hold log-likelihoods, and no text that the model wrote"
            raise user_error(message, "grade a task whose output_type is generate_until", self.path)
        case = without_nulls(
            {"id": row["doc_id"], "model": self._model, "input": row.get("doc"), "expected": row.get("target")}
        )
        if not texts:
            return [{**case, "error": "the sample has no response"}]
        return [{**case, "repeat": repeat, "output": text} for repeat, text in enumerate(texts)]

    @cached_property
    def _model(self) -> str | None:
        """The model's name. Samples do not give it, but the summary with the same time in its file name does."""
        folder, name = os.path.split(self.path)
        time = name.rpartition("_")[2].partition(".jsonl")[0]
        summary = os.path.join(folder, f"results_{time}.json")
        if not os.path.isfile(summary) or os.path.islink(summary):
            return None
        try:
            model = get_nested(read_json(summary), "model_name")
        except MarkschemeError:
            return None
        return model if type(model) is str else None


def _is_scored_only(sample: Row) -> bool:
    """Whether the sample asked for a score. A request for text has its settings as its second argument."""
    request = get_nested(sample, "arguments", "gen_args_0")
    return type(request) is dict and type(request.get("arg_1")) is not dict
