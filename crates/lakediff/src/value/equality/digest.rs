//! Hashes that add up.
//!
//! A row's digest is the sum of its cells' digests, each made with its column's own seed. So
//! columns can be hashed one at a time, and a column's share can be taken out again.

use std::ops::{Add, AddAssign, Sub};

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

/// The most bytes that an Arrow view holds in itself.
pub(super) const INLINE: usize = 12;

/// A hash of `N` independent 64-bit lanes, where `N` is 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest<const N: usize>(pub [u64; N]);

/// Binds a value to its place: a mask and an odd multiplier for each lane.
///
/// Seeds are fixed, so that every process and every run agrees on a row's digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Seed([[u64; 2]; 2]);

impl Seed {
    pub const ROOT: Self = Self([[0; 2]; 2]);

    /// The seed of the `index`th thing inside this one.
    pub fn child(self, index: u64) -> Self {
        let key = |part: u64| {
            xxh3_64_with_seed(
                bytemuck::bytes_of(&[index, part].map(u64::to_le)),
                self.0[0][0],
            )
        };
        Self([[key(0), key(1) | 1], [key(2), key(3) | 1]])
    }
}

/// Multiplies to 128 bits and folds the halves, so that every input bit reaches every output bit.
#[inline(always)]
fn fold(value: u64, [mask, multiplier]: [u64; 2]) -> u64 {
    let product = u128::from(value ^ mask) * u128::from(multiplier);
    product as u64 ^ (product >> 64) as u64
}

impl<const N: usize> Digest<N> {
    /// The digest of no cells.
    pub const ZERO: Self = Self([0; N]);

    #[inline(always)]
    pub(super) fn word(value: u64, seed: &Seed) -> Self {
        Self(std::array::from_fn(|lane| fold(value, seed.0[lane])))
    }

    /// A number hashes alike whether 64 or 128 bits store it.
    #[inline(always)]
    pub(super) fn wide(value: i128, seed: &Seed) -> Self {
        match i64::try_from(value) {
            Ok(narrow) => Self::word(narrow as u64, seed),
            Err(_) => Self::bytes(&value.to_le_bytes(), seed),
        }
    }

    /// Hashes a view that holds its value: the length, the bytes, and zeros.
    #[inline(always)]
    pub(super) fn inline(view: u128, seed: &Seed) -> Self {
        let (low, high) = (view as u64, (view >> 64) as u64);
        Self(std::array::from_fn(|lane| {
            fold(fold(low, seed.0[lane]) ^ high, seed.0[lane])
        }))
    }

    #[inline(always)]
    pub(super) fn bytes(value: &[u8], seed: &Seed) -> Self {
        let hash = match N {
            1 => u128::from(xxh3_64_with_seed(value, seed.0[0][0])),
            _ => xxh3_128_with_seed(value, seed.0[0][0]),
        };
        Self(std::array::from_fn(|lane| (hash >> (64 * lane)) as u64))
    }

    /// Scrambles a sum, so that it can be a term of another without its parts trading places.
    #[inline(always)]
    pub fn sealed(self) -> Self {
        const ROUNDS: [[u64; 2]; 2] = [
            [0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15],
            [0x1319_8a2e_0370_7344, 0xd1b5_4a32_d192_ed03],
        ];
        Self(self.0.map(|lane| fold(fold(lane, ROUNDS[0]), ROUNDS[1])))
    }
}

impl<const N: usize> Default for Digest<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> Add for Digest<N> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| {
            self.0[lane].wrapping_add(other.0[lane])
        }))
    }
}

impl<const N: usize> Sub for Digest<N> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| {
            self.0[lane].wrapping_sub(other.0[lane])
        }))
    }
}

impl<const N: usize> AddAssign for Digest<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
