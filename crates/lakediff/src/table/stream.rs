//! Tables made of batches that can be had only once.

use std::collections::HashMap;

use arrow_array::{RecordBatch, RecordBatchReader};
use serde::{Deserialize, Serialize};

use super::columns::{self, Union};
use super::held::Held;
use super::{DataFile, Outline, Partition, Table, TableOptions};
use crate::storage::Location;
use crate::value::{Batch, Schema, Zone};
use crate::{Context, Result, Runtime};

/// A stream may hold this fraction of the run's memory. The other side and the diff need the rest.
const MEMORY_SHARE: u64 = 8;

/// A table's name and columns, as a value that can go to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub name: String,
    pub schema: Schema,
    may_have_flaws: bool,
    /// The name of one of its partitions, which shows that it has them.
    partition: Option<String>,
}

impl Shape {
    pub fn new(name: &str, schema: Schema) -> Self {
        Self {
            name: name.to_owned(),
            schema,
            may_have_flaws: false,
            partition: None,
        }
    }
}

impl Table {
    /// Takes in an Arrow stream. What does not fit a share of the memory goes to a spill file.
    pub fn from_stream(
        name: &str,
        stream: impl RecordBatchReader,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let schema = Schema::from_arrow(&stream.schema()).at(name)?;
        let batch = |batch: RecordBatch| Batch::new(batch.columns().to_vec(), batch.num_rows());
        let batches = stream.map(|result| Ok(batch(result?)));
        Self::from_batches(name, schema, batches, options, runtime)
    }

    /// Like [`from_stream`](Self::from_stream), for batches of `schema`.
    pub fn from_batches(
        name: &str,
        schema: Schema,
        batches: impl IntoIterator<Item = Result<Batch>>,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::hold(
            name,
            schema,
            batches,
            runtime.memory() / MEMORY_SHARE,
            options,
            runtime,
        )
    }

    /// Like [`from_batches`](Self::from_batches), for batches that stay in memory anyway.
    pub fn from_memory(
        name: &str,
        schema: Schema,
        batches: impl IntoIterator<Item = Result<Batch>>,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::hold(name, schema, batches, u64::MAX, options, runtime)
    }

    /// What another process has to know to stand in for this table with some of its rows.
    pub fn shape(&self) -> Shape {
        Shape {
            may_have_flaws: self.may_have_flaws(),
            partition: self.partitions.first().map(|first| first.name.clone()),
            ..Shape::new(self.name(), self.schema().clone())
        }
    }

    /// A table of rows that were read elsewhere. Each batch comes with its partition's name.
    pub fn from_shape(
        shape: &Shape,
        batches: impl IntoIterator<Item = Result<(Option<String>, Batch)>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (mut partitions, mut known) = (Vec::new(), HashMap::new());
        let mut place = |name: String| {
            *known.entry(name).or_insert_with_key(|name| {
                partitions.push(Partition {
                    name: name.clone(),
                    values: Vec::new(),
                });
                partitions.len() - 1
            })
        };
        shape.partition.clone().map(&mut place);
        let mut placed = |(name, batch): (Option<String>, _)| (name.map(&mut place), batch);
        let batches = batches.into_iter().map(|batch| batch.map(&mut placed));
        let (fields, room) = (&shape.schema.fields, runtime.memory() / MEMORY_SHARE);
        let mut held = Held::collect(Schema::new(fields.clone()), batches, room, runtime)?;
        held.may_have_flaws = shape.may_have_flaws;
        let places = held.partitions();
        let outline = Outline {
            name: shape.name.clone(),
            schema: shape.schema.clone(),
            stored: fields.clone(),
            predicate: None,
            filtered: None,
            zone: Zone::default(),
            file_zone: Zone::default(),
            checks_twins: false,
        };
        let mut table = Self::new(
            outline,
            vec![DataFile::new(None, Some(Box::new(held)))],
            runtime,
        )?;
        table
            .splits
            .iter_mut()
            .zip(places)
            .for_each(|(split, place)| split.partition = place);
        Ok(Self {
            partitions,
            ..table
        })
    }

    fn hold(
        name: &str,
        schema: Schema,
        batches: impl IntoIterator<Item = Result<Batch>>,
        room: u64,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let declared = options.declared()?.0.unwrap_or_default();
        Union::default().add(&Location::named(name), &schema.fields, &[])?;
        let stored = columns::overlay(&declared.fields, &schema.fields, true);
        let outline = Outline {
            name: name.to_owned(),
            schema: Schema::new(stored.clone()),
            stored,
            predicate: options.r#where.clone(),
            filtered: None,
            zone: options.zone.clone(),
            file_zone: options.zone.clone(),
            checks_twins: false,
        };
        let batches = batches.into_iter().map(|batch| Ok((None, batch?)));
        let held = Held::collect(schema, batches, room, runtime).at(name)?;
        Self::new(
            outline,
            vec![DataFile::new(None, Some(Box::new(held)))],
            runtime,
        )
    }
}
