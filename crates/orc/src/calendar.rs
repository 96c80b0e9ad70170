//! Moves dates between the hybrid calendar of old Java and the proleptic Gregorian one of Arrow.
//!
//! The hybrid calendar is Julian up to 1582-10-04 and Gregorian from the next day, 1582-10-15.
//! Rebasing keeps the year, month and day as written, and so changes the day number.
//!
//! ```
//! use lakediff_orc::calendar::{days_to_proleptic, seconds_to_hybrid};
//!
//! // 0001-01-01 in each calendar.
//! assert_eq!(days_to_proleptic(-719_164), -719_162);
//! assert_eq!(seconds_to_hybrid(-719_162 * 86_400), -719_164 * 86_400);
//! ```

const SECONDS_PER_DAY: i64 = 86_400;

/// 1582-10-15 in days since 1970. The calendars agree from this day on.
pub const CUTOVER_DAY: i32 = -141_427;

// Counting from 1 March of year 0 puts each disputed leap day at the very end of its century.
const JULIAN_ORIGIN: i64 = -719_470;
const GREGORIAN_ORIGIN: i64 = -719_468;

/// The Julian leap days that the Gregorian calendar lacks in the first `centuries` centuries.
fn dropped_leap_days(centuries: i64) -> i64 {
    centuries - centuries.div_euclid(4)
}

fn to_proleptic(day: i64) -> i64 {
    if day >= CUTOVER_DAY.into() {
        return day;
    }
    let count = day - JULIAN_ORIGIN;
    count - dropped_leap_days(count.div_euclid(36_525)) + GREGORIAN_ORIGIN
}

fn to_hybrid(day: i64) -> i64 {
    if day >= CUTOVER_DAY.into() {
        return day;
    }
    let count = day - GREGORIAN_ORIGIN;
    let centuries = (4 * count + 3).div_euclid(146_097);
    (count + dropped_leap_days(centuries) + JULIAN_ORIGIN).min(CUTOVER_DAY.into())
}

fn rebase_second(second: i64, rebase: fn(i64) -> i64) -> i64 {
    let day = second.div_euclid(SECONDS_PER_DAY);
    second.saturating_add((rebase(day) - day) * SECONDS_PER_DAY)
}

/// Rebases days since 1970 to the proleptic calendar.
///
/// A leap day that only the Julian calendar has, such as 1000-02-29, becomes 1 March, as in Spark.
#[inline]
pub fn days_to_proleptic(day: i32) -> i32 {
    i32::try_from(to_proleptic(day.into())).unwrap_or(i32::MIN)
}

/// Like [`days_to_proleptic`], for a wall clock in seconds since 1970. The time of day is kept.
#[inline]
pub fn seconds_to_proleptic(second: i64) -> i64 {
    rebase_second(second, to_proleptic)
}

/// Rebases a wall clock in seconds since 1970 to the hybrid calendar. The time of day is kept.
///
/// The ten days that it lacks, 1582-10-05 to 1582-10-14, become 1582-10-15, as in Spark.
#[inline]
pub fn seconds_to_hybrid(second: i64) -> i64 {
    rebase_second(second, to_hybrid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::civil::{Date, date};

    fn number(day: Date) -> i32 {
        (day - date(1970, 1, 1)).get_days()
    }

    #[test]
    fn every_julian_day_keeps_its_name() {
        let mut hybrid = -719_164;
        for year in 1..1582 {
            let february = if year % 4 == 0 { 29 } else { 28 };
            let lengths = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
            for (month, length) in (1..).zip(lengths) {
                let first = number(date(year, month, 1));
                for day in 0..length {
                    assert_eq!(days_to_proleptic(hybrid), first + day);
                    if Date::new(year, month, day as i8 + 1).is_ok() {
                        assert_eq!(to_hybrid((first + day).into()), i64::from(hybrid));
                    }
                    hybrid += 1;
                }
            }
        }
    }

    #[test]
    fn the_cutover_skips_ten_days() {
        let last_julian = number(date(1582, 10, 4));
        assert_eq!(days_to_proleptic(CUTOVER_DAY - 1), last_julian);
        assert_eq!(days_to_proleptic(CUTOVER_DAY), number(date(1582, 10, 15)));
        assert_eq!(to_hybrid((last_julian + 6).into()), i64::from(CUTOVER_DAY));
        let cutover = i64::from(CUTOVER_DAY) * SECONDS_PER_DAY;
        let last_second = i64::from(last_julian + 1) * SECONDS_PER_DAY - 1;
        assert_eq!(seconds_to_proleptic(cutover - 1), last_second);
        assert_eq!(seconds_to_hybrid(last_second), cutover - 1);
    }
}
