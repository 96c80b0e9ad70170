//! A schema and its splits, whatever the name stood for.
//!
//! Opening a table takes two steps. An [`Inventory`](inventory::Inventory) says which files hold the
//! rows, from directories, a catalog or a Delta log, and leaves out the partitions that `--where`
//! rules out. Then the files' metadata is read, and their columns are united with the declared ones.

mod assemble;
mod columns;
mod delta;
mod directory;
mod filter;
mod foreign;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod guard;
mod held;
mod infer;
mod inventory;
mod json;
mod meeting;
mod open;
mod options;
mod pair;
mod partitions;
mod plan;
mod read;
mod select;
mod stream;
mod twins;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

pub(crate) use self::columns::is_numbered;
pub(crate) use self::filter::Filter;
use self::inventory::Source;
pub(crate) use self::meeting::{Meeting, Other, meetings, pair};
pub use self::options::TableOptions;
pub use self::pair::PairOptions;
pub use self::plan::Plan;
pub use self::select::Selected;
pub use self::stream::Shape;
use crate::catalog::Description;
use crate::format::{FileReader, WriteOptions};
use crate::storage::{File, Location};
use crate::value::{Field, Schema, Value, Zone};
use crate::{Result, Runtime};

/// Rows under one schema, in splits that threads read apart from each other.
///
/// ```
/// use lakediff::table::{Table, TableOptions};
/// use lakediff::{Runtime, RuntimeOptions};
///
/// let directory = tempfile::tempdir()?;
/// for (day, rows) in [("day=1", "id\n1\n2\n"), ("day=2", "id\n3\n")] {
///     std::fs::create_dir(directory.path().join(day))?;
///     std::fs::write(directory.path().join(day).join("rows.csv"), rows)?;
/// }
/// let options = TableOptions { r#where: Some("day < 2".into()), ..TableOptions::default() };
/// let runtime = Runtime::new(&RuntimeOptions::default())?;
/// let table = Table::open(directory.path().to_str().unwrap(), &options, &runtime)?;
///
/// assert_eq!(table.partitions()[0].name, "day=1");
/// assert_eq!(table.splits().len(), 1);
/// assert_eq!(table.read(0, &[0, 1], None)?.next().unwrap()?.rows, 2);
/// # Ok::<(), lakediff::Error>(())
/// ```
pub struct Table {
    outline: Outline,
    files: Vec<DataFile>,
    splits: Vec<Split>,
    partitions: Vec<Partition>,
    /// `--where`, unless the choice of partitions has settled it.
    filter: Option<Filter>,
    description: Option<Description>,
    /// The directory whose files it holds, unless it is a file, a glob or a stream.
    directory: Option<Location>,
    notes: Vec<String>,
    /// How to open it again, if it has JSON files.
    recipe: Option<Box<json::Recipe>>,
    runtime: Runtime,
}

/// What every file of a table is read as.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Outline {
    name: String,
    schema: Schema,
    /// The data columns under the names that files have for them. Only Delta's differ.
    stored: Vec<Field>,
    predicate: Option<String>,
    /// The columns as the predicate sees them, if they have since been read in other types.
    filtered: Option<Vec<Field>>,
    /// For the timestamps in the predicate.
    zone: Zone,
    /// For a file whose timestamps are on another clock than the table's.
    file_zone: Zone,
    /// Whether a partition column that a file also stores has to hold its directory's value.
    checks_twins: bool,
}

impl Outline {
    /// The columns as the predicate sees them.
    fn filtered(&self) -> &[Field] {
        self.filtered.as_ref().unwrap_or(&self.schema.fields)
    }
}

/// A piece of a file that one thread reads alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    /// Its place in [`Table::files`].
    pub file: usize,
    /// Bytes as stored.
    pub bytes: u64,
    /// The rows that a read gives, where that is known without reading.
    pub rows: Option<u64>,
    /// Its place in [`Table::partitions`].
    pub partition: Option<usize>,
    /// Its place among the splits of its file.
    index: usize,
    /// Which rows of its file it holds, deleted ones included.
    stored_rows: Option<Range<u64>>,
}

