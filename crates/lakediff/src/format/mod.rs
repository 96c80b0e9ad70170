//! File formats: each plans a file's splits, reads them, and writes files.

mod arrow;
mod dispatch;
mod hints;
mod misfits;
mod options;
mod orc;
pub mod parquet;
mod text;

use std::ops::Range;

pub use dispatch::{create, open, unwritable};
pub use hints::{Content, Contents, JsonHints, JsonTypes, Place, Step};
pub(crate) use options::character;
pub use options::{Format, ReadOptions, WriteOptions};

use crate::value::{Batch, Batches, Schema};
use crate::{Error, Result};

/// The size of a piece of a file that one thread reads alone.
#[derive(Clone, Copy, Debug)]
pub struct SplitSize {
    /// Bytes as stored.
    pub bytes: u64,
    /// Rows, where the format knows them without reading.
    pub rows: Option<u64>,
}

/// A file whose metadata has been read. It holds no descriptor between reads.
pub trait FileReader: Send + Sync {
    /// The columns of the file.
    fn schema(&self) -> &Schema;

    /// The file's splits. The same file and options always give the same splits.
    fn splits(&self) -> Vec<SplitSize>;

    /// Reads `columns`, which are distinct and in any order, of one split.
    ///
    /// With `rows`, it gives only the rows with those ids, which rise and come from an earlier read.
    fn read<'a>(
        &'a self,
        split: usize,
        columns: &[usize],
        rows: Option<&'a [u32]>,
    ) -> Result<Batches<'a>>;

    /// Whether reading some columns costs nothing for the others.
    fn is_columnar(&self) -> bool {
        false
    }

    /// What the report should say about how the file was read, such as skipped title lines.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The options that make more files with this one's physical types and codec.
    fn write_options(&self) -> Option<WriteOptions> {
        None
    }

    /// Whether its batches can hold [`Flaw`](crate::value::Flaw)s.
    fn may_have_flaws(&self) -> bool {
        false
    }

    /// Whether its types are only those that JSON's values suggest.
    fn has_json_types(&self) -> bool {
        self.json_types().is_some_and(|types| !types.is_declared())
    }

    /// What it knows of its types, if it is JSON.
    fn json_types(&self) -> Option<&dyn JsonTypes> {
        None
    }

    /// Names the dialect of [`read_joined`](Self::read_joined), if the format offers it.
    fn joined_dialect(&self) -> Option<String> {
        None
    }

    /// Reads each span of adjacent columns as one binary column, without taking the cells apart.
    ///
    /// In files of one dialect, two joined values are equal exactly when all their cells are.
    /// Rows have the same ids as in [`read`](Self::read).
    fn read_joined(&self, _split: usize, _spans: &[Range<usize>]) -> Result<Batches<'_>> {
        Err(not_joined())
    }
}

fn not_joined() -> Error {
    Error::unsupported("this format has no joined columns")
}

/// A file being written. Batches have the columns of the schema that it was created with.
pub trait FileWriter: Send {
    /// Adds rows. A value that the format would not give back exactly is an error.
    fn write(&mut self, batch: &Batch) -> Result<()>;

    /// The bytes of memory that it holds.
    fn buffered(&self) -> usize;

    /// The bytes that it has passed on.
    fn written(&self) -> u64;

    /// Ends the stripe or row group, and so frees what is buffered.
    fn flush(&mut self) -> Result<()>;

    /// A writer of more row groups in the same file, for another thread, if the format has one.
    /// It is to be flushed before this one finishes, and never finished itself.
    fn fork(&self) -> Option<Box<dyn FileWriter>> {
        None
    }

    /// Ends the file, and flushes its destination.
    fn finish(self: Box<Self>) -> Result<()>;
}
