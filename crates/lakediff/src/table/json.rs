//! Opens a table of JSON Lines again, with what other columns say about its types.
//!
//! An object is a struct or a map, and `1` in a column of strings is the number or the string. A
//! file alone cannot tell which, but the column that it is compared with or loaded into can.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::assemble::open_files;
use super::inventory::{Inventory, Source};
use super::{DataFile, Table, TableOptions};
use crate::format::{JsonHints, JsonTypes, Place, ReadOptions, Step};
use crate::value::{Field, Pair, Schema, Side, Type, counterpart};
use crate::{Result, Runtime};

/// What a table with JSON files was assembled from, less the files.
#[derive(Clone)]
pub(super) struct Recipe {
    pub inventory: Inventory,
    pub options: TableOptions,
}

/// Two values that are compared, one of each side.
pub(crate) struct Meeting<'a> {
    /// The left one's name in reports.
    pub path: String,
    pub places: [Place; 2],
    pub types: [&'a Type; 2],
}

/// The paired columns of two schemas, and all that is paired inside them.
pub(crate) fn meetings<'a>(schemas: [&'a Schema; 2], pairs: &[Pair]) -> Vec<Meeting<'a>> {
    let mut found = Vec::new();
    let fields = schemas.map(|schema| &schema.fields[..]);
    meet_fields("", &Default::default(), fields, pairs, &mut found);
    found
}

fn meet_fields<'a>(
    prefix: &str,
    places: &[Place; 2],
    [left, right]: [&'a [Field]; 2],
    pairs: &[Pair],
    found: &mut Vec<Meeting<'a>>,
) {
    for pair in pairs {
        let fields = [&left[pair.left], &right[pair.right]];
        let step = |side: Side| [&places[side][..], &[Step::field(&fields[side].name)]].concat();
        let meeting = Meeting {
            path: format!("{prefix}{}", pair.name),
            places: Side::BOTH.map(step),
            types: fields.map(|field| &field.ty),
        };
        meet(meeting, &pair.fields, found);
    }
}

fn meet<'a>(meeting: Meeting<'a>, pairs: &[Pair], found: &mut Vec<Meeting<'a>>) {
    match meeting.types {
        [Type::Struct(left), Type::Struct(right)] => {
            let by_name = |at| Some(pair(left, at, counterpart(left, at, right)?));
            let pairs = match pairs {
                [] => (0..left.len()).filter_map(by_name).collect(),
                _ => pairs.to_vec(),
            };
            let prefix = format!("{}.", meeting.path);
            meet_fields(&prefix, &meeting.places, [left, right], &pairs, found);
        }
        [Type::Array(left), Type::Array(right)] | [Type::Map(_, left), Type::Map(_, right)] => {
            let inner = Meeting {
                places: meeting.places.map(|own| [own, vec![Step::Items]].concat()),
                types: [left, right],
                ..meeting
            };
            meet(inner, pairs, found);
        }
        _ => found.push(meeting),
    }
}

/// Pairs one of the `fields` on the left with one on the right. What is inside them pairs by name.
pub(crate) fn pair(fields: &[Field], left: usize, right: usize) -> Pair {
    Pair {
        name: fields[left].name.clone(),
        left,
        right,
        fields: Vec::new(),
    }
}

impl Table {
    /// The places of its JSON files that hold values of several kinds, as strings of JSON.
    pub(crate) fn mixed_places(&self) -> BTreeSet<Place> {
        mixed_places(&self.files)
    }

    /// Whether the types of some file come from only its first rows.
    pub(crate) fn is_guessed(&self) -> bool {
        json_types(&self.files).any(JsonTypes::is_guess)
    }

    /// Fails unless all rows bear out the types that were guessed.
    pub(crate) fn confirm_guess(&self) -> Result<()> {
        json_types(&self.files).try_for_each(JsonTypes::confirm)
    }

    /// The table with the types of all its rows, if they were guessed.
    pub(crate) fn without_guess(&self) -> Result<Option<Self>> {
        match self.is_guessed() {
            true => self.reopen(|hints| hints.guess = false),
            false => Ok(None),
        }
    }

