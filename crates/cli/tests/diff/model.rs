//! Holds the engine to a naive model, over formats, types, row orders, threads and memory limits.
//!
//! A tiny memory limit also makes every table count as large, so those runs spill, sample and read
//! suspect columns only. CSV against CSV in one column order is hashed by whole lines, and
//! tables in one order cancel their rows in step.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, ListArray};
use rand::prelude::*;

use crate::common::Sandbox;
use crate::tables::{batch, column, counts};

type Row = Vec<Option<String>>;

/// A column's name, its Hive type, the Arrow types that can store it, and the values that it takes.
const COLUMNS: [(&str, &str, &[&str], &[&str]); 9] = [
    (
        "id",
        "BIGINT",
        &["Int32", "Int64", "Decimal128(12, 0)"],
        &[],
    ),
    (
        "part",
        "STRING",
        &["Utf8", "Dictionary(Int32, Utf8)"],
        &["a", "b", "c"],
    ),
    (
        "n",
        "INT",
        &["Int16", "Int32", "Int64"],
        &["0", "1", "-1", "300"],
    ),
    (
        "price",
        "DECIMAL(20,2)",
        &["Decimal128(9, 2)", "Decimal128(30, 2)"],
        &["0.00", "1.50", "-19.99", "1000000.01"],
    ),
    (
        "ratio",
        "DOUBLE",
        &["Float32", "Float64"],
        &["0.0", "0.5", "-2.25", "1024.0"],
    ),
    (
        "note",
        "STRING",
        &["Utf8", "LargeUtf8", "Utf8View", "Dictionary(Int8, Utf8)"],
        &["", "x", "x ", "a,\"b\"", "longer than twelve bytes", "金额"],
    ),
    (
        "day",
        "DATE",
        &["Date32"],
        &["1969-12-31", "2024-02-29", "9999-12-31"],
    ),
    (
        "at",
        "TIMESTAMP",
        &["Timestamp(ms)", "Timestamp(µs)", "Timestamp(ns)"],
        &[
            "2024-01-01T00:00:00",
            "2024-01-01T00:00:00.125",
            "1960-06-01T12:00:00",
        ],
    ),
    ("items", "ARRAY<BIGINT>", &[], &["1", "1 2", "2 1", "1 2 2"]),
];
const FORMATS: [&str; 6] = ["parquet", "orc", "arrow", "csv", "hive", "jsonl"];

fn cell(rng: &mut StdRng, column: usize, ids: usize) -> Option<String> {
    match column {
        _ if column != 1 && rng.random_ratio(1, 12) => None,
        0 => Some(rng.random_range(0..ids).to_string()),
        _ => Some(COLUMNS[column].3.choose(rng).unwrap().to_string()),
    }
}

/// A table, and a copy with rows changed, dropped, repeated and added.
fn tables(rng: &mut StdRng) -> [Vec<Row>; 2] {
    let rows = *[3, 30, 400].choose(rng).unwrap();
    let ids = rows * [1, 1000].choose(rng).unwrap();
    let fresh = |rng: &mut StdRng| {
        (0..COLUMNS.len())
            .map(|column| cell(rng, column, ids))
            .collect::<Row>()
    };
    let mut left: Vec<Row> = (0..rows).map(|_| fresh(rng)).collect();
    left.extend(left[..rng.random_range(0..3)].to_vec());
    let (usual, rate) = (
        rng.random_range(1..COLUMNS.len()),
        *[0.0, 0.05, 0.9].choose(rng).unwrap(),
    );
    let mut right = vec![left[0].clone()];
    for mut row in left[1..].iter().cloned() {
        for (column, value) in row.iter_mut().enumerate() {
            if rng.random_bool(if column == usual { rate } else { rate / 50.0 }) {
                *value = cell(rng, column, ids);
            }
        }
        let copies = if rng.random_bool(rate / 10.0) {
            rng.random_range(0..4)
        } else {
            1
        };
        right.extend(std::iter::repeat_n(row, copies));
        if rng.random_bool(rate / 10.0) {
            right.push(fresh(rng));
        }
    }
    if rng.random_bool(0.5) {
        right.shuffle(rng);
    }
    [left, right]
}

