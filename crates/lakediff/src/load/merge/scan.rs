//! Reduces the rows of the source and of the table to records, in buckets by key.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_buffer::BooleanBuffer;
use bytemuck::{Pod, Zeroable};

use super::rank::Rank;
use crate::diff::{Buckets, RUN_ROWS};
use crate::load::conform::Conform;
use crate::load::design::Design;
use crate::load::existing::Existing;
use crate::load::job::Job;
use crate::syntax::Predicate;
use crate::table::Filter;
use crate::value::{Batch, Digest, Form, Forms, Hasher, Relaxations, Side, Value};
use crate::{Context, Result};

/// What stands for a row. Its split is the tag of its run.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    /// The digest of the key, or of all compared columns where there is none.
    pub key: [u64; 2],
    /// The digest of the other compared columns.
    pub values: u64,
    pub row: u32,
    /// 1 for a row of the table that `--delete-missing` may delete.
    pub in_scope: u32,
}

/// The place of a source row in the order of `--latest-by`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Ranked {
    pub row: u32,
    pub rank: Rank,
}

pub(super) struct Records {
    pub buckets: usize,
    pub source: Buckets<Record>,
    pub table: Buckets<Record>,
    pub ranks: Buckets<Ranked>,
}

/// The table's columns that are hashed, each with its form.
struct Hashed {
    key: Vec<(usize, Form)>,
    values: Vec<(usize, Form)>,
}

/// Makes the records of one split.
struct Recorder<'a> {
    hashed: &'a Hashed,
    /// The place in a batch of each of the table's columns.
    place: &'a (dyn Fn(usize) -> usize + Sync),
    wide: Hasher<2>,
    narrow: Hasher<1>,
}

pub(super) fn scan(job: &Job) -> Result<Records> {
    let source = job.intake.source;
    let tables = [
        Some(source),
        job.existing.as_ref().map(|existing| existing.table),
    ];
    let bytes: u64 = tables
        .iter()
        .flatten()
        .flat_map(|table| table.splits())
        .map(|split| split.bytes)
        .sum();
    // A row can be stored in far fewer bytes than its record takes while it is matched.
    let buckets = (bytes.saturating_mul(16) / job.sink.budget.per_thread().max(1))
        .clamp(256, 1 << 14) as usize;
    let budget = &job.sink.budget;
    let records = Records {
        buckets,
        source: Buckets::new(buckets, budget),
        table: Buckets::new(buckets, budget),
        ranks: Buckets::new(buckets, budget),
    };
    let hashed = Hashed::new(job.design);

    job.runtime
        .each("reading", source.splits().len(), |split| {
            let mut recorder = Recorder::new(&hashed, &|column| column);
            let (mut run, mut ranks) = (Vec::new(), Vec::new());
            let push = |run: &mut Vec<Record>, ranks: &mut Vec<Ranked>| {
                let buckets = records.push(&records.source, split, run)?;
                records
                    .ranks
                    .push(split as u32, &std::mem::take(ranks), &buckets)
            };
            job.intake.read(split, |batch| {
                recorder.record(&batch, None, &mut run)?;
                if let Some(((field, _), array)) =
                    job.design.latest_by.as_ref().zip(batch.columns.last())
                {
                    let ranked = |row| Ranked {
                        row: batch.ids.get(row),
                        rank: Rank::of(&Value::at(array, &field.ty, row)),
                    };
                    ranks.extend((0..batch.rows).map(ranked));
                }
                if run.len() >= RUN_ROWS {
                    push(&mut run, &mut ranks)
                } else {
                    Ok(())
                }
            })?;
            push(&mut run, &mut ranks)
        })?;
    if let Some(existing) = &job.existing {
        scan_table(job, existing, &hashed, &records)?;
    }
    Ok(records)
}

