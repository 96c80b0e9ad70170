"""Keyword options: their types for a checker, and their JSON for the library, which checks them.

`lakediff COMMAND --help` describes each one. `max_diff=5` is `--max-diff 5`.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta, tzinfo
from decimal import Decimal
from typing import Literal, TypedDict, Union

from .errors import UsageError

Path = Union[str, "os.PathLike[str]"]
Names = Union[str, Sequence[str]]
# A number of rows, or a share such as "0.1%".
Limit = Union[int, str]
# Bytes, or text such as "1G".
Size = Union[int, str]
Amount = Union[float, Decimal, timedelta, str]
Pairs = Union[Names, Mapping[str, object]]


class Resources(TypedDict, total=False):
    threads: int | None
    memory: Size | None
    temp_dir: Path | None


class Reading(Resources, total=False):
    format: str | None
    delimiter: str | None
    quote: str | None
    escape: str | None
    no_header: bool
    skip_rows: int | None
    skip_footer: int | None
    null: Names | None
    encoding: str | None
    date_format: str | None
    decimal_mark: str | None
    multiline: bool
    collection_delimiter: str | None
    map_key_delimiter: str | None
    schema: str | None
    where: str | None
    trust_partitions: bool
    timezone: str | None
    warehouse: Path | None
    metastore: str | None
    option: Pairs | None


class Matching(TypedDict, total=False):
    ignore: Names | None
    columns: Names | None
    rename: Pairs | None


class TwoSides(Reading, Matching, total=False):
    left_option: Pairs | None
    right_option: Pairs | None


class DiffOptions(TwoSides, total=False):
    key: Names | None
    distinct: bool
    strict_types: bool
    max_diff: Limit | None
    allow_empty: bool
    examples: int
    no_values: bool
    no_explain: bool
    abs_tol: Amount | Sequence[str] | Mapping[str, Amount] | None
    rel_tol: Amount | Sequence[str] | Mapping[str, Amount] | None
    round: int | Names | Mapping[str, int] | None
    unordered: Names | None
    trim: bool
    ignore_case: bool
    empty_is_null: bool
    infer_types: bool
    out: Path | None
    out_format: Literal["parquet", "orc", "jsonl", "csv"]
    html: Path | None


class SchemaOptions(TwoSides, total=False):
    names_only: bool
    allow: Names | None


class Writing(Matching, total=False):
    on_drift: Literal["fail", "evolve"]
    set: Pairs | None
    partition: Pairs | None
    dynamic_partition_mode: Literal["strict", "nonstrict"]
    max_partitions: int | None
    allow_empty: bool
    dry_run: bool


class LoadOptions(Reading, Writing, total=False):
    mode: Literal["append", "overwrite", "replace", "merge", "history"]
    rejects: Path | None
    max_rejects: Limit | None
    again: bool
    load_id: str | None
    purge: bool
    key: Names | None
    latest_by: str | None
    delete_missing: bool
    max_delete: Limit | None
    as_of: str | date | None
    partition_by: Names | None
    stored_as: str | None
    compression: str | None
    file_size: Size | None
    types_from: Path | None


class SqlOptions(Reading, total=False):
    allow_empty: bool


class ReadOptions(Reading, total=False):
    columns: Names | None
    limit: int | None


class ClusterOptions(DiffOptions, total=False):
    filter_memory: Size
    rows_per_task: int


class InsertOptions(Writing, total=False):
    mode: Literal["append", "overwrite"]
    timezone: str | None
    memory: Size | None
    temp_dir: Path | None


def encode(options: Mapping[str, object]) -> str:
    """The options as one JSON object."""
    given = dict(options)
    # The flag spells NULL as Hive's directories do. The word `null` is an ordinary value there.
    if isinstance(partition := given.get("partition"), Mapping):
        null = "__HIVE_DEFAULT_PARTITION__"
        given["partition"] = {k: null if v is None else v for k, v in partition.items()}
    try:
        return json.dumps(given, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UsageError(f"an option has no meaning as a flag: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, (date, Decimal, tzinfo)):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"it is of type {type(value).__name__}")
