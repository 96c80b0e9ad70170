//! Keeps a suite's own files out of the tables that it compares.

use std::path::Path;

use super::Suite;
use crate::Result;
use crate::catalog::Target;
use crate::diff::inside_table;
use crate::storage::{self, Location, Settings};
use crate::table::TableOptions;
use crate::value::Side;

impl Suite {
    /// Refuses outputs that would replace a compared file, or be read as part of a table.
    ///
    /// It looks before any table is opened, since the first result is saved before the last table
    /// is read, and a table that fails to open needs the same care.
    pub(super) fn check_outside(&self, files: &[(&str, &Path)]) -> Result<()> {
        let mut outputs = Vec::new();
        for (flag, path) in files {
            let location = Location::parse(&path.to_string_lossy(), &Settings::default())?;
            outputs.push((*flag, location.resolved()?));
        }
        for job in self.cases.iter().map(|case| &case.job) {
            if let Some(out) = &job.out.out {
                let location = Location::parse(out, &job.tables.both.settings)?;
                outputs.push(("--out", location.resolved()?));
            }
        }
        for (case, side) in (self.cases.iter()).flat_map(|case| Side::BOTH.map(|side| (case, side)))
        {
            // A name that leads nowhere fails again when it is opened, and is reported then.
            let places =
                (case.job.tables.of(side)).and_then(|own| places(&case.tables[side], &own));
            for place in places.iter().flatten() {
                let is_inside = |(_, file): &&(_, Location)| file.relative_to(place).is_some();
                if let Some((flag, _)) = outputs.iter().find(is_inside) {
                    return Err(inside_table(flag, place));
                }
            }
        }
        Ok(())
    }
}

/// The files and directories that a name stands for, with links resolved.
fn places(name: &str, options: &TableOptions) -> Result<Vec<Location>> {
    let mut places = vec![match options.catalog.resolve(name, &options.settings)? {
        Target::Path(location) => location,
        Target::Named(catalog, name) => match catalog.table(&name)? {
            Some(table) => table.location,
            None => catalog.default_location(&name)?,
        },
    }];
    if storage::is_glob(name) {
        let matches = storage::glob(name, &options.settings)?;
        places.extend(matches.iter().map(|entry| entry.location().clone()));
    }
    places.iter().map(Location::resolved).collect()
}
