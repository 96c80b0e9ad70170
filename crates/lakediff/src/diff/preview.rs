//! Rows that are read once, whole, for everything that wants a look at them.
//!
//! Reading a few scattered rows costs nearly as much as reading their split, which in a small or
//! wide table is much of the work.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::marks::fetch_rows;
use super::packing::Packer;
use super::plan::Plan;
use super::spill::Budget;
use crate::value::{Batch, RowIds, Side};
use crate::{Result, Runtime};

/// Some rows of some splits.
#[derive(Default)]
pub struct Preview {
    /// For each side, the place in a batch of the table's compared columns.
    places: [HashMap<usize, usize>; 2],
    splits: HashMap<(Side, usize), (Vec<u32>, Batch)>,
}

impl Preview {
    /// Reads the rows with these sides, splits and ids, if they fit in memory.
    pub fn read(
        plan: &Plan,
        rows: impl Iterator<Item = (Side, usize, u32)>,
        budget: &Budget,
        runtime: &Runtime,
    ) -> Result<Self> {
        let row_bytes = Side::BOTH.map(|side| plan.row_bytes(side, &plan.all()));
        let (mut wanted, mut bytes) = (BTreeMap::<_, Vec<u32>>::new(), 0);
        for (side, split, row) in rows {
            wanted.entry((side, split)).or_default().push(row);
            bytes += row_bytes[side];
        }
        if wanted.is_empty() || bytes > budget.per_thread() {
            return Ok(Self::default());
        }
        let wanted = Vec::from_iter(wanted);
        let threads = runtime.threads().div_ceil(wanted.len());
        let splits = runtime.each("examples", wanted.len(), |at| {
            let ((side, split), mut rows) = wanted[at].clone();
            rows.sort_unstable();
            rows.dedup();
            let strips = plan.strips(side, split, threads).into_par_iter();
            let strips = strips.map(|strip| {
                let packer = Packer::new(plan, side, &Vec::from_iter(strip));
                let mut packed = Vec::new();
                fetch_rows(packer.table(), split, packer.positions(), &rows, |batch| {
                    packer.pack(&batch).map(|columns| packed.push(columns))
                })?;
                packer.unpack(&packed, rows.len())
            });
            // Only text has flaws, and text is one strip.
            let mut strips = strips.collect::<Result<Vec<_>>>()?.into_iter();
            let mut whole = strips.next().expect("a plan has a column");
            whole.columns.extend(strips.flat_map(|strip| strip.columns));
            whole.ids = RowIds::Listed(rows.clone());
            Ok(((side, split), (rows, whole)))
        })?;
        let places = |side| plan.positions(side, &plan.all()).into_iter().zip(0..);
        Ok(Self {
            places: Side::BOTH.map(|side| places(side).collect()),
            splits: splits.into_iter().collect(),
        })
    }

    /// Some columns of the table, if all of these rows are held.
    fn get(
        &self,
        side: Side,
        split: usize,
        positions: &[usize],
        rows: &[u32],
    ) -> Option<Result<Batch>> {
        let (ids, whole) = self.splits.get(&(side, split))?;
        let found = rows
            .iter()
            .map(|id| Some(ids.binary_search(id).ok()? as u32));
        let found: Vec<u32> = found.collect::<Option<_>>()?;
        let places = positions
            .iter()
            .map(|at| self.places[side].get(at).copied());
        let places: Vec<usize> = places.collect::<Option<_>>()?;
        let narrowed = Batch {
            columns: places.iter().map(|&at| whole.columns[at].clone()).collect(),
            rows: whole.rows,
            ids: whole.ids.clone(),
            flaws: whole
                .flaws
                .iter()
                .filter_map(|flaw| flaw.among(&places))
                .collect(),
        };
        Some(narrowed.take(&found))
    }
}

impl Plan {
    /// Like [`fetch_rows`], but rows that are held are not read again.
    pub fn fetch(
        &self,
        side: Side,
        split: usize,
        positions: &[usize],
        rows: &[u32],
        mut visit: impl FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        match self.preview.get(side, split, positions, rows) {
            Some(batch) => visit(batch?),
            None => fetch_rows(&self.tables[side], split, positions, rows, visit),
        }
    }
}
