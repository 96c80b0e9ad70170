//! Without a key: finds one among the differing rows, to say which columns probably changed.
//!
//! It reads a small part of a large table. The verdict and the row counts never depend on it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_select::take::take_arrays;
use rayon::prelude::*;

use super::align::Aligned;
use super::changes::Changes;
use super::plan::{Column, Plan};
use super::result::InferredKey;
use super::search::Search;
use crate::value::{Batch, Digest, Hasher, Side, Type};
use crate::{Result, Runtime};

/// The columns that are tried as the start of a composite key, and as each one's second column.
const TRIED: usize = 3;
const LONGEST_KEY: usize = 4;
/// The columns that are tried alone, and again those that are tried together.
/// Where there are more, they are those whose values the differing rows share the most.
const CANDIDATES: usize = 48;

/// For each column, the hash of each row's cell.
type Hashes = Vec<Vec<u64>>;

/// A likely key, the plan that has it, and what differs between the rows that it pairs.
pub struct Inferred {
    pub key: InferredKey,
    pub plan: Plan,
    pub changes: Changes,
}

/// Pairs rows that only one side has, if some columns tell the table's rows apart and match up.
pub fn infer(
    plan: &Plan,
    search: &Search,
    examples: usize,
    runtime: &Runtime,
) -> Result<Option<Inferred>> {
    let read = |side: Side| search.read(plan, side);
    let ((left, right), ordinary) = runtime.install(|| {
        rayon::join(
            || rayon::join(|| read(Side::Left), || read(Side::Right)),
            || first_rows(plan, search.fullest_split(), runtime.threads()),
        )
    });
    let rows = [left?, right?];
    let hashes = [
        hash(&plan.columns, Side::Left, &rows[0])?,
        hash(&plan.columns, Side::Right, &rows[1])?,
    ];
    let paired = candidates(plan, &ordinary?, &hashes)
        .into_iter()
        .map(|key| (pair_up(&key, &hashes), key));
    let agreement = |pairs: &[[u32; 2]]| {
        let agreeing = |(left, right): (&Vec<u64>, &Vec<u64>)| {
            pairs
                .iter()
                .filter(|[l, r]| left[*l as usize] == right[*r as usize])
                .count()
        };
        hashes[0]
            .iter()
            .zip(&hashes[1])
            .map(agreeing)
            .sum::<usize>()
    };
    let best = paired
        .filter(|(pairs, _)| !pairs.is_empty())
        .min_by_key(|(pairs, _)| std::cmp::Reverse(agreement(pairs)));
    let Some((pairs, key)) = best else {
        return Ok(None);
    };

    let order: Vec<usize> = key
        .iter()
        .copied()
        .chain(
            plan.all()
                .into_iter()
                .filter(|column| !key.contains(column)),
        )
        .collect();
    let keyed = Plan {
        columns: order
            .iter()
            .map(|&column| plan.columns[column].clone())
            .collect(),
        key: key.len(),
        ..plan.clone()
    };
    let half = |side: Side| -> Result<Batch> {
        let columns: Vec<ArrayRef> = order
            .iter()
            .map(|&column| rows[side][column].clone())
            .collect();
        let taken = UInt32Array::from_iter_values(pairs.iter().map(|pair| pair[side]));
        Ok(Batch::new(
            take_arrays(&columns, &taken, None)?,
            pairs.len(),
        ))
    };
    let changes = Changes::of(
        &keyed,
        &Aligned::new([half(Side::Left)?, half(Side::Right)?]),
        examples,
    )?;
    let key = InferredKey {
        columns: key
            .iter()
            .map(|&column| plan.name(column).to_owned())
            .collect(),
        pairs: pairs.len() as u64,
        sampled: Side::BOTH
            .into_iter()
            .any(|side| (rows[side][0].len() as u64) < search.totals[side]),
    };
    Ok(Some(Inferred {
        key,
        plan: keyed,
        changes,
    }))
}

/// The first rows of a left split, differing or not. A key has to tell them apart.
fn first_rows(plan: &Plan, split: usize, threads: usize) -> Result<Hashes> {
    let (table, split, strips) = match &plan.ordinary {
        Some(own) => (own, 0, std::iter::once(0..plan.columns.len()).collect()),
        None => (
            &plan.tables[0],
            split,
            plan.strips(Side::Left, split, threads),
        ),
    };
    let first = |strip: Range<usize>| {
        let positions = plan.positions(Side::Left, &Vec::from_iter(strip.clone()));
        let mut batches = table.read(split, &positions, None)?;
        match batches.find(|batch| !matches!(batch, Ok(Batch { rows: 0, .. }))) {
            Some(batch) => hash(&plan.columns[strip], Side::Left, &batch?.columns),
            None => Ok(Hashes::new()),
        }
    };
    let by_strip: Result<Vec<_>> = strips.into_par_iter().map(first).collect();
    let mut hashes: Hashes = by_strip?.into_iter().flatten().collect();
    let rows = hashes.iter().map(Vec::len).min().unwrap_or(0);
    hashes.iter_mut().for_each(|column| column.truncate(rows));
    Ok(hashes)
}

