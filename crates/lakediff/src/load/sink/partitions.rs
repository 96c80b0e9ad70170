//! The partitions that a load knows of, by their typed values.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use super::lane::Lane;
use crate::catalog::layout::{NULL_PARTITION, ends_hidden, partition_name, partition_path};
use crate::load::PartitionChange;
use crate::storage::Location;
use crate::value::{Digest, Failure, Field, Type, Value, Zone, convert, plain};
use crate::{Error, Result};

/// One partition, or the whole of a table that has none.
pub(super) struct Slot {
    pub id: usize,
    /// Where its new files go.
    pub directory: Location,
    pub tally: Mutex<Tally>,
    /// Each writes one file at a time.
    pub lanes: Vec<Mutex<Option<Lane>>>,
}

/// The rows that were meant for a partition.
#[derive(Default)]
pub(super) struct Tally {
    pub change: PartitionChange,
    pub is_touched: bool,
    pub rows: u64,
    pub checksum: Digest<2>,
}

#[derive(Default)]
pub(super) struct Partitions {
    ids: HashMap<Vec<Option<String>>, usize>,
    pub slots: Vec<Arc<Slot>>,
}

impl Partitions {
    /// The partition with these values. A new one lies in `directory`, or else below `root`.
    pub fn find(
        &mut self,
        fields: &[Field],
        texts: Vec<Option<String>>,
        root: &Location,
        directory: Option<&Location>,
        lanes: usize,
    ) -> Arc<Slot> {
        if let Some(&id) = self.ids.get(&texts) {
            return self.slots[id].clone();
        }
        let change = PartitionChange {
            name: partition_name(fields, &texts),
            ..PartitionChange::default()
        };
        let slot = Arc::new(Slot {
            id: self.slots.len(),
            directory: directory
                .cloned()
                .unwrap_or_else(|| root.child(&partition_path(fields, &texts))),
            tally: Mutex::new(Tally {
                change,
                ..Tally::default()
            }),
            lanes: (0..lanes).map(|_| Mutex::default()).collect(),
        });
        self.ids.insert(texts, slot.id);
        self.slots.push(slot.clone());
        slot
    }
}

/// The one text of each value, which all values equal to it share.
pub(in crate::load) fn texts(
    fields: &[Field],
    values: &[Value],
    zone: &Zone,
) -> Result<Vec<Option<String>>> {
    let text = |(field, value): (&Field, &Value)| {
        let value = match *value {
            // These patterns match -0.0 too.
            Value::Float(0.0) => &Value::Float(0.0),
            Value::Double(0.0) => &Value::Double(0.0),
            _ => value,
        };
        match value.convert(&field.ty, &Type::String, zone) {
            Ok(Value::String(text)) => Ok(Some(text)),
            Ok(_) => Ok(None),
            Err(error) => Err::<_, Error>(error.at(format_args!("column `{}`", field.name))),
        }
    };
    fields.iter().zip(values).map(text).collect()
}

/// The values that would not come back from the name of a directory.
pub(in crate::load) fn unnamable(array: &ArrayRef, ty: &Type) -> Result<Vec<Failure>> {
    if !ty.is_string() && *ty != Type::Binary {
        return Ok(Vec::new());
    }
    if let Some(dictionary) = array.as_any_dictionary_opt()
        && dictionary.values().len() < array.len()
        && unnamable(dictionary.values(), ty)?.is_empty()
    {
        return Ok(Vec::new());
    }
    let mut converted = convert(array, ty, &Type::String, &Zone::default())?;
    for (row, text) in plain(&converted.array, &Type::String)?
        .as_string::<i32>()
        .iter()
        .enumerate()
    {
        let (text, cause) = match text {
            Some(text @ ("" | NULL_PARTITION)) => (text, "Hive reads it back as NULL"),
            Some(text) if ends_hidden(text) => (text, "readers pass over such a directory"),
            _ => continue,
        };
        let reason = format!("'{text}' cannot be a partition value, since {cause}");
        converted.failures.push(Failure { row, reason });
    }
    Ok(converted.failures)
}
