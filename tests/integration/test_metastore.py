"""Spark and lakediff share a real metastore, and each reads what the other wrote."""

import socket
import socketserver
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import pytest
from harness import free_port
from metastores import start_hive2

ROWS = [(1, "a", "d1"), (2, None, "a/b"), (3, "c", None)]
CSV = "UserId,s,Day\n1,a,d1\n2,,a/b\n3,c,\n"
VALUES = "VALUES (1, 'a', 'd1'), (2, NULL, 'a/b'), (3, 'c', NULL)"
COLUMNS = "(UserId INT COMMENT 'who', s STRING, Day STRING)"
OVERWRITE = ["--mode=overwrite", "--dynamic-partition-mode=nonstrict"]


@pytest.fixture
def t(spark, hive2, lakediff, tmp_path):
    """The name of a table that does not exist yet. `rows.csv` holds `ROWS`."""
    lakediff.env["LAKEDIFF_METASTORE"] = hive2.uri
    spark.sql("SET hive.exec.dynamic.partition.mode=nonstrict")
    (tmp_path / "rows.csv").write_text(CSV)
    return f"t_{uuid.uuid4().hex}"


def by_spark(spark, table, columns="*"):
    spark.catalog.refreshTable(table)
    return sorted(map(tuple, spark.sql(f"SELECT {columns} FROM {table}").collect()))


def by_lakediff(lakediff, table, *options):
    return sorted(tuple(row.values()) for row in lakediff("show", table, "--json", *options).rows())


def details(spark, subject):
    return {row[0]: row[1] for row in spark.sql(f"DESCRIBE FORMATTED {subject}").collect()}


def directory(spark, table):
    return Path(details(spark, table)["Location"].removeprefix("file:"))


def load(lakediff, table, text, *options, code=0):
    source = lakediff.directory / f"{uuid.uuid4().hex}.csv"
    source.write_text(text)
    return lakediff("load", source, table, *options, code=code)


@pytest.mark.parametrize(
    "clauses",
    [
        "STORED AS ORC",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE",
        "USING parquet",
        "USING csv OPTIONS (header true, sep '|')",
        "USING json LOCATION '{outside}'",
    ],
)
def test_a_table_of_sparks_is_compared_and_loaded(spark, lakediff, t, tmp_path, clauses):
    clauses = clauses.format(outside=tmp_path / "with space")
    spark.sql(f"CREATE TABLE {t} {COLUMNS} {clauses} PARTITIONED BY (Day)")
    spark.sql(f"INSERT INTO {t} {VALUES}")
    lakediff("diff", t, "rows.csv")
    assert list(lakediff("show", t, "--json").rows()[0]) == ["UserId", "s", "Day"]

    text = 'day,Extra,s,userid\nd1,x,"say ""a|b""",1\nd4,y,C:\\d\\,4\n'
    load(lakediff, t, text, *OVERWRITE, "--on-drift=evolve")
    expected = [(1, 'say "a|b"', "x"), (2, None, None), (3, "c", None), (4, "C:\\d\\", "y")]
    assert by_spark(spark, t, "UserId, s, Extra") == expected
    assert by_spark(spark, t, "UserId, Day")[::3] == [(1, "d1"), (4, "d4")]
    assert spark.table(t).columns == ["UserId", "s", "Extra", "Day"]
    assert spark.table(t).schema["UserId"].metadata["comment"] == "who"

    lakediff("undo", t)
    assert [row[:2] for row in by_spark(spark, t)] == [row[:2] for row in ROWS]
    assert spark.table(t).columns == ["UserId", "s", "Day"]


