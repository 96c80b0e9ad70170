//! Finds which columns differ in the changed rows, reading as few columns as it can.
//!
//! Changes are scattered, so reading them again decompresses nearly every page of each column that
//! is asked for. A sample of pairs, read whole, names the *suspect* columns. Only those are then
//! read for all pairs, and the hashes prove that nothing else differs. The pairs for which they do
//! not go round again, for other columns. A suspect that seldom differs waits for that round.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::align::{Aligned, align};
use super::cells::{Differences, differs};
use super::examples::ChangedExamples;
use super::marks::changed_meanwhile;
use super::pairs::{Changed, DIFFERS, Pairs};
use super::pattern::Clues;
use super::plan::Plan;
use super::record::ROW_BITS;
use super::result::ColumnReport;
use super::spill::Budget;
use crate::runtime::{lock, unlocked};
use crate::value::{Hasher, Side};
use crate::{Result, Runtime};

/// The rounds that read suspects only. What is left after them is read whole.
const ROUNDS: usize = 2;
/// Suspects wait for the next round while they differ in at most one of so many pairs.
const SELDOM: usize = 16;
/// The most pairs in a sample.
const SAMPLE: usize = 1000;

/// What the changed pairs hold.
pub struct Changes {
    /// For each entry of [`Differences`], the pairs in which it differs.
    pub counts: Vec<u64>,
    /// For each side and split, the pairs that turned out to be within their tolerances.
    pub tolerated: [Vec<u64>; 2],
    pub clues: Clues,
    pub examples: ChangedExamples,
    /// For each column, a pair in which it differs.
    witnesses: Vec<Option<Changed>>,
}

impl Changes {
    fn new(plan: &Plan, examples: usize, pairs: u64) -> Self {
        let entries = plan.columns.len() + 1;
        Self {
            counts: vec![0; entries],
            tolerated: (plan.tables.each_ref()).map(|table| vec![0; table.splits().len()]),
            clues: Clues::default(),
            examples: ChangedExamples::new(plan, examples, pairs),
            witnesses: vec![None; entries],
        }
    }

    /// What differs in pairs that are already at hand, with all the plan's columns.
    pub fn of(plan: &Plan, pairs: &Aligned, examples: usize) -> Result<Self> {
        let differences = plan.differences(pairs, &plan.all())?;
        let mut changes = Self::new(plan, examples, pairs.len() as u64);
        changes.counts = count_each(&differences);
        changes.clues = Clues::find(plan, pairs, &plan.all(), &differences)?;
        changes.examples.offer(plan, pairs, &differences)?;
        Ok(changes)
    }

    /// The columns that differ, the most changed first.
    pub fn columns(&self, plan: &Plan, inferred: bool, shows_values: bool) -> Vec<ColumnReport> {
        let report = |(column, &changed): (usize, &u64)| ColumnReport {
            name: plan.name(column).to_owned(),
            changed,
            pattern: self.clues.pattern(plan, column, changed, shows_values),
            inferred,
            examples: self.examples.cells(column),
        };
        let mut columns: Vec<_> = self
            .counts
            .iter()
            .enumerate()
            .filter(|(_, changed)| **changed > 0)
            .map(report)
            .collect();
        columns.sort_by_key(|column| std::cmp::Reverse(column.changed));
        columns
    }
}

/// One reading of the pairs that are not yet explained.
struct Round<'a> {
    /// The columns that it reads.
    columns: &'a [usize],
    /// The entries of [`Differences`] that earlier rounds have counted.
    counted: &'a BTreeSet<usize>,
    /// For the pairs that differ in yet another column.
    unexplained: &'a Pairs,
}

/// The work of examining changed pairs.
pub struct Examiner<'a> {
    pub plan: &'a Plan,
    pub budget: &'a Budget,
    pub runtime: &'a Runtime,
    /// Whether a row's hash in the scan is the sum of its cells'.
    pub hashes_add_up: bool,
    pub examples: usize,
}

