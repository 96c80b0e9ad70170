//! The directories that a write has to create, so that a failed one can take them away again.

use super::Location;

/// Directories that did not exist before a write. Dropping this removes those that stayed empty.
#[derive(Default)]
pub struct NewDirectories(Vec<Location>);

impl NewDirectories {
    /// Notes which of `directory` and those above it are missing. It creates none.
    pub fn down_to(directory: &Location) -> Self {
        let upwards = std::iter::successors(Some(directory.clone()), Location::parent);
        let is_missing = |at: &Location| at.has_directories() && matches!(at.stat(), Ok(None));
        Self(upwards.take_while(is_missing).collect())
    }

    /// Like [`down_to`](Self::down_to), for the directory that holds `file`.
    pub fn above(file: &Location) -> Self {
        file.parent()
            .map_or_else(Self::default, |directory| Self::down_to(&directory))
    }
}

impl Drop for NewDirectories {
    fn drop(&mut self) {
        for directory in &self.0 {
            // The failure that stopped the write is the one to report.
            let _ = directory.remove_empty_dir();
        }
    }
}
