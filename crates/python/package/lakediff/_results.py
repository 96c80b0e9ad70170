"""What the functions give."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, NoReturn

from . import _native
from ._arrow import TimeUnit, rows_of

if TYPE_CHECKING:
    import pyarrow

    from ._options import Path


class Result:
    """A report: `str()` is what the command prints, and `to_dict()` what `--json` does."""

    def __init__(self, report: _native.Report) -> None:
        self._report = report

    def to_dict(self) -> dict[str, Any]:
        """The JSON document, as a new dictionary."""
        document: dict[str, Any] = json.loads(self._report.json)
        return document

    def __str__(self) -> str:
        return self._report.text.rstrip("\n")

    def __repr__(self) -> str:
        return str(self)


class Verdict(Result):
    """The result of comparing two things."""

    @property
    def equal(self) -> bool:
        """Whether nothing differs."""
        return bool(self.to_dict()["equal"])

    @property
    def passed(self) -> bool:
        """Whether nothing differs but what `max_diff` or `allow` accepts: exit code 0."""
        return bool(self.to_dict()["passed"])

    def __bool__(self) -> NoReturn:
        # Otherwise `assert diff(a, b)` would always pass.
        raise TypeError("a comparison is neither true nor false: use .equal or .passed")


class SchemaResult(Verdict):
    """How a new schema differs from an old one."""


class LoadResult(Result):
    """What a load did."""

    @property
    def status(self) -> str:
        """`loaded`, `planned` for a dry run, or `skipped` if it was in the table already."""
        return str(self.to_dict()["status"])

    @property
    def rows(self) -> dict[str, int]:
        """The rows `inserted`, `updated`, `deleted`, `rejected` and `unchanged`."""
        return dict(self.to_dict()["rows"])


class DiffReport(Verdict):
    """What a comparison of rows found, wherever it ran."""

    @property
    def rows(self) -> dict[str, int]:
        """The rows that are the `same`, `changed`, `left_only` and `right_only`."""
        return dict(self.to_dict()["rows"])

    def to_html(self, path: Path | None = None) -> str:
        """One self-contained page, which is also written to `path` if there is one."""
        page = self._report.html()
        if path is not None:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, "w", encoding="utf-8") as file:
                file.write(page)
        return page

    def _repr_html_(self) -> str:
        import html

        # The frame keeps the page's styles and script apart from the notebook's.
        return (
            f'<iframe sandbox="allow-scripts" title="lakediff report" '
            f'style="width:100%;height:640px;border:0" srcdoc="{html.escape(self.to_html())}">'
            "</iframe>"
        )


class DiffResult(DiffReport):
    """A comparison. Its differing rows are read again when asked for, in no fixed order.

    They come as a `pyarrow.Table`. With `stream=True` they come as a `pyarrow.RecordBatchReader`
    in bounded memory, with times in `time_unit`.
    """

    def __init__(self, comparison: _native.Comparison) -> None:
        super().__init__(comparison.report)
        self._comparison = comparison

    def left_only(self, *, stream: bool = False, time_unit: TimeUnit = "us") -> pyarrow.Table:
        """The rows that only the left side has, with all their columns."""
        return rows_of(self._comparison.rows("left_only"), stream, time_unit)

    def right_only(self, *, stream: bool = False, time_unit: TimeUnit = "us") -> pyarrow.Table:
        """The rows that only the right side has, with all their columns."""
        return rows_of(self._comparison.rows("right_only"), stream, time_unit)

    def changed(self, *, stream: bool = False, time_unit: TimeUnit = "us") -> pyarrow.Table:
        """The key, `changed_columns`, and `NAME_left` and `NAME_right` for each other column."""
        return rows_of(self._comparison.rows("changed"), stream, time_unit)
