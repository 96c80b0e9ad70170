//! Hashes flat Arrow arrays. A value gets one digest in every Arrow form that can hold it.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, GenericByteArray, GenericByteViewArray, Int32Array};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};

use super::digest::{Digest, INLINE, Seed};
use crate::value::nanos_per;
use crate::{Error, Result};

/// The digests of a batch's rows, which each column adds to.
pub(super) struct Sums<'a, const N: usize> {
    pub rows: &'a mut [Digest<N>],
    pub seed: Seed,
    pub null: Digest<N>,
    /// See [`RowHasher::stored`](super::RowHasher::stored).
    pub is_stored: bool,
}

impl<const N: usize> Sums<'_, N> {
    /// Adds the digest of each cell, given its row too. What a NULL slot holds is not hashed.
    #[inline(always)]
    pub fn add<T>(
        mut self,
        nulls: Option<&NullBuffer>,
        cells: &[T],
        digest: impl Fn(usize, &T, &Seed) -> Digest<N>,
    ) {
        let (seed, null) = (self.seed, self.null);
        if let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) {
            // Every row gets a NULL, and those that have a value trade it in.
            self.add_nulls();
            for row in nulls.valid_indices() {
                self.rows[row] += digest(row, &cells[row], &seed) - null;
            }
        } else {
            for (row, (sum, cell)) in self.rows.iter_mut().zip(cells).enumerate() {
                *sum += digest(row, cell, &seed);
            }
        }
    }

    /// The same for keys to a dictionary whose values have these digests.
    pub fn add_keys(mut self, keys: &Int32Array, digests: &[Digest<N>]) {
        let mut values: &[i32] = keys.values();
        if keys.null_count() == 0 {
            // The compiler does not unroll a loop that checks an index.
            let (sums, eights);
            ((sums, self.rows), (eights, values)) =
                (self.rows.as_chunks_mut::<8>(), values.as_chunks::<8>());
            for (sums, keys) in sums.iter_mut().zip(eights) {
                (0..8).for_each(|at| sums[at] += digests[keys[at] as u32 as usize]);
            }
        }
        self.add(keys.nulls(), values, |_, &key, _| digests[key as usize]);
    }

    fn add_nulls(&mut self) {
        let null = self.null;
        self.rows.iter_mut().for_each(|sum| *sum += null);
    }

    pub fn add_flat(mut self, array: &dyn Array) -> Result<()> {
        match array.data_type() {
            DataType::Null => self.add_nulls(),
            DataType::Boolean => {
                let bits = array.as_boolean().values();
                self.add(array.nulls(), &vec![(); bits.len()], |row, (), seed| {
                    Digest::word(bits.value(row).into(), seed)
                })
            }
            DataType::Int8 => self.integers::<Int8Type>(array),
            DataType::Int16 => self.integers::<Int16Type>(array),
            DataType::Int32 => self.integers::<Int32Type>(array),
            DataType::Int64 => self.integers::<Int64Type>(array),
            DataType::Date32 => self.integers::<Date32Type>(array),
            DataType::Decimal64(..) => self.integers::<Decimal64Type>(array),
            DataType::Time64(TimeUnit::Nanosecond) => self.integers::<Time64NanosecondType>(array),
            DataType::Decimal128(..) => self.primitives::<Decimal128Type>(array, Digest::wide),
            DataType::Float32 => {
                self.primitives::<Float32Type>(array, |cell, seed| float(cell.into(), seed))
            }
            DataType::Float64 => self.primitives::<Float64Type>(array, float),
            DataType::Timestamp(unit, _) | DataType::Duration(unit) => self.ticks(array, *unit),
            DataType::Utf8 => self.bytes(array.as_string::<i32>()),
            DataType::Binary => self.bytes(array.as_binary::<i32>()),
            DataType::Utf8View => self.views(array.as_string_view()),
            DataType::BinaryView => self.views(array.as_binary_view()),
            other => {
                return Err(Error::unsupported(format!(
                    "cannot compare Arrow's {other}"
                )));
            }
        }
        Ok(())
    }

    fn primitives<T: ArrowPrimitiveType>(
        self,
        array: &dyn Array,
        digest: impl Fn(T::Native, &Seed) -> Digest<N>,
    ) {
        self.add(
            array.nulls(),
            array.as_primitive::<T>().values(),
            |_, &cell, seed| digest(cell, seed),
        );
    }

    fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(self, array: &dyn Array) {
        self.primitives::<T>(array, |cell, seed| Digest::word(cell.into() as u64, seed));
    }

    /// Every unit hashes as nanoseconds, which is what the decimal form holds.
    fn ticks(self, array: &dyn Array, unit: TimeUnit) {
        let nanos = nanos_per(unit);
        let data = array.to_data();
        self.add(array.nulls(), data.buffer::<i64>(0), |_, &ticks, seed| {
            Digest::wide(i128::from(ticks) * i128::from(nanos), seed)
        });
    }

    fn bytes<T: ByteArrayType<Offset = i32>>(self, array: &GenericByteArray<T>) {
        let (data, ends) = (array.value_data(), array.value_offsets());
        let is_stored = self.is_stored;
        self.add(
            array.nulls(),
            &ends[1..],
            #[inline(always)]
            |row, &end, seed| {
                let start = ends[row] as usize;
                match end as usize - start {
                    length @ ..=INLINE if !is_stored => {
                        Digest::inline(inline_view(&data[start..], length), seed)
                    }
                    _ => Digest::bytes(&data[start..end as usize], seed),
                }
            },
        );
    }

    fn views<T: ByteViewType>(self, array: &GenericByteViewArray<T>) {
        if self.is_stored {
            return self.add(array.nulls(), array.views(), |row, _, seed| {
                Digest::bytes(array.value(row).as_ref(), seed)
            });
        }
        let buffers = array.data_buffers();
        self.add(
            array.nulls(),
            array.views(),
            #[inline(always)]
            |_, &view, seed| match view as u32 as usize {
                ..=INLINE => Digest::inline(view, seed),
                length => {
                    let (buffer, offset) = ((view >> 64) as u32 as usize, (view >> 96) as usize);
                    Digest::bytes(&buffers[buffer][offset..offset + length], seed)
                }
            },
        );
    }
}

/// The view of the first `length` bytes, which are few enough to lie in it.
#[inline(always)]
fn inline_view(bytes: &[u8], length: usize) -> u128 {
    let head = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    (u128::from_le_bytes(head) & ((1 << (8 * length)) - 1)) << 32 | length as u128
}

/// Adding zero turns -0.0 into 0.0, and every NaN becomes the same one.
#[inline(always)]
fn float<const N: usize>(value: f64, seed: &Seed) -> Digest<N> {
    let canonical = if value.is_nan() {
        f64::NAN
    } else {
        value + 0.0
    };
    Digest::word(canonical.to_bits(), seed)
}
