//! The files that lakediff keeps: commit records, table descriptions and a suite's results.

use std::sync::LazyLock;

use lakediff::Result;
use lakediff::catalog::Description;
use lakediff::commit::fuzzing::read_record;
use lakediff::format::{self, WriteOptions};
use lakediff::options::from_json;
use lakediff::report::{definition_text, html, junit};
use lakediff::sql::{Session, SqlOptions};
use lakediff::storage::File;
use lakediff::suite::{Outcome, Suite, SuiteOptions, SuiteReport};
use lakediff::syntax::CreateTable;
use serde_json::{Value as Json, json};

use crate::Target;
use crate::files::{file, read};
use crate::fixtures::{RUNTIME, files};

pub const TARGET: Target = Target { run, seeds };

static ROWS: LazyLock<File> =
    LazyLock::new(|| file("t", b"1\x012.5\x01a\x02b\x01\\N\n1,2,3\n").expect("a spill file"));

fn run(input: &[u8]) -> Result<()> {
    let Ok(mut document) = serde_json::from_slice::<serde_json::Map<_, _>>(input) else {
        return Ok(());
    };
    if let Some(Ok(description)) = document.remove("description").map(serde_json::from_value) {
        return use_description(&description);
    }
    if let Ok(outcome) = serde_json::from_value(Json::Object(document)) {
        return use_outcome(outcome);
    }
    read_record(input)?.iter().try_for_each(use_description)
}

/// Prints a table's definition, reads a file as it declares, and starts one of its own.
pub fn use_description(description: &Description) -> Result<()> {
    definition_text(&CreateTable {
        schema: description.schema.clone(),
        storage: description.storage(),
        ..CreateTable::default()
    });
    let _ = read(&ROWS, &description.read_options());
    let options = WriteOptions {
        read: description.read_options(),
        compression: description.compression.clone(),
        ..WriteOptions::new(description.format)
    };
    format::create(Box::new(std::io::sink()), &description.schema, &options).map(drop)
}

fn use_outcome(outcome: Outcome) -> Result<()> {
    let _ = outcome.report.as_ref().map(ToString::to_string);
    let report = SuiteReport {
        equal: false,
        passed: false,
        results: "results".into(),
        tables: vec![outcome],
    };
    let _ = (report.to_string(), html::index(&report));
    Ok(junit(&report.tables).map(drop)?)
}

/// Makes tables in a scratch warehouse, compares them, and gives the documents that this leaves.
fn seeds() -> Result<Vec<Vec<u8>>> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().display().to_string();
    let mut script = format!(
        "CREATE EXTERNAL TABLE e (a ARRAY<CHAR(2)>, m MAP<INT, STRUCT<t: TIMESTAMP>>) \
         ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\' LOCATION '{root}/e';"
    );
    for (database, format, extra, rows) in [
        (
            "l",
            "TEXTFILE",
            "x",
            "(1, 1.5, 'a', 1, 1), (2, 2, 'b', 1, 1), (2, 3, 'c', 1, 2)",
        ),
        (
            "r",
            "ORC",
            "y",
            "(1, 15, 'A', 1, 1), (2, 2, NULL, 1, 1), (4, 3, 'c', 1, 3)",
        ),
    ] {
        script += &format!(
            "CREATE DATABASE {database}; USE {database}; CREATE TABLE t \
             (id INT, d DECIMAL(9,2), s VARCHAR(5), {extra} INT) PARTITIONED BY (p INT) \
             STORED AS {format}; SET hive.exec.dynamic.partition.mode=nonstrict; \
             INSERT INTO t VALUES {rows}; INSERT OVERWRITE TABLE t VALUES {rows};"
        );
    }
    let mut options = SqlOptions::default();
    options.table.catalog.warehouse = Some(root.clone());
    Session::new(options, &RUNTIME)?.run(&script, |_| Ok(()))?;
    for (index, key) in [json!([]), json!(["id"])].into_iter().enumerate() {
        let flags = json!({"warehouse": root, "key": key});
        let job = from_json(flags.as_object().expect("an object"))?;
        let options = SuiteOptions {
            results: Some(scratch.path().join(format!("results-{index}"))),
            ..SuiteOptions::default()
        };
        let suite = Suite::of_names(["l.*", "r.*"], &job)?.expect("a suite");
        suite.run(&options, &RUNTIME)?;
    }
    let contents = files(&root)?.into_iter().map(|(_, content)| content);
    let documents = contents.filter_map(|content| serde_json::from_slice::<Json>(&content).ok());
    Ok(documents.map(|json| json.to_string().into()).collect())
}
