//! Groups the rows of one share of a partition by key, or by all their values where there is none.

use bytemuck::{Pod, Zeroable};

use super::in_step::Twins;
use super::record::Record;
use crate::value::Side;

/// The end of a chain, and a free slot.
const NONE: u32 = u32::MAX;
/// How many entries ahead of its use a slot is fetched, and again the entry that it names.
const AHEAD: usize = 12;

/// A row in a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// The rows of a group are identical where this is the same.
    pub hash: u64,
    pub split: u32,
    /// Its id within the split.
    pub row: u32,
}

/// A row, and what it is grouped by.
#[derive(Clone, Copy)]
pub struct Entry {
    identity: u64,
    pub row: Row,
}

/// The rows of some whole groups.
#[derive(Default)]
pub struct Ungrouped {
    pub entries: Vec<Entry>,
    /// The right halves of the first entries, which are twins. Left rows follow, and then right ones.
    pub twins: Vec<Row>,
    /// Where the right rows start.
    pub left: usize,
}

/// The same rows in groups.
pub struct Groups {
    entries: Vec<Entry>,
    twins: Vec<Row>,
    left: usize,
    /// For each entry, the next one of its group.
    next: Vec<u32>,
    states: Vec<State>,
}

/// What the group holds that an entry is the first of.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Alone,
    /// A row of each side, and they are identical.
    Same,
    /// A row of each side, and they differ.
    Changed,
    /// Several rows of one side.
    Copies,
    /// The entry is not a first one.
    Follower,
}

impl Entry {
    #[inline]
    pub fn new(record: &Record, split: u32) -> Self {
        Self {
            identity: record.identity,
            row: Row {
                hash: record.rest,
                split,
                row: record.row,
            },
        }
    }
}

impl Ungrouped {
    /// Adds twins from a split of each side.
    #[inline(always)]
    pub fn add_twins<'a>(
        &mut self,
        twins: impl Iterator<Item = &'a Twins> + Clone,
        [left, right]: [u32; 2],
    ) {
        (self.entries).extend(twins.clone().map(|twins| Entry::new(&twins.left, left)));
        self.twins.extend(twins.map(|twins| twins.right(right)));
    }
}

impl Groups {
    /// Chains each entry to the first with its identity, which an open-addressed table finds.
    ///
    /// `row_bits` are those of a row's hash that are no part of its identity.
    pub fn link(
        Ungrouped {
            entries,
            twins,
            left,
        }: Ungrouped,
        row_bits: u64,
    ) -> Self {
        let mut next = vec![NONE; entries.len()];
        let mut states = vec![State::Follower; entries.len()];
        let mut slots = vec![NONE; (entries.len() * 2).next_power_of_two().max(2)];
        let (shift, mask) = (64 - slots.len().ilog2(), slots.len() - 1);
        let home = |entry: &Entry| (entry.identity >> shift) as usize;
        for (at, entry) in entries.iter().enumerate() {
            if let Some(later) = entries.get(at + 2 * AHEAD) {
                prefetch(&slots[home(later)]);
                let first = slots[home(&entries[at + AHEAD])];
                prefetch(&entries[at.min(first as usize)]);
            }
            let mut slot = home(entry);
            loop {
                let first = slots[slot] as usize;
                let Some(known) = entries.get(first) else {
                    slots[slot] = at as u32;
                    states[at] = if at < twins.len() {
                        State::Same
                    } else {
                        State::Alone
                    };
                    break;
                };
                let differing = known.row.hash ^ entry.row.hash;
                if known.identity == entry.identity && differing & !row_bits == 0 {
                    let is_pair = states[first] == State::Alone && first < left && at >= left;
                    states[first] = match (is_pair, differing) {
                        (true, 0) => State::Same,
                        (true, _) => State::Changed,
                        (false, _) => State::Copies,
                    };
                    next[at] = std::mem::replace(&mut next[first], at as u32);
                    break;
                }
                slot = (slot + 1) & mask;
            }
        }
        Self {
            entries,
            twins,
            left,
            next,
            states,
        }
    }

    /// How many groups are one left row and one right row that are identical.
    pub fn same(&self) -> u64 {
        let states = self.states[..self.left].iter();
        states.filter(|state| **state == State::Same).count() as u64
    }

    /// The groups of one left row and one right row that differ.
    pub fn changed(&self) -> impl Iterator<Item = [Row; 2]> {
        let firsts = self.firsts(Side::Left, State::Changed);
        firsts.map(|at| [at, self.next[at] as usize].map(|at| self.entries[at].row))
    }

    /// The rows of a side that are a group of their own.
    pub fn alone(&self, side: Side) -> impl Iterator<Item = Row> {
        self.firsts(side, State::Alone)
            .map(|at| self.entries[at].row)
    }

    /// Calls `visit` with the left and the right rows of every other group, each in order.
    pub fn others(&self, mut visit: impl FnMut(&mut [Vec<Row>; 2])) {
        let mut sides = [Vec::new(), Vec::new()];
        let [left, right] = Side::BOTH.map(|side| self.firsts(side, State::Copies));
        for first in left.chain(right) {
            sides.iter_mut().for_each(Vec::clear);
            let mut at = first as u32;
            while at != NONE {
                sides[usize::from(at as usize >= self.left)].push(self.entries[at as usize].row);
                sides[1].extend(self.twins.get(at as usize));
                at = self.next[at as usize];
            }
            sides.iter_mut().for_each(|rows| rows.sort_unstable());
            visit(&mut sides);
        }
    }

    fn firsts(&self, side: Side, state: State) -> impl Iterator<Item = usize> {
        let [start, end] = [[0, self.left], [self.left, self.states.len()]][side];
        let mut found = Vec::new();
        for (start, block) in (start as u32..)
            .step_by(64)
            .zip(self.states[start..end].chunks(64))
        {
            match block.iter().map(|own| u8::from(*own == state)).sum() {
                0 => {}
                64u8 => found.extend(start..start + 64),
                _ => found.extend(
                    (start..)
                        .zip(block)
                        .filter(|it| *it.1 == state)
                        .map(|it| it.0),
                ),
            }
        }
        found.into_iter().map(|at| at as usize)
    }
}

#[inline(always)]
fn prefetch<T>(_place: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_place).cast());
    }
}
