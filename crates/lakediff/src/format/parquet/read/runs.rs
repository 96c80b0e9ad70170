//! Decodes Parquet's mix of repeated and bit-packed runs, which holds levels and dictionary keys.
//!
//! ```text
//! 0x0a 0x03        (5 << 1)      the value 3, five times
//! 0x03 0xe4 0xe4   (1 << 1) | 1  one group of eight 2-bit values: 0 1 2 3 0 1 2 3
//! ```

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use bytes::Bytes;

use super::unpack::unpack;
use crate::{Error, Result};

/// Reads an unsigned number of up to 32 bits, stored seven bits to a byte.
pub fn varint(bytes: &[u8], position: &mut usize) -> Option<u32> {
    let mut number = 0u64;
    for shift in (0..35).step_by(7) {
        let byte = *bytes.get(*position)?;
        *position += 1;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number.try_into().ok();
        }
    }
    None
}

/// A stream of runs of values that are `width` bits wide.
pub struct Runs {
    bytes: Bytes,
    width: usize,
    /// Where the next run starts.
    position: usize,
    run: Run,
    /// The values that remain in `run`.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// The values start at this byte, and `done` of them have been read.
    Packed {
        start: usize,
        done: usize,
    },
}

impl Runs {
    pub fn new(bytes: Bytes, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(Error::data(format!("a page claims keys of {width} bits")));
        }
        Ok(Self {
            bytes,
            width: width.into(),
            position: 0,
            run: Run::Repeated(0),
            left: 0,
        })
    }

    /// The next `count` values, which have to be keys to a dictionary of so many `entries`.
    pub fn keys(&mut self, count: usize, entries: usize) -> Result<Vec<i32>> {
        let (mut keys, mut highest) = (Vec::with_capacity(count + 16), 0);
        while keys.len() < count {
            let filled = keys.len();
            match self.take(count - filled)? {
                (Run::Repeated(key), taken) => {
                    highest = key.max(highest);
                    keys.resize(filled + taken, key as i32);
                }
                (Run::Packed { start, done }, taken) => {
                    let (bytes, surplus) = (&self.bytes[start + done / 8 * self.width..], done % 8);
                    let groups = (surplus + taken).div_ceil(8);
                    highest = unpack(bytes, self.width, groups, &mut keys).max(highest);
                    if surplus > 0 {
                        keys.drain(filled..filled + surplus);
                    }
                    keys.truncate(filled + taken);
                }
            }
        }
        // The highest may be padding, which can hold anything.
        let is_outside = |key: u32| key as usize >= entries.min(1 << 31);
        match is_outside(highest) && keys.iter().any(|&key| is_outside(key as u32)) {
            true => Err(Error::data("a key lies outside the dictionary")),
            false => Ok(keys),
        }
    }

    /// The next `count` one-bit definition levels, or `None` if no row is NULL.
    pub fn nulls(&mut self, count: usize) -> Result<Option<NullBuffer>> {
        let mut next = self.take(count)?;
        if matches!(next, (Run::Repeated(1), taken) if taken == count) {
            return Ok(None);
        }
        let mut valid = BooleanBufferBuilder::new(count);
        loop {
            match next {
                (Run::Repeated(level @ 0..=1), taken) => valid.append_n(taken, level == 1),
                (Run::Repeated(_), _) => {
                    return Err(Error::data("a page's NULL marks are corrupt"));
                }
                (Run::Packed { start, done }, taken) => {
                    valid.append_packed_range(done..done + taken, &self.bytes[start..]);
                }
            }
            if valid.len() == count {
                return Ok(Some(NullBuffer::new(valid.finish())).filter(|n| n.null_count() > 0));
            }
            next = self.take(count - valid.len())?;
        }
    }

    /// Takes up to `most` values of one run.
    #[inline]
    fn take(&mut self, most: usize) -> Result<(Run, usize)> {
        while self.left == 0 {
            self.start_run().ok_or_else(super::short_page)?;
        }
        let (run, taken) = (self.run, most.min(self.left));
        self.left -= taken;
        if let Run::Packed { done, .. } = &mut self.run {
            *done += taken;
        }
        Ok((run, taken))
    }

    #[inline]
    fn start_run(&mut self) -> Option<()> {
        let header = varint(&self.bytes, &mut self.position)? as usize;
        let (start, count) = (self.position, header >> 1);
        if header & 1 == 0 {
            self.position += self.width.div_ceil(8);
            let digits = self.bytes.get(start..self.position)?.iter().rev();
            self.run = Run::Repeated(digits.fold(0, |sum, &byte| sum << 8 | u32::from(byte)));
            self.left = count;
        } else {
            self.position += count * self.width;
            self.run = Run::Packed { start, done: 0 };
            // Some writers leave out the padding of the last group.
            self.left = match self.position > self.bytes.len() {
                true => (self.bytes.len() - start) * 8 / self.width,
                false => count * 8,
            };
        }
        Some(())
    }
}
