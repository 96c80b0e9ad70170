//! Tests sixteen bytes at once. Each test gives a bit for each byte.
//!
//! Vectors of this width are part of every x86-64 processor, so there is nothing to pick at run time.

/// The bytes in a block.
pub const LANES: usize = 16;

pub type Block = [u8; LANES];

/// Where `block` has a byte that is at most `span` above the one that `lowest` has there.
#[inline]
fn near(block: Block, lowest: Block, span: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_min_epu8, _mm_movemask_epi8, _mm_sub_epi8};
        let above = _mm_sub_epi8(bytemuck::cast(block), bytemuck::cast(lowest));
        let capped = _mm_min_epu8(above, bytemuck::cast([span; LANES]));
        _mm_movemask_epi8(_mm_cmpeq_epi8(above, capped)) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..LANES).fold(0, |bits, at| {
        bits | u32::from(block[at].wrapping_sub(lowest[at]) <= span) << at
    })
}

/// Where two blocks have the same byte.
#[inline]
pub fn same(block: Block, other: Block) -> u32 {
    near(block, other, 0)
}

/// Where `block` has a byte from `low` to `high`.
#[inline]
pub fn within(block: Block, low: u8, high: u8) -> u32 {
    near(block, [low; LANES], high - low)
}

/// Tests the block at `at`, which has line feeds for what lies beyond the text.
#[inline(always)]
pub fn test(text: &[u8], at: usize, test: impl Fn(Block) -> u32) -> u32 {
    #[cold]
    fn last(text: &[u8], at: usize) -> Block {
        std::array::from_fn(|lane| text.get(at + lane).copied().unwrap_or(b'\n'))
    }
    match text.get(at..).and_then(<[u8]>::first_chunk) {
        Some(&block) => test(block),
        None => test(last(text, at)),
    }
}
