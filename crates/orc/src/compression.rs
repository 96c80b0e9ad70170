//! The chunks of a compressed stream.
//!
//! A chunk starts with three little-endian bytes holding `length * 2 + is_stored`. A stored chunk
//! is one that compression would have made larger.

use std::cell::RefCell;
use std::io::Cursor;

use libdeflater::Decompressor;
use zstd::zstd_safe::{self, DCtx};

use crate::error::{Error, Result, ensure};
use crate::proto::CompressionKind;

pub const HEADER: usize = 3;

/// How much of an uncompressed stream is handled as one chunk.
const PLAIN_CHUNK: usize = 64 << 10;

thread_local! {
    // Contexts are costly to make, and one that all streams share stays in the cache.
    static ZSTD: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
    static ZLIB: RefCell<Decompressor> = RefCell::new(Decompressor::new());
    static BLOCK: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// A file's compression.
#[derive(Clone, Copy, Debug)]
pub struct Codec {
    pub kind: CompressionKind,
    /// The most that a chunk may decompress to.
    pub block_size: usize,
}

/// One chunk of a stream.
pub struct Chunk<'a> {
    codec: Codec,
    body: &'a [u8],
    /// The bytes that it takes in the stream, header included.
    pub span: usize,
}

impl Codec {
    pub fn is_compressed(self) -> bool {
        self.kind != CompressionKind::None
    }

    /// The chunk at the start of `data`.
    pub fn chunk(mut self, data: &[u8]) -> Result<Chunk<'_>> {
        let cut = || Error::Corrupt("a compressed chunk is cut short");
        let (body, header) = if self.is_compressed() {
            let (&[a, b, c], rest) = data.split_first_chunk::<HEADER>().ok_or_else(cut)?;
            if a & 1 == 1 {
                self.kind = CompressionKind::None;
            }
            let length = u32::from_le_bytes([a, b, c, 0]) as usize / 2;
            (rest.get(..length).ok_or_else(cut)?, HEADER)
        } else {
            (&data[..data.len().min(PLAIN_CHUNK)], 0)
        };
        Ok(Chunk {
            codec: self,
            body,
            span: header + body.len(),
        })
    }
}

impl Chunk<'_> {
    /// The decompressed size, if the codec tells it without decompressing.
    pub fn size(&self) -> Option<usize> {
        let size = match self.codec.kind {
            CompressionKind::None => return Some(self.body.len()),
            CompressionKind::Snappy => snap::raw::decompress_len(self.body).ok()?,
            CompressionKind::Zstd => {
                let frame = zstd_safe::find_frame_compressed_size(self.body).ok()?;
                let size = zstd_safe::get_frame_content_size(self.body).ok()??;
                usize::try_from(size)
                    .ok()
                    .filter(|_| frame == self.body.len())?
            }
            _ => return None,
        };
        (size <= self.codec.block_size).then_some(size)
    }

    /// The most that it may decompress to.
    pub fn most(&self) -> usize {
        self.size().unwrap_or(self.codec.block_size)
    }

    /// Appends the decompressed bytes to `out`, leaving room for `spare` more.
    pub fn append_to(&self, out: &mut Vec<u8>, spare: usize) -> Result<()> {
        let (body, start) = (self.body, out.len());
        let most = self.most();
        out.reserve(most + spare);
        let decoded = match self.codec.kind {
            CompressionKind::None => {
                out.extend_from_slice(body);
                true
            }
            CompressionKind::Zstd => ZSTD.with_borrow_mut(|context| {
                let mut tail = Cursor::new(&mut *out);
                tail.set_position(start as u64);
                context.decompress(&mut tail, body).is_ok()
            }),
            CompressionKind::Snappy => {
                out.resize(start + most, 0);
                let size = snap::raw::Decoder::new().decompress(body, &mut out[start..]);
                size.is_ok_and(|size| size == most)
            }
            CompressionKind::Zlib => through_block(most, out, |block| {
                ZLIB.with_borrow_mut(|context| context.deflate_decompress(body, block).ok())
            }),
            CompressionKind::Lz4 => through_block(most, out, |block| {
                lz4_flex::block::decompress_into(body, block).ok()
            }),
            CompressionKind::Lzo => through_block(most, out, |block| {
                lzokay::decompress::decompress(body, block).ok()
            }),
        };
        ensure(
            decoded && out.len() - start <= most,
            "a chunk fails to decompress",
        )
    }
}

/// Decompresses into a shared block, so that a short stream does not pay to zero a whole one.
fn through_block(
    size: usize,
    out: &mut Vec<u8>,
    decompress: impl FnOnce(&mut [u8]) -> Option<usize>,
) -> bool {
    BLOCK.with_borrow_mut(|block| {
        block.resize(size.max(block.len()), 0);
        let size = decompress(&mut block[..size]);
        size.map(|size| out.extend_from_slice(&block[..size]))
            .is_some()
    })
}
