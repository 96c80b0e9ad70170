//! Gives partition directories their types, and picks those that `--where` can match.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::Partition;
use super::filter::Filter;
use super::inventory::{Declared, Keys};
use crate::catalog::layout::{partition_name, value_texts};
use crate::storage::Location;
use crate::syntax::Predicate;
use crate::value::{Field, Spelling, Type, Value, Zone, build, find_name};
use crate::{Context, Error, Result};

/// The columns that `keys` name: the declared ones, or else untyped text.
pub(super) fn columns(keys: &Keys, declared: &Declared) -> Vec<Field> {
    let known = declared.schema().map_or(&[][..], |schema| &schema.fields);
    let column = |(name, _): &(String, _)| match find_name(known, name) {
        Some(position) => known[position].clone(),
        None => Field::new(name, Type::Text(Spelling::POINT)),
    };
    keys.iter().map(column).collect()
}

/// The partition that `keys` name, one for each of `columns`.
pub(super) fn parse(keys: &Keys, columns: &[Field], zone: &Zone) -> Result<Partition> {
    let mut values = Vec::new();
    for ((_, text), Field { name, ty }) in keys.iter().zip(columns) {
        let value = match (text, ty) {
            (None, _) => Value::Null,
            (Some(text), Type::Binary) => Value::Binary(text.clone().into()),
            (Some(text), _) => Value::parse(text, ty, &Spelling::POINT, zone).map_err(|unfit| {
                Error::data(format!(
                    "partition {name}={text} does not fit {ty}: {unfit}; \
                     correct its name, or declare the column as string"
                ))
            })?,
        };
        values.push(value);
    }
    Ok(Partition {
        name: partition_name(columns, &value_texts(columns, &values)),
        values,
    })
}

/// Decides from its name alone whether a directory can hold rows that match.
pub(super) struct Pruner<'a> {
    predicate: Option<&'a Predicate>,
    declared: &'a Declared,
    /// For the predicate's timestamps, and for those in the directories' names.
    zones: [&'a Zone; 2],
    /// The predicate, bound to each list of partition columns that has been met.
    filters: HashMap<Vec<Field>, Filter>,
}

impl<'a> Pruner<'a> {
    pub fn new(
        predicate: Option<&'a Predicate>,
        declared: &'a Declared,
        zones: [&'a Zone; 2],
    ) -> Self {
        Self {
            predicate,
            declared,
            zones,
            filters: HashMap::new(),
        }
    }

    /// `keys` may be the first few partition columns alone. An error about them names `place`.
    pub fn keeps(&mut self, keys: &Keys, place: &Location) -> Result<bool> {
        let Some(predicate) = self.predicate else {
            return Ok(true);
        };
        let columns = columns(keys, self.declared);
        let filter = match self.filters.entry(columns.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Filter::partial(predicate, &columns, self.zones[0])?),
        };
        let values = parse(keys, &columns, self.zones[1]).at(place)?.values;
        let cell = |&column: &usize| build(&columns[column].ty, &values[column..=column]);
        let cells = filter
            .columns
            .iter()
            .map(cell)
            .collect::<Result<Vec<_>>>()?;
        Ok(filter.passes(&cells, 1).at(place)?.value(0))
    }
}
