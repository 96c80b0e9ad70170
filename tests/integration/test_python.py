"""The Python package, as it is installed from its wheel."""

import os
import re
import signal
import subprocess
import sys
import threading
from datetime import date, datetime, timedelta
from decimal import Decimal
from importlib import metadata
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from harness import REPOSITORY
from pyarrow import orc, parquet

import lakediff as ld
from lakediff import _options

FIXTURES = REPOSITORY / "tests/fixtures/spark"
LEFT = pa.table({"id": [1, 2, 3], "name": ["a", "b", None], "at": ["x", "x", "x"]})
RIGHT = pa.table({"name": ["B", None, "d"], "id": [2, 3, 4], "at": ["y", "y", "y"]})
COUNTS = {"same": 1, "changed": 1, "left_only": 1, "right_only": 1}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orc.write_table(LEFT, "left.orc")
    parquet.write_table(RIGHT, "right.parquet")


def python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, **options
    )


def test_the_result_is_that_of_the_command(lakediff):
    flags = ["diff", "left.orc", "right.parquet", "-k", "id", "-i", "at"]
    result = ld.diff("left.orc", Path("right.parquet"), key="id", ignore=["at"])
    expected, document = lakediff(*flags, "--json", code=1).json(), result.to_dict()
    del expected["compared"]["time"], document["compared"]["time"]
    assert document == expected
    assert f"{result}\n" == lakediff(*flags, code=1).stdout
    assert (result.equal, result.passed, result.rows) == (False, False, COUNTS)
    with pytest.raises(TypeError, match="use .equal"):
        bool(result)


@pytest.mark.parametrize("stream", [False, True])
def test_differing_rows_are_arrow_data(stream):
    result = ld.diff("left.orc", RIGHT, key="id", ignore="at")
    readers = [
        rows(stream=stream) for rows in (result.left_only, result.right_only, result.changed)
    ]
    assert [pa.table(rows).to_pylist() for rows in readers] == [
        [{"id": 1, "name": "a", "at": "x"}],
        [{"name": "d", "id": 4, "at": "y"}],
        [{"id": 2, "changed_columns": "name", "name_left": "b", "name_right": "B"}],
    ]
    assert pa.table(ld.diff(LEFT, LEFT).left_only(stream=stream)) == LEFT.slice(0, 0)


