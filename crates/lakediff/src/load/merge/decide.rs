//! Matches the records of each key, and lists what has to change.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use super::rank::{Place, Rank, check_order, whole_values};
use super::scan::{Record, Records};
use crate::diff::Buckets;
use crate::load::job::Job;
use crate::value::Value;
use crate::{Error, Result};

/// A source row to write. A row that updates several rows of one key is listed once for each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pick {
    pub row: u32,
    /// 1 if it takes the place of an old row.
    pub updates: u32,
}

/// An old row that is deleted or updated, or whose version ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Dropped {
    pub row: u32,
    /// The split and the id of the source row that takes its place, or [`NO_HEIR`].
    pub heir: [u32; 2],
}

pub(super) const NO_HEIR: [u32; 2] = [u32::MAX; 2];

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub picked: u64,
    pub deleted: u64,
    /// The table's rows that `--delete-missing` looks at.
    pub in_scope: u64,
}

pub(super) struct Decisions {
    /// By the source's split.
    pub picks: Buckets<Pick>,
    /// By the table's split.
    pub drops: Buckets<Dropped>,
    pub totals: Totals,
}

/// A record with its split.
#[derive(Clone, Copy)]
struct Row {
    record: Record,
    split: u32,
}

/// What was decided in one bucket: each list, and the split of each of its items.
#[derive(Default)]
struct Lists {
    picks: (Vec<Pick>, Vec<u32>),
    drops: (Vec<Dropped>, Vec<u32>),
    totals: Totals,
}

pub(super) fn decide(job: &Job, records: Records) -> Result<Decisions> {
    let picks = Buckets::new(job.intake.source.splits().len(), &job.sink.budget);
    let drops = Buckets::new(
        job.existing
            .as_ref()
            .map_or(0, |existing| existing.table.splits().len()),
        &job.sink.budget,
    );
    let by_bucket = job.runtime.each("merging", records.buckets, |bucket| {
        let lists = decide_bucket(job, &records, bucket)?;
        picks.push(0, &lists.picks.0, &lists.picks.1)?;
        drops.push(0, &lists.drops.0, &lists.drops.1)?;
        Ok(lists.totals)
    })?;
    let totals = by_bucket
        .into_iter()
        .fold(Totals::default(), |all, one| Totals {
            picked: all.picked + one.picked,
            deleted: all.deleted + one.deleted,
            in_scope: all.in_scope + one.in_scope,
        });
    Ok(Decisions {
        picks,
        drops,
        totals,
    })
}

/// The rows of a bucket by key, and within a key in the order of their table.
fn sorted(side: &Buckets<Record>, bucket: usize) -> Result<Vec<Row>> {
    // Digests are spread evenly, so counting their first bits leaves only a row or two to compare.
    let bits = side.len(bucket).max(2).ilog2();
    let bin = |record: &Record| (record.key[0] >> (64 - bits)) as usize;
    let mut next = vec![0u32; 1 << bits];
    side.visit(bucket, |_, records| {
        records.iter().for_each(|record| next[bin(record)] += 1)
    })?;
    let count = next
        .iter_mut()
        .fold(0, |start, slot| start + std::mem::replace(slot, start));
    let mut rows = vec![
        Row {
            record: Record::zeroed(),
            split: 0
        };
        count as usize
    ];
    side.visit(bucket, |split, records| {
        for &record in records {
            let slot = &mut next[bin(&record)];
            rows[*slot as usize] = Row { record, split };
            *slot += 1;
        }
    })?;
    let mut start = 0;
    for end in next.into_iter().map(|end| end as usize) {
        rows[start..end].sort_unstable_by_key(|row| (row.record.key, row.split, row.record.row));
        start = end;
    }
    Ok(rows)
}

