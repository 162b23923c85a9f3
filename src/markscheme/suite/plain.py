"""Values from Python programs as the plain JSON data that checks work on."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from markscheme.diagnostics import fault


def plain(value: Any) -> Any:
    """A copy of `value` that holds only JSON's types. Raises MarkschemeError for what has no JSON form."""
    try:
        return _plain(value)
    except RecursionError:
        raise fault("a value is nested too deeply, or holds itself", "pass plain JSON data") from None


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None or (kind is float and math.isfinite(value)):
        return value
    if kind is dict or isinstance(value, Mapping):
        return {key if type(key) is str else str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise fault(f"{value} is not a JSON number", "pass null or a finite number")
    if isinstance(value, Iterator):
        raise fault(f"a {kind.__name__} is a stream, not JSON data", "collect it into a string or a list first")
    from pydantic_core import PydanticSerializationError, to_json

    from markscheme.extraction.strict import loads

    try:
        return loads(to_json(value))
    except (PydanticSerializationError, ValueError):
        raise fault(f"a {kind.__name__} is not JSON data", "pass strings, numbers, lists and dicts") from None
