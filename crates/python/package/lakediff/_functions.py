"""One function for each command."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, overload

from . import _native
from ._arrow import TimeUnit, rows_of
from ._options import encode
from ._results import DiffResult, LoadResult, Result, SchemaResult
from ._sources import Stream, is_a, source_of
from ._warn import warn

if TYPE_CHECKING:
    import pyarrow
    from typing_extensions import Unpack

    from ._options import DiffOptions, LoadOptions, Path, ReadOptions, SchemaOptions, SqlOptions


def diff(left: object, right: object, **options: Unpack[DiffOptions]) -> DiffResult:
    """Compares every row of two tables, as `lakediff diff` does.

    Each is a path, a URL, a table's name, or anything with an Arrow stream.
    """
    page = options.get("html")
    result = DiffResult(_native.diff([source_of(left), source_of(right)], encode(options)))
    warn(result.to_dict()["warnings"])
    if page is not None:
        result.to_html(page)
    return result


def assert_equal(left: object, right: object, **options: Unpack[DiffOptions]) -> None:
    """Raises `AssertionError` with the report, unless the tables are equal or within `max_diff`."""
    __tracebackhide__ = True
    result = diff(left, right, **options)
    if not result.passed:
        raise AssertionError(str(result))


@overload
def schema(old: object, new: None = None, **options: Unpack[SchemaOptions]) -> Result: ...
@overload
def schema(old: object, new: object, **options: Unpack[SchemaOptions]) -> SchemaResult: ...
def schema(old: object, new: object = None, **options: Unpack[SchemaOptions]) -> Result:
    """Finds the drift from one schema to another, or with one table gives its `CREATE TABLE`.

    A side may also be a `.sql` file, a Spark DataFrame or a `pyarrow.Schema`. No row is read.
    """
    other = None if new is None else _columns(new)
    report, warnings = _native.schema(_columns(old), other, encode(options))
    warn(warnings)
    return Result(report) if new is None else SchemaResult(report)


def _columns(table: Any) -> str | Stream:
    if is_a(table, "pyspark.sql", "DataFrame"):
        from .spark._frames import Layout

        return Layout.of(table).stream()
    if is_a(table, "pyarrow", "Schema"):
        return Stream("pyarrow.Schema", table.empty_table())
    return source_of(table)


def load(source: object, target: Path, **options: Unpack[LoadOptions]) -> LoadResult:
    """Writes rows into a table by column name, all or nothing, as `lakediff load` does."""
    result = LoadResult(_native.load(source_of(source), os.fsdecode(target), encode(options)))
    warn(result.to_dict()["warnings"])
    return result


def sql(statements: str, **options: Unpack[SqlOptions]) -> pyarrow.Table | Result:
    """Runs Hive's table statements, and gives the rows or the report of the last one."""
    last, warnings = _native.sql(statements, encode(options))
    warn(warnings)
    return rows_of(last) if isinstance(last, _native.Rows) else Result(last)


def read(
    table: object,
    *,
    stream: bool = False,
    time_unit: TimeUnit = "us",
    **options: Unpack[ReadOptions],
) -> pyarrow.Table:
    """The rows of a table, in order, as a `pyarrow.Table`.

    With `stream=True` they come as a `pyarrow.RecordBatchReader`, with times in `time_unit`.
    """
    return rows_of(_native.read(source_of(table), encode(options)), stream, time_unit)
