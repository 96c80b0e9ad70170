use crate::common::fixture;
use crate::{FORMATS, Lake};

#[test]
fn each_mode_goes_by_name_in_each_format() {
    for format in FORMATS {
        let lake = Lake::new();
        assert_eq!(
            lake.counts("v1,v2,v3 a,b,0.5", &format!("--stored-as {format}")),
            [1, 0, 0, 0]
        );
        assert_eq!(lake.counts("V3,v2,v1 1.5,d,c", ""), [1, 0, 0, 0]);
        assert_eq!(lake.rows(), "a,b,0.5 c,d,1.5");
        assert_eq!(
            lake.counts("v2,v1,v3 f,e,", "--mode overwrite"),
            [1, 0, 2, 0]
        );
        assert_eq!(lake.rows(), "e,f,");
        assert_eq!(lake.counts("id 7 8", "--mode replace"), [2, 0, 1, 0]);
        assert_eq!(
            (lake.columns().as_str(), lake.rows().as_str()),
            ("id:bigint", "7 8")
        );
        assert_eq!(lake.files()[0].ends_with(format), format != "text");
        lake.run("undo ./t").exits(0);
        assert_eq!(lake.rows(), "e,f,");
    }
}

#[test]
fn every_type_that_spark_wrote_survives() {
    for (case, format) in [
        ("all_parquet", "orc"),
        ("all_parquet", "parquet"),
        ("all_orc_hive", "parquet"),
    ] {
        let (lake, source) = (Lake::new(), fixture(case));
        // ORC cannot keep the last second before 1970.
        let rows = "--where \"id <> 7\"";
        lake.run(&format!("load {source} ./t --stored-as {format} {rows}"))
            .exits(0);
        lake.run(&format!("diff {source} ./t {rows}")).exits(0);
        let again = lake
            .run(&format!(
                "load {source} ./t --mode merge -k id {rows} --json"
            ))
            .exits(0)
            .json();
        assert_eq!(
            (&again["rows"]["unchanged"], &again["files_added"]),
            (&7.into(), &0.into())
        );
    }
}

#[test]
fn a_named_table_is_created_in_the_warehouse_but_a_database_never_is() {
    let lake = Lake::new();
    lake.sandbox.write("a.csv", "id\n1\n");
    assert!(
        lake.run("load a.csv orders")
            .exits(0)
            .stdout
            .contains("warehouse/orders")
    );
    assert_eq!(lake.rows_of("orders"), "1");
    lake.run("load a.csv sales.orders").fails_with(&["sales"]);
}

#[test]
fn a_retry_leaves_one_copy() {
    let lake = Lake::new();
    lake.sandbox
        .write("a.csv", "id\n1\n")
        .write("b.csv", "id\n2\n");
    lake.run("load a.csv ./t --set run=1").exits(0);
    assert!(
        lake.run("load a.csv ./t --set run=2")
            .exits(0)
            .stdout
            .starts_with("SKIPPED")
    );
    lake.run("load a.csv ./t --set run=3 --again").exits(0);
    assert_eq!(lake.rows(), "1,1 1,3");

    let piped = |rows: &str| {
        let mut command = lake.sandbox.command();
        command
            .args(["load", "-", "./u", "--load-id", "monday"])
            .write_stdin(rows);
        crate::Output::from(command.output().unwrap())
    };
    piped("id\n3\n4\n").exits(0);
    lake.run("load b.csv ./u").exits(0);
    assert!(piped("id\n4\n3\n").exits(0).stdout.contains("monday"));
    piped("id\n5\n").fails_with(&["monday", "other content"]);
    assert_eq!(lake.rows_of("./u"), "2 3 4");
}

#[test]
fn the_same_files_read_another_way_are_neither_skipped_nor_doubled() {
    let lake = Lake::new();
    lake.sandbox.write("a.csv", "id\n1\n2\n3\n");
    lake.run("load a.csv ./t --skip-footer 1").exits(0);
    lake.run("load a.csv ./t")
        .fails_with(&["other reading options", "undo", "--again"]);
    lake.run("load a.csv ./t --skip-footer 1").exits(0);
    assert_eq!(lake.rows(), "1 2");
    lake.run("load a.csv ./t --where id>2").exits(0);
    assert_eq!(lake.rows(), "1 2 3");
}

#[test]
fn the_same_files_for_another_partition_are_a_new_load() {
    let lake = Lake::new();
    lake.sandbox.write("a.csv", "id\n1\n");
    for flags in ["day=1 --partition-by day", "day=1", "day=2", "day=2"] {
        lake.run(&format!("load a.csv ./t --set {flags}")).exits(0);
    }
    assert_eq!(lake.rows(), "1,1 1,2");
}

#[test]
fn an_empty_source_empties_nothing_unless_allowed() {
    for flags in [
        "--mode overwrite",
        "--mode replace",
        "--mode merge --delete-missing",
        "--mode merge -k id --delete-missing",
    ] {
        let lake = Lake::new();
        lake.load("id,v 1,a", "").exits(0);
        lake.refuses("id,v", flags, &["--allow-empty"]);
        assert_eq!(lake.counts("id,v", ""), [0; 4]);
        assert_eq!(
            lake.counts("id,v", &format!("{flags} --allow-empty")),
            [0, 0, 1, 0]
        );
        assert_eq!(lake.rows(), "");
    }
}

#[test]
fn a_dry_run_checks_and_counts_but_writes_nothing() {
    let lake = Lake::new();
    assert_eq!(lake.counts("id,v 1,a", "--dry-run"), [1, 0, 0, 0]);
    assert_eq!(std::fs::read_dir(lake.sandbox.root()).unwrap().count(), 1);
    lake.load("id,v 1,a 2,b", "").exits(0);
    let files = lake.files();
    assert_eq!(
        lake.counts(
            "id,v 1,x 3,c",
            "--mode merge -k id --delete-missing --dry-run"
        ),
        [1, 1, 1, 0]
    );
    lake.load("id,v x,y", "--dry-run")
        .fails_with(&["row 1", "`id`"]);
    assert_eq!(lake.files(), files);
}

#[test]
fn a_table_may_be_its_own_source() {
    let lake = Lake::new();
    lake.load("id 1 2", "").exits(0);
    lake.run("load ./t ./t").exits(0);
    lake.run("load ./t ./t --mode overwrite --where id=2")
        .exits(0);
    assert_eq!(lake.rows(), "2 2");
}

#[test]
fn a_directory_of_other_things_is_left_alone() {
    let lake = Lake::new();
    lake.sandbox.write("t/notes.md", "keep,me\n1,2\n");
    for mode in ["append", "overwrite", "replace"] {
        lake.load("keep,me 3,4", &format!("--mode {mode}")).exits(2);
        assert_eq!(lake.files(), ["notes.md"]);
    }
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let lake = Lake::new();
    lake.load("id,d 1,1", "--partition-by d").exits(0);
    for (flags, word) in [
        ("-k id", "--mode merge"),
        ("--mode history", "--key"),
        ("--delete-missing", "--mode merge"),
        ("--rejects r.csv", "--max-rejects"),
        ("--stored-as orc", "stored as parquet"),
        ("--partition-by id", "partitioned by d"),
        ("--partition id=1", "not a partition column"),
        ("--mode merge -k idd", "did you mean `id`"),
    ] {
        lake.refuses("id,d 2,1", flags, &[word]);
    }
}
