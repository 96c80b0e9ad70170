//! Matches the rows of two tables, and explains what is left.
//!
//! 1. [`Plan`] pairs the columns and fixes how each is compared.
//! 2. `Index` reads every row once, and keeps a 20-byte record of it.
//! 3. Matching cancels identical rows and pairs the rest by key. This settles the row counts.
//! 4. Only the rows that differ are read again, for the column counts, patterns and examples.

mod align;
mod cells;
mod changes;
pub mod cluster;
mod crowd;
mod examples;
mod feed;
mod groups;
mod in_step;
mod index;
mod job;
mod json;
mod leftovers;
mod likely_key;
mod marks;
mod options;
mod out;
mod packing;
mod pairs;
mod partitions;
mod pattern;
mod plan;
mod preview;
mod record;
mod result;
mod rows;
mod scan;
mod search;
mod spans;
mod spill;
mod strips;

use std::sync::Arc;

pub use job::Job;
pub use options::{DiffOptions, EXAMPLES};
pub(crate) use out::inside_table;
pub use out::{OutFormat, OutOptions, check_no_parts, check_outside};
pub use pattern::{Clues, Pattern, PatternKind};
pub use plan::{Column, Plan};
pub(crate) use record::RUN_ROWS;
pub use result::*;
pub use rows::Differing;
pub use spill::{BatchBuckets, Buckets, Budget};

use self::changes::{Changes, Examiner};
use self::groups::Row;
use self::index::Index;
use self::leftovers::Leftovers;
use self::preview::Preview;
use self::scan::Counts;
use self::search::Search;
use crate::schema::Matching;
use crate::table::Table;
use crate::value::{Side, Zone};
use crate::{Error, Result, Runtime};

/// Two tables that have been compared. It can read the differing rows again.
pub struct Comparison {
    pub report: Report,
    clues: Clues,
    /// For each of the plan's columns, the pairs in which it differs.
    changed_cells: Vec<u64>,
    plan: Plan,
    leftovers: Leftovers,
    budget: Budget,
    runtime: Runtime,
}

/// Compares every row of two tables. A wall clock meets an instant in `zone`.
pub fn compare(
    [left, right]: [Table; 2],
    options: &DiffOptions,
    zone: &Zone,
    runtime: &Runtime,
) -> Result<Comparison> {
    let runtime = &match left.is_remote() || right.is_remote() {
        true => runtime.for_remote_reads()?,
        false => runtime.clone(),
    };
    json::with_settled_types([left, right], &options.matching, |tables| {
        let (plan, matching) = Plan::new(tables, options, zone, runtime)?;
        let mut comparison = examine(plan, matching, options, zone, runtime)?;
        comparison.report.conclude(options);
        // The caller may keep the comparison for long.
        runtime.buffers().release();
        Ok(comparison)
    })
}

/// Refuses a `--where` that leaves nothing to compare.
fn check_selection(plan: &Plan, counts: [Counts; 2], options: &DiffOptions) -> Result<()> {
    let is_filtered = plan.tables.iter().any(|table| table.is_filtered());
    match counts.iter().all(|side| side.rows == 0) && is_filtered && !options.allow_empty {
        true => Err(Error::refused(
            "--where matches no row on either side; give --allow-empty if that is expected",
        )),
        false => Ok(()),
    }
}

