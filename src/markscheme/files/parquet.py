"""Parquet, whose values keep their types."""

from __future__ import annotations

import io
import math
from decimal import Decimal
from typing import Any

from markscheme.diagnostics import fault
from markscheme.files.headers import Names
from markscheme.files.jsonl import Batch


def read_parquet(data: bytes, path: str, names: Names) -> Batch:
    from importlib import import_module

    try:
        arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    except ImportError:
        raise fault("reading Parquet needs pyarrow", "pip install 'markscheme[parquet]'", path) from None
    try:
        table = parquet.ParquetFile(io.BytesIO(data)).read(use_threads=False)
        table = table.rename_columns(names.header(table.column_names, path, 0))
        rows = [_plain(row) for row in table.to_pylist(maps_as_pydicts="strict")]
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise fault(f"cannot read this file as Parquet: {error}", "save or copy it again", path) from None
    return Batch(rows, [0] * len(rows), text_cells=True)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or isinstance(value, str | int):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
