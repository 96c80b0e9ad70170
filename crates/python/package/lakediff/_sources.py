"""Finds the Arrow stream of whatever stands for a table."""

from __future__ import annotations

import os
import sys
from typing import Any, NamedTuple

from .errors import DataError, UsageError


class Stream(NamedTuple):
    """Rows for the library, which starts the stream only when it is about to read it."""

    name: str
    rows: object
    in_memory: bool = False
    # The types that Arrow has no word for, such as char(3), by column.
    declared: dict[str, str] = {}  # noqa: RUF012 - nothing changes it.


def source_of(table: Any) -> str | Stream:
    """A path, a URL or a name as it is, and anything else as a stream."""
    if isinstance(table, (str, os.PathLike)):
        return os.fsdecode(table)
    kind = type(table)
    name = f"{kind.__module__.split('.')[0].lstrip('_')}.{kind.__name__}"
    if is_a(table, "pyspark.sql", "DataFrame"):
        raise UsageError(
            "a Spark DataFrame stays on its cluster: give it to lakediff.spark.diff or "
            "lakediff.spark.insert"
        )
    if is_a(table, "pandas", "DataFrame"):
        return Stream(name, _from_pandas(name, table), in_memory=True)
    if is_a(table, "pandas", "Series") or is_a(table, "polars", "Series"):
        raise UsageError(f"a {name} is not a table: give its .to_frame()")
    if is_a(table, "pyarrow", "Table", "RecordBatch") or is_a(table, "polars", "DataFrame"):
        return Stream(name, table, in_memory=True)
    if hasattr(table, "__arrow_c_stream__"):
        return Stream(name, table)
    if is_a(table, "pyarrow.dataset", "Dataset"):
        table = table.scanner()
    if is_a(table, "pyiceberg.table", "Table"):
        table = table.scan()
    # In turn: an ADBC cursor, a pyiceberg scan, a pyarrow scanner, a lazy frame of Polars.
    for method in ("fetch_record_batch", "to_arrow_batch_reader", "to_reader", "collect_batches"):
        if hasattr(table, method):
            return Stream(name, getattr(table, method)())
    raise UsageError(
        f"a {name} is not a table: give a path, a URL, a table's name, or an object with "
        "__arrow_c_stream__"
    )


def _from_pandas(name: str, frame: Any) -> object:
    import pyarrow

    # An index with no name numbers the rows. One with a name holds data.
    named = [level for level in frame.index.names if level not in (None, *frame.columns)]
    frame = frame.reset_index(level=named) if named else frame
    try:
        return pyarrow.Table.from_pandas(frame, preserve_index=False)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        causes = "; ".join(map(str, error.args))
        raise DataError(f"{name}: {causes}; give each column one name and one type") from error


def is_a(value: object, module: str, *classes: str) -> bool:
    """Like `isinstance`, without importing a library that the caller does not use."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))