impl Examiner<'_> {
    /// Counts, explains and gives examples of the differences in each column.
    pub fn examine(&self, pairs: &Pairs) -> Result<Changes> {
        let changes = Mutex::new(Changes::new(self.plan, self.examples, pairs.count()));
        let (mut left_over, mut counted) = (None, BTreeSet::new());
        let mut put_off = Vec::new();
        for round in 0..=ROUNDS {
            let pairs = left_over.as_ref().unwrap_or(pairs);
            if pairs.count() == 0 {
                break;
            }
            let takes_sample = round < ROUNDS && self.hashes_add_up && is_large(self.plan, pairs);
            let columns = match takes_sample {
                true => {
                    let sample = sample(self.plan, pairs)?;
                    let mut suspects = self.suspects(&sample, &counted, &changes)?;
                    suspects.extend(put_off.drain(..).map(|column| (column, sample.len())));
                    if round == 0 && is_dense(self.plan, pairs) {
                        put_off = take_seldom(&mut suspects, sample.len());
                    }
                    suspects.into_keys().collect()
                }
                false => self.plan.all(),
            };
            let unexplained = Pairs::new(self.plan, self.budget);
            let round = Round {
                columns: &columns,
                counted: &counted,
                unexplained: &unexplained,
            };
            self.read(pairs, &columns, |aligned| {
                self.count(&aligned, &round, &changes)
            })?;
            // Surplus fields come with any columns.
            counted.extend(columns.into_iter().chain([self.plan.columns.len()]));
            left_over = Some(unexplained);
        }
        self.add_missing_examples(&changes)?;
        Ok(unlocked(changes))
    }

    fn read(
        &self,
        pairs: &Pairs,
        columns: &[usize],
        visit: impl Fn(Aligned) -> Result<()> + Sync,
    ) -> Result<()> {
        align(
            self.plan,
            pairs,
            [columns, &[]],
            self.budget,
            self.runtime,
            visit,
        )
    }

    /// Reads all columns of a few pairs, and takes examples from them.
    fn read_whole(
        &self,
        few: &[Changed],
        changes: &Mutex<Changes>,
        visit: impl Fn(&Aligned) -> Result<()> + Sync,
    ) -> Result<()> {
        let (pairs, all) = (Pairs::new(self.plan, self.budget), self.plan.all());
        pairs.add(few)?;
        self.read(&pairs, &all, |aligned| {
            self.illustrate(&aligned, &self.plan.differences(&aligned, &all)?, changes)?;
            visit(&aligned)
        })
    }

    fn illustrate(
        &self,
        aligned: &Aligned,
        differences: &Differences,
        changes: &Mutex<Changes>,
    ) -> Result<()> {
        let mut examples = lock(changes).examples.emptied();
        examples.offer(self.plan, aligned, differences)?;
        lock(changes).examples.merge(examples);
        Ok(())
    }

    /// The columns that are not identical in a sample, less those `counted` that no swap involves.
    /// Each has the pairs in which it differs, or all of them if it seems to be swapped.
    fn suspects(
        &self,
        sample: &[Changed],
        counted: &BTreeSet<usize>,
        changes: &Mutex<Changes>,
    ) -> Result<BTreeMap<usize, usize>> {
        let suspects = Mutex::new(BTreeMap::<usize, usize>::new());
        self.read_whole(sample, changes, |aligned| {
            for (at, column) in self.plan.columns.iter().enumerate().skip(self.plan.key) {
                let [left, right] = Side::BOTH.map(|side| {
                    Hasher::<1>::new(side).digests(&column.form, &aligned.sides[side].columns[at])
                });
                let flaws = aligned.sides.iter().flat_map(|batch| &batch.flaws);
                let unlike = left?
                    .into_iter()
                    .zip(right?)
                    .filter(|(a, b)| a != b)
                    .count()
                    + flaws.filter(|flaw| flaw.column == Some(at)).count();
                if unlike > 0 && !counted.contains(&at) {
                    *lock(&suspects).entry(at).or_default() += unlike;
                }
            }
            let all = self.plan.all();
            let differences = self.plan.differences(aligned, &all)?;
            let mut clues = Clues::find(self.plan, aligned, &all, &differences)?;
            clues.drop_counted(counted);
            lock(&suspects).extend(clues.swapped().map(|column| (column, sample.len())));
            Ok(())
        })?;
        Ok(unlocked(suspects))
    }

    /// Counts the differences in a round's columns, and sets aside the pairs that have others too.
    fn count(&self, aligned: &Aligned, round: &Round, changes: &Mutex<Changes>) -> Result<()> {
        let plan = self.plan;
        let is_whole = round.columns.len() == plan.columns.len();
        let (mut differences, found) =
            plan.differences_and_gaps(aligned, round.columns, round.counted)?;
        if is_whole {
            self.illustrate(aligned, &differences, changes)?;
        }
        let mut clues = Clues::find(plan, aligned, round.columns, &differences)?;
        clues.drop_counted(round.counted);
        round
            .counted
            .iter()
            .for_each(|&column| differences[column].fill(false));
        let mut is_changed: Vec<bool> = aligned
            .gaps()
            .iter()
            .map(|gap| gap & DIFFERS != 0)
            .collect();
        for column in &differences {
            is_changed
                .iter_mut()
                .zip(column)
                .for_each(|(any, differs)| *any |= differs);
        }

        // Cells' hashes add up to their row's, so what is left of a gap is owed to other columns.
        let row_bits = if self.hashes_add_up { ROW_BITS } else { 0 };
        let (mut tolerated, mut others) = (Vec::new(), Vec::new());
        for (at, (gap, found)) in aligned.gaps().iter().zip(found).enumerate() {
            match (gap.wrapping_sub(found.0[0]) & row_bits, is_changed[at]) {
                (0, true) => {}
                (0, false) => tolerated.push(aligned.pair(at).halves),
                (rest, differs) => others.push(Changed {
                    gap: rest | if differs { DIFFERS } else { 0 },
                    ..aligned.pair(at)
                }),
            }
        }
        let has_other_key = differences[..plan.key].iter().any(|it| it.contains(&true));
        if is_whole && (has_other_key || !others.is_empty()) {
            let [left, right] = plan.tables.each_ref().map(|table| table.name());
            return Err(changed_meanwhile(format_args!("{left} or {right}")));
        }
        round.unexplained.add(&others)?;
        let counts = count_each(&differences);

        let mut changes = lock(changes);
        changes.clues.merge(clues);
        for (column, count) in counts
            .into_iter()
            .enumerate()
            .filter(|(_, count)| *count > 0)
        {
            changes.counts[column] += count;
            let first = (0..aligned.len())
                .find(|&at| differs(&differences[column], at))
                .map(|at| aligned.pair(at));
            changes.witnesses[column] = changes.witnesses[column].into_iter().chain(first).min();
        }
        for side in Side::BOTH {
            let totals = &mut changes.tolerated[side];
            (tolerated.iter()).for_each(|halves| totals[halves[side].split()] += 1);
        }
        Ok(())
    }

    /// A column has no example yet if all its differences in the sample were within a tolerance.
    fn add_missing_examples(&self, changes: &Mutex<Changes>) -> Result<()> {
        let missing: BTreeSet<Changed> = {
            let changes = lock(changes);
            let witnesses = changes.witnesses.iter().enumerate();
            witnesses
                .filter(|(column, _)| changes.examples.lacks(*column))
                .filter_map(|(_, pair)| *pair)
                .collect()
        };
        // A pair that went round again has two gaps.
        let mut missing = Vec::from_iter(missing);
        missing.dedup_by_key(|pair| pair.halves);
        self.read_whole(&missing, changes, |_| Ok(()))
    }
}

