"""Makes the TPC-H `lineitem` files that the workloads read: `data.py DIRECTORY SCALE NAME...`."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow
from jobs import IGNORED, KEY
from pyarrow import orc, parquet

# A row's fate hangs on its key alone, so every right side changes and drops the same rows.
_DRAW = f"hash({', '.join(KEY)}) % 10000"
_SHUFFLE = "ORDER BY hash(l_orderkey * 8 + l_linenumber, 'shuffle')"
_QUANTITY = f"(l_quantity + ({_DRAW} < 10)::INT)::DECIMAL(15, 2) AS l_quantity"
_PRICE = "(l_extendedprice + 1)::DECIMAL(15, 2) AS l_extendedprice"
_LEFT = f"SELECT *, TIMESTAMP '2026-01-01 02:00:00' AS {IGNORED} FROM lineitem"


def _right(changes: str) -> str:
    return (
        f"SELECT * REPLACE ({changes}), TIMESTAMP '2026-01-02 02:00:00' AS {IGNORED} "
        f"FROM lineitem WHERE {_DRAW} <> 10"
    )


TABLES = {
    "left": _LEFT,
    "right": _right(_QUANTITY),
    "shuffled": f"{_right(_QUANTITY)} {_SHUFFLE}",
    "dense": f"{_right(f'{_QUANTITY}, {_PRICE}')} {_SHUFFLE}",
    "small_left": f"{_LEFT} LIMIT 1000",
    "small_right": f"{_right(_QUANTITY)} LIMIT 1000",
}
# How DuckDB writes each of the other formats.
_COPIES = {
    "csv": "FORMAT csv",
    "csv.gz": "FORMAT csv, COMPRESSION gzip",
    "jsonl": "FORMAT json",
    "hive": "FORMAT csv, DELIMITER '\x01', QUOTE '', HEADER false",
    "table": "FORMAT parquet, PARTITION_BY (l_shipmode)",
    "tables": "FORMAT parquet, PARTITION_BY (part)",
}

# Other shapes of table, as queries over the first orders of `left` and of `shuffled`.
_KEPT = f"{', '.join(KEY)}, l_quantity, {IGNORED}"
_FILLERS = ", ".join(f"(l_partkey * {n}) % {7 + n * n} AS c{n}" for n in range(496))
_SPARSE = ", ".join(f"if(l_partkey % 50 = {n}, l_comment, NULL) AS c{n}" for n in range(30))
_STRUCT = "{'part': l_partkey, 'dates': [l_shipdate, l_commitdate]}"
_SHAPES = {
    "head": (1_000_000, "*"),
    "wide": (100_000, f"{_KEPT}, {_FILLERS}"),
    "long": (200_000, f"{_KEPT}, repeat(md5(l_comment) || l_comment, 32) AS body"),
    "nulls": (1_000_000, f"{_KEPT}, {_SPARSE}"),
    "nested": (
        1_000_000,
        f"{_KEPT}, string_split(l_comment, ' ') AS words, {_STRUCT} AS item",
    ),
    "uuid": (3_000_000, f"md5(concat_ws('-', {', '.join(KEY)}))::UUID::VARCHAR AS id, *"),
    "named": (1_000_000, f"concat_ws('/', 'https://shop.example', {', '.join(KEY)}) AS id, *"),
    "repeated": (1_000_000, "7 AS id, *"),
    "suite": (500_000, "*, l_orderkey // 1000 AS part"),
}
for _shape, (_orders, _columns) in _SHAPES.items():
    for _side, _source in (("left", "left"), ("right", "shuffled")):
        TABLES[f"{_shape}_{_side}"] = (
            f"SELECT {_columns} FROM ({TABLES[_source]}) WHERE l_orderkey < {_orders}"
        )
TABLES["disjoint"] = f"SELECT * REPLACE (-l_orderkey AS l_orderkey) FROM ({TABLES['shuffled']})"
TABLES["retyped"] = f"""SELECT * REPLACE (l_linenumber::BIGINT AS l_linenumber,
    l_quantity::DECIMAL(18, 4) AS l_quantity, l_tax::DOUBLE AS l_tax) FROM ({TABLES["shuffled"]})"""
# What a night brings to a table of `left`: half of it changed rows, and half new ones.
TABLES[
    "news"
] = f"""SELECT * REPLACE ({_PRICE}, if({_DRAW} < 50, -l_orderkey, l_orderkey) AS l_orderkey)
    FROM ({_LEFT}) WHERE {_DRAW} < 100"""
TABLES["versions"] = f"""SELECT *, TIMESTAMPTZ '2026-01-01 00:00:00+00' AS valid_from,
    NULL::TIMESTAMPTZ AS valid_to FROM ({_LEFT})"""


@dataclass(frozen=True)
class Data:
    """The files of one scale, named `TABLE.FORMAT` after the keys of `TABLES`."""

    directory: Path
    scale: float

    def path(self, name: str) -> Path:
        """The file called `name`, which is made if it is missing."""
        path = self.directory / name
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{name}")
            table, _, suffix = name.partition(".")
            self._make(table, suffix, partial)
            partial.rename(path)
        return path

    def _make(self, table: str, suffix: str, out: Path) -> None:
        if table == "lineitem":
            generator = Path(sys.executable).with_name("tpchgen-cli")
            command = [str(generator), "parquet", f"--scale-factor={self.scale}"]
            with out.open("wb") as file:
                subprocess.run([*command, "--tables=lineitem", "--stdout"], stdout=file, check=True)
        elif suffix == "parquet":
            connection = self._connect()
            connection.read_parquet(str(self.path("lineitem.parquet"))).create_view("lineitem")
            connection.sql(TABLES[table]).write_parquet(str(out), compression="snappy")
        elif suffix in _WRITERS:
            _WRITERS[suffix](self.path(f"{table}.parquet"), out)
        else:
            source = str(self.path(f"{table}.parquet"))
            copy = f"COPY (FROM read_parquet($1)) TO $2 ({_COPIES[suffix]})"
            self._connect().execute(copy, [source, str(out)])

    def _connect(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(config={"temp_directory": str(self.directory / "spill")})
        return connection.execute("SET enable_progress_bar = false")


def _write_orc(source: Path, out: Path) -> None:
    with orc.ORCWriter(
        out, compression="zstd", stripe_size=16 << 20, dictionary_key_size_threshold=0.8
    ) as writer:
        for batch in parquet.ParquetFile(source).iter_batches():
            writer.write(pyarrow.table(batch))


def _write_with_spark(source: Path, out: Path) -> None:
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[2]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.ui.enabled": "false",
        "spark.sql.parquet.inferTimestampNTZ.enabled": "false",
    }
    parts = out.with_suffix(".parts")
    with SparkSession.builder.config(map={**settings}).getOrCreate() as spark:
        spark.read.parquet(str(source)).coalesce(1).write.orc(str(parts), compression="zlib")
    next(parts.glob("part-*")).rename(out)
    shutil.rmtree(parts)


def _write_with_pyarrow(source: Path, out: Path) -> None:
    reader = parquet.ParquetFile(source)
    with parquet.ParquetWriter(out, reader.schema_arrow, compression="zstd") as writer:
        for batch in reader.iter_batches(1 << 20):
            writer.write(batch)


def _write_small_files(source: Path, out: Path) -> None:
    table, files = parquet.read_table(source), 20_000
    out.mkdir()
    for at in range(files):
        start, end = (len(table) * edge // files for edge in (at, at + 1))
        parquet.write_table(table[start:end], out / f"part-{at:05}.parquet")


_WRITERS = {
    "orc": _write_orc,
    "zlib.orc": _write_with_spark,
    "zstd.parquet": _write_with_pyarrow,
    "files": _write_small_files,
}

if __name__ == "__main__":
    data = Data(Path(sys.argv[1]), float(sys.argv[2]))
    for file_name in sys.argv[3:]:
        data.path(file_name)
