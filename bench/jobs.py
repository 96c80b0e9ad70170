"""The kinds of job that are raced. Files are named as in `data.py`."""

from dataclasses import dataclass
from pathlib import Path

KEY = ("l_orderkey", "l_linenumber")
IGNORED = "insert_datetime_utc"
AS_OF = "2026-02-01 00:00:00"

# The columns of the Hive text files, which do not name them.
HIVE_COLUMNS = {
    **dict.fromkeys(("l_orderkey", "l_partkey", "l_suppkey"), "BIGINT"),
    "l_linenumber": "INT",
    **dict.fromkeys(("l_quantity", "l_extendedprice", "l_discount", "l_tax"), "DECIMAL(15,2)"),
    **dict.fromkeys(("l_returnflag", "l_linestatus"), "STRING"),
    **dict.fromkeys(("l_shipdate", "l_commitdate", "l_receiptdate"), "DATE"),
    **dict.fromkeys(("l_shipinstruct", "l_shipmode", "l_comment"), "STRING"),
    IGNORED: "TIMESTAMP",
}
HIVE_SCHEMA = ", ".join(f"{name} {kind}" for name, kind in HIVE_COLUMNS.items())


@dataclass(frozen=True)
class Diff:
    """Compares two tables. The answer is the changed, left-only and right-only rows."""

    left: str
    right: str
    key: tuple[str, ...] = ()
    # A join on a key that repeats would explode, so the peers then match whole rows.
    key_repeats: bool = False
    # The columns whose types differ, each with a type for the peers to cast both sides to.
    casts: tuple[tuple[str, str], ...] = ()
    where: str | None = None
    tolerance: tuple[str, float] | None = None
    # Whether every changed row is written to Parquet, with both its halves.
    writes: bool = False

    @property
    def files(self) -> tuple[str, ...]:
        return (self.left, self.right)

    def has(self, suffix: str) -> bool:
        return any(name.endswith(suffix) for name in self.files)


@dataclass(frozen=True)
class Suite(Diff):
    """Compares each table in one directory with its namesake in another. No peer does this."""


@dataclass(frozen=True)
class Load:
    """Writes a file into a table. The answer is the table's rows, and their checksum."""

    source: str
    mode: str = "append"
    stored_as: str = "parquet"
    # What the table holds beforehand. The peers write the outcome as a new table.
    existing: str | None = None
    partition_by: str = "l_shipmode"

    @property
    def files(self) -> tuple[str, ...]:
        return (self.source, *([self.existing] if self.existing else []))

    @property
    def is_keyed(self) -> bool:
        return self.mode in ("merge", "history")


@dataclass(frozen=True)
class Place:
    """Where a run finds its files, and an empty directory for what it writes."""

    data: Path
    scratch: Path

    @property
    def target(self) -> Path:
        return self.scratch / "table"
