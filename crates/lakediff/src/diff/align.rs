//! Reads both halves of changed pairs and lines them up, whatever order the tables are in.
//!
//! The right halves are read split by split, and sent to buckets by where their left halves are. A
//! bucket is then put in the left table's order, and the left halves are read to meet it.

use std::mem::take;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, UInt32Array, UInt64Array};
use arrow_select::take::take_arrays;

use super::marks::{Mark, order};
use super::packing::Packer;
use super::pairs::{Changed, Extent, Pairs, Position};
use super::plan::Plan;
use super::spill::{BatchBuckets, Budget};
use crate::value::{BATCH_ROWS, Batch, Side};
use crate::{Result, Runtime};

/// The most rows that are sorted into buckets at a time, and that a bucket takes from several splits.
const MOST_ROWS: u64 = 1 << 17;
/// The rows that a run should have for each bucket. The smaller a run, the faster it is sorted.
const PIECE_ROWS: u64 = 128;
/// A piece on disk costs more than one in memory.
const SPILLED_PIECE_ROWS: u64 = 512;
/// The buckets for each thread where pairs are few, so that the threads finish together.
const BUCKETS_PER_THREAD: u64 = 8;

/// Some changed pairs. Row `n` of the left and row `n` of the right are one pair.
pub struct Aligned {
    /// The columns that both have are plain.
    pub sides: [Batch; 2],
    /// The left positions, the right positions and the gaps, if the scan made these pairs.
    places: Vec<UInt64Array>,
}

impl Aligned {
    /// Pairs that the scan did not make.
    pub fn new(sides: [Batch; 2]) -> Self {
        Self {
            sides,
            places: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.sides[0].rows
    }

    /// Where a pair came from.
    #[inline]
    pub fn pair(&self, at: usize) -> Changed {
        Changed {
            halves: [0, 1].map(|side| Position(self.places[side].value(at))),
            gap: self.gaps()[at],
        }
    }

    /// Each pair's [`Changed::gap`].
    #[inline]
    pub fn gaps(&self) -> &[u64] {
        self.places[2].values()
    }
}

/// Reads the plan's `columns` of `pairs`, and hands them to `visit` a batch at a time, on all threads.
///
/// The left halves also get `more` columns after those, in any form.
pub fn align(
    plan: &Plan,
    pairs: &Pairs,
    [columns, more]: [&[usize]; 2],
    budget: &Budget,
    runtime: &Runtime,
    visit: impl Fn(Aligned) -> Result<()> + Sync,
) -> Result<()> {
    let row_bytes = plan.row_bytes(Side::Right, columns);
    let fitting = (budget.per_thread() / row_bytes).max(64);
    let piece_rows = match budget.has_room(pairs.count().saturating_mul(row_bytes)) {
        true => PIECE_ROWS,
        false => SPILLED_PIECE_ROWS,
    };
    let even = pairs.count() / (BUCKETS_PER_THREAD * runtime.threads() as u64);
    let layout = Layout::new(
        &pairs.left_extents(),
        even.min(MOST_ROWS).min(fitting),
        fitting,
    );
    let aligner = Aligner {
        plan,
        packers: [
            Packer::new(plan, Side::Left, &[columns, more].concat()),
            Packer::new(plan, Side::Right, columns),
        ],
        run_rows: (piece_rows * layout.buckets as u64).min(MOST_ROWS) as usize,
        store: BatchBuckets::new(layout.buckets, budget),
        run_bytes: (budget.per_thread() / 4) as usize,
        layout,
        runtime,
    };
    let marked = pairs.right.marked();
    runtime.each("fetching", marked.len(), |step| {
        aligner.send(marked[step], &pairs.right.of(marked[step])?)
    })?;
    runtime.each("comparing", aligner.layout.buckets, |bucket| {
        aligner.meet(bucket, &visit)
    })?;
    Ok(())
}

/// Which bucket each left row belongs to. Small splits share one, and a large one is cut into several.
struct Layout {
    /// For each split: its first bucket, and the buckets per id as a fraction of 2^32.
    splits: Vec<(u32, u64)>,
    buckets: usize,
}

impl Layout {
    fn new(extents: &[Extent], wanted: u64, most: u64) -> Self {
        let (mut buckets, mut room) = (0, 0);
        let place = |extent: &Extent| {
            let parts = extent.rows.div_ceil(most);
            if extent.rows <= room {
                room -= extent.rows;
                return (buckets.max(1) - 1, 0);
            }
            room = wanted.saturating_sub(extent.rows);
            buckets += parts as u32;
            (
                buckets - parts as u32,
                (parts << 32) / (u64::from(extent.last) + 1),
            )
        };
        let splits = extents.iter().map(place).collect();
        Self {
            splits,
            buckets: buckets as usize,
        }
    }

