//! One write to a table, from its snapshot to its record.

use std::sync::{Mutex, MutexGuard};

use serde::Serialize;

use super::entries::Entries;
use super::log::Log;
use super::plan::{Plan, next_record};
use super::record::{Action, Move, Record, State, unique};
use super::{Snapshot, finish, guard, survey};
use crate::catalog::{Description, Target, layout};
use crate::storage::{Entry, File, Location, NewDirectories};
use crate::{Error, ErrorKind, Result};

/// What a commit does besides publishing the staged files.
#[derive(Debug, Default)]
pub struct Changes {
    /// Files of the snapshot that leave the table.
    pub remove: Vec<File>,
    /// Whether every file and partition leaves the table.
    pub clear: bool,
    /// The new columns and format. A table that does not exist yet needs them.
    pub description: Option<Description>,
    /// Source files that are removed after the commit, and that `undo` puts back.
    pub consume: Vec<File>,
    /// Partition directories to register, unless they are.
    pub register: Vec<Location>,
    /// A load id, and a digest of the content. See [`Snapshot::repeats_id`].
    pub load_id: Option<(String, String)>,
    /// A digest of the source files. See [`Snapshot::repeats_last`].
    pub sources: Option<String>,
    /// Whether removed files are deleted at once, rather than kept for `undo`.
    pub purge: bool,
}

/// What a commit did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    /// The table's directory.
    pub location: String,
    /// Data files that came into the table.
    pub files_added: usize,
    /// Data files that left it.
    pub files_removed: usize,
    /// Where the removed files stay until the next commit that changes rows.
    pub kept_in: Option<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
}

/// A write in progress. Dropping it deletes what it has staged.
pub struct Transaction {
    pub(super) snapshot: Snapshot,
    pub(super) writer: String,
    /// Whether `begin` found the latest record unfinished, and finished it.
    pub(super) recovered: bool,
    staging: Mutex<Staging>,
}

#[derive(Default)]
struct Staging {
    /// Set once the directory of the records is known to take writes.
    log: Option<Log>,
    /// Those that a table's first write makes on the way to its records.
    _above: NewDirectories,
    files: Vec<Move>,
}

impl Transaction {
    /// Finishes and cleans up after an earlier writer, then takes a snapshot.
    pub fn begin(target: &Target) -> Result<Self> {
        Self::start(target, None)
    }

    /// Like [`begin`](Self::begin), but a table that does not exist yet goes to `location`, and is
    /// external.
    pub fn begin_at(target: &Target, location: &Location) -> Result<Self> {
        let by_name = Self::begin(target)?;
        match by_name.snapshot.exists() {
            true => Ok(by_name),
            false => Self::start(target, Some(location)),
        }
    }

    pub(super) fn start(target: &Target, at: Option<&Location>) -> Result<Self> {
        let open = || {
            Snapshot::open(target, at).map_err(|error| match target {
                Target::Named(catalog, name)
                    if error.kind() == ErrorKind::NotFound
                        && matches!(catalog.has_database(&name.database), Ok(false)) =>
                {
                    error.and(format_args!(
                        "run CREATE DATABASE first, or write `./{name}` for a directory"
                    ))
                }
                _ => unchanged(error),
            })
        };
        let mut snapshot = open()?;
        let recovered = snapshot.pending().is_some();
        if let Some(record) = snapshot.pending() {
            let helped = finish::help(target, &snapshot.log, record);
            helped.map_err(|error| unchanged(snapshot.stuck(error)))?;
            snapshot = open()?;
        }
        if snapshot.pending().is_some() {
            return Err(unchanged(overtaken(target)));
        }
        if let Some(head) = snapshot.latest() {
            // The sweep after this writer's own commit reports what it cannot delete.
            let _ = finish::sweep(&snapshot.log, head);
        }
        check_target(&snapshot).map_err(unchanged)?;
        Ok(Self {
            snapshot,
            writer: unique(),
            recovered,
            staging: Mutex::default(),
        })
    }

