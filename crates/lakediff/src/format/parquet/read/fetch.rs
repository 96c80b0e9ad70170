//! Fetches the column chunks of a row group: in one request, or a window at a time if it is huge.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::{Buf, Bytes};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use thrift::protocol::{TCompactInputProtocol, TInputProtocol};

use crate::limits::{MAX_PAGE, exceeded};
use crate::runtime::lock;
use crate::storage::File;
use crate::{Error, Result};

/// Less than this is not worth a request.
const SMALLEST_WINDOW: u64 = 16 << 10;
/// In Thrift's compact protocol: the next field, which is a 32-bit integer.
const NEXT_I32: u8 = 0x15;
/// The most bytes that a page header takes up to its size. No whole header is shorter.
const HEADER_START: usize = 8;

/// The stored bytes of one chunk, numbered from its start.
#[derive(Clone)]
pub struct Fetched(Arc<Window>);

struct Window {
    file: Arc<File>,
    chunk: Range<u64>,
    size: u64,
    /// The bytes at hand, and where they start.
    held: Mutex<(u64, Bytes)>,
    /// See [`Fetched::page_size`].
    page_size: AtomicUsize,
}

/// Starts on `chunks`, which share `budget` bytes in proportion to their sizes.
pub fn fetch<'a>(
    file: &Arc<File>,
    chunks: impl Iterator<Item = &'a ColumnChunkMetaData>,
    budget: u64,
) -> Result<Vec<Fetched>> {
    let chunks = chunks.map(range).collect::<Result<Vec<_>>>()?;
    let sizes = chunks.iter().map(|chunk| chunk.end - chunk.start);
    let windows = sizes
        .clone()
        .fold(0, u64::saturating_add)
        .div_ceil(budget)
        .max(1);
    let firsts: Vec<_> = chunks
        .iter()
        .zip(sizes)
        .map(|(chunk, size)| {
            chunk.start..chunk.start + size.div_ceil(windows).max(size.min(SMALLEST_WINDOW))
        })
        .collect();
    let start = |(chunk, bytes): (_, Bytes)| {
        let (file, size) = (file.clone(), bytes.len() as u64);
        Fetched(Arc::new(Window {
            file,
            chunk,
            size,
            held: Mutex::new((0, bytes)),
            page_size: AtomicUsize::new(0),
        }))
    };
    Ok(chunks
        .into_iter()
        .zip(file.read_ranges(&firsts)?)
        .map(start)
        .collect())
}

/// Where a chunk lies in its file.
fn range(chunk: &ColumnChunkMetaData) -> Result<Range<u64>> {
    if let Some(path) = chunk.file_path().filter(|path| !path.is_empty()) {
        return Err(Error::unsupported(format!(
            "this is a summary of other files, such as {path}: name their directory"
        )));
    }
    // Some writers give 0 as the offset of a dictionary that is not there.
    let dictionary = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
    let start = dictionary.unwrap_or(chunk.data_page_offset()) as u64;
    Ok(start..start.saturating_add(chunk.compressed_size() as u64))
}

impl Fetched {
    /// The decompressed size of the page whose header was read last.
    pub fn page_size(&self) -> usize {
        self.0.page_size.load(Relaxed)
    }

    /// Looks at the size in the header at `start`, before the library allocates that much.
    fn check_header(&self, start: u64) -> io::Result<()> {
        // Each header starts with two 32-bit fields: the kind of page, and that size.
        let header = self.starting_at(start, HEADER_START)?;
        let size = match &header[..] {
            [NEXT_I32, _, NEXT_I32, size @ ..] => TCompactInputProtocol::new(size).read_i32().ok(),
            _ => None,
        };
        let size = size.and_then(|size| usize::try_from(size).ok());
        let size = size.ok_or_else(|| Error::data("a page header is damaged"))?;
        if size as u64 > MAX_PAGE.0 {
            return Err(exceeded("the decompressed size of a page", MAX_PAGE).into());
        }
        self.0.page_size.store(size, Relaxed);
        Ok(())
    }

    /// The bytes from `start` to the end of a window that has `least` of them.
    fn starting_at(&self, start: u64, least: usize) -> io::Result<Bytes> {
        let Window {
            file,
            chunk,
            size,
            held,
            ..
        } = &*self.0;
        let end = start.saturating_add(least as u64);
        if end > self.len() {
            return Err(Error::data("a page runs past the end of its column chunk").into());
        }
        let (offset, bytes) = &mut *lock(held);
        if start < *offset || end > *offset + bytes.len() as u64 {
            let end = end.max(start + size).min(self.len());
            (*offset, *bytes) = (
                start,
                file.read_range(chunk.start + start..chunk.start + end)?,
            );
        }
        Ok(bytes.slice((start - *offset) as usize..))
    }
}

impl Length for Fetched {
    fn len(&self) -> u64 {
        self.0.chunk.end - self.0.chunk.start
    }
}

impl ChunkReader for Fetched {
    type T = Header;

    fn get_read(&self, start: u64) -> ParquetResult<Header> {
        Ok(Header {
            chunk: self.clone(),
            next: start,
            bytes: Bytes::new(),
            checked: false,
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        Ok(self.starting_at(start, length)?.slice(..length))
    }
}

/// Reads a page header, whose size is not known beforehand.
pub struct Header {
    chunk: Fetched,
    /// Where `bytes` end.
    next: u64,
    bytes: Bytes,
    /// The library also asks for a header where there is none, and then never reads it.
    checked: bool,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.checked, true) {
            self.chunk.check_header(self.next)?;
        }
        if self.bytes.is_empty() {
            self.bytes = self.chunk.starting_at(self.next, 1)?;
            self.next += self.bytes.len() as u64;
        }
        match buffer {
            // The library takes most of a header a byte at a time.
            [byte] => *byte = self.bytes.get_u8(),
            _ => return (&mut self.bytes).reader().read(buffer),
        }
        Ok(1)
    }
}
