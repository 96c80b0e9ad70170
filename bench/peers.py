"""How each peer does each job, in the fastest form that gives the answer.

The peers do less than lakediff: with a key, the SQL engines only count rows, and no peer reads back
what it loads. Each method gives `None` for a job that the peer is not given.
"""

import sys
from dataclasses import replace
from pathlib import Path

from jobs import AS_OF, HIVE_COLUMNS, HIVE_SCHEMA, IGNORED, KEY, Diff, Load, Place
from process import Run, measure, query


def literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def selected(job: Diff, table: str) -> str:
    """A table with the job's casts and filter, in the SQL of both engines."""
    casts = ", ".join(f"CAST({column} AS {kind}) AS {column}" for column, kind in job.casts)
    columns = f"* REPLACE ({casts})" if casts else "*"
    return f"(SELECT {columns} FROM {table} WHERE {job.where or 'true'})"


class Compara:
    name = "compara"

    def diff(self, job: Diff, place: Place) -> Run | None:
        is_unreadable = job.has(".orc") or job.has(".hive") or job.left == "nested_left.parquet"
        # Its one tolerance is for all columns, and it writes only CSV.
        is_beyond_it = job.key_repeats or job.casts or job.where or job.tolerance or job.writes
        if not job.key or is_unreadable or is_beyond_it:
            return None
        sides = (place.data / name for name in job.files)
        options = ("-k", ",".join(job.key), "-i", IGNORED, "--json", "-")
        binary = Path(sys.executable).with_name("compara")
        run = measure([binary, "compare", *sides, *options], place.scratch)
        counts = run.output["counts"]
        return replace(run, output=[counts["changed"], counts["removed"], counts["added"]])

    def load(self, job: Load, place: Place) -> None:
        return None


class DuckDB:
    name = "DuckDB"

    def diff(self, job: Diff, place: Place) -> Run | None:
        if job.has(".orc"):
            return None
        left, right = (selected(job, self.scan(place.data / name)) for name in job.files)
        key = ", ".join(job.key)
        loose, most = job.tolerance or ("", 0)
        row_hash = f"hash(*COLUMNS(* EXCLUDE ({IGNORED}, {loose})))"
        if job.writes:
            statements = [
                f"""COPY (FROM (SELECT *, {row_hash} AS h FROM {left}) l
                FULL JOIN (SELECT *, {row_hash} AS h FROM {right}) r USING ({key})
                WHERE l.h IS DISTINCT FROM r.h) TO {literal(place.target)} (FORMAT parquet)""",
                f"""SELECT count(h // 2 + h_1 // 2), count(*) - count(h_1), count(*) - count(h)
                FROM read_parquet({literal(place.target)})""",
            ]
        elif job.key and not job.key_repeats:
            differs = "l.h <> r.h" + (f" OR abs(l.{loose} - r.{loose}) > {most}" if loose else "")
            statements = [
                f"""SELECT count(*) FILTER ({differs}), count(*) - count(r.h), count(*) - count(l.h)
                FROM (SELECT {key}, {row_hash} AS h, {loose} FROM {left}) l
                FULL JOIN (SELECT {key}, {row_hash} AS h, {loose} FROM {right}) r USING ({key})"""
            ]
        else:
            statements = [
                f"""CREATE TEMP TABLE odd AS SELECT h, sum(n) AS n FROM (
                    SELECT {row_hash} AS h, 1 AS n FROM {left}
                    UNION ALL SELECT {row_hash}, -1 FROM {right}) GROUP BY h HAVING sum(n) <> 0""",
                *(
                    f"""CREATE TEMP TABLE {name} AS FROM (SELECT *, {row_hash} AS h FROM {side})
                    WHERE h IN (SELECT h FROM odd)"""
                    for name, side in (("left_only", left), ("right_only", right))
                    if not job.key
                ),
                "SELECT 0, sum(greatest(n, 0)), sum(greatest(-n, 0)) FROM odd",
            ]
        return query(self.name, statements, place.scratch)

    def load(self, job: Load, place: Place) -> Run | None:
        if job.stored_as == "orc":
            return None
        path = place.data / job.source
        source = f"read_csv({literal(path)})" if path.suffix == ".csv" else self.scan(path)
        old, key = self.scan(place.data / (job.existing or "")), ", ".join(KEY)
        now = f"TIMESTAMPTZ '{AS_OF}+00'"
        rows = {
            "merge": f"""SELECT old.* FROM {old} old ANTI JOIN {source} new USING ({key})
                UNION ALL BY NAME SELECT * FROM {source}""",
            "history": f"""SELECT old.* REPLACE (coalesce(valid_to, ends) AS valid_to) FROM {old} old
                LEFT JOIN (SELECT {key}, {now} AS ends FROM {source}) USING ({key})
                UNION ALL BY NAME SELECT *, {now} AS valid_from FROM {source}""",
        }.get(job.mode, f"FROM {source}")
        form = {"parquet": "parquet", "text": "csv, DELIMITER '\x01', QUOTE '', HEADER false"}
        copy = f"""COPY ({rows}) TO {literal(place.target)}
            (FORMAT {form[job.stored_as]}, PARTITION_BY ({job.partition_by}), APPEND)"""
        return query(self.name, [copy], place.scratch)

    @staticmethod
    def scan(path: Path) -> str:
        if path.suffix == ".jsonl":
            return f"read_json({literal(path)})"
        if ".csv" in path.suffixes:
            return f"read_csv({literal(path)}, all_varchar = true, header = true)"
        if path.suffix == ".hive":
            dialect = "delim = '\x01', quote = '', header = false, auto_detect = false"
            return f"read_csv({literal(path)}, {dialect}, columns = {HIVE_COLUMNS})"
        return f"read_parquet({literal(path / '**' if path.is_dir() else path)})"


