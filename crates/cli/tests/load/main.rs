//! `lakediff load`, through the binary.

#[path = "../common/mod.rs"]
mod common;
mod drift;
mod foreign;
mod merging;
mod model;
mod modes;
mod partitions;
mod values;

use std::cell::Cell;
use std::path::Path;

use common::{Output, Sandbox};
use serde_json::Value;

/// A directory to load tables in. Rows are written as CSV lines with spaces between them.
struct Lake {
    sandbox: Sandbox,
    sources: Cell<usize>,
}

impl Lake {
    fn new() -> Self {
        Self {
            sandbox: Sandbox::new(),
            sources: Cell::new(0),
        }
    }

    /// Runs a command line. An argument in `"` may hold spaces.
    fn run(&self, line: &str) -> Output {
        let parts = line.split('"').enumerate();
        let words = parts.flat_map(|(at, part)| {
            if at % 2 == 1 {
                vec![part]
            } else {
                part.split_whitespace().collect()
            }
        });
        self.sandbox.run(&words.collect::<Vec<_>>())
    }

    /// Loads a new CSV file into `./t`. A `~` in a cell stands for a space.
    fn load(&self, csv: &str, flags: &str) -> Output {
        let name = format!("source{}.csv", self.sources.replace(self.sources.get() + 1));
        self.sandbox
            .write(&name, csv.replace(' ', "\n").replace('~', " ") + "\n");
        self.run(&format!("load {name} ./t {flags}"))
    }

    /// Loads, and gives the rows inserted, updated, deleted and rejected.
    #[track_caller]
    fn counts(&self, csv: &str, flags: &str) -> [u64; 4] {
        let report = self.load(csv, &format!("{flags} --json")).exits(0).json();
        ["inserted", "updated", "deleted", "rejected"]
            .map(|kind| report["rows"][kind].as_u64().unwrap())
    }

    /// The rows of `./t` in the order of their text, with nothing for NULL.
    #[track_caller]
    fn rows(&self) -> String {
        self.rows_of("./t")
    }

    #[track_caller]
    fn rows_of(&self, table: &str) -> String {
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.replace(' ', "~"),
            other => other.to_string(),
        };
        let row = |line: &str| {
            let row: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
            row.values().map(cell).collect::<Vec<_>>().join(",")
        };
        let mut rows: Vec<_> = self
            .run(&format!("show {table} --json"))
            .exits(0)
            .stdout
            .lines()
            .map(row)
            .collect();
        rows.sort();
        rows.join(" ")
    }

    /// The columns of `./t`, such as `id:bigint,name:string`.
    fn columns(&self) -> String {
        let path = self.sandbox.path("t");
        let runtime = lakediff::Runtime::new(&Default::default()).unwrap();
        let table =
            lakediff::table::Table::open(path.to_str().unwrap(), &Default::default(), &runtime)
                .unwrap();
        table
            .schema()
            .fields
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(",")
    }

    /// The data files of `./t`, by their paths in it.
    fn files(&self) -> Vec<String> {
        fn walk(directory: &Path, prefix: &str, files: &mut Vec<String>) {
            for entry in std::fs::read_dir(directory).unwrap().map(Result::unwrap) {
                let name = entry.file_name().into_string().unwrap();
                match entry.path() {
                    _ if name.starts_with(['.', '_']) => {}
                    path if path.is_dir() => walk(&path, &format!("{prefix}{name}/"), files),
                    _ => files.push(format!("{prefix}{name}")),
                }
            }
        }
        let mut files = Vec::new();
        walk(&self.sandbox.path("t"), "", &mut files);
        files.sort();
        files
    }

    /// Asserts that a load fails with these words, and leaves the files and rows as they were.
    #[track_caller]
    fn refuses(&self, csv: &str, flags: &str, words: &[&str]) {
        let before = (self.files(), self.rows());
        self.load(csv, flags).fails_with(words);
        assert_eq!((self.files(), self.rows()), before);
    }
}

const FORMATS: [&str; 3] = ["parquet", "orc", "text"];
const NONSTRICT: &str = "--mode overwrite --dynamic-partition-mode nonstrict";
