//! Reads the metadata at the end of a file.

use std::cell::Cell;
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FooterTail, KeyValue, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy::SkipAll,
};
use parquet::schema::types::SchemaDescPtr;

use super::columns::Columns;
use super::shape;
use crate::storage::File;
use crate::{Error, Result};

/// The bytes asked for first. Most footers fit, and so take one request.
const GUESS: u64 = 128 << 10;

/// The start of a footer, the rest of what its columns follow from, and those columns.
struct Known {
    start: Vec<u8>,
    schema: SchemaDescPtr,
    properties: Option<Vec<KeyValue>>,
    columns: Arc<Columns>,
}

thread_local! {
    /// The files of a table are mostly alike, and working out a small one's columns takes longer
    /// than reading it.
    static LAST: Cell<Option<Known>> = const { Cell::new(None) };
}

/// The file's row groups, without their statistics, and its columns.
pub fn read(file: &File) -> Result<(ParquetMetaData, Arc<Columns>)> {
    let footer = fetch(file)?;
    let known = LAST.take().filter(|known| footer.starts_with(&known.start));
    let mut options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(SkipAll)
        .with_encoding_stats_policy(SkipAll)
        .with_size_stats_policy(SkipAll);
    let start = match &known {
        Some(known) => {
            options.set_schema(known.schema.clone());
            Some(&footer[..known.start.len()])
        }
        None => shape::check(&footer)?,
    };
    let metadata = ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))?;
    let own = metadata.file_metadata();
    let known = match known.filter(|it| it.properties.as_ref() == own.key_value_metadata()) {
        Some(known) => known,
        None => Known {
            start: start.unwrap_or(&footer).to_vec(),
            schema: own.schema_descr_ptr(),
            properties: own.key_value_metadata().cloned(),
            columns: Arc::new(Columns::of(own)?),
        },
    };
    let columns = known.columns.clone();
    LAST.set(Some(known));
    Ok((metadata, columns))
}

fn fetch(file: &File) -> Result<Bytes> {
    let cut_short = || {
        Error::data("the Parquet footer is missing: the file is truncated, or still being written")
    };
    let last = |size: u64| file.read_range(file.size - size..file.size);
    let mut tail = last(GUESS.min(file.size))?;
    let end = tail
        .last_chunk()
        .and_then(|end| FooterTail::try_new(end).ok());
    let end = end.ok_or_else(cut_short)?;
    if end.is_encrypted_footer() {
        return Err(Error::unsupported(
            "the file is encrypted: decrypt it with the engine that wrote it",
        ));
    }
    let size = end.metadata_length() + FOOTER_SIZE;
    if size as u64 > file.size {
        return Err(cut_short());
    }
    if size > tail.len() {
        tail = last(size as u64)?;
    }
    Ok(tail.slice(tail.len() - size..tail.len() - FOOTER_SIZE))
}
