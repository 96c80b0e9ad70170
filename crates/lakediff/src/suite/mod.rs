//! Many comparisons in one run: a suite file, or two whole databases.

mod file;
mod outputs;
mod saved;
mod template;

use std::collections::BTreeSet;
use std::path::PathBuf;

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

use self::saved::Saved;
use self::template::Template;
use crate::diff::{Job, Report};
use crate::table::Table;
use crate::value::Side;
use crate::{Context, Error, ErrorKind, Result, Runtime};

const RESULTS: &str = "lakediff-results";
const WITHHELD: &str = "the cause may quote a value, so it is only on standard error";

/// How a suite is run.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Many tables")]
pub struct SuiteOptions {
    /// Compare only the tables with these names or globs
    #[arg(long, value_name = "TABLES", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Keep the saved result of each table whose files and options have not changed since
    #[arg(long)]
    pub resume: bool,
    /// Directory that each result is saved in as it finishes [default: lakediff-results]
    #[arg(long, value_name = "DIR")]
    pub results: Option<PathBuf>,
    /// Files that the caller is going to write, each with its flag. None may lie in a table.
    #[arg(skip)]
    pub reports: Vec<(&'static str, PathBuf)>,
}

/// Pairs of tables to compare.
pub struct Suite {
    cases: Vec<Case>,
}

struct Case {
    name: String,
    tables: [String; 2],
    job: Job,
}

/// How one table of a suite came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It could not be compared.
    Error,
    /// Only one side has the table.
    Missing,
    Different,
    /// Different, but within `--max-diff`.
    Passed,
    Equal,
}

/// The result for one table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub status: Status,
    /// Why there is no report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// An error that `--no-values` keeps out of the reports, since it may quote a value.
    #[serde(skip)]
    pub withheld: Option<String>,
    /// Whether it was kept from an earlier run.
    pub resumed: bool,
    pub report: Option<Report>,
}

/// The result of a suite. Its JSON form is the output of `--json`.
#[derive(Clone, Debug, Serialize)]
pub struct SuiteReport {
    pub equal: bool,
    pub passed: bool,
    /// Where the results are saved.
    pub results: PathBuf,
    pub tables: Vec<Outcome>,
}

impl Suite {
    /// The suite that two names stand for, if they are templates such as `old.*` or `s3://lake/{table}`.
    pub fn of_names(names: [&str; 2], job: &Job) -> Result<Option<Self>> {
        let [left, right] =
            Side::BOTH.map(|side| Template::of_name(names[side], &job.tables.of(side)?));
        match [left?, right?] {
            [None, None] => Ok(None),
            [Some(left), Some(right)] => {
                let templates = [left, right];
                let case = |name| Case::new(name, &templates, job.clone());
                Ok(Some(Self {
                    cases: discover(&templates, job)?.into_iter().map(case).collect(),
                }))
            }
            _ => Err(Error::usage(
                "one side names many tables and the other one; give both as DATABASE.* or with {table}",
            )),
        }
    }

    /// The options of each comparison, for a front end to adjust.
    pub fn jobs(&mut self) -> impl Iterator<Item = &mut Job> {
        self.cases.iter_mut().map(|case| &mut case.job)
    }

    /// Compares the tables one after the other, each on all threads. One that fails does not stop the rest.
    pub fn run(&self, options: &SuiteOptions, runtime: &Runtime) -> Result<SuiteReport> {
        let cases = self.chosen(&options.only)?;
        let results = options.results.clone().unwrap_or(RESULTS.into());
        let reports = options.reports.iter().map(|(flag, path)| (*flag, &**path));
        self.check_outside(&Vec::from_iter(reports.chain([("--results", &*results)])))?;
        let saved = Saved::open(&results)?;
        let mut tables = Vec::with_capacity(cases.len());
        for case in cases {
            runtime.check()?;
            let (outcome, fingerprint) = case.run(options.resume.then_some(&saved), runtime);
            runtime.check()?;
            if !outcome.resumed {
                saved.put(&outcome, fingerprint)?;
            }
            tables.push(outcome);
        }
        let worst = tables.iter().map(|outcome| outcome.status).min();
        Ok(SuiteReport {
            equal: worst == Some(Status::Equal),
            passed: worst >= Some(Status::Passed),
            results,
            tables,
        })
    }

