//! Tables that another engine writes too.

use std::sync::Arc;

use arrow_array::{ArrayRef, DurationMillisecondArray, Int64Array, RecordBatch, UInt8Array};

use crate::Lake;

fn write_parquet(lake: &Lake, name: &str, column: ArrayRef) {
    let rows = RecordBatch::try_from_iter([("v", column)]).unwrap();
    let file = std::fs::File::create(lake.sandbox.path(name)).unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(file, rows.schema(), None).unwrap();
    writer.write(&rows).unwrap();
    writer.close().unwrap();
}

#[test]
fn files_never_join_ones_that_store_a_column_in_another_way() {
    let columns: [ArrayRef; 2] = [
        Arc::new(UInt8Array::from(vec![1])),
        Arc::new(DurationMillisecondArray::from(vec![1])),
    ];
    for column in columns {
        let lake = Lake::new();
        write_parquet(&lake, "t/0.parquet", column.clone());
        write_parquet(&lake, "more.parquet", column);
        lake.run("load more.parquet ./t")
            .fails_with(&["`v`", "--mode replace"]);
        lake.run("load ./t ./t --mode replace").exits(0);
        lake.run("load more.parquet ./t").exits(0);
        assert_eq!(lake.run("show ./t --json").stdout.lines().count(), 2);
    }
}

#[test]
fn every_file_is_checked_for_a_type_that_new_ones_would_not_match() {
    let lake = Lake::new();
    write_parquet(&lake, "t/0.parquet", Arc::new(UInt8Array::from(vec![1])));
    write_parquet(&lake, "t/1.parquet", Arc::new(Int64Array::from(vec![2])));
    lake.refuses("v 3", "", &["0.parquet stores `v`", "--mode replace"]);
}

#[test]
fn an_overwrite_runs_again_once_another_engine_has_added_rows() {
    let lake = Lake::new();
    lake.sandbox.write("source.csv", "v\n1\n");
    let status = || {
        lake.run("load source.csv ./t --mode overwrite --json")
            .exits(0)
            .json()["status"]
            .clone()
    };
    assert_eq!([status(), status()], ["loaded", "skipped"]);
    write_parquet(
        &lake,
        "t/other.parquet",
        Arc::new(Int64Array::from(vec![7])),
    );
    assert_eq!(status(), "loaded");
    lake.run("diff source.csv ./t").exits(0);
}

#[test]
fn load_data_takes_the_directory_of_another_text_table() {
    let lake = Lake::new();
    let script = "CREATE TABLE a (id INT, v STRING) STORED AS TEXTFILE; INSERT INTO a VALUES (1, 'x');
        CREATE TABLE b (id INT, v STRING) STORED AS TEXTFILE; LOAD DATA LOCAL INPATH 'warehouse/a' INTO TABLE b";
    lake.sandbox.run(&["sql", "-e", script]).exits(0);
    lake.run("diff a b").exits(0);
}
