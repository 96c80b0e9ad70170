//! The rules of a load, for an insert that another engine writes and commits.

use super::design::{Design, Drifted};
use super::intake::Intake;
use super::sink::texts;
use super::{LoadOptions, LoadReport, Mode, PartitionChange, Status};
use crate::catalog::layout::partition_name;
use crate::catalog::{Description, Target};
use crate::format::{Format, WriteOptions};
use crate::storage::Location;
use crate::table::Table;
use crate::value::{Batch, Field, Schema, find_name};
use crate::{Error, Result, Runtime};

/// Rows on their way into a table that exists, checked and put in the table's columns.
pub struct Insertion {
    design: Design,
    report: LoadReport,
    added: Vec<Field>,
    options: LoadOptions,
    runtime: Runtime,
}

/// The values of a partition as text, and the rows that an insert adds to it and takes from it.
pub type Arrivals = (Vec<Option<String>>, u64, u64);

impl Insertion {
    /// Only the columns of `source` and `table` are looked at. `files` is how the table is stored.
    pub fn new(
        source: &Table,
        table: &Table,
        files: WriteOptions,
        options: &LoadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        if !matches!(options.mode, Mode::Append | Mode::Overwrite) {
            return Err(Error::usage(
                "an insert's mode is append or overwrite; a load has the others",
            ));
        }
        let report = LoadReport {
            mode: options.mode,
            source: source.name().to_owned(),
            target: table.name().to_owned(),
            location: table.name().to_owned(),
            ..LoadReport::default()
        };
        // The engine takes instants, as Parquet does, and makes of them what its format needs.
        let declared = Description::new(table.schema().clone(), Format::Parquet);
        let target = Target::Path(Location::named(table.name()));
        let design = Design::new(
            source,
            Some(table),
            Some(&declared),
            &target,
            options,
            runtime,
        )?;
        let refusal = |drifted: Drifted| drifted.refuse(report.clone()).to_string();
        let mut design = design.map_err(|drifted| Error::drift(refusal(drifted).trim_end()))?;
        if design.rewrites {
            let mut columns = table.schema().fields.iter().zip(&design.schema.fields);
            let (old, new) = columns
                .find(|(old, new)| old != new)
                .expect("one is widened");
            return Err(Error::unsupported(format!(
                "{old} would become {}, and for that every file is written again: cast the column \
                 first, or use a load",
                new.ty
            )));
        }
        design.write = WriteOptions {
            zone: options.table.zone.clone(),
            ..files
        };
        let is_new = |field: &&Field| find_name(&table.schema().fields, &field.name).is_none();
        Ok(Self {
            added: design
                .schema
                .fields
                .iter()
                .filter(is_new)
                .cloned()
                .collect(),
            report: LoadReport {
                status: if options.dry_run {
                    Status::Planned
                } else {
                    Status::Loaded
                },
                schema: design.changes.clone(),
                notes: design.notes.clone(),
                warnings: design.warnings.clone(),
                ..report
            },
            design,
            options: options.clone(),
            runtime: runtime.clone(),
        })
    }

    /// The table's columns after the insert.
    pub fn schema(&self) -> &Schema {
        &self.design.schema
    }

    /// The columns that the table has to gain first.
    pub fn added(&self) -> &[Field] {
        &self.added
    }

    /// The values of the one partition that all rows go to, if there is one. A table without
    /// partitions is one with no values.
    pub fn only_partition(&self) -> Result<Option<Vec<Option<String>>>> {
        let (fields, zone) = (self.schema().partition_fields(), &self.design.write.zone);
        let values = self.design.only_partition();
        values
            .map(|values| texts(fields, &values, zone))
            .transpose()
    }

    /// More partitions than this refuse the insert.
    pub fn most_partitions(&self) -> usize {
        self.options.most_partitions()
    }

    /// A piece of the source in the table's columns. A value that would not survive is an error.
    pub fn conform(&self, piece: &Table) -> Result<Vec<Batch>> {
        let nowhere = Location::named(&self.report.target);
        let intake = Intake::new(piece, &self.design, &nowhere, &self.options, &self.runtime)?;
        let mut batches = Vec::new();
        for split in 0..piece.splits().len() {
            for batch in piece.read(split, &intake.conform.columns, None)? {
                let (batch, mut misfits) = intake.conform.apply(split, batch?)?;
                intake.check(&batch, &mut misfits)?;
                if let Some((_, reason)) = misfits.pop_first() {
                    return Err(Error::data(reason)
                        .at(piece.name())
                        .and("the table is unchanged"));
                }
                batches.push(batch);
            }
        }
        Ok(batches)
    }

    /// The report on an insert into these partitions, unless a guard refuses it.
    pub fn judge(&self, partitions: Vec<Arrivals>) -> Result<LoadReport> {
        let (mut report, fields) = (self.report.clone(), self.schema().partition_fields());
        for (values, inserted, deleted) in partitions {
            report.rows.inserted += inserted;
            report.rows.deleted += deleted;
            if !fields.is_empty() && inserted + deleted > 0 {
                report.partitions.push(PartitionChange {
                    name: partition_name(fields, &values),
                    inserted,
                    updated: 0,
                    deleted,
                });
            }
        }
        report.partitions.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some(surplus) = report.partitions.get(self.most_partitions()) {
            return Err(self.options.too_many_partitions(&surplus.name));
        }
        self.options
            .refuse_to_empty(&report.source, report.rows.inserted, report.rows.deleted)?;
        Ok(report)
    }
}