/// Tables in which one or two keys have very many rows, which may be copies of a few.
fn crowded_tables(rng: &mut StdRng) -> [Vec<Row>; 2] {
    let row = |rng: &mut StdRng| Row::from_iter((0..COLUMNS.len()).map(|at| cell(rng, at, 1)));
    let kinds = *[1, 3, 900].choose(rng).unwrap();
    let kinds: Vec<Row> = (0..kinds).map(|_| row(rng)).collect();
    let left: Vec<Row> = (0..900)
        .map(|_| kinds.choose(rng).unwrap().clone())
        .collect();
    let mut right = left[*[0, 0, 200].choose(rng).unwrap()..].to_vec();
    for changed in &mut right[..rng.random_range(0..3)] {
        changed[2] = Some("7".into());
    }
    if rng.random_bool(0.5) {
        right.shuffle(rng);
    }
    [left, right]
}

fn array(ty: Option<&str>, cells: &[Option<&str>]) -> ArrayRef {
    let items = |cell: &Option<&str>| {
        cell.map(|text| {
            text.split(' ')
                .map(|item| item.parse().ok())
                .collect::<Vec<_>>()
        })
    };
    ty.map_or_else(
        || {
            Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(
                cells.iter().map(items),
            )) as ArrayRef
        },
        |ty| column(ty, cells),
    )
}

/// Writes a side as a directory, and gives the options that it needs.
fn write(
    sandbox: &Sandbox,
    side: &str,
    format: &str,
    rows: &[Row],
    reorders: bool,
    rng: &mut StdRng,
) -> Vec<String> {
    let is_partitioned = reorders && rng.random_bool(0.4);
    let mut order: Vec<usize> = (0..COLUMNS.len())
        .filter(|column| !is_partitioned || *column != 1)
        .collect();
    if reorders {
        order.shuffle(rng);
    }
    let types = COLUMNS.map(|(_, _, types, _)| types.choose(rng).copied());
    let mut files = BTreeMap::<String, Vec<&Row>>::new();
    for (at, row) in rows.iter().enumerate() {
        let directory = if is_partitioned {
            format!("part={}/", row[1].as_ref().unwrap())
        } else {
            String::new()
        };
        files
            .entry(format!("{side}/{directory}{}.{format}", at / 45))
            .or_default()
            .push(row);
    }
    for (name, rows) in files {
        let columns = order.iter().map(|&column| {
            let cells: Vec<_> = rows.iter().map(|row| row[column].as_deref()).collect();
            (COLUMNS[column].0, array(types[column], &cells))
        });
        sandbox.save(&name, &batch(columns), *[15, 100].choose(rng).unwrap());
    }
    let declared: Vec<_> = order
        .iter()
        .map(|&column| format!("`{}` {}", COLUMNS[column].0, COLUMNS[column].1))
        .collect();
    match format {
        "hive" => vec![format!("--{side}-option=schema={}", declared.join(", "))],
        _ => Vec::new(),
    }
}

#[derive(Debug, Default, PartialEq)]
struct Answer {
    rows: [u64; 4],
    duplicate_keys: [u64; 2],
    columns: BTreeMap<String, u64>,
}

fn naive(tables: &[Vec<Row>; 2], key: &[usize], distinct: bool) -> Answer {
    let mut groups = BTreeMap::<Row, [Vec<&Row>; 2]>::new();
    for (side, row) in (0..2).flat_map(|side| tables[side].iter().map(move |row| (side, row))) {
        let identity = if key.is_empty() {
            row.clone()
        } else {
            key.iter().map(|&column| row[column].clone()).collect()
        };
        let group = &mut groups.entry(identity).or_default()[side];
        if !(distinct && group.contains(&row)) {
            group.push(row);
        }
    }
    let mut answer = Answer::default();
    for [mut left, mut right] in groups.into_values() {
        answer.duplicate_keys[0] += u64::from(!key.is_empty() && left.len() > 1);
        answer.duplicate_keys[1] += u64::from(!key.is_empty() && right.len() > 1);
        left.retain(|row| {
            let twin = right
                .iter()
                .position(|other| other == row)
                .map(|at| right.remove(at));
            answer.rows[0] += u64::from(twin.is_some());
            twin.is_none()
        });
        if let ([left], [right]) = (left.as_slice(), right.as_slice()) {
            answer.rows[1] += 1;
            for column in (0..COLUMNS.len()).filter(|&column| left[column] != right[column]) {
                *answer
                    .columns
                    .entry(COLUMNS[column].0.to_owned())
                    .or_default() += 1;
            }
        } else {
            answer.rows[2] += left.len() as u64;
            answer.rows[3] += right.len() as u64;
        }
    }
    answer
}

