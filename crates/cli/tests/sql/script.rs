//! Whole scripts: where they come from, what is refused, and settings.

use crate::common::{Output, Sandbox};

const NONE: [&str; 0] = [];

#[test]
fn statements_come_from_flags_files_or_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.sql",
        "\u{feff}-- The table; made once.\r\nCREATE TABLE t (s STRING);;\r\n/* ; */",
    );
    sandbox.run(&["sql", "-f", "a.sql"]).exits(0);
    sandbox
        .run(&[
            "sql",
            "-e",
            "INSERT INTO t VALUES (';') -- one",
            "-e",
            "insert into T values (\"--\")",
        ])
        .exits(0);
    let piped = sandbox
        .command()
        .arg("sql")
        .write_stdin("SELECT * FROM t WHERE s = ';'")
        .output();
    assert_eq!(Output::from(piped.unwrap()).exits(0).stdout, "s\n;\n");
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["--", ";"]);
    sandbox
        .run(&["sql", "-f", "gone.sql"])
        .fails_with(&["gone.sql"]);
    sandbox.sql("-- nothing").fails_with(&["no statement"]);
}

#[test]
fn what_is_not_supported_stops_the_script_before_it_starts() {
    let sandbox = Sandbox::new();
    for (statement, pointer) in [
        ("SELECT count(*) FROM t", "DuckDB"),
        ("SELECT DISTINCT a FROM t", "DuckDB"),
        ("SELECT a + 1 FROM t", "DuckDB"),
        ("SELECT 1", "without FROM"),
        ("SELECT * FROM t JOIN u ON a = b", "`JOIN`"),
        ("SELECT * FROM t WHERE a = 1 ORDER BY a", "`ORDER`"),
        ("SELECT * FROM t EXCEPT SELECT * FROM u", "lakediff diff"),
        ("SELECT * FROM t LIMIT 1 OFFSET 1", "`OFFSET`"),
        ("SELECT * FROM t WHERE a IN (SELECT 1)", "WHERE"),
        (
            "WITH u AS (SELECT * FROM t) SELECT * FROM u",
            "query engine",
        ),
        ("UPDATE t SET a = 1", "--mode merge"),
        ("MERGE INTO t USING u ON a = b", "--mode merge"),
        ("DELETE FROM t", "--delete-missing"),
        ("TRUNCATE TABLE t", "--allow-empty"),
        ("ALTER TABLE t RENAME TO u", "ADD COLUMNS"),
        ("ALTER TABLE t ADD COLUMNS (b INT) CASCADE", "`CASCADE`"),
        ("CREATE OR REPLACE TABLE t (a INT)", "--mode replace"),
        ("CREATE TEMPORARY TABLE u (a INT)", "Spark or Hive"),
        ("CREATE DATABASE d LOCATION 'x'", "LOCATION"),
        (
            "CREATE TABLE u (a STRUCT<b:INT NOT NULL>)",
            "NOT NULL inside",
        ),
        ("ALTER TABLE t ADD COLUMNS (b INT NOT NULL)", "old rows"),
        (
            "CREATE TABLE u (a INT) CLUSTERED BY (a) SORTED BY (a) INTO 4 BUCKETS",
            "CLUSTERED BY",
        ),
        ("CREATE TABLE u (a INT) STORED AS AVRO", "avro"),
        ("CREATE TABLE u (a INT) USING delta", "delta"),
        (
            "CREATE TABLE u (a INT) USING orc STORED AS PARQUET",
            "USING",
        ),
        (
            "CREATE TABLE u (a INT) ROW FORMAT DELIMITED STORED AS ORC",
            "not text",
        ),
        (
            "CREATE TABLE u (a INT) STORED AS ORC TBLPROPERTIES ('transactional'='true')",
            "`transactional`",
        ),
        ("CREATE TABLE u (a INT, A INT)", "two columns"),
        (
            "CREATE TABLE u (a INT) PARTITIONED BY (p ARRAY<INT>)",
            "partition column",
        ),
        ("CREATE TABLE u (a INT) AS SELECT * FROM t", "AS SELECT"),
        ("CREATE TABLE u", "needs a column"),
        ("CREATE TABLE `../u` (a INT)", "cannot name"),
        (
            "INSERT OVERWRITE LOCAL DIRECTORY 'x' SELECT * FROM t",
            "lakediff load",
        ),
        (
            "INSERT OVERWRITE TABLE t PARTITION (p=1) IF NOT EXISTS SELECT * FROM t",
            "`IF`",
        ),
        ("INSERT INTO t VALUES (1 + 1)", "`+`"),
        ("INSERT INTO t VALUES ('open", "Unterminated"),
        ("MSCK REPAIR TABLE t DROP PARTITIONS", "DROP PARTITIONS"),
        ("SHOW TABLES LIKE 'a*'", "LIKE"),
        ("DESCRIBE FORMATTED t", "SHOW CREATE TABLE"),
        ("SET hive.execution.engine=tez", "no effect"),
        (
            "SET hive.exec.dynamic.partition.mode=loose",
            "strict or nonstrict",
        ),
        ("DROP DATABASE d", "Spark or Hive"),
    ] {
        let output = sandbox.sql(&format!("CREATE TABLE t (a INT);\n{statement}"));
        assert_eq!(output.fails_with(&[pointer]).stdout, "", "{statement}");
    }
    assert_eq!(sandbox.rows("SHOW TABLES"), NONE);
}

