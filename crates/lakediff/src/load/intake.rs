//! The one pass that checks every source row, and passes on those that the table can hold.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_array::{ArrayRef, BooleanArray};

use super::LoadOptions;
use super::conform::{Conform, Misfits, note};
use super::design::Design;
use super::existing::rows_of;
use super::rejects::{Reject, Rejects};
use super::sink::unnamable;
use crate::format::unwritable;
use crate::options::Limit;
use crate::storage::Location;
use crate::table::Table;
use crate::value::{Batch, Failure, Field, Type, Unfit, Value, rows_unlike};
use crate::{Error, Result, Runtime};

pub(super) struct Intake<'a> {
    pub source: &'a Table,
    /// Makes the table's columns, and after them the column of `--latest-by`.
    pub conform: Conform<'a>,
    design: &'a Design,
    runtime: &'a Runtime,
    limit: Option<Limit>,
    rejects: Option<Rejects>,
    accepted: AtomicU64,
    rejected: AtomicU64,
    /// One rejected row, to show if there are too many.
    example: OnceLock<String>,
    /// The rows of each split, counted only when a later split has a row to name.
    counts: Vec<OnceLock<Result<u64>>>,
}

impl<'a> Intake<'a> {
    pub fn new(
        source: &'a Table,
        design: &'a Design,
        table: &Location,
        options: &'a LoadOptions,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let columns = design
            .schema
            .fields
            .iter()
            .zip(design.feeds.iter().cloned());
        let latest_by = design
            .latest_by
            .iter()
            .map(|(field, feed)| (field, feed.clone()));
        Ok(Self {
            source,
            conform: Conform::new(source, columns.chain(latest_by), &design.write.zone),
            design,
            runtime,
            limit: options.max_rejects,
            rejects: Rejects::create(source, table, options)?,
            accepted: AtomicU64::new(0),
            rejected: AtomicU64::new(0),
            example: OnceLock::new(),
            counts: source.splits().iter().map(|_| OnceLock::new()).collect(),
        })
    }

    /// Passes the rows of a split that fit to `accept`. One that does not is an error, or set aside.
    pub fn read(&self, split: usize, mut accept: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        let (mut rejects, mut seen) = (Vec::new(), 0);
        for batch in self
            .source
            .read_leniently(split, &self.conform.columns, None)?
        {
            self.runtime.check()?;
            let (mut batch, mut misfits) = self.conform.apply(split, batch?)?;
            self.check(&batch, &mut misfits)?;
            let rows = batch.rows as u64;
            if !misfits.is_empty() {
                let first = self.rows_before(split)? + seen + 1;
                let keep: BooleanArray = (0..batch.rows)
                    .map(|row| !misfits.contains_key(&row))
                    .collect();
                for (row, reason) in misfits {
                    let reject = Reject {
                        id: batch.ids.get(row),
                        number: first + row as u64,
                        reason,
                    };
                    self.admit(split, &reject)?;
                    rejects.push(reject);
                }
                batch = batch.filter(&keep)?;
            }
            seen += rows;
            self.accepted.fetch_add(batch.rows as u64, Relaxed);
            accept(batch)?;
        }
        match &self.rejects {
            Some(file) if !rejects.is_empty() => file.add(self.source, split, &rejects),
            _ => Ok(()),
        }
    }

    /// Finds the values that are of their column's type, and that the table still cannot hold.
    pub fn check(&self, batch: &Batch, misfits: &mut Misfits) -> Result<()> {
        let Design {
            schema,
            write,
            statics,
            required,
            ..
        } = self.design;
        for (at, (field, array)) in schema.fields.iter().zip(&batch.columns).enumerate() {
            let failures = match at
                .checked_sub(schema.data_fields().len())
                .map(|level| &statics[level])
            {
                None => unwritable(array, &field.ty, write)?,
                Some(None) => unnamable(array, &field.ty)?,
                Some(Some(value)) => outside(array, field, value)?,
            };
            note(misfits, field, failures);
        }
        for &at in required {
            note(misfits, &schema.fields[at], nulls(&batch.columns[at]));
        }
        Ok(())
    }

    /// Counts a rejected row, unless it is one too many.
    fn admit(&self, split: usize, reject: &Reject) -> Result<()> {
        let describe = || {
            let among = if self.source.is_filtered() {
                " of those that --where selects"
            } else {
                ""
            };
            format!(
                "{}: row {}{among}: {}",
                self.source.file_name(split),
                reject.number,
                reject.reason
            )
        };
        let Some(limit) = self.limit else {
            let way_out = "correct it, or set such rows aside with --rejects PATH --max-rejects N";
            let is_text = |field: &Field| matches!(field.ty, Type::Text(_));
            let is_word = reject.reason.ends_with(&Unfit::Malformed.to_string());
            let hint = match is_word && self.source.schema().data_fields().iter().any(is_text) {
                true => "; --null names text that stands for NULL",
                false => "",
            };
            return Err(Error::data(format!("{}; {way_out}{hint}", describe())));
        };
        self.example.get_or_init(describe);
        self.rejected.fetch_add(1, Relaxed);
        match limit {
            Limit::Rows(_) => self.check_rejects(),
            Limit::Percent(_) => Ok(()),
        }
    }

    /// Fails if the rows read so far hold more rejects than `--max-rejects` allows.
    pub fn check_rejects(&self) -> Result<()> {
        let (rejected, accepted) = (self.rejected(), self.accepted());
        match (self.limit, self.example.get()) {
            (Some(limit), Some(example)) if !limit.allows(rejected, rejected + accepted) => {
                Err(Error::data(format!(
                    "more rows do not fit than --max-rejects {limit} allows, such as {example}"
                )))
            }
            _ => Ok(()),
        }
    }

    /// The rows of its file that come before a split.
    fn rows_before(&self, split: usize) -> Result<u64> {
        let splits = self.source.splits();
        let earlier = (0..split)
            .rev()
            .take_while(|&other| splits[other].file == splits[split].file);
        earlier
            .map(|other| {
                self.counts[other]
                    .get_or_init(|| rows_of(self.source, other))
                    .clone()
            })
            .sum()
    }

    pub fn accepted(&self) -> u64 {
        self.accepted.load(Relaxed)
    }

    pub fn rejected(&self) -> u64 {
        self.rejected.load(Relaxed)
    }

    /// Makes the rejected rows durable, and says where they are.
    pub fn finish(self) -> Result<Option<String>> {
        self.rejects.map(Rejects::finish).transpose()
    }
}

/// The rows of a `NOT NULL` column that are NULL.
fn nulls(array: &ArrayRef) -> Vec<Failure> {
    let failure = |row| Failure {
        row,
        reason: "it is NULL, and the table declares it NOT NULL".to_owned(),
    };
    let nulls = array.logical_nulls().map(|valid| !valid.inner());
    nulls
        .iter()
        .flat_map(|nulls| nulls.set_indices())
        .map(failure)
        .collect()
}

/// The rows that belong to another partition than the static one.
fn outside(array: &ArrayRef, field: &Field, value: &Value) -> Result<Vec<Failure>> {
    let failure = |row| {
        let (own, wanted) = (
            Value::at(array, &field.ty, row).text(&field.ty),
            value.text(&field.ty),
        );
        let reason = format!(
            "it is {own}, but --partition says {wanted} (--where picks some of the source's rows)"
        );
        Failure { row, reason }
    };
    Ok(rows_unlike(array, &field.ty, value)?.map(failure).collect())
}
