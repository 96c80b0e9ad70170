//! The checked and decompressed pages of one column chunk.

use std::io::{self, Read};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::Length;
use parquet::file::serialized_reader::SerializedPageReader;

use super::fetch::Fetched;
use crate::Error;

/// What the Brotli decoder takes from a page at a time.
const BROTLI_BUFFER: usize = 64 << 10;

/// The library reads the headers, checks the CRCs and runs most codecs.
pub struct Pages {
    library: SerializedPageReader<Fetched>,
    chunk: Fetched,
    /// Gzip or Brotli, which the library would inflate past the size that a page declares.
    own_codec: Option<Compression>,
}

/// The pages of a chunk whose bytes were fetched alone, and so start at offset 0.
pub fn open(chunk: &ColumnChunkMetaData, bytes: Fetched, rows: usize) -> Result<Pages> {
    let (codec, own_codec) = match chunk.compression() {
        own @ (Compression::GZIP(_) | Compression::BROTLI(_)) => {
            (Compression::UNCOMPRESSED, Some(own))
        }
        other => (other, None),
    };
    let alone = ColumnChunkMetaData::builder(chunk.column_descr_ptr())
        .set_compression(codec)
        .set_total_compressed_size(bytes.len() as i64)
        .build()?;
    Ok(Pages {
        library: SerializedPageReader::new(Arc::new(bytes.clone()), &alone, rows, None)?,
        chunk: bytes,
        own_codec,
    })
}

/// Decompresses a page, which has to come to `size` bytes.
fn inflate(page: &mut Page, codec: Compression, size: usize) -> io::Result<()> {
    let (bytes, levels) = match page {
        Page::DataPageV2 {
            is_compressed: false,
            ..
        } => return Ok(()),
        Page::DataPageV2 {
            buf,
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } => (
            buf,
            *def_levels_byte_len as usize + *rep_levels_byte_len as usize,
        ),
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
    };
    let other_size = || Error::data("a page does not have the size that its header declares");
    let (levels, values) = bytes.split_at_checked(levels).ok_or_else(other_size)?;
    let decoder: Box<dyn Read> = match codec {
        _ if levels.len() == size => Box::new(io::empty()),
        Compression::GZIP(_) => Box::new(flate2::bufread::MultiGzDecoder::new(values)),
        _ => Box::new(brotli::Decompressor::new(values, BROTLI_BUFFER)),
    };
    let mut plain = Vec::new();
    plain.try_reserve_exact(size)?;
    let mut whole = levels.chain(decoder).take(size as u64 + 1);
    if whole.read_to_end(&mut plain)? != size {
        return Err(other_size().into());
    }
    drop(whole);
    *bytes = plain.into();
    Ok(())
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.library.get_next_page()?;
        if let (Some(page), Some(codec)) = (&mut page, self.own_codec) {
            inflate(page, codec, self.chunk.page_size())?;
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.library.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.library.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
