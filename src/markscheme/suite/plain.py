"""Convert values from Python programs to the JSON data that checks work on."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from markscheme.diagnostics import user_error


def to_json_data(value: Any) -> Any:
    """Return a copy of `value` that holds only JSON's types. Raises MarkschemeError if it has no JSON form."""
    try:
        return _convert(value)
    except RecursionError:
        raise user_error("a value is nested too deeply, or holds itself", "pass plain JSON data") from None


def _convert(value: Any) -> Any:
    value_type = type(value)
    if value is None or value_type in (str, int, bool) or (value_type is float and math.isfinite(value)):
        return value
    if value_type is dict or isinstance(value, Mapping):
        return {key if type(key) is str else str(_convert(key)): _convert(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise user_error(f"{value} is not a JSON number", "pass null or a finite number")
    if isinstance(value, Iterator):
        raise user_error(
            f"a {value_type.__name__} is a stream, not JSON data", "collect it into a string or a list first"
        )
    from pydantic_core import PydanticSerializationError, to_json

    from markscheme.model.json_text import loads

    try:
        return loads(to_json(value))
    except (PydanticSerializationError, ValueError):
        raise user_error(
            f"a {value_type.__name__} is not JSON data", "pass strings, numbers, lists and dicts"
        ) from None


def strings_in(value: Any) -> Iterator[str]:
    """Yield each string in nested dicts and lists."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)
