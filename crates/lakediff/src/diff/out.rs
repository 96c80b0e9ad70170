//! Writes every differing row to files.

use std::sync::Mutex;

use clap::ValueEnum;

use super::{Comparison, Differing};
use crate::format::parquet::{Layout, Timestamps};
use crate::format::{self, Format, WriteOptions};
use crate::runtime::{lock, unlocked};
use crate::storage::{Location, NewDirectories, Settings};
use crate::table::Table;
use crate::value::Clock;
use crate::{Context, Error, ErrorKind, Result};

/// Where the differing rows go.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct OutOptions {
    /// Write every differing row to left_only, right_only and changed in this directory
    #[arg(long, value_name = "DIR")]
    pub out: Option<String>,
    /// Format of those files
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "parquet",
        requires = "out"
    )]
    pub out_format: OutFormat,
}

/// A format for differing rows.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutFormat {
    #[default]
    Parquet,
    Orc,
    Jsonl,
    Csv,
}

impl OutOptions {
    /// The directory, if one was given. The files may not land in a table, or replace one.
    pub fn destination(
        &self,
        tables: &[Table; 2],
        settings: &Settings,
    ) -> Result<Option<Location>> {
        let Some(out) = &self.out else {
            return Ok(None);
        };
        let directory = Location::parse(out, settings)?;
        for kind in Differing::ALL {
            check_outside(tables, &self.out_format.file(&directory, kind), "--out")?;
        }
        Ok(Some(directory))
    }
}

/// Refuses an output `file` that would replace a compared file, or be read as part of a compared table.
pub fn check_outside(tables: &[Table; 2], file: &Location, flag: &str) -> Result<()> {
    let file = file.resolved()?;
    for table in tables {
        if table.covers(&file)? {
            return Err(inside_table(flag, table.name()));
        }
    }
    Ok(())
}

/// The refusal of an output that lies in a compared table.
pub(crate) fn inside_table(flag: &str, table: impl std::fmt::Display) -> Error {
    Error::refused(format!(
        "{flag} would write into {table}, which is being compared; choose another place"
    ))
}

impl OutFormat {
    fn parts(self) -> (Format, &'static str) {
        match self {
            Self::Parquet => (Format::Parquet, "parquet"),
            Self::Orc => (Format::Orc, "orc"),
            Self::Jsonl => (Format::Jsonl, "jsonl"),
            Self::Csv => (Format::Csv, "csv"),
        }
    }

    fn file(self, directory: &Location, kind: Differing) -> Location {
        directory.child(&format!("{}.{}", kind.name(), self.parts().1))
    }
}

/// Refuses a directory that holds the parts of an earlier run, which would pass for this one's.
pub fn check_no_parts(directory: &Location) -> Result<()> {
    for own in Differing::ALL.map(|kind| directory.child(kind.name())) {
        if own.stat()?.is_some() {
            return Err(Error::refused("it exists; remove it, or choose another --out").at(own));
        }
    }
    Ok(())
}

impl Comparison {
    /// Writes `left_only`, `right_only` and `changed` into a directory, each as one file.
    /// After a failure none of them is there.
    pub fn write(&self, directory: &Location, format: OutFormat) -> Result<()> {
        let _new = NewDirectories::down_to(directory);
        directory.create_dir()?;
        let written = self.write_each(format, |kind| Ok(format.file(directory, kind)));
        written.inspect_err(|_| {
            // Some files of this run, or the rest of an earlier one's, would pass for the result.
            for kind in Differing::ALL {
                let _ = format.file(directory, kind).delete();
            }
        })
    }

    /// Writes one of many parts into the directories `left_only`, `right_only` and `changed`.
    pub fn write_part(&self, directory: &Location, format: OutFormat, part: usize) -> Result<()> {
        self.write_each(format, |kind| {
            let own = directory.child(kind.name());
            own.create_dir()?;
            Ok(own.child(&format!("part-{part:05}.{}", format.parts().1)))
        })
    }

    fn write_each(
        &self,
        format: OutFormat,
        file: impl Fn(Differing) -> Result<Location>,
    ) -> Result<()> {
        let usual = WriteOptions::new(format.parts().0);
        // Fewer engines read these than microseconds, so they serve only where a value needs them.
        let finer = [Timestamps::Nanos, Timestamps::Int96].map(|wall_clocks| WriteOptions {
            parquet: Layout {
                instants: Timestamps::Int96,
                wall_clocks,
                ..Layout::default()
            },
            ..usual.clone()
        });
        for kind in Differing::ALL {
            let file = file(kind)?;
            let again = |written: Result<()>, options| match written {
                Err(error) if format == OutFormat::Parquet && error.kind() == ErrorKind::Data => {
                    self.write_file(kind, &file, options)
                }
                written => written,
            };
            let written = self.write_file(kind, &file, &usual);
            finer.iter().fold(written, again).at(&file)?;
        }
        Ok(())
    }

    fn write_file(&self, kind: Differing, file: &Location, options: &WriteOptions) -> Result<()> {
        let mut schema = self.schema(kind);
        if options.format == Format::Orc {
            // ORC's own timestamp is a wall clock. Spark's TIMESTAMP_NTZ is a number to other readers.
            schema
                .fields
                .iter_mut()
                .for_each(|field| field.ty = field.ty.with_clock(Clock::Ntz, Clock::Wall));
        }
        let upload = file.create()?;
        let first = format::create(Box::new(upload.clone()), &schema, options)?;
        let forks: Vec<_> = (1..self.runtime.threads())
            .map_while(|_| first.fork())
            .collect();
        let writers: Vec<_> = [first].into_iter().chain(forks).map(Mutex::new).collect();
        self.rows(kind, |batch| {
            let free = writers.iter().find_map(|writer| writer.try_lock().ok());
            let mut writer = free.unwrap_or_else(|| lock(&writers[0]));
            writer.write(&batch)?;
            match writer.buffered() as u64 > self.budget.per_thread() / 2 {
                true => writer.flush(),
                false => Ok(()),
            }
        })?;
        let mut writers = writers.into_iter().map(unlocked);
        let first = writers.next().expect("it was put first");
        writers.try_for_each(|mut fork| fork.flush())?;
        first.finish()?;
        upload.finish()
    }
}
