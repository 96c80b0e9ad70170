//! The proleptic Gregorian calendar, over every day that Arrow can hold.
//!
//! `jiff` stops at the year 9999, and files hold later dates that must still print.

/// Nanoseconds in a second.
pub const SECOND: i64 = 1_000_000_000;
/// Nanoseconds in a day.
pub const DAY: i64 = 86_400 * SECOND;
/// Days in 400 years, after which the calendar repeats.
pub(super) const ERA: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Starting in March puts a leap day at the end of its year.
const EPOCH: i64 = 719_468;

/// Days since 1970-01-01, if the date exists.
#[inline(always)]
pub fn days(year: i32, month: u32, day: u32) -> Option<i32> {
    /// Whole eras that make every year positive, since unsigned division is the faster.
    const ERAS: u64 = 1 << 23;
    let is_leap = || year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let length =
        *[31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].get(month.wrapping_sub(1) as usize)?;
    if day.wrapping_sub(1) >= length || ((month, day) == (2, 29) && !is_leap()) {
        return None;
    }
    let is_early = u32::from(month <= 2);
    let year = (ERAS * 400).wrapping_add_signed(year.into()) - u64::from(is_early);
    let centuries = year / 100;
    let within = (153 * (month + 12 * is_early - 3) + 2) / 5 + day - 1;
    let count = year * 365 + year / 4 - centuries + centuries / 4 + u64::from(within);
    i32::try_from(count as i64 - ERAS as i64 * ERA - EPOCH).ok()
}

/// The year, month and day of a count of days since 1970-01-01.
#[inline]
pub fn date(days: i64) -> (i64, u32, u32) {
    let count = days.saturating_add(EPOCH);
    // In quarters of a day, all centuries are as long as each other, and so are a century's years.
    let quarters = 4 * count.rem_euclid(ERA) as u32 + 3;
    let (century, quarters) = (quarters / ERA as u32, (quarters % ERA as u32) | 3);
    let (year, day) = (100 * century + quarters / 1461, quarters % 1461 / 4);
    let from_march = (5 * day + 2) / 153;
    let month = (from_march + 2) % 12 + 1;
    let year = count.div_euclid(ERA) * 400 + i64::from(year + u32::from(month <= 2));
    (year, month, day - (153 * from_march + 2) / 5 + 1)
}

/// Whole `unit`s in `nanos`, rounded down, and the nanoseconds left over.
#[inline(always)]
pub fn split(nanos: i128, unit: i64) -> (i128, i64) {
    // Dividing 128 bits is a library call, and most timestamps need only 64.
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(unit).into(), nanos.rem_euclid(unit)),
        Err(_) => (
            nanos.div_euclid(unit.into()),
            nanos.rem_euclid(unit.into()) as i64,
        ),
    }
}

/// The first nanosecond of a day.
#[inline]
pub fn midnight(days: i32) -> i128 {
    i128::from(days) * i128::from(DAY)
}

/// The day that starts at `nanos`.
#[inline]
pub(super) fn day_starting_at(nanos: i128) -> Result<i32, super::Unfit> {
    match split(nanos, DAY) {
        (days, 0) => days.try_into().or(Err(super::Unfit::Overflow)),
        _ => Err(super::Unfit::NotMidnight),
    }
}
