//! Opens a table of JSON Lines again, with what other columns say about its types.
//!
//! An object is a struct or a map, `1` in a column of strings is the number or the string, and a long
//! number is a double or a decimal. A file alone cannot tell which, but the table's other files can,
//! and the column that it is compared with or loaded into.

use std::sync::Arc;

use super::assemble::open_files;
use super::inventory::{Inventory, Source};
use super::{DataFile, Table, TableOptions};
use crate::format::{Content, Contents, JsonHints, JsonTypes, Place, ReadOptions, Step};
use crate::value::{Field, Pair, Schema, Side, Type, counterpart};
use crate::{Result, Runtime};

/// What a table with JSON files was assembled from, less the files.
#[derive(Clone)]
pub(super) struct Recipe {
    pub inventory: Inventory,
    pub options: TableOptions,
}

/// The columns that a table meets.
#[derive(Clone, Copy)]
pub(crate) enum Other<'a> {
    /// Those that it is compared with, and what those of them hold that are JSON.
    Compared(&'a Contents),
    /// Those that it is loaded into.
    Target,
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
    /// What the places of its JSON files hold.
    pub(crate) fn json_contents(&self) -> Contents {
        contents(&self.files)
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

    /// The table as it has to be read to meet the columns of `schema`, if that is not as it is.
    ///
    /// `pairs` pairs the columns, given its own for `side`.
    pub(crate) fn meeting(
        &self,
        side: Side,
        schema: &Schema,
        other: Other,
        pairs: &dyn Fn([&Schema; 2]) -> Result<Vec<Pair>>,
    ) -> Result<Option<Self>> {
        if self.recipe.is_none() {
            return Ok(None);
        }
        let mut schemas = [schema; 2];
        schemas[side] = self.schema();
        let (mut new, contents) = (JsonHints::default(), self.json_contents());
        for Meeting { places, types, .. } in meetings(schemas, &pairs(schemas)?) {
            let (place, theirs) = (places[side].clone(), types[side.other()]);
            let Some(&own) = contents.get(&place) else {
                continue;
            };
            let needed = match (own, theirs, other) {
                (Content::Objects | Content::Binaries | Content::Mixed, Type::Map(..), _) => {
                    new.maps.insert(place);
                    continue;
                }
                (.., Other::Compared(json))
                    if let Some(&theirs) = json.get(&places[side.other()]) =>
                {
                    against_json(own, theirs)
                }
                // An integer is written in only one way.
                (Content::Exact, ..) if *types[side] == Type::BigInt => None,
                _ => against_type(own, theirs, other),
            };
            let needed = needed.filter(|needed| *needed != own);
            new.holds.extend(needed.map(|needed| (place, needed)));
        }
        let Some(table) = self.reopen(|hints| {
            hints.maps.extend(new.maps.iter().cloned());
            hints.holds.extend(new.holds.iter().cloned());
        })?
        else {
            return Ok(None);
        };
        // The values of a map can be paired only now, and may hold more maps.
        let deeper = table.meeting(side, schema, other, pairs)?;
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

/// How values have to be read to equal just the same ones among other JSON.
fn against_json(own: Content, theirs: Content) -> Option<Content> {
    match (own, theirs) {
        (Content::Strings | Content::Arrays | Content::Objects, Content::Mixed) => Some(theirs),
        _ if own.with(theirs).is_number() && own.with(theirs) > Content::Doubles => {
            Some(Content::Numerals)
        }
        (Content::Rounded, _) => Some(Content::Long),
        _ => None,
    }
}

/// How values have to be read for each to convert to `ty` by itself, whatever the others are.
fn against_type(own: Content, ty: &Type, other: Other) -> Option<Content> {
    let is_loaded = matches!(other, Other::Target);
    match (own, ty) {
        (_, Type::Null) => None,
        (Content::Mixed, _) => Some(Content::Unquoted),
        (Content::Doubles | Content::Rounded, Type::Float) => Some(Content::Long),
        (Content::Rounded, Type::Double | Type::Text(_)) => None,
        (Content::Rounded, _) => Some(Content::Long),
        (Content::Exact | Content::Doubles | Content::Arrays | Content::Objects, _) => {
            (is_loaded && ty.is_string()).then_some(Content::Written)
        }
        _ => None,
    }
}

/// What holds the values of all files, in each place.
fn contents(files: &[DataFile]) -> Contents {
    let mut all = Contents::new();
    for (place, content) in json_types(files).flat_map(JsonTypes::contents) {
        let known = all.entry(place).or_insert(content);
        *known = known.with(content);
    }
    all
}

/// Opens files again until a value reads alike in each, as it would if they were one file.
pub(super) fn agree(files: &mut [DataFile], runtime: &Runtime) -> Result<()> {
    let all = contents(files);
    let widened = |file: &DataFile| {
        let own = json_types(std::slice::from_ref(file)).flat_map(JsonTypes::contents);
        let needed = own.filter_map(|(place, own)| match (own, all[&place]) {
            (Content::Doubles, Content::Rounded) => None,
            (_, needed) => (needed != own).then_some((place, needed)),
        });
        let needed: Vec<_> = needed.collect();
        let old = file.source.as_ref().filter(|_| !needed.is_empty())?;
        let new = old.with_hints(|hints| hints.holds.extend(needed.iter().cloned()));
        (new.options != old.options).then_some(new)
    };
    let odd = (files.iter().enumerate()).filter_map(|(at, file)| Some((at, widened(file)?)));
    let (odd, sources): (Vec<_>, Vec<_>) = odd.unzip();
    if odd.is_empty() {
        return Ok(());
    }
    for (at, opened) in odd.into_iter().zip(open_files(sources, runtime)?) {
        files[at] = opened;
    }
    // A file's integers may turn out to be too long for the others' doubles.
    agree(files, runtime)
}
