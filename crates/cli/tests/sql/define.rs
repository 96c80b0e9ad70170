//! `CREATE`, `ALTER`, `DROP`, `SHOW`, `DESCRIBE` and `MSCK`.

use crate::common::{Sandbox, fixture};

#[test]
fn a_table_is_created_once_in_a_database_that_exists() {
    let sandbox = Sandbox::new();
    sandbox
        .sql("CREATE TABLE sales.t (a INT)")
        .fails_with(&["no database `sales`"]);
    sandbox.sql("USE sales").fails_with(&["CREATE DATABASE"]);
    let created = sandbox
        .sql("CREATE DATABASE Sales; USE SALES; CREATE TABLE t (a INT)")
        .exits(0);
    assert!(
        created.stdout.contains("warehouse/sales.db/t"),
        "{created:?}"
    );
    sandbox
        .sql("CREATE DATABASE sales")
        .fails_with(&["already exists"]);
    sandbox
        .sql("CREATE TABLE sales.t (b INT)")
        .fails_with(&["already exists"]);
    sandbox
        .sql("CREATE DATABASE IF NOT EXISTS sales; CREATE TABLE IF NOT EXISTS sales.t (b INT)")
        .exits(0);
    assert_eq!(sandbox.rows("DESCRIBE sales.t"), ["a int false"]);
    assert_eq!(sandbox.rows("SHOW TABLES IN sales"), ["t"]);
    assert!(sandbox.rows("SHOW TABLES").is_empty());
}

#[test]
fn each_storage_clause_is_kept_and_printed_back() {
    for clauses in [
        "",
        "STORED AS ORC TBLPROPERTIES ('orc.compress'='SNAPPY')",
        "USING parquet OPTIONS (compression 'zstd')",
        "USING json",
        "USING csv OPTIONS (header true, sep '|')",
        "STORED AS TEXTFILE",
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LINES TERMINATED BY '\n' NULL DEFINED AS '-'",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' TBLPROPERTIES ('skip.header.line.count'='1')",
    ] {
        let sandbox = Sandbox::after(&format!(
            "CREATE TABLE t (a INT, `b c` STRING) PARTITIONED BY (p DATE) {clauses};
             INSERT INTO t PARTITION (p='2026-03-08') VALUES (1, 'x'), (2, NULL)"
        ));
        assert_eq!(
            sandbox.rows("SELECT * FROM t"),
            ["1 x 2026-03-08", "2 null 2026-03-08"],
            "{clauses}"
        );
        let ddl = sandbox.sql("SHOW CREATE TABLE t").exits(0).stdout;
        assert_eq!(sandbox.run(&["schema", "default.t"]).exits(0).stdout, ddl);
        assert_eq!(Sandbox::after(&ddl).sql("SHOW CREATE TABLE t").stdout, ddl);
    }
}

#[test]
fn a_dropped_table_stays_for_undo_unless_purged() {
    let sandbox = Sandbox::after("CREATE TABLE t (a INT); INSERT INTO t VALUES (1); DROP TABLE t");
    sandbox
        .sql("SELECT * FROM t")
        .fails_with(&["no table default.t"]);
    sandbox
        .sql("DROP TABLE t")
        .fails_with(&["no table default.t"]);
    sandbox
        .sql("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS nowhere.t")
        .exits(0);
    sandbox.run(&["undo", "t"]).exits(0);
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["1"]);
    sandbox.sql("DROP TABLE t PURGE").exits(0);
    sandbox.run(&["undo", "t"]).exits(2);
    assert_eq!(
        sandbox.rows("CREATE TABLE t (b STRING); INSERT INTO t VALUES ('new'); SELECT b FROM t"),
        ["new"]
    );
}

#[test]
fn an_external_table_reads_its_location_and_leaves_it_when_dropped() {
    let sandbox = Sandbox::new();
    sandbox
        .write("files/p=a%2Fb/0", "1,x\n")
        .write("files/p=__HIVE_DEFAULT_PARTITION__/0", "2,\\N\n");
    let create = "CREATE EXTERNAL TABLE t (a INT, b STRING) PARTITIONED BY (p STRING)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'files'; MSCK REPAIR TABLE t";
    sandbox.sql(create).exits(0);
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["1 x a/b", "2 null null"]);
    assert_eq!(
        sandbox.rows("SHOW PARTITIONS t"),
        ["p=__HIVE_DEFAULT_PARTITION__", "p=a%2Fb"]
    );
    assert!(
        sandbox
            .sql("SHOW CREATE TABLE t")
            .stdout
            .contains("/files'")
    );
    sandbox.sql("DROP TABLE t PURGE").exits(0);
    assert!(sandbox.root().join("files/p=a%2Fb/0").exists());
}

#[test]
fn added_columns_are_null_in_old_rows_and_come_before_the_partitions() {
    for format in ["PARQUET", "ORC", "TEXTFILE"] {
        let sandbox = Sandbox::after(&format!(
            "CREATE TABLE t (a INT) PARTITIONED BY (p INT) STORED AS {format};
             INSERT INTO t PARTITION (p=1) VALUES (1);
             ALTER TABLE t ADD COLUMNS (b STRING, c ARRAY<INT>);
             INSERT INTO t PARTITION (p=1) VALUES (2, 'x', array(3))"
        ));
        assert_eq!(
            sandbox.rows("SELECT * FROM t"),
            ["1 null null 1", "2 x [3] 1"]
        );
        sandbox
            .sql("ALTER TABLE t ADD COLUMNS (P INT)")
            .fails_with(&["two columns"]);
        sandbox
            .sql("ALTER TABLE u ADD COLUMNS (a INT)")
            .fails_with(&["no table"]);
    }
}

