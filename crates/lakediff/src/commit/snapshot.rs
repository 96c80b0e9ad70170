//! A table as of one record.

use std::collections::{BTreeSet, HashSet};

use super::entries::Entries;
use super::guard;
use super::log::Log;
use super::record::{Record, State};
use super::survey::{self, Listed};
use crate::catalog::{Description, Partition, PartitionFilter, Target, layout};
use crate::storage::{self, Entry, File, Location};
use crate::{Context, Error, Result};

/// How often a reader starts again before it gives up.
const ATTEMPTS: usize = 5;

/// A table as of its latest commit, whether or not the moves of that commit are finished.
pub struct Snapshot {
    pub(super) target: Target,
    pub(super) log: Log,
    /// The latest record.
    pub(super) head: Option<Record>,
    /// Whether the records still describe the directory. Its replacement has no marker.
    pub(super) live: bool,
    pub(super) state: State,
    /// Whether the catalog says what the table is, rather than the directory itself.
    pub(super) registered: bool,
    pub(super) entry: Option<Description>,
    /// Whether the user chose the directory of a table that is yet to be created.
    pub(super) placed: bool,
    unfinished: Option<Overlay>,
}

/// What a listing would show once the moves of the latest record are finished.
struct Overlay {
    moving: HashSet<Location>,
    added: Vec<Listed>,
}

/// One level of a directory.
#[derive(Debug, Default)]
pub struct Listing {
    /// Its directories, by name.
    pub directories: Vec<Location>,
    /// Its files, by name.
    pub files: Vec<Listed>,
}

impl Snapshot {
    /// Runs `list` on a snapshot, and again on a newer one if a commit overtakes it.
    ///
    /// Files that a later commit removes fail to read. They are never read with other content.
    pub fn read<T>(target: &Target, mut list: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        for _ in 0..ATTEMPTS {
            let mut snapshot = Self::open(target, None)?;
            let result = snapshot.apply_unfinished().and_then(|()| list(&snapshot));
            let moved = match (&result, snapshot.pending()) {
                (Err(_), Some(record)) => snapshot.log.done(record).stat()?.is_some(),
                _ => false,
            };
            if !moved && !snapshot.log.has_grown()? {
                return result;
            }
        }
        Err(Error::conflict(format!(
            "{target} changed {ATTEMPTS} times while it was being listed: try again"
        )))
    }

    /// `at` is the directory of a table that is to have an entry, if its name has none yet.
    pub(super) fn open(target: &Target, at: Option<&Location>) -> Result<Self> {
        let (location, registered) = match target {
            Target::Path(location) => (location.clone(), false),
            Target::Named(catalog, name) => match (catalog.table(name)?, at) {
                (Some(entry), _) => (entry.location, true),
                (None, Some(location)) => (location.clone(), true),
                (None, None) => (catalog.default_location(name)?, catalog.needs_entry(name)?),
            },
        };
        let log = Log::find(&location)?;
        let head = (log.head() > 0).then(|| log.read(log.head())).transpose()?;
        let (live, state) = own_state(&log, head.as_ref())?;
        let mut entry = None;
        // Read after the records, or a commit in between would pair new files with old columns.
        if let (Target::Named(catalog, name), true) = (target, registered)
            && let Some(table) = catalog.table(name)?
        {
            if table.location != location {
                return Err(survey::changed(format_args!("the location of {name}")));
            }
            entry = Some(table.description);
        }
        Ok(Self {
            target: target.clone(),
            log,
            head,
            live,
            state,
            registered,
            placed: at.is_some() && entry.is_none(),
            entry,
            unfinished: None,
        })
    }

    /// The latest record, if it describes this directory.
    pub(super) fn latest(&self) -> Option<&Record> {
        self.head.as_ref().filter(|_| self.live)
    }

    /// The latest record, if its moves were not finished.
    pub(super) fn pending(&self) -> Option<&Record> {
        self.latest().filter(|record| !self.log.was_done(record))
    }

