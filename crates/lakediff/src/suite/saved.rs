//! Keeps each table's result in a file of its own, so that a run can be resumed.

use std::io::Write;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::storage::{Location, NewDirectories, Settings};
use crate::{Context, Result};

const VERSION: u32 = 1;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub struct Saved {
    directory: PathBuf,
    _new: NewDirectories,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Of the options and of both sides' files. An outcome without a report has none.
    fingerprint: Option<String>,
    #[serde(flatten)]
    outcome: Outcome,
}

/// A table's name as one harmless segment of a path.
pub fn file_name(table: &str) -> String {
    utf8_percent_encode(table, ESCAPED).to_string()
}

impl Saved {
    pub fn open(directory: &Path) -> Result<Self> {
        let location = Location::parse(&directory.to_string_lossy(), &Settings::default());
        let new = location.map(|location| NewDirectories::down_to(&location));
        std::fs::create_dir_all(directory)
            .at(format_args!("{} (see --results)", directory.display()))?;
        Ok(Self {
            directory: directory.to_owned(),
            _new: new.unwrap_or_default(),
        })
    }

    fn path(&self, table: &str) -> PathBuf {
        self.directory.join(format!("{}.json", file_name(table)))
    }

    /// The saved outcome, if nothing that it depends on has changed. A damaged one is made anew.
    pub fn get(&self, table: &str, fingerprint: &str) -> Option<Outcome> {
        let stored: Stored = serde_json::from_slice(&std::fs::read(self.path(table)).ok()?).ok()?;
        (stored.version == VERSION && stored.fingerprint? == fingerprint).then_some(stored.outcome)
    }

    /// Replaces the table's file in one step. Only its owner can read it, since it holds example rows.
    pub fn put(&self, outcome: &Outcome, fingerprint: Option<String>) -> Result<()> {
        let path = self.path(&outcome.name);
        let write = || -> std::io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
            file.write_all(&serde_json::to_vec_pretty(&Stored {
                version: VERSION,
                fingerprint,
                outcome: outcome.clone(),
            })?)?;
            file.persist(&path)?;
            Ok(())
        };
        write().at(path.display())
    }
}