class ClickHouse:
    name = "ClickHouse"

    def diff(self, job: Diff, place: Place) -> Run | None:
        if job.writes:
            return None
        left, right = (selected(job, self.scan(place.data / name)) for name in job.files)
        loose, most = job.tolerance or ("", 0)
        row_hash = f"cityHash64(* EXCEPT ({', '.join(filter(None, (IGNORED, loose)))}))"
        if job.key and not job.key_repeats:
            parts = f"cityHash64({', '.join(job.key)}) AS k, {row_hash} AS part"
            gap = f"abs(sum(loose)) > {most}" if loose else "false"
            statements = [
                f"""SELECT countIf(sides = 3 AND differs), countIf(sides = 1), countIf(sides = 2)
                FROM (SELECT sum(side) AS sides, groupBitXor(part) <> 0 OR {gap} AS differs FROM (
                    SELECT {parts}, 1 AS side, {loose or 0} AS loose FROM {left}
                    UNION ALL SELECT {parts}, 2, -{loose or 0} FROM {right}) GROUP BY k)"""
            ]
        else:
            statements = [
                f"""CREATE TEMPORARY TABLE odd AS SELECT h, sum(sign) AS n FROM (
                    SELECT {row_hash} AS h, toInt8(1) AS sign FROM {left}
                    UNION ALL SELECT {row_hash}, toInt8(-1) FROM {right})
                GROUP BY h HAVING n <> 0""",
                *(
                    f"""CREATE TEMPORARY TABLE {name} AS SELECT * FROM {side}
                    WHERE {row_hash} IN (SELECT h FROM odd)"""
                    for name, side in (("left_only", left), ("right_only", right))
                    if not job.key
                ),
                "SELECT 0, sumIf(n, n > 0), -sumIf(n, n < 0) FROM odd",
            ]
        hive = "SET format_csv_delimiter = '\x01', input_format_csv_trim_whitespaces = 0"
        return query(self.name, [hive] * job.has(".hive") + statements, place.scratch)

    def load(self, job: Load, place: Place) -> Run | None:
        if job.is_keyed or job.stored_as == "text":
            return None
        files = place.target / f"{job.partition_by}={{_partition_id}}" / f"new.{job.stored_as}"
        insert = f"""INSERT INTO FUNCTION file({literal(files)}) PARTITION BY {job.partition_by}
            SELECT * FROM {self.scan(place.data / job.source)}
            SETTINGS output_format_parquet_compression_method = 'snappy',
                input_format_csv_trim_whitespaces = 0, output_format_parquet_write_bloom_filter = 0"""
        return query(self.name, [insert], place.scratch)

    @staticmethod
    def scan(path: Path) -> str:
        if path.suffix == ".hive":
            return f"file({literal(path)}, CSV, '{HIVE_SCHEMA.replace('STRING', 'String')}')"
        return f"file({literal(path / '*.parquet' if path.is_dir() else path)})"


Peer = Compara | DuckDB | ClickHouse
PEERS: tuple[Peer, ...] = (Compara(), DuckDB(), ClickHouse())


def loaded(job: Load, place: Place) -> list[int]:
    """What a peer finds in the loaded table: its rows, and a checksum of their values."""
    files = literal(place.target / "*" / "*")
    stored = {name: kind for name, kind in HIVE_COLUMNS.items() if name != job.partition_by}
    if job.stored_as == "orc":
        del stored[IGNORED]
        texts = ", ".join(f"toString({name})" for name in stored)
        total = f"SELECT count(), sum(cityHash64({texts})) FROM file({files}, ORC)"
        return list(query(ClickHouse.name, [total], place.scratch).output)
    table = {
        "parquet": f"read_parquet({files}, hive_partitioning = true, union_by_name = true)",
        "text": f"read_csv({files}, delim = '\x01', quote = '', header = false, columns = {stored})",
    }[job.stored_as]
    values = [f"{name}::{kind}" for name, kind in HIVE_COLUMNS.items()]
    values += ["valid_from", "valid_to"] * (job.mode == "history")
    total = f"SELECT count(*), sum(hash({', '.join(values)})) FROM {table}"
    return list(query(DuckDB.name, ["SET TimeZone = 'UTC'", total], place.scratch).output)