    fn pending_entries(&self) -> Option<&Entries> {
        let entries = self.pending()?.entries.as_ref();
        entries.filter(|entries| entries.catalog(&self.target).is_some())
    }

    fn apply_unfinished(&mut self) -> Result<()> {
        let Some(record) = self.pending() else {
            return Ok(());
        };
        let added = survey::inspect(&self.log, record).map_err(|error| self.stuck(error))?;
        let moving = record.added.iter().chain(&record.removed);
        let moving = moving.map(|file| self.log.place(&file.path));
        self.unfinished = Some(Overlay {
            moving: moving.collect::<Result<_>>()?,
            added,
        });
        if let Some(entries) = self.pending_entries() {
            (self.entry, self.registered) = (entries.after.clone(), true);
        }
        Ok(())
    }

    /// Explains an error in reading or finishing the unfinished record.
    pub(super) fn stuck(&self, error: Error) -> Error {
        let Log { home, table, .. } = &self.log;
        let error = error.at(format_args!(
            "the last commit to {} is unfinished",
            self.target
        ));
        match error.kind() {
            crate::ErrorKind::Storage | crate::ErrorKind::Interrupted => error,
            _ => error.and(format_args!(
                "the old and new files that are not in {table} are in {home}; \
                 to take the table as it is, move that directory elsewhere"
            )),
        }
    }

    /// Refuses a table whose files cannot change: a bucketed one, or one kept by another log.
    pub fn check_writable(&self) -> Result<()> {
        guard::check_writable(self.description())
            .and_then(|()| guard::check_plain_layout(self.location()))
            .at(&self.target)
    }

    /// Whether there is a table.
    pub fn exists(&self) -> bool {
        match self.registered {
            true => self.entry.is_some(),
            false => self.state != State::Absent,
        }
    }

    /// The error for a table that does not [exist](Self::exists).
    pub fn missing(&self) -> Error {
        Error::not_found(match &self.target {
            Target::Path(location) => format!("{location}: no such file or directory"),
            Target::Named(catalog, name) => format!("{catalog} has no table {name}"),
        })
    }

    /// What it is a snapshot of.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Whether the directory itself may still hold a mix of the last commit and the one before.
    pub fn is_unfinished(&self) -> bool {
        self.pending().is_some()
    }

    /// The table's directory.
    pub fn location(&self) -> &Location {
        &self.log.table
    }

    /// The declared columns and format. A plain directory has none.
    pub fn description(&self) -> Option<&Description> {
        match self.registered {
            true => self.entry.as_ref(),
            false => self.state.description(),
        }
    }

    /// The registered partitions that `keep` picks, or `None` if directories are the partitions.
    pub fn partitions(&self, keep: PartitionFilter) -> Result<Option<Vec<Partition>>> {
        let (Target::Named(catalog, name), Some(entry)) = (&self.target, &self.entry) else {
            return Ok(None);
        };
        if !catalog.registers_partitions() || !entry.lists_partitions() {
            return Ok(None);
        }
        let partitions = match self.pending_entries() {
            Some(entries) => entries.partitions_to_be(catalog.as_ref(), &self.log, keep)?,
            None => catalog.partitions(name, keep)?,
        };
        Ok(Some(partitions))
    }

    /// One level of a directory of the table, hidden names included.
    pub fn list(&self, directory: &Location) -> Result<Listing> {
        let mut listing = Listing::default();
        if self.unfinished.is_none() {
            for entry in directory.list()? {
                match entry {
                    Entry::File(file) => listing.files.push(in_place(file)),
                    Entry::Directory(location) => listing.directories.push(location),
                }
            }
            return Ok(listing);
        }
        // The moves also make and empty directories, which only the files below them show.
        let mut names = BTreeSet::new();
        for listed in self.walk(directory)? {
            match listed
                .path
                .relative_to(directory)
                .and_then(|path| path.split_once('/'))
            {
                Some((name, _)) => drop(names.insert(name.to_owned())),
                None => listing.files.push(listed),
            }
        }
        listing.directories = names.iter().map(|name| directory.child(name)).collect();
        Ok(listing)
    }

