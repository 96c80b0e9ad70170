//! `lakediff undo`.

use lakediff::catalog::CatalogOptions;
use lakediff::storage::Settings;
use lakediff::{Result, commit, report};

use crate::Exit;
use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  lakediff undo sales.orders
  lakediff undo s3://lake/orders --purge";

/// Take back the last load or DROP TABLE
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A directory, a URL or the name of a table
    target: String,
    /// Give up the undo instead, and delete the files that are kept for it
    #[arg(long)]
    purge: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    catalog: CatalogOptions,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Exit> {
    let target = arguments
        .catalog
        .resolve(&arguments.target, &Settings::default())?;
    crate::signals::writing();
    let outcome = match arguments.purge {
        true => commit::purge(&target)?,
        false => commit::undo(&target)?,
    };
    let printed = match (arguments.json, arguments.purge) {
        (true, _) => console.json(&outcome),
        (_, true) => console.print(report::purge_lines(&outcome)),
        (_, false) => console.print(report::undo_lines(&outcome)),
    };
    printed.map_err(|error| error.and("the command did run"))?;
    Ok(Exit::Done)
}
