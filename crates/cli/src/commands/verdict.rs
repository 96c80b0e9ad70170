//! What `diff` and `check` do with a result: the files, standard output and the exit code.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use lakediff::diff::{EXAMPLES, Job, Report, check_outside};
use lakediff::report::{html, junit, printable};
use lakediff::storage::{Location, NewDirectories, Settings};
use lakediff::suite::{Outcome, Status, Suite, SuiteOptions};
use lakediff::{Context, Result, Runtime};

use crate::Exit;
use crate::console::Console;

/// The example rows of each kind on a page, where there is room for more than in a terminal.
const PAGE_EXAMPLES: usize = 100;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML, with a test case for each table
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Exit with 0 even if tables differ
    #[arg(long)]
    exit_zero: bool,
}

impl Outputs {
    /// Compares two tables, and reports.
    pub fn compare(
        &self,
        names: [&str; 2],
        mut job: Job,
        runtime: &Runtime,
        console: &Console,
    ) -> Result<Exit> {
        let printed = job.diff.examples.unwrap_or(EXAMPLES);
        job.diff.examples = job
            .diff
            .examples
            .or(self.html.as_ref().map(|_| PAGE_EXAMPLES));
        let tables = job.opening().open(names, runtime)?;
        for (flag, path) in self.files() {
            check_outside(&tables, &location(&path)?, flag)?;
        }
        crate::signals::writing();
        let mut report: Report = job.run(tables, runtime)?.report;
        write(self.html.as_ref(), || Ok(html::page(&report).into()))?;
        report.keep_examples(printed);
        write(self.junit.as_ref(), || {
            junit(&[Outcome::new(&report.left.name, report.clone())])
        })?;
        report
            .warnings
            .iter()
            .for_each(|warning| console.warn(printable(warning)));
        self.print(report.passed, &report, console)
    }

    /// Runs a suite, and reports.
    pub fn check(
        &self,
        suite: &Suite,
        options: &SuiteOptions,
        runtime: &Runtime,
        console: &Console,
    ) -> Result<Exit> {
        let options = SuiteOptions {
            reports: self.files().collect(),
            ..options.clone()
        };
        crate::signals::writing();
        let report = suite.run(&options, runtime)?;
        for table in &report.tables {
            if let Some(cause) = &table.withheld {
                console.warn(printable(&format!("{}: {cause}", table.name)));
            }
        }
        write(self.html.as_ref(), || Ok(html::index(&report).into()))?;
        write(self.junit.as_ref(), || junit(&report.tables))?;
        report
            .warnings()
            .iter()
            .for_each(|warning| console.warn(printable(warning)));
        let exit = self.print(report.passed, &report, console)?;
        Ok(if report.count(Status::Error) > 0 {
            Exit::Failed
        } else {
            exit
        })
    }

    /// The files that are to be written, each with its flag.
    fn files(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let flags = [("--html", &self.html), ("--junit", &self.junit)].into_iter();
        flags.filter_map(|(flag, path)| Some((flag, path.clone()?)))
    }

    fn print(
        &self,
        passed: bool,
        report: &(impl std::fmt::Display + serde::Serialize),
        console: &Console,
    ) -> Result<Exit> {
        match self.json {
            true => console.json(report)?,
            false => console.print_verdict(passed, report)?,
        }
        Ok(if passed || self.exit_zero {
            Exit::Done
        } else {
            Exit::Different
        })
    }
}

fn location(path: &Path) -> Result<Location> {
    Location::parse(&path.to_string_lossy(), &Settings::default())
}

/// Writes a file whole or not at all. It may be a pipe, such as `/dev/stdout`, so it is not renamed.
fn write(path: Option<&PathBuf>, content: impl FnOnce() -> std::io::Result<Vec<u8>>) -> Result<()> {
    let write = |path: &PathBuf| {
        let content = content()?;
        let _new = NewDirectories::above(&location(path)?);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        File::create(path)?.write_all(&content).inspect_err(|_| {
            if path.symlink_metadata().is_ok_and(|own| own.is_file()) {
                let _ = std::fs::remove_file(path);
            }
        })
    };
    path.map_or(Ok(()), |path| write(path).at(path.display()))
}
