//! The options of a comparison on Spark, which every process reads for itself.

use std::num::NonZeroUsize;

use clap::Parser;

use lakediff::diff::cluster::{ClusterOptions, Findings};
use lakediff::storage::Settings;
use lakediff::table::{Table, TableOptions};
use lakediff::value::Side;
use lakediff::{Result, Runtime, RuntimeOptions};
use pyo3::prelude::*;

use super::{decode, encode};
use crate::commands::{Call, Diff};
use crate::run::{Outcome, keywords};
use crate::source::Source;

/// What a task stays within by default. It shares its machine with the JVM and other tasks.
const TASK_MEMORY: &str = "1GiB";

/// Compares the rows of two tables on Spark. Run it with spark-submit.
#[derive(Parser)]
#[command(name = "lakediff-spark.py", version, args_override_self = true)]
enum Command {
    /// Compare the rows of two tables
    #[command(after_help = "Exit codes: 0 the same, 1 different, 2 could not tell.")]
    Diff {
        /// A directory, a file, a glob, a URL or the name of a table
        left: String,
        /// What to compare it with
        right: String,
        /// Print one JSON document
        #[arg(long)]
        json: bool,

        /// Exit with 0 even if the tables differ
        #[arg(long)]
        exit_zero: bool,
        #[command(flatten)]
        call: Call<Options>,
    },
}

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    pub diff: Diff,
    #[command(flatten)]
    pub cluster: ClusterOptions,
}

/// A JSON object of keywords, or the words of a command line.
#[derive(FromPyObject)]
pub enum Given {
    Keywords(String),
    Words(Vec<String>),
}

/// Options, and the threads that act on them.
#[pyclass(frozen, module = "lakediff._native")]
pub struct Request {
    pub options: Options,
    pub runtime: Runtime,
}

impl Request {
    pub fn table_options(&self, side: usize) -> Result<TableOptions> {
        self.options.diff.job.tables.of(Side::BOTH[side])
    }

    /// The part of a side that a task reads: some splits by their plan, or Arrow batches.
    pub fn piece(&self, side: usize, piece: &Source) -> Outcome<Table> {
        let options = self.table_options(side)?;
        match piece {
            Source::Word(plan) => Ok(Table::from_plan(
                &decode(plan)?,
                &options.settings,
                &self.runtime,
            )?),
            Source::Stream(stream) => stream.table(&options, &self.runtime),
        }
    }
}

/// The threads and memory of one of the tasks on a machine.
pub fn task_runtime(options: RuntimeOptions) -> Result<Runtime> {
    Runtime::new(&RuntimeOptions {
        threads: options.threads.or(Some(NonZeroUsize::MIN)),
        memory: options.memory.or(TASK_MEMORY.parse().ok()),
        ..options
    })
}

#[pymethods]
impl Request {
    /// `settings` are Spark's own for Hadoop. The options override them.
    #[new]
    fn new(given: Given, settings: Vec<(String, String)>) -> Outcome<Self> {
        let Call {
            mut own,
            runtime,
            option,
        } = match given {
            Given::Keywords(json) => keywords::<Call<Options>>(&json)?,
            Given::Words(words) => {
                let Command::Diff { call, .. } = Command::parse_from(words);
                call
            }
        };
        let both = &mut own.diff.job.tables.both;
        for (key, value) in settings.iter().filter(|(key, _)| Settings::accepts(key)) {
            both.settings.set(key, value);
        }
        *both = both.with(&option)?;
        Ok(Self {
            options: own,
            runtime: task_runtime(runtime)?,
        })
    }

    /// The two sides, `--json`, `--html` and `--exit-zero`. It exits for `--help` or a wrong flag.
    #[staticmethod]
    fn command(words: Vec<String>) -> (String, String, bool, Option<String>, bool) {
        let Command::Diff {
            left,
            right,
            json,
            exit_zero,
            call,
        } = Command::parse_from(words);
        (left, right, json, call.own.diff.html, exit_zero)
    }

    #[getter]
    fn infers_types(&self) -> bool {
        self.options.diff.job.diff.relaxations.infer_types
    }

    #[getter]
    fn writes(&self) -> bool {
        self.options.diff.job.out.out.is_some()
    }

    /// Whether the options say where a side's name is looked up.
    fn names_catalog(&self, side: usize) -> Outcome<bool> {
        let catalog = self.table_options(side)?.catalog;
        Ok(catalog.metastore.is_some() || catalog.warehouse.is_some())
    }

    /// Whether the options of a side may refer to columns that are not compared.
    fn needs_all_columns(&self, side: usize) -> Outcome<bool> {
        let options = self.table_options(side)?;
        Ok(options.r#where.is_some() || options.schema.is_some())
    }

    /// The findings on the text in a piece.
    fn survey(&self, side: usize, piece: Source<'_>) -> Outcome<String> {
        Ok(encode(&Findings::of_text(
            Side::BOTH[side],
            &self.piece(side, &piece)?,
        )?))
    }

    /// Merges some findings, or none.
    fn merge(&self, findings: Vec<String>) -> Outcome<String> {
        let mut all = Findings::default();
        for findings in &findings {
            all.merge(
                decode(findings)?,
                self.options.diff.job.diff.example_count(),
            );
        }
        Ok(encode(&all))
    }

    /// The tasks of pass 2, after these findings of pass 1.
    fn tasks(&self, findings: &str) -> Outcome<usize> {
        Ok(decode::<Findings>(findings)?.tasks(&self.options.cluster))
    }
}
