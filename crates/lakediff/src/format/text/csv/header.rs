//! Names the columns of a CSV file.

use std::collections::HashSet;

use super::sample::{Row, Sample, is_figure};
use crate::format::ReadOptions;
use crate::limits::MAX_COLUMNS;
use crate::{Error, Result};

/// What the first row says of the others.
pub struct Header {
    pub names: Vec<String>,
    /// The fields in the first row of data. Those after the columns are empty.
    pub width: usize,
    /// The fields that a row may have.
    pub most: usize,
    pub notes: Vec<String>,
}

impl Header {
    /// Reads the first row of `sample`, or with `--no-header` counts its fields.
    pub fn new(sample: &Sample, first: Row, options: &ReadOptions) -> Result<Self> {
        if first.width() > MAX_COLUMNS {
            let problem = format!("it has more than {MAX_COLUMNS} columns; check --delimiter");
            return Err(Error::unsupported(problem));
        }
        let mut notes = Vec::new();
        // Spreadsheets and some exports end every line with delimiters.
        let used = || {
            sample
                .rows(0)
                .map(Row::reach)
                .max()
                .unwrap_or(0)
                .min(first.width())
        };
        let names = match (&options.declared, options.no_header) {
            (None, true) => (0..first.width()).map(numbered).collect(),
            (Some(declared), true) => {
                let fields = declared.data_fields();
                if first.width() > fields.len() && used() > fields.len() {
                    return Err(Error::data(format!(
                        "it has {} fields in a row, but {} columns are declared",
                        first.width(),
                        fields.len()
                    )));
                }
                fields
                    .iter()
                    .take(first.width())
                    .map(|field| field.name.clone())
                    .collect()
            }
            (_, false) => {
                let count = if first.reach() == first.width() {
                    first.width()
                } else {
                    used()
                };
                written_names(first, count.max(1), &mut notes)
            }
        };
        let data = sample
            .rows(first.index + usize::from(!options.no_header))
            .next();
        let data = data.filter(|row| row.width() >= names.len() && row.reach() <= names.len());
        let width = data.map_or(first.width(), Row::width);
        Ok(Self {
            names,
            width,
            most: width.max(first.width()),
            notes,
        })
    }
}

/// Spark's name for a column that has none.
fn numbered(position: usize) -> String {
    format!("_c{position}")
}

fn written_names(row: Row, count: usize, notes: &mut Vec<String>) -> Vec<String> {
    let cells = row.cells().take(count);
    let mut names: Vec<_> = cells
        .map(|cell| String::from_utf8_lossy(&cell).trim().to_owned())
        .collect();
    if names.iter().any(|name| is_figure(name.as_bytes())) {
        notes.push(
            "its first line holds figures but is read as column names (see --no-header)".to_owned(),
        );
    }
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let mut seen = HashSet::new();
    for (position, name) in names.iter_mut().enumerate() {
        if name.is_empty() || !seen.insert(name.clone()) {
            let mut new = if name.is_empty() {
                numbered(position)
            } else {
                format!("{name}_{position}")
            };
            while !taken.insert(new.clone()) {
                new.push('_');
            }
            if !name.is_empty() {
                notes.push(format!("a second column named {name} is read as {new}"));
            }
            *name = new;
        }
    }
    names
}
