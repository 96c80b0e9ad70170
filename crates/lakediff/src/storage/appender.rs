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

    fn start_sync(&mut self, file: fs::File) -> io::Result<()> {
        let earlier = self.syncing.take();
        let sync = move || join(earlier).and_then(|()| file.sync_data());
        (self.syncing, self.unsynced) = (Some(thread::Builder::new().spawn(sync)?), 0);
        Ok(())
    }
}

/// The system reports a failed write to one sync only, so none may go unheard.
fn join(syncing: Option<JoinHandle<io::Result<()>>>) -> io::Result<()> {
    syncing.map_or(Ok(()), |it| it.join().expect("a sync does not panic"))
}

impl Sink for Appender {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.buffer.len() + bytes.len() < WRITE_BUFFER {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        let file = self.append(bytes)?;
        let is_idle = self.syncing.as_ref().is_none_or(JoinHandle::is_finished);
        if is_idle && self.unsynced >= EARLY_SYNC {
            self.start_sync(file)?;
        }
        Ok(())
    }

    fn reveal(&mut self) -> Result<bool> {
        let file = self.append(&[])?;
        self.start_sync(file)?;
        Ok(true)
    }

    fn finish(&mut self) -> Result<()> {
        join(self.syncing.take())?;
        self.append(&[])?.sync_all()?;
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