    /// The table that the commit builds on.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Gives the place to write a new file of `directory` to, which is the table's or a partition's.
    ///
    /// The commit publishes every staged file. `extension` may be empty.
    pub fn stage(&self, directory: &Location, extension: &str) -> Result<Location> {
        let log = self.prepared_log()?;
        let mut staging = self.staging();
        let index = staging.files.len();
        let name = format!(
            "part-{index:05}-{}.{}",
            self.writer,
            extension.trim_matches('.')
        );
        let aside = log.staged_name(&self.writer, &index.to_string());
        let staged = log.home.child(&aside);
        staging.files.push(Move {
            path: log.path(&directory.child(name.trim_end_matches('.'))),
            aside,
            size: 0,
            version: None,
        });
        Ok(staged)
    }

    /// Publishes the staged files and the changes, all or nothing. An error says which.
    pub fn commit(self, changes: Changes) -> Result<Outcome> {
        self.commit_as(Action::Write, changes)
    }

    /// Gives up after `error`, and adds to it that the table is unchanged.
    pub fn abandon(self, error: Error) -> Error {
        // The winner of a race removes files under the loser, who sees that as some other fault.
        let incidental = !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Usage);
        match incidental && self.snapshot.log.has_grown().unwrap_or(false) {
            true => unchanged(overtaken(&self.snapshot.target)),
            false => unchanged(error),
        }
    }

    pub(super) fn commit_as(self, action: Action, mut changes: Changes) -> Result<Outcome> {
        if let Some(new) = &mut changes.description {
            new.external |= self.snapshot.placed;
        }
        match self.plan(action, &changes) {
            Ok(record) if self.needs_record(&record, &changes) => self.publish(&record),
            Ok(record) => self
                .register(&record)
                .map_err(|error| error.at(&self.snapshot.target)),
            Err(error) => {
                let error = error.at(&self.snapshot.target);
                Err(self.abandon(error))
            }
        }
    }

    fn plan(&self, action: Action, changes: &Changes) -> Result<Record> {
        changes
            .description
            .iter()
            .try_for_each(guard::check_storable)?;
        let moves = changes.clear || !changes.remove.is_empty() || !changes.consume.is_empty();
        let mut record = next_record(&self.snapshot, &self.writer, action);
        record.added = self.staging().files.clone();
        let log = match moves || !record.added.is_empty() {
            true => self.prepared_log()?,
            false => self.snapshot.log.clone(),
        };
        let written = survey::aside(&log, &record.added)?;
        for file in &mut record.added {
            let missing = || Error::storage(format!("{} is missing", log.home.child(&file.aside)));
            file.size = written.get(&file.aside).ok_or_else(missing)?.size;
        }
        let plan = Plan {
            snapshot: &self.snapshot,
            log: &log,
            changes,
            record,
        };
        plan.complete()
    }

    /// A change to the catalog alone is one call there, and needs no right to write by the table.
    fn needs_record(&self, record: &Record, changes: &Changes) -> bool {
        let keeps = self.snapshot.head.as_ref().and_then(|head| head.keeps);
        let describes = record.after.description() != record.before.description();
        // The marker makes the directory, which an object store cannot have while it is empty.
        record.before == State::Absent
            || record.moves_files()
            || record.action == Action::Drop
            || changes.load_id.is_some()
            || describes
            || record.keeps != keeps
    }

    fn register(&self, record: &Record) -> Result<Outcome> {
        let Snapshot { log, target, .. } = &self.snapshot;
        let idle = |entries: &&Entries| {
            entries.before == entries.after
                && entries.partitions_before.is_empty()
                && entries.partitions_after.is_empty()
        };
        if let Some(entries) = record.entries.as_ref().filter(|entries| !idle(entries)) {
            let catalog = entries.required_catalog(target)?;
            entries.apply_to_table(catalog, log)?;
            entries.apply_to_partitions(catalog, log)?;
        }
        Ok(outcome(log, record))
    }

    /// Creates the record, and finishes it.
    pub(super) fn publish(self, record: &Record) -> Result<Outcome> {
        let log = match self
            .prepared_log()
            .and_then(|log| self.check_current(record).map(|()| log))
        {
            Ok(log) => log,
            Err(error) => return Err(self.abandon(error)),
        };
        let target = self.snapshot.target.clone();
        let appended = log.append(record);
        match appended {
            Ok(false) => return Err(unchanged(overtaken(&target))),
            Err(error) if log.surely_lacks(record.number) => return Err(unchanged(error)),
            _ => {}
        }
        // From here on the staged files may be the table's.
        self.staging().log = None;
        appended.map_err(|error| {
            error.and(format_args!(
                "it is not known whether {target} changed: it is whole either way, \
                 and the same command again leaves one copy"
            ))
        })?;
        finish::finish(&target, &log, record).map_err(|error| {
            error.and(format_args!(
                "the table did change: lakediff reads the new {target}, but other engines may \
                 see a mix until the next write finishes the commit, so run the command again"
            ))
        })?;
        let mut outcome = outcome(&log, record);
        if let Err(error) = finish::sweep(&log, record) {
            let home = &log.home;
            let left = format!("old files are left in {home} for the next write to delete");
            match record.keeps {
                Some(_) => outcome.notes.push(format!("{left}: {error}")),
                None => return Err(error.and(format_args!("the table did change, but {left}"))),
            }
        }
        Ok(outcome)
    }

    /// What the creation of the record does not check by itself.
    fn check_current(&self, record: &Record) -> Result<()> {
        let Snapshot { log, target, .. } = &self.snapshot;
        // Two first writers with different rights may have chosen different homes.
        if log.head() == 0 && log.has_grown()? {
            return Err(overtaken(target));
        }
        match &record.entries {
            Some(entries) => entries.check_table(entries.required_catalog(target)?, log),
            None => Ok(()),
        }
    }

    fn prepared_log(&self) -> Result<Log> {
        let mut staging = self.staging();
        if let Some(log) = &staging.log {
            return Ok(log.clone());
        }
        let log = &self.snapshot.log;
        if log.head() == 0 {
            staging._above = NewDirectories::above(&log.home);
        }
        Ok(staging.log.insert(log.prepared(&self.writer)?).clone())
    }

    fn staging(&self) -> MutexGuard<'_, Staging> {
        self.staging
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(log) = self.staging().log.take() {
            log.withdraw(&self.writer);
        }
    }
}

