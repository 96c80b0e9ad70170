//! Reads plain numbers of up to eight digits, each from one word and with no branch on its length.
//!
//! A number's *form* is the counts of its digits before and after its mark, in four bits each. What
//! is no such number has a form with no digit before the mark.

use crate::lanes::with_lanes;
use crate::value::word::{non_digits, power, spread};

/// The numbers of a column.
pub(in crate::value) struct Tiny {
    /// The digits of each, as the bytes of a word.
    pub digits: Vec<u64>,
    /// The form of each in the lowest byte, and all ones above that if it has a minus.
    pub forms: Vec<i64>,
}

impl Tiny {
    /// Reads each of some Arrow views.
    pub fn read_all(views: &[u128], mark: u8) -> Self {
        let (mut digits, mut forms) = (vec![0; views.len()], vec![0; views.len()]);
        let halves: &[[u64; 2]] = bytemuck::cast_slice(views);
        with_lanes!(_lanes => for ((digits, form), halves) in digits.iter_mut().zip(&mut forms).zip(halves) {
            (*digits, *form) = Self::read(*halves, mark);
        });
        Self { digits, forms }
    }

    /// It is all arithmetic, so that the compiler reads several numbers at once.
    #[inline(always)]
    fn read([low, high]: [u64; 2], mark: u8) -> (u64, i64) {
        let (length, word) = (low & 0xffff_ffff, low >> 32 | high << 32);
        let minus = u64::from(word & 0xff == u64::from(b'-'));
        let (word, size) = (word >> (8 * minus), length.wrapping_sub(minus));
        let digits = (word ^ spread(b'0')) << (size.wrapping_mul(8).wrapping_neg() & 63);
        let others = non_digits(digits);
        // All ones in the bytes of the mark, of the digits before it, and of those after it.
        let at_mark = (others << 1).wrapping_sub(others >> 7);
        let before = (others >> 7).wrapping_sub(1);
        let after = !(before | at_mark);
        let has_mark = u64::from(others != 0);
        let joined = (digits & before) << (8 * has_mark) | digits & after;
        let places = [32, 16, 8]
            .iter()
            .fold(after & spread(1), |sum, by| sum + (sum >> by))
            & 15;
        let whole = size.wrapping_sub(places + has_mark);
        let is_plain = (length <= 8)
            & (others & others.wrapping_sub(1) | (digits ^ spread(mark ^ b'0')) & at_mark == 0)
            & (places >= has_mark)
            & ((whole == 1) | (word & 0xff != u64::from(b'0')))
            // `-0` is left to the long way, which knows that only a float is written so.
            & ((joined != 0) | (minus == 0))
            & (size as i64 > 0);
        let form = whole << 4 | places | minus.wrapping_neg() << 8;
        (joined, if is_plain { form as i64 } else { 0 })
    }
}

/// Makes numbers into the units of a column.
pub(crate) struct Scaler {
    /// What makes units of the digits of each form, or 0 if it is too long or does not fit.
    factors: [u64; 256],
}

impl Scaler {
    /// For units of this precision and scale. Numbers that need more than 18 digits are missed.
    pub fn new(precision: u8, scale: u8) -> Self {
        let (mut factors, most_whole) = ([0; 256], precision.min(18).saturating_sub(scale));
        for whole in 1..=usize::from(most_whole).min(8) {
            for places in 0..=usize::from(scale).min(8 - whole) {
                factors[whole << 4 | places] = power(usize::from(scale) - places);
            }
        }
        Self { factors }
    }

    /// The units of a number of this form, given its digits as an integer, if it fits.
    #[inline(always)]
    pub fn scaled(&self, digits: u64, form: u8) -> Option<i64> {
        let factor = self.factors[usize::from(form)];
        (factor > 0).then(|| digits.wrapping_mul(factor) as i64)
    }

    /// Like [`scaled`](Self::scaled), for one of the [`forms`](Tiny::forms) with a sign.
    #[inline(always)]
    pub(in crate::value) fn signed(&self, digits: u64, form: i64) -> Option<i64> {
        let sign = form >> 8;
        Some((self.scaled(digits, form as u8)? ^ sign) - sign)
    }
}

/// The digits of a number that is known to be plain and to have this form, as the bytes of a word,
/// given the nine bytes that end in it.
#[inline(always)]
pub(crate) fn known_digits(bytes: &[u8; 9], form: u8) -> u64 {
    /// For each form, the bits of its digits in its last eight bytes and in those a byte earlier,
    /// where the digits before the mark have closed up to those after it.
    static KEPT: [[u64; 2]; 256] = {
        const fn last(digits: usize) -> u64 {
            spread(0x0f).unbounded_shl(64u32.saturating_sub(8 * digits as u32))
        }
        let (mut kept, mut form) = ([[0; 2]; 256], 0);
        while form < 256 {
            kept[form] = match (form >> 4, form & 15) {
                (whole, 0) => [last(whole), 0],
                (whole, places) => [last(places), last(whole + places) ^ last(places)],
            };
            form += 1;
        }
        kept
    };
    let (kept, [_, last @ ..], [earlier @ .., _]) = (KEPT[usize::from(form)], bytes, bytes);
    u64::from_le_bytes(*last) & kept[0] | u64::from_le_bytes(*earlier) & kept[1]
}

/// Makes each word of digits into their number. The compiler does several at once only if each step
/// is a loop of its own, over parts of the size that it needs.
pub(crate) fn join_all(words: &mut [u64]) {
    with_lanes!(_lanes => {
        for two in bytemuck::cast_slice_mut::<_, u16>(words) {
            *two = two.wrapping_mul(10 << 8 | 1) >> 8;
        }
        for four in bytemuck::cast_slice_mut::<_, u32>(words) {
            *four = four.wrapping_mul(100 << 16 | 1) >> 16;
        }
        for eight in words.iter_mut() {
            *eight = (*eight & 0xffff_ffff) * 10_000 + (*eight >> 32);
        }
    });
}
