//! Hands a file to its format.

use std::io::Write;

use arrow_array::ArrayRef;

use super::{FileReader, FileWriter, Format, ReadOptions, WriteOptions, arrow, orc, parquet, text};
use crate::storage::File;
use crate::value::{Failure, Schema, Type};
use crate::{Error, Result, Runtime};

/// The first bytes that are looked at.
const HEAD: u64 = 512;

/// Formats that are refused by name, by their first bytes.
const FOREIGN: [(&[u8], &str); 8] = [
    (b"Obj\x01", "an Avro file"),
    (b"SEQ\x06", "a Hadoop SequenceFile"),
    (b"RCF\x01", "an RCFile"),
    (b"PK\x03\x04", "a ZIP archive or a workbook"),
    (b"\xd0\xcf\x11\xe0", "a workbook"),
    (b"\xfd7zXZ\0", "compressed with xz"),
    (b"\x04\x22\x4d\x18", "compressed with LZ4"),
    (b"\x89LZO", "compressed with LZO"),
];

/// Reads the metadata of a file. Its first bytes decide the format, since Hive's files have no
/// extension; `--format` chooses among the text formats.
pub fn open(file: &File, options: &ReadOptions, runtime: &Runtime) -> Result<Box<dyn FileReader>> {
    let head = file.read_range(0..file.size.min(HEAD))?;
    match binary_format(file, &head)?.or(options.format) {
        Some(Format::Arrow) => arrow::open(file, &head),
        Some(Format::Orc) => orc::open(file),
        Some(Format::Parquet) => parquet::open(file, runtime),
        _ => text::open(file, &head, options, runtime),
    }
}

/// The format of a file that is not text.
fn binary_format(file: &File, head: &[u8]) -> Result<Option<Format>> {
    let name = file.location.name();
    // Text may start with `ORCID` too, but goes on without the bytes that a binary file soon has.
    let is_binary = || {
        let is_broken = str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
        is_broken || head.iter().any(|byte| matches!(byte, 0 | 0x10..=0x19))
    };
    let ends_in = |magic: &[u8]| -> Result<bool> {
        let tail = file.read_range(file.size.saturating_sub(8)..file.size)?;
        Ok(tail.windows(magic.len()).any(|bytes| bytes == magic))
    };
    let foreign = FOREIGN
        .iter()
        .find(|(magic, _)| head.starts_with(magic) && is_binary());
    let format = match head {
        [b'O', b'R', b'C', ..] if is_binary() || ends_in(b"\x03ORC")? => Format::Orc,
        [b'P', b'A', b'R', b'1' | b'E', ..] if is_binary() => Format::Parquet,
        _ if arrow::is_arrow(head) => Format::Arrow,
        _ if let Some((_, what)) = foreign => return Err(refuse(what)),
        // What is left of a damaged file must not be read as text.
        _ => match name.rsplit_once('.').map(|(_, ending)| ending) {
            Some("orc") => Format::Orc,
            Some("parquet") => Format::Parquet,
            Some("arrow" | "arrows" | "feather") => Format::Arrow,
            Some(codec @ ("snappy" | "lz4" | "lzo_deflate")) => {
                return Err(refuse(&format!("compressed with {codec}")));
            }
            _ => return Ok(None),
        },
    };
    Ok(Some(format))
}

fn refuse(what: &str) -> Error {
    Error::unsupported(format!(
        "it is {what}; lakediff reads ORC, Parquet, Arrow IPC, and text that is plain or in gzip, zstd or bzip2"
    ))
}

/// Starts a file with the columns of `schema`.
pub fn create(
    out: Box<dyn Write + Send>,
    schema: &Schema,
    options: &WriteOptions,
) -> Result<Box<dyn FileWriter>> {
    match options.format {
        Format::Hive | Format::Csv | Format::Jsonl => text::create(out, schema, options),
        Format::Orc => orc::create(out, schema, options),
        Format::Parquet => parquet::create(out, schema, options),
        Format::Arrow => Err(Error::unsupported(
            "Arrow IPC is only read; write Parquet or ORC",
        )),
    }
}

/// The values of a column that the format would not give back exactly, in row order.
pub fn unwritable(array: &ArrayRef, ty: &Type, options: &WriteOptions) -> Result<Vec<Failure>> {
    match options.format {
        Format::Csv => text::unwritable_in_csv(array, ty, options),
        Format::Hive => text::unwritable_in_hive(array, ty, options),
        Format::Orc => orc::unwritable(array, ty, options),
        Format::Parquet => parquet::unwritable(array, ty, options),
        _ => Ok(Vec::new()),
    }
}