fn check(seed: u64, tables: fn(&mut StdRng) -> [Vec<Row>; 2]) {
    let rng = &mut StdRng::seed_from_u64(seed);
    let sandbox = Sandbox::new();
    let tables = tables(rng);
    let is_plain_csv = seed.is_multiple_of(8);
    let mut flags: Vec<String> = [
        "diff",
        "left",
        "right",
        "--json",
        "--out",
        "out",
        "--out-format",
        "jsonl",
    ]
    .map(String::from)
    .into();
    for (side, rows) in ["left", "right"].into_iter().zip(&tables) {
        let format = if is_plain_csv {
            "csv"
        } else {
            FORMATS.choose(rng).unwrap()
        };
        flags.extend(write(&sandbox, side, format, rows, !is_plain_csv, rng));
    }
    let key = *[&[][..], &[0], &[0], &[0, 1], &[5, 0]].choose(rng).unwrap();
    let distinct = rng.random_bool(0.2);
    flags.extend(
        key.iter()
            .map(|&column| format!("--key={}", COLUMNS[column].0)),
    );
    flags.extend(distinct.then(|| "--distinct".to_owned()));
    flags.push(format!("--threads={}", [1, 1, 2, 5].choose(rng).unwrap()));
    flags.push(format!(
        "--memory={}",
        ["1K", "20K", "1G"].choose(rng).unwrap()
    ));

    let output = sandbox.run(&flags.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(output.code < 2, "seed {seed}: {flags:?} {output:?}");
    let report = output.json();
    let columns = report["columns"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|column| column["inferred"] != true);
    let found = Answer {
        rows: counts(&report),
        duplicate_keys: ["left", "right"]
            .map(|side| report[side]["duplicate_keys"].as_u64().unwrap()),
        columns: columns
            .map(|column| {
                (
                    column["name"].as_str().unwrap().to_owned(),
                    column["changed"].as_u64().unwrap(),
                )
            })
            .collect(),
    };
    let expected = naive(&tables, key, distinct);
    assert_eq!(found, expected, "seed {seed}: {flags:?} {report:#}");
    assert_eq!(
        output.code,
        i32::from(expected.rows[1..] != [0; 3]),
        "seed {seed}"
    );
    let mut listed = BTreeMap::<String, u64>::new();
    let changed = std::fs::read_to_string(sandbox.path("out/changed.jsonl")).unwrap();
    for line in changed.lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let names: Vec<_> = row["changed_columns"]
            .as_str()
            .unwrap()
            .split(',')
            .collect();
        let differs = row["note_left"] != row["note_right"];
        assert_eq!(differs, names.contains(&"note"), "seed {seed}: {row}");
        for name in names {
            *listed.entry(name.to_owned()).or_default() += 1;
        }
    }
    assert_eq!(listed, expected.columns, "seed {seed}");
    for (kind, rows) in ["changed", "left_only", "right_only"]
        .into_iter()
        .zip(&expected.rows[1..])
    {
        let written = std::fs::read_to_string(sandbox.path(&format!("out/{kind}.jsonl"))).unwrap();
        assert_eq!(written.lines().count() as u64, *rows, "seed {seed}: {kind}");
        let in_partitions: u64 = report["partitions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|partition| partition[kind].as_u64().unwrap())
            .sum();
        let is_partitioned = report["compared"]["partitions"][0].is_string();
        assert_eq!(
            in_partitions,
            if is_partitioned { *rows } else { 0 },
            "seed {seed}: {kind}"
        );
    }
}

#[test]
fn agrees_with_the_naive_model() {
    (0..80).for_each(|seed| check(seed, tables));
}

#[test]
fn agrees_with_the_naive_model_on_more_seeds() {
    (80..160).for_each(|seed| check(seed, tables));
}

#[test]
fn agrees_with_the_naive_model_where_very_many_rows_share_a_key() {
    (0..30).for_each(|seed| check(seed, crowded_tables));
}
