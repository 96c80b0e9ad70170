//! Picks the rows that a report shows.
//!
//! Among few rows it picks the first by key, and among many those with the least hashes, so the
//! choice follows from the values alone. In a large table only a split or two are read for it.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::align::Aligned;
use super::cells::{Differences, differs};
use super::groups::Row;
use super::marks::Marks;
use super::plan::Plan;
use super::result::{Cells, ChangedCell, ChangedRow, DuplicateKey};
use crate::table::Table;
use crate::value::{Batch, Digest, Hasher, Side, Value};
use crate::{Result, Runtime};

/// Up to this many rows are all put in order of their keys.
const FEW: u64 = 2000;

impl Plan {
    /// The splits to read for a look at some marked rows: those with the most, while it stays cheap.
    pub fn worth_reading(&self, side: Side, marks: &[u64]) -> Vec<usize> {
        most_marked(&self.tables[side], marks, self.cheap_bytes)
    }
}

/// The splits with the most marks, as far as `most_bytes` reach, but at least one.
pub fn most_marked(table: &Table, marks: &[u64], most_bytes: u64) -> Vec<usize> {
    let mut splits: Vec<usize> = (0..marks.len()).filter(|&split| marks[split] > 0).collect();
    splits.sort_by_key(|&split| Reverse(marks[split]));
    let mut bytes = 0;
    let cheap = splits.iter().take_while(|&&split| {
        bytes += table.splits()[split].bytes;
        bytes <= most_bytes
    });
    splits.truncate(cheap.count().max(1));
    splits
}

/// The best examples of changed rows so far.
pub struct ChangedExamples {
    most: usize,
    is_few: bool,
    rows: Vec<(Rank, ChangedRow)>,
    /// For each entry of [`Differences`].
    cells: Vec<Vec<(Rank, ChangedCell)>>,
}

/// The hash of a row's key, unless rows are few, and then the key.
#[derive(Clone)]
struct Rank(u64, Cells);

impl Rank {
    fn order(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0).then_with(|| order(&self.1, &other.1))
    }
}

impl ChangedExamples {
    pub fn new(plan: &Plan, most: usize, pairs: u64) -> Self {
        Self {
            most,
            is_few: pairs <= FEW,
            rows: Vec::new(),
            cells: vec![Vec::new(); plan.columns.len() + 1],
        }
    }

    /// Whether a column should have an example, and has none.
    pub fn lacks(&self, column: usize) -> bool {
        self.most > 0 && self.cells[column].is_empty()
    }

    /// Considers pairs that hold all the plan's columns.
    pub fn offer(&mut self, plan: &Plan, pairs: &Aligned, differences: &Differences) -> Result<()> {
        let hashes = if self.is_few {
            Vec::new()
        } else {
            plan.key_hashes(&pairs.sides[0])?
        };
        let row = |side: Side, pair, columns| plan.cells(side, &pairs.sides[side], pair, columns);
        let hash = |pair| {
            hashes
                .get(pair)
                .map_or(0, |hash: &Digest<1>| hash.sealed().0[0])
        };
        let rank = |pair| Rank(hash(pair), row(Side::Left, pair, plan.key));
        let best = |marked: &dyn Fn(usize) -> bool| {
            let mut marked: Vec<usize> = (0..pairs.len()).filter(|&pair| marked(pair)).collect();
            if !self.is_few && marked.len() > self.most {
                marked.select_nth_unstable_by_key(self.most, |&pair| hash(pair));
                marked.truncate(self.most);
            }
            keep_best(
                marked.into_iter().map(|pair| (rank(pair), pair)).collect(),
                self.most,
            )
        };
        let changed = |pair| {
            (0..differences.len()).filter(move |&column| differs(&differences[column], pair))
        };
        for (rank, pair) in best(&|pair| changed(pair).next().is_some()) {
            let columns = changed(pair)
                .map(|column| plan.name(column).to_owned())
                .collect();
            let [left, right] = Side::BOTH.map(|side| row(side, pair, plan.columns.len()));
            self.rows.push((
                rank.clone(),
                ChangedRow {
                    key: rank.1,
                    columns,
                    left,
                    right,
                },
            ));
        }
        self.rows = keep_best(std::mem::take(&mut self.rows), self.most);
        for (column, cells) in self
            .cells
            .iter_mut()
            .enumerate()
            .filter(|(column, _)| differences[*column].contains(&true))
        {
            for (rank, pair) in best(&|pair| differences[column][pair]) {
                let [left, right] =
                    Side::BOTH.map(|side| plan.cell(side, &pairs.sides[side], pair, column));
                cells.push((
                    rank.clone(),
                    ChangedCell {
                        key: rank.1,
                        left,
                        right,
                    },
                ));
            }
            *cells = keep_best(std::mem::take(cells), self.most);
        }
        Ok(())
    }

