//! Hive text. The first two bytes choose the columns and the dialect.

use std::sync::LazyLock;

use lakediff::Result;
use lakediff::format::{Format, ReadOptions};
use lakediff::syntax::parse_columns;
use lakediff::value::Schema;

use crate::Target;
use crate::files::{file, read};
use crate::fixtures::{fixtures, tables};

pub const TARGET: Target = Target { run, seeds };

const NESTED: &str = "c CHAR(3), t TIMESTAMP_LTZ, i INTERVAL DAY TO SECOND, h TIME, \
    m MAP<DATE, ARRAY<STRUCT<d: DECIMAL(38,37), b: BINARY, u: UNIONTYPE<FLOAT, VARCHAR(2)>>>>, \
    a ARRAY<ARRAY<MAP<DOUBLE, TIMESTAMP>>>, s STRUCT<b: BOOLEAN, n: VOID, i: TINYINT>";

/// The fixtures' table of every type, each of its columns alone, and deeper types.
static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let mut tables = tables().expect("fixtures").into_iter();
    let all = tables.find(|table| table.name == "all_text");
    let whole = [
        all.expect("a fixture").schema,
        parse_columns(NESTED).expect("columns"),
    ];
    let fields = whole.iter().flat_map(|schema| schema.fields.clone());
    let alone = Vec::from_iter(fields.map(|field| Schema::new(vec![field])));
    whole.into_iter().chain(alone).collect()
});

fn run(input: &[u8]) -> Result<()> {
    let [columns, dialect, text @ ..] = input else {
        return Ok(());
    };
    let has = |bit: u8| dialect >> bit & 1 == 1;
    let options = ReadOptions {
        format: Some(Format::Hive),
        declared: Some(SCHEMAS[usize::from(*columns) % SCHEMAS.len()].clone()),
        escape: has(0).then(|| "\\".into()),
        delimiter: has(1).then(|| ",".into()),
        collection_delimiter: has(2).then(|| "|".into()),
        null: Vec::from_iter(has(3).then(String::new)),
        skip_rows: has(4).then_some(1),
        skip_footer: has(5).then_some(1),
        encoding: has(6).then(|| "windows-1252".into()),
        ..ReadOptions::default()
    };
    read(&file("t", text)?, &options)
}

fn seeds() -> Result<Vec<Vec<u8>>> {
    let mut seeds = Vec::new();
    for text in fixtures(|path, _| path.contains("text") && path.contains("/table/"))? {
        seeds.extend([[0, 0], [1, 1]].map(|choice| [&choice[..], &text].concat()));
        for line in text.split(|&byte| byte == b'\n').take(20) {
            let cells = (2..).zip(line.split(|&byte| byte == 1).take(40));
            seeds.extend(cells.map(|(column, cell)| [&[column, 0][..], cell].concat()));
        }
    }
    Ok(seeds)
}
