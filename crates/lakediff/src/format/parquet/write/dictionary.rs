//! The dictionary of a column chunk that is being written.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Weak};

use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, DictionaryArray};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::plain;
use super::schema::Stored;
use crate::value::word;

/// A batch is added whole, so a dictionary stops short of what 16-bit keys can number.
const MOST_ENTRIES: usize = 40_000;
const MOST_BYTES: usize = 1 << 20;
const MOST_SOURCES: usize = 32;
const UNSEEN: u16 = u16::MAX;

/// Distinct values, numbered as they come.
#[derive(Default)]
pub struct Dictionary {
    entries: Entries,
    /// The Arrow dictionaries that are still in use. Threads that share a file each bring one.
    sources: Vec<Source>,
}

#[derive(Default)]
struct Entries {
    /// The content of the dictionary page.
    plain: Vec<u8>,
    /// Where each entry starts in `plain`, and its key.
    table: HashTable<(u32, u16)>,
    hasher: RandomState,
    /// For numbers: the last key of a value with each quick hash. A right guess saves the table.
    guesses: Vec<u16>,
}

struct Source {
    values: Weak<dyn Array>,
    plain: Vec<u8>,
    /// Where each value starts in `plain`, if their sizes vary.
    starts: Vec<usize>,
    /// The key here of each value there, or `UNSEEN`.
    keys: Vec<u16>,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.entries.table.len()
    }

    /// Whether `count` more values are sure to get keys.
    pub fn has_room_for(&self, count: usize) -> bool {
        self.len() < MOST_ENTRIES
            && self.len() + count < UNSEEN.into()
            && self.entries.plain.len() < MOST_BYTES
    }

    pub fn memory(&self) -> usize {
        let sources = self
            .sources
            .iter()
            .map(|it| it.plain.capacity() + it.keys.len() * 10);
        self.entries.plain.capacity()
            + self.entries.table.allocation_size()
            + 2 * self.entries.guesses.len()
            + sources.sum::<usize>()
    }

    pub fn into_plain(self) -> Vec<u8> {
        self.entries.plain
    }

    /// Appends to `keys` the key of each value in `plain`.
    pub fn add_plain(&mut self, plain: &[u8], stored: Stored, keys: &mut Vec<u16>) {
        match stored.width() {
            Some(4) => self.entries.add_numbers::<4>(plain, stored, keys),
            Some(8) => self.entries.add_numbers::<8>(plain, stored, keys),
            _ => map_values(
                plain,
                stored,
                keys,
                #[inline(always)]
                |value| self.entries.key(value, stored),
            ),
        }
    }

    /// Appends to `keys` the key of each row, hashing only the values that are new to it.
    pub fn add_dictionary(
        &mut self,
        array: &DictionaryArray<Int32Type>,
        stored: Stored,
        keys: &mut Vec<u16>,
    ) {
        let values = array.values();
        let known =
            |source: &Source| std::ptr::addr_eq(source.values.as_ptr(), Arc::as_ptr(values));
        let place = self.sources.iter().position(known).unwrap_or_else(|| {
            self.sources
                .retain(|source| source.values.strong_count() > 0);
            self.sources.truncate(MOST_SOURCES - 1);
            self.sources
                .insert(0, Source::new(values, stored, &self.entries));
            0
        });
        let source = &mut self.sources[place];
        keys.extend(array.keys().values().iter().map(|&index| {
            let key = &mut source.keys[index as usize];
            if *key == UNSEEN {
                let start = stored.width().map_or_else(
                    || source.starts[index as usize],
                    |width| index as usize * width,
                );
                *key = self.entries.key_of_first(&source.plain[start..], stored);
            }
            *key
        }));
    }
}

impl Entries {
    #[inline(always)]
    fn find(&self, value: &[u8]) -> Option<u16> {
        // A string's length is part of its entry, so a matching prefix is a match.
        let matches = |&(start, _): &(u32, u16)| self.plain[start as usize..].starts_with(value);
        self.table
            .find(hash(&self.hasher, value), matches)
            .map(|&(_, key)| key)
    }

    #[inline(always)]
    fn key(&mut self, value: &[u8], stored: Stored) -> u16 {
        self.find(value)
            .unwrap_or_else(|| self.insert(value, stored))
    }

    fn add_numbers<const N: usize>(&mut self, plain: &[u8], stored: Stored, keys: &mut Vec<u16>) {
        let slots = (2 * self.table.len()).next_power_of_two().max(256);
        let mut guesses = std::mem::take(&mut self.guesses);
        guesses.resize(slots, 0);
        keys.extend(plain.as_chunks::<N>().0.iter().map(|value| {
            // This spreads consecutive numbers evenly.
            let spread = word(value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let guess = &mut guesses[(spread >> (64 - slots.ilog2())) as usize];
            if self.plain.as_chunks().0.get(usize::from(*guess)) != Some(value) {
                *guess = self.key(value, stored);
            }
            *guess
        }));
        self.guesses = guesses;
    }

    #[cold]
    fn key_of_first(&mut self, plain: &[u8], stored: Stored) -> u16 {
        self.key(first(plain, stored), stored)
    }

    #[cold]
    fn insert(&mut self, value: &[u8], stored: Stored) -> u16 {
        let entry = (self.plain.len() as u32, self.table.len() as u16);
        self.plain.extend_from_slice(value);
        let rehash = |&(start, _): &(u32, u16)| {
            hash(&self.hasher, first(&self.plain[start as usize..], stored))
        };
        self.table
            .insert_unique(hash(&self.hasher, value), entry, rehash);
        entry.1
    }
}

impl Source {
    /// Looks all the values up at once, while the table is in the processor's cache. Those that
    /// are missing wait for a row: an unused one must not reach the file.
    fn new(values: &ArrayRef, stored: Stored, entries: &Entries) -> Self {
        let (mut plain, mut starts, mut start) = (Vec::new(), Vec::new(), 0);
        plain::encode(values, stored, &mut plain);
        if stored == Stored::Bytes {
            plain::for_each_string(&plain, |value| {
                starts.push(start);
                start += 4 + value.len();
            });
        }
        let mut keys = Vec::with_capacity(values.len());
        map_values(
            &plain,
            stored,
            &mut keys,
            #[inline(always)]
            |value| entries.find(value).unwrap_or(UNSEEN),
        );
        Self {
            values: Arc::downgrade(values),
            plain,
            starts,
            keys,
        }
    }
}

/// Appends to `keys` what `key` gives for each value in `plain`.
#[inline(always)]
fn map_values(
    mut plain: &[u8],
    stored: Stored,
    keys: &mut Vec<u16>,
    mut key: impl FnMut(&[u8]) -> u16,
) {
    // The usual widths get their own loops, which hash and compare a word at a time.
    match stored.width() {
        Some(4) => keys.extend(plain.as_chunks::<4>().0.iter().map(|it| key(it))),
        Some(8) => keys.extend(plain.as_chunks::<8>().0.iter().map(|it| key(it))),
        _ => {
            while !plain.is_empty() {
                let value = first(plain, stored);
                keys.push(key(value));
                plain = &plain[value.len()..];
            }
        }
    }
}

/// The first value in `plain`, with its length if it has one.
#[inline]
fn first(plain: &[u8], stored: Stored) -> &[u8] {
    let string = || 4 + bytemuck::pod_read_unaligned::<u32>(&plain[..4]) as usize;
    &plain[..stored.width().unwrap_or_else(string)]
}

#[inline(always)]
fn hash(state: &RandomState, value: &[u8]) -> u64 {
    let mut hasher = state.build_hasher();
    hasher.write(value);
    hasher.finish()
}
