//! From a list of files to a table: reads their metadata, and settles columns, partitions and splits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::columns::{self, Union};
use super::filter::Filter;
use super::guard::decoding;
use super::inventory::{Declared, Inventory, Source, first_of};
use super::json::{Recipe, agree, json_types};
use super::{DataFile, Outline, Split, Table, TableOptions, partitions};
use crate::format::{self, FileReader, JsonTypes};
use crate::storage::concurrently;
use crate::syntax::Predicate;
use crate::value::{Field, Schema, Zone, find_name};
use crate::{Context, Error, Result, Runtime};

/// How many of the files' own notes a table passes on.
const NOTES: usize = 5;

impl Table {
    pub(super) fn assemble(
        name: &str,
        inventory: Inventory,
        options: &TableOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut guessed = None;
        let table = Self::unite(name, inventory, options, runtime, &mut guessed);
        // A failure may be owed to a guess, such as that of a `--where` on a key that comes late.
        match (table, guessed) {
            (Err(error), Some(recipe)) => recipe
                .assemble(name, |hints| hints.guess = false, runtime)?
                .ok_or(error),
            (table, _) => table,
        }
    }

    /// Sets `guessed` if the types of some file are a guess.
    fn unite(
        name: &str,
        inventory: Inventory,
        options: &TableOptions,
        runtime: &Runtime,
        guessed: &mut Option<Recipe>,
    ) -> Result<Self> {
        let Inventory {
            declared,
            description,
            mut sources,
            sample,
            mut notes,
        } = inventory;
        let partition_fields = partition_columns(&mut sources, sample.as_ref(), &declared)?;
        let mut files = open_files(sources, runtime)?;
        let recipe = json_types(&files).next().map(|_| Recipe {
            inventory: Inventory {
                declared: declared.clone(),
                description: description.clone(),
                sources: files
                    .iter()
                    .filter_map(|file| file.source.clone())
                    .collect(),
                sample: sample.clone(),
                notes: notes.clone(),
            },
            options: options.clone(),
        });
        *guessed = recipe
            .clone()
            .filter(|_| json_types(&files).any(JsonTypes::is_guess));
        agree(&mut files, runtime)?;
        let sample = open_files(sample.into_iter().collect(), runtime)?;
        let every_file = files.iter().chain(&sample);
        let stored = data_columns(every_file, &declared, &partition_fields, &mut notes)?;
        // A Delta log gives each file's partition, whatever the file holds.
        let checks_twins = !options.trust_partitions && !matches!(declared, Declared::Logged(..));
        let (mut fields, file_zone) = match declared {
            Declared::Logged(schema, _) => (schema.data_fields().to_vec(), Zone::default()),
            _ => (stored.clone(), options.zone.clone()),
        };
        let partition_columns = partition_fields.len();
        fields.extend(partition_fields);
        let outline = Outline {
            name: name.to_owned(),
            schema: Schema {
                fields,
                partition_columns,
            },
            stored,
            predicate: options.r#where.clone(),
            filtered: None,
            zone: options.zone.clone(),
            file_zone,
            checks_twins,
        };
        notes.extend(file_notes(&files));
        Ok(Self {
            description,
            notes,
            recipe: recipe.map(Box::new),
            ..Self::new(outline, files, runtime)?
        })
    }

    /// Places files whose metadata has been read under an outline.
    pub(super) fn new(
        outline: Outline,
        mut files: Vec<DataFile>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let filter = row_filter(&outline).at(&outline.name)?;
        let (mut splits, mut partitions) = (Vec::new(), Vec::new());
        let (mut known_partitions, mut known_columns) = (HashMap::new(), HashMap::new());
        for index in 0..files.len() {
            let (before, [file, ..]) = files.split_at_mut(index) else {
                unreachable!("the index is that of a file");
            };
            if let Some(source) = file
                .source
                .as_ref()
                .filter(|source| !source.keys.is_empty())
            {
                let columns = outline.schema.partition_fields();
                let partition = partitions::parse(&source.keys, columns, &outline.file_zone);
                let partition = partition.at(&source.file.location)?;
                // Names cannot tell `a=1/b=2/b=3` with a slash in `a` from one with a slash in `b`.
                let identity = format!("{:?}", partition.values);
                file.partition = Some(*known_partitions.entry(identity).or_insert_with(|| {
                    partitions.push(partition);
                    partitions.len() - 1
                }));
            }
            let find = |own: &Vec<Field>| Arc::from(columns::positions(&outline.stored, own));
            file.positions = Arc::clone(match before.last().filter(|last| last.is_like(file)) {
                Some(last) => &last.positions,
                None => known_columns
                    .entry(file.named_columns())
                    .or_insert_with_key(find),
            });
            let first = splits.len();
            splits.extend(file.plan_splits(index, filter.is_some()));
            file.splits = first..splits.len();
        }
        Ok(Self {
            outline,
            files,
            splits,
            partitions,
            filter,
            description: None,
            directory: None,
            notes: Vec::new(),
            recipe: None,
            runtime: runtime.clone(),
        })
    }
}

