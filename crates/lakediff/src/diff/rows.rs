//! Gives every differing row.

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use arrow_array::{BooleanArray, Int32DictionaryArray, StringArray};
use foldhash::fast::FixedState;

use super::Comparison;
use super::align::{Aligned, align};
use super::cells::Differences;
use super::marks::fetch;
use crate::table::{Table, TableOptions};
use crate::value::{Batch, Field, Schema, Side, Type};
use crate::{Error, Result};

/// A kind of differing row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Differing {
    /// Rows that only this side has, with all their columns.
    Only(Side),
    /// Changed rows: the key, `changed_columns`, then `NAME_left` and `NAME_right` for each other
    /// compared column.
    Changed,
}

impl Differing {
    pub const ALL: [Self; 3] = [
        Self::Only(Side::Left),
        Self::Only(Side::Right),
        Self::Changed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Only(side) => ["left_only", "right_only"][side],
            Self::Changed => "changed",
        }
    }
}

impl Comparison {
    /// The columns of the rows of one kind.
    pub fn schema(&self, kind: Differing) -> Schema {
        let plan = &self.plan;
        let Differing::Only(side) = kind else {
            let (key, values) = plan.columns.split_at(plan.key);
            let key = key
                .iter()
                .map(|column| Field::new(&column.name, column.form.stored(Side::Left).clone()));
            let halves = values.iter().flat_map(|column| {
                Side::BOTH.map(|side| {
                    Field::new(
                        format!("{}_{side}", column.name),
                        column.form.stored(side).clone(),
                    )
                })
            });
            let (mut fields, mut taken) = (Vec::new(), HashSet::new());
            for mut field in key
                .chain([Field::new("changed_columns", Type::String)])
                .chain(halves)
            {
                while !taken.insert(field.name.to_lowercase()) {
                    field.name.push('_');
                }
                fields.push(field);
            }
            return Schema::new(fields);
        };
        Schema::new(plan.tables[side].schema().fields.clone())
    }

    /// Reads the rows of one kind again, and hands them to `visit` on all threads, in no fixed order.
    pub fn rows(&self, kind: Differing, visit: impl Fn(Batch) -> Result<()> + Sync) -> Result<()> {
        let plan = &self.plan;
        match kind {
            Differing::Only(side) => {
                let table = &plan.tables[side];
                let columns: Vec<usize> = (0..table.schema().fields.len()).collect();
                self.runtime
                    .each("writing", table.splits().len(), |split| {
                        fetch(
                            table,
                            split,
                            &columns,
                            &self.leftovers.only[side].of(split)?,
                            |batch, _| visit(batch),
                        )
                    })?;
            }
            Differing::Changed => {
                let (both, left): (Vec<_>, Vec<_>) =
                    plan.all().iter().partition(|&&at| self.may_differ(at));
                let (pairs, columns) = (&self.leftovers.changed, [&both[..], &left]);
                align(plan, pairs, columns, &self.budget, &self.runtime, |pairs| {
                    visit(self.side_by_side(&pairs, columns)?)
                })?
            }
        }
        Ok(())
    }

    /// The rows of one kind as a table, which spills what does not fit in memory.
    pub fn table(&self, kind: Differing) -> Result<Table> {
        let (sender, batches) = sync_channel(self.runtime.threads());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let send = |batch| sender.send(batch).map_err(Error::interrupted);
                // Where nobody is left to tell, the reader has an error of its own.
                let _ = self
                    .rows(kind, |batch| send(Ok(batch)))
                    .or_else(|error| send(Err(error)));
            });
            let options = TableOptions::default();
            Table::from_batches(
                kind.name(),
                self.schema(kind),
                batches,
                &options,
                &self.runtime,
            )
        })
    }

    /// Whether the right halves have to be read for a column. Else it is as in the left ones.
    fn may_differ(&self, column: usize) -> bool {
        let plan = &self.plan;
        let is_same = self.changed_cells[column] == 0 && plan.columns[column].form.is_identity();
        plan.tables.iter().any(|table| table.may_have_flaws()) || column >= plan.key && !is_same
    }

    fn side_by_side(&self, pairs: &Aligned, [both, left]: [&[usize]; 2]) -> Result<Batch> {
        let plan = &self.plan;
        let mut halves = vec![Vec::new(); plan.columns.len()];
        for (at, &column) in both.iter().chain(left).enumerate() {
            let own = &pairs.sides[0].columns[at];
            halves[column].push(own.clone());
            if column >= plan.key {
                halves[column].push(pairs.sides[1].columns.get(at).unwrap_or(own).clone());
            }
        }
        let names = self.changed_columns(&plan.differences(pairs, both)?, pairs.len())?;
        let is_changed = BooleanArray::from_unary(names.keys(), |key| key > 0);
        halves.insert(plan.key, vec![Arc::new(names)]);
        Batch::new(halves.concat(), pairs.len()).filter(&is_changed)
    }

    /// For each pair, the names of the columns that differ. The first entry stands for none.
    fn changed_columns(
        &self,
        differences: &Differences,
        pairs: usize,
    ) -> Result<Int32DictionaryArray> {
        // Each list is an earlier one, and one more column.
        let (mut lists, mut keys) = (vec![(0, 0)], vec![0; pairs]);
        for (column, differs) in differences.iter().enumerate() {
            let mut longer = HashMap::<usize, usize, FixedState>::default();
            for (key, _) in keys
                .iter_mut()
                .zip(differs)
                .filter(|(_, differs)| **differs)
            {
                *key = *longer.entry(*key).or_insert_with(|| {
                    lists.push((*key, column));
                    lists.len() - 1
                });
            }
        }
        let (mut names, mut places) = (vec![String::new()], vec![0; lists.len()]);
        let place = |key: usize| {
            if key > 0 && places[key] == 0 {
                let chain = successors(Some(key), |&key| Some(lists[key].0).filter(|key| *key > 0));
                let mut columns: Vec<_> = chain.map(|key| self.plan.name(lists[key].1)).collect();
                columns.reverse();
                places[key] = names.len() as i32;
                names.push(columns.join(","));
            }
            places[key]
        };
        let keys: Vec<i32> = keys.into_iter().map(place).collect();
        let names = StringArray::from(names);
        Ok(Int32DictionaryArray::try_new(keys.into(), Arc::new(names))?)
    }
}