    fn chosen(&self, only: &[String]) -> Result<Vec<&Case>> {
        let mut is_chosen = vec![only.is_empty(); self.cases.len()];
        for pattern in only {
            let glob = GlobBuilder::new(pattern).case_insensitive(true).build();
            let glob = glob.map_err(Error::usage).at("--only")?.compile_matcher();
            let matching: Vec<usize> = (0..self.cases.len())
                .filter(|&at| glob.is_match(&self.cases[at].name))
                .collect();
            if matching.is_empty() {
                return Err(Error::usage(format!(
                    "--only: no table matches `{pattern}`"
                )));
            }
            matching.into_iter().for_each(|at| is_chosen[at] = true);
        }
        Ok(self
            .cases
            .iter()
            .zip(is_chosen)
            .filter_map(|(case, is_chosen)| is_chosen.then_some(case))
            .collect())
    }
}

/// The tables that either side has.
fn discover(templates: &[Template; 2], job: &Job) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for side in Side::BOTH {
        names.extend(templates[side].tables(&job.tables.of(side)?)?);
    }
    match names.is_empty() {
        true => Err(Error::not_found(format!(
            "no table matches {} or {}",
            templates[0], templates[1]
        ))),
        false => Ok(names),
    }
}

impl Case {
    fn new(name: String, templates: &[Template; 2], mut job: Job) -> Self {
        job.out.out = job
            .out
            .out
            .map(|directory| format!("{directory}/{}", saved::file_name(&name)));
        Self {
            tables: templates.each_ref().map(|template| template.fill(&name)),
            name,
            job,
        }
    }

    /// The outcome, and if it has a report, the fingerprint of all that the report depends on.
    fn run(&self, saved: Option<&Saved>, runtime: &Runtime) -> (Outcome, Option<String>) {
        let failed = |status, mut message: String| {
            let withheld = (status == Status::Error && self.job.diff.no_values)
                .then(|| std::mem::replace(&mut message, WITHHELD.to_owned()));
            (
                Outcome {
                    name: self.name.clone(),
                    status,
                    message: Some(message),
                    withheld,
                    resumed: false,
                    report: None,
                },
                None,
            )
        };
        let tables = match self
            .job
            .opening()
            .open_each(self.tables.each_ref().map(String::as_str), runtime)
        {
            [Ok(left), Ok(right)] => [left, right],
            [Err(error), Ok(_)] if error.kind() == ErrorKind::NotFound => {
                return failed(Status::Missing, format!("only in right; {error}"));
            }
            [Ok(_), Err(error)] if error.kind() == ErrorKind::NotFound => {
                return failed(Status::Missing, format!("only in left; {error}"));
            }
            [Err(error), _] | [_, Err(error)] => return failed(Status::Error, error.to_string()),
        };
        let fingerprint = self.fingerprint(&tables);
        if let Some(outcome) = saved.and_then(|saved| saved.get(&self.name, &fingerprint)) {
            return (
                Outcome {
                    resumed: true,
                    ..outcome
                },
                None,
            );
        }
        match self.job.run(tables, runtime) {
            Ok(comparison) => (
                Outcome::new(&self.name, comparison.report),
                Some(fingerprint),
            ),
            Err(error) => failed(Status::Error, error.to_string()),
        }
    }

    /// A hash, so that a secret among the options is not saved.
    fn fingerprint(&self, tables: &[Table; 2]) -> String {
        let tables = tables.each_ref().map(|table| {
            (
                table.name(),
                table.schema(),
                table.description(),
                table.digest(),
            )
        });
        let all = format!("{:?}", (env!("CARGO_PKG_VERSION"), &self.job, tables));
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(all.as_bytes()))
    }
}

impl Outcome {
    /// The outcome of a table that was compared.
    pub fn new(name: &str, report: Report) -> Self {
        let status = match (report.equal, report.passed) {
            (true, _) => Status::Equal,
            (_, true) => Status::Passed,
            _ => Status::Different,
        };
        Self {
            name: name.to_owned(),
            status,
            message: None,
            withheld: None,
            resumed: false,
            report: Some(report),
        }
    }
}

impl SuiteReport {
    /// The warnings that every compared table has. A default that suits only some tables gives none.
    pub fn warnings(&self) -> Vec<String> {
        let reports = || {
            self.tables
                .iter()
                .filter_map(|outcome| outcome.report.as_ref())
        };
        let first = reports().take(1).flat_map(|report| &report.warnings);
        first
            .filter(|warning| reports().all(|report| report.warnings.contains(warning)))
            .cloned()
            .collect()
    }

    /// The number of tables with a status.
    pub fn count(&self, status: Status) -> usize {
        self.tables
            .iter()
            .filter(|outcome| outcome.status == status)
            .count()
    }
}