fn scan_table(job: &Job, existing: &Existing, hashed: &Hashed, records: &Records) -> Result<()> {
    let Job {
        design,
        options,
        runtime,
        ..
    } = *job;
    let filter = options
        .table
        .r#where
        .as_deref()
        .filter(|_| options.delete_missing);
    let filter = filter
        .map(|text| {
            Filter::new(
                &Predicate::parse(text)?,
                &design.schema.fields,
                &design.write.zone,
            )
        })
        .transpose();
    let filter = filter.at("--delete-missing applies --where to the table too")?;
    let ends = design.versions.map(|[_, end]| end);
    let mut columns: Vec<_> = hashed
        .key
        .iter()
        .chain(&hashed.values)
        .map(|(column, _)| *column)
        .collect();
    columns.extend(
        filter
            .iter()
            .flat_map(|filter| &filter.columns)
            .chain(&ends),
    );
    columns.sort_unstable();
    columns.dedup();
    let conform = existing.conform.project(&columns);
    let place = |column: usize| columns.partition_point(|other| *other < column);
    let sieve = Sieve::new(job, existing, hashed, records)?;

    runtime.each("matching", existing.table.splits().len(), |split| {
        let rows = sieve
            .as_ref()
            .map(|sieve| sieve.candidates(split, hashed))
            .transpose()?;
        if rows.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let in_scope = options.delete_missing && existing.is_selected(split);
        let (mut recorder, mut run) = (Recorder::new(hashed, &place), Vec::new());
        for batch in existing
            .table
            .read(split, &conform.columns, rows.as_deref())?
        {
            runtime.check()?;
            let (mut batch, _) = conform.apply(split, batch?)?;
            if let Some(ended) = ends.map(|end| batch.columns[place(end)].logical_nulls()) {
                let current =
                    ended.map_or(BooleanBuffer::new_unset(batch.rows), |nulls| !nulls.inner());
                batch = batch.filter(&current.into())?;
            }
            let scope = match &filter {
                Some(filter) if in_scope => {
                    let inputs: Vec<_> = filter
                        .columns
                        .iter()
                        .map(|&column| batch.columns[place(column)].clone())
                        .collect();
                    Some(filter.passes(&inputs, batch.rows)?.values().clone())
                }
                _ => in_scope.then(|| BooleanBuffer::new_set(batch.rows)),
            };
            recorder.record(&batch, scope.as_ref(), &mut run)?;
            if run.len() >= RUN_ROWS {
                records.push(&records.table, split, &mut run)?;
            }
        }
        records.push(&records.table, split, &mut run).map(drop)
    })?;
    Ok(())
}

impl Records {
    /// Empties `run` into a side, and gives the bucket that each of its records went to.
    fn push(
        &self,
        side: &Buckets<Record>,
        split: usize,
        run: &mut Vec<Record>,
    ) -> Result<Vec<u32>> {
        let bucket = |record: &Record| (((record.key[1] >> 32) * self.buckets as u64) >> 32) as u32;
        let buckets: Vec<_> = run.iter().map(bucket).collect();
        side.push(split as u32, run, &buckets)?;
        run.clear();
        Ok(buckets)
    }
}

impl Hashed {
    fn new(design: &Design) -> Self {
        let exact = Relaxations::default();
        let mut forms = Forms::new(&exact, &design.write.zone);
        let mut form = |column: usize, fields| {
            let field = &design.schema.fields[column];
            (column, forms.form(&field.name, [&field.ty; 2], fields))
        };
        let others = design
            .compared
            .iter()
            .filter(|pair| !design.key.contains(&pair.left));
        let values = others
            .map(|pair| form(pair.left, Some(&pair.fields[..])))
            .collect();
        match design.key.is_empty() {
            true => Self {
                key: values,
                values: Vec::new(),
            },
            false => Self {
                key: design
                    .key
                    .iter()
                    .map(|&column| form(column, None))
                    .collect(),
                values,
            },
        }
    }
}

impl<'a> Recorder<'a> {
    fn new(hashed: &'a Hashed, place: &'a (dyn Fn(usize) -> usize + Sync)) -> Self {
        Self {
            hashed,
            place,
            wide: Hasher::new(Side::Left),
            narrow: Hasher::new(Side::Left),
        }
    }