@pytest.mark.parametrize("stored_as", ["parquet", "orc", "text"])
def test_spark_reads_a_table_that_lakediff_made(spark, lakediff, t, stored_as):
    first = "UserId,s,Day\n1,a,d1\n2,b,a/b\n"
    load(lakediff, t, first, "--partition-by=Day", f"--stored-as={stored_as}")
    assert by_spark(spark, t) == [(1, "a", "d1"), (2, "b", "a/b")]
    assert spark.table(t).columns == ["UserId", "s", "Day"]

    load(lakediff, t, "Day,n,s,UserId\nd1,7,c,3\n", "--on-drift=evolve")
    load(lakediff, t, "s,UserId,n\nd,4,8\n", "--mode=overwrite", "--partition", "Day=a/b")
    rows = [(1, "a", None, "d1"), (3, "c", 7, "d1"), (4, "d", 8, "a/b")]
    assert by_spark(spark, t, "UserId, s, n, Day") == rows

    spark.sql(f"INSERT INTO {t} VALUES (5, 'e', 9, 'd5')")
    assert by_lakediff(lakediff, t) == [*rows, (5, "e", 9, "d5")]


def test_comments_and_not_null_are_kept_in_the_metastore(spark, lakediff, t):
    lakediff(
        "sql", "-e", f"CREATE TABLE {t} (Id INT NOT NULL COMMENT 'who', s STRING) COMMENT 'all'"
    )
    lakediff("sql", "-e", f"ALTER TABLE {t} ADD COLUMNS (n INT COMMENT 'more')")
    comments = [field.metadata.get("comment") for field in spark.table(t).schema]
    assert comments == ["who", None, "more"]
    assert details(spark, t)["Comment"] == "all"
    assert "NOT NULL" in load(lakediff, t, "Id,s,n\n,a,1\n", code=2).stderr


def test_columns_that_only_sparks_properties_hold(spark, lakediff, t):
    wide = ", ".join(f"{n} AS Column_Number_{n}" for n in range(120))
    select = f"SELECT TIMESTAMP_NTZ'2026-01-02 03:04:05' AS At, named_struct('a b', 1) AS s, {wide}"
    spark.sql(f"CREATE TABLE {t} USING parquet AS {select}")
    lakediff("load", t, f"{t}_copy")
    lakediff("diff", t, f"{t}_copy", "--strict-types")
    assert spark.table(f"{t}_copy").dtypes == spark.table(t).dtypes
    assert by_spark(spark, f"{t}_copy") == by_spark(spark, t)


def test_only_registered_partitions_count_wherever_they_are(spark, lakediff, t, tmp_path):
    spark.sql(f"CREATE TABLE {t} (id INT) PARTITIONED BY (p STRING) STORED AS TEXTFILE")
    outside = tmp_path / "custom"
    spark.sql(f"ALTER TABLE {t} ADD PARTITION (p='a') PARTITION (p='b') LOCATION '{outside}'")
    spark.sql(f"INSERT INTO {t} VALUES (1, 'a'), (2, 'b')")
    (directory(spark, t) / "p=c").mkdir()
    (directory(spark, t) / "p=c/000000_0").write_text("3\n")
    assert by_lakediff(lakediff, t) == [(1, "a"), (2, "b")]
    assert "MSCK" in load(lakediff, t, "id,p\n4,c\n", code=2).stderr

    load(lakediff, t, "id,p\n20,b\n", *OVERWRITE)
    assert [file.read_text() for file in outside.glob("part-*")] == ["20\n"]
    lakediff("sql", "-e", f"MSCK REPAIR TABLE {t}")
    rows = [(1, "a"), (3, "c"), (20, "b")]
    assert by_spark(spark, t) == by_lakediff(lakediff, t) == rows

    lakediff("sql", "-e", f"DROP TABLE {t}")
    assert not spark.catalog.tableExists(t) and list(outside.glob("part-*"))
    lakediff("undo", t)
    assert by_spark(spark, t) == rows


def test_two_partitions_in_one_directory_are_not_written(spark, lakediff, t):
    spark.sql(f"CREATE TABLE {t} (id INT) PARTITIONED BY (p STRING) STORED AS ORC")
    load(lakediff, t, "id,p\n1,monday\n")
    shared = directory(spark, t) / "p=monday"
    spark.sql(f"ALTER TABLE {t} ADD PARTITION (p='latest') LOCATION '{shared}'")
    assert "more than one" in load(lakediff, t, "id,p\n2,latest\n", *OVERWRITE, code=2).stderr
    assert by_lakediff(lakediff, t) == [(1, "latest"), (1, "monday")]


