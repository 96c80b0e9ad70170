//! `lakediff load`.

use lakediff::load::{LoadOptions, Status, attempt, open_source};

use lakediff::{Result, Runtime};

use crate::Exit;
use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  lakediff load orders.csv landing --mode replace
  lakediff load landing orders --mode merge -k order_id --set 'loaded_at=now()'
  lakediff load day.parquet s3://lake/events --mode overwrite --partition dt=2026-03-08
  lakediff load customers.csv customers --mode history -k id --delete-missing --max-delete 5%
  lakediff load export.csv orders --rejects rejects.csv --max-rejects 0.1% --dry-run";

/// Write rows into a table, by column name
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A file, a directory, a glob, a URL, the name of a table, or - for standard input
    source: String,
    /// A directory, a URL or the name of a table; it is created if it is missing
    target: String,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: LoadOptions,
}

pub fn run(arguments: Arguments, runtime: &Runtime, console: &Console) -> Result<Exit> {
    let Arguments {
        source,
        target,
        json,
        options,
    } = arguments;
    let target = options
        .table
        .catalog
        .resolve(&target, &options.table.settings)?;
    let source = open_source(&source, &target, &options, runtime)?;
    crate::signals::writing();
    let report = attempt(&source, &target, &options, runtime)?;
    report
        .warnings
        .iter()
        .for_each(|warning| console.warn(warning));
    let printed = match json {
        true => console.json(&report),
        false => console.print(&report),
    };
    printed.map_err(|error| match report.status {
        Status::Loaded => error.and("the load is in the table"),
        _ => error.and("the table is unchanged by this run"),
    })?;
    Ok(match report.status {
        Status::Drift => Exit::Different,
        _ => Exit::Done,
    })
}