impl DataFile {
    pub(super) fn new(source: Option<Source>, reader: Option<Box<dyn FileReader>>) -> Self {
        Self {
            partition: None,
            splits: 0..0,
            source,
            reader,
            positions: Arc::default(),
        }
    }

    /// Whether two files are sure to have the same [named columns](Self::named_columns).
    fn is_like(&self, other: &Self) -> bool {
        let options = |file: &Self| file.source.as_ref().map(|it| Arc::as_ptr(&it.options));
        self.schema() == other.schema() && options(self) == options(other)
    }

    fn named_columns(&self) -> Vec<Field> {
        let fields = self.schema().map_or(&[][..], |schema| &schema.fields);
        match &self.source {
            Some(source) => columns::named(fields, &source.options),
            None => fields.to_vec(),
        }
    }

    fn plan_splits(&self, file: usize, filtered: bool) -> impl Iterator<Item = Split> {
        let sizes = self.reader.iter().flat_map(|reader| reader.splits());
        let mut start = 0u64;
        sizes.enumerate().map(move |(index, size)| {
            let stored_rows = size.rows.map(|rows| start..start.saturating_add(rows));
            start = stored_rows.as_ref().map_or(start, |rows| rows.end);
            let deleted = self.deleted(&stored_rows).len() as u64;
            Split {
                file,
                bytes: size.bytes,
                rows: size.rows.filter(|_| !filtered).map(|rows| rows - deleted),
                partition: self.partition,
                index,
                stored_rows,
            }
        })
    }
}

/// Reads the metadata of each file that has any bytes.
pub(super) fn open_files(sources: Vec<Source>, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let open = |Source { file, options, .. }: &Source| {
        let open = || decoding(&file.location, || format::open(file, options, runtime));
        (file.size > 0).then(open).transpose()
    };
    let is_local = |source: &Source| source.file.location.local_path().is_some();
    let readers = match sources.iter().all(is_local) {
        true => runtime.each("opening", sources.len(), |at| open(&sources[at]))?,
        false => concurrently(&sources, |source| {
            runtime.check().and_then(|()| open(source))
        })?,
    };
    let file = |(source, reader)| DataFile::new(Some(source), reader);
    Ok(sources.into_iter().zip(readers).map(file).collect())
}

/// The partition columns, which every file has to lie under in the same order.
fn partition_columns(
    sources: &mut Vec<Source>,
    sample: Option<&Source>,
    declared: &Declared,
) -> Result<Vec<Field>> {
    let filled = sources
        .iter()
        .chain(sample)
        .find(|source| source.file.size > 0);
    let model = filled.or(sources.iter().max_by_key(|source| source.keys.len()));
    let is_declared = |schema: &Schema| match declared {
        Declared::Types(_) => model.is_none(),
        _ => schema.partition_columns > 0,
    };
    let (fields, witness) = match (declared.schema(), model) {
        (Some(schema), _) if is_declared(schema) => {
            (schema.partition_fields().to_vec(), "the table".to_owned())
        }
        (_, Some(model)) => (
            partitions::columns(&model.keys, declared),
            model.file.location.to_string(),
        ),
        (_, None) => return Ok(Vec::new()),
    };
    let expected: Vec<_> = fields
        .iter()
        .map(|field| field.name.to_lowercase())
        .collect();
    let names = |source: &Source| -> Vec<_> {
        let keys = source.keys.iter();
        keys.map(|(name, _)| name.to_lowercase()).collect()
    };
    // A zero-byte file outside the partitions is some tool's marker.
    sources.retain(|source| source.file.size > 0 || names(source) == expected);
    match sources.iter().find(|source| names(source) != expected) {
        None => Ok(fields),
        Some(stray) => Err(Error::data(format!(
            "mixed partition depths or columns: {} is partitioned by ({}), but {witness} by ({}); \
             move the stray files, or pick files with a glob",
            stray.file.location,
            names(stray).join(", "),
            expected.join(", ")
        ))),
    }
}

