//! Tests sixteen bytes at once.

/// The bytes in a block.
pub const LANES: usize = 16;

/// A bit for each of the sixteen positions at which `test` holds.
///
/// The compiler makes vector instructions of a `test` that has no branch. Those of this width are
/// part of every x86-64 and Arm processor, so there is nothing to pick at run time.
#[inline(always)]
pub fn bits(test: impl Fn(usize) -> bool) -> u32 {
    let flags: [u8; LANES] = std::array::from_fn(|at| if test(at) { 0xff } else { 0 });
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    return unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(flags)) as u32 };
    #[cfg(not(target_arch = "x86_64"))]
    {
        /// Multiplying by it moves the lowest bit of each byte into the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let [low, high] = bytemuck::cast::<_, [u64; 2]>(flags)
            .map(|word| (u64::from_le(word) & (u64::MAX / 255)).wrapping_mul(GATHER) >> 56);
        (low | high << 8) as u32
    }
}

/// The position of the first byte from `at` on that `stops`, or the end of the text.
#[inline(always)]
pub fn find(text: &[u8], mut at: usize, stops: impl Fn(u8) -> bool) -> usize {
    while let Some(block) = text.get(at..at + LANES) {
        match bits(|lane| stops(block[lane])) {
            0 => at += LANES,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    while text.get(at).is_some_and(|&byte| !stops(byte)) {
        at += 1;
    }
    at
}