#[test]
fn a_table_made_from_a_select_has_its_rows_and_types() {
    let (sandbox, source) = (Sandbox::new(), fixture("all_parquet"));
    sandbox
        .sql(&format!("CREATE TABLE copy AS SELECT * FROM '{source}'"))
        .exits(0);
    sandbox.run(&["diff", "copy", &source]).exits(0);
    sandbox.run(&["schema", "copy", &source]).exits(0);

    sandbox.write("in.csv", "day,id\n2026-03-08,1\n2026-03-09,2\n");
    let create = "CREATE TABLE t PARTITIONED BY (day) STORED AS ORC AS SELECT day, id AS n, 1.50 k FROM 'in.csv'";
    sandbox.sql(create).exits(0);
    assert_eq!(
        sandbox.rows("SELECT * FROM t"),
        ["1 1.50 2026-03-08", "2 1.50 2026-03-09"]
    );
    assert_eq!(
        sandbox.rows("SHOW PARTITIONS t"),
        ["day=2026-03-08", "day=2026-03-09"]
    );
    sandbox
        .sql("CREATE TABLE twin AS SELECT k FROM t LIMIT 0")
        .exits(0);
    assert_eq!(sandbox.rows("DESC twin"), ["k decimal(3,2) false"]);
}

#[test]
fn a_create_whose_rows_fail_leaves_no_table() {
    let sandbox = Sandbox::after(r"CREATE TABLE t (s STRING); INSERT INTO t VALUES ('two\nlines')");
    sandbox
        .sql("CREATE TABLE u STORED AS TEXTFILE AS SELECT * FROM t")
        .fails_with(&["`s`"]);
    assert_eq!(sandbox.rows("SHOW TABLES"), ["t"]);
}

#[test]
fn comments_outlive_every_change_of_the_table() {
    let sandbox = Sandbox::after(
        "CREATE TABLE t (Id INT NOT NULL COMMENT 'who', b INT COMMENT 'gone') COMMENT 'it''s all'
         PARTITIONED BY (p INT COMMENT 'where') TBLPROPERTIES ('transient_lastDdlTime'='1');
         ALTER TABLE t ADD COLUMNS (c INT COMMENT 'added')",
    );
    sandbox.write("a.csv", "id,c,p\n1,2,3\n");
    sandbox
        .run(&[
            "load",
            "a.csv",
            "t",
            "--mode",
            "replace",
            "--stored-as",
            "orc",
        ])
        .exits(0);
    let ddl = sandbox.sql("SHOW CREATE TABLE t").exits(0).stdout;
    for part in [
        "NOT NULL COMMENT 'who'",
        r"COMMENT 'it\'s all'",
        "'where'",
        "'added'",
    ] {
        assert!(ddl.contains(part), "{ddl}");
    }
    assert_eq!(Sandbox::after(&ddl).sql("SHOW CREATE TABLE t").stdout, ddl);
    let again = sandbox.sql("ALTER TABLE t ADD COLUMNS (b INT); SHOW CREATE TABLE t");
    assert!(!again.exits(0).stdout.contains("gone"));
}

#[test]
fn no_write_leaves_a_null_in_a_not_null_column() {
    let sandbox =
        Sandbox::after("CREATE TABLE t (id INT, v STRING NOT NULL); INSERT INTO t VALUES (1, '')");
    for insert in [
        "INSERT INTO t VALUES (2, NULL)",
        "INSERT INTO t (id) VALUES (2)",
    ] {
        sandbox.sql(insert).fails_with(&["`v`", "NOT NULL"]);
    }
    sandbox.write("a.csv", "id,v\n2,x\n3,\n");
    for mode in ["append", "overwrite", "replace", "merge"] {
        sandbox
            .run(&["load", "a.csv", "t", "--mode", mode])
            .fails_with(&["row 2", "NOT NULL"]);
    }
    sandbox
        .run(&[
            "load",
            "a.csv",
            "t",
            "--rejects",
            "rejects.csv",
            "--max-rejects",
            "1",
        ])
        .exits(0);
    assert_eq!(sandbox.rows("SELECT * FROM t"), ["1 ", "2 x"]);
}

#[test]
fn what_hive_prints_for_a_table_creates_it() {
    let sandbox = Sandbox::after(
        "CREATE EXTERNAL TABLE `default.t`(`id` bigint COMMENT 'key') PARTITIONED BY (`dt` string)
         ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.orc.OrcSerde'
         WITH SERDEPROPERTIES ('serialization.format'='1', 'path'='lake/t')
         STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.orc.OrcInputFormat'
         OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat' LOCATION 'lake/t'
         TBLPROPERTIES ('bucketing_version'='2', 'transactional'='false', 'EXTERNAL'='TRUE')",
    );
    assert!(
        sandbox
            .sql("SHOW CREATE TABLE t")
            .stdout
            .contains("STORED AS ORC")
    );
    sandbox
        .sql("CREATE TABLE u (a INT) TBLPROPERTIES ('EXTERNAL'='TRUE')")
        .fails_with(&["`EXTERNAL`"]);
}
