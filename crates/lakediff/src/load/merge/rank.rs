//! The order of `--latest-by`.

use std::collections::{BTreeMap, HashMap};

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::load::job::Job;
use crate::value::{Value, float_ordinal};

/// The bytes of a value that a [`Rank`] holds.
const PREFIX: usize = 62;

/// The split and the id of a source row.
pub(super) type Place = [u32; 2];

/// Sorts as the value does, with NULL first, except that long strings with one prefix tie.
///
/// Its bytes are a 1, the padded prefix, and the length up to one past the prefix's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Rank([u8; PREFIX + 2]);

impl Rank {
    pub fn of(value: &Value) -> Self {
        let number = match *value {
            Value::Boolean(value) => value.into(),
            Value::Int(value) | Value::Time(value) => value.into(),
            Value::Date(days) => days.into(),
            Value::Decimal { units, .. } | Value::Timestamp(units) | Value::Interval(units) => {
                units
            }
            Value::Float(value) => float_ordinal(value.into()),
            Value::Double(value) => float_ordinal(value),
            Value::String(ref text) => return Self::from_bytes(text.as_bytes()),
            Value::Binary(ref bytes) => return Self::from_bytes(bytes),
            _ => return Self::zeroed(),
        };
        Self::from_bytes(&(number ^ i128::MIN).to_be_bytes())
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let (mut rank, kept) = (Self::zeroed(), bytes.len().min(PREFIX));
        rank.0[0] = 1;
        rank.0[1..=kept].copy_from_slice(&bytes[..kept]);
        rank.0[PREFIX + 1] = bytes.len().min(PREFIX + 1) as u8;
        rank
    }

    /// Whether the value goes on past the prefix.
    pub fn is_cut(&self) -> bool {
        usize::from(self.0[PREFIX + 1]) > PREFIX
    }
}

/// Reads again the whole values of source rows whose ranks are cut.
pub(super) fn whole_values(
    job: &Job,
    places: impl Iterator<Item = Place>,
) -> Result<HashMap<Place, Vec<u8>>> {
    let mut by_split = BTreeMap::<u32, Vec<u32>>::new();
    places.for_each(|[split, row]| by_split.entry(split).or_default().push(row));
    let mut values = HashMap::new();
    let Some((field, _)) = &job.design.latest_by else {
        return Ok(values);
    };
    let conform = job.intake.conform.project(&[job.design.feeds.len()]);
    for (split, mut rows) in by_split {
        rows.sort_unstable();
        for batch in (conform.table).read(split as usize, &conform.columns, Some(&rows))? {
            let (batch, _) = conform.apply(split as usize, batch?)?;
            for row in 0..batch.rows {
                let bytes = match Value::at(&batch.columns[0], &field.ty, row) {
                    Value::Binary(bytes) => bytes,
                    other => other.text(&field.ty).into_bytes(),
                };
                values.insert([split, batch.ids.get(row)], bytes);
            }
        }
    }
    Ok(values)
}