fn decide_bucket(job: &Job, records: &Records, bucket: usize) -> Result<Lists> {
    let (source, table) = (
        sorted(&records.source, bucket)?,
        sorted(&records.table, bucket)?,
    );
    let mut ranks = HashMap::new();
    if source
        .windows(2)
        .any(|pair| pair[0].record.key == pair[1].record.key)
    {
        records.ranks.visit(bucket, |split, run| {
            ranks.extend(run.iter().map(|ranked| ([split, ranked.row], ranked.rank)))
        })?;
    }
    let keys = || source.chunk_by(|one, other| one.record.key == other.record.key);
    let is_cut = |row: &&Row| ranks.get(&row.place()).is_some_and(Rank::is_cut);
    let tied = (keys().filter(|rows| rows.len() > 1 && !ranks.is_empty()))
        .map(|rows| greatest(rows.iter().collect(), |place| ranks.get(&place)))
        .filter(|rows| rows.len() > 1);
    let whole = whole_values(job, tied.flatten().filter(is_cut).map(Row::place))?;

    let mut lists = Lists::default();
    lists.totals.in_scope = table.iter().map(|row| u64::from(row.record.in_scope)).sum();
    let mut rest = table.as_slice();
    for new in keys() {
        let key = new[0].record.key;
        let (missing, later) =
            rest.split_at(rest.iter().take_while(|row| row.record.key < key).count());
        let (old, later) =
            later.split_at(later.iter().take_while(|row| row.record.key == key).count());
        rest = later;
        lists.delete(missing);
        if new
            .iter()
            .any(|row| row.record.values != new[0].record.values)
        {
            check_order(job, new.iter().filter_map(|row| ranks.get(&row.place())))?;
        }
        match job.design.key.is_empty() {
            // Copies count, so only those beyond the other side's are new or missing.
            true => {
                new.iter()
                    .skip(old.len())
                    .for_each(|row| lists.pick(row, false));
                lists.delete(old.get(new.len()..).unwrap_or_default());
            }
            false => lists.update(
                choose(job, new, |place| (ranks.get(&place), whole.get(&place)))?,
                old,
                job.design.versions.is_some(),
            ),
        }
    }
    lists.delete(rest);
    Ok(lists)
}

impl Row {
    fn place(&self) -> Place {
        [self.split, self.record.row]
    }
}

impl Lists {
    fn pick(&mut self, row: &Row, updates: bool) {
        self.picks.0.push(Pick {
            row: row.record.row,
            updates: updates.into(),
        });
        self.picks.1.push(row.split);
        self.totals.picked += 1;
    }

    fn drop_row(&mut self, row: &Row, heir: [u32; 2]) {
        self.drops.0.push(Dropped {
            row: row.record.row,
            heir,
        });
        self.drops.1.push(row.split);
        self.totals.deleted += u64::from(heir == NO_HEIR);
    }

    fn delete(&mut self, rows: &[Row]) {
        rows.iter()
            .filter(|row| row.record.in_scope == 1)
            .for_each(|row| self.drop_row(row, NO_HEIR));
    }

    /// Every old row of the key takes the new values. A history keeps one current version of them.
    fn update(&mut self, new: &Row, old: &[Row], is_history: bool) {
        if old.is_empty() {
            return self.pick(new, false);
        }
        let is_same = |row: &&Row| row.record.values == new.record.values;
        let mut is_current = is_history && old.iter().any(|row| is_same(&row));
        for row in old.iter().filter(|row| !is_same(row)) {
            self.drop_row(row, if is_current { NO_HEIR } else { new.place() });
            if !is_current {
                self.pick(new, true);
            }
            is_current = is_history;
        }
    }
}

/// Those of some rows that come last in an order.
fn greatest<T: Ord>(mut rows: Vec<&Row>, order: impl Fn(Place) -> T) -> Vec<&Row> {
    let last = rows.iter().map(|row| order(row.place())).max();
    rows.retain(|row| Some(order(row.place())) == last);
    rows
}

/// The one of the source's rows with a key that stands for them all.
fn choose<'r, T: Ord>(job: &Job, rows: &'r [Row], order: impl Fn(Place) -> T) -> Result<&'r Row> {
    if let [only] = rows {
        return Ok(only);
    }
    let mut tied = greatest(rows.iter().collect(), order).into_iter();
    let first = tied.next().expect("the greatest is among them");
    if tied.all(|row| row.record.values == first.record.values) {
        return Ok(first);
    }
    let way_out = match &job.options.latest_by {
        Some(column) => {
            format!(" and the same `{column}`: give --latest-by a column that tells them apart")
        }
        None => ": pick one with --latest-by COL, or add a column to --key".to_owned(),
    };
    Err(Error::refused(format!(
        "{} has different rows with the key {}{way_out}",
        job.intake.source.name(),
        key_text(job, first)?
    )))
}

/// Such as `id=7, region=EU`.
fn key_text(job: &Job, row: &Row) -> Result<String> {
    let (conform, split) = (
        job.intake.conform.project(&job.design.key),
        row.split as usize,
    );
    let mut parts = Vec::new();
    for batch in conform
        .table
        .read(split, &conform.columns, Some(&[row.record.row]))?
    {
        let (batch, _) = conform.apply(split, batch?)?;
        for (array, &column) in batch
            .columns
            .iter()
            .zip(&job.design.key)
            .filter(|_| batch.rows > 0)
        {
            let field = &job.design.schema.fields[column];
            parts.push(format!(
                "{}={}",
                field.name,
                Value::at(array, &field.ty, 0).text(&field.ty)
            ));
        }
    }
    Ok(parts.join(", "))
}
