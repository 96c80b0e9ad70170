//! One function for each command.

use std::ffi::OsString;

use lakediff::diff::{Job, check_outside};
use lakediff::load::{LoadOptions, load_into, open_source};
use lakediff::options::assignment;
use lakediff::report::{definition_json, definition_text};
use lakediff::schema::{DriftOptions, definition, find_columns, narrow, open_definition};
use lakediff::sql::{Reply, Session, SqlOptions};
use lakediff::storage::{Location, Settings};
use lakediff::table::{PairOptions, Selected, Table, TableOptions};
use lakediff::value::Side;
use lakediff::{Result, Runtime, RuntimeOptions};
use pyo3::prelude::*;

use crate::report::{Comparison, Report};
use crate::rows::Rows;
use crate::run::{Outcome, keywords, run};
use crate::source::Source;

/// The options of a function, with those that every function takes.
#[derive(clap::Args)]
pub struct Call<T: clap::Args> {
    #[command(flatten)]
    pub own: T,
    #[command(flatten)]
    pub runtime: RuntimeOptions,
    /// A storage or metastore setting; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub option: Vec<(String, String)>,
}

/// The options of a comparison.
#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct Diff {
    /// Write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<String>,
    #[command(flatten)]
    pub job: Job,
}

impl Diff {
    /// Refuses a page that would land in one of the tables. Python writes it afterwards.
    pub fn check_page(&self, tables: &[Table; 2]) -> Result<()> {
        self.html.iter().try_for_each(|page| {
            check_outside(
                tables,
                &Location::parse(page, &Settings::default())?,
                "html",
            )
        })
    }
}

#[derive(clap::Args)]
struct Drift {
    #[command(flatten)]
    drift: DriftOptions,
    #[command(flatten)]
    tables: PairOptions,
}

#[derive(clap::Args)]
struct Read {
    #[arg(long)]
    limit: Option<u64>,
    #[arg(long)]
    columns: Vec<String>,
    #[command(flatten)]
    table: TableOptions,
}

/// Reads the keywords, lays `option` over those that open tables, and starts the threads.
fn start<T: clap::Args>(
    json: &str,
    table: fn(&mut T) -> &mut TableOptions,
) -> Result<(T, Runtime)> {
    let mut call: Call<T> = keywords(json)?;
    let table = table(&mut call.own);
    *table = table.with(&call.option)?;
    Ok((call.own, Runtime::new(&call.runtime)?))
}

#[pyfunction]
pub fn diff(py: Python<'_>, sides: [Source<'_>; 2], options: &str) -> Outcome<Comparison> {
    let (diff, runtime) = start(options, |own: &mut Diff| &mut own.job.tables.both)?;
    let job = &diff.job;
    let tables = job.opening();
    let opened = match &sides {
        [Source::Word(left), Source::Word(right)] => {
            run(py, &runtime, || tables.open([left, right], &runtime))?
        }
        // One after the other, since starting a query can end the last one of its connection.
        [left, right] => [
            left.open(py, &tables.of(Side::Left)?, &runtime, Table::open_or_blank)?,
            right.open(py, &tables.of(Side::Right)?, &runtime, Table::open_or_blank)?,
        ],
    };
    diff.check_page(&opened)?;
    let comparison = run(py, &runtime, || job.run(opened, &runtime))?;
    Ok(Comparison(comparison, runtime))
}

#[pyfunction]
pub fn schema(
    py: Python<'_>,
    old: Source<'_>,
    new: Option<Source<'_>>,
    options: &str,
) -> Outcome<(Report, Vec<String>)> {
    let (Drift { drift, tables }, runtime) =
        start(options, |own: &mut Drift| &mut own.tables.both)?;
    let open = |source: &Source, side| {
        let options = tables.of(side)?;
        match source {
            Source::Word(word) => run(py, &runtime, || open_definition(word, &options, &runtime)),
            Source::Stream(stream) => {
                let (name, (schema, _)) = (&stream.name, stream.start()?);
                let table = Table::from_batches(name, schema, [], &options, &runtime)?;
                Ok(definition(name, table.schema(), None))
            }
        }
    };
    let mut old = open(&old, Side::Left)?;
    let Some(new) = new else {
        let warnings;
        (old.schema, warnings) = narrow(&old.schema, &drift.matching)?;
        return Ok((
            Report::new(&definition_json(&old), definition_text(&old)),
            warnings,
        ));
    };
    let drift = lakediff::schema::compare(&old.schema, &open(&new, Side::Right)?.schema, &drift)?;
    Ok((Report::of(&drift), drift.warnings))
}

#[pyfunction]
pub fn load(py: Python<'_>, source: Source<'_>, target: &str, options: &str) -> Outcome<Report> {
    let (options, runtime) = start(options, |own: &mut LoadOptions| &mut own.table)?;
    let table = &options.table;
    let target = run(py, &runtime, || {
        table.catalog.resolve(target, &table.settings)
    })?;
    let source = source.open(py, table, &runtime, |word, _, runtime| {
        open_source(word, &target, &options, runtime)
    })?;
    let report = run(py, &runtime, || {
        load_into(&source, &target, &options, &runtime)
    })?;
    Ok(Report::of(&report))
}

/// What the last statement of a script gives.
#[derive(IntoPyObject)]
pub enum Last {
    Rows(Rows),
    Report(Report),
}

#[pyfunction]
pub fn sql(py: Python<'_>, script: &str, options: &str) -> Outcome<(Last, Vec<String>)> {
    let (options, runtime) = start(options, |own: &mut SqlOptions| &mut own.table)?;
    run(py, &runtime, || {
        let (mut last, mut warnings) = (None, Vec::new());
        Session::new(options, &runtime)?.run(script, |reply| {
            last = Some(match reply {
                Reply::Rows(table) => Last::Rows(Rows::new(table, &runtime)),
                Reply::Definition(table) => Last::Report(Report::new(
                    &definition_json(&table),
                    definition_text(&table),
                )),
                Reply::Loaded(report) => {
                    warnings.extend_from_slice(&report.warnings);
                    Last::Report(Report::of(&report))
                }
                Reply::Done(done) => Last::Report(Report::new(&done, &done.message)),
            });
            Ok(())
        })?;
        Ok((last.expect("a script has a statement"), warnings))
    })
}

#[pyfunction]
pub fn read(py: Python<'_>, source: Source<'_>, options: &str) -> Outcome<Rows> {
    let (
        Read {
            limit,
            columns,
            table,
        },
        runtime,
    ) = start(options, |own: &mut Read| &mut own.table)?;
    let table = source.open(py, &table, &runtime, Table::open)?;
    let fields = &table.schema().fields;
    let columns = match columns.is_empty() {
        true => (0..fields.len()).collect(),
        false => find_columns(table.schema(), &columns)?,
    };
    let selected = |at: usize| (fields[at].clone(), Selected::Column(at));
    let columns = columns.into_iter().map(selected).collect();
    run(py, &runtime, || {
        Ok(Rows::new(table.select(columns, limit)?, &runtime))
    })
}

/// Runs the `lakediff` command, and gives its exit code.
#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| lakediff_cli::run(arguments))
}
