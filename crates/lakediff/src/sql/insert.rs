//! `INSERT`: decides which value goes into which column, then loads by name.

use super::constants::Constants;
use super::query::{Output, Term};
use super::{PARTITION_MODE, Reply, Session};
use crate::catalog::Target;
use crate::commit::Snapshot;
use crate::load::{LoadOptions, Mode, PartitionMode, load_into};
use crate::schema::find_column;
use crate::syntax::{Destination, Literal, Order, Rows};
use crate::table::{Other, Table, pair};
use crate::value::{Batch, Clock, Field, Schema, Side, Type, Value, build, find_name};
use crate::{Context, Error, Result};

/// The table of an `INSERT` or a `LOAD DATA`, with its `PARTITION (…)` settled.
pub(super) struct Slots {
    pub target: Target,
    pub schema: Schema,
    /// The columns that the rows fill: all but the static partition columns.
    pub open: Vec<usize>,
    pub options: LoadOptions,
}

impl Session {
    pub(super) fn insert(&self, into: &Destination, order: &Order, rows: &Rows) -> Result<Reply> {
        let slots = self.slots(into)?;
        slots.check_strict()?;
        let fields = &slots.schema.fields;
        let (source, filled) = match rows {
            Rows::Values(rows) => {
                let filled = slots.fill(order, &vec![None; rows[0].len()])?;
                (self.values(&slots, &filled, rows)?, filled)
            }
            Rows::Select(select) => {
                let mut query = self.query(select)?;
                let names: Vec<_> = query
                    .outputs
                    .iter()
                    .map(|output| Some(&*output.name))
                    .collect();
                let filled = slots.fill(order, &names)?;
                let feed = |column: usize| match query.outputs[filled[column]?].term {
                    Term::Column(at) => Some(pair(fields, column, at)),
                    Term::Constant(_) => None,
                };
                let pairs: Vec<_> = slots.open.iter().copied().filter_map(feed).collect();
                let met =
                    query
                        .table
                        .meeting(Side::Right, &slots.schema, Other::Target, &|_| {
                            Ok(pairs.clone())
                        })?;
                query.table = met.unwrap_or(query.table);
                let outputs = slots.open.iter().map(|&column| {
                    let term = filled[column]
                        .map_or(Term::Constant(&Literal::Null), |at| query.outputs[at].term);
                    (
                        Output {
                            name: fields[column].name.clone(),
                            term,
                        },
                        Some(&fields[column].ty),
                    )
                });
                let outputs = outputs.collect();
                (self.rows_of(query, outputs)?, filled)
            }
        };
        // A list says which columns it leaves out. BY NAME may leave one out by a slip.
        let unfilled = slots
            .open
            .iter()
            .filter(|column| filled[**column].is_none() && *order == Order::ByName);
        let notes = unfilled.map(|column| {
            format!(
                "nothing was selected for `{}`, so it is NULL",
                fields[*column].name
            )
        });
        let mut report = load_into(&source, &slots.target, &slots.options, &self.runtime)?;
        report.warnings.extend(notes);
        Ok(Reply::Loaded(report))
    }

    pub(super) fn slots(&self, into: &Destination) -> Result<Slots> {
        let target = self.target(&into.table)?;
        let schema = Snapshot::read(&target, |snapshot| self.schema_of(snapshot))?;
        let mut options = LoadOptions {
            mode: if into.overwrite {
                Mode::Overwrite
            } else {
                Mode::Append
            },
            table: self.load.for_target(),
            ..self.load.clone()
        };
        let (mut open, mut named): (Vec<_>, _) = ((0..schema.fields.len()).collect(), Vec::new());
        let mut last_dynamic = None;
        for (name, literal) in &into.partition {
            let refuse = |why: &str| {
                let by = names(schema.partition_fields());
                Err(Error::usage(format_args!(
                    "PARTITION: `{name}` {why}; {target} is partitioned by ({by})"
                )))
            };
            let Some(level) = find_name(schema.partition_fields(), name) else {
                return refuse("is not a partition column");
            };
            if named.contains(&level) {
                return refuse("is given twice");
            }
            named.push(level);
            let column = schema.data_fields().len() + level;
            match literal {
                Some(literal) => {
                    options
                        .fixed_partition
                        .push(self.static_partition(&schema.fields[column], literal)?);
                    open.retain(|open| *open != column);
                }
                // Values come in the table's order, whatever order this clause suggests.
                None if last_dynamic.replace(level) > Some(level) => {
                    return refuse("is out of order");
                }
                None => {}
            }
        }
        Ok(Slots {
            target,
            schema,
            open,
            options,
        })
    }

    /// A column and the text of its value.
    fn static_partition(
        &self,
        field: &Field,
        literal: &Literal,
    ) -> Result<(String, Option<String>)> {
        // The load reads the text in the time zone, so an instant is written as its clocks show it.
        let ty = match &field.ty {
            Type::Timestamp(Clock::Instant) => Type::Timestamp(Clock::Wall),
            other => other.clone(),
        };
        let value = Constants::new(&self.load.table.zone).value(literal, &ty);
        let text = match value.at(format_args!("PARTITION: `{}`", field.name))? {
            Value::Null => None,
            value => Some(value.text(&ty)),
        };
        Ok((field.name.clone(), text))
    }

