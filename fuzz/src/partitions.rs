//! Partition paths: a line with the path, and one with a predicate to prune it by.

use std::sync::LazyLock;

use lakediff::Result;
use lakediff::catalog::layout::{is_hidden, managed_by, parse_segment, partition_path};
use lakediff::syntax::{Predicate, parse_columns};
use lakediff::table::fuzzing::keeps;
use lakediff::value::{Field, Schema, Type, Zone};

use crate::Target;
use crate::fixtures::{files, repository};

pub const TARGET: Target = Target { run, seeds };

/// The names are those of the fixtures, where they have such a column. Any other is untyped.
const COLUMNS: &str = "ts TIMESTAMP, day DATE, d DECIMAL(5,2), flag BOOLEAN, s STRING, \
    t TINYINT, n BIGINT, f FLOAT, e DOUBLE, w DECIMAL(38,20), c CHAR(3), v VARCHAR(3), b BINARY, \
    z TIMESTAMP_LTZ, h TIME, i INTERVAL DAY TO SECOND, a ARRAY<INT>, m MAP<STRING, DATE>";
const CONSTANTS: [&str; 7] = [
    "-1.5e3",
    "7",
    "true",
    "'12:30:00.5'",
    "'1 02:03:04'",
    "DATE '2024-02-29'",
    "'2024-03-10 02:30:00+01:00'",
];

static TABLE: LazyLock<(Schema, Zone)> = LazyLock::new(|| {
    let zone = "America/Los_Angeles".parse().expect("a zone");
    (parse_columns(COLUMNS).expect("columns"), zone)
});

fn run(input: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(input);
    let (path, predicate) = text.split_once('\n').unwrap_or((&text, "true"));
    for name in path.split('/') {
        let _ = (is_hidden(name), managed_by(name));
        if let Some((column, value)) = parse_segment(name) {
            let written = partition_path(&[Field::new(&column, Type::String)], &[value]);
            assert!(!written.contains('/'));
            assert_eq!(parse_segment(&written).expect("a partition").0, column);
        }
    }
    keeps(path, &TABLE.0, &Predicate::parse(predicate)?, &TABLE.1).map(drop)
}

fn seeds() -> Result<Vec<Vec<u8>>> {
    let paths = files(&repository("tests/fixtures"))?.into_iter();
    let paths = paths.filter_map(|(path, _)| Some(path.split_once("/table/")?.1.to_owned()));
    let mut seeds = Vec::from_iter(paths);
    let names = TABLE.0.fields.iter().map(|field| &*field.name);
    for name in names.chain(["p"]) {
        for constant in CONSTANTS {
            let value = constant.split('\'').nth(1).unwrap_or(constant);
            let tests = [
                format!(">= {constant} OR x IS NULL"),
                format!("NOT IN ({constant}, NULL)"),
                "<=> x".to_owned(),
                "LIKE '%1_'".to_owned(),
            ];
            seeds.extend(tests.map(|test| format!("{name}={value}/x={value}\n{name} {test}")));
        }
    }
    Ok(seeds.into_iter().map(String::into_bytes).collect())
}