    /// The same choice with no examples yet, for another thread to offer to.
    pub fn emptied(&self) -> Self {
        Self {
            rows: Vec::new(),
            cells: vec![Vec::new(); self.cells.len()],
            ..*self
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.rows = keep_best(
            [std::mem::take(&mut self.rows), other.rows].concat(),
            self.most,
        );
        for (cells, others) in self
            .cells
            .iter_mut()
            .zip(other.cells)
            .filter(|(_, others)| !others.is_empty())
        {
            *cells = keep_best([std::mem::take(cells), others].concat(), self.most);
        }
    }

    pub fn rows(&self) -> Vec<ChangedRow> {
        by_key(&self.rows)
    }

    pub fn cells(&self, column: usize) -> Vec<ChangedCell> {
        by_key(&self.cells[column])
    }
}

fn keep_best<T>(mut ranked: Vec<(Rank, T)>, most: usize) -> Vec<(Rank, T)> {
    ranked.sort_by(|a, b| a.0.order(&b.0));
    ranked.dedup_by(|a, b| a.0.order(&b.0).is_eq());
    ranked.truncate(most);
    ranked
}

fn by_key<T: Clone>(ranked: &[(Rank, T)]) -> Vec<T> {
    let mut ranked: Vec<_> = ranked.iter().collect();
    ranked.sort_by(|a, b| order(&a.0.1, &b.0.1));
    ranked
        .into_iter()
        .map(|(_, example)| example.clone())
        .collect()
}

/// The rows that examples of those that only one side has are picked from. The splits in
/// `read_anyway` are preferred.
pub fn candidates(
    plan: &Plan,
    side: Side,
    marks: &Marks,
    most: usize,
    read_anyway: &BTreeSet<usize>,
) -> Result<Vec<Row>> {
    let mut counts = marks.counts();
    let kept = if most > 0 && counts.iter().sum::<u64>() <= FEW {
        usize::MAX
    } else {
        most
    };
    read_anyway.iter().for_each(|&split| counts[split] *= 2);
    let mut rows = Vec::new();
    for split in plan.worth_reading(side, &counts) {
        rows.extend(marks.of(split)?.iter().map(|mark| Row {
            hash: mark.hash,
            split: split as u32,
            row: mark.row,
        }));
        if rows.len() > kept {
            rows.select_nth_unstable(kept);
            rows.truncate(kept);
        }
    }
    Ok(rows)
}

/// The first of some [`candidates`].
pub fn only_rows(
    plan: &Plan,
    side: Side,
    rows: Vec<Row>,
    most: usize,
    runtime: &Runtime,
) -> Result<Vec<Cells>> {
    let mut rows: Vec<Cells> = read(plan, side, rows, plan.columns.len(), runtime)?
        .into_iter()
        .map(|(_, cells)| cells)
        .collect();
    rows.sort_by(order);
    rows.truncate(most);
    Ok(rows)
}

/// The keys of rows that each stand for a repeated key, the most repeated first.
pub fn duplicate_keys(
    plan: &Plan,
    side: Side,
    duplicates: &[(Row, u64)],
    runtime: &Runtime,
) -> Result<Vec<DuplicateKey>> {
    let keys = read(
        plan,
        side,
        duplicates.iter().map(|(row, _)| *row).collect(),
        plan.key,
        runtime,
    )?;
    let copies = |row: Row| {
        duplicates
            .iter()
            .find(|(other, _)| *other == row)
            .map_or(0, |(_, copies)| *copies)
    };
    let mut keys: Vec<_> = keys
        .into_iter()
        .map(|(row, key)| DuplicateKey {
            key,
            rows: copies(row),
        })
        .collect();
    keys.sort_by(|a, b| b.rows.cmp(&a.rows).then_with(|| order(&a.key, &b.key)));
    Ok(keys)
}

/// The plan's first `columns` of some rows.
fn read(
    plan: &Plan,
    side: Side,
    mut rows: Vec<Row>,
    columns: usize,
    runtime: &Runtime,
) -> Result<Vec<(Row, Cells)>> {
    rows.sort_unstable_by_key(|row| (row.split, row.row));
    let by_split: Vec<&[Row]> = rows.chunk_by(|a, b| a.split == b.split).collect();
    let positions = plan.positions(side, &plan.all()[..columns]);
    let cells = runtime.each("examples", by_split.len(), |step| {
        let ids: Vec<u32> = by_split[step].iter().map(|row| row.row).collect();
        let mut cells = Vec::new();
        plan.fetch(
            side,
            by_split[step][0].split as usize,
            &positions,
            &ids,
            |batch| {
                cells.extend((0..batch.rows).map(|row| plan.cells(side, &batch, row, columns)));
                Ok(())
            },
        )?;
        Ok(cells)
    })?;
    Ok(rows
        .iter()
        .copied()
        .zip(cells.into_iter().flatten())
        .collect())
}

impl Plan {
    /// A cell of a batch that holds the plan's first columns, or the text that Hive passes over there.
    fn cell(&self, side: Side, batch: &Batch, row: usize, column: usize) -> Json {
        let place = (column < self.columns.len()).then_some(column);
        let flaws = &batch.flaws[batch.flaws.partition_point(|flaw| flaw.row < row)..];
        match (
            flaws
                .iter()
                .take_while(|flaw| flaw.row == row)
                .find(|flaw| flaw.column == place),
            place,
        ) {
            (Some(flaw), _) => String::from_utf8_lossy(&flaw.raw).into(),
            (None, None) => Json::Null,
            (None, Some(column)) => {
                let ty = self.columns[column].form.stored(side);
                Value::at(&batch.columns[column], ty, row).json(ty)
            }
        }
    }

    fn key_hashes(&self, left: &Batch) -> Result<Vec<Digest<1>>> {
        let mut hashes = vec![Digest::ZERO; left.rows];
        for (column, array) in self.columns[..self.key].iter().zip(&left.columns) {
            Hasher::new(Side::Left).add(&column.form, array, &mut hashes)?;
        }
        Ok(hashes)
    }

    fn cells(&self, side: Side, batch: &Batch, row: usize, columns: usize) -> Cells {
        (0..columns)
            .map(|column| {
                (
                    self.name(column).to_owned(),
                    self.cell(side, batch, row, column),
                )
            })
            .collect()
    }
}

/// The order in which a person would list rows: cell by cell, numbers by size even as text.
pub fn order(a: &Cells, b: &Cells) -> Ordering {
    let size = |cell: &Json| {
        cell.as_f64()
            .or_else(|| cell.as_str()?.parse().ok())
            .unwrap_or(f64::INFINITY)
    };
    let cell_order = |(a, b): (&Json, &Json)| match a == b {
        true => Ordering::Equal,
        false => size(a)
            .total_cmp(&size(b))
            .then_with(|| a.to_string().cmp(&b.to_string())),
    };
    a.values()
        .zip(b.values())
        .map(cell_order)
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}
