//! A local file being written. It is opened for each append, and so holds no descriptor for long.

use std::fs;
use std::io::{self, Write};
use std::thread::{self, JoinHandle};

use super::local::sync_parent;
use super::store::Sink;
use crate::Result;

/// Small writes are gathered up to this size.
const WRITE_BUFFER: usize = 64 << 10;
/// A sync starts in the background after this much, so that the last one has little to wait for.
const EARLY_SYNC: usize = 4 << 20;

pub(super) struct Appender {
    path: String,
    buffer: Vec<u8>,
    /// The bytes written since `syncing` started.
    unsynced: usize,
    syncing: Option<JoinHandle<io::Result<()>>>,
    finished: bool,
}

impl Appender {
    /// Starts on a file that exists and is empty.
    pub fn new(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            buffer: Vec::new(),
            unsynced: 0,
            syncing: None,
            finished: false,
        }
    }

    fn append(&mut self, more: &[u8]) -> io::Result<fs::File> {
        let mut file = fs::File::options().append(true).open(&self.path)?;
        file.write_all(&self.buffer)?;
        file.write_all(more)?;
        self.unsynced += self.buffer.len() + more.len();
        self.buffer.clear();
        Ok(file)
    }

    fn sync_early(&mut self, file: fs::File) -> io::Result<()> {
        if self.unsynced >= EARLY_SYNC && self.syncing.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.join()?;
            self.unsynced = 0;
            self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
        }
        Ok(())
    }

    /// The system reports a failed write to one sync only, so none may go unheard.
    fn join(&mut self) -> io::Result<()> {
        let ended = self.syncing.take().map(JoinHandle::join);
        ended.map_or(Ok(()), |ended| ended.expect("a sync does not panic"))
    }
}

impl Sink for Appender {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self.buffer.len() + bytes.len() < WRITE_BUFFER {
            true => self.buffer.extend_from_slice(bytes),
            false => {
                let file = self.append(bytes)?;
                self.sync_early(file)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.append(&[])?.sync_all()?;
        self.join()?;
        sync_parent(&self.path)?;
        self.finished = true;
        Ok(())
    }
}

impl Drop for Appender {
    fn drop(&mut self) {
        if !self.finished {
            // The failure that stopped the write is the one to report.
            let _ = fs::remove_file(&self.path);
        }
    }
}
