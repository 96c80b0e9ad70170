//! What Spark's driver does before and after the tasks.

use lakediff::diff::cluster;
use lakediff::table::Table;
use lakediff::value::Side;
use pyo3::prelude::*;

use super::{Request, Worker, decode, encode};
use crate::report::Report;
use crate::run::{Outcome, run};
use crate::source::Source;

/// See [`cluster::Driver`].
#[pyclass(frozen, module = "lakediff._native")]
pub struct Driver(cluster::Driver);

#[pymethods]
impl Driver {
    /// A side is a word, or for a DataFrame a stream of no rows. It is opened with the metastore
    /// given for it, if any.
    #[new]
    fn new(
        py: Python<'_>,
        request: &Request,
        sides: [(Source<'_>, Option<String>); 2],
    ) -> Outcome<Self> {
        let open = |side: usize| {
            let ((source, metastore), mut options) = (&sides[side], request.table_options(side)?);
            options.catalog.metastore = metastore.clone().or(options.catalog.metastore);
            source.open(py, &options, &request.runtime, Table::open_or_blank)
        };
        let (tables, job) = ([open(0)?, open(1)?], &request.options.diff.job);
        request.options.diff.check_page(&tables)?;
        run(py, &request.runtime, || {
            if let Some(directory) = job.out.destination(&tables, &job.tables.both.settings)? {
                lakediff::diff::check_no_parts(&directory)?;
            }
            cluster::Driver::matched(tables, &job.diff.matching).map(Self)
        })
    }

    fn pieces(&self, side: usize, wanted: usize) -> Outcome<Vec<String>> {
        Ok(self
            .0
            .pieces(Side::BOTH[side], wanted)?
            .iter()
            .map(encode)
            .collect())
    }

    fn brief(&self, text: &str) -> Outcome<String> {
        Ok(encode(&self.0.brief(decode(text)?)))
    }

    fn report(&self, worker: &Worker, first: &str, second: &str) -> Outcome<Report> {
        Ok(Report::of(&self.0.report(
            &worker.steps,
            &decode(first)?,
            decode(second)?,
        )?))
    }
}
