//! The moves that follow a commit, and the cleaning after them. Every step may be repeated, by any
//! writer, even by two at once.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::log::{self, Log, remove_tree};
use super::record::{Action, Move, Record, State};
use super::survey;
use crate::catalog::{Target, stored};
use crate::storage::{self, Entry, Location};
use crate::{ErrorKind, Result};

/// Finishes the record of a writer that died, or that is still at it.
pub(super) fn help(target: &Target, log: &Log, record: &Record) -> Result<()> {
    // Announced before the look at `done`, so that `undo` knows if anyone may still be moving.
    log.helped(record.number).put("")?;
    if log.done(record).stat()?.is_some() {
        return Ok(());
    }
    let result = survey::inspect(log, record).and_then(|_| apply(target, log, record));
    unless_done(log, record, result)
}

/// Finishes the record that this writer has just created.
pub(super) fn finish(target: &Target, log: &Log, record: &Record) -> Result<()> {
    unless_done(log, record, apply(target, log, record))
}

/// A step can fail because another writer was faster.
fn unless_done(log: &Log, record: &Record, result: Result<()>) -> Result<()> {
    result.or_else(|error| match log.done(record).stat() {
        Ok(Some(_)) => Ok(()),
        _ => Err(error),
    })
}

fn apply(target: &Target, log: &Log, record: &Record) -> Result<()> {
    let entries = match &record.entries {
        Some(entries) => Some((entries, entries.required_catalog(target)?)),
        None => None,
    };
    if record.places_marker {
        place_marker(log, record)?;
    }
    // The step most likely to be denied comes while other engines still see the old files.
    if let Some((entries, catalog)) = entries {
        entries.apply_to_table(catalog, log)?;
    }
    copy_directories(log, record)?;
    let ends = |file: &Move| Ok((log.place(&file.path)?, log.home.child(&file.aside)));
    // In between, another engine sees some rows twice, which is better than missing some.
    storage::concurrently(&record.added, |file| {
        ends(file).and_then(|(place, aside)| shift(&aside, &place))
    })?;
    storage::concurrently(&record.removed, |file| {
        ends(file).and_then(|(place, aside)| shift(&place, &aside))
    })?;
    if let Some((entries, catalog)) = entries {
        entries.apply_to_partitions(catalog, log)?;
    }
    storage::concurrently(&record.consumed, |file| {
        let (place, aside) = ends(file)?;
        match place.stat()?.and_then(Entry::into_file) {
            Some(found) if Some(&found.version) == file.version.as_ref() => shift(&place, &aside),
            // A file that has arrived under the same name is not the one that was loaded.
            _ => Ok(()),
        }
    })?;
    storage::concurrently(&record.returned, |file| {
        let (place, aside) = ends(file)?;
        match place.stat()?.and_then(Entry::into_file) {
            Some(found) if found.size != file.size => Err(survey::changed(place)),
            Some(_) => Ok(()),
            None => shift(&aside, &place),
        }
    })?;
    remove_emptied(log, record)?;
    log.done(record).put("")
}

fn shift(from: &Location, to: &Location) -> Result<()> {
    match from.rename_to(to) {
        Err(error) if error.kind() != ErrorKind::Denied && from.stat()?.is_none() => {
            to.stat()?.map(drop).ok_or(error)
        }
        other => other,
    }
}

fn place_marker(log: &Log, record: &Record) -> Result<()> {
    if log.table.stat()?.is_none() {
        log.table.create_dir_like(&log.home)?;
    }
    // A table that was copied without its records still has their marker.
    for stale in log::markers(&log.table)? {
        if stale.name() != record.marker && log.done(record).stat()?.is_none() {
            stale.delete()?;
        }
    }
    log.table.child(&record.marker).put("")
}

/// Gives the directories of removed and restored files the permissions of those that they leave.
fn copy_directories(log: &Log, record: &Record) -> Result<()> {
    let restored = record
        .added
        .iter()
        .filter(|_| record.action == Action::Undo);
    let moves = record.removed.iter().map(|file| (file, false));
    // By URL, so that each directory comes once, and after its parent.
    let mut models = BTreeMap::new();
    for (file, back) in moves.chain(restored.map(|file| (file, true))) {
        if Location::is_url(&file.path) || !file.aside.ends_with(&file.path) {
            continue;
        }
        let area = &file.aside[..file.aside.len() - file.path.len()];
        let directories = file
            .path
            .match_indices('/')
            .map(|(end, _)| &file.path[..end]);
        for directory in [""].into_iter().chain(directories) {
            let (place, aside) = (
                log.table.child(directory),
                log.home.child(area).child(directory),
            );
            match back {
                true => models.insert(place.url(), (place, aside)),
                false => models.insert(aside.url(), (aside, place)),
            };
        }
    }
    for (directory, model) in models.into_values() {
        // On an object store each look would cost a request, for nothing.
        if directory.has_directories() && directory.stat()?.is_none() {
            stored::or_empty(directory.create_dir_like(&model))?;
        }
    }
    Ok(())
}

/// Removes the directories that the record has emptied, the table's own if it is dropped.
fn remove_emptied(log: &Log, record: &Record) -> Result<()> {
    if record.after == State::Absent {
        log.table.child(&record.marker).delete()?;
        return remove_tree(&log.table, false);
    }
    let registered = record
        .entries
        .iter()
        .flat_map(|entries| &entries.partitions_after);
    let registered: HashSet<_> = registered
        .map(|partition| partition.path.as_str())
        .collect();
    let inside = record
        .removed
        .iter()
        .filter(|file| !Location::is_url(&file.path));
    let directories: BTreeSet<_> = inside
        .flat_map(|file| {
            file.path
                .match_indices('/')
                .map(|(end, _)| &file.path[..end])
        })
        .filter(|directory| !registered.contains(directory))
        .collect();
    for directory in directories.into_iter().rev() {
        log.table.child(directory).remove_empty_dir()?;
    }
    Ok(())
}

/// Deletes what no writer can still need, now that `head` is finished.
///
/// A writer stages under the number that it aims at. Once that number is taken, it cannot commit,
/// so this never touches a file that a later record will name, however slow that writer is.
pub(super) fn sweep(log: &Log, head: &Record) -> Result<()> {
    for (area, kept) in [("staged", None), ("removed", head.keeps)] {
        for entry in log.area(area).list()? {
            if let Some((number, _)) = log::split_number(entry.location())
                && number <= head.number
                && Some(number) != kept
            {
                remove_tree(entry.location(), true)?;
            }
        }
    }
    // A draft that was listed before `head` existed is for that number or an earlier one.
    let mut drafts = log.drafts.iter().filter(|_| log.head() < head.number);
    drafts.try_for_each(Location::delete)
}