/// All of a comparison but [its conclusion](Report::conclude).
fn examine(
    mut plan: Plan,
    matching: Matching,
    options: &DiffOptions,
    zone: &Zone,
    runtime: &Runtime,
) -> Result<Comparison> {
    let budget = Budget::new(runtime);
    let index = Index::build(&plan, &budget, runtime)?;
    let (counts, hashes_add_up) = (index.counts(), !index.is_joined);
    check_selection(&plan, counts, options)?;
    let examples = options.example_count();
    let leftovers = Leftovers::find(&plan, index, examples, &budget, runtime)?;
    let search = Search::new(&plan, &leftovers.only, &budget)?;
    let candidates = hold_examples(
        &mut plan,
        &leftovers,
        search.as_ref(),
        hashes_add_up,
        examples,
        &budget,
        runtime,
    )?;

    let examiner = Examiner {
        plan: &plan,
        budget: &budget,
        runtime,
        hashes_add_up,
        examples,
    };
    let only =
        |side: Side| examples::only_rows(&plan, side, candidates[side].clone(), examples, runtime);
    let explain = || {
        let infer = |search| likely_key::infer(&plan, search, examples, runtime);
        let inferred = search.as_ref().map(infer).transpose()?.flatten();
        Ok::<_, Error>((examiner.examine(&leftovers.changed)?, inferred))
    };
    let (explained, (left_only, right_only)) = runtime.install(|| {
        rayon::join(explain, || {
            rayon::join(|| only(Side::Left), || only(Side::Right))
        })
    });
    let (changes, inferred) = explained?;

    let rows = leftovers.rows(&changes);
    let table = |side: Side| table_report(&plan, side, counts[side], rows, &leftovers, runtime);
    let report = Report {
        equal: false,
        passed: false,
        key: plan.columns[..plan.key]
            .iter()
            .map(|column| column.name.clone())
            .collect(),
        left: table(Side::Left)?,
        right: table(Side::Right)?,
        rows,
        columns: match &inferred {
            Some(inferred) => inferred
                .changes
                .columns(&inferred.plan, true, !options.no_values),
            None => changes.columns(&plan, false, !options.no_values),
        },
        inferred_key: inferred.map(|inferred| inferred.key),
        schema: matching.changes,
        partitions: partitions::differing(&plan, &leftovers, &changes.tolerated, runtime)?,
        examples: Examples {
            changed: changes.examples.rows(),
            left_only: left_only?,
            right_only: right_only?,
        },
        compared: Compared {
            time: format!("{:.0}", jiff::Timestamp::now()),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            columns: plan
                .columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
            ignored: matching.ignored,
            partitions: partitions::names(&plan),
            relaxations: options.relaxations.flags(),
            options: options.flags(zone),
        },
        warnings: matching.warnings,
    };
    Ok(Comparison {
        report,
        clues: changes.clues,
        changed_cells: changes.counts,
        plan,
        leftovers,
        budget,
        runtime: runtime.clone(),
    })
}

/// Reads the rows that are about to be looked at, and gives those of them that only one side has.
fn hold_examples(
    plan: &mut Plan,
    leftovers: &Leftovers,
    search: Option<&Search>,
    hashes_add_up: bool,
    examples: usize,
    budget: &Budget,
    runtime: &Runtime,
) -> Result<[Vec<Row>; 2]> {
    let pairs = changes::first_look(plan, &leftovers.changed, hashes_add_up)?;
    let looked_at = |side: Side| {
        let halves = pairs.iter().map(move |pair| pair.halves[side]);
        let searched = search.into_iter().flat_map(move |search| search.rows(side));
        halves.map(|at| (at.split(), at.row())).chain(searched)
    };
    let [left, right] = Side::BOTH.map(|side| {
        let splits = looked_at(side).map(|(split, _)| split).collect();
        examples::candidates(plan, side, &leftovers.only[side], examples, &splits)
    });
    let candidates = [left?, right?];
    let wanted = Side::BOTH.into_iter().flat_map(|side| {
        let only = candidates[side].iter();
        let all = looked_at(side).chain(only.map(|row| (row.split as usize, row.row)));
        all.map(move |(split, row)| (side, split, row))
    });
    plan.preview = Arc::new(Preview::read(plan, wanted, budget, runtime)?);
    Ok(candidates)
}

impl Leftovers {
    fn rows(&self, changes: &Changes) -> RowCounts {
        let tolerated: u64 = changes.tolerated[0].iter().sum();
        let [left_only, right_only] = self
            .only
            .each_ref()
            .map(|marks| marks.counts().iter().sum());
        RowCounts {
            same: self.tally.same + tolerated,
            changed: self.changed.count() - tolerated,
            left_only,
            right_only,
        }
    }
}

fn table_report(
    plan: &Plan,
    side: Side,
    counts: Counts,
    rows: RowCounts,
    leftovers: &Leftovers,
    runtime: &Runtime,
) -> Result<TableReport> {
    let table = &plan.tables[side];
    Ok(TableReport {
        rows: rows.same + rows.changed + [rows.left_only, rows.right_only][side],
        duplicate_keys: leftovers.tally.duplicate_keys[side],
        duplicate_examples: examples::duplicate_keys(
            plan,
            side,
            &leftovers.tally.duplicates[side],
            runtime,
        )?,
        ..TableReport::of(table, counts)
    })
}

impl TableReport {
    /// What is known of a table before its rows are matched.
    fn of(table: &Table, counts: Counts) -> Self {
        Self {
            name: table.name().to_owned(),
            malformed_cells: counts.malformed_cells,
            surplus_rows: counts.surplus_rows,
            r#where: table.predicate().map(str::to_owned),
            digest: table.digest(),
            notes: table.notes(),
            ..Self::default()
        }
    }
}

impl Report {
    /// Gives the verdict, once all rows are counted.
    fn conclude(&mut self, options: &DiffOptions) {
        self.judge(options.strict_types, options.max_diff);
        if options.no_values {
            self.hide_values();
        }
    }
}
