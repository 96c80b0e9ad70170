//! Tables that are large enough to be read in strips, in several rounds and on several writers.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use rand::prelude::*;

use crate::common::Sandbox;
use crate::tables::{batch, counts};

/// The columns `id`, `c1`, `c2` and so on, of the rows with these ids.
fn numbers(ids: &[i64], columns: i64, change: impl Fn(i64, i64) -> i64) -> RecordBatch {
    let names: Vec<_> = (0..columns).map(|column| format!("c{column}")).collect();
    let noise = |id: i64, column: i64| (id * 1000 + column).wrapping_mul(0x2545_f491_4f6c_dd1d) / 2;
    batch((0..).zip(&names).map(|(column, name)| {
        let cell = |&id: &i64| match column {
            0 => id,
            _ => noise(id, column) + change(id, column),
        };
        let cells: ArrayRef = Arc::new(Int64Array::from_iter_values(ids.iter().map(cell)));
        (if column == 0 { "id" } else { name }, cells)
    }))
}

fn shuffled(ids: std::ops::Range<i64>) -> Vec<i64> {
    let mut ids = Vec::from_iter(ids);
    ids.shuffle(&mut StdRng::seed_from_u64(1));
    ids
}

fn changed_cells(report: &serde_json::Value) -> Vec<(&str, u64)> {
    let columns = report["columns"].as_array().unwrap().iter();
    columns
        .map(|it| {
            (
                it["name"].as_str().unwrap(),
                it["changed"].as_u64().unwrap(),
            )
        })
        .collect()
}

#[test]
fn every_strip_of_a_wide_table_counts() {
    let sandbox = Sandbox::new();
    let change =
        |id, column| i64::from([(10, 1), (11, 40), (12, 40), (3999, 79)].contains(&(id, column)));
    sandbox.save(
        "left.parquet",
        &numbers(&shuffled(0..4000), 80, |_, _| 0),
        4000,
    );
    sandbox.save("right.orc", &numbers(&shuffled(2..4001), 80, change), 4000);
    let diff = |flags: &[&str]| {
        let arguments = [&["diff", "left.parquet", "right.orc", "--json"], flags].concat();
        sandbox.run(&arguments).exits(1).json()
    };
    for threads in ["--threads=1", "--threads=7"] {
        let report = diff(&["-k", "id", threads]);
        assert_eq!(counts(&report), [3994, 4, 2, 1]);
        assert_eq!(changed_cells(&report), [("c40", 2), ("c1", 1), ("c79", 1)]);
        let example = &report["examples"]["changed"][0];
        let [left, right] = ["left", "right"].map(|side| &example[side]);
        assert_eq!((&left["id"], &left["c79"]), (&10.into(), &right["c79"]));
        assert_ne!(left["c1"], right["c1"]);
    }
    assert_eq!(counts(&diff(&[])), [3994, 0, 6, 5]);
    assert_eq!(
        counts(&diff(&["-k", "id", "--where", "id < 11"])),
        [8, 1, 2, 0]
    );
}

#[test]
fn a_pair_is_tolerated_only_if_all_its_columns_are() {
    let sandbox = Sandbox::new();
    // The rare changes are missing from the first sample, and so are found in a later round.
    let change = |id, column| match (id, column) {
        (1 | 2, 1) | (3, 2) => 9,
        (_, 1) | (2 | 4, 2) => 1,
        _ => 0,
    };
    let ids = shuffled(0..40_000);
    sandbox.save(
        "left.parquet",
        &numbers(&Vec::from_iter(0..40_000), 4, |_, _| 0),
        5000,
    );
    sandbox.save("right.parquet", &numbers(&ids, 4, change), 5000);
    let diff = |flags: &[&str]| {
        let sides = ["diff", "left.parquet", "right.parquet"];
        let usual = ["-k", "id", "--json", "--memory=8M", "--threads=4"];
        sandbox
            .run(&[&sides[..], &usual, flags].concat())
            .exits(1)
            .json()
    };
    let report = diff(&["--abs-tol", "1"]);
    assert_eq!(counts(&report), [39_997, 3, 0, 0]);
    assert_eq!(changed_cells(&report), [("c1", 2), ("c2", 1)]);

    let report = diff(&["--out", "out"]);
    assert_eq!(changed_cells(&report), [("c1", 40_000), ("c2", 3)]);
    for side in ["left", "right"] {
        let mut arguments = format!("diff out/changed.parquet {side}.parquet -c id,c1,c2,c3");
        (1..4).for_each(|at| arguments += &format!(" --rename c{at}_{side}=c{at}"));
        sandbox.run(&Vec::from_iter(arguments.split(' '))).exits(0);
    }
}

