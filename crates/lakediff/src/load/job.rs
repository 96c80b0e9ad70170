//! One load, from the table's snapshot to the changes that are to be committed.

use super::design::Design;
use super::existing::{Existing, count_rows, open_table};
use super::intake::Intake;
use super::retry::Identity;
use super::sink::{Arrival, Sink};
use super::{LoadOptions, LoadReport, Mode, Status, merge};

use crate::catalog::layout::TEXT_EXTENSIONS;
use crate::commit::{Changes, Snapshot, Transaction};
use crate::schema::match_columns;
use crate::storage::File;
use crate::table::{DataFile, Other, Table};
use crate::value::{Schema, Side};
use crate::{Error, Result, Runtime};

/// The parts that the modes work with.
pub(super) struct Job<'a> {
    pub design: &'a Design,
    pub intake: Intake<'a>,
    /// The rows that the table has, unless they are all replaced.
    pub existing: Option<Existing<'a>>,
    pub sink: Sink<'a>,
    pub options: &'a LoadOptions,
    pub runtime: &'a Runtime,
}

/// Stages and checks the new files. With no transaction it only counts.
pub(super) fn prepare(
    source: &Table,
    snapshot: &Snapshot,
    transaction: Option<&Transaction>,
    options: &LoadOptions,
    runtime: &Runtime,
) -> Result<(LoadReport, Option<Changes>)> {
    let target = snapshot.target();
    let mut report = LoadReport {
        status: transaction.map_or(Status::Planned, |_| Status::Loaded),
        mode: options.mode,
        source: source.name().to_owned(),
        target: target.to_string(),
        location: snapshot.location().to_string(),
        ..LoadReport::default()
    };
    if options.create.is_some() && snapshot.exists() {
        return Err(Error::usage(format!("{target} exists already")));
    }
    snapshot.check_writable()?;
    let mut notes = source.notes();
    let table = open_table(snapshot, options, runtime, &mut notes)?;
    let merged = table.iter().filter(|_| options.mode.merges());
    let runtime = &match merged.chain([source]).any(Table::is_remote) {
        true => runtime.for_remote_reads()?,
        false => runtime.clone(),
    };
    let identity = Identity::of(source, table.as_ref(), options, runtime)?;
    if let Some(note) = identity.repeats(snapshot, options)? {
        return Ok((
            LoadReport {
                status: Status::Skipped,
                notes: vec![note],
                ..report
            },
            None,
        ));
    }
    report.notes = notes;
    let renames = options.matching.only_renames();
    let pairs = |[own, offered]: [&Schema; 2]| Ok(match_columns(own, offered, &renames)?.pairs);
    let mut met = None;
    let (source, design) = loop {
        let source = met.as_ref().unwrap_or(source);
        let (table, declared) = (table.as_ref(), snapshot.description());
        let design = match Design::new(source, table, declared, target, options, runtime)? {
            Ok(design) => design,
            Err(drifted) => return Ok((drifted.refuse(report), None)),
        };
        // Only now is it known how a JSON source has to be read, such as which objects are maps.
        match source.meeting(Side::Right, &design.schema, Other::Target, &pairs)? {
            None => break (source, design),
            again => met = again,
        }
    };
    report.created = table.is_none() && snapshot.description().is_none();
    report.schema = design.changes.clone();
    report.notes.extend(design.notes.iter().cloned());
    report.warnings = design.warnings.clone();
    let ending = snapshot.location().name().rsplit_once('.');
    if report.created && ending.is_some_and(|(_, ending)| TEXT_EXTENSIONS.contains(&ending)) {
        report.warnings.push(format!(
            "{target} is named like a text file, but it is a table: a directory of files in the \
         format of --stored-as. `lakediff show --json` prints rows as text"
        ));
    }

    let kept = table.as_ref().filter(|_| options.mode != Mode::Replace);
    let own_notes = kept.into_iter().flat_map(Table::notes);
    report
        .notes
        .extend(own_notes.map(|note| format!("{target}: {note}")));
    let sink = Sink::new(&design, snapshot.location(), transaction, options, runtime);
    let job = Job {
        intake: Intake::new(source, &design, snapshot.location(), options, runtime)?,
        existing: kept
            .map(|table| Existing::new(table, snapshot, &design, &sink))
            .transpose()?,
        design: &design,
        sink,
        options,
        runtime,
    };
    let remove = match options.mode {
        Mode::Merge | Mode::History => merge::run(&job)?,
        _ => job.insert()?,
    };
    let replaces = options.mode == Mode::Replace;
    report.files_removed = remove.len();
    if replaces && !report.created {
        let mut rows = None;
        if let Some(table) = &table {
            let splits: Vec<_> = (0..table.splits().len()).collect();
            rows = Some(count_rows(table, &splits, runtime)?.iter().sum());
            report.files_removed = table.files().len();
        }
        // A table that cannot be read may well have rows.
        job.refuse_to_empty(rows.unwrap_or(1))?;
        report.rows.deleted = rows.unwrap_or(0);
    }
    let is_emptied = report.created
        || replaces
        || table
            .as_ref()
            .is_some_and(|table| remove.len() == table.files().len().max(1));
    job.finish(is_emptied, &mut report)?;
    let changes = Changes {
        remove,
        clear: replaces && snapshot.exists(),
        description: design.description,
        consume: options.consume.clone(),
        load_id: identity.load_id,
        sources: identity.sources,
        purge: options.purge,
        ..Changes::default()
    };
    Ok((report, Some(changes)))
}

