//! `INSERT`.

use crate::common::Sandbox;

const NONSTRICT: &str =
    "SET hive.exec.dynamic.partition=true; SET hive.exec.dynamic.partition.mode=nonstrict;";

#[test]
fn each_kind_of_constant_lands_exactly() {
    for (ty, constant, stored) in [
        ("BIGINT", "-9223372036854775808", "-9223372036854775808"),
        ("INT", "+7L", "7"),
        ("INT", "'42'", "42"),
        (
            "DECIMAL(38,3)",
            "12345678901234567890123456789012345.678BD",
            "12345678901234567890123456789012345.678",
        ),
        ("DOUBLE", "-.5e-3D", "-0.0005"),
        ("DOUBLE", "CAST('NaN' AS DOUBLE)", "NaN"),
        ("FLOAT", "0.1", "0.1"),
        ("BOOLEAN", "FALSE", "false"),
        ("STRING", r"'it''s\t\u00e9'", "it's\té"),
        ("STRING", "1.50", "1.50"),
        ("BINARY", "X'00ff'", "AP8="),
        ("DATE", "DATE '0001-01-01'", "0001-01-01"),
        ("TIMESTAMP", "DATE '2026-03-08'", "2026-03-08 00:00:00"),
        (
            "TIMESTAMP",
            "TIMESTAMP '9999-12-31 23:59:59.999999999'",
            "9999-12-31 23:59:59.999999999",
        ),
        (
            "ARRAY<ARRAY<INT>>",
            "array(array(), NULL, array(1, NULL))",
            "[[],null,[1,null]]",
        ),
        (
            "MAP<STRING,DATE>",
            "map('k', '2026-03-08')",
            r#"{"k":"2026-03-08"}"#,
        ),
        (
            "STRUCT<a:INT,b:STRING>",
            "named_struct('B', 'x', 'a', 1)",
            r#"{"a":1,"b":"x"}"#,
        ),
        (
            "STRUCT<a:INT,b:STRING>",
            "struct(1, NULL)",
            r#"{"a":1,"b":null}"#,
        ),
    ] {
        let script = format!(
            "CREATE TABLE t (v {ty}) STORED AS ORC; INSERT INTO t VALUES ({constant}); SELECT v FROM t"
        );
        assert_eq!(Sandbox::new().rows(&script), [stored], "{constant}");
    }
}

#[test]
fn a_value_that_would_change_is_refused() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (i INT, d DECIMAL(10,2), v VARCHAR(2), day DATE, s STRUCT<a:INT>, m MAP<INT,INT>)",
    );
    for (column, constant, cause) in [
        ("i", "2.7", "rounded"),
        ("i", "CAST(2.7 AS INT)", "rounded"),
        ("i", "2147483648", "range"),
        ("i", "''", "write NULL"),
        ("i", "array(1)", "array<int>"),
        ("d", "4.567", "rounded"),
        ("v", "'abc'", "too long"),
        ("day", "'2026-02-30'", "date"),
        ("day", "TIMESTAMP '2026-03-08 01:00:00'", "cut"),
        ("s", "named_struct('b', 1)", "each field"),
        ("m", "map(1, 1, 1, 2)", "distinct"),
    ] {
        let insert = format!("INSERT INTO t ({column}) VALUES (NULL), ({constant})");
        sandbox
            .sql(&insert)
            .fails_with(&["row 2", &format!("`{column}`"), cause]);
    }
    sandbox
        .sql("INSERT INTO t VALUES (1)")
        .fails_with(&["i, d, v, day, s, m"]);
    sandbox
        .sql("INSERT INTO t (i) VALUES (1), (1, 2)")
        .fails_with(&["row 2"]);
    sandbox
        .sql("INSERT INTO t (i, I) VALUES (1, 2)")
        .fails_with(&["two values"]);
    sandbox
        .sql("INSERT INTO u VALUES (1)")
        .fails_with(&["no table"]);
    assert!(sandbox.rows("SELECT * FROM t").is_empty());
}

#[test]
fn a_select_goes_by_name_when_told_and_never_across_names_by_position() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (v1 STRING, v2 STRING); CREATE TABLE s (v2 STRING, v1 STRING, x STRING);
         INSERT INTO s VALUES ('two', 'one', 'x')",
    );
    for (insert, stored) in [
        ("SELECT v1, v2 FROM s", "one two"),
        ("SELECT x, 'c' FROM s", "x c"),
        ("BY NAME SELECT v2, v1 FROM s", "one two"),
        ("BY NAME SELECT x AS V2 FROM s", "null x"),
        ("(v1, v2) SELECT v2, v1 FROM s", "two one"),
        ("SELECT v2 AS v1, v2 FROM s", "two two"),
        ("(v2) SELECT v1 FROM t", "null two"),
    ] {
        assert_eq!(
            sandbox.rows(&format!(
                "INSERT OVERWRITE TABLE t {insert}; SELECT * FROM t"
            )),
            [stored]
        );
    }
    sandbox
        .sql("INSERT INTO t SELECT v2, v1 FROM s")
        .fails_with(&["`v2`", "`v1`", "BY NAME", "(v1, v2)"]);
    sandbox
        .sql("INSERT INTO t SELECT x, V1 FROM s")
        .fails_with(&["by position"]);
    sandbox
        .sql("INSERT INTO t BY NAME SELECT * FROM s")
        .fails_with(&["`x`"]);
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["null two"]);
    assert!(
        sandbox
            .sql("INSERT INTO t BY NAME SELECT v1 FROM s")
            .exits(0)
            .stderr
            .contains("`v2`")
    );
}

