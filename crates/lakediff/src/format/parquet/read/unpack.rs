//! Unpacks groups of eight values, stored from the lowest bit up in `width` bytes a group.

use std::mem::MaybeUninit;

/// The bytes that a kernel may load from the start of a group.
const REACH: usize = 40;

type Group = [MaybeUninit<i32>; 8];

/// Adds `groups` groups to `values`, and gives the highest. Bits past the end of `bytes` count as 0.
#[inline]
pub fn unpack(bytes: &[u8], width: usize, groups: usize, values: &mut Vec<i32>) -> u32 {
    values.reserve(groups * 8);
    let out = &mut values.spare_capacity_mut().as_chunks_mut().0[..groups];
    let highest = if bytes.len() >= groups * width + REACH {
        kernel(bytes, width, out)
    } else {
        let mut padded = bytes.to_vec();
        padded.resize(groups * width + REACH, 0);
        kernel(&padded, width, out)
    };
    // SAFETY: the kernel has filled every group.
    unsafe { values.set_len(values.len() + groups * 8) };
    highest
}

#[inline]
fn kernel(bytes: &[u8], width: usize, out: &mut [Group]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if width <= avx2::WIDEST && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { avx2::unpack(bytes, width, out) };
    }
    portable(bytes, width, out)
}

fn portable(bytes: &[u8], width: usize, out: &mut [Group]) -> u32 {
    let (mask, mut highest) = ((1u64 << width) - 1, 0);
    for (index, group) in out.iter_mut().enumerate() {
        let bytes = &bytes[index * width..][..REACH];
        for (place, value) in group.iter_mut().enumerate() {
            let bit = place * width;
            let word = bytes[bit / 8 % 32..]
                .first_chunk()
                .expect("within the reach");
            let bits = (u64::from_le_bytes(*word) >> (bit % 8) & mask) as u32;
            highest = bits.max(highest);
            value.write(bits as i32);
        }
    }
    highest
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Group, REACH};

    /// A value that starts at bit 7 of a byte must end within four bytes.
    pub const WIDEST: usize = 25;

    /// Each half of a register takes four values: a shuffle brings each lane the four bytes that
    /// hold its value, and a shift and a mask do the rest.
    #[target_feature(enable = "avx2")]
    pub fn unpack(bytes: &[u8], width: usize, out: &mut [Group]) -> u32 {
        assert!(width <= WIDEST && bytes.len() >= out.len() * width + REACH);
        let splat = |value: i32| _mm256_set1_epi32(value);
        let (bits, odd) = (width as i32, (width % 2 * 4) as i32);
        let first_bits = _mm256_add_epi32(
            _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), splat(bits)),
            _mm256_setr_epi32(0, 0, 0, 0, odd, odd, odd, odd),
        );
        let first_bytes =
            _mm256_mullo_epi32(_mm256_srli_epi32::<3>(first_bits), splat(0x0101_0101));
        let shuffle = _mm256_add_epi32(first_bytes, splat(0x0302_0100));
        let shifts = _mm256_and_si256(first_bits, splat(7));
        let (mask, mut highest) = (splat((1 << bits) - 1), splat(0));
        for (index, group) in out.iter_mut().enumerate() {
            // SAFETY: both loads end within `REACH` of the group, and a `Group` is one register.
            unsafe {
                let low = bytes.as_ptr().add(index * width);
                let halves = _mm256_loadu2_m128i(low.add(width / 2).cast(), low.cast());
                let lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, shuffle), shifts);
                let values = _mm256_and_si256(lanes, mask);
                highest = _mm256_max_epu32(highest, values);
                _mm256_storeu_si256(group.as_mut_ptr().cast(), values);
            }
        }
        let lanes: [u32; 8] = bytemuck::cast(highest);
        lanes.into_iter().fold(0, u32::max)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    #[test]
    fn every_width_agrees_with_reading_bit_by_bit() {
        let mut random = StdRng::seed_from_u64(2);
        for (width, spare) in (0..=32).flat_map(|width| [(width, 0), (width, 64)]) {
            let bytes: Vec<u8> = (0..5 * width + spare).map(|_| random.random()).collect();
            let bit = |at: usize| i32::from(bytes[at / 8] >> (at % 8) & 1);
            let value = |index| (0..width).fold(0, |sum, at| sum | bit(index * width + at) << at);
            let mut values = Vec::new();
            let highest = super::unpack(&bytes, width, 5, &mut values);
            assert_eq!(values.iter().map(|it| *it as u32).max(), Some(highest));
            assert_eq!(values, (0..40).map(value).collect::<Vec<_>>(), "{width}");
        }
    }
}