    fn values(
        &self,
        slots: &Slots,
        filled: &[Option<usize>],
        rows: &[Vec<Literal>],
    ) -> Result<Table> {
        if let Some(odd) = rows.iter().position(|row| row.len() != rows[0].len()) {
            let (first, other) = (rows[0].len(), rows[odd].len());
            return Err(Error::usage(format_args!(
                "VALUES: row 1 has {first} values, and row {} has {other}",
                odd + 1
            )));
        }
        let constants = Constants::new(&self.load.table.zone);
        let fields: Vec<_> = slots
            .open
            .iter()
            .map(|column| slots.schema.fields[*column].clone())
            .collect();
        let array = |(column, Field { name, ty }): (&usize, &Field)| {
            let values = rows.iter().zip(1..).map(|(row, number): (_, u64)| {
                let literal = filled[*column].map_or(&Literal::Null, |at| &row[at]);
                constants
                    .value(literal, ty)
                    .at(format_args!("VALUES: row {number}, column `{name}`"))
            });
            build(ty, &values.collect::<Result<Vec<_>>>()?)
        };
        let columns = slots
            .open
            .iter()
            .zip(&fields)
            .map(array)
            .collect::<Result<_>>()?;
        let batches = [Ok(Batch::new(columns, rows.len()))];
        Table::from_batches(
            "VALUES",
            Schema::new(fields),
            batches,
            &slots.options.table,
            &self.runtime,
        )
    }
}

impl Slots {
    /// The partition columns that have no fixed value.
    pub fn dynamic(&self) -> impl Iterator<Item = &Field> {
        let columns = self
            .open
            .iter()
            .filter(|column| **column >= self.schema.data_fields().len());
        columns.map(|column| &self.schema.fields[*column])
    }

    /// A load holds only an overwrite to strict mode. Hive holds every insert to it.
    fn check_strict(&self) -> Result<()> {
        let strict = self.options.dynamic_partition_mode == PartitionMode::Strict;
        match self
            .dynamic()
            .next()
            .filter(|_| strict && self.options.fixed_partition.is_empty())
        {
            None => Ok(()),
            Some(Field { name, .. }) => Err(Error::refused(format_args!(
                "dynamic partition strict mode requires at least one static partition column: give \
                 PARTITION ({name} = VALUE), or first SET {PARTITION_MODE}=nonstrict; {} is unchanged",
                self.target
            ))),
        }
    }

    /// For each column of the table, the position of its value among those with `given` names.
    fn fill(&self, order: &Order, given: &[Option<&str>]) -> Result<Vec<Option<usize>>> {
        let find = |name: &str| find_column(&self.schema, name).at(&self.target);
        let columns = match order {
            Order::ByPosition => self.open.clone(),
            Order::ByName => given
                .iter()
                .flatten()
                .map(|name| find(name))
                .collect::<Result<_>>()?,
            Order::Listed(names) => names.iter().map(|name| find(name)).collect::<Result<_>>()?,
        };
        let fields = &self.schema.fields;
        if columns.len() != given.len() {
            return Err(Error::usage(format_args!(
                "{} takes a value for each of ({}), but each row has {}; name the columns, as in \
                 INSERT INTO t (a, b), to leave the others NULL",
                self.target,
                names(columns.iter().map(|column| &fields[*column])),
                given.len()
            )));
        }
        if *order == Order::ByPosition {
            self.check_positions(given)?;
        }
        let mut filled = vec![None; fields.len()];
        for (at, column) in columns.into_iter().enumerate() {
            if filled[column].replace(at).is_some() || self.open.binary_search(&column).is_err() {
                return Err(Error::usage(format_args!(
                    "`{}` is given two values",
                    fields[column].name
                )));
            }
        }
        match self.open.iter().find(|column| {
            **column >= self.schema.data_fields().len() && filled[**column].is_none()
        }) {
            None => Ok(filled),
            Some(column) => Err(Error::usage(format_args!(
                "the partition column `{}` is given no value",
                fields[*column].name
            ))),
        }
    }

    /// Refuses the insert that corrupts a table in Spark and Hive.
    fn check_positions(&self, given: &[Option<&str>]) -> Result<()> {
        let fields = &self.schema.fields;
        let mut placed = given.iter().flatten().zip(&self.open);
        let misplaced = |(name, column): &(&&str, &usize)| {
            find_name(fields, name).is_some_and(|own| own != **column)
        };
        let Some((name, column)) = placed.find(misplaced) else {
            return Ok(());
        };
        Err(Error::refused(format_args!(
            "by position, `{name}` would go into the column `{}` of {}, which is unchanged. To match \
             by name, write BY NAME before SELECT. If the positions are meant, list the columns \
             there: ({})",
            fields[*column].name,
            self.target,
            names(self.open.iter().map(|column| &fields[*column]))
        )))
    }
}

fn names<'a>(fields: impl IntoIterator<Item = &'a Field>) -> String {
    fields
        .into_iter()
        .map(|field| &*field.name)
        .collect::<Vec<_>>()
        .join(", ")
}
