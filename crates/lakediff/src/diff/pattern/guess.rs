//! The ways a value may have changed: how each is proposed, and how it is tested.

use serde::{Deserialize, Serialize};

use super::values::Values;
use crate::diff::cells::{Differences, differs};
use crate::value::civil::{DAY, SECOND};
use crate::value::{Number, Side, Type};

/// The steps that times get cut to, in nanoseconds.
const TIME_STEPS: [i64; 6] = [1_000, 1_000_000, SECOND, 60 * SECOND, 3600 * SECOND, DAY];
/// The columns that are tried as the other half of a swap.
const SWAP_CANDIDATES: usize = 64;

/// A possible pattern. Of two that hold equally often, the one that sorts first is reported.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Guess {
    /// With this column of the plan.
    Swapped(usize),
    /// NULL on one side is this text on the other.
    NullAs(String),
    NullOn(Side),
    Case,
    OuterSpace,
    InnerSpace,
    /// The same number or time, written differently.
    Rewritten,
    /// One side has only `-negated_places` decimal places, so the most places sort first.
    Shortened {
        how: Shortening,
        negated_places: i32,
        side: Side,
    },
    TimeShortened {
        how: Shortening,
        step: i64,
        side: Side,
    },
    /// In nanoseconds.
    TimeOffset(i128),
    /// In units of so many decimal places.
    Offset(i128, u32),
    /// The right value is the left one times this many millionths, or divided by that.
    Scale {
        millionths: i64,
        divides: bool,
    },
    /// One side holds only the first so many characters.
    Cut(usize, Side),
    /// One left string has become one right string.
    Respelled([String; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Shortening {
    /// Halves go away from zero, as with `--round`.
    Rounded,
    /// Halves go either way.
    RoundedSomehow,
    Truncated,
}

const SHORTENINGS: [Shortening; 3] = [
    Shortening::Rounded,
    Shortening::RoundedSomehow,
    Shortening::Truncated,
];

impl Guess {
    /// The guesses that hold for one changed cell.
    pub fn propose(values: &Values, cell: usize, differences: &Differences) -> Vec<Self> {
        let mut guesses = vec![
            Self::Case,
            Self::OuterSpace,
            Self::InnerSpace,
            Self::Rewritten,
        ];
        let is_other = |column: &usize| {
            *column != values.columns[values.at]
                && differs(&differences[*column], values.rows[cell])
        };
        guesses.extend(
            values
                .columns
                .iter()
                .copied()
                .filter(is_other)
                .take(SWAP_CANDIDATES)
                .map(Self::Swapped),
        );
        for side in Side::BOTH {
            guesses.push(Self::NullOn(side));
            if let Some(text) = values.string(side, cell) {
                guesses.extend([
                    Self::NullAs(text.to_owned()),
                    Self::Cut(text.chars().count(), side),
                ]);
            }
            if let Some(numbers) = values.numbers(cell) {
                let declared = if let Type::Decimal { scale, .. } = values.form().stored(side) {
                    Some(u32::from(*scale))
                } else {
                    None
                };
                for places in [reduced(numbers[side]).map(|(_, places)| places), declared]
                    .into_iter()
                    .flatten()
                {
                    guesses.extend(SHORTENINGS.map(|how| Self::Shortened {
                        how,
                        negated_places: -(places as i32),
                        side,
                    }));
                }
            }
            guesses.extend(
                TIME_STEPS.into_iter().flat_map(|step| {
                    SHORTENINGS.map(|how| Self::TimeShortened { how, step, side })
                }),
            );
        }
        guesses.extend(
            values
                .strings(cell)
                .map(|strings| Self::Respelled(strings.map(str::to_owned))),
        );
        guesses.extend(
            values
                .times(cell)
                .map(|[left, right]| Self::TimeOffset(right - left)),
        );
        if let Some(numbers) = values.numbers(cell) {
            guesses.extend(offset(numbers));
            let [left, right] = numbers.map(Number::approximate);
            let divides = left.abs() > right.abs();
            let factor = if divides { left / right } else { right / left };
            guesses.push(Self::Scale {
                millionths: (factor * 1e6).round() as i64,
                divides,
            });
        }
        guesses.retain(|guess| guess.holds(values, cell));
        guesses
    }

    /// The number of cells that it holds for.
    pub fn count(&self, values: &Values) -> u64 {
        let cells = 0..values.rows.len();
        let count = match *self {
            // The commonest guess about millions of cells gets a loop without the choice in it.
            Self::Offset(units, places) => cells
                .filter(|&cell| Self::Offset(units, places).holds(values, cell))
                .count(),
            _ => cells.filter(|&cell| self.holds(values, cell)).count(),
        };
        count as u64
    }

    /// The fewest values that it has to hold for. Any two numbers are some offset apart.
    pub fn evidence_needed(&self) -> u64 {
        match self {
            Self::TimeOffset(nanos) if is_like_zone(*nanos) => 1,
            Self::NullAs(text) if text.is_empty() => 1,
            Self::TimeOffset(_)
            | Self::Offset(..)
            | Self::Scale { .. }
            | Self::Respelled(_)
            | Self::NullAs(_) => 2,
            _ => 1,
        }
    }

    #[inline(always)]
    fn holds(&self, values: &Values, cell: usize) -> bool {
        let strings = |test: &dyn Fn(&str, &str) -> bool| {
            values
                .strings(cell)
                .is_some_and(|[left, right]| test(left, right))
        };
        let unspaced = |text: &str| text.split_whitespace().collect::<String>();
        match self {
            Self::Swapped(other) => values.is_swapped(*other, cell),
            Self::NullAs(text) => {
                is_like_null(text)
                    && Side::BOTH.into_iter().any(|side| {
                        values.is_null(side, cell)
                            && values.string(side.other(), cell) == Some(text)
                    })
            }
            Self::NullOn(side) => {
                values.is_null(*side, cell) && !values.is_null(side.other(), cell)
            }
            Self::Case => {
                strings(&|left, right| left != right && left.to_lowercase() == right.to_lowercase())
            }
            Self::OuterSpace => {
                strings(&|left, right| left != right && left.trim() == right.trim())
            }
            Self::InnerSpace => {
                strings(&|left, right| left != right && unspaced(left) == unspaced(right))
            }
            Self::Rewritten => {
                let is_text = Side::BOTH
                    .into_iter()
                    .any(|side| values.form().stored(side).is_string());
                let same_number = || {
                    values
                        .numbers(cell)
                        .is_some_and(|[left, right]| left.is_within(right, Number::Exact(0, 0)))
                };
                is_text
                    && (same_number()
                        || values
                            .times(cell)
                            .is_some_and(|[left, right]| left == right))
            }
            Self::Shortened {
                how,
                negated_places,
                side,
            } => values.numbers(cell).is_some_and(|numbers| {
                let shortened = || {
                    let ((long, scale), (short, places)) =
                        (numbers[side.other()].exact()?, numbers[*side].exact()?);
                    let common = scale.max(places);
                    let step =
                        10i128.checked_pow(common.checked_sub(negated_places.unsigned_abs())?)?;
                    let [long, short] = [(long, scale), (short, places)]
                        .map(|(units, scale)| Number::Exact(units, scale).rounded(common));
                    Some(how.gives(long?, short?, step, false))
                };
                shortened() == Some(true)
            }),
            Self::TimeShortened { how, step, side } => values.times(cell).is_some_and(|times| {
                how.gives(times[side.other()], times[*side], (*step).into(), true)
            }),
            Self::TimeOffset(nanos) => {
                *nanos != 0
                    && values
                        .times(cell)
                        .is_some_and(|[left, right]| right - left == *nanos)
            }
            Self::Offset(units, places) => {
                matches!(values.numbers(cell), Some(numbers) if is_offset(numbers, *units, *places))
            }
            Self::Scale {
                millionths,
                divides,
            } => values.numbers(cell).is_some_and(|numbers| {
                let [left, right] = numbers;
                *millionths != 1_000_000
                    && is_scale(if *divides { [right, left] } else { numbers }, *millionths)
            }),
            Self::Cut(length, side) => values.strings(cell).is_some_and(|strings| {
                let (short, long) = (strings[*side], strings[side.other()]);
                *length > 0
                    && long.len() > short.len()
                    && long.starts_with(short)
                    && short.chars().count() == *length
            }),
            Self::Respelled([from, to]) => {
                strings(&|left, right| left == from && right == to)
                    && values.numbers(cell).is_none()
            }
        }
    }
}

impl Shortening {
    /// Whether `long` becomes `short` in whole steps. Times are cut toward the past, numbers toward zero.
    fn gives(self, long: i128, short: i128, step: i128, is_time: bool) -> bool {
        let Some(gap) = long
            .checked_sub(short)
            .filter(|gap| *gap != 0 && short % step == 0)
        else {
            return false;
        };
        let is_cut = if is_time {
            gap > 0
        } else {
            gap.signum() == long.signum()
        };
        match self {
            Self::Rounded => gap.abs() < step / 2 || gap.abs() == step / 2 && !is_cut,
            Self::RoundedSomehow => gap.abs() <= step / 2,
            Self::Truncated => is_cut && gap.abs() < step,
        }
    }
}

/// Whether two clocks this far apart could be in two time zones.
pub fn is_like_zone(nanos: i128) -> bool {
    nanos % i128::from(900 * SECOND) == 0 && nanos.abs() <= i128::from(14 * 3600 * SECOND)
}

fn is_like_null(text: &str) -> bool {
    [
        "", "null", "none", "nil", "na", "n/a", "#n/a", "nan", "\\n", "-", "?",
    ]
    .contains(&text.to_lowercase().as_str())
}

/// A number's units and places, without trailing zeros.
pub fn reduced(number: Number) -> Option<(i128, u32)> {
    let (mut units, mut places) = number.exact()?;
    while places > 0 && units % 10 == 0 {
        (units, places) = (units / 10, places - 1);
    }
    Some((units, places))
}

/// The offset between two numbers. That between floats is taken to the digits that they can vouch for.
fn offset([left, right]: [Number; 2]) -> Option<Guess> {
    let (units, places) = match (left, right) {
        (Number::Exact(_, a), Number::Exact(_, b)) => (
            right
                .rounded(a.max(b))?
                .checked_sub(left.rounded(a.max(b))?)?,
            a.max(b),
        ),
        _ => {
            let (left, right) = (left.approximate(), right.approximate());
            let places = (12.0 - left.abs().max(right.abs()).log10()).clamp(0.0, 18.0) as u32;
            reduced(Number::Exact(
                Number::Float(right - left).rounded(places)?,
                places,
            ))?
        }
    };
    (units != 0).then_some(Guess::Offset(units, places))
}

fn is_scale([small, large]: [Number; 2], millionths: i64) -> bool {
    let exactly = || match (small, large) {
        (Number::Exact(units, places), Number::Exact(_, own)) => {
            let (product, common) = (
                Number::Exact(units.checked_mul(millionths.into())?, places + 6),
                own.max(places + 6),
            );
            Some(product.rounded(common)? == large.rounded(common)?)
        }
        _ => None,
    };
    let large = large.approximate();
    (small.approximate() * millionths as f64 / 1e6 - large).abs() < large.abs() * 1e-12
        && exactly() != Some(false)
}

#[inline(always)]
fn is_offset(numbers: [Number; 2], units: i128, places: u32) -> bool {
    match numbers {
        [Number::Exact(left, a), Number::Exact(right, b)] if a == places && b == places => {
            right.checked_sub(left) == Some(units)
        }
        [Number::Exact(..), Number::Exact(..)] => {
            offset(numbers) == Some(Guess::Offset(units, places))
        }
        _ => {
            let [left, right] = numbers.map(Number::approximate);
            let error = right - left - Number::Exact(units, places).approximate();
            error.abs() < (left.abs().max(right.abs()) * 1e-14).min((right - left).abs() * 1e-3)
        }
    }
}
