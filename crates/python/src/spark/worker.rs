//! What Spark's tasks do.

use std::sync::Arc;

use arrow_schema::TimeUnit;
use lakediff::diff::Comparison;
use lakediff::diff::cluster::{self, Share, Sieve};
use lakediff::storage::Location;
use lakediff::value::Side;
use lakediff::{Error, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::{Request, decode, encode};
use crate::feed::Feed;
use crate::report::differing;
use crate::rows::Arrow;
use crate::run::Outcome;
use crate::source::Source;

/// See [`cluster::Worker`]. A task is given as its index and the number of tasks.
#[pyclass(frozen, module = "lakediff._native")]
pub struct Worker {
    pub steps: Arc<cluster::Worker>,
    sieve: Arc<Sieve>,
    request: Py<Request>,
}

/// Hands the bytes of a Python iterator to `work`, and raises what the iterator raised.
fn receiving<T>(
    messages: &Bound<'_, PyAny>,
    work: impl FnOnce(&mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<T>,
) -> Outcome<T> {
    let mut raised = Ok(());
    let result = work(&mut messages.try_iter()?.map(|message| {
        let bytes = message.and_then(|message| Ok(message.extract::<&[u8]>()?.to_vec()));
        bytes.map_err(|error| {
            raised = Err(error);
            Error::storage("the shuffle failed")
        })
    }));
    raised?;
    Ok(result?)
}

impl Worker {
    /// Compares the rows of a task again, which have to be those that the report is about.
    fn compare_again(
        &self,
        (index, count): (usize, usize),
        messages: &Bound<'_, PyAny>,
        reported: &str,
    ) -> Outcome<Comparison> {
        let task = Share { index, count };
        let (again, comparison) = receiving(messages, |inbox| self.steps.compare(task, inbox))?;
        self.steps.check_receipts(&decode(reported)?, &again)?;
        Ok(comparison)
    }
}

#[pymethods]
impl Worker {
    #[new]
    fn new(request: Py<Request>, brief: &str, sieve: Vec<PyBackedBytes>) -> Outcome<Self> {
        let Request { options, runtime } = request.get();
        let (diff, zone) = (&options.diff.job.diff, &options.diff.job.tables.both.zone);
        Ok(Self {
            steps: Arc::new(cluster::Worker::new(decode(brief)?, diff, zone, runtime)?),
            sieve: Arc::new(Sieve::new(sieve.iter().map(|piece| &piece[..]))?),
            request,
        })
    }

    fn columns(&self, side: usize, whole: bool) -> Vec<usize> {
        self.steps.columns(Side::BOTH[side], whole)
    }

    /// Pairs of a task and a message for it.
    fn send_hashes(&self, side: usize, piece: Source<'_>, tasks: usize) -> Outcome<Feed> {
        let (steps, piece) = (self.steps.clone(), self.request.get().piece(side, &piece)?);
        Ok(Feed::new(move |inlet| {
            let send = &mut |task, message| inlet.send((task, message));
            steps.send_hashes(Side::BOTH[side], &piece, tasks, send)
        }))
    }

    /// The findings, and a piece of the sieve.
    fn match_hashes(
        &self,
        task: (usize, usize),
        messages: &Bound<'_, PyAny>,
    ) -> Outcome<(String, Vec<u8>)> {
        let ((index, count), options) = (task, &self.request.get().options.cluster);
        let work = |inbox: &mut dyn Iterator<Item = _>| {
            self.steps
                .match_hashes(Share { index, count }, inbox, options)
        };
        let (findings, piece) = receiving(messages, work)?;
        Ok((encode(&findings), piece))
    }

    /// Pairs of a task and a message for it. The piece that `leads` is the first of the left side.
    fn send_rows(
        &self,
        side: usize,
        piece: Source<'_>,
        tasks: usize,
        whole: bool,
        leads: bool,
    ) -> Outcome<Feed> {
        let (steps, sieve) = (self.steps.clone(), self.sieve.clone());
        let piece = self.request.get().piece(side, &piece)?;
        Ok(Feed::new(move |inlet| {
            let send = &mut |task, message| inlet.send((task, message));
            if leads {
                steps.send_ordinary(&piece, send)?;
            }
            steps.send_rows(Side::BOTH[side], &piece, &sieve, (tasks, whole), send)
        }))
    }

    fn compare(&self, task: (usize, usize), messages: &Bound<'_, PyAny>) -> Outcome<String> {
        let task = Share {
            index: task.0,
            count: task.1,
        };
        Ok(encode(
            &receiving(messages, |inbox| self.steps.compare(task, inbox))?.0,
        ))
    }

    /// The columns of the differing rows of one kind, with no rows.
    fn no_rows(&self, kind: &str) -> Outcome<Arrow> {
        let (_, comparison) = self
            .steps
            .compare(Share { index: 0, count: 1 }, std::iter::empty())?;
        let fields = comparison.schema(differing(kind)?).fields;
        Ok(Arrow::in_unit(&fields, TimeUnit::Microsecond, &[])?)
    }

    /// The differing rows of one kind among those of a task.
    fn rows(
        &self,
        task: (usize, usize),
        messages: &Bound<'_, PyAny>,
        reported: &str,
        kind: &str,
    ) -> Outcome<Feed> {
        let (kind, comparison) = (
            differing(kind)?,
            self.compare_again(task, messages, reported)?,
        );
        Ok(Feed::new(move |inlet| {
            let fields = comparison.schema(kind).fields;
            comparison.rows(kind, |batch| {
                let arrow = Arrow::in_unit(&fields, TimeUnit::Microsecond, &[batch]);
                inlet.send(
                    arrow.map_err(|error| error.and("Spark has no finer unit, but --out has"))?,
                )
            })
        }))
    }

    /// Writes the differing rows among those of a task under `--out`.
    fn write(
        &self,
        task: (usize, usize),
        messages: &Bound<'_, PyAny>,
        reported: &str,
    ) -> Outcome<()> {
        let job = &self.request.get().options.diff.job;
        let out = job
            .out
            .out
            .as_deref()
            .ok_or_else(|| Error::usage("--out is missing"))?;
        let directory = Location::parse(out, &job.tables.both.settings)?;
        let comparison = self.compare_again(task, messages, reported)?;
        Ok(comparison.write_part(&directory, job.out.out_format, task.0)?)
    }
}