def test_each_partition_has_its_own_format_and_columns(spark, lakediff, t):
    spark.sql(f"CREATE TABLE {t} (id INT) PARTITIONED BY (p STRING) STORED AS TEXTFILE")
    spark.sql(f"INSERT INTO {t} VALUES (1, 'text')")
    spark.sql(f"ALTER TABLE {t} ADD COLUMNS (extra STRING)")
    # Spark has no statement for this, so its own client of the metastore does it.
    client = hive_client(spark)
    table = client.getTable("default", t)
    orc = "org.apache.hadoop.hive.ql.io.orc.Orc"
    table.getSd().getSerdeInfo().setSerializationLib(f"{orc}Serde")
    table.getSd().setInputFormat(f"{orc}InputFormat")
    table.getSd().setOutputFormat(f"{orc}OutputFormat")
    client.alter_table("default", t, table)

    load(lakediff, t, "id,extra,p\n2,x,orc\n")
    assert by_lakediff(lakediff, t) == [(1, None, "text"), (2, "x", "orc")]
    assert "another format" in load(lakediff, t, "id,extra,p\n3,y,text\n", code=2).stderr
    load(lakediff, t, "id,extra,p\n3,y,text\n", *OVERWRITE)
    assert by_spark(spark, t) == [(2, "x", "orc"), (3, "y", "text")]
    lakediff("undo", t)
    assert by_lakediff(lakediff, t) == [(1, None, "text"), (2, "x", "orc")]


def hive_client(spark):
    hive = spark._jvm.org.apache.hadoop.hive
    conf = hive.conf.HiveConf()
    conf.set("hive.metastore.uris", spark.conf.get("spark.hadoop.hive.metastore.uris"))
    return hive.metastore.HiveMetaStoreClient(conf)