#[test]
fn a_swap_with_a_column_of_an_earlier_round_is_named() {
    let sandbox = Sandbox::new();
    let ids = Vec::from_iter(0..600);
    let left = numbers(&ids, 3, |_, _| 0);
    // The fullest split has only an offset in `c1`.
    sandbox.save("left.parquet", &left, 100);
    sandbox.save(
        "right/0.parquet",
        &numbers(&ids[..150], 3, |_, at| at % 2),
        150,
    );
    let swapped = ["id", "c2", "c1"]
        .into_iter()
        .zip(left.slice(150, 450).columns().to_vec());
    sandbox.save("right/1.parquet", &batch(swapped), 90);
    let arguments = [
        "diff",
        "left.parquet",
        "right",
        "-k=id",
        "--memory=20K",
        "--json",
    ];
    let report = sandbox.run(&arguments).exits(1).json();
    assert_eq!(changed_cells(&report), [("c1", 600), ("c2", 450)]);
    let patterns = [0, 1].map(|at| &report["columns"][at]["pattern"]);
    assert_eq!(patterns.map(|it| it["kind"].as_str()), [Some("swapped"); 2]);
    assert_eq!(
        patterns.map(|it| it["share"].as_f64()),
        [Some(0.75), Some(1.0)]
    );
}

#[test]
fn the_last_of_very_many_copies_are_the_surplus_ones() {
    let sandbox = Sandbox::new();
    for (partition, rows) in [("a", 3000), ("b", 100), ("c", 100), ("d", 100)] {
        let copies = numbers(&vec![1; rows], 2, |_, _| 0);
        sandbox.save(&format!("left/dt={partition}/0.parquet"), &copies, 1000);
    }
    sandbox.save("right.parquet", &numbers(&[1; 3200], 2, |_, _| 0), 1000);
    for threads in ["--threads=2", "--threads=4"] {
        let arguments = [
            "diff",
            "left",
            "right.parquet",
            "-i=dt",
            "--memory=20K",
            "--json",
            threads,
        ];
        let report = sandbox.run(&arguments).exits(1).json();
        let expected =
            serde_json::json!([{"name": "dt=d", "changed": 0, "left_only": 100, "right_only": 0}]);
        assert_eq!(report["partitions"], expected);
    }
}

#[test]
fn a_column_that_seldom_differs_is_counted_in_full() {
    let sandbox = Sandbox::new();
    // Every sample has a few changes in `c2`, some with a change in `c1` and some without.
    let change = |id, column| i64::from([false, id % 100 > 0, id % 50 == 0][column as usize]);
    let left = numbers(&Vec::from_iter(0..40_000), 3, |_, _| 0);
    sandbox.save("left.parquet", &left, 2500);
    let right = numbers(&shuffled(0..40_000), 3, change);
    sandbox.save("right.parquet", &right, 2500);
    let diff = |flags: &str| {
        let arguments =
            format!("diff left.parquet right.parquet -k=id --json --memory=200K{flags}");
        let arguments = Vec::from_iter(arguments.split(' '));
        sandbox.run(&arguments).exits(1).json()
    };
    let report = diff("");
    assert_eq!(counts(&report), [0, 40_000, 0, 0]);
    assert_eq!(changed_cells(&report), [("c1", 39_600), ("c2", 800)]);
    assert_eq!(report["columns"][1]["pattern"]["share"], 1.0);
    assert_eq!(counts(&diff(" --abs-tol=c1=1")), [39_200, 800, 0, 0]);
    assert_eq!(counts(&diff(" --abs-tol=c2=1")), [400, 39_600, 0, 0]);
}

#[test]
fn a_partition_that_is_matched_in_parts_loses_no_row() {
    let sandbox = Sandbox::new();
    // The sides start in step, and the right one has a thousand keys twice.
    let ids = [Vec::from_iter(0..100_000), shuffled(99_000..199_000)].concat();
    let right = numbers(&ids, 2, |id, _| i64::from(id > 150_000 && id % 100 == 0));
    sandbox.save("right.parquet", &right, 20_000);
    let left = numbers(&Vec::from_iter(0..200_000), 2, |_, _| 0);
    sandbox.save("left.parquet", &left, 20_000);
    let arguments = "diff left.parquet right.parquet -k=id --json --memory=200K --threads=1";
    let output = sandbox.run(&Vec::from_iter(arguments.split(' ')));
    let report = output.exits(1).json();
    assert_eq!(counts(&report), [198_511, 489, 1000, 1000]);
    assert_eq!(report["right"]["duplicate_keys"], 1000);
}
