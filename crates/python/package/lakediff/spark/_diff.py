"""Compares two tables on a cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame, SparkSession

from .. import _native
from .._arrow import batches, reader
from .._options import encode
from .._results import DiffReport
from .._warn import warn
from ._frames import map_batches
from ._passes import Passes, Recipe
from ._session import hadoop_settings, own_errors, session_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .._options import ClusterOptions, Path
    from ._frames import Batches
    from ._passes import Task


class SparkDiffResult(DiffReport):
    """A comparison on Spark. Its differing rows are DataFrames, which are computed when used.

    If a side then gives other rows than those that were reported, the job fails.
    """

    def __init__(self, passes: Passes) -> None:
        super().__init__(passes.report)
        self._passes = passes

    def left_only(self) -> DataFrame:
        """The rows that only the left side has, with all their columns."""
        return self._frame("left_only", whole=True)

    def right_only(self) -> DataFrame:
        """The rows that only the right side has, with all their columns."""
        return self._frame("right_only", whole=True)

    def changed(self) -> DataFrame:
        """The key, `changed_columns`, and `NAME_left` and `NAME_right` for each other column."""
        return self._frame("changed", whole=False)

    def _frame(self, kind: str, whole: bool) -> DataFrame:
        passes, findings = self._passes, self._passes.findings
        like = passes.worker.no_rows(kind)
        columns = reader(like).schema

        def pack(
            worker: _native.Worker, task: Task, inbox: Iterator[bytes]
        ) -> Iterator[list[bytes]]:
            for batch in batches(worker.rows(task, inbox, findings, kind)):
                yield [batch.serialize().to_pybytes()]

        def unpack(packed: Batches) -> Batches:
            import pyarrow

            for cell in (cell for batch in packed for cell in batch.column(0)):
                yield pyarrow.ipc.read_record_batch(cell.as_buffer(), columns)

        rows = passes.on_rows(pack, whole)
        frame = passes.spark.createDataFrame(rows, "batch binary", verifySchema=False)
        return map_batches(frame, unpack, like)


def diff(
    left: DataFrame | Path,
    right: DataFrame | Path,
    *,
    spark: SparkSession | None = None,
    **options: Unpack[ClusterOptions],
) -> SparkDiffResult:
    """Compares every row of two tables, with the options, rules and report of `lakediff.diff`.

    Each is a DataFrame, a table's name, a path or a URL. `memory` and `threads` are for each task.
    """
    page = options.get("html")
    return run(session_of(spark, left, right), [left, right], encode(options), page)


def run(
    spark: SparkSession, tables: Sequence[object], given: str | list[str], page: Path | None
) -> SparkDiffResult:
    """`given` is the options as JSON, or the words of a command line."""
    with own_errors():
        passes = Passes(spark, Recipe(given, hadoop_settings(spark)), tables)
        if passes.request.writes:
            findings = passes.findings
            passes.on_rows(lambda worker, *inbox: [worker.write(*inbox, findings)], True).count()
    result = SparkDiffResult(passes)
    warn(result.to_dict()["warnings"])
    if page is not None:
        result.to_html(page)
    return result