#[test]
fn a_failure_says_which_statements_ran() {
    let sandbox = Sandbox::new();
    let script = "CREATE TABLE t (a INT);\n\nINSERT INTO t VALUES (2.7);\nDROP TABLE t";
    sandbox
        .sql(script)
        .fails_with(&["statement 2, line 3", "rounded", "before it have run"]);
    assert_eq!(sandbox.rows("SELECT * FROM t"), NONE);
}

#[test]
fn the_partition_mode_comes_from_hive_site_until_a_script_sets_it() {
    let sandbox = Sandbox::after("CREATE TABLE t (a INT) PARTITIONED BY (p INT)");
    let property = "<name>hive.exec.dynamic.partition.mode</name><value>nonstrict</value>";
    sandbox.write(
        "conf/hive-site.xml",
        format!("<configuration><property>{property}</property></configuration>"),
    );
    let run = |script: &str| {
        let output = sandbox
            .command()
            .env("HIVE_CONF_DIR", "conf")
            .args(["sql", "-e", script])
            .output();
        Output::from(output.unwrap())
    };
    run("INSERT INTO t VALUES (1, 1)").exits(0);
    assert_eq!(
        run("SET hive.exec.dynamic.partition.mode").stdout,
        "hive.exec.dynamic.partition.mode=nonstrict\n"
    );
    run("SET hive.exec.dynamic.partition.mode = STRICT; INSERT INTO t VALUES (2, 2)")
        .fails_with(&["strict"]);
    run("SET hive.exec.max.dynamic.partitions=1; INSERT INTO t VALUES (3, 3), (4, 4)")
        .fails_with(&["partitions"]);
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["1 1"]);
}

#[test]
fn json_has_one_result_for_each_statement() {
    let script =
        "CREATE TABLE t (a INT); SELECT * FROM t; INSERT INTO t VALUES (1); SHOW CREATE TABLE t";
    let replies = Sandbox::new()
        .run(&["sql", "--json", "-e", script])
        .exits(0)
        .json();
    assert!(
        replies[0]["location"]
            .as_str()
            .unwrap()
            .ends_with("warehouse/t")
    );
    assert_eq!(
        replies[1],
        serde_json::json!({"columns": [{"name": "a", "type": "int"}], "rows": []})
    );
    assert_eq!(replies[2]["rows"]["inserted"], 1);
    assert_eq!(replies[3]["name"], "default.t");
}
