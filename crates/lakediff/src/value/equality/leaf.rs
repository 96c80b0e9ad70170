//! Hashes flat Arrow arrays. A value gets one digest in every Arrow form that can hold it.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, GenericByteArray, GenericByteViewArray};
use arrow_buffer::{ArrowNativeType, NullBuffer};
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
    /// Adds the digest of each cell to its row's. What a NULL slot holds is not hashed.
    #[inline(always)]
    pub fn add<T>(
        self,
        nulls: Option<&NullBuffer>,
        cells: impl Iterator<Item = T>,
        digest: impl Fn(T, &Seed) -> Digest<N>,
    ) {
        let Self {
            rows, seed, null, ..
        } = self;
        let cells = rows.iter_mut().zip(cells);
        match nulls.filter(|nulls| nulls.null_count() > 0) {
            None => cells.for_each(|(sum, cell)| *sum += digest(cell, &seed)),
            Some(nulls) => cells.zip(nulls).for_each(|((sum, cell), is_valid)| {
                *sum += if is_valid { digest(cell, &seed) } else { null };
            }),
        }
    }

    pub fn add_flat(self, array: &dyn Array) -> Result<()> {
        match array.data_type() {
            DataType::Null => self.rows.iter_mut().for_each(|sum| *sum += self.null),
            DataType::Boolean => self.add(
                array.nulls(),
                array.as_boolean().values().iter(),
                |cell, seed| Digest::word(cell.into(), seed),
            ),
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
            array.as_primitive::<T>().values().iter().copied(),
            digest,
        );
    }

    fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(self, array: &dyn Array) {
        self.primitives::<T>(array, |cell, seed| Digest::word(cell.into() as u64, seed));
    }

    /// Every unit hashes as nanoseconds, which is what the decimal form holds.
    fn ticks(self, array: &dyn Array, unit: TimeUnit) {
        let nanos = nanos_per(unit);
        let data = array.to_data();
        self.add(
            array.nulls(),
            data.buffer::<i64>(0).iter(),
            |&ticks, seed| Digest::wide(i128::from(ticks) * i128::from(nanos), seed),
        );
    }

    fn bytes<T: ByteArrayType>(self, array: &GenericByteArray<T>) {
        let data = array.value_data();
        let ends = array.value_offsets().windows(2);
        let cells = ends.map(|ends| &data[ends[0].as_usize()..ends[1].as_usize()]);
        match self.is_stored {
            true => self.add(array.nulls(), cells, Digest::bytes),
            false => self.add(array.nulls(), cells, Digest::string),
        }
    }

    fn views<T: ByteViewType>(self, array: &GenericByteViewArray<T>) {
        if self.is_stored {
            return self.add(array.nulls(), array.bytes_iter(), Digest::bytes);
        }
        let buffers = array.data_buffers();
        self.add(
            array.nulls(),
            array.views().iter(),
            #[inline(always)]
            |&view, seed| {
                let (low, high) = (view as u64, (view >> 64) as u64);
                match low as u32 as usize {
                    ..=INLINE => Digest::inline([low, high], seed),
                    length => {
                        let (buffer, offset) = (high as u32 as usize, (high >> 32) as usize);
                        Digest::bytes(&buffers[buffer][offset..offset + length], seed)
                    }
                }
            },
        );
    }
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
