//! Reads the metadata at the end of a file.

use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy::SkipAll,
};

use crate::storage::File;
use crate::{Error, Result};

/// The bytes asked for first. Most footers fit, and so take one request.
const GUESS: u64 = 128 << 10;

/// The file's schema and row groups, without their statistics.
pub fn read(file: &File) -> Result<ParquetMetaData> {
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
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(SkipAll)
        .with_encoding_stats_policy(SkipAll)
        .with_size_stats_policy(SkipAll);
    let footer = &tail[tail.len() - size..tail.len() - FOOTER_SIZE];
    super::shape::check(footer)?;
    Ok(ParquetMetaDataReader::decode_metadata_with_options(
        footer,
        Some(&options),
    )?)
}
