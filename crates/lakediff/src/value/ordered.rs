//! Numbers as they are written, ordered exactly.

use std::cmp::Ordering;

use super::numeral::Numeral;

/// The significant digits of a [`OrderedNumber`]: those of the widest decimal.
const DIGITS: i64 = 38;

/// `0.digits * 10^exponent`, normalised so that the derived order is that of the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OrderedNumber {
    sign: i8,
    /// Times the sign.
    exponent: i64,
    /// Exactly [`DIGITS`] of them, times the sign.
    digits: i128,
}

impl OrderedNumber {
    /// Reads `-1.5e3`, an infinity or NaN, which is the greatest as in Spark.
    pub fn parse(text: &str) -> Option<Self> {
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        match text {
            "NaN" => return Some(Self::new(1, i64::MAX, 2)),
            "Infinity" | "inf" => return Some(Self::new(sign, i64::MAX, 1)),
            _ => {}
        }
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut written = whole.bytes().chain(fraction.bytes()).peekable();
        if written.peek().is_none() || !written.all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mut numeral = Numeral::new(
            false,
            whole.as_bytes(),
            fraction.as_bytes(),
            power.parse().ok()?,
        )
        .ok()?;
        let count = numeral.digits().len() as i32;
        let exponent = numeral.exponent + count;
        numeral.exponent = DIGITS as i32 - count;
        let digits = numeral.units(DIGITS as u8, 0).ok()?;
        Some(Self::new(
            if count == 0 { 0 } else { sign },
            exponent.into(),
            digits,
        ))
    }

    fn new(sign: i8, exponent: i64, digits: i128) -> Self {
        Self {
            sign,
            exponent: exponent * i64::from(sign),
            digits: digits * i128::from(sign),
        }
    }

    /// A count of units of `10^-scale` with none between it and the number, and how it compares
    /// with the number.
    pub fn units(self, scale: u8) -> (i128, Ordering) {
        let exponent = self.exponent * i64::from(self.sign);
        let Ok(surplus) = u32::try_from((DIGITS - i64::from(scale)).saturating_sub(exponent))
        else {
            return (i128::MAX * i128::from(self.sign), 0.cmp(&self.sign));
        };
        let step = 10i128.checked_pow(surplus).unwrap_or(i128::MAX);
        (self.digits / step, 0.cmp(&(self.digits % step)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> OrderedNumber {
        OrderedNumber::parse(text).unwrap()
    }

    #[test]
    fn numbers_are_ordered_by_value() {
        let rising = "-Infinity -1e30 -10 -9.5 -0.01 0 1e-50 .5 1 9007199254740992 \
                      9007199254740993 1e400 Infinity NaN";
        let numbers: Vec<_> = rising.split_whitespace().map(number).collect();
        assert!(numbers.is_sorted_by(|a, b| a < b));
        assert_eq!(number("-0.0"), number("0e5"));
        assert_eq!(number("+01.50"), number("15E-1"));
        for text in ["", ".", "-", "1e", "1,5", "--1", &"1".repeat(39)] {
            assert_eq!(OrderedNumber::parse(text), None, "{text}");
        }
    }

    #[test]
    fn units_say_which_way_they_were_rounded() {
        assert_eq!(number("1.5").units(2), (150, Ordering::Equal));
        assert_eq!(number("1.5").units(0), (1, Ordering::Less));
        assert_eq!(number("-1.5").units(0), (-1, Ordering::Greater));
        assert_eq!(number("1e-99").units(3), (0, Ordering::Less));
        assert_eq!(number("0").units(38), (0, Ordering::Equal));
        assert_eq!(number("-1e40").units(0), (-i128::MAX, Ordering::Greater));
    }
}
