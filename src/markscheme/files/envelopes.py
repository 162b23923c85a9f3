"""Tell an API's request or response from the text or data of a model's own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from markscheme.model.answer import raw_of

_STARTS_AS_DATA = re.compile(r"\s*([{\[]|\w+\(|\w+=)")
# Names and values that only APIs use, in JSON or as Python prints them.
_API_SIGNS = re.compile(
    r"""(?ix) \b(?: role|type )\\?["']?\s*[:=]\s*\\?["'](?:user|human|assistant|model|ai|tool[-_]\w+|function_call)\b
    | \b(?: (?:tool|function)_?(?:calls?|use|name|call_?id) | call_id | (?:finish|stop|done|completion)_?reason
          | part_kind | generations | usage_?metadata | additional_kwargs | generated_text | outputText | eval_count
          | (?:prompt|completion|input|output|total)_?tokens )\\?["']?\s*[:=]"""
)
_TEXT_KEYS = ("text", "content", "outputText", "generated_text", "generation", "completion", "response", "output")


def is_envelope(value: Any) -> bool:
    """Whether a value looks like a request, a response or messages, and not like someone's own text or data."""
    text = raw_of(value)
    return bool(_STARTS_AS_DATA.match(text) and _API_SIGNS.search(text))


def text_paths(value: Any, path: str, depth: int = 8) -> Iterator[str]:
    """The dotted path of each text in an envelope that may be the model's answer. `path` is the envelope's own."""
    if type(value) is list:
        value = {str(index): item for index, item in enumerate(value)}
    if type(value) is not dict or not depth:
        return
    for key, item in value.items():
        if key in _TEXT_KEYS and type(item) is str:
            yield f"{path}.{key}"
        yield from text_paths(item, f"{path}.{key}", depth - 1)
