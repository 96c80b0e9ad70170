//! Large buffers that are used again, since fresh memory has to be mapped and zeroed first.

use std::sync::{Arc, Mutex};

use super::lock;

/// The allocator serves anything smaller as cheaply.
const LEAST_BYTES: usize = 16 << 10;
/// The idle buffers that a shelf keeps.
const MOST_IDLE: usize = 64;
#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

/// A shelf of idle buffers for each thread, so that a buffer stays in one processor's cache.
#[derive(Debug)]
pub(crate) struct Buffers(Vec<Arc<Shelf>>);

#[derive(Debug)]
struct Shelf {
    most_bytes: usize,
    /// The last used come last.
    idle: Mutex<Vec<Vec<u8>>>,
}

/// Bytes that go back to their shelf when this is dropped.
pub(crate) struct Buffer {
    bytes: Vec<u8>,
    length: usize,
    shelf: Arc<Shelf>,
}

impl Buffers {
    /// At most `bytes` lie idle on all shelves.
    pub fn new(threads: usize, bytes: u64) -> Self {
        let shelf = |_| {
            Arc::new(Shelf {
                most_bytes: bytes as usize / threads,
                idle: Mutex::default(),
            })
        };
        Self((0..threads).map(shelf).collect())
    }

    /// A buffer that may still hold what its last user wrote.
    pub fn take(&self, length: usize) -> Buffer {
        let shelf = self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].clone();
        let bytes = match length {
            ..LEAST_BYTES => vec![0; length],
            // The next page of a column is often a little larger.
            _ => (shelf.take(length)).unwrap_or_else(|| fresh(length + length / 16)),
        };
        Buffer {
            bytes,
            length,
            shelf,
        }
    }

    /// Frees the idle buffers.
    pub fn release(&self) {
        self.0.iter().for_each(|shelf| lock(&shelf.idle).clear());
    }
}

/// Asks for huge pages, as mimalloc does by itself. They take a fraction of the page faults.
fn fresh(length: usize) -> Vec<u8> {
    let bytes = vec![0; length];
    #[cfg(target_os = "linux")]
    if let Some(pages) = bytes.get(bytes.as_ptr().align_offset(HUGE_PAGE)..)
        && pages.len() >= HUGE_PAGE
    {
        let (start, size) = (
            pages.as_ptr().cast_mut(),
            pages.len() / HUGE_PAGE * HUGE_PAGE,
        );
        // SAFETY: the pages lie within `bytes`, and the advice does not change what they hold.
        unsafe { libc::madvise(start.cast(), size, libc::MADV_HUGEPAGE) };
    }
    bytes
}

impl Shelf {
    fn take(&self, length: usize) -> Option<Vec<u8>> {
        let mut idle = lock(&self.idle);
        let suits = |bytes: &Vec<u8>| (length..=2 * length).contains(&bytes.len());
        idle.iter().rposition(suits).map(|at| idle.remove(at))
    }

    fn put(&self, bytes: Vec<u8>) {
        let mut idle = lock(&self.idle);
        idle.push(bytes);
        while idle.len() > MOST_IDLE || idle.iter().map(Vec::len).sum::<usize>() > self.most_bytes {
            idle.remove(0);
        }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

impl AsMut<[u8]> for Buffer {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.length]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.length >= LEAST_BYTES {
            self.shelf.put(std::mem::take(&mut self.bytes));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_comes_back_only_within_the_bound() {
        let buffers = Buffers::new(1, 1 << 20);
        for (length, is_kept) in [(1 << 19, true), (1 << 21, false)] {
            buffers.take(length).as_mut().fill(7);
            let again = buffers.take(length - 1);
            assert_eq!(again.as_ref(), vec![7 * u8::from(is_kept); length - 1]);
        }
    }
}