    /// The files at any depth below a directory of the table, by path. Hidden names are passed
    /// over, but for the signs of another table format.
    pub fn walk(&self, directory: &Location) -> Result<Vec<Listed>> {
        let keep = |name: &str| !layout::is_hidden(name) || layout::managed_by(name).is_some();
        let mut files: Vec<_> = directory
            .walk_where(keep)?
            .into_iter()
            .map(in_place)
            .collect();
        if let Some(Overlay { moving, added }) = &self.unfinished {
            files.retain(|listed| !moving.contains(&listed.path));
            let below = |listed: &&Listed| listed.path.relative_to(directory).is_some();
            files.extend(added.iter().filter(below).cloned());
            files.sort_by_cached_key(|listed| listed.path.url());
        }
        Ok(files)
    }

    /// The `sources` that the last commit recorded.
    pub(crate) fn last_sources(&self) -> Option<&str> {
        self.latest()?.sources.as_deref()
    }

    /// Whether the last commit loaded the same `sources`, and its files are still there.
    /// With `alone`, no other engine may have changed their directories since.
    pub fn repeats_last(&self, sources: &str, alone: bool) -> Result<bool> {
        let same = |record: &&Record| record.sources.as_deref() == Some(sources);
        let Some(record) = self.latest().filter(same).filter(|_| self.exists()) else {
            return Ok(false);
        };
        if self.pending().is_some() {
            return Ok(true);
        }
        let found =
            storage::concurrently(&record.added, |file| self.log.place(&file.path)?.stat())?;
        Ok(found.iter().all(Option::is_some)
            && (!alone || survey::is_undisturbed(&self.log, record)?))
    }

    /// Whether a load with this id is in the table. An error if it had other `content`.
    pub fn repeats_id(&self, id: &str, content: &str) -> Result<bool> {
        let Some(latest) = self.latest().filter(|_| self.exists()) else {
            return Ok(false);
        };
        let record = match (&latest.load_id, self.log.with_load_id(id)) {
            (Some((latest_id, _)), _) if latest_id == id => latest.clone(),
            (_, Some(number)) => self.log.read(number)?,
            (_, None) => return Ok(false),
        };
        if record.marker != latest.marker || self.was_undone(record.number)? {
            return Ok(false);
        }
        match record.load_id.is_some_and(|(_, loaded)| loaded == content) {
            true => Ok(true),
            false => Err(Error::refused(format!(
                "the load id `{id}` was used at {} for other content: give this load another id",
                record.time
            ))),
        }
    }

    fn was_undone(&self, number: u64) -> Result<bool> {
        for later in number + 1..=self.log.head() {
            let later = self.log.read(later)?;
            if later.undoable != Some(number) {
                return Ok(later.undoes == Some(number));
            }
        }
        Ok(false)
    }
}

/// Whether `head` describes the directory, and what the directory is.
fn own_state(log: &Log, head: Option<&Record>) -> Result<(bool, State)> {
    if let Some(record) = head {
        let live = match (log.was_done(record), &record.after) {
            (false, State::Absent) => true,
            (false, _) if record.places_marker => true,
            // What a drop leaves behind, such as another job's `_temporary`, is not a table.
            (true, State::Absent) => log
                .table
                .walk_where(|name| !layout::is_hidden(name))?
                .is_empty(),
            _ => log.table.child(&record.marker).stat()?.is_some(),
        };
        if live {
            return Ok((true, record.after.clone()));
        }
    }
    Ok((
        false,
        log.table.stat()?.map_or(State::Absent, |_| State::Plain),
    ))
}

fn in_place(file: File) -> Listed {
    let path = file.location.clone();
    Listed { path, file }
}
