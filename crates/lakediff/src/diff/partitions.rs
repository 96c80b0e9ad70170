//! Counts the differing rows of each partition.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::leftovers::Leftovers;
use super::marks::{Marks, fetch};
use super::plan::Plan;
use super::result::PartitionReport;
use crate::catalog::layout::{partition_name, value_texts};
use crate::value::{Field, Side, Value};
use crate::{Result, Runtime};

/// The names of all partitions of both tables.
pub fn names(plan: &Plan) -> Vec<String> {
    let partitions = plan.tables.iter().flat_map(|table| table.partitions());
    partitions
        .map(|partition| partition.name.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The partitions that differ. A changed row counts where its left half is, if the left has partitions.
pub fn differing(
    plan: &Plan,
    leftovers: &Leftovers,
    tolerated: &[Vec<u64>; 2],
    runtime: &Runtime,
) -> Result<Vec<PartitionReport>> {
    let is_partitioned = |side: &Side| !plan.tables[*side].partitions().is_empty();
    let Some(guide) = Side::BOTH.into_iter().find(is_partitioned) else {
        return Ok(Vec::new());
    };
    let mut reports = BTreeMap::<String, PartitionReport>::new();
    let mut add = |rows: Vec<(String, u64)>, count: fn(&mut PartitionReport) -> &mut u64| {
        for (name, rows) in rows.into_iter().filter(|(_, rows)| *rows > 0) {
            *count(
                reports
                    .entry(name.clone())
                    .or_insert_with(|| PartitionReport {
                        name,
                        ..Default::default()
                    }),
            ) += rows;
        }
    };
    let mut changed = leftovers.changed.counts()[guide].clone();
    (changed.iter_mut().zip(&tolerated[guide])).for_each(|(pairs, tolerated)| *pairs -= tolerated);
    add(by_directory(plan, guide, changed), |report| {
        &mut report.changed
    });
    let [left, right] = Side::BOTH.map(|side| match is_partitioned(&side) {
        true => Ok(by_directory(plan, side, leftovers.only[side].counts())),
        false => by_value(plan, guide, side, &leftovers.only[side], runtime),
    });
    add(left?, |report| &mut report.left_only);
    add(right?, |report| &mut report.right_only);
    Ok(reports.into_values().collect())
}

fn by_directory(plan: &Plan, side: Side, by_split: Vec<u64>) -> Vec<(String, u64)> {
    let table = &plan.tables[side];
    let splits = table
        .splits()
        .iter()
        .zip(by_split)
        .filter(|(_, rows)| *rows > 0);
    splits
        .filter_map(|(split, rows)| Some((table.partitions()[split.partition?].name.clone(), rows)))
        .collect()
}

/// Places rows of a table without partitions in those that the `guide` table would put them in.
fn by_value(
    plan: &Plan,
    guide: Side,
    side: Side,
    marks: &Marks,
    runtime: &Runtime,
) -> Result<Vec<(String, u64)>> {
    let schema = plan.tables[guide].schema();
    let compared = |position| {
        plan.columns
            .iter()
            .position(|column| column.position[guide] == position)
    };
    let Some(columns) = (schema.data_fields().len()..schema.fields.len())
        .map(compared)
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(Vec::new());
    };
    let table = &plan.tables[side];
    let stored = |(&column, field): (&usize, &Field)| {
        Field::new(&field.name, plan.columns[column].form.stored(side).clone())
    };
    let fields: Vec<_> = columns
        .iter()
        .zip(schema.partition_fields())
        .map(stored)
        .collect();
    let by_split = runtime.each("placing", table.splits().len(), |split| {
        let mut counts = HashMap::<String, u64>::new();
        fetch(
            table,
            split,
            &plan.positions(side, &columns),
            &marks.of(split)?,
            |batch, _| {
                for row in 0..batch.rows {
                    let cells = batch.columns.iter().zip(&fields);
                    let values: Vec<_> = cells
                        .map(|(array, field)| Value::at(array, &field.ty, row))
                        .collect();
                    let name = partition_name(&fields, &value_texts(&fields, &values));
                    *counts.entry(name).or_default() += 1;
                }
                Ok(())
            },
        )?;
        Ok(counts)
    })?;
    Ok(by_split.into_iter().flatten().collect())
}