SOURCES = {
    "record batch": lambda: RIGHT.to_batches()[0],
    "reader": lambda: RIGHT.to_reader(max_chunksize=1),
    "dataset": lambda: pyarrow.dataset.dataset("right.parquet"),
    "pandas": RIGHT.to_pandas,
    "pandas, rows numbered": lambda: RIGHT.to_pandas().set_axis([7, 1, 5]),
    "pandas, key as index": lambda: RIGHT.to_pandas().set_index("id"),
    "polars": lambda: pl.from_arrow(RIGHT),
    "polars, categories": lambda: pl.from_arrow(RIGHT).cast({"name": pl.Categorical}),
    "polars, lazy": lambda: pl.scan_parquet("right.parquet"),
    "duckdb": lambda: duckdb.sql("FROM 'right.parquet'"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_anything_with_an_arrow_stream_is_a_side(source):
    assert ld.diff("left.orc", SOURCES[source](), key="id", ignore="at").rows == COUNTS
    ld.assert_equal(SOURCES[source](), "right.parquet")


def test_two_queries_of_one_connection_are_both_read_whole():
    connection = duckdb.connect()
    sides = [connection.sql(f"FROM range({rows})") for rows in (300_000, 299_999)]
    assert ld.diff(*sides).left_only().to_pylist() == [{"range": 299_999}]


@pytest.mark.parametrize("table", ["all_orc_native", "all_parquet", "partitions_orc_native"])
def test_every_type_survives_the_way_out_and_back(table):
    path = FIXTURES / table / "table"
    rows = ld.read(path)
    assert rows.num_rows > 0
    ld.assert_equal(rows, path)
    ld.assert_equal(pl.from_arrow(rows.select([0, 1])), path, columns=rows.column_names[:2])


def test_each_column_gets_a_unit_that_holds_its_times():
    times = {"fine": pa.array([1], pa.timestamp("ns")), "far": [datetime(9999, 12, 31)]}
    assert ld.read(pa.table(times)) == pa.table(times)
    with pytest.raises(ld.DataError, match="`fine`.*time_unit"):
        ld.read(pa.table(times), stream=True).read_all()
    assert ld.read(pa.table(times), columns="fine", stream=True, time_unit="ns").read_all()


def test_read_takes_the_options_of_show():
    rows = ld.read("left.orc", columns=["name", "ID"], where="id > 1", limit=1)
    assert rows.to_pylist() == [{"name": "b", "id": 2}]
    Path("rows").write_text("1\nx\n")
    with pytest.warns(ld.LakediffWarning, match="malformed cells"):
        assert ld.read("rows", format="hive", schema="n INT")["n"].to_pylist() == [1, None]


def test_options_take_python_values():
    moment = datetime(2026, 1, 1)
    old = pa.table({"id": [1], "price": [1.0], "at": [moment]})
    new = pa.table({"id": [1], "cost": [1.004], "at": [moment + timedelta(microseconds=900)]})
    options = {"key": ("id",), "rename": {"price": "cost"}, "ignore": None, "trim": False}
    tolerances = {"price": Decimal("0.005"), "at": timedelta(milliseconds=1)}
    assert ld.diff(old, new, abs_tol=tolerances, **options).equal
    assert ld.diff(old, new, abs_tol={"price": 1e-5}, **options).rows["changed"] == 1
    assert ld.diff(old, new, max_diff=1, threads=1, memory=1 << 28, **options).passed


@pytest.mark.parametrize(
    ("command", "keywords", "own"),
    [
        ("diff", _options.DiffOptions, {"junit", "only", "resume", "results"}),
        ("schema", _options.SchemaOptions, set()),
        ("load", _options.LoadOptions, set()),
        ("sql", _options.SqlOptions, {"execute", "file"}),
        ("show", _options.ReadOptions, set()),
    ],
)
def test_the_typed_options_are_the_flags(lakediff, command, keywords, own):
    flags = set(
        re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", lakediff(command, "--help").stdout, re.MULTILINE)
    )
    flags = {flag.replace("-", "_") for flag in flags} - {"help", "json", "exit_zero"} - own
    assert keywords.__optional_keys__ == flags | {"option"}


def test_out_and_html_write_files():
    result = ld.diff(LEFT, RIGHT, key="id", ignore="at", out="found", html=Path("new/page.html"))
    assert parquet.read_table("found/left_only.parquet") == result.left_only()
    assert "DIFFERENT" in Path("new/page.html").read_text()


def test_a_frame_that_is_no_table_raises_lakediffs_own_errors():
    with pytest.raises(ld.DataError, match="column a"):
        ld.diff(pd.DataFrame({"a": [1, "x"]}), LEFT)
    for series in pd.Series([1]), pl.Series([1]):
        with pytest.raises(ld.UsageError, match="to_frame"):
            ld.diff(series, LEFT)


def test_the_page_never_replaces_a_compared_file():
    Path("a.csv").write_text("id\n1\n")
    with pytest.raises(ld.RefusedError, match="html would write into a.csv"):
        ld.diff("a.csv", pa.table({"id": [1]}), html="a.csv")
    assert Path("a.csv").read_text() == "id\n1\n"


def test_markup_stays_text_in_a_notebook():
    view = ld.diff(pa.table({"a": ['"><b>']}), pa.table({"a": ["</iframe>"]}))._repr_html_()
    assert view.startswith("<iframe sandbox=")
    assert view.count("<") == 2
    assert "&amp;lt;b&amp;gt;" in view


def test_assert_equal_shows_the_report():
    with pytest.raises(AssertionError, match="^DIFFERENT  1 changed"):
        ld.assert_equal(LEFT, RIGHT, key="id", ignore="at")
    with pytest.warns(ld.LakediffWarning, match="nowhere") as caught:
        ld.assert_equal(LEFT, "left.orc", ignore="nowhere")
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ld.diff(LEFT, RIGHT, keys="id"), ld.UsageError, "nearest is `key`"),
        (lambda: ld.diff(LEFT, RIGHT, key="idd"), ld.UsageError, "idd"),
        (lambda: ld.diff(LEFT, RIGHT, key=object()), ld.UsageError, "of type object"),
        (lambda: ld.diff(LEFT, [1]), ld.UsageError, "list is not a table"),
        (lambda: ld.diff(LEFT, "missing/"), ld.NotFoundError, "missing"),
        (lambda: ld.diff(LEFT, RIGHT, where="id > 9"), ld.RefusedError, "matches no row"),
        (lambda: ld.read("left.orc", schema="name INT"), ld.DataError, "left.orc.*`name`"),
        (lambda: ld.sql("SELECT count(*) FROM t GROUP BY 1"), ld.UnsupportedError, ""),
    ],
)
def test_errors_have_a_class_and_a_cause(call, error, words):
    with pytest.raises(error, match=words or None):
        call()


def test_a_stream_that_fails_gives_no_verdict():
    def batches():
        yield from LEFT.to_batches()
        raise OSError("the line went dead")

    with pytest.raises(ld.Error, match="the line went dead"):
        ld.diff(LEFT, pa.RecordBatchReader.from_batches(LEFT.schema, batches()))


