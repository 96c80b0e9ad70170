//! The directory that holds a table's records, and the names in it.
//!
//! ```text
//! .orders.lakediff/
//!   log/00000000000000000007.commit    the record: creating it is the commit
//!   log/00000000000000000007.done      its moves are finished
//!   staged/8-WRITER/                   files of a writer that aims at record 8
//!   removed/7/dt=1/part-0.orc          what record 7 took out of the table
//! ```

use std::os::unix::fs::MetadataExt;

use xxhash_rust::xxh3::xxh3_128;

use super::record::{MARKER_PREFIX, Record};
use crate::catalog::{layout, stored};
use crate::storage::{self, Entry, Location};
use crate::{Error, ErrorKind, Result};

const INSIDE: &str = "_lakediff";

/// A table's records, as one listing showed them.
#[derive(Clone)]
pub(super) struct Log {
    pub table: Location,
    pub home: Location,
    inside: bool,
    /// The number and the suffix of each file in `log/`.
    listed: Vec<(u64, String)>,
    /// Files in `log/` that a writer had not yet given their name.
    pub drafts: Vec<Location>,
}

impl Log {
    /// Lists the records of the table in `table`. There may be none.
    pub(super) fn find(table: &Location) -> Result<Self> {
        let inside = Self::at(table, table.child(INSIDE), true);
        // All the names that links give to a directory share one log.
        let Some(sibling) = layout::sibling(&table.resolved()?) else {
            return inside.relisted();
        };
        let both = [inside, Self::at(table, sibling, false)];
        let listed = storage::concurrently(&both, |log| Ok(log.relisted()))?;
        let [inside, sibling] = listed.try_into().ok().expect("one result for each");
        let inside = inside?;
        match sibling {
            _ if inside.head() > 0 => Ok(inside),
            Ok(sibling) if sibling.head() == 0 && is_mount_point(table) => Ok(inside),
            // Credentials often reach one table alone. Without a marker, no record is missed.
            Err(error) if error.kind() == ErrorKind::Denied && markers(table)?.is_empty() => {
                Ok(inside)
            }
            Err(error) if error.kind() == ErrorKind::Denied => Err(error.and(format_args!(
                "it holds the commits of {table}, so it needs the permissions of that table"
            ))),
            sibling => sibling,
        }
    }

    fn at(table: &Location, home: Location, inside: bool) -> Self {
        Self {
            table: table.clone(),
            home,
            inside,
            listed: Vec::new(),
            drafts: Vec::new(),
        }
    }

    fn relisted(&self) -> Result<Self> {
        let entries = self.area("log").list()?;
        let parsed = entries.iter().filter_map(|entry| {
            let (number, suffix) = split_number(entry.location())?;
            Some((number, suffix.to_owned()))
        });
        let files = entries.iter().map(|entry| entry.location().clone());
        Ok(Self {
            listed: parsed.collect(),
            drafts: files
                .filter(|file| file.name().starts_with(storage::DRAFT_PREFIX))
                .collect(),
            ..self.clone()
        })
    }

    /// The number of the latest record, or 0.
    pub(super) fn head(&self) -> u64 {
        self.latest("commit").unwrap_or(0)
    }

    fn latest(&self, suffix: &str) -> Option<u64> {
        let matching = self.listed.iter().filter(|(_, listed)| listed == suffix);
        matching.map(|(number, _)| *number).max()
    }

    /// Whether a record has been added since the listing.
    pub(super) fn has_grown(&self) -> Result<bool> {
        match self.head() {
            0 => Ok(Self::find(&self.table)?.head() > 0),
            head => Ok(self.file(head + 1, "commit").stat()?.is_some()),
        }
    }

    pub(super) fn read(&self, number: u64) -> Result<Record> {
        let file = self.file(number, "commit");
        match stored::read::<Record>(&file)? {
            Some(record) if record.number == number && record.is_sound() => Ok(record),
            Some(_) => Err(Error::data(format!("{file} is damaged"))),
            None => Err(Error::not_found(format!("{file} is missing"))),
        }
    }

    /// Creates the record, unless another writer has its number. After an error, either may hold.
    pub(super) fn append(&self, record: &Record) -> Result<bool> {
        let file = self.file(record.number, "commit");
        let put = || file.put_if_absent(stored::encode(record));
        // A call can fail after it took effect. The second one settles that, as it also settles
        // a retry inside the store's client that ran into its own first attempt.
        Ok(put().or_else(|_| put())? || self.read(record.number)?.writer == record.writer)
    }

    /// Whether a failed [`append`](Self::append) is known to have had no effect. A request to a
    /// remote store may still be on its way.
    pub(super) fn surely_lacks(&self, number: u64) -> bool {
        let file = self.file(number, "commit");
        file.local_path().is_some() && matches!(file.stat(), Ok(None))
    }

    /// Whether the listing showed the record as finished.
    pub(super) fn was_done(&self, record: &Record) -> bool {
        self.listed.contains(&(record.number, done_suffix(record)))
    }

    /// The zero-byte file that says that a record is finished.
    pub(super) fn done(&self, record: &Record) -> Location {
        self.file(record.number, &done_suffix(record))
    }

    /// The zero-byte file that says that a writer other than the author made moves of a record.
    pub(super) fn helped(&self, number: u64) -> Location {
        self.file(number, "helped")
    }

    /// The latest finished record with this load id.
    pub(super) fn with_load_id(&self, id: &str) -> Option<u64> {
        self.latest(&load_id_suffix(id))
    }