/// One combination of the partition columns' values, however its directories spell it.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    /// Such as `dt=2024-01-31/city=New York`, with no escapes.
    pub name: String,
    /// One for each partition column.
    pub values: Vec<Value>,
}

/// A file of a table, or the rows of a stream.
pub struct DataFile {
    /// Its place in [`Table::partitions`].
    pub partition: Option<usize>,
    /// Its places in [`Table::splits`]. A zero-byte file has none.
    pub splits: Range<usize>,
    source: Option<Source>,
    reader: Option<Box<dyn FileReader>>,
    /// The position in the file of each data column of the table.
    positions: Arc<[Option<usize>]>,
}

impl Split {
    /// The most rows that a read gives, where that is known without reading.
    pub fn stored_row_count(&self) -> Option<u64> {
        self.stored_rows.as_ref().map(|rows| rows.end - rows.start)
    }
}

impl DataFile {
    /// Where it is stored. The rows of a stream are not.
    pub fn file(&self) -> Option<&File> {
        self.source.as_ref().map(|source| &source.file)
    }

    /// The options that make more files like it, if it is Parquet or ORC.
    pub fn write_options(&self) -> Option<WriteOptions> {
        self.reader.as_ref()?.write_options()
    }

    /// Its own columns. A zero-byte file has none.
    pub fn schema(&self) -> Option<&Schema> {
        self.reader.as_ref().map(|reader| reader.schema())
    }
}

impl Table {
    /// The name that it was opened by.
    pub fn name(&self) -> &str {
        &self.outline.name
    }

    /// Its columns, with the partition columns last.
    pub fn schema(&self) -> &Schema {
        &self.outline.schema
    }

    /// What its catalog, or the load that created it, says about it.
    pub fn description(&self) -> Option<&Description> {
        self.description.as_ref()
    }

    /// Its files, less those in partitions that `--where` rules out.
    pub fn files(&self) -> &[DataFile] {
        &self.files
    }

    /// The splits of its files, in order.
    pub fn splits(&self) -> &[Split] {
        &self.splits
    }

    /// The partitions that its files are in.
    pub fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    /// What a report should say about how it was read.
    pub fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }

    /// A digest of the names, sizes and versions of its files.
    pub fn digest(&self) -> String {
        let mut hash = Xxh3::new();
        for source in self.files.iter().filter_map(|file| file.source.as_ref()) {
            let File { size, version, .. } = &source.file;
            let (url, deleted) = (source.file.location.url(), source.deleted.len());
            hash.update(format!("{url}\0{size}\0{version}\0{deleted}\0").as_bytes());
        }
        format!("{:032x}", hash.digest128())
    }

    /// Whether any of its files lies across a network.
    pub fn is_remote(&self) -> bool {
        let mut files = self.files.iter().filter_map(DataFile::file);
        files.any(|file| file.location.local_path().is_none())
    }

    /// Whether it was opened with `--where`.
    pub fn is_filtered(&self) -> bool {
        self.outline.predicate.is_some()
    }

    /// The text of its `--where`.
    pub fn predicate(&self) -> Option<&str> {
        self.outline.predicate.as_deref()
    }

    /// Whether a file at this resolved location would replace one of its files, or be read as one.
    pub fn covers(&self, location: &Location) -> Result<bool> {
        let files = self
            .files
            .iter()
            .filter_map(DataFile::file)
            .map(|file| &file.location);
        let namesakes = files.filter(|file| file.name() == location.name());
        for own in self.directory.iter().chain(namesakes) {
            let own = own.resolved()?;
            if own == *location || location.relative_to(&own).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether its types are only those that JSON's values suggest.
    pub fn has_json_types(&self) -> bool {
        let mut readers = self.files.iter().filter_map(|file| file.reader.as_ref());
        readers.clone().next().is_some() && readers.all(|reader| reader.has_json_types())
    }

    /// Whether its batches can hold [`Flaw`](crate::value::Flaw)s.
    pub fn may_have_flaws(&self) -> bool {
        let mut readers = self.files.iter().filter_map(|file| file.reader.as_ref());
        readers.any(|reader| reader.may_have_flaws())
    }
}