fn check_target(snapshot: &Snapshot) -> Result<()> {
    let table = snapshot.location();
    if snapshot.live || snapshot.registered {
        return Ok(());
    }
    if let Some(Entry::File(_)) = table.stat()? {
        return Err(Error::usage(format!(
            "{table} is a file, and a table is a directory: name a directory"
        )));
    }
    // Its records would lie inside the table that it is a part of.
    if layout::parse_segment(table.name()).is_some() {
        return Err(Error::usage(format!(
            "{table} is named like a partition: name its table, and give --partition {}",
            table.name()
        )));
    }
    Ok(())
}

pub(super) fn outcome(log: &Log, record: &Record) -> Outcome {
    let data = |files: &[Move]| {
        let names = files.iter().filter_map(|file| file.path.rsplit('/').next());
        names.filter(|name| !layout::is_hidden(name)).count()
    };
    let removes = !record.removed.is_empty() || !record.consumed.is_empty();
    let kept = removes && record.keeps == Some(record.number);
    Outcome {
        location: log.table.to_string(),
        files_added: data(&record.added),
        files_removed: data(&record.removed),
        kept_in: kept.then(|| log.removed(record.number).to_string()),
        notes: Vec::new(),
    }
}

fn overtaken(target: &Target) -> Error {
    Error::conflict(format!(
        "another writer committed to {target} first, so try again"
    ))
}

pub(super) fn unchanged(error: Error) -> Error {
    error.and("the table is unchanged by this run")
}