    #[inline]
    fn bucket(&self, left: Position) -> u32 {
        let (first, per_id) = self.splits[left.split()];
        first + ((u64::from(left.row()) * per_id) >> 32) as u32
    }
}

struct Aligner<'a> {
    plan: &'a Plan,
    packers: [Packer<'a>; 2],
    layout: Layout,
    /// Right halves: the three columns of [`Aligned::places`], then the packed values.
    store: BatchBuckets,
    run_rows: usize,
    run_bytes: usize,
    runtime: &'a Runtime,
}

impl Aligner<'_> {
    fn send(&self, split: usize, mut marks: &[Mark]) -> Result<()> {
        let packer = &self.packers[Side::Right];
        let rows: Vec<u32> = marks.iter().map(|mark| mark.row).collect();
        let (mut batches, mut buckets, mut bytes) = (Vec::new(), Vec::new(), 0);
        self.plan
            .fetch(Side::Right, split, packer.positions(), &rows, |batch| {
                self.runtime.check()?;
                let marks = marks.split_off(..batch.rows).expect("a row for each id");
                let pairs = marks.iter().map(|mark| Changed::of(mark, split));
                let mut packed = vec![
                    column(pairs.clone().map(|pair| pair.halves[0].0)),
                    column(pairs.clone().map(|pair| pair.halves[1].0)),
                    column(pairs.clone().map(|pair| pair.gap)),
                ];
                packed.extend(packer.pack(&batch)?);
                bytes += packed
                    .iter()
                    .map(|column| column.get_array_memory_size())
                    .sum::<usize>();
                batches.push(packed);
                buckets.extend(pairs.map(|pair| self.layout.bucket(pair.halves[0])));
                if buckets.len() >= self.run_rows || bytes >= self.run_bytes {
                    self.store.push(&take(&mut batches), &take(&mut buckets))?;
                    bytes = 0;
                }
                Ok(())
            })?;
        self.store.push(&batches, &buckets)
    }

    fn meet(&self, bucket: usize, visit: &impl Fn(Aligned) -> Result<()>) -> Result<()> {
        let Some(right) = self.store.take(bucket)? else {
            return Ok(());
        };
        let positions = right[0].as_primitive::<UInt64Type>().values();
        let order = order(positions.iter().copied());
        let mut unmet = order.as_slice();
        let mut hand_over = |left: Batch| {
            let rows = left.rows;
            let taken = UInt32Array::from(
                unmet
                    .split_off(..rows)
                    .expect("a right half for each left one")
                    .to_vec(),
            );
            let right = take_arrays(&right, &taken, None)?;
            let (places, values) = right.split_at(3);
            visit(Aligned {
                sides: [left, self.packers[1].unpack(&[values.to_vec()], rows)?],
                places: places
                    .iter()
                    .map(|column| column.as_primitive().clone())
                    .collect(),
            })
        };
        let packer = &self.packers[Side::Left];
        let shared = self.packers[Side::Right].positions().len();
        let sorted: Vec<Position> = order
            .iter()
            .map(|&at| Position(positions[at as usize]))
            .collect();
        let (mut left, mut held) = (Vec::new(), 0);
        for in_split in sorted.chunk_by(|a, b| a.split() == b.split()) {
            let rows: Vec<u32> = in_split.iter().map(|position| position.row()).collect();
            self.plan.fetch(
                Side::Left,
                in_split[0].split(),
                packer.positions(),
                &rows,
                |batch| {
                    self.runtime.check()?;
                    if batch.rows >= BATCH_ROWS / 2 && held == 0 {
                        return hand_over(packer.with_plain(batch, shared)?);
                    }
                    left.push(packer.pack(&batch)?);
                    held += batch.rows;
                    match held >= BATCH_ROWS / 2 {
                        true => hand_over(packer.unpack(&take(&mut left), take(&mut held))?),
                        false => Ok(()),
                    }
                },
            )?;
        }
        if held > 0 {
            hand_over(packer.unpack(&left, held)?)
        } else {
            Ok(())
        }
    }
}

fn column(values: impl Iterator<Item = u64>) -> ArrayRef {
    std::sync::Arc::new(UInt64Array::from(Vec::from_iter(values)))
}