fn hash(columns: &[Column], side: Side, arrays: &[ArrayRef]) -> Result<Hashes> {
    let cells = |digests: Vec<Digest<1>>| digests.into_iter().map(|digest| digest.0[0]).collect();
    arrays
        .iter()
        .zip(columns)
        .map(|(array, column)| Hasher::new(side).digests(&column.form, array).map(cells))
        .collect()
}

/// Each row's hash of some columns.
fn combined(columns: &[usize], hashes: &Hashes) -> Vec<u64> {
    let rows = hashes.first().map_or(0, Vec::len);
    (0..rows)
        .map(|row| {
            columns
                .iter()
                .fold(0u64, |sum, &column| sum.wrapping_add(hashes[column][row]))
        })
        .collect()
}

/// Sets of columns that tell the `ordinary` rows apart, the likelier keys first.
fn candidates(plan: &Plan, ordinary: &Hashes, differing: &[Hashes; 2]) -> Vec<Vec<usize>> {
    let distinct = |columns: &[usize]| {
        let mut rows = combined(columns, ordinary);
        rows.sort_unstable();
        rows.dedup();
        rows.len()
    };
    // A key may be repeated now and then, as where a row was loaded twice.
    let enough = distinct(&plan.all()[..ordinary.len()]) * 999 / 1000 + 1;
    let shared = |column: usize| {
        let left: HashSet<u64> = differing[0][column].iter().copied().collect();
        let right = differing[1][column].iter();
        right.filter(|cell| left.contains(cell)).count()
    };
    let shared: Vec<usize> = (0..ordinary.len()).map(shared).collect();
    let mut usable: Vec<usize> = (0..ordinary.len()).filter(|&at| shared[at] > 0).collect();
    let is_measure = |ty: &Type| {
        ty.is_float() || ty.is_nested() || matches!(ty, Type::Decimal { scale: 1.., .. })
    };
    usable.sort_by_key(|&column| is_measure(plan.columns[column].form.compared(Side::Left)));
    let variety: HashMap<usize, usize> = usable
        .iter()
        .map(|&column| (column, distinct(&[column])))
        .collect();
    let (mut unique, mut partial): (Vec<usize>, Vec<usize>) =
        usable.iter().partition(|column| variety[column] >= enough);
    for columns in [&mut unique, &mut partial] {
        if columns.len() > CANDIDATES {
            columns.sort_by_key(|&column| std::cmp::Reverse(shared[column]));
            columns.truncate(CANDIDATES);
        }
    }

    // The best next column tells the most rows apart, and has the fewest values of its own.
    let extended = |key: &[usize]| {
        let longer = partial
            .iter()
            .filter(|column| !key.contains(column))
            .map(|&column| [key, &[column]].concat());
        let mut longer: Vec<(usize, Vec<usize>)> = longer
            .map(|key| (distinct(&key).min(enough), key))
            .collect();
        longer.sort_by_key(|(rows, key)| (std::cmp::Reverse(*rows), variety[&key[key.len() - 1]]));
        longer
    };
    let mut keys: Vec<Vec<usize>> = unique.iter().map(|&column| vec![column]).collect();
    for &first in partial.iter().take(TRIED) {
        for (mut rows, mut key) in extended(&[first]).into_iter().take(TRIED) {
            while rows < enough && key.len() < LONGEST_KEY {
                let Some(best) = extended(&key).into_iter().next() else {
                    break;
                };
                (rows, key) = best;
            }
            key.sort_unstable();
            keys.extend((rows >= enough && key.len() < plan.columns.len()).then_some(key));
        }
    }
    keys.sort_by_key(|key| {
        key.iter()
            .map(|column| usable.iter().position(|other| other == column))
            .min()
    });
    keys
}

/// The rows whose key is there exactly once on each side, in the left side's order.
fn pair_up(key: &[usize], hashes: &[Hashes; 2]) -> Vec<[u32; 2]> {
    let mut found = HashMap::<u64, [(u32, u32); 2]>::new();
    for side in Side::BOTH {
        for (row, key) in (0..).zip(combined(key, &hashes[side])) {
            let (times, last) = &mut found.entry(key).or_default()[side];
            (*times, *last) = (*times + 1, row);
        }
    }
    let once = found
        .into_values()
        .filter(|sides| sides.iter().all(|(times, _)| *times == 1));
    let mut pairs: Vec<[u32; 2]> = once.map(|sides| sides.map(|(_, row)| row)).collect();
    pairs.sort_unstable();
    pairs
}