def test_a_load_forgets_statistics_and_keeps_other_properties(spark, lakediff, t):
    owner = "TBLPROPERTIES ('team'='sales')"
    spark.sql(f"CREATE TABLE {t} (id INT) PARTITIONED BY (p INT) STORED AS ORC {owner}")
    spark.sql(f"INSERT INTO {t} VALUES (1, 1), (2, 2)")
    spark.sql(f"ANALYZE TABLE {t} COMPUTE STATISTICS")
    spark.sql(f"ANALYZE TABLE {t} PARTITION (p) COMPUTE STATISTICS")
    load(lakediff, t, "id,p\n3,1\n")

    client = hive_client(spark)
    stale = {"COLUMN_STATS_ACCURATE", "numRows", "totalSize", "spark.sql.statistics.numRows"}
    properties = dict(client.getTable("default", t).getParameters())
    assert properties["team"] == "sales" and not stale & set(properties)
    assert not stale & set(client.getPartition("default", t, "p=1").getParameters())
    assert stale & set(client.getPartition("default", t, "p=2").getParameters())


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("CREATE VIEW {t} AS SELECT 1 AS id", "is a view"),
        ("CREATE TABLE {t} (id INT) STORED AS AVRO", "AvroSerDe"),
        ("CREATE TABLE {t} (id INT) STORED AS SEQUENCEFILE", "SequenceFileInputFormat"),
        (
            (
                "CREATE TABLE {t} (id INT) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC "
                "TBLPROPERTIES ('transactional'='true')"
            ),
            "transactional",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(spark, lakediff, t, statement, reason):
    spark.sql(statement.format(t=t))
    assert reason in lakediff("diff", t, "rows.csv", code=2).stderr
    assert reason in lakediff("load", "rows.csv", t, "--mode=replace", code=2).stderr


@pytest.mark.parametrize("kind", ["USING parquet", "STORED AS ORC"])
def test_a_bucketed_table_is_read_and_not_written(spark, lakediff, t, kind):
    spark.sql(f"CREATE TABLE {t} {COLUMNS} {kind} CLUSTERED BY (UserId) INTO 2 BUCKETS")
    spark.sql(f"INSERT INTO {t} {VALUES}")
    assert "bucketed" in lakediff("load", "rows.csv", t, code=2).stderr
    lakediff("diff", t, "rows.csv")


def test_the_metastore_comes_from_hive_site_and_a_dead_server_is_passed_over(
    lakediff, t, hive2, tmp_path
):
    lakediff("load", "rows.csv", t)
    dead = f"thrift://127.0.0.1:{free_port()}"
    setting = f"<name>hive.metastore.uris</name><value>{dead}, {hive2.uri}</value>"
    site = f"<configuration><property>{setting}</property></configuration>"
    (tmp_path / "hive-site.xml").write_text(site)
    lakediff("diff", t, "./rows.csv", env={"LAKEDIFF_METASTORE": None, "HIVE_CONF_DIR": "."})
    assert "cannot connect" in lakediff("diff", t, t, "--metastore", dead, code=2).stderr


def test_the_two_sides_may_be_in_two_metastores(lakediff, t, hive4):
    lakediff("load", "rows.csv", t)
    lakediff("load", "rows.csv", f"{t}_new", "--metastore", hive4.uri, "--stored-as=orc")
    lakediff("diff", t, f"{t}_new", "--right-option", f"metastore={hive4.uri}")


class Cutter(socketserver.ThreadingTCPServer):
    """Passes on a number of calls, loses the answer to the last, and is then down."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.port, self.left = port, 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as far:
            threading.Thread(target=self.pass_back, args=[far], daemon=True).start()
            # These requests are small, so each arrives in one piece.
            while self.server.left > 0 and (request := self.request.recv(1 << 20)):
                self.server.left -= 1
                far.sendall(request)
            far.shutdown(socket.SHUT_RDWR)

    def pass_back(self, far):
        with suppress(OSError):
            while (reply := far.recv(1 << 20)) and self.server.left > 0:
                self.request.sendall(reply)
            self.request.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("source", "options", "new"),
    [
        (
            "UserId,s,n,Day\n2,b,7,d1\n4,d,8,d4\n",
            ["--mode=merge", "-k", "UserId", "--on-drift=evolve"],
            [(1, "a", None, "d1"), (2, "b", 7, "d1"), (3, "c", None, None), (4, "d", 8, "d4")],
        ),
        # The server refuses these types in one step.
        ("a,b,Day\nx,1,d1\n", ["--mode=replace", "--partition-by=Day"], [("x", 1, "d1")]),
    ],
    ids=["merge", "replace"],
)
def test_an_outage_at_any_call_leaves_the_old_table_or_the_new(
    lakediff, t, hive2, tmp_path, source, options, new
):
    lakediff("load", "rows.csv", t, "--partition-by=Day")
    (tmp_path / "new.csv").write_text(source)
    command = ["load", "./new.csv", t, *options]
    outcomes = []
    with Cutter(hive2.port) as cutter:
        through = f"--metastore=thrift://127.0.0.1:{cutter.server_address[1]}"
        cutter.left = 1000
        lakediff(*command, through)
        for calls in range(1000 - cutter.left + 1):
            lakediff("undo", t)
            cutter.left = calls
            error = lakediff(*command, through, code=2).stderr
            outcomes.append("did change" in error)
            assert by_lakediff(lakediff, t) == (new if outcomes[-1] else ROWS), error
            lakediff(*command)
            assert by_lakediff(lakediff, t) == new
        cutter.shutdown()
    assert outcomes == sorted(outcomes) and outcomes[0] != outcomes[-1]


def test_a_kerberos_only_server_is_named(lakediff, tmp_path):
    principal = "hive/localhost@EXAMPLE.COM"
    settings = {
        "HADOOP_USER_NAME": principal,
        "hive.metastore.sasl.enabled": "true",
        "hive.metastore.kerberos.principal": principal,
        "hive.metastore.kerberos.keytab.file": "unused",
    }
    with start_hive2(tmp_path, settings) as secured:
        error = lakediff("show", "t", "--metastore", secured.uri, code=2).stderr
    assert "requires Kerberos" in error
