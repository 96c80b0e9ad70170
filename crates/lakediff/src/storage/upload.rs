//! A file being written.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::store::Sink;
use super::{Location, Operation};
use crate::{Error, Result};

/// A file being written, with its own buffer. Clones write to the same file, so one can go to a
/// format's writer while another is kept to [`finish`](Self::finish).
///
/// If a write fails, or the last clone is dropped before the finish, the file is removed.
#[derive(Clone)]
pub struct Upload {
    location: Location,
    sink: Arc<Mutex<Option<Box<dyn Sink>>>>,
}

impl Upload {
    pub(super) fn new(location: Location, sink: Box<dyn Sink>) -> Self {
        let sink = Arc::new(Mutex::new(Some(sink)));
        Self { location, sink }
    }

    /// Ends the file, and makes it durable.
    pub fn finish(self) -> Result<()> {
        self.step(Operation::Finish, |sink| sink.finish())
    }

    /// Ends the file so that it can be read. Where it is not yet durable, it gives what to finish.
    pub fn reveal(self) -> Result<Option<Self>> {
        match self.step(Operation::Write, |sink| sink.reveal())? {
            true => Ok(Some(self)),
            false => self.finish().map(|()| None),
        }
    }

    fn step<T>(
        &self,
        operation: Operation,
        work: impl FnOnce(&mut dyn Sink) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.sink.lock().unwrap_or_else(PoisonError::into_inner);
        let ended = || Error::storage("the write has already ended").at(&self.location);
        let mut sink = slot.take().ok_or_else(ended)?;
        let done = self.location.call(operation, |_, _| work(sink.as_mut()))?;
        *slot = (operation != Operation::Finish).then_some(sink);
        Ok(done)
    }
}

impl io::Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.step(Operation::Write, |sink| sink.write(bytes))?;
        Ok(bytes.len())
    }

    /// Does nothing: only [`finish`](Self::finish) makes any promise.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
