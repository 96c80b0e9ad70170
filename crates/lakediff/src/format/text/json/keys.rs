//! The keys of the objects in one place.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::format::text::scan::Fault;
use crate::value::word;

/// Keys, in the order that they first appeared.
#[derive(Clone, Default, PartialEq)]
pub struct Keys {
    pub names: Vec<String>,
    positions: HashMap<Vec<u8>, usize, RandomState>,
}

impl Keys {
    /// The position of `key`. Most files keep one order, so the `expected` one is tried first.
    #[inline(always)]
    pub fn find(&self, key: &[u8], expected: usize) -> Option<usize> {
        match self.names.get(expected) {
            Some(name) if is_same(name.as_bytes(), key) => Some(expected),
            _ => self.positions.get(key).copied(),
        }
    }

    /// Adds a key that is new, and gives its position.
    pub fn add(&mut self, key: &[u8]) -> usize {
        self.positions.insert(key.to_vec(), self.names.len());
        self.names.push(String::from_utf8_lossy(key).into_owned());
        self.names.len() - 1
    }
}

/// `==`, without the call that costs more than a short key's bytes.
#[inline(always)]
fn is_same(one: &[u8], other: &[u8]) -> bool {
    match one.len() {
        length @ ..=8 => length == other.len() && word(one) == word(other),
        _ => one == other,
    }
}

/// The fault of a key that its object has had before.
#[cold]
pub fn repeated(at: usize, key: &[u8]) -> Fault {
    let key = String::from_utf8_lossy(key);
    Fault::new(at, format!("an object has the key {key:?} twice"))
}
