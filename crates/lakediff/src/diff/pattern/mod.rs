//! Says how a column's values changed.
//!
//! A few of the changed values each propose guesses, such as "8 hours later". A guess that holds
//! for enough of those is then counted over all of them, so a share is never overstated.

mod guess;
mod values;
mod words;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::guess::Guess;
use self::values::Values;
use super::align::Aligned;
use super::cells::Differences;
use super::plan::Plan;
use crate::Result;

/// The changed values of a bucket that propose guesses.
const PROBES: usize = 32;
/// The others propose nothing if a guess from this many holds for them all.
const FIRST_PROBES: usize = 3;

/// What most changed values of a column have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pub kind: PatternKind,
    /// The change from left to right, such as `+8h` or `rounded to 2 places`.
    pub description: String,
    /// The part of the column's changed values that it holds for: over 0.5, and 1 for all.
    pub share: f64,
    /// The flag that would accept the difference.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// Its likely cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PatternKind {
    Offset,
    Scale,
    Rounded,
    Truncated,
    Case,
    Whitespace,
    Null,
    Spelling,
    Swapped,
}

/// For each column of a plan, the guesses that were counted and the values that each holds for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clues(Vec<Vec<(Guess, u64)>>);

impl Clues {
    /// The clues in pairs that hold these `columns`.
    pub(super) fn find(
        plan: &Plan,
        pairs: &Aligned,
        columns: &[usize],
        differences: &Differences,
    ) -> Result<Self> {
        let mut clues = vec![Vec::new(); plan.columns.len()];
        for (at, &column) in columns.iter().enumerate().filter(|_| plan.explains) {
            let differing = (0..).zip(&differences[column]);
            let mut rows = Vec::with_capacity(pairs.len());
            differing
                .filter(|(_, differs)| **differs)
                .for_each(|(pair, _)| rows.push(pair));
            if rows.is_empty() {
                continue;
            }
            let values = |rows| Values::new(plan, pairs, columns, at, rows);
            let probes = probes(&rows);
            let probed = values(&probes)?;
            let mut guesses: Vec<Guess> = Vec::new();
            for probe in 0..probes.len() {
                for guess in Guess::propose(&probed, probe, differences) {
                    if !guesses.contains(&guess) {
                        guesses.push(guess);
                    }
                }
                let is_general = |guess: &Guess| guess.count(&probed) == probes.len() as u64;
                if probe + 1 == FIRST_PROBES && guesses.iter().any(is_general) {
                    break;
                }
            }
            guesses.retain(|guess| guess.count(&probed) * 4 >= probes.len() as u64);
            let all = values(&rows)?;
            clues[column] = guesses
                .into_iter()
                .map(|guess| (guess.clone(), guess.count(&all)))
                .collect();
        }
        Ok(Self(clues))
    }

    /// Leaves the `counted` columns only what could not be seen when they were: swaps with others.
    pub(super) fn drop_counted(&mut self, counted: &BTreeSet<usize>) {
        let is_new = |(guess, _): &(Guess, u64)| matches!(guess, Guess::Swapped(other) if !counted.contains(other));
        for (_, guesses) in (0..)
            .zip(&mut self.0)
            .filter(|(at, _)| counted.contains(at))
        {
            guesses.retain(is_new);
        }
    }

    /// The columns that seem to be swapped with another.
    pub(super) fn swapped(&self) -> impl Iterator<Item = usize> {
        let is_swap = |(guess, _): &(Guess, u64)| matches!(guess, Guess::Swapped(_));
        (0..self.0.len()).filter(move |&column| self.0[column].iter().any(is_swap))
    }

    /// Adds the clues of other pairs.
    pub fn merge(&mut self, other: Self) {
        self.0.resize(self.0.len().max(other.0.len()), Vec::new());
        for (known, new) in self.0.iter_mut().zip(other.0) {
            for (guess, count) in new {
                match known.iter_mut().find(|(other, _)| *other == guess) {
                    Some((_, total)) => *total += count,
                    None => known.push((guess, count)),
                }
            }
        }
    }

    /// The pattern of a column with `changed` values. Without `shows_values` it quotes none.
    pub fn pattern(
        &self,
        plan: &Plan,
        column: usize,
        changed: u64,
        shows_values: bool,
    ) -> Option<Pattern> {
        let is_convincing = |(guess, count): &&(Guess, u64)| match *count == changed {
            true => *count >= guess.evidence_needed(),
            false => *count >= 3 && count * 2 > changed,
        };
        let convincing = self.0.get(column)?.iter().filter(is_convincing);
        let (guess, count) = convincing.min_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)))?;
        Some(Pattern {
            share: *count as f64 / changed as f64,
            ..words::describe(guess, plan, column, shows_values)
        })
    }
}

/// A few of `rows`, spread by the golden ratio so that no period in the data hides from them.
fn probes(rows: &[usize]) -> Vec<usize> {
    if rows.len() <= PROBES {
        return rows.to_vec();
    }
    let place = |probe: usize| {
        ((probe as f64 * 0.618_033_988_749_895).fract() * rows.len() as f64) as usize
    };
    (0..PROBES).map(|probe| rows[place(probe)]).collect()
}
