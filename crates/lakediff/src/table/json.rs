//! Opens the JSON files of a table again under other hints, to agree or to take back a guess.

use std::sync::Arc;

use super::assemble::open_files;
use super::inventory::{Inventory, Source};
use super::{DataFile, Outline, Table, TableOptions};
use crate::format::{Content, Contents, JsonHints, JsonTypes, ReadOptions};
use crate::{Result, Runtime};

/// What a table with JSON files was assembled from, less the files.
#[derive(Clone)]
pub(super) struct Recipe {
    pub inventory: Inventory,
    pub options: TableOptions,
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
        let Some(recipe) = self.recipe.as_ref().filter(|_| self.is_guessed()) else {
            return Ok(None);
        };
        self.reopen(Recipe::clone(recipe), |hints| hints.guess = false)
    }

    /// The table with more hints, unless it has them all. `--where` selects the rows that it did.
    pub(super) fn with_hints(&self, more: &JsonHints) -> Result<Option<Self>> {
        let Some(mut recipe) = self.recipe.as_deref().cloned() else {
            return Ok(None);
        };
        recipe.options.r#where = None;
        let Some(table) = self.reopen(recipe, |hints| {
            hints.maps.extend(more.maps.iter().cloned());
            hints.holds.extend(more.holds.iter().cloned());
        })?
        else {
            return Ok(None);
        };
        let outline = Outline {
            predicate: self.outline.predicate.clone(),
            filtered: Some(self.outline.filtered().to_vec()),
            ..table.outline
        };
        Ok(Some(Self {
            description: table.description,
            directory: table.directory,
            notes: table.notes,
            recipe: table.recipe,
            ..Self::new(outline, table.files, &self.runtime)?
        }))
    }

    fn reopen(&self, recipe: Recipe, change: impl Fn(&mut JsonHints)) -> Result<Option<Self>> {
        let table = recipe.assemble(self.name(), change, &self.runtime)?;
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
