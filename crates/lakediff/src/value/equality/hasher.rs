//! Hashes columns through their forms, down through dictionaries and nested values.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, DictionaryArray};
use arrow_buffer::OffsetBuffer;

use super::digest::{Digest, Seed};
use super::form::{Form, Forms, Shape};
use super::leaf::Sums;
use super::relaxations::Relaxations;
use super::side::Side;
use crate::Result;
use crate::value::{Batch, Field, Zone};

/// Hashes the columns of one side. It remembers each column's last dictionary, and hashes it once.
pub struct Hasher<const N: usize> {
    side: Side,
    is_stored: bool,
    dictionaries: HashMap<Seed, (ArrayRef, Vec<Digest<N>>)>,
}

impl<const N: usize> Hasher<N> {
    pub fn new(side: Side) -> Self {
        Self {
            side,
            is_stored: false,
            dictionaries: HashMap::new(),
        }
    }

    /// The digest of each cell.
    pub fn digests(&mut self, form: &Form, array: &ArrayRef) -> Result<Vec<Digest<N>>> {
        let mut digests = vec![Digest::ZERO; array.len()];
        self.add(form, array, &mut digests)?;
        Ok(digests)
    }

    /// Adds the digest of each cell to that of its row.
    pub fn add(&mut self, form: &Form, array: &ArrayRef, rows: &mut [Digest<N>]) -> Result<()> {
        assert_eq!(array.len(), rows.len(), "a column is as long as its batch");
        let null = Digest::bytes(&[], &form.null_seed);
        let sums = Sums {
            rows,
            seed: form.seed,
            null,
            is_stored: self.is_stored,
        };
        if array.data_type().is_null() {
            return sums.add_flat(array);
        }
        if let Some(dictionary) = array.as_dictionary_opt() {
            return self.add_dictionary(form, dictionary, sums);
        }
        let prepared = form.prepare(self.side, array)?;
        for (row, text) in &prepared.strays {
            sums.rows[*row] += Digest::bytes(text.as_bytes(), &form.stray_seed) - null;
        }
        self.add_prepared(form, &prepared.array, sums)
    }

    /// The term that text which Hive passes over adds to its row: in a column, or after the last.
    pub fn flaw(form: Option<&Form>, raw: &[u8]) -> Digest<N> {
        Digest::bytes(
            raw,
            &form.map_or(Seed::ROOT, |form| form.stray_seed).child(0),
        )
    }

    fn add_dictionary(
        &mut self,
        form: &Form,
        dictionary: &DictionaryArray<Int32Type>,
        sums: Sums<N>,
    ) -> Result<()> {
        let values = dictionary.values();
        let known = self.dictionaries.get(&form.seed);
        if !known.is_some_and(|(known, _)| Arc::ptr_eq(known, values)) {
            let digests = self.digests(form, values)?;
            self.dictionaries
                .insert(form.seed, (values.clone(), digests));
        }
        let digests = self.dictionaries[&form.seed].1.as_slice();
        sums.add_keys(dictionary.keys(), digests);
        Ok(())
    }

    fn add_prepared(&mut self, form: &Form, array: &ArrayRef, sums: Sums<N>) -> Result<()> {
        match &form.shape {
            _ if array.data_type().is_null() => sums.add_flat(array)?,
            Shape::Flat => sums.add_flat(array)?,
            Shape::Array { item, unordered } => {
                let list = array.as_list::<i32>();
                let (used, span) = spans(list.offsets());
                let items = self.digests(item, &list.values().slice(used.start, used.len()))?;
                sums.add(array.nulls(), &list.offsets()[1..], |row, _, seed| {
                    collection(&items[span(row)], *unordered, seed)
                });
            }
            Shape::Map { key, value } => {
                let map = array.as_map();
                let (used, span) = spans(map.offsets());
                let mut entries = self.digests(key, &map.keys().slice(used.start, used.len()))?;
                self.add(
                    value,
                    &map.values().slice(used.start, used.len()),
                    &mut entries,
                )?;
                sums.add(array.nulls(), &map.offsets()[1..], |row, _, seed| {
                    collection(&entries[span(row)], true, seed)
                });
            }
            Shape::Struct(fields) => {
                let mut structs = vec![Digest::word(0, &form.seed); array.len()];
                for (position, field) in fields {
                    self.add(
                        field,
                        array.as_struct().column(position[self.side]),
                        &mut structs,
                    )?;
                }
                sums.add(array.nulls(), &structs, |_, digest, _| digest.sealed());
            }
        }
        Ok(())
    }
}

/// The children that a list or map uses, and each row's span among those.
fn spans(offsets: &OffsetBuffer<i32>) -> (Range<usize>, impl Fn(usize) -> Range<usize>) {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    let span =
        move |row: usize| (offsets[row] - first) as usize..(offsets[row + 1] - first) as usize;
    (first as usize..last as usize, span)
}

fn collection<const N: usize>(items: &[Digest<N>], unordered: bool, seed: &Seed) -> Digest<N> {
    let length = Digest::word(items.len() as u64, seed);
    match unordered {
        true => items
            .iter()
            .fold(length, |sum, item| sum + item.sealed())
            .sealed(),
        false => items
            .iter()
            .fold(length, |chain, item| (chain + *item).sealed()),
    }
}

/// Sums up the rows of one table, to check that a copy holds the same ones.
pub struct RowHasher {
    forms: Vec<Form>,
    hasher: Hasher<2>,
}

impl RowHasher {
    pub fn new(fields: &[Field]) -> Self {
        let (exact, zone) = (Relaxations::default(), Zone::default());
        let mut forms = Forms::new(&exact, &zone);
        let forms = fields
            .iter()
            .map(|field| forms.form(&field.name, [&field.ty; 2], None))
            .collect();
        Self {
            forms,
            hasher: Hasher::new(Side::Left),
        }
    }

    /// For digests that commit records hold, and that so have to be the same in every release.
    pub fn stored(fields: &[Field]) -> Self {
        let mut rows = Self::new(fields);
        rows.hasher.is_stored = true;
        rows
    }

    /// The digest of each row.
    pub fn digests(&mut self, batch: &Batch) -> Result<Vec<Digest<2>>> {
        let mut rows = vec![Digest::ZERO; batch.rows];
        for (form, column) in self.forms.iter().zip(&batch.columns) {
            self.hasher.add(form, column, &mut rows)?;
        }
        for flaw in &batch.flaws {
            rows[flaw.row] +=
                Hasher::flaw(flaw.column.map(|column| &self.forms[column]), &flaw.raw);
        }
        Ok(rows)
    }

    /// A digest of all the rows. Those of several batches add up, in any order.
    pub fn checksum(&mut self, batch: &Batch) -> Result<Digest<2>> {
        Ok(self
            .digests(batch)?
            .iter()
            .fold(Digest::ZERO, |sum, row| sum + row.sealed()))
    }
}
