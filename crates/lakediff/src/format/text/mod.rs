//! The text formats: CSV, Hive text and JSON Lines.
//!
//! [`source`] gives a file as UTF-8, whatever its compression and encoding. [`scan`] reads a split
//! of that in pieces, which each format cuts into rows and turns into columns.

mod bitmask;
mod cells;
mod codec;
mod csv;
mod grid;
mod hive;
mod json;
mod lines;
mod reader;
mod scan;
mod source;
mod spool;
#[cfg(test)]
mod tests;
mod views;
mod writer;

use std::io::Write;

pub use csv::unwritable as unwritable_in_csv;
pub use hive::unwritable as unwritable_in_hive;

use self::scan::Body;
use self::source::Source;
use self::writer::TextWriter;
use super::{FileReader, FileWriter, Format, ReadOptions, WriteOptions};
use crate::storage::File;
use crate::value::Schema;
use crate::{Error, Result, Runtime};

/// Opens a file that is in no binary format, and whose first bytes are `head`.
pub fn open(
    file: &File,
    head: &[u8],
    options: &ReadOptions,
    runtime: &Runtime,
) -> Result<Box<dyn FileReader>> {
    let (body, sample) = Body::open(Source::new(file, head, options, runtime)?, options)?;
    let name = file.location.name().to_lowercase();
    let compressed = name
        .rsplit_once('.')
        .filter(|(_, ending)| codec::ENDINGS.contains(ending));
    let name = compressed.map_or(&*name, |(name, _)| name);
    let first_line = &sample[..lines::first_line(&sample).map_or(0, |(end, _)| end)];
    let format = match (
        options.format,
        name.rsplit_once('.').map(|(_, ending)| ending),
    ) {
        (Some(format), _) => format,
        _ if first_line.contains(&0) => return Err(Error::data(NOT_TEXT)),
        (_, Some("jsonl" | "ndjson" | "json")) => Format::Jsonl,
        (_, Some("csv" | "tsv")) if options.declared.is_none() || !first_line.contains(&1) => {
            Format::Csv
        }
        _ if first_line.contains(&1) => Format::Hive,
        _ if json::is_json(&sample) => Format::Jsonl,
        _ => Format::Csv,
    };
    Ok(match format {
        Format::Hive => Box::new(hive::Hive::open(body, options)?),
        Format::Jsonl => Box::new(json::Jsonl::open(body, options)?),
        _ => Box::new(csv::Csv::open(body, &sample, name, options)?),
    })
}

const NOT_TEXT: &str = "it is not ORC, Parquet, Arrow or text; \
                        if it is UTF-16 without a byte order mark, pass --encoding utf-16le";

/// Starts a file in one of the text formats.
pub fn create(
    out: Box<dyn Write + Send>,
    schema: &Schema,
    options: &WriteOptions,
) -> Result<Box<dyn FileWriter>> {
    let types = schema.fields.iter().map(|field| &field.ty);
    match options.format {
        Format::Hive => {
            TextWriter::create(out, hive::HiveLines::new(types, options)?, schema, options)
        }
        Format::Jsonl => TextWriter::create(out, json::JsonLines, schema, options),
        _ => TextWriter::create(out, csv::CsvLines::new(options)?, schema, options),
    }
}
