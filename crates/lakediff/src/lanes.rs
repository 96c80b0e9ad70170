//! Tests 32 bytes at once. Each test gives a bit for each byte.

/// The bytes in a block.
pub const LANES: usize = 32;

pub type Block = [u8; LANES];

/// The bytes after a [`Padded`] text.
pub const PADDING: usize = 4 * LANES;

/// The vector instructions of some processors. Code that is generic over them is compiled for each.
pub trait Lanes: Copy {
    /// Where `block` has a byte that is at most `span` above the one that `lowest` has there.
    fn near(self, block: Block, lowest: Block, span: u8) -> u32;

    /// Runs `work` as a function of its own, which may use the instructions. All that it calls on
    /// the way to a test has to be inlined, `work` included.
    fn apart<R>(self, work: impl FnOnce() -> R) -> R;

    /// Where two blocks have the same byte.
    #[inline(always)]
    fn same(self, block: Block, other: Block) -> u32 {
        self.near(block, other, 0)
    }

    /// Where `block` has a byte from `low` to `high`.
    #[inline(always)]
    fn within(self, block: Block, low: u8, high: u8) -> u32 {
        self.near(block, [low; LANES], high - low)
    }
}

/// Evaluates an expression with `$lanes` bound to the best [`Lanes`] of this processor.
macro_rules! with_lanes {
    ($lanes:ident => $work:expr) => {
        'done: {
            use $crate::lanes::{self, Lanes as _};
            #[cfg(target_arch = "x86_64")]
            if let Some($lanes) = lanes::Avx2::detect() {
                break 'done $lanes.apart(
                    #[inline(always)]
                    || $work,
                );
            }
            let $lanes = lanes::Portable;
            break 'done $lanes.apart(|| $work);
        }
    };
}
pub(crate) use with_lanes;

/// Plain loops, which the compiler turns into the vectors that every processor of its target has.
#[derive(Clone, Copy)]
pub struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    fn near(self, block: Block, lowest: Block, span: u8) -> u32 {
        /// Multiplying by it moves the lowest bit of each byte into the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let found: Block =
            std::array::from_fn(|at| u8::from(block[at].wrapping_sub(lowest[at]) <= span));
        let words = found.as_chunks().0.iter().enumerate();
        words.fold(0, |bits, (index, word)| {
            bits | ((u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56) as u32) << (8 * index)
        })
    }

    #[inline(never)]
    fn apart<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Proof that the processor has AVX2, and the bit instructions that came with it.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    pub fn detect() -> Option<Self> {
        let is_there = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        is_there.then_some(Self(()))
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes for Avx2 {
    #[inline(always)]
    fn near(self, block: Block, lowest: Block, span: u8) -> u32 {
        use std::arch::x86_64::{
            _mm256_cmpeq_epi8, _mm256_min_epu8, _mm256_movemask_epi8, _mm256_sub_epi8,
        };
        // SAFETY: `self` proves that the processor has these.
        unsafe {
            let above = _mm256_sub_epi8(bytemuck::cast(block), bytemuck::cast(lowest));
            let capped = _mm256_min_epu8(above, bytemuck::cast([span; LANES]));
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(above, capped)) as u32
        }
    }

    #[inline(always)]
    fn apart<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has the features.
        unsafe { run(work) }
    }
}

/// A text with other bytes after it, so that blocks can be loaded from any position.
#[derive(Clone, Copy)]
pub struct Padded<'a> {
    start: *const u8,
    length: usize,
    bytes: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Padded<'a> {
    /// All but the last [`PADDING`] of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            start: bytes.as_ptr(),
            length: bytes
                .len()
                .checked_sub(PADDING)
                .expect("room after the text"),
            bytes: std::marker::PhantomData,
        }
    }

    #[inline(always)]
    pub fn text(self) -> &'a [u8] {
        // SAFETY: it is a part of the borrowed bytes.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    /// The bytes from `at` on, if that is a position in the text or its end.
    #[inline(always)]
    pub fn ahead(self, at: usize) -> Option<&'a [u8; PADDING]> {
        // SAFETY: the borrowed bytes go on for so long after the text. Unless it is told that they
        // are not at address 0, the compiler tests the option for that.
        (at <= self.length).then(|| unsafe {
            let start = self.start.add(at);
            std::hint::assert_unchecked(!start.is_null());
            &*start.cast()
        })
    }

    /// The block that starts `at` a position in the text, or at its end.
    #[inline(always)]
    pub fn block(self, at: usize) -> &'a Block {
        &self
            .ahead(at)
            .expect("a position in the text")
            .as_chunks()
            .0[0]
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn all_lanes_find_the_bytes_that_a_loop_finds() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..2000 {
            let (block, low, span): (Block, u8, u8) = random.random();
            let high = low.saturating_add(span >> random.random_range(0..8));
            let found = (0..LANES).filter(|&at| (low..=high).contains(&block[at]));
            let expected: u32 = found.map(|at| 1 << at).sum();
            assert_eq!(Portable.within(block, low, high), expected);
            assert_eq!(
                with_lanes!(lanes => lanes.within(block, low, high)),
                expected
            );
        }
    }
}