/// The pairs that [`Examiner::examine`] starts by reading whole, where those are few.
pub fn first_look(plan: &Plan, pairs: &Pairs, hashes_add_up: bool) -> Result<Vec<Changed>> {
    match is_large(plan, pairs) {
        true if hashes_add_up => sample(plan, pairs),
        false if pairs.count() <= SAMPLE as u64 => {
            let marked = pairs.right.marked().into_iter();
            let by_split = marked.map(|split| pairs.of_right(split));
            Ok(by_split.collect::<Result<Vec<_>>>()?.concat())
        }
        _ => Ok(Vec::new()),
    }
}

/// Whether the pairs lie in more splits than are cheap to read whole.
fn is_large(plan: &Plan, pairs: &Pairs) -> bool {
    Side::BOTH
        .into_iter()
        .zip(pairs.counts())
        .any(|(side, counts)| {
            plan.worth_reading(side, &counts).len()
                < counts.iter().filter(|marks| **marks > 0).count()
        })
}

/// Whether a column fewer for all pairs saves more than another sample costs.
fn is_dense(plan: &Plan, pairs: &Pairs) -> bool {
    plan.tables.iter().all(|table| {
        let splits = table.splits();
        let rows: Option<u64> = splits.iter().map(|split| split.rows).sum();
        splits.len() >= SELDOM && rows.is_some_and(|rows| pairs.count() >= rows / 4)
    })
}

/// Takes out the suspects that together differ in few pairs of a sample.
fn take_seldom(suspects: &mut BTreeMap<usize, usize>, sample: usize) -> Vec<usize> {
    let mut spare = sample / SELDOM;
    let seldom = suspects.extract_if(.., |_, pairs| {
        let rest = spare.checked_sub(*pairs);
        rest.inspect(|rest| spare = *rest).is_some()
    });
    seldom.map(|(column, _)| column).collect()
}

/// Pairs that take one split of each side to read: the most that the fullest right split offers.
fn sample(plan: &Plan, pairs: &Pairs) -> Result<Vec<Changed>> {
    let mut sample = pairs.of_right(plan.worth_reading(Side::Right, &pairs.right.counts())[0])?;
    let mut shared = vec![0; plan.tables[0].splits().len()];
    sample
        .iter()
        .for_each(|pair| shared[pair.halves[0].split()] += 1);
    let left_split = plan.worth_reading(Side::Left, &shared)[0];
    sample.retain(|pair| pair.halves[0].split() == left_split);
    sample.truncate(SAMPLE);
    Ok(sample)
}

fn count_each(differences: &Differences) -> Vec<u64> {
    differences
        .iter()
        .map(|column| column.iter().filter(|differs| **differs).count() as u64)
        .collect()
}
