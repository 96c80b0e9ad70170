"""What is raced. To add a row, add a workload here, and any table that it needs to `data.py`."""

from dataclasses import dataclass

from jobs import KEY, Diff, Load, Suite


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    job: Diff | Load
    # How many times faster than the fastest peer lakediff must be.
    target: float = 1


WORKLOADS = (
    Workload("orc", "ORC, shuffled, no key", Diff("left.orc", "shuffled.orc"), 2),
    Workload(
        "orc-parquet",
        "ORC against Parquet, shuffled, no key",
        Diff("left.orc", "shuffled.parquet"),
        2,
    ),
    Workload("parquet", "Parquet, shuffled, no key", Diff("left.parquet", "shuffled.parquet"), 2),
    Workload(
        "parquet-key",
        "Parquet, shuffled, key",
        Diff("left.parquet", "shuffled.parquet", KEY),
        1.5,
    ),
    Workload(
        "parquet-ordered",
        "Parquet, same order, key",
        Diff("left.parquet", "right.parquet", KEY),
        1.5,
    ),
    Workload(
        "parquet-dense", "Parquet, dense, key", Diff("left.parquet", "dense.parquet", KEY), 1.25
    ),
    Workload("csv-key", "CSV, shuffled, key", Diff("left.csv", "shuffled.csv", KEY), 2),
    Workload("csv-ordered", "CSV, same order, key", Diff("left.csv", "right.csv", KEY)),
    Workload("load", "load Parquet, 7 partitions", Load("left.parquet"), 1.25),
    Workload(
        "small", "Parquet, 1,000 rows, key", Diff("small_left.parquet", "small_right.parquet", KEY)
    ),
)


def _shape(shape: str, suffix: str = "parquet", key: tuple[str, ...] = KEY) -> Diff:
    return Diff(f"{shape}_left.{suffix}", f"{shape}_right.{suffix}", key)


_CASTS = (("l_linenumber", "BIGINT"), ("l_quantity", "DECIMAL(18,4)"), ("l_tax", "DOUBLE"))
_DENSE = ("left.parquet", "dense.parquet", KEY)

# These run only when named, or with --all.
OTHERS = (
    Workload("wide", "500 columns, 100,000 rows", _shape("wide")),
    Workload("wide-no-key", "500 columns, no key", _shape("wide", key=())),
    Workload("long", "strings of 2 KB, 200,000 rows", _shape("long")),
    Workload("nulls", "30 columns of 98% NULL, 1 million rows", _shape("nulls")),
    Workload("nested", "arrays and structs, 1 million rows", _shape("nested")),
    Workload("uuid", "UUID key, 3 million rows", _shape("uuid", key=("id",))),
    Workload("string-key", "string key, 1 million rows", _shape("named", key=("id",))),
    Workload(
        "repeated",
        "one key repeated 1 million times",
        Diff("repeated_left.parquet", "repeated_right.parquet", ("id",), key_repeats=True),
    ),
    Workload("disjoint", "no rows in common", Diff("left.parquet", "disjoint.parquet", KEY)),
    Workload(
        "mixed",
        "other writer, codec and types",
        Diff("left.parquet", "retyped.zstd.parquet", KEY, casts=_CASTS),
    ),
    Workload(
        "spark-orc", "zlib ORC written by Spark", Diff("left.zlib.orc", "shuffled.zlib.orc", KEY)
    ),
    Workload("csv.gz", "gzip CSV, 1 million rows", _shape("head", "csv.gz")),
    Workload("jsonl", "JSON Lines, 1 million rows", _shape("head", "jsonl")),
    Workload("nested.jsonl", "nested JSON Lines, 1 million rows", _shape("nested", "jsonl")),
    Workload("hive", "Hive text, 1 million rows", _shape("head", "hive")),
    Workload("files", "20,000 files a side, 1 million rows", _shape("head", "files")),
    Workload(
        "tolerance",
        "dense, within a tolerance",
        Diff(*_DENSE, tolerance=("l_extendedprice", 1.5)),
    ),
    Workload(
        "where",
        "`--where` keeps half",
        Diff("left.parquet", "shuffled.parquet", KEY, where="l_shipdate >= '1995-06-17'"),
    ),
    Workload("out", "dense, with `--out`", Diff(*_DENSE, writes=True)),
    Workload("load-orc", "load as ORC", Load("left.parquet", stored_as="orc")),
    Workload("load-text", "load as Hive text", Load("left.parquet", stored_as="text")),
    Workload("load-csv", "load from CSV", Load("left.csv")),
    Workload("append", "append 1%", Load("news.parquet", existing="left.table")),
    Workload(
        "overwrite", "overwrite", Load("shuffled.parquet", "overwrite", existing="left.table")
    ),
    Workload("replace", "replace", Load("shuffled.parquet", "replace", existing="left.table")),
    Workload(
        "merge", "merge 1% into every file", Load("news.parquet", "merge", existing="left.table")
    ),
    Workload(
        "history", "merge 1% as history", Load("news.parquet", "history", existing="versions.table")
    ),
    Workload(
        "suite",
        "a suite of 500 tables of 1,000 rows",
        Suite("suite_left.tables", "suite_right.tables", KEY),
    ),
)
