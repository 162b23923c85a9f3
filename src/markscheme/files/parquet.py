"""Read Parquet files, whose values keep their types."""

from __future__ import annotations

import io
import math
from decimal import Decimal
from typing import Any

from markscheme.diagnostics import user_error
from markscheme.files.headers import ColumnNames
from markscheme.files.jsonl import Batch


def read_parquet(data: bytes, path: str, names: ColumnNames) -> Batch:
    """The rows of a Parquet file, as JSON data. Needs the `parquet` extra."""
    from importlib import import_module

    try:
        arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    except ImportError:
        raise user_error("reading Parquet needs pyarrow", "pip install 'markscheme[parquet]'", path) from None
    try:
        table = parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False)
        table = table.rename_columns(names.resolve_header(table.column_names, path, 0))
        rows = [_to_json(row) for row in table.to_pylist(maps_as_pydicts="strict")]
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise user_error(f"cannot read this file as Parquet: {error}", "save or copy it again", path) from None
    return Batch(rows, [0] * len(rows), text_cells=True)


def _to_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    if isinstance(value, Decimal):
        if value == value.to_integral_value():
            return int(value)
        return float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value)