/// The data columns, as files name them.
fn data_columns<'a>(
    files: impl Iterator<Item = &'a DataFile>,
    declared: &Declared,
    partition_fields: &[Field],
    notes: &mut Vec<String>,
) -> Result<Vec<Field>> {
    if let Declared::Logged(_, stored) = declared {
        return Ok(stored.clone());
    }
    let is_partition = |field: &Field| find_name(partition_fields, &field.name).is_some();
    let mut wanted = declared
        .schema()
        .map_or(Vec::new(), |schema| schema.fields.clone());
    wanted.retain(|field| !is_partition(field));
    let open = !matches!(declared, Declared::Exactly(_));
    let (mut union, mut seen) = (Union::default(), HashSet::new());
    let mut last = None;
    for file in files.filter(|file| !last.replace(*file).is_some_and(|last| last.is_like(file))) {
        let (Some(stored), own) = (file.file(), file.named_columns()) else {
            continue;
        };
        if own.is_empty() || !seen.insert(own.clone()) {
            continue;
        }
        if !wanted.is_empty()
            && columns::positions(&wanted, &own)
                .iter()
                .all(Option::is_none)
        {
            return Err(Error::data(format!(
                "{}: it has none of the declared columns, such as `{}`; its own start with `{}`. \
                 Correct the declaration, or give --no-header if the first line is a row",
                stored.location, wanted[0].name, own[0].name
            )));
        }
        // Only the columns that are read need a common type.
        let settled = if open { &wanted } else { &own };
        union.add(
            &stored.location,
            &own,
            &[settled, partition_fields].concat(),
        )?;
    }
    let mut found = union.fields;
    for Field { name, .. } in found.extract_if(.., |field| is_partition(field)) {
        notes.push(format!(
            "`{name}` is both in the files and in their directories' names"
        ));
    }
    if let (Declared::Types(schema), false) = (declared, found.is_empty()) {
        // The path leads into one partition, so that nothing gives these their values.
        let is_given = |field: &Field| find_name(&found, &field.name).is_some();
        wanted.retain(|field| is_given(field) || !schema.partition_fields().contains(field));
    }
    let fields = columns::overlay(&wanted, &found, open);
    if let left_out @ [first, ..] = &columns::left_out(&fields, &found)[..] {
        let names = first_of(format_args!("`{first}`"), left_out.len());
        notes.push(format!(
            "in the files but not declared, so not read: {names}"
        ));
    }
    Ok(fields)
}

/// The predicate, if it reads a data column. Else every partition that is left matches whole.
fn row_filter(outline: &Outline) -> Result<Option<Filter>> {
    let Some(text) = outline
        .predicate
        .as_ref()
        .filter(|_| !outline.stored.is_empty())
    else {
        return Ok(None);
    };
    let filter = Filter::new(&Predicate::parse(text)?, outline.filtered(), &outline.zone)?;
    let is_settled = !filter.columns.is_empty()
        && filter
            .columns
            .iter()
            .all(|column| *column >= outline.stored.len());
    Ok((!is_settled).then_some(filter))
}

/// Each thing that files say about how they were read, once.
fn file_notes(files: &[DataFile]) -> Vec<String> {
    let (mut notes, mut counts) = (Vec::new(), HashMap::new());
    for file in files {
        for note in file.reader.iter().flat_map(|reader| reader.notes()) {
            *counts.entry(note.clone()).or_insert_with(|| {
                notes.extend(file.file().map(|file| (&file.location, note)));
                0
            }) += 1;
        }
    }
    let line = |(first, note): &(_, String)| match files.len() {
        1 => note.clone(),
        _ => format!("{}: {note}", first_of(first, counts[note])),
    };
    let mut lines: Vec<_> = notes.iter().take(NOTES).map(line).collect();
    if notes.len() > NOTES {
        lines.push(format!("{} more notes on files", notes.len() - NOTES));
    }
    lines
}
