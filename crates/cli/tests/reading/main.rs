//! Naming and reading tables, mostly through `lakediff show`.

mod catalog;
mod columns;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod delta;
mod filter;
mod filter_model;
mod layout;
mod library;
mod limits;
mod show;
mod spark;

use lakediff::syntax::parse_columns;
use lakediff::value::{Field, Spelling, Value, Zone, build, export};
use serde_json::Value as Json;

use crate::common::{Output, Sandbox};

impl Sandbox {
    /// Runs `show --json`.
    fn show(&self, arguments: &[&str]) -> Output {
        self.run(&[&["show", "--json"], arguments].concat())
    }

    /// The rows of a table, as a JSON array.
    #[track_caller]
    fn rows(&self, arguments: &[&str]) -> Json {
        self.show(arguments).exits(0).rows().into()
    }

    /// Writes a Parquet file with row groups of two rows. See [`batch`].
    fn parquet(&self, name: &str, columns: &str, rows: &[&str]) -> &Self {
        let (batch, file) = (batch(columns, rows), std::fs::File::create(self.path(name)));
        let properties = parquet::file::properties::WriterProperties::builder();
        let properties = properties.set_max_row_group_row_count(Some(2)).build();
        let writer =
            parquet::arrow::ArrowWriter::try_new(file.unwrap(), batch.schema(), Some(properties));
        let mut writer = writer.unwrap();
        writer.write(&batch).unwrap();
        writer.close().unwrap();
        self
    }
}

impl Output {
    fn rows(&self) -> Vec<Json> {
        json_lines(&self.stdout)
    }

    #[track_caller]
    fn warns(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "no {words:?} in {}",
            self.stderr
        );
        self.exits(0)
    }
}

fn json_lines(text: &str) -> Vec<Json> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Rows of `columns`, such as `id INT, name STRING`. Cells have `|` between them, and `~` is NULL.
fn batch(columns: &str, rows: &[&str]) -> arrow_array::RecordBatch {
    let column = |(at, Field { name, ty }): (usize, Field)| {
        let cell = |row: &&str| match row.split('|').nth(at).unwrap() {
            "~" => Value::Null,
            text => Value::parse(text, &ty, &Spelling::default(), &Zone::default()).unwrap(),
        };
        let array = build(&ty, &rows.iter().map(cell).collect::<Vec<_>>()).unwrap();
        (
            name,
            export(&array, &ty, arrow_schema::TimeUnit::Microsecond).unwrap(),
            true,
        )
    };
    let fields = parse_columns(columns).unwrap().fields.into_iter();
    arrow_array::RecordBatch::try_from_iter_with_nullable(fields.enumerate().map(column)).unwrap()
}

/// Asserts that `rows` are those that Spark read, in any order.
///
/// Spark's flat values are mostly strings, its bytes hexadecimal, and its maps lists of entries.
#[track_caller]
fn assert_as_spark_reads(case: &str, mut rows: Vec<Json>, expected: &[Json]) {
    for row in expected {
        let found = rows.iter().position(|ours| agrees("", ours, row));
        let found =
            found.unwrap_or_else(|| panic!("{case}: no {row} in {}", Json::from(&rows[..])));
        rows.remove(found);
    }
    assert_eq!(rows, [] as [Json; 0], "{case}: surplus rows");
}

fn agrees(name: &str, ours: &Json, sparks: &Json) -> bool {
    use base64::prelude::{BASE64_STANDARD, Engine};
    match (ours, sparks) {
        (Json::String(ours), Json::String(hex)) if name == "bin" => {
            let bytes = BASE64_STANDARD.decode(ours).unwrap();
            bytes
                .iter()
                .map(|byte| format!("{byte:02X}"))
                .collect::<String>()
                == *hex
        }
        (Json::Number(ours), Json::String(text)) if ours.is_f64() => {
            let bits = |value: f64| match name {
                "f32" => u64::from((value as f32).to_bits()),
                _ => value.to_bits(),
            };
            text.parse().ok().map(bits) == ours.as_f64().map(bits)
        }
        (Json::Number(_) | Json::Bool(_), Json::String(text)) => &ours.to_string() == text,
        (Json::Object(map), Json::Array(entries)) => {
            let has =
                |entry: &Json| map.get(entry["key"].as_str().unwrap()) == Some(&entry["value"]);
            map.len() == entries.len() && entries.iter().all(has)
        }
        (Json::Object(ours), Json::Object(sparks)) => {
            let same = |(name, value): (&String, _)| {
                ours.get(name).is_some_and(|ours| agrees(name, ours, value))
            };
            ours.len() == sparks.len() && sparks.iter().all(same)
        }
        _ => ours == sparks,
    }
}