    /// The table as it has to be read to meet `other`, if that is not as it is.
    ///
    /// Its objects become maps where `other` has maps, and its strings become strings of JSON where
    /// `other` has those, in `mixed`. `pairs` pairs the columns, given its own for `side`.
    pub(crate) fn meeting(
        &self,
        side: Side,
        other: &Schema,
        mixed: &BTreeSet<Place>,
        pairs: &dyn Fn([&Schema; 2]) -> Result<Vec<Pair>>,
    ) -> Result<Option<Self>> {
        if self.recipe.is_none() {
            return Ok(None);
        }
        let mut schemas = [other; 2];
        schemas[side] = self.schema();
        let (mut new, own_mixed) = (JsonHints::default(), self.mixed_places());
        for Meeting { places, types, .. } in meetings(schemas, &pairs(schemas)?) {
            let (own, theirs) = (places[side].clone(), &places[side.other()]);
            let is_mixed = own_mixed.contains(&own);
            match (types[side], types[side.other()]) {
                (Type::Struct(_) | Type::Binary, Type::Map(..)) => new.maps.insert(own),
                (_, Type::Map(..)) if is_mixed => new.maps.insert(own),
                (Type::String, _) if !is_mixed && mixed.contains(theirs) => new.mixed.insert(own),
                _ => false,
            };
        }
        let Some(table) = self.reopen(|hints| {
            hints.maps.extend(new.maps.iter().cloned());
            hints.mixed.extend(new.mixed.iter().cloned());
        })?
        else {
            return Ok(None);
        };
        // The values of a map can be paired only now, and may hold more maps.
        let deeper = table.meeting(side, other, mixed, pairs)?;
        Ok(deeper.or(Some(table)))
    }

    fn reopen(&self, change: impl Fn(&mut JsonHints)) -> Result<Option<Self>> {
        let Some(recipe) = &self.recipe else {
            return Ok(None);
        };
        let table = Recipe::clone(recipe).assemble(self.name(), change, &self.runtime)?;
        Ok(table.map(|table| Self {
            directory: self.directory.clone(),
            ..table
        }))
    }
}

impl Recipe {
    /// The table under other hints, unless `change` changes none.
    pub fn assemble(
        mut self,
        name: &str,
        change: impl Fn(&mut JsonHints),
        runtime: &Runtime,
    ) -> Result<Option<Table>> {
        let mut is_changed = false;
        for source in &mut self.inventory.sources {
            let old = std::mem::replace(source, source.with_hints(&change));
            is_changed |= source.options != old.options;
        }
        let table = || Table::assemble(name, self.inventory, &self.options, runtime);
        is_changed.then(table).transpose()
    }
}

impl Source {
    fn with_hints(&self, change: impl Fn(&mut JsonHints)) -> Self {
        let mut options = ReadOptions::clone(&self.options);
        change(&mut options.json);
        Self {
            options: Arc::new(options),
            ..self.clone()
        }
    }
}

pub(super) fn json_types(files: &[DataFile]) -> impl Iterator<Item = &dyn JsonTypes> {
    let readers = files.iter().filter_map(|file| file.reader.as_ref());
    readers.filter_map(|reader| reader.json_types())
}

fn mixed_places(files: &[DataFile]) -> BTreeSet<Place> {
    json_types(files).flat_map(JsonTypes::mixed).collect()
}

/// Makes a place that is mixed in one file mixed in all, so that a value reads alike in each.
pub(super) fn agree_on_mixed(files: &mut [DataFile], runtime: &Runtime) -> Result<()> {
    let mixed = mixed_places(files);
    let differs = |file: &&mut DataFile| {
        json_types(std::slice::from_ref(file)).any(|types| types.mixed() != mixed)
    };
    let odd: Vec<_> = files.iter_mut().filter(differs).collect();
    let sources = odd.iter().filter_map(|file| file.source.as_ref());
    let sources = sources.map(|source| source.with_hints(|hints| hints.mixed.clone_from(&mixed)));
    let opened = open_files(sources.collect(), runtime)?;
    for (file, opened) in odd.into_iter().zip(opened) {
        *file = opened;
    }
    Ok(())
}
