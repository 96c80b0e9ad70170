//! Whole files: ORC, Parquet, CSV and JSON Lines.

use std::io::Read;
use std::panic::{catch_unwind, set_hook};
use std::sync::Once;

use lakediff::Result;
use lakediff::format::{self, Format, ReadOptions, WriteOptions};
use lakediff::storage::{File, spool};
use lakediff::value::{Batch, Field, Value};

use crate::Target;
use crate::fixtures::{RUNTIME, fixtures};

/// A few bytes can rightly stand for billions of rows.
const MOST_BATCHES: usize = 2;
const MOST_SPLITS: usize = 4;

pub const ORC: Target = Target {
    run: |input| read(&file("t.orc", input)?, &ReadOptions::default()),
    seeds: || columnar_seeds(b"ORC", Format::Orc),
};

pub const PARQUET: Target = Target {
    run: |input| despite_libraries(|| read(&file("t.parquet", input)?, &ReadOptions::default())),
    seeds: || columnar_seeds(b"PAR1", Format::Parquet),
};

pub const TEXT: Target = Target {
    run: |input| despite_libraries(|| read(&file("t", input)?, &ReadOptions::default())),
    seeds: || {
        let mut seeds = fixtures(|path, _| path.ends_with(".jsonl"))?;
        seeds.extend(rewritten(b"ORC", &WriteOptions::new(Format::Csv))?);
        Ok(seeds)
    },
};

/// A nameless file with this content.
pub fn file(name: &str, content: &[u8]) -> Result<File> {
    spool(name, content, &RUNTIME)
}

/// Reads a file below the layer that turns a panic into an error, and checks that some rows read
/// alone are the same as among the others.
pub fn read(file: &File, options: &ReadOptions) -> Result<()> {
    let reader = format::open(file, options, &RUNTIME)?;
    let fields = &reader.schema().fields;
    let columns = Vec::from_iter(0..fields.len());
    for split in 0..reader.splits().len().min(MOST_SPLITS) {
        let (mut ids, mut rows) = (Vec::new(), Vec::new());
        for batch in reader.read(split, &columns, None)?.take(MOST_BATCHES) {
            let batch = batch?;
            for column in &batch.columns {
                assert_eq!(column.len(), batch.rows);
                column.to_data().validate_full().expect("a valid array");
            }
            for row in (0..batch.rows).rev().step_by(batch.rows / 4 + 1).rev() {
                ids.push(batch.ids.get(row));
                rows.push(cells(&batch, fields, row));
            }
        }
        let mut again = Vec::new();
        for batch in reader.read(split, &columns, Some(&ids))? {
            let batch = batch?;
            again.extend((0..batch.rows).map(|row| cells(&batch, fields, row)));
        }
        // Damage to a columnar file can make its index lead to other valid values.
        match reader.write_options() {
            Some(_) => assert_eq!(again.len(), rows.len()),
            None => assert_eq!(again, rows),
        }
    }
    Ok(())
}

fn cells(batch: &Batch, fields: &[Field], row: usize) -> Vec<String> {
    let columns = batch.columns.iter().zip(fields);
    columns
        .map(|(column, Field { ty, .. })| Value::at(column, ty, row).text(ty))
        .collect()
}

/// Passes over a panic inside a dependency, which the product reports as a damaged file.
fn despite_libraries(run: impl FnOnce() -> Result<()> + std::panic::UnwindSafe) -> Result<()> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        set_hook(Box::new(|panic| {
            // Only the workspace's files have relative paths.
            if panic
                .location()
                .is_none_or(|at| !at.file().starts_with('/'))
            {
                eprintln!("{panic}");
                std::process::abort();
            }
        }));
    });
    catch_unwind(run).unwrap_or(Ok(()))
}

/// The fixtures of a format, and their rows with no codec, so that changes reach the decoders.
fn columnar_seeds(magic: &[u8], format: Format) -> Result<Vec<Vec<u8>>> {
    let plain = WriteOptions {
        compression: Some("none".into()),
        ..WriteOptions::new(format)
    };
    let mut seeds = fixtures(|_, content| content.starts_with(magic))?;
    seeds.extend(rewritten(magic, &plain)?);
    Ok(seeds)
}

/// The first rows of each fixture that starts with `magic`, whole and a column at a time.
fn rewritten(magic: &[u8], options: &WriteOptions) -> Result<Vec<Vec<u8>>> {
    let mut seeds = Vec::new();
    for content in fixtures(|_, content| content.starts_with(magic))? {
        let reader = format::open(&file("t", &content)?, &ReadOptions::default(), &RUNTIME)?;
        let all = Vec::from_iter(0..reader.schema().fields.len());
        let rewrite = |columns: &[usize]| -> Result<Vec<u8>> {
            let mut schema = reader.schema().clone();
            schema.fields = Vec::from_iter(columns.iter().map(|&at| schema.fields[at].clone()));
            let out = tempfile::NamedTempFile::new()?;
            let mut writer = format::create(Box::new(out.reopen()?), &schema, options)?;
            for batch in reader.read(0, columns, None)?.take(1) {
                let batch = batch?;
                writer.write(&batch.take(&Vec::from_iter(0..batch.rows.min(300) as u32))?)?;
            }
            writer.finish()?;
            let mut bytes = Vec::new();
            out.as_file().read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let choices = all.chunks(1).chain([&all[..]]);
        let choices = choices.filter(|_| !reader.splits().is_empty());
        // Not every value of a fixture can be written in every format.
        seeds.extend(choices.filter_map(|columns| rewrite(columns).ok()));
    }
    Ok(seeds)
}
