//! Decoded text in a spill file, which grows only as far as it is read.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Relaxed, Ordering::Release};
use std::sync::{Arc, Condvar, Mutex};

use super::codec::Stream;
use crate::runtime::lock;
use crate::{Context, Error, Result, Runtime};

/// The text that one split may decode to. It stops a decompression bomb, and keeps row ids in range.
const MAX_SPLIT_TEXT: u64 = 2 << 30;
const STEP: usize = 256 << 10;

/// Counts the stored bytes that a decoder has taken.
pub struct Counted<R>(pub R, pub Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        self.1.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

/// Threads read what is spooled while another decodes more.
pub struct Spool {
    file: File,
    /// The text so far. It changes under the lock of `state`.
    length: AtomicU64,
    state: Mutex<State>,
    /// Wakes those that wait while another thread has the decoder.
    grown: Condvar,
    stored_per_split: u64,
    runtime: Runtime,
}

struct State {
    input: Input,
    /// The length of the text when the decoder had taken each multiple of `stored_per_split`.
    borders: Vec<u64>,
}

enum Input {
    Ready(Decoder),
    Lent,
    /// An error stays, since a decoder may go on after one.
    Ended(Result<()>),
}

struct Decoder {
    text: Stream,
    taken: Arc<AtomicU64>,
    buffer: Vec<u8>,
}

impl Spool {
    /// Spools `text`, whose stored bytes are counted in `taken`.
    pub fn new(
        text: Stream,
        taken: Arc<AtomicU64>,
        stored_per_split: u64,
        runtime: &Runtime,
    ) -> Result<Self> {
        let buffer = vec![0; STEP];
        Ok(Self {
            file: runtime.spill_file()?,
            length: AtomicU64::new(0),
            state: Mutex::new(State {
                input: Input::Ready(Decoder {
                    text,
                    taken,
                    buffer,
                }),
                borders: vec![0],
            }),
            grown: Condvar::new(),
            stored_per_split,
            runtime: runtime.clone(),
        })
    }

    /// Decodes up to `end`, and gives the lesser of that and the text's length.
    pub fn reach(&self, end: u64) -> Result<u64> {
        let length = || self.length.load(Acquire);
        self.decode_until(|_| (length() >= end).then_some(()))?;
        Ok(length().min(end))
    }

    /// The offset in the text where a split begins.
    pub fn border(&self, split: usize) -> Result<u64> {
        let border = self.decode_until(|borders| borders.get(split).copied())?;
        Ok(border.unwrap_or(self.length.load(Acquire)))
    }

    /// Fills `out` with text that [`reach`](Self::reach) has passed.
    pub fn read_into(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        Ok(self.file.read_exact_at(out, offset)?)
    }

    /// Decodes until `find` finds something, given the borders, or the text ends.
    ///
    /// No lock is held meanwhile, so a thread that needs only what is there already goes on.
    fn decode_until<T>(&self, find: impl Fn(&[u64]) -> Option<T>) -> Result<Option<T>> {
        let mut state = lock(&self.state);
        loop {
            self.runtime.check()?;
            if let found @ Some(_) = find(&state.borders) {
                return Ok(found);
            } else if let Input::Ended(result) = &state.input {
                return result.clone().map(|()| None);
            }
            let Input::Ready(mut decoder) = std::mem::replace(&mut state.input, Input::Lent) else {
                state = self.grown.wait(state).expect("no panic under this lock");
                continue;
            };
            let (start, border) = (
                self.length.load(Acquire),
                state.borders[state.borders.len() - 1],
            );
            drop(state);
            // Others would wait for ever if a panic kept the decoder from coming back.
            let appended = catch_unwind(AssertUnwindSafe(|| {
                self.append(&mut decoder, start, border)
            }))
            .unwrap_or_else(|_| Err(Error::data("its compressed data is damaged")));
            state = lock(&self.state);
            state.input = match appended {
                Ok(length) if length > start => {
                    self.length.store(length, Release);
                    let passed = decoder.taken.load(Relaxed) / self.stored_per_split;
                    state.borders.resize(passed as usize + 1, length);
                    Input::Ready(decoder)
                }
                ended => Input::Ended(ended.map(drop)),
            };
            self.grown.notify_all();
        }
    }

    /// Decodes a little more text after `start`, in the split from `border`, and gives its end.
    fn append(&self, decoder: &mut Decoder, start: u64, border: u64) -> Result<u64> {
        let count = decoder.text.read(&mut decoder.buffer)?;
        let length = start + count as u64;
        if length - border > MAX_SPLIT_TEXT {
            return Err(Error::unsupported(
                "a few megabytes of it decompress to more than 2 GiB; decompress it first",
            ));
        }
        self.file
            .write_all_at(&decoder.buffer[..count], start)
            .at("cannot spill its decoded text (see --temp-dir)")?;
        Ok(length)
    }
}
