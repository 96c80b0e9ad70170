//! `SHOW` and `DESCRIBE`.

use super::{Reply, Session};
use crate::catalog::layout::{partition_path, value_texts};
use crate::commit::Snapshot;
use crate::schema::definition;
use crate::table::Table;
use crate::value::{Batch, Field, Schema, Type, Value, build};
use crate::{Error, Result};

impl Session {
    pub(super) fn show_tables(&self, database: Option<&str>) -> Result<Reply> {
        let database = self.existing_database(database.unwrap_or(&self.database))?;
        self.listing([strings("table", self.catalog.tables(&database)?)])
    }

    pub(super) fn show_partitions(&self, name: &str) -> Result<Reply> {
        let target = self.target(name)?;
        let mut paths = Snapshot::read(&target, |snapshot| {
            let schema = self.schema_of(snapshot)?;
            let columns = schema.partition_fields();
            if columns.is_empty() {
                return Err(Error::usage(format_args!("{target} is not partitioned")));
            }
            let values: Vec<_> = match snapshot.partitions(&|_| true)? {
                Some(registered) => registered
                    .into_iter()
                    .map(|partition| partition.values)
                    .collect(),
                None => {
                    let table =
                        Table::from_snapshot(snapshot, &self.load.for_target(), &self.runtime)?;
                    table
                        .partitions()
                        .iter()
                        .map(|partition| value_texts(columns, &partition.values))
                        .collect()
                }
            };
            Ok(values
                .iter()
                .map(|values| partition_path(columns, values))
                .collect::<Vec<_>>())
        })?;
        paths.sort_unstable();
        self.listing([strings("partition", paths)])
    }

    pub(super) fn show_create_table(&self, name: &str) -> Result<Reply> {
        let target = self.target(name)?;
        Snapshot::read(&target, |snapshot| {
            let mut table = definition(
                &target.to_string(),
                &self.schema_of(snapshot)?,
                snapshot.description(),
            );
            table.external = snapshot.description().is_some_and(|table| table.external);
            table.location = table.external.then(|| snapshot.location().url());
            Ok(Reply::Definition(table))
        })
    }

    pub(super) fn describe(&self, name: &str) -> Result<Reply> {
        let schema = Snapshot::read(&self.target(name)?, |snapshot| self.schema_of(snapshot))?;
        let fields = &schema.fields;
        let partitions =
            (0..fields.len()).map(|at| Value::Boolean(at >= schema.data_fields().len()));
        self.listing([
            strings("col_name", fields.iter().map(|field| field.name.clone())),
            strings("data_type", fields.iter().map(|field| field.ty.to_string())),
            (Field::new("partition", Type::Boolean), partitions.collect()),
        ])
    }

    fn listing<const N: usize>(&self, columns: [(Field, Vec<Value>); N]) -> Result<Reply> {
        let arrays = columns
            .iter()
            .map(|(field, values)| build(&field.ty, values));
        let batch = Batch::new(arrays.collect::<Result<_>>()?, columns[0].1.len());
        let schema = Schema::new(columns.map(|(field, _)| field).into());
        Table::from_batches(
            "SHOW",
            schema,
            [Ok(batch)],
            &self.load.for_target(),
            &self.runtime,
        )
        .map(Reply::Rows)
    }
}

fn strings(name: &str, texts: impl IntoIterator<Item = String>) -> (Field, Vec<Value>) {
    (
        Field::new(name, Type::String),
        texts.into_iter().map(Value::String).collect(),
    )
}
