//! The checked and decompressed pages of one column chunk.

use std::io::{self, Read};
use std::sync::Arc;

use brotli::Decompressor;
use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::Length;
use parquet::file::serialized_reader::SerializedPageReader;

use super::fetch::Fetched;
use crate::{Error, Runtime};

/// What the Brotli decoder takes from a page at a time.
const BROTLI_BUFFER: usize = 64 << 10;

/// The library reads the headers, checks the CRCs and runs most codecs.
pub struct Pages {
    stored: SerializedPageReader<Fetched>,
    chunk: Fetched,
    /// Gzip or Brotli, which the library would inflate past the size that a page declares, or
    /// Snappy, for which it would zero a new buffer.
    own_codec: Option<Compression>,
    runtime: Runtime,
}

/// The pages of a chunk whose bytes were fetched alone, and so start at offset 0.
pub fn open(
    chunk: &ColumnChunkMetaData,
    bytes: Fetched,
    rows: usize,
    runtime: &Runtime,
) -> Result<Pages> {
    let (codec, own_codec) = match chunk.compression() {
        own @ (Compression::GZIP(_) | Compression::BROTLI(_) | Compression::SNAPPY) => {
            (Compression::UNCOMPRESSED, Some(own))
        }
        other => (other, None),
    };
    let alone = ColumnChunkMetaData::builder(chunk.column_descr_ptr())
        .set_compression(codec)
        .set_total_compressed_size(bytes.len() as i64)
        .build()?;
    Ok(Pages {
        stored: SerializedPageReader::new(Arc::new(bytes.clone()), &alone, rows, None)?,
        chunk: bytes,
        own_codec,
        runtime: runtime.clone(),
    })
}

/// Decompresses a page, which has to come to `size` bytes.
fn inflate(page: &mut Page, codec: Compression, size: usize, runtime: &Runtime) -> io::Result<()> {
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
    let (levels, values) = bytes.split_at_checked(levels).ok_or_else(other_size)?;
    let rest = size.checked_sub(levels.len()).ok_or_else(other_size)?;
    *bytes = match codec {
        _ if rest == 0 => bytes.slice(..size),
        Compression::SNAPPY => {
            if snap::raw::decompress_len(values)? != rest {
                return Err(other_size());
            }
            let mut plain = runtime.buffers().take(size);
            let (front, back) = plain.as_mut().split_at_mut(levels.len());
            front.copy_from_slice(levels);
            snap::raw::Decoder::new().decompress(values, back)?;
            Bytes::from_owner(plain)
        }
        Compression::GZIP(_) => exactly(size, levels.chain(MultiGzDecoder::new(values)))?,
        _ => exactly(size, levels.chain(Decompressor::new(values, BROTLI_BUFFER)))?,
    };
    Ok(())
}

fn exactly(size: usize, stream: impl Read) -> io::Result<Bytes> {
    let mut plain = Vec::new();
    plain.try_reserve_exact(size)?;
    match stream.take(size as u64 + 1).read_to_end(&mut plain)? == size {
        true => Ok(plain.into()),
        false => Err(other_size()),
    }
}

fn other_size() -> io::Error {
    Error::data("a page does not have the size that its header declares").into()
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.stored.get_next_page()?;
        if let (Some(page), Some(codec)) = (&mut page, self.own_codec) {
            inflate(page, codec, self.chunk.page_size(), &self.runtime)?;
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.stored.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