    /// Makes the directories that a writer needs, inside the table if no sibling can be written.
    pub(super) fn prepared(&self, writer: &str) -> Result<Self> {
        let create = |log: &Self| {
            let areas = ["log", "staged", "removed"].map(|name| log.area(name));
            if log.table.stat()?.is_some() {
                for directory in [&log.home].into_iter().chain(&areas) {
                    match directory.create_dir_like(&log.table) {
                        // Only its owner may change the mode of a directory that a group shares.
                        Err(error) if error.kind() == ErrorKind::Denied => {}
                        other => other?,
                    }
                }
            }
            // On an object store, only a write shows whether writing is allowed.
            let probe = log.home.child(&log.staged_name(writer, "writer"));
            probe.put("")
        };
        let prepare = |log: Self| {
            let created = create(&log).inspect_err(|_| log.withdraw(writer));
            created.map(|()| log)
        };
        match prepare(self.clone()) {
            Err(error) if error.kind() == ErrorKind::Denied && self.head() == 0 && !self.inside => {
                prepare(Self::at(&self.table, self.table.child(INSIDE), true))
            }
            other => other,
        }
    }

    /// Deletes what `writer` has staged, and the directories of a log that has no record.
    pub(super) fn withdraw(&self, writer: &str) {
        let own = self
            .home
            .child(&self.staged_name(writer, "writer"))
            .parent();
        // What cannot be deleted now goes with the next commit.
        let _ = remove_tree(&own.expect("a staged file is in a directory"), true);
        if self.head() == 0 {
            let areas = ["log", "staged", "removed"].map(|name| self.area(name));
            for directory in areas.iter().chain([&self.home]) {
                let _ = directory.remove_empty_dir();
            }
        }
    }

    /// `log`, `staged` or `removed`.
    pub(super) fn area(&self, name: &str) -> Location {
        self.home.child(&self.name(&[name]))
    }

    /// Where `writer` stages a file for the next record, relative to the home.
    pub(super) fn staged_name(&self, writer: &str, file: &str) -> String {
        self.name(&["staged", &format!("{}-{writer}", self.head() + 1), file])
    }

    /// The directory of the files that a record removes.
    pub(super) fn removed(&self, number: u64) -> Location {
        self.home
            .child(&self.name(&["removed", &number.to_string()]))
    }

    /// Where the next record keeps the `index`th file that it removes, relative to the home.
    pub(super) fn removed_name(&self, index: usize, path: &str) -> String {
        // Beside the table the layout is kept, so that the old files can be read as a table.
        let file = match path.rsplit_once('/') {
            _ if self.inside => index.to_string(),
            Some((_, name)) if Location::is_url(path) => format!("_outside/{index}/{name}"),
            _ => path.to_owned(),
        };
        self.name(&["removed", &(self.head() + 1).to_string(), &file])
    }

    /// The place that a record's path stands for.
    pub(super) fn place(&self, path: &str) -> Result<Location> {
        match Location::is_url(path) {
            true => self.table.parse_alike(path),
            false => Ok(self.table.child(path)),
        }
    }

    /// The path that stands for a place in a record.
    pub(super) fn path(&self, place: &Location) -> String {
        let relative = place.relative_to(&self.table);
        let relative = relative.filter(|path| !Location::is_url(path));
        relative.map_or_else(|| place.url(), str::to_owned)
    }

    fn file(&self, number: u64, suffix: &str) -> Location {
        self.home
            .child(&self.name(&["log", &format!("{number:020}.{suffix}")]))
    }

    /// Inside a table, some engine reads every name that does not start with a dot.
    fn name(&self, segments: &[&str]) -> String {
        match self.inside {
            true => format!(".{}", segments.join("/.")),
            false => segments.join("/"),
        }
    }
}

/// The record number that starts a name in one of the areas, and what follows its separator.
pub(super) fn split_number(location: &Location) -> Option<(u64, &str)> {
    let name = location.name().trim_start_matches('.');
    let (number, rest) = name.split_once(['.', '-']).unwrap_or((name, ""));
    Some((number.parse().ok()?, rest))
}

/// The markers in a directory.
pub(super) fn markers(directory: &Location) -> Result<Vec<Location>> {
    let files = directory.list()?.into_iter().filter_map(Entry::into_file);
    let markers = files.filter(|file| file.location.name().starts_with(MARKER_PREFIX));
    Ok(markers.map(|file| file.location).collect())
}

/// The name carries the load id, so the one listing that finds the head also finds any id.
fn done_suffix(record: &Record) -> String {
    match &record.load_id {
        Some((id, _)) => load_id_suffix(id),
        None => "done".to_owned(),
    }
}

fn load_id_suffix(id: &str) -> String {
    format!("done-{:032x}", xxh3_128(id.as_bytes()))
}

/// The sibling of a mounted volume lies on another disk, which in a container does not last.
fn is_mount_point(table: &Location) -> bool {
    let devices = table.local_path().and_then(|path| {
        let device = |path: &std::path::Path| Some(path.metadata().ok()?.dev());
        Some((device(path)?, device(&path.join(".."))?))
    });
    devices.is_some_and(|(own, parent)| own != parent)
}

/// Removes a directory and the empty ones below it, with `files` also all that they hold.
pub(super) fn remove_tree(directory: &Location, files: bool) -> Result<()> {
    if directory.is_link() {
        return Ok(());
    }
    let entries = directory.list()?;
    storage::concurrently(&entries, |entry| match entry {
        Entry::File(file) if files => file.location.delete(),
        _ => Ok(()),
    })?;
    for entry in &entries {
        if let Entry::Directory(below) = entry
            && (files || !layout::is_hidden(below.name()))
        {
            remove_tree(below, files)?;
        }
    }
    directory.remove_empty_dir().map(drop)
}
