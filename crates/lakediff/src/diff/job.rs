//! A whole comparison as a front end asks for it: from two names to the result and its files.

use super::{Comparison, DiffOptions, OutOptions, compare};
use crate::table::{PairOptions, Table};
use crate::{Result, Runtime};

/// Every option of one comparison.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Job {
    #[command(flatten)]
    pub out: OutOptions,
    #[command(flatten)]
    pub diff: DiffOptions,
    #[command(flatten)]
    pub tables: PairOptions,
}

impl Job {
    /// The options to open tables with that are only to be compared. They spare JSON Lines the pass
    /// that finds its types, since a comparison can find them on its way.
    pub fn opening(&self) -> PairOptions {
        let mut options = self.tables.clone();
        options.both.read.json.guess = true;
        options
    }

    /// Compares two tables that were opened with [`PairOptions::open`], and writes `--out`.
    pub fn run(&self, tables: [Table; 2], runtime: &Runtime) -> Result<Comparison> {
        let destination = self.out.destination(&tables, &self.tables.both.settings)?;
        let comparison = compare(tables, &self.diff, &self.tables.both.zone, runtime)?;
        if let Some(directory) = destination {
            comparison.write(&directory, self.out.out_format)?;
        }
        Ok(comparison)
    }
}
