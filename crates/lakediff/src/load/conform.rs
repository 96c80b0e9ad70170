//! Reshapes the batches of one table to the columns of another.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, NullArray};

use crate::table::Table;
use crate::value::{
    Batch, Clock, Converted, Failure, Field, Type, Value, Zone, constant, convert, nanos, plain,
};
use crate::{Context, Result};

const INSTANT: Type = Type::Timestamp(Clock::Instant);

/// Where the values of a column come from.
#[derive(Clone, Debug)]
pub(super) enum Feed {
    /// A column of the table that is read.
    Column {
        position: usize,
        /// Its type, with struct fields named as the fields that they go to.
        ty: Type,
    },
    Constant(Value),
    /// The name of the file that the row is read from.
    SourceFile,
    /// Nowhere: NULL in a new row, and the old value in an updated one.
    Missing,
}

/// Why each row of a batch that does not fit does not, by its position.
pub(super) type Misfits = BTreeMap<usize, String>;

/// Some columns, and how to make them from a table.
pub(super) struct Conform<'a> {
    pub table: &'a Table,
    outputs: Vec<(&'a Field, Feed)>,
    /// The columns to read, each once.
    pub columns: Vec<usize>,
    zone: &'a Zone,
}

impl<'a> Conform<'a> {
    pub fn new(
        table: &'a Table,
        outputs: impl Iterator<Item = (&'a Field, Feed)>,
        zone: &'a Zone,
    ) -> Self {
        let outputs: Vec<_> = outputs.collect();
        let position = |(_, feed): &(_, Feed)| match feed {
            Feed::Column { position, .. } => Some(*position),
            _ => None,
        };
        let mut columns: Vec<_> = outputs.iter().filter_map(position).collect();
        columns.sort_unstable();
        columns.dedup();
        Self {
            table,
            outputs,
            columns,
            zone,
        }
    }

    /// The same for only some of its columns, in this order.
    pub fn project(&self, outputs: &[usize]) -> Self {
        Self::new(
            self.table,
            outputs.iter().map(|&at| self.outputs[at].clone()),
            self.zone,
        )
    }

    /// Converts a batch of [`columns`](Self::columns). The rows that do not fit are still in it.
    pub fn apply(&self, split: usize, batch: Batch) -> Result<(Batch, Misfits)> {
        let mut misfits = Misfits::new();
        for flaw in &batch.flaws {
            let raw = String::from_utf8_lossy(&flaw.raw);
            let field = |column: usize| &self.table.schema().fields[self.columns[column]];
            let reason = match flaw.column.map(field) {
                Some(Field { name, ty }) if self.table.may_have_flaws() => {
                    format!(
                        "column `{name}`: '{raw}' is malformed as {ty}, and Hive reads it as NULL"
                    )
                }
                Some(Field { name, ty }) => {
                    format!("column `{name}`: '{raw}' does not fit {ty}, as which it is declared")
                }
                None => format!("it has surplus fields '{raw}', which Hive drops"),
            };
            // Only the reason keeps the text of a flaw, so it names them all.
            let reasons = misfits.entry(flaw.row);
            reasons
                .and_modify(|all| *all += &format!("; {reason}"))
                .or_insert(reason);
        }
        let mut columns = Vec::with_capacity(self.outputs.len());
        for (field, feed) in &self.outputs {
            let converted = self.column(split, &batch, &field.ty, feed);
            let converted = converted
                .at(format_args!("column `{}`", field.name))
                .at(self.table.file_name(split))?;
            note(&mut misfits, field, converted.failures);
            columns.push(converted.array);
        }
        Ok((
            Batch {
                columns,
                flaws: Vec::new(),
                ..batch
            },
            misfits,
        ))
    }

    fn column(&self, split: usize, batch: &Batch, to: &Type, feed: &Feed) -> Result<Converted> {
        let whole = |array| {
            Ok(Converted {
                array,
                failures: Vec::new(),
            })
        };
        match feed {
            Feed::Column { position, ty } => {
                let array =
                    &batch.columns[self.columns.partition_point(|column| column < position)];
                let mut converted = convert(array, ty, to, self.zone)?;
                if !self.zone.is_utc()
                    && (*ty == INSTANT || ty.is_string())
                    && matches!(to, Type::Timestamp(Clock::Wall | Clock::Ntz))
                {
                    converted
                        .failures
                        .extend(repeated_hours(array, ty, self.zone)?);
                }
                Ok(converted)
            }
            Feed::Constant(value) => whole(constant(to, value, batch.rows)?),
            Feed::SourceFile => {
                let name = Value::String(self.table.file_name(split));
                convert(
                    &constant(&Type::String, &name, batch.rows)?,
                    &Type::String,
                    to,
                    self.zone,
                )
            }
            Feed::Missing => whole(Arc::new(NullArray::new(batch.rows))),
        }
    }
}

/// Adds the failures of a column to rows that have none yet.
pub(super) fn note(misfits: &mut Misfits, field: &Field, failures: Vec<Failure>) {
    for Failure { row, reason } in failures {
        misfits
            .entry(row)
            .or_insert_with(|| format!("column `{}`: {reason}", field.name));
    }
}

/// The instants whose wall clock would read back as an earlier instant, when clocks are put back.
fn repeated_hours(array: &ArrayRef, ty: &Type, zone: &Zone) -> Result<Vec<Failure>> {
    let array = plain(&convert(array, ty, &INSTANT, zone)?.array, &INSTANT)?;
    let mut failures = Vec::new();
    for (row, &instant) in nanos(&array).iter().enumerate() {
        if array.is_valid(row) && zone.to_instant(zone.to_wall(instant)) != Ok(instant) {
            let text = Value::Timestamp(instant).text(&INSTANT);
            let reason = format!(
                "{text} UTC is in an hour that {zone} shows twice, and the table keeps only the wall clock"
            );
            failures.push(Failure { row, reason });
        }
    }
    Ok(failures)
}
