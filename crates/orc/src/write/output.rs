//! Cuts a stream into compressed chunks.

use std::cell::RefCell;

use libdeflater::{CompressionLvl, Compressor};
use prost::Message;
use zstd::zstd_safe::CCtx;

use crate::compression::HEADER;
use crate::proto::CompressionKind;

/// The bytes that go into one chunk.
pub const BLOCK_SIZE: usize = 256 << 10;

const ZSTD_LEVEL: i32 = 1;
const ZLIB_LEVEL: i32 = 3;

thread_local! {
    static ZSTD: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static ZLIB: RefCell<Compressor> =
        RefCell::new(Compressor::new(CompressionLvl::new(ZLIB_LEVEL).expect("a valid level")));
    static PACKED: RefCell<Vec<u8>> = RefCell::new(vec![0; snap::raw::max_compress_len(BLOCK_SIZE)]);
}

/// The codec of a written file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// No compression.
    None,
    /// Deflate, which every reader knows.
    Zlib,
    /// Snappy.
    Snappy,
    /// Zstandard, which needs ORC 1.6 or later: Spark 3.2, Hive 4.
    Zstd,
}

impl Compression {
    pub(crate) fn kind(self) -> CompressionKind {
        match self {
            Self::None => CompressionKind::None,
            Self::Zlib => CompressionKind::Zlib,
            Self::Snappy => CompressionKind::Snappy,
            Self::Zstd => CompressionKind::Zstd,
        }
    }

    /// The size of `block` compressed into `out`, unless it is to be stored as it is.
    fn compress(self, block: &[u8], out: &mut [u8]) -> Option<usize> {
        let size = match self {
            Self::None => None,
            Self::Zlib => ZLIB.with_borrow_mut(|context| context.deflate_compress(block, out).ok()),
            Self::Snappy => snap::raw::Encoder::new().compress(block, out).ok(),
            Self::Zstd => {
                ZSTD.with_borrow_mut(|context| context.compress(out, block, ZSTD_LEVEL).ok())
            }
        };
        size.filter(|&size| size < block.len())
    }
}

/// The bytes of one stream.
pub struct Output {
    compression: Compression,
    chunks: Vec<u8>,
    /// Bytes not yet in a chunk. Call [`Self::settle`] after adding some.
    pub pending: Vec<u8>,
}

impl Output {
    pub fn new(compression: Compression) -> Self {
        Self {
            compression,
            chunks: Vec::new(),
            pending: Vec::new(),
        }
    }

    /// Compresses the whole blocks that are pending.
    #[inline]
    pub fn settle(&mut self) {
        if self.pending.len() >= BLOCK_SIZE {
            self.compress(self.pending.len() / BLOCK_SIZE * BLOCK_SIZE);
        }
    }

    fn compress(&mut self, count: usize) {
        if self.compression == Compression::None {
            return self.chunks.append(&mut self.pending);
        }
        for block in self.pending[..count].chunks(BLOCK_SIZE) {
            PACKED.with_borrow_mut(|packed| {
                let size = self.compression.compress(block, packed);
                let body = size.map_or(block, |size| &packed[..size]);
                let header = body.len() * 2 + usize::from(size.is_none());
                self.chunks
                    .extend_from_slice(&header.to_le_bytes()[..HEADER]);
                self.chunks.extend_from_slice(body);
            });
        }
        self.pending.drain(..count);
    }

    /// Where the next byte goes, as the row index spells it.
    pub fn position(&self) -> Vec<u64> {
        let (chunks, pending) = (self.chunks.len() as u64, self.pending.len() as u64);
        match self.compression {
            Compression::None => vec![chunks + pending],
            _ => vec![chunks, pending],
        }
    }

    pub fn memory_size(&self) -> usize {
        self.chunks.capacity() + self.pending.capacity()
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.compress(self.pending.len());
        self.chunks
    }
}

/// A footer or an index, as it is stored.
pub fn compress_message(message: &impl Message, compression: Compression) -> Vec<u8> {
    Output {
        pending: message.encode_to_vec(),
        ..Output::new(compression)
    }
    .finish()
}