impl Job<'_> {
    /// Writes every source row, and gives the files that an overwrite or a wider type replaces.
    fn insert(&self) -> Result<Vec<File>> {
        let splits = self.intake.source.splits();
        self.sink
            .expect(splits.iter().map(|split| split.bytes).sum());
        self.runtime.each("loading", splits.len(), |split| {
            let mut inlet = self.sink.inlet().alone(splits.len() == 1);
            self.intake
                .read(split, |batch| inlet.write(&batch, Arrival::Inserted))?;
            inlet.finish()
        })?;
        self.intake.check_rejects()?;
        let Some(existing) = &self.existing else {
            return Ok(Vec::new());
        };
        let overwrites = self.options.mode == Mode::Overwrite;
        let named = self
            .design
            .only_partition()
            .map(|values| self.sink.partition_id(&values))
            .transpose()?;
        let is_overwritten = |file: &DataFile| {
            let partition = existing.partition_of(file);
            overwrites && (Some(partition) == named || self.sink.has_arrivals(partition))
        };
        let (mut remove, splits) = existing.pick(is_overwritten);
        let counts = count_rows(existing.table, &splits, self.runtime)?;
        self.refuse_to_empty(counts.iter().sum())?;
        for (&split, rows) in splits.iter().zip(counts) {
            self.sink
                .count_deleted(existing.partition_of(existing.file_of(split)), rows);
        }
        let (widened, splits) = existing.pick(|file| self.design.rewrites && !is_overwritten(file));
        self.sink.expect(existing.bytes(&splits));
        self.runtime.each("widening", splits.len(), |at| {
            let mut inlet = self.sink.inlet();
            existing.read(splits[at], self.runtime, |batch| {
                inlet.write(&batch, Arrival::Copied)
            })?;
            inlet.finish()
        })?;
        remove.extend(widened);
        Ok(remove)
    }

    /// Completes and verifies the files, and adds up what became of the rows.
    fn finish(self, is_emptied: bool, report: &mut LoadReport) -> Result<()> {
        let partitions = self.sink.finish(is_emptied)?;
        let rows = &mut report.rows;
        for partition in &partitions {
            rows.inserted += partition.inserted;
            rows.updated += partition.updated;
            rows.deleted += partition.deleted;
        }
        rows.rejected = self.intake.rejected();
        rows.unchanged = self
            .intake
            .accepted()
            .saturating_sub(rows.inserted + rows.updated);
        report.rejects = self.intake.finish()?;
        if self.design.schema.partition_columns > 0 {
            report.partitions = partitions;
        }
        Ok(())
    }

    /// Refuses to delete rows on the word of a source that has none.
    pub fn refuse_to_empty(&self, deleted: u64) -> Result<()> {
        let intake = &self.intake;
        self.options
            .refuse_to_empty(intake.source.name(), intake.accepted(), deleted)
    }
}
