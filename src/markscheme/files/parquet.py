"""Read Parquet files, whose values keep their types."""

from __future__ import annotations

import io
import math
from decimal import Decimal
from typing import Any

from markscheme.diagnostics import user_error
from markscheme.files.headers import ColumnNames
from markscheme.files.jsonl import Batch
from markscheme.files.opening import verify_size

_ROWS_MEASURED_AT_ONCE = 64
_LEAST_BYTES_PER_VALUE = 16  # in memory, even if the value is null


def read_parquet(data: bytes, path: str, names: ColumnNames) -> Batch:
    """The rows of a Parquet file, as JSON data. Needs the `parquet` extra."""
    from importlib import import_module

    try:
        arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    except ImportError:
        raise user_error("reading Parquet needs pyarrow", "pip install 'markscheme[parquet]'", path) from None
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        _verify_unpacked_size(file, path)
        table = file.read(use_threads=False)
        table = table.rename_columns(names.resolve_header(table.column_names, path, 0))
        rows = [_to_json(row) for row in table.to_pylist(maps_as_pydicts="strict")]
    except (arrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise user_error(f"cannot read this file as Parquet: {error}", "save or copy it again", path) from None
    return Batch(rows, [0] * len(rows), text_cells=True)


def _verify_unpacked_size(file: Any, path: str) -> None:
    """Raise if the values are past the size limit. Parquet stores a repeated value once, so they must be measured."""
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    verify_size(sum(chunk.total_uncompressed_size for chunk in chunks), path)
    verify_size(sum(chunk.num_values for chunk in chunks) * _LEAST_BYTES_PER_VALUE, path)
    size = 0
    for batch in file.iter_batches(_ROWS_MEASURED_AT_ONCE, use_threads=False):
        size += sum(map(_unpacked_size, batch.columns))
        verify_size(size, path)


def _unpacked_size(array: Any) -> int:
    """The bytes that an Arrow array takes once each use of a dictionary's value is a copy of it."""
    if hasattr(array, "dictionary_decode"):
        return int(array.dictionary_decode().nbytes)
    if not array.type.num_fields:
        return int(array.nbytes)
    if hasattr(array, "values"):  # a list or a map
        return _unpacked_size(array.values)
    return sum(map(_unpacked_size, array.flatten()))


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
