//! Compares cells that are already paired, which is where a tolerance can apply.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use super::digest::Digest;
use super::form::{Form, Shape};
use super::hasher::Hasher;
use super::side::Side;
use crate::Result;
use crate::value::{Number, Numbers, Value};

/// A row of the left array, a row of the right one, and the outer row that they are part of.
#[derive(Clone, Copy)]
struct Cells {
    at: [usize; 2],
    owner: usize,
}

/// An item's size, if it has one, and then its digest.
type Rank = (Option<f64>, Digest<1>);

impl Form {
    /// For each row of two plain columns of one length: whether the cells differ, and the digest
    /// of the left one less that of the right.
    pub fn compare(&self, arrays: [&ArrayRef; 2]) -> Result<(Vec<bool>, Vec<Digest<1>>)> {
        let [mut gaps, right] = self.digests(arrays)?;
        let digests = gaps.iter_mut().zip(right);
        digests.for_each(|(left, right)| *left = *left - right);
        let mut differs: Vec<bool> = gaps.iter().map(|gap| *gap != Digest::ZERO).collect();
        if self.is_tolerant() {
            let unequal = (0..differs.len()).filter(|&row| std::mem::take(&mut differs[row]));
            let cells = unequal.map(|row| Cells {
                at: [row, row],
                owner: row,
            });
            self.mark_beyond_tolerance(arrays, cells.collect(), &mut differs)?;
        }
        Ok((differs, gaps))
    }

    fn is_tolerant(&self) -> bool {
        match &self.shape {
            Shape::Flat => self.rules.absolute.is_some() || self.rules.relative.is_some(),
            Shape::Array { item: inner, .. } | Shape::Map { value: inner, .. } => {
                inner.is_tolerant()
            }
            Shape::Struct(fields) => fields.iter().any(|(_, field)| field.is_tolerant()),
        }
    }

    fn digests(&self, arrays: [&ArrayRef; 2]) -> Result<[Vec<Digest<1>>; 2]> {
        let [left, right] = Side::BOTH.map(|side| Hasher::new(side).digests(self, arrays[side]));
        Ok([left?, right?])
    }

    fn mark(
        &self,
        arrays: [&ArrayRef; 2],
        cells: impl Iterator<Item = Cells>,
        differs: &mut [bool],
    ) -> Result<()> {
        let [left, right] = self.digests(arrays)?;
        let unequal = cells.filter(|cells| left[cells.at[0]] != right[cells.at[1]]);
        match self.is_tolerant() {
            true => self.mark_beyond_tolerance(arrays, unequal.collect(), differs)?,
            false => unequal.for_each(|cells| differs[cells.owner] = true),
        }
        Ok(())
    }

    fn mark_beyond_tolerance(
        &self,
        stored: [&ArrayRef; 2],
        mut cells: Vec<Cells>,
        differs: &mut [bool],
    ) -> Result<()> {
        let converted = [
            self.as_compared(Side::Left, stored[0])?,
            self.as_compared(Side::Right, stored[1])?,
        ];
        let arrays = converted.each_ref();
        if matches!(self.shape, Shape::Flat) {
            let direct = Side::BOTH.map(|side| Numbers::of(arrays[side], &self.compared[side]));
            for cells in cells {
                let size = |side: Side| self.size(side, stored[side], arrays[side], cells.at[side]);
                differs[cells.owner] |= !match &direct {
                    [Some(left), Some(right)]
                        if let Some(left) = left.get(cells.at[0])
                            && let Some(right) = right.get(cells.at[1]) =>
                    {
                        self.is_near([Some(left), Some(right)])
                    }
                    _ => self.is_near(Side::BOTH.map(size)),
                };
            }
            return Ok(());
        }
        cells.retain(|cells| {
            let is_null = |side: Side| {
                arrays[side].data_type().is_null() || arrays[side].is_null(cells.at[side])
            };
            let has_null = is_null(Side::Left) || is_null(Side::Right);
            differs[cells.owner] |= has_null;
            !has_null
        });
        match &self.shape {
            Shape::Struct(fields) if !cells.is_empty() => {
                fields.iter().try_for_each(|(position, field)| {
                    let columns =
                        Side::BOTH.map(|side| arrays[side].as_struct().column(position[side]));
                    field.mark(columns, cells.iter().copied(), differs)
                })
            }
            Shape::Array { item, unordered } if !cells.is_empty() => {
                let lists = arrays.map(|array| array.as_list::<i32>());
                let items = lists.map(|list| list.values());
                let ranks = if *unordered {
                    Some(item.ranks(items)?)
                } else {
                    None
                };
                let inner = children(
                    &cells,
                    lists.map(|list| list.value_offsets()),
                    ranks.as_ref(),
                    differs,
                );
                item.mark(items, inner.into_iter(), differs)
            }
            Shape::Map { key, value } if !cells.is_empty() => {
                let maps = arrays.map(|array| array.as_map());
                let keys = key.digests(maps.map(|map| map.keys()))?;
                let inner = children(
                    &cells,
                    maps.map(|map| map.value_offsets()),
                    Some(&keys),
                    differs,
                );
                inner.iter().for_each(|cells| {
                    differs[cells.owner] |= keys[0][cells.at[0]] != keys[1][cells.at[1]]
                });
                value.mark(maps.map(|map| map.values()), inner.into_iter(), differs)
            }
            _ => Ok(()),
        }
    }

