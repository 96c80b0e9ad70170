//! Tells which cells of changed pairs differ.

use std::collections::{BTreeMap, BTreeSet};

use super::align::Aligned;
use super::plan::Plan;
use crate::value::{Digest, Hasher, Side};
use crate::{Context, Result};

/// The name under which differences after the last column of Hive text are reported.
const SURPLUS: &str = "(surplus fields)";

/// For each column of the plan, and then for surplus fields: whether it differs in each pair.
/// A column that was not read has no entries.
pub type Differences = Vec<Vec<bool>>;

impl Plan {
    /// The name of an entry of [`Differences`].
    pub fn name(&self, column: usize) -> &str {
        self.columns
            .get(column)
            .map_or(SURPLUS, |column| &column.name)
    }

    /// Compares pairs that hold these `columns`.
    pub fn differences(&self, pairs: &Aligned, columns: &[usize]) -> Result<Differences> {
        Ok(self
            .differences_and_gaps(pairs, columns, &BTreeSet::new())?
            .0)
    }

    /// Also gives what those columns add to each pair's gap, unless they are `counted`.
    pub fn differences_and_gaps(
        &self,
        pairs: &Aligned,
        columns: &[usize],
        counted: &BTreeSet<usize>,
    ) -> Result<(Differences, Vec<Digest<1>>)> {
        let mut differences = vec![Vec::new(); self.columns.len() + 1];
        let is_in_gap = |column: usize| column >= self.key && !counted.contains(&column);
        let mut gaps = vec![Digest::ZERO; pairs.len()];
        for (at, &column) in columns.iter().enumerate() {
            let arrays = pairs.sides.each_ref().map(|batch| &batch.columns[at]);
            let compared = self.columns[column].form.compare(arrays);
            let (differs, own) = compared.at(format_args!("column `{}`", self.name(column)))?;
            differences[column] = differs;
            if is_in_gap(column) {
                gaps.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            }
        }
        let mut flaws = BTreeMap::<_, [Option<&[u8]>; 2]>::new();
        for side in Side::BOTH {
            for flaw in pairs.sides[side]
                .flaws
                .iter()
                .filter(|flaw| flaw.column.is_some() || self.compares_surplus)
            {
                let column = flaw.column.map_or(self.columns.len(), |at| columns[at]);
                flaws.entry((column, flaw.row)).or_default()[side] = Some(&flaw.raw);
            }
        }
        for ((column, pair), raw) in flaws.into_iter().filter(|(_, [left, right])| left != right) {
            differences[column].resize(pairs.len(), false);
            differences[column][pair] = true;
            if is_in_gap(column) {
                let form = self.columns.get(column).map(|column| &column.form);
                let term =
                    |raw: Option<&[u8]>| raw.map_or(Digest::ZERO, |it| Hasher::flaw(form, it));
                gaps[pair] += term(raw[0]) - term(raw[1]);
            }
        }
        Ok((differences, gaps))
    }
}

/// Whether an entry of [`Differences`] marks this pair.
pub fn differs(column: &[bool], pair: usize) -> bool {
    column.get(pair) == Some(&true)
}
