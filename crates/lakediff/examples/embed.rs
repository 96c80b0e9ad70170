//! Compares or loads tables through the library, and prints the result as JSON.
//!
//! The options are plain structs with defaults. They also derive their flags, as used here:
//! `cargo run --example embed -- diff examples/orders/prod examples/orders/staging -k order_id`.

use clap::Parser;
use lakediff::diff::Job;
use lakediff::load::{self, LoadOptions};
use lakediff::{Runtime, RuntimeOptions};

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    runtime: RuntimeOptions,
}

#[derive(clap::Subcommand)]
enum Task {
    Diff {
        left: String,
        right: String,
        #[command(flatten)]
        job: Box<Job>,
    },
    Load {
        source: String,
        target: String,
        #[command(flatten)]
        options: Box<LoadOptions>,
    },
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    let runtime = Runtime::new(&arguments.runtime)?;
    let report = match arguments.task {
        Task::Diff { left, right, job } => {
            let tables = job.opening().open([&left, &right], &runtime)?;
            serde_json::to_string(&job.run(tables, &runtime)?.report)?
        }
        Task::Load {
            source,
            target,
            options,
        } => {
            let table = &options.table;
            let target = table.catalog.resolve(&target, &table.settings)?;
            let source = load::open_source(&source, &target, &options, &runtime)?;
            serde_json::to_string(&load::attempt(&source, &target, &options, &runtime)?)?
        }
    };
    println!("{report}");
    Ok(())
}