    fn keys(&mut self, batch: &Batch) -> Result<impl Iterator<Item = [u64; 2]> + use<>> {
        let mut keys = vec![Digest::ZERO; batch.rows];
        for (column, form) in &self.hashed.key {
            self.wide
                .add(form, &batch.columns[(self.place)(*column)], &mut keys)?;
        }
        Ok(keys.into_iter().map(|key| key.sealed().0))
    }

    fn record(
        &mut self,
        batch: &Batch,
        scope: Option<&BooleanBuffer>,
        run: &mut Vec<Record>,
    ) -> Result<()> {
        let mut values = vec![Digest::ZERO; batch.rows];
        for (column, form) in &self.hashed.values {
            self.narrow
                .add(form, &batch.columns[(self.place)(*column)], &mut values)?;
        }
        run.extend(
            self.keys(batch)?
                .zip(values)
                .enumerate()
                .map(|(row, (key, values))| Record {
                    key,
                    values: values.0[0],
                    row: batch.ids.get(row),
                    in_scope: scope.is_some_and(|scope| scope.value(row)).into(),
                }),
        );
        Ok(())
    }
}

/// Tells, from their keys alone, most of the table's rows that no source row matches.
///
/// A night's rows are few beside the table's, so this spares reading most of its other columns.
struct Sieve<'a> {
    /// Three bits for each source key, in one word.
    words: Vec<AtomicU64>,
    columns: Vec<usize>,
    conform: Conform<'a>,
}

impl<'a> Sieve<'a> {
    fn new(
        job: &Job,
        existing: &Existing<'a>,
        hashed: &Hashed,
        records: &Records,
    ) -> Result<Option<Self>> {
        let rows = job.intake.accepted();
        let table_rows: u64 = existing
            .table
            .splits()
            .iter()
            .map(|split| split.rows.unwrap_or(split.bytes / 100))
            .sum();
        let words = (rows / 2 + 1).next_power_of_two();
        if job.options.delete_missing
            || hashed.values.is_empty()
            || rows * 4 > table_rows
            || words * 8 > job.runtime.memory() / 8
        {
            return Ok(None);
        }
        let columns: Vec<_> = hashed.key.iter().map(|(column, _)| *column).collect();
        let sieve = Self {
            words: (0..words).map(|_| AtomicU64::new(0)).collect(),
            conform: existing.conform.project(&columns),
            columns,
        };
        job.runtime.each("indexing", records.buckets, |bucket| {
            records.source.visit(bucket, |_, run| {
                for (word, bits) in run.iter().map(|record| sieve.place(record.key)) {
                    word.fetch_or(bits, Relaxed);
                }
            })
        })?;
        Ok(Some(sieve))
    }

    fn place(&self, [first, second]: [u64; 2]) -> (&AtomicU64, u64) {
        let word = &self.words[first as usize & (self.words.len() - 1)];
        (
            word,
            (1 << (second & 63)) | (1 << ((second >> 6) & 63)) | (1 << ((second >> 12) & 63)),
        )
    }

    /// The ids of the rows of a split whose key the source may have.
    fn candidates(&self, split: usize, hashed: &Hashed) -> Result<Vec<u32>> {
        let place = |column| {
            self.columns
                .iter()
                .position(|own| *own == column)
                .expect("a column of the key")
        };
        let (mut recorder, mut rows) = (Recorder::new(hashed, &place), Vec::new());
        for batch in self
            .conform
            .table
            .read(split, &self.conform.columns, None)?
        {
            let (batch, _) = self.conform.apply(split, batch?)?;
            for (row, key) in recorder.keys(&batch)?.enumerate() {
                let (word, bits) = self.place(key);
                if word.load(Relaxed) & bits == bits {
                    rows.push(batch.ids.get(row));
                }
            }
        }
        Ok(rows)
    }
}
