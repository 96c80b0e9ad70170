//! The 20 bytes that stand for a row while the two sides are matched.
//!
//! ```text
//!             partition   identity    rest                                    row
//! with a key  key: 8 bits key: 64     key: 8 | hash of the values: 56         its id in its split
//! without     (of rest)   row: 64     row: 64                                 its id in its split
//! ```
//!
//! So keys are told apart by 80 bits, and rows by 136 with a key and 128 without.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::in_step::Run;
use super::plan::Plan;
use crate::value::{Batch, Digest, Form, Hasher, RowIds, Side};
use crate::{Context, Result};

/// The number of partitions that records are sorted into. Each is matched alone, in cache.
pub const PARTITIONS: usize = 256;

/// The records that are sorted into partitions at a time. They fit the processor's cache.
pub const RUN_ROWS: usize = 1 << 16;

/// The bits of a keyed record's `rest` that hash the row.
pub const ROW_BITS: u64 = u64::MAX >> 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Record {
    pub identity: u64,
    pub rest: u64,
    pub row: u32,
}

/// A column of a batch, as the recorder needs to know it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub name: &'a str,
    pub form: &'a Form,
    pub is_key: bool,
}

/// Hashes some columns of one side's batches.
pub struct Recorder<'a> {
    inputs: Vec<Input<'a>>,
    is_keyed: bool,
    compares_surplus: bool,
    wide: Hasher<2>,
    narrow: Hasher<1>,
}

/// The digests of some rows.
#[derive(Default)]
pub struct Hashes {
    ids: Vec<u32>,
    /// Those of the key, or of the whole row where there is none.
    identities: Vec<Digest<2>>,
    /// Those of the other columns. Without a key this is empty.
    values: Vec<Digest<1>>,
}

impl Plan {
    /// Some compared columns, as a batch holds them.
    pub fn inputs(&self, columns: impl IntoIterator<Item = usize>) -> Vec<Input<'_>> {
        let input = |column: usize| Input {
            name: &self.columns[column].name,
            form: &self.columns[column].form,
            is_key: column < self.key,
        };
        columns.into_iter().map(input).collect()
    }
}

impl<'a> Recorder<'a> {
    pub fn new(plan: &Plan, side: Side, inputs: Vec<Input<'a>>) -> Self {
        Self {
            inputs,
            is_keyed: plan.key > 0,
            compares_surplus: plan.compares_surplus,
            wide: Hasher::new(side),
            narrow: Hasher::new(side),
        }
    }

    /// Appends the rows of a batch to `hashes`.
    pub fn hash(&mut self, batch: &Batch, hashes: &mut Hashes) -> Result<()> {
        let start = hashes.len();
        match &batch.ids {
            RowIds::From(first) => hashes.ids.extend(*first..first + batch.rows as u32),
            RowIds::Listed(ids) => hashes.ids.extend(ids),
        }
        hashes.identities.resize(hashes.len(), Digest::ZERO);
        if self.is_keyed {
            hashes.values.resize(hashes.len(), Digest::ZERO);
        }
        let identities = &mut hashes.identities[start..];
        let values = hashes.values.get_mut(start..).unwrap_or_default();
        for (input, array) in self.inputs.iter().zip(&batch.columns) {
            let added = match input.is_key || !self.is_keyed {
                true => self.wide.add(input.form, array, identities),
                false => self.narrow.add(input.form, array, values),
            };
            added.at(format_args!("column `{}`", input.name))?;
        }
        for flaw in batch
            .flaws
            .iter()
            .filter(|flaw| flaw.column.is_some() || self.compares_surplus)
        {
            let input = flaw.column.map(|column| self.inputs[column]);
            let form = input.map(|input| input.form);
            match !self.is_keyed || input.is_some_and(|input| input.is_key) {
                true => identities[flaw.row] += Hasher::flaw(form, &flaw.raw),
                false => values[flaw.row] += Hasher::flaw(form, &flaw.raw),
            }
        }
        Ok(())
    }
}

impl Hashes {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn clear(&mut self) {
        self.ids.clear();
        self.identities.clear();
        self.values.clear();
    }

    /// Adds the digests of other columns of the same rows, or of the first columns.
    pub fn add(&mut self, other: Self) {
        if self.ids.is_empty() {
            *self = other;
            return;
        }
        assert!(self.ids == other.ids, "all columns have the same rows");
        let identities = self.identities.iter_mut().zip(other.identities);
        identities.for_each(|(sum, term)| *sum += term);
        let values = self.values.iter_mut().zip(other.values);
        values.for_each(|(sum, term)| *sum += term);
    }

    /// Appends the records of some rows to a run. Each row can be recorded once.
    pub fn record(&mut self, rows: Range<usize>, run: &mut Run<Record>) {
        let identities = &mut self.identities[rows.clone()];
        run.partitions.extend(identities.iter_mut().map(|digest| {
            *digest = digest.sealed();
            (digest.0[1] >> 56) as u32
        }));
        let identities = identities.iter().map(|digest| digest.0);
        let keyless = identities.zip(&self.ids[rows.clone()]);
        let keyless = keyless.map(|([identity, rest], &row)| Record {
            identity,
            rest,
            row,
        });
        match self.values.get(rows) {
            None => run.records.extend(keyless),
            Some(values) => run
                .records
                .extend(keyless.zip(values).map(|(record, values)| Record {
                    rest: record.rest << 56 | values.0[0] & ROW_BITS,
                    ..record
                })),
        }
    }
}
