//! Decides the fate of each row that has no identical partner.

use super::crowd::Crowd;
use super::groups::{Groups, Row};
use super::index::{Index, Share};
use super::marks::{Marks, NewMarks};
use super::pairs::{Changed, Pairs};
use super::plan::Plan;
use super::spill::Budget;
use crate::value::Side;
use crate::{Result, Runtime};

/// What matching found.
pub struct Leftovers {
    pub tally: Tally,
    /// The rows that only one side has.
    pub only: [Marks; 2],
    pub changed: Pairs,
}

/// The counts of matching.
#[derive(Default)]
pub struct Tally {
    pub same: u64,
    /// The keys that a side has more than once.
    pub duplicate_keys: [u64; 2],
    /// A row of a few of those keys, each with the number of rows that have it.
    pub duplicates: [Vec<(Row, u64)>; 2],
}

/// Settles groups of rows.
struct Judge<'a> {
    leftovers: &'a Leftovers,
    is_keyed: bool,
    distinct: bool,
    examples: usize,
}

impl Leftovers {
    /// Cancels identical rows. A key then left once on each side is a changed pair.
    pub fn find(
        plan: &Plan,
        index: Index,
        examples: usize,
        budget: &Budget,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut leftovers = Self {
            tally: Tally::default(),
            only: plan
                .tables
                .each_ref()
                .map(|table| Marks::new(table, budget)),
            changed: Pairs::new(plan, budget),
        };
        let judge = Judge {
            leftovers: &leftovers,
            is_keyed: plan.key > 0,
            distinct: plan.distinct,
            examples,
        };
        let cancelled = index.cancelled();
        let tallies = index.each(runtime, |share| match share {
            Share::Groups(groups) => judge.settle(groups),
            Share::Crowd(crowd) => judge.settle_crowd(crowd),
        })?;
        leftovers.tally.same = cancelled;
        for tally in tallies {
            leftovers.tally.same += tally.same;
            for side in Side::BOTH {
                leftovers.tally.duplicate_keys[side] += tally.duplicate_keys[side];
                leftovers.tally.duplicates[side].extend(&tally.duplicates[side]);
                keep_most_copied(&mut leftovers.tally.duplicates[side], examples);
            }
        }
        Ok(leftovers)
    }
}

impl Judge<'_> {
    fn settle(&self, parts: impl Iterator<Item = Groups>) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut only = Side::BOTH.map(|_| NewMarks::default());
        let mut changed = Vec::new();
        for groups in parts {
            tally.same += groups.same();
            for side in Side::BOTH {
                only[side].extend(groups.alone(side));
            }
            changed.extend(groups.changed().map(Changed::new));
            groups.others(|rows| {
                self.cancel_copies(rows, &mut tally);
                match (rows[0].as_slice(), rows[1].as_slice()) {
                    (&[left], &[right]) => changed.push(Changed::new([left, right])),
                    _ => (only.iter_mut().zip(rows))
                        .for_each(|(only, rows)| only.extend(rows.drain(..))),
                }
            });
        }
        self.leftovers.changed.add(&changed)?;
        for side in Side::BOTH {
            self.leftovers.only[side].add(&only[side])?;
            keep_most_copied(&mut tally.duplicates[side], self.examples);
        }
        Ok(tally)
    }

    fn settle_crowd(&self, crowd: Crowd) -> Result<Tally> {
        let mark = |side: Side, rows: Vec<Row>| {
            let mut marks = NewMarks::default();
            marks.extend(rows);
            self.leftovers.only[side].add(&marks)
        };
        let mut census = crowd.cancel(self.distinct, mark)?;
        let mut tally = Tally {
            same: census.same,
            ..Tally::default()
        };
        let is_pair = census.rows == [census.same + 1; 2];
        if is_pair {
            let pair = Changed::new(census.kept.each_mut().map(|rows| rows.remove(0)));
            self.leftovers.changed.add(&[pair])?;
        }
        for side in Side::BOTH {
            mark(side, std::mem::take(&mut census.kept[side]))?;
            self.count_key(side, census.first[side], census.rows[side], &mut tally);
        }
        Ok(tally)
    }

    /// Counts a key that `rows` rows of a side have, if they are several.
    fn count_key(&self, side: Side, first: Option<Row>, rows: u64, tally: &mut Tally) {
        if let Some(first) = first.filter(|_| self.is_keyed && rows > 1) {
            tally.duplicate_keys[side] += 1;
            tally.duplicates[side].push((first, rows));
        }
    }

    /// Counts a repeated key, and removes the rows that have an identical one on the other side.
    fn cancel_copies(&self, rows: &mut [Vec<Row>; 2], tally: &mut Tally) {
        for side in Side::BOTH {
            if self.distinct {
                rows[side].dedup_by_key(|row| row.hash);
            }
            self.count_key(
                side,
                rows[side].first().copied(),
                rows[side].len() as u64,
                tally,
            );
        }
        let [left, right] = rows;
        let (mut read, mut kept) = (0, 0);
        left.retain(|row| {
            while right.get(read).is_some_and(|other| other.hash < row.hash) {
                right[kept] = right[read];
                (read, kept) = (read + 1, kept + 1);
            }
            let is_cancelled = right.get(read).is_some_and(|other| other.hash == row.hash);
            read += usize::from(is_cancelled);
            !is_cancelled
        });
        tally.same += (read - kept) as u64;
        right.drain(kept..read);
    }
}

fn keep_most_copied(duplicates: &mut Vec<(Row, u64)>, most: usize) {
    duplicates.sort_unstable_by_key(|(row, copies)| (std::cmp::Reverse(*copies), *row));
    duplicates.truncate(most);
}