    /// An order for unordered items that brings near ones together: numbers and times by size.
    fn ranks(&self, arrays: [&ArrayRef; 2]) -> Result<[Vec<Rank>; 2]> {
        let digests = self.digests(arrays)?;
        Ok(Side::BOTH.map(|side| {
            let rank = |(row, digest): (usize, &Digest<1>)| {
                let value = Value::at(arrays[side], &self.stored[side], row);
                let size = Number::of(&value, &self.stored[side]).map(Number::approximate);
                let size = size.or(Number::nanos(&value).map(|nanos| nanos as f64));
                (size.filter(|size| !size.is_nan()), *digest)
            };
            digests[side].iter().enumerate().map(rank).collect()
        }))
    }

    /// The number in a cell, or its time in nanoseconds.
    fn size(
        &self,
        side: Side,
        stored: &ArrayRef,
        converted: &ArrayRef,
        row: usize,
    ) -> Option<Number> {
        let (stored_as, compared_as) = (&self.stored[side], &self.compared[side]);
        match Value::at(converted, compared_as, row) {
            // A stray may still be near: 1.004 is no decimal(9,2), but it is within 0.01 of one.
            Value::Null => Number::of(&Value::at(stored, stored_as, row), stored_as),
            value => Number::nanos(&value)
                .map(|nanos| Number::Exact(nanos, 0))
                .or(Number::of(&value, compared_as)),
        }
    }

    #[inline(always)]
    fn is_near(&self, sizes: [Option<Number>; 2]) -> bool {
        let [Some(left), Some(right)] = sizes else {
            return false;
        };
        if let Some(limit) = self.rules.absolute
            && left.is_within(right, limit)
        {
            return true;
        }
        let relative = self.rules.relative;
        relative.is_some_and(|share| left.is_within(right, share.share_of(left, right)))
    }
}

/// Pairs the children of lists or maps, in stored order or by rank. Two lengths are a difference.
fn children<R: PartialOrd>(
    parents: &[Cells],
    offsets: [&[i32]; 2],
    ranks: Option<&[Vec<R>; 2]>,
    differs: &mut [bool],
) -> Vec<Cells> {
    let mut paired = Vec::new();
    for &Cells { at, owner } in parents {
        let [left, right] = Side::BOTH.map(|side| {
            let span: Range<i32> = offsets[side][at[side]]..offsets[side][at[side] + 1];
            let mut rows: Vec<usize> = span.map(|row| row as usize).collect();
            if let Some(ranks) = ranks {
                rows.sort_by(|a, b| {
                    ranks[side][*a]
                        .partial_cmp(&ranks[side][*b])
                        .expect("no rank is NaN")
                });
            }
            rows
        });
        differs[owner] |= left.len() != right.len();
        paired.extend(left.into_iter().zip(right).map(|(left, right)| Cells {
            at: [left, right],
            owner,
        }));
    }
    paired
}
