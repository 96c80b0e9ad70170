//! Chooses the differing rows that a [likely key](super::likely_key) is looked for in.

use std::collections::HashSet;

use arrow_array::ArrayRef;

use super::examples::most_marked;
use super::marks::Marks;
use super::packing::Packer;
use super::plan::Plan;
use super::spill::Budget;
use crate::Result;
use crate::value::Side;

/// The most differing rows of one side that are read.
const ROWS: usize = 20_000;
/// The part of a large table that may be read again.
const SHARE: u64 = 24;

/// Some rows that only one side has.
pub struct Search {
    /// For each side, some splits and the ids in each.
    rows: [Vec<(usize, Vec<u32>)>; 2],
    /// The rows that only each side has.
    pub totals: [u64; 2],
}

impl Search {
    /// Chooses the rows, if there is a key to look for.
    pub fn new(plan: &Plan, only: &[Marks; 2], budget: &Budget) -> Result<Option<Self>> {
        let counts = only.each_ref().map(Marks::counts);
        let totals = counts.each_ref().map(|counts| counts.iter().sum::<u64>());
        if plan.key > 0 || !plan.explains || totals.contains(&0) || plan.columns.len() < 2 {
            return Ok(None);
        }
        let splits = choose_splits(plan, &counts);
        let [left, right] = Side::BOTH.map(|side| {
            let fitting = budget.per_thread() / 2 / plan.row_bytes(side, &plan.all());
            first_marked(
                &only[side],
                &splits[side],
                (fitting as usize).clamp(1000, ROWS),
            )
        });
        let rows = [left?, right?];
        Ok(Some(Self { rows, totals }))
    }

    /// The split and the id of each of its rows on one side.
    pub fn rows(&self, side: Side) -> impl Iterator<Item = (usize, u32)> {
        let splits = self.rows[side].iter();
        splits.flat_map(|(split, ids)| ids.iter().map(|id| (*split, *id)))
    }

    /// The left split with the most of its rows.
    pub fn fullest_split(&self) -> usize {
        self.rows[Side::Left][0].0
    }

    /// The compared columns of its rows on one side.
    pub fn read(&self, plan: &Plan, side: Side) -> Result<Vec<ArrayRef>> {
        let packer = Packer::new(plan, side, &plan.all());
        let (mut packed, mut rows) = (Vec::new(), 0);
        for (split, ids) in &self.rows[side] {
            plan.fetch(side, *split, packer.positions(), ids, |batch| {
                rows += batch.rows;
                packed.push(packer.pack(&batch)?);
                Ok(())
            })?;
        }
        Ok(packer.unpack(&packed, rows)?.columns)
    }
}

/// The left splits with the most differing rows, and the right ones that hold those rows if the
/// tables are in one order. If they are not, any right splits are as good.
fn choose_splits(plan: &Plan, counts: &[Vec<u64>; 2]) -> [Vec<usize>; 2] {
    let [left, right] = Side::BOTH.map(|side| {
        let bytes: u64 = plan.tables[side]
            .splits()
            .iter()
            .map(|split| split.bytes)
            .sum();
        most_marked(
            &plan.tables[side],
            &counts[side],
            plan.cheap_bytes.max(bytes / SHARE),
        )
    });
    let [left_total, right_total] = counts
        .each_ref()
        .map(|counts| counts.iter().sum::<u64>() as f64);
    let facing = |&split: &usize| {
        let before: u64 = counts[0][..split].iter().sum();
        let mut place = (before as f64 + counts[0][split].min(ROWS as u64) as f64 / 2.0)
            / left_total
            * right_total;
        counts[1].iter().position(|marks| {
            place -= *marks as f64;
            place < 0.0
        })
    };
    let mut seen = HashSet::new();
    let chosen = left
        .iter()
        .filter_map(facing)
        .chain(right.iter().copied())
        .filter(|split| seen.insert(*split));
    let right = chosen.take(right.len()).collect();
    [left, right]
}

/// The ids of the first `room` marked rows of some splits.
fn first_marked(
    marks: &Marks,
    splits: &[usize],
    mut room: usize,
) -> Result<Vec<(usize, Vec<u32>)>> {
    let first = |&split: &usize| {
        let marks = marks.of(split)?;
        let ids: Vec<u32> = marks.iter().take(room).map(|mark| mark.row).collect();
        room -= ids.len();
        Ok((split, ids))
    };
    splits.iter().map(first).collect()
}