#[test]
fn a_partition_column_declared_in_the_middle_is_not_swapped() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (a STRING, p STRING, b STRING) USING parquet PARTITIONED BY (p)",
    );
    sandbox.write("in.csv", "a,p,b\n1,2,3\n");
    sandbox
        .sql(&format!("{NONSTRICT} INSERT INTO t SELECT * FROM 'in.csv'"))
        .fails_with(&["`p`", "`b`"]);
    let by_name =
        format!("{NONSTRICT} INSERT INTO t BY NAME SELECT * FROM 'in.csv'; SELECT a, p, b FROM t");
    assert_eq!(sandbox.rows(&by_name), ["1 2 3"]);
}

#[test]
fn strict_mode_governs_every_insert() {
    let sandbox = Sandbox::after("CREATE TABLE t (a INT) PARTITIONED BY (d INT, h STRING)");
    for insert in [
        "INTO t",
        "INTO t PARTITION (d, h)",
        "OVERWRITE t PARTITION (d, h)",
    ] {
        sandbox
            .sql(&format!("INSERT {insert} VALUES (1, 1, 'x')"))
            .fails_with(&["strict", "nonstrict"]);
    }
    sandbox
        .sql("INSERT INTO t PARTITION (D=1, h) VALUES (1, 'x'), (2, 'y')")
        .exits(0);
    sandbox
        .sql("INSERT INTO t PARTITION (d=NULL, h='a/d=2') VALUES (3)")
        .exits(0);
    sandbox
        .sql(&format!(
            "{NONSTRICT} INSERT OVERWRITE t VALUES (4, 1, 'y'), (5, 2, NULL)"
        ))
        .exits(0);
    assert_eq!(
        sandbox.rows("SELECT * FROM t"),
        ["1 1 x", "3 null a/d=2", "4 1 y", "5 2 null"]
    );
    for (insert, cause) in [
        ("PARTITION (a=1) VALUES (1, 'x')", "not a partition column"),
        ("PARTITION (d=1, d=2) VALUES (1, 'x')", "twice"),
        ("PARTITION (h, d) VALUES (1, '2', 3)", "out of order"),
        ("PARTITION (d=1.5, h='x') VALUES (1)", "rounded"),
        ("PARTITION (d=1, h='') VALUES (1)", "h"),
        ("PARTITION (d=1) (a) VALUES (1)", "`h` is given no value"),
        ("PARTITION (d=1) (a, d, h) VALUES (1, 2, 'x')", "two values"),
    ] {
        sandbox
            .sql(&format!("{NONSTRICT} INSERT INTO t {insert}"))
            .fails_with(&[cause]);
    }
}

#[test]
fn the_same_insert_adds_its_rows_again_and_an_empty_overwrite_needs_a_flag() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (a INT); INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)",
    );
    sandbox
        .sql("INSERT INTO t SELECT * FROM t WHERE a = 2")
        .exits(0);
    let overwrite = "INSERT OVERWRITE t SELECT * FROM t WHERE a = 2";
    sandbox.sql(overwrite).fails_with(&["--allow-empty"]);
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["1", "1"]);
    sandbox
        .run(&["sql", "--allow-empty", "-e", overwrite])
        .exits(0);
    assert!(sandbox.rows("SELECT * FROM t").is_empty());
}

#[test]
fn timestamps_are_written_and_shown_in_the_time_zone() {
    for format in ["PARQUET", "ORC", "TEXTFILE"] {
        let script = format!(
            "CREATE TABLE t (a TIMESTAMP, b TIMESTAMP) STORED AS {format};
             INSERT INTO t VALUES ('2026-03-08 08:00:00', TIMESTAMP '2026-03-08 00:00:00Z'), (NULL, now());
             SELECT * FROM t WHERE b = '2026-03-08 08:00:00'"
        );
        let output = Sandbox::new()
            .run(&["sql", "--timezone", "Asia/Shanghai", "-e", &script])
            .exits(0);
        assert!(
            output
                .stdout
                .ends_with("\n2026-03-08 08:00:00  2026-03-08 08:00:00\n"),
            "{output:?}"
        );
    }
}

#[test]
fn a_csv_table_keeps_text_that_a_spreadsheet_would_run() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (`-a` STRING) USING csv OPTIONS (header true);
         INSERT INTO t VALUES ('=1+1'), ('-x'), ('@y'), ('+49 30'), (\"'=z\")",
    );
    assert_eq!(
        sandbox.rows("SELECT * FROM t"),
        ["'=z", "+49 30", "-x", "=1+1", "@y"]
    );
}

#[test]
fn a_csv_table_names_the_row_that_it_cannot_hold() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (a INT, b STRING) USING csv OPTIONS (nullValue 'NA');
         CREATE TABLE bare (a INT, b STRING) USING csv OPTIONS (quote '');
         INSERT INTO t VALUES (1, 'NAN'), (2, NULL), (3, 'a,b')",
    );
    for (table, value, cause) in [
        ("t", "NA", "read back as NULL"),
        ("bare", "", "read back as NULL"),
        ("bare", "a,b", "has no quote"),
    ] {
        sandbox
            .sql(&format!(
                "INSERT INTO {table} VALUES (4, 'x'), (5, '{value}')"
            ))
            .fails_with(&["row 2", "column `b`", cause]);
    }
    assert_eq!(
        sandbox.rows("SELECT * FROM t"),
        ["1 NAN", "2 null", "3 a,b"]
    );
}

#[test]
fn the_strings_of_a_csv_table_prove_no_decimal_mark() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (s STRING, n DECIMAL(9,3)) USING csv OPTIONS (sep ';');
         INSERT INTO t VALUES ('1,5', 1.234)",
    );
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["1,5 1.234"]);
}
