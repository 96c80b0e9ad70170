//! One staged file, while it is being written.

use crate::commit::Transaction;
use crate::format::{self, FileWriter, Format, WriteOptions};
use crate::load::design::Design;
use crate::storage::{Location, Upload};
use crate::value::Schema;
use crate::{Context, Result};

pub(super) struct Lane {
    staged: Location,
    upload: Upload,
    pub writer: Box<dyn FileWriter>,
    /// The sink's count of writes when this last had one.
    pub last_write: u64,
}

impl Lane {
    /// Starts a file that the commit will move to `directory`.
    pub fn open(transaction: &Transaction, directory: &Location, design: &Design) -> Result<Self> {
        let staged = transaction.stage(directory, &extension(&design.write))?;
        let upload = staged.create()?;
        let schema = Schema::new(design.schema.data_fields().to_vec());
        let writer = format::create(Box::new(upload.clone()), &schema, &design.write)?;
        Ok(Self {
            staged,
            upload,
            writer,
            last_write: 0,
        })
    }

    /// Ends the file's content, and gives its place and what is left to finish.
    pub fn close(self) -> Result<(Location, Upload)> {
        self.writer.finish().at(&self.staged)?;
        Ok((self.staged, self.upload))
    }
}

/// Hive and Spark find the codec of a text file by the end of its name.
fn extension(options: &WriteOptions) -> String {
    let format = match options.format {
        Format::Parquet => return "parquet".to_owned(),
        Format::Orc => return "orc".to_owned(),
        Format::Csv => "csv",
        Format::Jsonl => "json",
        Format::Hive | Format::Arrow => "",
    };
    let codec = match options
        .compression
        .as_deref()
        .map(str::to_lowercase)
        .as_deref()
    {
        Some("gzip") => "gz",
        Some("zstd") => "zst",
        Some("bzip2") => "bz2",
        _ => "",
    };
    format!("{format}.{codec}")
}