def test_schema_finds_drift_and_prints_a_table():
    drift = ld.schema("left.orc", RIGHT.drop_columns("at").schema, allow=["reordered"])
    assert {change["kind"] for change in drift.to_dict()["schema"]} == {"removed", "reordered"}
    assert not drift.passed
    assert ld.schema(LEFT, pl.from_arrow(RIGHT), names_only=True).equal
    Path("left.sql").write_text(str(ld.schema("left.orc")))
    assert ld.schema("left.sql", LEFT).equal


def test_load_and_sql_share_a_warehouse():
    ld.sql("CREATE TABLE t (id INT, name STRING) PARTITIONED BY (day DATE) STORED AS ORC")
    day = {"day": date(2026, 3, 8)}
    assert ld.load(LEFT, "t", ignore="at", partition=day).rows["inserted"] == 3
    merged = ld.load(pl.from_arrow(RIGHT), "t", mode="merge", key="id", ignore="at", partition=day)
    assert (merged.status, merged.rows["updated"], merged.rows["inserted"]) == ("loaded", 1, 1)
    with pytest.raises(ld.DriftError, match="at"):
        ld.load("left.orc", "t", partition=day)
    with pytest.raises(ld.DataError, match="2.7"):
        ld.load(pa.table({"id": [2.7], "name": ["x"]}), "t", partition=day)
    ld.load(LEFT.slice(0, 1), "t", ignore="at", partition={"day": None})
    assert ld.sql("SELECT id FROM t WHERE day IS NULL").to_pylist() == [{"id": 1}]
    expected = pa.table({"id": [1, 1, 2, 3, 4], "name": ["a", "a", "B", None, "d"]})
    ld.assert_equal("t", expected, ignore="day")


ENDLESS = """
import itertools, pyarrow as pa, lakediff
text = "x" * 1000
def rows(batches):
    def make():
        for at in batches:
            yield pa.record_batch({"id": range(at * 1000, at * 1000 + 1000), "text": [text] * 1000})
    return pa.RecordBatchReader.from_batches(pa.schema({"id": "int64", "text": "string"}), make())
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
"""


def test_a_stream_larger_than_memory_is_compared():
    code = """
pa.table(rows(range(1)))
before = peak()
result = lakediff.diff(rows(range(300)), rows(range(1, 300)), columns="id", memory="150M")
print(result.rows["same"], result.left_only()["text"].length(), peak() - before < 150)
"""
    assert python(ENDLESS + code).communicate()[0] == "299000 1000 True\n"


@pytest.mark.parametrize(
    "call",
    [
        "lakediff.diff(rows(told(itertools.count())), 'left.orc', memory='100M')",
        # 200 million rows that take no memory. The other thread runs only without the GIL.
        "threading.Timer(0.5, lambda: list(told([0]))).start(); lakediff.diff(huge, huge, memory='1G')",
        "threading.Timer(0.5, lambda: list(told([0]))).start(); lakediff.load(huge, 'table/')",
    ],
)
def test_ctrl_c_stops_a_run(call):
    code = f"""
import threading
def told(items):
    print("running", flush=True)
    yield from items
huge = pa.Table.from_batches([pa.record_batch({{"id": range(100_000)}})] * 2000)
try:
    {call}
except KeyboardInterrupt:
    print("stopped", lakediff.diff("left.orc", "left.orc").equal)
"""
    with python(ENDLESS + code) as child:
        assert child.stdout.readline() == "running\n"
        child.send_signal(signal.SIGINT)
        assert child.stdout.read() == "stopped True\n"
    assert not list(Path().glob("table/**/*.parquet"))


def test_other_threads_run_while_a_comparison_waits():
    os.mkfifo("pipe")
    results = []
    waiting = threading.Thread(target=lambda: results.append(ld.diff("pipe", "left.orc")))
    waiting.start()
    Path("pipe").write_bytes(Path("left.orc").read_bytes())
    waiting.join()
    assert results[0].equal


def test_the_wheel_is_abi3_and_holds_the_command():
    assert re.search(r"Tag: cp39-abi3-", metadata.distribution("lakediff").read_text("WHEEL"))
    command = [Path(sys.executable).with_name("lakediff"), "diff", "left.orc"]
    codes = [subprocess.call([*command, right]) for right in ("left.orc", "right.parquet", "no/")]
    assert codes == [0, 1, 2]


def test_the_stubs_describe_the_native_module():
    stubtest = [sys.executable, "-m", "mypy.stubtest", "lakediff._native"]
    subprocess.run([*stubtest, "--mypy-config-file", REPOSITORY / "pyproject.toml"], check=True)
